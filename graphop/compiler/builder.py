"""Adds checked nodes to a plan. What is surely wrong goes to `findings`, and leaves an unknown value."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphop._kernels import Kernel
from graphop.base import dtypes, limits
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, Problem
from graphop.compiler import late
from graphop.compiler.nodes import Block, KernelNode, Node, Origin, Pack, PythonNode, is_own_size
from graphop.ir.budget import NodeBudget
from graphop.ir.model import Definition
from graphop.runtime.feeds import Guards
from graphop.spec import symbols
from graphop.spec.checking import Check, fill_in
from graphop.spec.evaluator import UNKNOWN
from graphop.spec.inference import Argument, check_fits, literal_default, tensors
from graphop.spec.model import Port, Spec
from graphop.spec.names import dimension_names, run_names
from graphop.spec.symbols import Scalar, Size, Symbol, Value

_DEEPEST_SYMBOL = 32  # A scalar that a long chain of nodes has built up is read back from a tensor instead.
_PACKED_ELEMENTS = 16  # A tensor this short is converted by the runtime, and a longer one by NumPy.
# Heavy work counts towards the graph's size, at about what it costs beside a node.
_STEPS_IN_A_NODE = 100
_ELEMENTS_IN_A_NODE = 256


def unknown() -> Value:
    return Value(None, None)


def exact_dtype(literals: Sequence[Value]) -> str:
    """The dtype that holds these literals without rounding."""
    kinds = {dtypes.KINDS[literal.dtype or ""] for literal in literals}
    if "float" in kinds or any(symbols.is_real(each) for literal in literals for each in literal.elements or ()):
        return "float64"
    return "int64" if "int" in kinds else "bool"


class TensorList(NamedTuple):
    """A dynamic input or output. It has no `tensors` if only the run can tell its length, as of a Python kernel's."""

    pick: Callable[[int], Value]
    tensors: tuple[Value, ...] | None = None

    @classmethod
    def of(cls, name: str, items: Sequence[Value]) -> "TensorList":
        def pick(index: int) -> Value:
            if not -len(items) <= index < len(items):
                raise Problem("index_out_of_range", f"{name} has {len(items)} tensors, so none at {index}")
            return items[index]

        return cls(pick, tuple(items))


Outputs = dict[str, Value | TensorList]


class CallSite(NamedTuple):
    spec: Spec
    attrs: dict[str, Any]
    origin: Origin
    id: str = ""  # Tells it from every other in the expanded graph. Only a stateful op needs one.
    default_float: str = "float32"
    labels: Callable[[], Mapping[str, str]] = dict  # What the user calls its inputs. Only an error needs them.
    caller: "Inlined | None" = None


class Inlined(NamedTuple):
    """The op whose body a call is in."""

    check: Check
    ports: dict[Value, str]  # Of its inputs.


class Environment(Protocol):
    """What the compiler needs from the library and the runtime."""

    def implementation(self, spec: Spec) -> Kernel | Definition | None:
        """Its compiled kernel or its body, or None if it is for Python to run."""

    def stream(self, site: CallSite) -> Array: ...

    def deferred_call(self, site: CallSite) -> Callable[..., Sequence[Any]]:
        """A function from the call's inputs to its outputs, which makes its own checks."""


