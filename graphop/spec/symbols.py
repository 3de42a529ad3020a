"""Arithmetic on numbers that may be known only at run time.

Every function gives a plain number where it can, and otherwise a Symbol: the residual that the runtime computes.
"""

import ctypes
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.errors import Problem

# The runtime has an instruction of each name.
OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / right if right else left * math.copysign(math.inf, right),
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "ceil": math.ceil,
    "float32": lambda number: ctypes.c_float(number).value,
    "if": lambda test, yes, no: yes if test else no,
}
LARGEST = 2**126  # The runtime's integers have 128 bits.


class Symbol:
    """An operation on scalars, or a tensor's "dim" or "element". Equal symbols are one object."""

    __slots__ = ("__weakref__", "depth", "is_natural", "is_real", "name", "operands", "operation", "sources")

    def __init__(self, operation: str, operands: tuple[Any, ...]) -> None:
        self.operation, self.operands, self.name = operation, operands, ""
        self.sources: frozenset[Value]  # The tensors that it reads.
        self.is_real: bool  # Whether it may be a float.
        self.is_natural: bool  # Whether it is surely an integer from 0.
        self.depth: int
        if operation in ("dim", "element"):
            self.sources, self.depth = frozenset(operands[:1]), 0
            self.is_natural = operation == "dim"
            self.is_real = operation == "element" and dtypes.KINDS.get(operands[0].dtype) not in ("int", "bool")
            return
        inner = [operand for operand in operands if isinstance(operand, Symbol)]
        self.sources = inner[0].sources.union(*(operand.sources for operand in inner[1:]))
        self.depth = 1 + max(operand.depth for operand in inner)
        numbers = operands[1:] if operation == "if" else operands
        is_test = operation in ("<", "<=", "==")
        is_whole = is_test or operation == "ceil"
        self.is_real = operation in ("/", "float32") or (not is_whole and any(map(is_real, numbers)))
        self.is_natural = is_test or (operation != "-" and not self.is_real and all(map(is_natural, numbers)))

    def __repr__(self) -> str:
        if self.name or not 0 < self.depth < 3 or len(self.operands) != 2:
            return self.name or "?"
        left, right = (f"({side})" if getattr(side, "depth", 0) else side for side in self.operands)
        return f"{left} {self.operation} {right}"


Scalar = Symbol | int | float
Size = Symbol | int
_symbols: WeakValueDictionary[tuple[Any, ...], Symbol] = WeakValueDictionary()


def _symbol(operation: str, *operands: Any) -> Symbol:
    # By identity, so that the table keeps no tensor alive; and 1, 1.0 and True must stay apart.
    key = (operation, *(id(operand) if isinstance(operand, Symbol | Value) else repr(operand) for operand in operands))
    if (symbol := _symbols.get(key)) is None:
        symbol = _symbols[key] = Symbol(operation, operands)
    return symbol


@dataclass(eq=False, slots=True)
class Value:
    """What is known of a tensor before it exists. A dtype or shape of None is unknown."""

    dtype: str | None
    shape: tuple[Size, ...] | None
    constant: Array | None = None
    elements: tuple[Scalar, ...] | None = None  # If it is put together from scalars.
    is_literal: bool = False  # If so, `dtype` is only what it would take by default.
    # Whether it is a literal that an op gave, as in Exp(100). Such a one may round to inf, and be cast to an integer.
    is_computed: bool = False

    @classmethod
    def of(cls, array: Array, dtype: str, is_literal: bool = False) -> "Value":
        return cls(dtype, array.shape, array, None, is_literal)

    @classmethod
    def of_rank(cls, dtype: str | None, rank: int) -> "Value":
        value = cls(dtype, None)
        value.shape = tuple(value.dim(axis) for axis in range(rank))
        return value

    def dim(self, axis: int) -> Symbol:
        return _symbol("dim", self, axis)

    def element(self, index: int) -> Scalar:
        if dtypes.KINDS.get(self.dtype or "") == "complex":
            raise Problem("bad_expression", "a condition cannot read a complex number")
        if self.constant is not None:
            number: Scalar = self.constant.item(index)
            return number
        return _symbol("element", self, index) if self.elements is None else self.elements[index]


