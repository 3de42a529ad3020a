"""Holds the inputs and outputs of a graph, or of a body, to their declared types."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from graphop.compiler import python_steps
from graphop.compiler.builder import Builder, unknown
from graphop.compiler.nodes import Node, Origin
from graphop.ir.model import Definition
from graphop.spec.checking import Check
from graphop.spec.evaluator import UNKNOWN
from graphop.spec.inference import Argument, Typing, tensors
from graphop.spec.model import Spec
from graphop.spec.names import dimension_names, run_names
from graphop.spec.symbols import Value


def bind_inputs(
    builder: Builder, spec: Spec, given: Mapping[str, Argument], origin: Origin
) -> tuple[Check, dict[str, Any]]:
    """Checks a graph's arguments. Gives the check, and the inputs and dimensions that the graph's nodes see."""
    check = Check(spec, {}, given, builder.guards.specialize, builder.default_float)
    builder.count_steps(check, origin)
    dimensions = [name for port in spec.inputs.values() for name in dimension_names(port) if name not in spec.inputs]
    for problem in check.problems:
        builder.report(problem, origin)
    if check.problems:
        return check, {name: unknown() for name in (*dimensions, *spec.inputs)}
    builder.add(Node(origin, conditions=list(check.conditions)))
    check.conditions.clear()
    names: dict[str, Any] = builder.typed_arguments(check, given, origin)
    if not check.is_complete:
        return _bind_inputs_in_python(builder, check, names, dimensions, origin)
    return check, names | {name: check.names.get(name) for name in dimensions}


def widened_literals(
    builder: Builder, definition: Definition, given: Mapping[str, Value], origin: Origin
) -> dict[str, Value] | None:
    """The arguments with float64 for each literal that would take the default float, or None if none would."""
    if not any(each.is_literal and each.dtype == "float32" for each in given.values()):
        return None
    narrow, wide = (Typing(definition.spec, {}, given, each, {}) for each in (definition.default_float, "float64"))
    if narrow.problems or wide.problems or narrow.inputs == wide.inputs:
        return None
    changed = {name: targets[0] for name, targets in wide.inputs.items() if targets != narrow.inputs[name]}
    return {**given, **{name: builder.as_tensor(given[name], dtype, origin) for name, dtype in changed.items()}}


def _bind_inputs_in_python(
    builder: Builder, check: Check, arguments: dict[str, Any], dimensions: list[str], origin: Origin
) -> tuple[Check, dict[str, Any]]:
    """Has Python check the real arrays, and hand back each input and each dimension."""
    spec, given = check.spec, {name: value for name, value in arguments.items() if value}
    inputs = {}
    for name, value in given.items():
        port = spec.inputs[name]
        inputs[name] = python_steps.declared_value(port, value.dtype if not value.is_literal else None, value.shape)
        builder.sources[inputs[name]] = value
    known = Check(spec, {}, inputs, builder.guards.specialize)
    runs = run_names(spec)
    sizes = {name: Value.of_rank("int64", name in runs) for name in dimensions if known.names.get(name) is UNKNOWN}
    function = partial(python_steps.bind_inputs, check, given, list(sizes), origin)
    builder.add_python(origin, list(given.values()), [*inputs.values(), *sizes.values()], function)
    known.conditions.clear()
    found = {name: size if name in runs else size.element(0) for name, size in sizes.items()}
    return known, {name: known.names.get(name) for name in dimensions} | found | arguments | inputs


def check_output(
    builder: Builder, check: Check, inputs: Mapping[str, Any], name: str, value: Value, origin: Origin
) -> Value:
    """Holds a graph's output to its declared type."""
    port = check.spec.outputs.get(name)
    if port is None:
        return builder.as_tensor(value, None, origin)
    sharing = (each.name for each in check.spec.inputs.values() if each.variable == port.variable)
    models = (model for each in sharing for model in tensors(inputs[each]))
    if port.variable and not check.typing.output(port) and (model := next(models, None)):
        value = builder.as_tensor_like(value, model, origin)
    else:
        value = builder.as_tensor(value, check.typing.output(port) if value.is_literal else None, origin)
    if not port.type or check.problems:
        return value
    is_open = all(each.variable != port.variable for each in check.spec.inputs.values())
    check.is_complete = value.dtype is not None and (not port.variable or is_open or bool(check.typing.output(port)))
    check.check_result(port, value)
    for problem in check.problems:
        builder.report(problem, origin)
    if check.is_complete:
        builder.add(Node(origin, conditions=list(check.conditions)))
    else:
        given = {each: inputs[each] for each in check.spec.inputs if inputs[each]}
        checked = python_steps.declared_value(port, value.dtype, value.shape)
        builder.sources[checked] = value
        function = partial(python_steps.check_output, check, given, port, origin)
        builder.add_python(
            origin, [*(tensor for each in given.values() for tensor in tensors(each)), value], [checked], function
        )
        value = checked
    check.problems.clear()
    check.conditions.clear()
    return value
