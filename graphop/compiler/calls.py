"""Checks an op call, and adds its node to a plan: a compiled kernel's, or one for Python to run."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from graphop._kernels import Kernel
from graphop.compiler import python_steps
from graphop.compiler.builder import Builder, CallSite, Outputs, TensorList, is_deep
from graphop.compiler.nodes import KernelNode, Node, PythonNode, is_own_size
from graphop.spec.checking import Check, fill_in
from graphop.spec.inference import Argument, tensors
from graphop.spec.model import Port, Spec
from graphop.spec.symbols import Value


def check_call(
    builder: Builder, site: CallSite, given: Mapping[str, Argument]
) -> tuple[Check, dict[str, Value], bool] | None:
    """The check, the outputs, and whether the inputs are known well enough to plan with. None if it is wrong."""
    # A fault that only the inputs' values show is left to the run, which makes the checks before it first.
    for specialize in (builder.guards.specialize, None):
        check = Check(
            site.spec, site.attrs, given, specialize, site.default_float, None if specialize else site.labels()
        )
        knows_inputs = check.is_complete
        outputs = {name: check.output(port) for name, port in site.spec.outputs.items()}
        builder.count_steps(check, site.origin)
        if not check.problems:
            return check, outputs, knows_inputs
    for problem in check.problems:
        builder.report(problem, site.origin)
    return None


def kernel_call(
    builder: Builder,
    site: CallSite,
    kernel: Kernel,
    check: Check,
    arguments: dict[str, Argument],
    outputs: dict[str, Value],
) -> Outputs:
    spec, placed = site.spec, _in_line(site.spec, arguments)
    if (elements := check.known_elements()) is not None:
        builder.add(Node(site.origin, conditions=check.conditions))
        [(name, value)] = outputs.items()
        return {name: builder.as_tensor(Value("int64", value.shape, None, elements, True), value.dtype, site.origin)}
    values, results = list[Value](), Outputs(outputs)
    for name, port in spec.outputs.items():
        items = [check.output(port) for _ in _positions(builder, site, port)] if port.count else [outputs[name]]
        values += items
        results[name] = TensorList.of(name, items) if port.count else outputs[name]
    raises, names = _wording(builder, site, check, placed)
    node = KernelNode(
        site.origin,
        [value for _, value in placed],
        values,
        check.conditions,
        spec=spec if raises is spec.raises else replace(spec, raises=raises),
        attrs=dict(site.attrs),
        ports=[name for name, _ in placed],
        kernel=kernel,
        sizes=[0 if is_own_size(size, value) else size for value in values for size in value.shape or ()],
        independent_axes=check.independent_axes(values),
        names=names,
        stream=builder.environment.stream(site) if spec.stateful else None,
    )
    builder.add(node if values else Node(site.origin, conditions=check.conditions))
    for value in values:
        sizes = enumerate(value.shape or ())
        value.shape = tuple(value.dim(axis) if is_deep(size) else size for axis, size in sizes)
    return results


def _positions(builder: Builder, site: CallSite, port: Port) -> range:
    """Of the tensors of an output that has a `count`."""
    count = max(site.attrs[port.count or ""] or 0, 0)
    builder.count(count, site.origin)
    return range(count)


def _wording(
    builder: Builder, site: CallSite, check: Check, placed: list[tuple[str, Value | None]]
) -> tuple[dict[str, str], dict[str, Any]]:
    """The texts of a kernel's faults, and what they may mention. In a body, they speak of the outer op."""
    raises, names = site.spec.raises, check.names
    if raises and (caller := site.caller):
        names = names | {f"port {port}": caller.ports[value] for port, value in placed if value in caller.ports}
        if codes := raises.keys() & caller.check.spec.raises.keys():
            renamed = {name: f"{{caller_{name}}}" for name in caller.check.names}
            raises = raises | {code: fill_in(caller.check.spec.raises[code], renamed, str) for code in codes}
            names |= {f"caller_{name}": each for name, each in caller.check.names.items()}
    if builder.overflow_hint and "overflow" in raises and "int32" in check.typing.variables.values():
        raises = raises | {"overflow": f"{raises['overflow'].partition(';')[0]}; {builder.overflow_hint}"}
    return raises, names


def python_call(
    builder: Builder, site: CallSite, check: Check, arguments: dict[str, Argument], outputs: dict[str, Value]
) -> Outputs:
    spec, values = check.spec, list[Value]()
    has_lists = any(port.dynamic for port in (*spec.inputs.values(), *spec.outputs.values()))
    is_planned = check.is_complete and not has_lists and not builder.environment.implementation(spec)
    if is_planned and (planned := builder.environment.planned_call(site, check)):
        values = list(outputs.values())
        node = PythonNode(
            site.origin,
            [value for _, value in _in_line(spec, arguments)],
            values,
            check.conditions,
            spec=spec,
            attrs=site.attrs,
            ports=list(spec.inputs),
            function=planned.run,
            conform=planned.conform,
            sizes=[-1 if is_own_size(size, value) else size for value in values for size in value.shape or ()],
        )
        builder.add(node)
        return Outputs(outputs)
    call = python_steps.OpCall(spec, builder.environment.deferred_call(site), arguments, site.origin)

    def pick(name: str, index: int | None) -> Value:
        call.picks.append((name, index))
        values.append(outputs[name] if index is None else check.output(spec.outputs[name]))
        return values[-1]

    placed = _in_line(spec, arguments)
    inputs, ports = [value for _, value in placed], [name for name, _ in placed]
    builder.add(PythonNode(call.origin, inputs, values, spec=spec, attrs=site.attrs, ports=ports, function=call))
    results = Outputs()
    for name, port in spec.outputs.items():
        if port.count:
            results[name] = TensorList.of(name, [pick(name, index) for index in _positions(builder, site, port)])
        else:
            results[name] = TensorList(partial(pick, name)) if port.dynamic else pick(name, None)
    return results


def _in_line(spec: Spec, arguments: dict[str, Argument]) -> list[tuple[str, Value | None]]:
    """Each input's port and value, as a kernel takes them."""
    return [
        (name, value)
        for name, port in spec.inputs.items()
        for value in tensors(arguments[name]) or ([] if port.dynamic else [None])
    ]
