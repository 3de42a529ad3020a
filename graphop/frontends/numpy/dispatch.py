"""The table of NumPy's functions, and what becomes of a call that is not in it."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphop.frontends.numpy.trace import untraceable
from graphop.frontends.numpy.values import Tensor, is_known, real_value, tensor_of

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
_ARRAY_PARAMETERS = ("a", "b", "m", "v", "x", "arr", "array", "values", "weights", "q", "bins")
_WRITERS = (np.put, np.place, np.putmask, np.put_along_axis, np.fill_diagonal, np.copyto)
_FIX = "write it with other functions, or compute it outside the traced one"


def implements(*functions: Any) -> Callable[[Any], Any]:
    return lambda implementation: FUNCTIONS.update(dict.fromkeys(functions, implementation)) or implementation


def apply_function(function: Any, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    name = function.__name__
    if function not in FUNCTIONS:
        return _leave_to_numpy(function, arguments, keywords, f"there is no op for np.{name}")
    try:
        bound = inspect.signature(FUNCTIONS[function]).bind(*arguments, **keywords)
    except TypeError as error:
        reason = f"np.{name} cannot be traced with these arguments: {error}"
    else:
        for key, each in bound.arguments.items():
            if key in _ARRAY_PARAMETERS and isinstance(each, list | tuple):
                bound.arguments[key] = tensor_of(each, bound.arguments.get("dtype") if "array" in name else None)
        return FUNCTIONS[function](*bound.args, **bound.kwargs)
    return _leave_to_numpy(function, arguments, keywords, reason)


def _leave_to_numpy(function: Any, arguments: Sequence[Any], keywords: dict[str, Any], reason: str) -> Any:
    """Only if all that it reads is known, and it writes to none of that."""
    given = [*arguments, *keywords.values()]
    if not is_known(given) or "out" in keywords or function in _WRITERS:
        raise untraceable(reason, _FIX)
    values = [real_value(each) for each in given]
    bases = [(each, value) for each, value in zip(given, values, strict=True) if isinstance(each, Tensor) and each.ndim]
    before = [value.tobytes() for _, value in bases]
    result = function(*values[: len(arguments)], **dict(zip(keywords, values[len(arguments) :], strict=True)))
    if before != [value.tobytes() for _, value in bases]:
        raise untraceable(reason, _FIX)
    return constants_in(result, bases)


def constants_in(result: Any, bases: Sequence[tuple[Tensor, Any]] = ()) -> Any:
    """An array of NumPy's own could not be indexed by a traced value, or take one. It may be a view of a base."""
    if isinstance(result, list | tuple):
        parts = [constants_in(each, bases) for each in result]
        return result._make(parts) if hasattr(result, "_make") else type(result)(parts)
    if not (isinstance(result, np.ndarray) and result.ndim and result.dtype.kind in "biufc"):
        return result
    made = tensor_of(result)
    for base, value in bases:
        if np.may_share_memory(result, value):
            made.share_memory(base)
    return made