class Builder:
    def __init__(self, environment: Environment, guards: Guards, findings: list[Diagnostic]) -> None:
        self.environment, self.guards, self.findings = environment, guards, findings
        self.default_float = "float32"  # That of the graph being lowered.
        self.overflow_hint = ""  # In a loop that carries an integer literal.
        self.salts: dict[str, Value] = {}  # What stands for each call's id in the check for reused seeds.
        self.block = Block()
        self.budget = NodeBudget()
        self.is_stateful = False
        self.has_late_nodes = False  # Whether knowing the inputs better could give a better plan.
        self.sources: dict[Value, Value] = {}  # What each converted value was converted from.

    def report(self, problem: Problem, origin: Origin) -> Value:
        self.findings.append(problem.diagnostic(origin.location, str(origin)))
        return unknown()

    def count(self, nodes: int, origin: Origin) -> None:
        self.budget.spend(nodes, origin.location)

    def count_steps(self, check: Check, origin: Origin) -> None:
        self.count(min(check.steps, limits.EVALUATION_STEPS) // _STEPS_IN_A_NODE, origin)

    def add(self, node: Node) -> None:
        self.count(1, node.origin)
        self.block.nodes.append(node)

    def add_python(
        self, origin: Origin, inputs: Sequence[Value | None], outputs: list[Value], function: Callable[..., list[Array]]
    ) -> None:
        self.has_late_nodes = True
        self.add(PythonNode(origin, inputs, outputs, function=partial(late.worded, function, origin)))

    def literal(self, shape: tuple[Size, ...], elements: Sequence[Scalar], kind: str) -> Value:
        """A literal that may depend on dimensions. Its kind is "bool", "int" or "float"."""
        if kind != "int":
            return Value("bool" if kind == "bool" else "float32", shape, None, tuple(elements), True)
        wholes = [each for each in elements if not symbols.is_real(each)]
        bounds = (symbols.apply("<=", *pair) for each in wholes for pair in self.int32_bounds(each))
        is_narrow = all(map(self.guards.assume, bounds))
        return Value("int32" if is_narrow else "int64", shape, None, tuple(elements), True)

    @staticmethod
    def int32_bounds(scalar: Scalar) -> list[tuple[Scalar, Scalar]]:
        return [(scalar, 2**31 - 1)] + ([] if symbols.is_natural(scalar) else [(-(2**31), scalar)])

    def settle(self, value: Value, dtype: str | None, origin: Origin) -> Value:
        """A real tensor of that dtype, or of its own if that is None. Raises a Problem if it cannot be."""
        if dtype is None and value.dtype:
            dtype = literal_default(value.dtype, self.default_float) if value.is_literal else value.dtype
        if dtype is None or (dtype == value.dtype and not value.is_literal):
            return value
        if value.is_literal or dtype not in dtypes.KINDS:
            check_fits(value, dtype)
        elements = _known_elements(value, dtype)
        if value.constant is not None:
            self.count(value.constant.size // _ELEMENTS_IN_A_NODE * value.is_literal, origin)
            settled = Value.of(
                _rounded(value.constant, dtype) if value.may_overflow else dtypes.convert(value.constant, dtype), dtype
            )
        elif elements is None:
            settled = Value(dtype, value.shape)
            self.add_python(origin, [self.settle(value, None, origin)], [settled], partial(late.convert, dtype))
        elif any(isinstance(element, Symbol) for element in elements):
            settled = Value(dtype, value.shape, None, elements)
            self.add(Pack(origin, outputs=[settled], elements=elements))
        else:
            array = np.array(elements, dtypes.numpy_dtype(dtype))
            settled = Value.of(array.reshape(value.shape), dtype)  # type: ignore[arg-type]
        self.sources[settled] = value
        return settled

    def settle_or_hold(self, value: Value, dtype: str | None, origin: Origin) -> Value:
        """As `settle`, but with no dtype a literal stays one, in a tensor that holds it exactly, for Python to type."""
        if dtype or not value.is_literal:
            return self.settle(value, dtype, origin)
        exact = exact_dtype([value]) if value.constant is None else dtypes.name_of(value.constant.dtype)
        held = self.settle(value, exact, origin)
        held.is_literal = True
        return held

    def settle_like(self, value: Value, model: Value, origin: Origin) -> Value:
        """A real tensor. A literal takes the model's dtype, even if only the run can tell it."""
        if model.dtype or not value.is_literal:
            return self.settle(value, model.dtype if value.is_literal else None, origin)
        settled = Value(None, value.shape)
        self.add_python(origin, [self.settle_or_hold(value, None, origin), model], [settled], late.convert_like)
        self.sources[settled] = value
        return settled

    def shallow(self, scalar: Scalar, origin: Origin) -> Scalar:
        if not _is_deep(scalar):
            return scalar
        held = Value("float64" if symbols.is_real(scalar) else "int64", ())
        self.add(Pack(origin, outputs=[held], elements=[scalar]))
        return held.element(0)

    def settle_arguments(self, check: Check, arguments: Mapping[str, Argument], origin: Origin) -> dict[str, Argument]:
        settled: dict[str, Argument] = dict.fromkeys(check.spec.inputs)
        for name, targets in check.typing.inputs.items():
            pairs = zip(tensors(arguments[name]), targets, strict=True)
            values = [self.settle_or_hold(value, dtype, origin) for value, dtype in pairs]
            settled[name] = tuple(values) if check.spec.inputs[name].dynamic else values[0]
        return settled

    def check_call(self, site: CallSite, given: Mapping[str, Argument]) -> tuple[Check, dict[str, Value], bool] | None:
        """The check, the outputs, and whether the inputs are known well enough to plan with. None if it is wrong."""
        # A fault that only the inputs' values show is left to the run, which makes the checks before it first.
        for specialize in (self.guards.specialize, None):
            check = Check(
                site.spec, site.attrs, given, specialize, site.default_float, None if specialize else site.labels()
            )
            knows_inputs = check.is_complete
            outputs = {name: check.output(port) for name, port in site.spec.outputs.items()}
            self.count_steps(check, site.origin)
            if not check.problems:
                return check, outputs, knows_inputs
        for problem in check.problems:
            self.report(problem, site.origin)
        return None

    def kernel_call(
        self, site: CallSite, kernel: Kernel, check: Check, arguments: dict[str, Argument], outputs: dict[str, Value]
    ) -> Outputs:
        spec, placed = site.spec, _in_line(site.spec, arguments)
        if (elements := check.known_elements()) is not None:
            self.add(Node(site.origin, conditions=check.conditions))
            [(name, value)] = outputs.items()
            return {name: self.settle(Value("int64", value.shape, None, elements, True), value.dtype, site.origin)}
        values, results = list[Value](), Outputs(outputs)
        for name, port in spec.outputs.items():
            items = [check.output(port) for _ in self.positions(site, port)] if port.count else [outputs[name]]
            values += items
            results[name] = TensorList.of(name, items) if port.count else outputs[name]
        raises, names = self.wording(site, check, placed)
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
            stream=self.environment.stream(site) if spec.stateful else None,
        )
        self.add(node if values else Node(site.origin, conditions=check.conditions))
        for value in values:
            sizes = enumerate(value.shape or ())
            value.shape = tuple(value.dim(axis) if _is_deep(size) else size for axis, size in sizes)
        return results

    def positions(self, site: CallSite, port: Port) -> range:
        """Of the tensors of an output that has a `count`."""
        count = max(site.attrs[port.count or ""] or 0, 0)
        self.count(count, site.origin)
        return range(count)

    def wording(
        self, site: CallSite, check: Check, placed: list[tuple[str, Value | None]]
    ) -> tuple[dict[str, str], dict[str, Any]]:
        """The texts of a kernel's faults, and what they may mention. In a body, they speak of the outer op."""
        raises, names = site.spec.raises, check.names
        if raises and (caller := site.caller):
            names = names | {f"port {port}": caller.ports[value] for port, value in placed if value in caller.ports}
            if codes := raises.keys() & caller.check.spec.raises.keys():
                renamed = {name: f"{{caller_{name}}}" for name in caller.check.names}
                raises = raises | {code: fill_in(caller.check.spec.raises[code], renamed, str) for code in codes}
                names |= {f"caller_{name}": each for name, each in caller.check.names.items()}
        if self.overflow_hint and "overflow" in raises and "int32" in check.typing.variables.values():
            raises = raises | {"overflow": f"{raises['overflow'].partition(';')[0]}; {self.overflow_hint}"}
        return raises, names

    def python_call(
        self, site: CallSite, check: Check, arguments: dict[str, Argument], outputs: dict[str, Value]
    ) -> Outputs:
        spec, values = check.spec, list[Value]()
        call = late.OpCall(spec, self.environment.deferred_call(site), arguments, site.origin)

        def pick(name: str, index: int | None) -> Value:
            call.picks.append((name, index))
            values.append(outputs[name] if index is None else check.output(spec.outputs[name]))
            return values[-1]

        placed = _in_line(spec, arguments)
        inputs, ports = [value for _, value in placed], [name for name, _ in placed]
        self.add(PythonNode(call.origin, inputs, values, spec=spec, attrs=site.attrs, ports=ports, function=call))
        results = Outputs()
        for name, port in spec.outputs.items():
            if port.count:
                results[name] = TensorList.of(name, [pick(name, index) for index in self.positions(site, port)])
            else:
                results[name] = TensorList(partial(pick, name)) if port.dynamic else pick(name, None)
        return results

    def enter(self, spec: Spec, given: Mapping[str, Argument], origin: Origin) -> tuple[Check, dict[str, Any]]:
        """Checks a graph's arguments. Gives the check, and the inputs and dimensions that the graph's nodes see."""
        check = Check(spec, {}, given, self.guards.specialize, self.default_float)
        self.count_steps(check, origin)
        dimensions = [
            name for port in spec.inputs.values() for name in dimension_names(port) if name not in spec.inputs
        ]
        for problem in check.problems:
            self.report(problem, origin)
        if check.problems:
            return check, {name: unknown() for name in (*dimensions, *spec.inputs)}
        self.add(Node(origin, conditions=list(check.conditions)))
        check.conditions.clear()
        names: dict[str, Any] = self.settle_arguments(check, given, origin)
        if not check.is_complete:
            return self.enter_late(check, names, dimensions, origin)
        return check, names | {name: check.names.get(name) for name in dimensions}

    def enter_late(
        self, check: Check, arguments: dict[str, Any], dimensions: list[str], origin: Origin
    ) -> tuple[Check, dict[str, Any]]:
        """Has Python check the real arrays, and hand back each input and each dimension."""
        spec, given = check.spec, {name: value for name, value in arguments.items() if value}
        inputs = {}
        for name, value in given.items():
            port = spec.inputs[name]
            inputs[name] = late.declared_value(port, value.dtype if not value.is_literal else None, value.shape)
            self.sources[inputs[name]] = value
        known = Check(spec, {}, inputs, self.guards.specialize)
        runs = run_names(spec)
        sizes = {name: Value.of_rank("int64", name in runs) for name in dimensions if known.names.get(name) is UNKNOWN}
        function = partial(late.enter, check, given, list(sizes), origin)
        self.add_python(origin, list(given.values()), [*inputs.values(), *sizes.values()], function)
        known.conditions.clear()
        found = {name: size if name in runs else size.element(0) for name, size in sizes.items()}
        return known, {name: known.names.get(name) for name in dimensions} | found | arguments | inputs

    def leave(self, check: Check, inputs: Mapping[str, Any], name: str, value: Value, origin: Origin) -> Value:
        """Holds a graph's output to its declared type."""
        port = check.spec.outputs.get(name)
        if port is None:
            return self.settle(value, None, origin)
        sharing = (each.name for each in check.spec.inputs.values() if each.variable == port.variable)
        models = (model for each in sharing for model in tensors(inputs[each]))
        if port.variable and not check.typing.output(port) and (model := next(models, None)):
            value = self.settle_like(value, model, origin)
        else:
            value = self.settle(value, check.typing.output(port) if value.is_literal else None, origin)
        if not port.type or check.problems:
            return value
        is_open = all(each.variable != port.variable for each in check.spec.inputs.values())
        check.is_complete = value.dtype is not None and (
            not port.variable or is_open or bool(check.typing.output(port))
        )
        check.check_result(port, value)
        for problem in check.problems:
            self.report(problem, origin)
        if check.is_complete:
            self.add(Node(origin, conditions=list(check.conditions)))
        else:
            given = {each: inputs[each] for each in check.spec.inputs if inputs[each]}
            checked = late.declared_value(port, value.dtype, value.shape)
            self.sources[checked] = value
            function = partial(late.leave, check, given, port, origin)
            self.add_python(
                origin, [*(tensor for each in given.values() for tensor in tensors(each)), value], [checked], function
            )
            value = checked
        check.problems.clear()
        check.conditions.clear()
        return value

    def scalar(self, value: Value, kind: str, what: str, origin: Origin) -> Value:
        """The value as a tensor that is sure to be a scalar of that kind."""
        late.check_scalar(kind, what, value.dtype, value.shape)
        value = self.settle(value, None, origin)
        if value.dtype is None or value.shape is None:
            checked = Value("bool" if kind == "bool" else "int64", ())
            self.add_python(origin, [value], [checked], partial(late.scalar, kind, what))
            return checked
        return value


def _in_line(spec: Spec, arguments: dict[str, Argument]) -> list[tuple[str, Value | None]]:
    """Each input's port and value, as a kernel takes them."""
    return [
        (name, value)
        for name, port in spec.inputs.items()
        for value in tensors(arguments[name]) or ([] if port.dynamic else [None])
    ]


def _rounded(array: Array, dtype: str) -> Array:
    with np.errstate(over="ignore"):
        return array.astype(dtypes.numpy_dtype(dtype))


def _is_deep(scalar: Scalar) -> bool:
    return isinstance(scalar, Symbol) and scalar.depth > _DEEPEST_SYMBOL


def _known_elements(value: Value, dtype: str) -> tuple[Scalar, ...] | None:
    """The elements, if the runtime can put a tensor of that dtype together from them."""
    if value.constant is not None or dtypes.KINDS[dtype] == "complex" or value.dtype is None:
        return None
    if value.elements is not None:
        return value.elements
    count = None if value.shape is None else symbols.product(value.shape)
    return tuple(map(value.element, range(count))) if isinstance(count, int) and count <= _PACKED_ELEMENTS else None
