"""Stand-ins for Python's own functions, such as `float` and `math.exp`, which a traced value cannot intercept."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from graphop.frontends.numpy.control import is_python
from graphop.frontends.numpy.values import Tensor, holds_tensors, is_known, real_value, tensor_of, wrap


def _class_of(value: Any) -> type:
    """The class that the value would have without the trace."""
    if not isinstance(value, Tensor):
        return value.__class__  # type: ignore[no-any-return]
    return np.ndarray if value.ndim else type(value.dtype.type(0).item()) if value.is_python else value.dtype.type


def _stand_in(real: type, call: Callable[..., Any]) -> Any:
    class Kind(type):
        def __call__(cls, *given: Any, **keywords: Any) -> Any:
            return call(*given, **keywords)

        def __getattr__(cls, name: str) -> Any:
            return getattr(real, name)

        def __subclasscheck__(cls, other: Any) -> bool:
            return other is cls or issubclass(other, real)

        def __instancecheck__(cls, value: Any) -> bool:
            return issubclass(_class_of(value), real)

    return Kind(real.__name__, (), {"dtype": np.dtype(real)})


def _number(real: type) -> Any:
    def convert(*given: Any, **keywords: Any) -> Any:
        if len(given) == 1 and not is_known(given) and isinstance(given[0], Tensor):
            return given[0].astype(real).item()  # type: ignore[attr-defined]
        return real(*given, **keywords)

    return _stand_in(real, convert)


def _type(*given: Any) -> Any:
    found = _class_of(given[0]) if len(given) == 1 else type(*given)
    return _NUMBERS.get(found, found)


def _is_instance(value: Any, kinds: Any) -> bool:
    return issubclass(_class_of(value), kinds) if isinstance(value, Tensor) else isinstance(value, kinds)


def _extreme(real: Callable[..., Any], is_better: Any) -> Callable[..., Any]:
    def choose(best: Any, other: Any) -> Any:
        chosen = np.where(is_better(other, best), other, best)
        return chosen.item() if is_python(best) and is_python(other) else chosen

    def function(*given: Any, **keywords: Any) -> Any:
        if keywords or len(given) < 2 or is_known(given) or any(map(np.ndim, given)):
            return real(*given, **keywords)
        return reduce(choose, given)

    return function


def _math_function(real: Callable[..., Any], ufunc: np.ufunc) -> Callable[..., Any]:
    def function(*given: Any) -> Any:
        if not holds_tensors(given) or len(given) != ufunc.nin:
            return real(*given)
        result = ufunc(*(tensor_of(each, float) for each in given)).astype(type(real(*[1.0] * ufunc.nin))).item()
        return wrap(result.expression, True, (lambda: real(*real_value(given))) if is_known(given) else None)

    return function


_SAME_NAMES: tuple[str, ...] = (
    "ceil",
    "cos",
    "exp",
    "expm1",
    "fabs",
    "floor",
    "hypot",
    "isfinite",
    "isinf",
    "isnan",
    "log",
    "log1p",
)
_SAME_NAMES += ("atan", "atan2", "log2", "log10", "pow", "sin", "sqrt", "tan", "tanh")
MATH = {getattr(math, name): _math_function(getattr(math, name), getattr(np, name)) for name in _SAME_NAMES}
_NUMBERS: dict[type, Any] = {real: _number(real) for real in (bool, int, float)}
BUILT_INS = {real.__name__: each for real, each in _NUMBERS.items()}
BUILT_INS |= {"type": _stand_in(type, _type), "isinstance": _is_instance}
BUILT_INS |= {"min": _extreme(min, np.less), "max": _extreme(max, np.greater)}
