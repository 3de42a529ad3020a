"""Turns what callers pass into contiguous, aligned, native arrays."""

import reprlib
from collections import deque
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from graphop.base import dtypes, limits
from graphop.base.dtypes import Array
from graphop.base.errors import Problem
from graphop.base.foreign import view_of

NPY_ERRORS = (OSError, ValueError, TypeError, EOFError, OverflowError, SyntaxError, TokenError, MemoryError)
_PLAIN = (int, float, complex, np.generic)
_NESTED = (list, tuple, deque)


class Intake(NamedTuple):
    """A literal's array holds its values exactly, and `dtype` is only what it would take by default."""

    array: Array
    dtype: str
    is_literal: bool


def take_in(given: Any, keeps_strides: bool = False) -> Intake:
    """`keeps_strides` is for the runtime, which makes an array contiguous faster than NumPy does."""
    if type(given) in (bool, int, float, complex, list, tuple, range):
        return _literal(given)
    array = _asarray(given)
    dtype = _runnable_dtype(array)
    if not ((keeps_strides or array.flags.c_contiguous) and array.flags.aligned and array.dtype.isnative):
        array = _copy(array, dtypes.numpy_dtype(dtype))
    elif not array.flags.c_contiguous:
        limits.check_allocation(array.nbytes)
    return Intake(array, dtype, False)


def read_npy(path: Path) -> Array:
    """Never unpickles. Mapping the file first refuses a header that claims more data than there is."""
    try:
        with np.errstate(over="ignore"):
            return _copy(np.lib.format.open_memmap(path, "r"))
    except NPY_ERRORS as error:
        raise Problem(
            "unreadable_file", f"cannot read {path} as an .npy file: {error}", "write it with np.save"
        ) from None


def _copy(array: Array, dtype: np.dtype[Any] | None = None) -> Array:
    """A broadcast view or a sparse file may stand for far more memory than there is."""
    limits.check_allocation(array.nbytes)
    try:
        return np.array(array, dtype, order="C")
    except MemoryError:
        raise Problem("allocation_limit", f"there is no memory left to copy its {array.nbytes:,} bytes") from None


def _check_nested(items: Sequence[Any]) -> None:
    """NumPy drops the masks and nulls of arrays within lists. It has read these lists, so their depth is bounded."""
    while items:
        kinds = {kind for kind in set(map(type, items)) if not issubclass(kind, _PLAIN)}
        if not kinds:
            return
        nested = {kind for kind in kinds if issubclass(kind, _NESTED)}
        for item in items if kinds - nested else ():
            if type(item) in kinds and type(item) not in nested:
                view_of(item)
        items = list(chain.from_iterable(item for item in items if type(item) in nested))


def _asarray(given: Any) -> Array:
    try:
        array = view_of(given)
        if isinstance(given, _NESTED) and array.dtype != object:
            _check_nested(given)
        return array
    except (ValueError, TypeError, RuntimeError, BufferError) as error:
        if "inhomogeneous" in str(error):
            raise Problem("bad_array", "it is ragged: its rows differ in length", "pad them to one length") from None
        raise Problem("bad_array", f"it cannot be read as an array: {error}") from None


def _runnable_dtype(array: Array) -> str:
    is_new_style = array.dtype.num < 0  # Such a dtype may have any name, and no hash.
    dtype = str(array.dtype) if is_new_style else dtypes.name_of(array.dtype)
    if is_new_style or dtype not in dtypes.KINDS:
        found = reprlib.repr(array.item()) if array.ndim == 0 else f"an array of dtype {dtype}"
        raise Problem("bad_array", f"it is {found}, not numbers", "pass numbers of at most 64 bits")
    return dtype


def _literal(given: Any) -> Intake:
    if isinstance(given, range):
        limits.check_allocation(8 * ((given.stop - given.start) // given.step))
    array = _asarray(given)
    if array.dtype in (np.float64, object) and array.size and all(type(leaf) is int for leaf in _leaves(given)):
        # NumPy turns to floats or objects when int64 does not hold them all, even where uint64 does.
        if not all(0 <= leaf < 2**64 for leaf in _leaves(given)):
            raise Problem("value_out_of_range", f"no integer dtype holds {reprlib.repr(given)}")
        array = np.array(given, np.uint64)
    dtype = _runnable_dtype(array)
    if _holds_arrays(given):
        return Intake(array, dtype, False)
    if dtype == "int64" and array.size and array.min() >= -(2**31) and array.max() < 2**31:
        dtype = "int32"
    return Intake(array, {"float64": "float32", "complex128": "complex64"}.get(dtype, dtype), True)


def _leaves(given: Any) -> Any:
    if isinstance(given, list | tuple):
        for element in given:
            yield from _leaves(element)
    else:
        yield given


def _holds_arrays(given: Any) -> bool:
    """Whether a list is made of arrays, which keep their dtype."""
    return hasattr(next(_leaves(given), None), "dtype")
