"""Adds checked nodes to a plan. What is surely wrong goes to `findings`, and leaves an unknown value."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from graphop._kernels import Kernel
from graphop.base import dtypes, limits
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, Problem
from graphop.compiler import python_steps
from graphop.compiler.feeds import Guards
from graphop.compiler.nodes import Block, Node, Origin, Pack, PlannedCall, PythonNode
from graphop.ir.budget import NodeBudget
from graphop.ir.model import Definition
from graphop.spec import symbols
from graphop.spec.checking import Check
from graphop.spec.inference import Argument, check_fits, converted, literal_default, tensors
from graphop.spec.model import Spec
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

    def planned_call(self, site: CallSite, check: Check) -> PlannedCall | None:
        """A Python kernel's call, if it has one, for inputs that have passed this check."""


class Builder:
    def __init__(self, environment: Environment, guards: Guards, findings: list[Diagnostic]) -> None:
        self.environment, self.guards, self.findings = environment, guards, findings
        self.default_float = "float32"  # That of the graph being lowered.
        self.overflow_hint = ""  # In a loop that carries an integer literal.
        self.salts: dict[str, Value] = {}  # What stands for each call's id in the check for reused seeds.
        self.block = Block()
        self.budget = NodeBudget()
        self.is_stateful = False
        self.is_provisional = False  # Whether knowing the inputs better could give a better plan.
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
        self.is_provisional = True
        self.add(PythonNode(origin, inputs, outputs, function=partial(python_steps.run_step, function, origin)))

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

    def as_tensor(self, value: Value, dtype: str | None, origin: Origin) -> Value:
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
            typed = Value.of(converted(value, value.constant, dtype), dtype)
        elif elements is None:
            typed = Value(dtype, value.shape)
            self.add_python(
                origin, [self.as_tensor(value, None, origin)], [typed], partial(python_steps.convert, dtype)
            )
        elif any(isinstance(element, Symbol) for element in elements):
            typed = Value(dtype, value.shape, None, elements)
            self.add(Pack(origin, outputs=[typed], elements=elements))
        else:
            with np.errstate(over="ignore"):
                array = np.array(elements, dtypes.numpy_dtype(dtype))
            typed = Value.of(array.reshape(value.shape), dtype)  # type: ignore[arg-type]
        self.sources[typed] = value
        return typed

    def as_tensor_or_literal(self, value: Value, dtype: str | None, origin: Origin) -> Value:
        """With no dtype a literal stays one, in a tensor that holds it exactly, for Python to give it a dtype."""
        if dtype or not value.is_literal:
            return self.as_tensor(value, dtype, origin)
        exact = exact_dtype([value]) if value.constant is None else dtypes.name_of(value.constant.dtype)
        stored = self.as_tensor(value, exact, origin)
        stored.is_literal = True
        return stored

    def as_tensor_like(self, value: Value, model: Value, origin: Origin) -> Value:
        """A real tensor. A literal takes the model's dtype, even if only the run can tell it."""
        if model.dtype or not value.is_literal:
            return self.as_tensor(value, model.dtype if value.is_literal else None, origin)
        typed = Value(None, value.shape)
        self.add_python(
            origin, [self.as_tensor_or_literal(value, None, origin), model], [typed], python_steps.convert_like
        )
        self.sources[typed] = value
        return typed

    def spill_if_deep(self, scalar: Scalar, origin: Origin) -> Scalar:
        """Stores a deeply nested symbol in a tensor, so that the recursion over symbols stays bounded."""
        if not is_deep(scalar):
            return scalar
        stored = Value("float64" if symbols.is_real(scalar) else "int64", ())
        self.add(Pack(origin, outputs=[stored], elements=[scalar]))
        return stored.element(0)

    def typed_arguments(self, check: Check, arguments: Mapping[str, Argument], origin: Origin) -> dict[str, Argument]:
        typed: dict[str, Argument] = dict.fromkeys(check.spec.inputs)
        for name, targets in check.typing.inputs.items():
            pairs = zip(tensors(arguments[name]), targets, strict=True)
            values = [self.as_tensor_or_literal(value, dtype, origin) for value, dtype in pairs]
            typed[name] = tuple(values) if check.spec.inputs[name].dynamic else values[0]
        return typed

    def scalar(self, value: Value, kind: str, what: str, origin: Origin) -> Value:
        """The value as a tensor that is sure to be a scalar of that kind."""
        python_steps.check_scalar(kind, what, value.dtype, value.shape)
        value = self.as_tensor(value, None, origin)
        if value.dtype is None or value.shape is None:
            checked = Value("bool" if kind == "bool" else "int64", ())
            self.add_python(origin, [value], [checked], partial(python_steps.scalar, kind, what))
            return checked
        return value


def is_deep(scalar: Scalar) -> bool:
    return isinstance(scalar, Symbol) and scalar.depth > _DEEPEST_SYMBOL


def _known_elements(value: Value, dtype: str) -> tuple[Scalar, ...] | None:
    """The elements, if the runtime can put a tensor of that dtype together from them."""
    if value.constant is not None or dtypes.KINDS[dtype] == "complex" or value.dtype is None:
        return None
    if value.elements is not None:
        return value.elements
    count = None if value.shape is None else symbols.product(value.shape)
    return tuple(map(value.element, range(count))) if isinstance(count, int) and count <= _PACKED_ELEMENTS else None
