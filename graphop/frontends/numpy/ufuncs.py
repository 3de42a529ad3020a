"""NumPy's ufuncs as ops. NumPy itself says in which dtypes each is computed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from graphop.frontends.numpy.trace import current, untraceable
from graphop.frontends.numpy.values import (
    call,
    common_dtype,
    is_known,
    operand,
    operands,
    promotes_as,
    real_value,
    tensor_of,
    wrap,
)
from graphop.ir.operators import SYNTAX_OF

# fmt: off
OPS = {
    "add": "AddV2", "subtract": "Sub", "multiply": "Mul", "divide": "RealDiv", "floor_divide": "FloorDiv",
    "remainder": "FloorMod", "power": "Pow", "float_power": "Pow", "negative": "Neg", "absolute": "Abs", "fabs": "Abs",
    "positive": "Identity", "conjugate": "Identity", "sign": "Sign", "square": "Square", "reciprocal": "Reciprocal",
    "maximum": "Maximum", "minimum": "Minimum", "matmul": "MatMul", "floor": "Floor", "ceil": "Ceil", "rint": "Round",
    "equal": "Equal", "not_equal": "NotEqual", "less": "Less", "less_equal": "LessEqual", "greater": "Greater",
    "greater_equal": "GreaterEqual", "isnan": "IsNan", "isinf": "IsInf", "isfinite": "IsFinite",
    "logical_and": "LogicalAnd", "logical_or": "LogicalOr", "logical_not": "LogicalNot", "logical_xor": "NotEqual",
    "bitwise_and": "BitwiseAnd", "bitwise_or": "BitwiseOr", "bitwise_xor": "BitwiseXor", "invert": "Invert",
    "left_shift": "LeftShift", "right_shift": "RightShift",
    "sqrt": "Sqrt", "exp": "Exp", "expm1": "Expm1", "log": "Log", "log1p": "Log1p",
    "sin": "Sin", "cos": "Cos", "tan": "Tan", "arctan2": "Atan2", "tanh": "Tanh",
    # SciPy's:
    "erf": "Erf", "erfc": "Erfc", "ndtri": "Ndtri", "expit": "Sigmoid",
}
_ON_BOOLS = {
    "AddV2": "LogicalOr", "Maximum": "LogicalOr", "Mul": "LogicalAnd", "Minimum": "LogicalAnd", "Abs": "Identity",
}
# fmt: on
_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_ORDERINGS = ("Less", "LessEqual", "Greater", "GreaterEqual")


def _log_add_exp(x: Any, y: Any) -> Any:
    return np.where(x == y, x + math.log(2), np.maximum(x, y) + np.log1p(np.exp(-abs(x - y))))


def _hypot(x: Any, y: Any) -> Any:
    large, small = np.maximum(abs(x), abs(y)), np.minimum(abs(x), abs(y))
    return np.where(np.isinf(x) | np.isinf(y), np.inf, large * np.sqrt(1 + np.where(large == 0, 0, small / large) ** 2))


def _signbit(x: Any) -> Any:
    return call("Bitcast", x, type=f"int{8 * x.dtype.itemsize}") < 0


def _fmod(x: Any, y: Any) -> Any:
    rest = abs(x) % abs(y)
    return np.copysign(rest, x) if x.dtype.kind == "f" else np.where(x < 0, -rest, rest)


def _floor_divide(x: Any, y: Any) -> Any:
    """NumPy goes by the remainder, which an infinity does not have."""
    return np.where(np.isinf(x) & (y != 0), np.nan, _apply_op("FloorDiv", (x, y), (x.dtype,), x.dtype))


def _sinh(x: Any) -> Any:
    half = np.exp(abs(x) / 2)  # So that it overflows no sooner than the result.
    return np.copysign(np.where(abs(x) < 20, (np.expm1(abs(x)) - np.expm1(-abs(x))) / 2, half / 2 * half), x)


def _arcsinh(x: Any) -> Any:
    size = abs(x)
    usual = np.log1p(size + size * (size / (1 + np.hypot(size, 1))))
    return np.copysign(np.where(size < 1e4, usual, np.log(size) + np.log1p(np.hypot(1 / size, 1))), x)


# Each gets tensors of the dtypes that NumPy computes in.
FORMULAS: dict[str, Callable[..., Any]] = {
    "log2": lambda x: np.log(x) / math.log(2),
    "log10": lambda x: np.log(x) / math.log(10),
    "exp2": lambda x: 2**x,
    "logaddexp": _log_add_exp,
    "hypot": _hypot,
    "signbit": _signbit,
    "copysign": lambda x, y: np.where(_signbit(y), -abs(x), abs(x)),
    "trunc": lambda x: np.where(x < 0, np.ceil(x), np.floor(x)),
    "fmod": _fmod,
    "fmax": lambda x, y: np.where((x >= y) | (y != y), x, y),
    "fmin": lambda x, y: np.where((x <= y) | (y != y), x, y),
    "heaviside": lambda x, y: np.where(x == 0, y, np.maximum(np.sign(x), 0)),
    "divmod": lambda x, y: (x // y, x % y),
    "deg2rad": lambda x: x * (math.pi / 180),
    "radians": lambda x: x * (math.pi / 180),
    "rad2deg": lambda x: x * (180 / math.pi),
    "degrees": lambda x: x * (180 / math.pi),
    "arctan": lambda x: np.arctan2(x, 1),
    "arcsin": lambda x: np.arctan2(x, np.sqrt((1 - x) * (1 + x))),
    "arccos": lambda x: np.arctan2(np.sqrt((1 - x) * (1 + x)), x),
    "sinh": _sinh,
    "cosh": lambda x: (half := np.exp(abs(x) / 2)) / 2 * half + np.exp(-abs(x)) / 2,
    "arcsinh": _arcsinh,
    "arctanh": lambda x: (np.log1p(x) - np.log1p(-x)) / 2,
    "ndtr": lambda x: call("Erfc", x * -math.sqrt(0.5)) / 2,
    "gammaln": lambda x: np.where(np.isinf(x), x, call("Lgamma", x)),
    "logit": lambda x: np.log(x / (1 - x)),
}


def apply_ufunc(ufunc: np.ufunc, *given: Any, dtype: Any = None) -> Any:
    name = ufunc.__name__
    if name not in OPS and name not in FORMULAS:
        raise untraceable(
            f"there is no op for {name}", "write it with other ufuncs, or compute it outside the function"
        )
    kinds = [np.dtype(bool) if name.startswith("logical") else promotes_as(each) for each in given]
    if all(isinstance(kind, type) for kind in kinds):
        kinds = [common_dtype(*given)] * len(given)
    signature = {} if dtype is None else {"signature": (*[None] * ufunc.nin, *[np.dtype(dtype)] * ufunc.nout)}
    resolved = ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout), **signature)  # type: ignore[arg-type]
    if name in _COMPARISONS and resolved[0].kind in "iu" and any(map(_may_not_fit, given, resolved)):
        resolved = (np.dtype(np.int64), np.dtype(np.int64), resolved[2]) if resolved[0] != np.uint64 else resolved
    if name == "floor_divide" and resolved[0].kind == "f":
        result = _floor_divide(*map(tensor_of, given, resolved))
    elif name in FORMULAS:
        result = FORMULAS[name](*map(tensor_of, given, resolved))
    else:
        result = _apply_op(OPS[name], given, resolved[: ufunc.nin], resolved[-1])
    if ufunc.nout == 1 and is_known(given):
        result = wrap(result.expression, known=lambda: ufunc(*real_value(given), dtype=dtype))
    return result


def _may_not_fit(given: Any, dtype: np.dtype[Any]) -> bool:
    """NumPy compares any Python integer exactly."""
    return not np.iinfo(dtype).min <= given <= np.iinfo(dtype).max if type(given) is int else promotes_as(given) is int


def _apply_op(op: str, given: tuple[Any, ...], dtypes: tuple[np.dtype[Any], ...], result: np.dtype[Any]) -> Any:
    dtype = dtypes[0]
    if len(set(dtypes)) > 1 or (dtype.kind == "c" and op == "Identity"):
        raise untraceable(f"there is no {op} of {' and '.join(map(str, dtypes))}", "convert them with .astype")
    if dtype.kind == "b" and op in _ORDERINGS:
        return _apply_op(op, tuple(tensor_of(each, dtype) for each in given), (np.dtype(np.uint8),), result)
    op = _ON_BOOLS.get(op, op) if dtype.kind == "b" else op
    if dtype.kind in "biu" and op in ("Floor", "Ceil", "Round"):
        op = "Identity"
    if (dtype.kind in "biu" and op.startswith("Is")) or (dtype.kind == "b" and op == "MatMul"):
        dtype = np.dtype(np.float32)
    if dtype.kind != "f" and op == "Reciprocal":
        raise untraceable("np.reciprocal of integers cannot be traced", "write 1 / x")
    if op == "MatMul" and dtype.kind in "iu" and dtype not in (np.int32, np.int64):
        dtype = np.dtype(np.int64)
    recorder = current().recorder
    inputs = operands(given, dtype) if op != "MatMul" else [operand(each, dtype, True) for each in given]
    node = recorder.operator(op, *inputs) if op in SYNTAX_OF else recorder.call(op, *inputs)
    return tensor_of(wrap(node), result)
