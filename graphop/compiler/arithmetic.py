"""Arithmetic on literals and dimensions alone, which gives a literal."""

import ast
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.errors import InputError, Problem
from graphop.compiler.builder import Builder, CallSite, Outputs, exact_dtype
from graphop.spec import symbols
from graphop.spec.checking import Check
from graphop.spec.evaluator import Unknown, compare, power
from graphop.spec.inference import with_defaults
from graphop.spec.model import Spec
from graphop.spec.seeds import is_sampler
from graphop.spec.symbols import Scalar, Symbol, Value

_COMPARISONS = {"==": ast.Eq(), "!=": ast.NotEq(), "<": ast.Lt(), "<=": ast.LtE(), ">": ast.Gt(), ">=": ast.GtE()}
_BITWISE = {"&": int.__and__, "|": int.__or__, "^": int.__xor__}
_SHIFTS = {"<<": "*", ">>": "//"}
_OPERATORS = ("+", "-", "*", "/", "//", "%", "**", "~", *_COMPARISONS, *_BITWISE, *_SHIFTS)
_MOST_ELEMENTS = 1024  # A longer list is a table, for kernels to compute with.
_NODES_IN_A_RUN = 4  # What it costs to plan and run an op while lowering.

Run = Callable[[CallSite, Mapping[str, Any]], Outputs]


def arithmetic(builder: Builder, operator: str, site: CallSite, operands: Mapping[str, Any], run: Run) -> Value | None:
    """None if the call is anything else, or if its op has the better words for what is wrong."""
    if not operands or not all(isinstance(value, Value) and value.is_literal for value in operands.values()):
        return None
    symbolic = _on_scalars(builder, operator, site, operands, run) if operator in _OPERATORS else None
    if symbolic:
        symbolic.is_computed = symbolic.dtype == "float32" and any(value.is_computed for value in operands.values())
    return symbolic or _in_float64(builder, site, operands, run)


def computes_floats(spec: Spec) -> bool:
    """Whether it is elementwise, and its result has the dtype of its inputs."""
    variables = {port.variable for port in spec.outputs.values()}
    is_elementwise = spec.traits.broadcast == tuple(spec.inputs) and not is_sampler(spec) and len(spec.outputs) == 1
    return is_elementwise and any(
        port.variable in variables and "float64" in port.dtypes for port in spec.inputs.values()
    )


def _in_float64(builder: Builder, site: CallSite, operands: Mapping[str, Value], run: Run) -> Value | None:
    """Such as Sqrt(2) or Sum([0.1, 0.2]), which is rounded only when something gives it a dtype."""
    spec, site = site.spec, site._replace(default_float="float64")
    is_reduction = "keep_dims" in spec.attrs and len(spec.outputs) == 1
    if not (computes_floats(spec) or is_reduction) or builder.environment.implementation(spec) is None:
        return None
    check = Check(spec, site.attrs, with_defaults(spec, operands), None, "float64")
    [result] = map(check.output, spec.outputs.values())
    count = symbols.product(result.shape or ())
    if check.problems or result.dtype != "float64" or result.shape is None or not isinstance(count, int):
        return None
    constants = {name: value.constant for name, value in operands.items() if value.constant is not None}
    constants |= {
        name: np.array(value.elements).reshape(value.shape)  # type: ignore[arg-type]
        for name, value in operands.items()
        if value.elements is not None and not any(isinstance(each, Symbol) for each in value.elements)
    }
    if len(constants) == len(operands) and count <= max(_MOST_ELEMENTS, *(each.size for each in constants.values())):
        builder.count(_NODES_IN_A_RUN + count // _MOST_ELEMENTS, site.origin)
        inputs = [constants[name].tolist() if name in constants else None for name in spec.inputs]
        try:
            [array] = builder.environment.deferred_call(site)(*inputs)
        except InputError:
            return None  # It is for a run to raise this.
        return Value("float32", array.shape, array, is_literal=True, is_computed=True) if array.size else None
    if count > _MOST_ELEMENTS:
        return None
    [computed] = run(site, operands).values()
    assert isinstance(computed, Value)
    return Value("float32", result.shape, None, tuple(map(computed.element, range(count))), True, is_computed=True)


def _on_scalars(builder: Builder, operator: str, site: CallSite, operands: Mapping[str, Any], run: Run) -> Value | None:
    values, origin = list(operands.values()), site.origin
    kinds = {dtypes.KINDS[value.dtype] for value in values}
    try:
        places = np.broadcast(*(np.arange(math.prod(each.shape)).reshape(each.shape) for each in values))
    except (ValueError, RuntimeError):
        return None
    if not kinds <= {"int", "float"} or not 0 < places.size <= _MOST_ELEMENTS:
        return None
    builder.count(places.size // 4, origin)
    rows = [[value.element(index) for value, index in zip(values, place, strict=True)] for place in places]
    if operator in ("**", *_SHIFTS) and kinds == {"int"}:
        rows = [[base, _known_exponent(builder, exponent)] for base, exponent in rows]
    if all(_is_exact(operator, row) for row in rows):
        scalars = [builder.spill_if_deep(_compute(operator, *row), origin) for row in rows]
    elif "float" in kinds and operator not in _COMPARISONS:
        return None
    else:
        typed = {name: builder.as_tensor(value, exact_dtype(values), origin) for name, value in operands.items()}
        [result] = run(site, typed).values()
        assert isinstance(result, Value)
        scalars = [result.element(index) for index in range(places.size)]
    kind = "bool" if operator in _COMPARISONS else "float" if any(map(symbols.is_real, scalars)) else "int"
    return builder.literal(places.shape, scalars, kind)


def _known_exponent(builder: Builder, exponent: Scalar) -> Any:
    """Specialises the plan on it, as few exponents are possible and Pow would wrap."""
    try:
        return builder.guards.specialize(exponent) if isinstance(exponent, Symbol) else exponent
    except Unknown:
        builder.is_provisional = True
        return exponent


def _is_exact(operator: str, operands: list[Scalar]) -> bool:
    """Whether scalars give what the op would. The rest is left to its kernel, which is the same on every machine."""
    if any(map(symbols.is_real, operands)):
        return operator not in ("//", "%", "**", "~", *_BITWISE, *_SHIFTS)
    if operator in _BITWISE:
        return all(isinstance(each, int) for each in operands)
    if operator in _SHIFTS:
        return isinstance(operands[1], int) and operands[1] >= 0
    return operator != "**" or isinstance(operands[1], int)


def _compute(operator: str, left: Scalar, right: Any = None) -> Any:
    if right is None:
        return symbols.apply("-" if operator == "~" else "*", -1, left)
    if operator in _BITWISE:
        return _BITWISE[operator](int(left), right)  # type: ignore[arg-type]
    if operator in _SHIFTS:
        return symbols.apply(_SHIFTS[operator], left, _compute("**", 2, right))
    if operator in _COMPARISONS:
        return compare(_COMPARISONS[operator], left, right)
    if operator != "**":
        return symbols.apply(operator, left, right)
    if abs(right) > 126:
        raise Problem("value_out_of_range", f"the exponent {right} is too large for integers", "write it as a float")
    return power(left, right) if right >= 0 else symbols.apply("/", 1, power(left, -right))