def is_real(scalar: Scalar) -> bool:
    return scalar.is_real if isinstance(scalar, Symbol) else isinstance(scalar, float)


def is_natural(scalar: Scalar) -> bool:
    return scalar.is_natural if isinstance(scalar, Symbol) else isinstance(scalar, int) and scalar >= 0


def _is(scalar: Scalar, number: int) -> bool:
    return type(scalar) is int and scalar == number


def _bounded(scalar: Scalar) -> Scalar:
    if isinstance(scalar, int) and abs(scalar) >= LARGEST:
        raise Problem("size_overflow", "a number is too large to compute with")
    return scalar


def apply(operation: str, *operands: Scalar) -> Any:
    if not all(isinstance(operand, Symbol | int | float) for operand in operands):
        raise Problem("bad_expression", f"`{operation}` needs numbers")
    operands = tuple(map(_bounded, operands))
    if not any(isinstance(operand, Symbol) for operand in operands):
        try:
            return _bounded(OPERATIONS[operation](*operands))
        except (ArithmeticError, ValueError) as error:
            raise Problem("bad_arithmetic", f"a size or condition cannot be computed: {error}") from None
    left, right = operands[0], operands[-1]
    if (operation in ("+", "-") and _is(right, 0)) or (
        operation in ("*", "//") and _is(right, 1) and not is_real(left)
    ):
        return left
    if (operation == "+" and _is(left, 0)) or (operation == "*" and _is(left, 1)):
        return right
    if operation in ("<", "<=", "==") and left is right and not is_real(left):
        return operation != "<"
    if operation == "<=" and _is(left, 0) and is_natural(right):
        return True
    if operation in ("<", "==") and is_natural(left) and type(right) is int and right < (operation == "<"):
        return False
    return _symbol(operation, *operands)


def equal(left: Scalar, right: Scalar) -> Any:
    return (left is right and not is_real(left)) or apply("==", left, right)


def choose(test: Scalar, yes: Any, no: Any) -> Any:
    if not isinstance(test, Symbol):
        return yes if test else no
    if yes is no or (type(yes) is type(no) and yes == no):
        return yes
    is_test_itself = (yes is True or yes is test) and no is False and test.operation in ("<", "<=", "==")
    return test if is_test_itself else apply("if", test, yes, no)


def negate(test: Scalar) -> Any:
    return choose(test, False, True)


def combine(step: Callable[[Any, Any], Any], scalars: Sequence[Any], empty: Any) -> Any:
    """Pairwise, so that the residual of a long list stays shallow."""
    if len(scalars) < 2:
        return scalars[0] if scalars else empty
    half = len(scalars) // 2
    return step(combine(step, scalars[:half], empty), combine(step, scalars[half:], empty))


def total(scalars: Iterable[Scalar]) -> Any:
    return combine(lambda left, right: apply("+", left, right), list(scalars), 0)


def product(scalars: Iterable[Scalar]) -> Any:
    return combine(lambda left, right: apply("*", left, right), list(scalars), 1)


def every(tests: Iterable[Scalar]) -> Any:
    open_tests = [test for test in tests if isinstance(test, Symbol) or not test]
    if not all(isinstance(test, Symbol) for test in open_tests):
        return False
    return combine(lambda left, right: choose(left, right, False), open_tests, True)


def some(tests: Iterable[Scalar]) -> Any:
    open_tests = [test for test in tests if test]
    if not all(isinstance(test, Symbol) for test in open_tests):
        return True
    return combine(lambda left, right: choose(left, True, right), open_tests, False)


def substitute(scalar: Scalar, known: Callable[[Symbol], Scalar]) -> Any:
    """The scalar, with each dim and element replaced by what is known of it."""
    done: dict[Symbol, Any] = {}

    def visit(part: Any) -> Any:
        if not isinstance(part, Symbol):
            return part
        if part not in done:
            if not part.depth:
                done[part] = known(part)
            elif part.operation == "if" and not isinstance(test := visit(part.operands[0]), Symbol):
                done[part] = visit(part.operands[1 if test else 2])
            else:
                done[part] = apply(part.operation, *map(visit, part.operands))
        return done[part]

    return visit(scalar)
