"""Arithmetic on literals and dimensions alone, which gives a literal."""

import ast
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.errors import Problem
from graphop.compiler.builder import Builder, Outputs, exact_dtype
from graphop.compiler.nodes import Origin
from graphop.ir.model import Call
from graphop.spec import symbols
from graphop.spec.evaluator import Unknown, compare, power
from graphop.spec.symbols import Scalar, Symbol, Value

_COMPARISONS = {"==": ast.Eq(), "!=": ast.NotEq(), "<": ast.Lt(), "<=": ast.LtE(), ">": ast.Gt(), ">=": ast.GtE()}
_OPERATORS = ("+", "-", "*", "/", "//", "%", "**", *_COMPARISONS)
_MOST_ELEMENTS = 1024  # A longer list is a table, for kernels to compute with.


def arithmetic(
    builder: Builder,
    call: Call,
    operands: Mapping[str, Any],
    origin: Origin,
    run: Callable[[Mapping[str, Any]], Outputs],
) -> Value | None:
    """None if the call is anything else, or if its op has the better words for what is wrong."""
    values = list(operands.values())
    if call.operator not in _OPERATORS or not all(value.is_literal for value in values):
        return None
    kinds = {dtypes.KINDS[value.dtype] for value in values}
    try:
        places = np.broadcast(*(np.arange(math.prod(each.shape)).reshape(each.shape) for each in values))
    except (ValueError, RuntimeError):
        return None
    if not kinds <= {"int", "float"} or not 0 < places.size <= _MOST_ELEMENTS:
        return None
    builder.count(places.size // 4, origin)
    rows = [[value.element(index) for value, index in zip(values, place, strict=True)] for place in places]
    if call.operator == "**" and kinds == {"int"}:
        rows = [[base, _known_exponent(builder, exponent)] for base, exponent in rows]
    if all(_is_exact(call.operator, row) for row in rows):
        scalars = [builder.shallow(_compute(call.operator, *row), origin) for row in rows]
    else:
        settled = {name: builder.settle(value, exact_dtype(values), origin) for name, value in operands.items()}
        [result] = run(settled).values()
        assert isinstance(result, Value)
        scalars = [result.element(index) for index in range(places.size)]
    kind = "bool" if call.operator in _COMPARISONS else "float" if "float" in kinds else "int"
    return builder.literal(places.shape, scalars, kind)


def _known_exponent(builder: Builder, exponent: Scalar) -> Any:
    """Specialises the plan on it, as few exponents are possible and Pow would wrap."""
    try:
        return builder.guards.specialize(exponent) if isinstance(exponent, Symbol) else exponent
    except Unknown:
        builder.has_late_nodes = True
        return exponent


def _is_exact(operator: str, operands: list[Scalar]) -> bool:
    """Whether scalars give what the op would. The rest is left to its kernel, which is the same on every machine."""
    if any(map(symbols.is_real, operands)):
        return operator not in ("//", "%", "**")
    return operator != "**" or isinstance(operands[1], int)


def _compute(operator: str, left: Scalar, right: Any = None) -> Any:
    if right is None:
        return symbols.apply("*", -1, left)
    if operator in _COMPARISONS:
        return compare(_COMPARISONS[operator], left, right)
    if operator != "**":
        return symbols.apply(operator, left, right)
    if abs(right) > 126:
        raise Problem("value_out_of_range", f"the exponent {right} is too large for integers", "write it as a float")
    return power(left, right) if right >= 0 else symbols.apply("/", 1, power(left, -right))
