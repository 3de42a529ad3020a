"""Views other libraries' tensors as NumPy arrays. It knows them by their classes' names, and so imports none."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.errors import Problem

Reader = Callable[[Any], Array]
_HOST_DEVICES = (1, 3, 11)  # DLPack's codes for the CPU, and for host memory that CUDA or ROCm has pinned.


def _elsewhere(device: object, fix: str) -> Problem:
    return Problem("wrong_device", f"it is on the device {device}, but graphop reads only CPU memory", fix)


def _from_torch(tensor: Any) -> Any:
    if not tensor.is_cpu:
        raise _elsewhere(tensor.device, "pass `x.cpu()`")
    torch = sys.modules["torch"]
    if tensor.dtype is torch.bfloat16:  # torch.Tensor.numpy refuses it.
        return tensor.view(torch.int16).numpy(force=True).view(dtypes.numpy_dtype("bfloat16"))
    return tensor.numpy(force=True)  # Detaches it, and copies only to apply a pending conjugation.


def _from_jax(array: Any) -> Array:
    for device in array.devices():
        if device.platform != "cpu":
            raise _elsewhere(device, "pass `jax.device_get(x)`")
    return np.asarray(array)


def _from_tensorflow(tensor: Any) -> Array:
    if "CPU" not in tensor.backing_device:
        raise _elsewhere(tensor.backing_device, "pass `x.numpy()`")
    return np.asarray(tensor)


def _from_tensorflow_variable(variable: Any) -> Array:
    return view_of(variable.value())  # np.asarray would copy it.


def _missing_values(fix: str) -> Problem:
    return Problem("bad_array", "it has missing values", fix)


def _refuse_mask(_: Any) -> Array:
    raise Problem("bad_array", "it is a masked array, whose mask would be lost", "pass `x.filled(value)`")


def _from_pandas(column: Any) -> Any:
    if not isinstance(column.dtype, np.dtype) and column.isna().any():
        raise _missing_values("pass `x.fillna(value)` or `x.dropna()`")
    return column.to_numpy()


def _from_pandas_frame(frame: Any) -> Any:
    if all(isinstance(dtype, np.dtype) for dtype in frame.dtypes):
        return frame.to_numpy()
    return _side_by_side([column for _, column in frame.items()])


def _from_arrow(column: Any) -> Any:
    if hasattr(column.type, "index_type"):  # Its dictionary may hold a null too.
        column = column.cast(column.type.value_type)
    if column.null_count:
        raise _missing_values("pass `x.fill_null(value)` or `x.drop_null()`")
    return column.to_numpy(zero_copy_only=False)


def _from_polars(column: Any) -> Any:
    if column.null_count():
        raise _missing_values("pass `x.fill_null(value)` or `x.drop_nulls()`")
    return column.to_numpy()


def _side_by_side(columns: list[Any]) -> Array:
    return np.stack([view_of(column) for column in columns], axis=1)


def _from_protocols(given: Any) -> Array:
    array = np.asanyarray(given)  # `__array__` may give a masked array, as a netCDF variable's does.
    return array if type(array) is np.ndarray else view_of(array)


def _from_dlpack(tensor: Any) -> Array:
    kind, number = tensor.__dlpack_device__()
    if kind not in _HOST_DEVICES:
        raise _elsewhere(getattr(tensor, "device", f"{number} of DLPack's type {kind}"), "copy it to the CPU first")
    return np.asarray(tensor) if hasattr(tensor, "__array__") else np.from_dlpack(tensor)


_READERS: dict[tuple[str, str], Reader] = {
    ("numpy", "ndarray"): np.asarray,
    ("numpy", "MaskedArray"): _refuse_mask,
    ("torch", "Tensor"): _from_torch,
    ("jaxlib", "ArrayImpl"): _from_jax,
    ("tensorflow", "EagerTensor"): _from_tensorflow,
    ("tensorflow", "Variable"): _from_tensorflow_variable,
    ("pandas", "Series"): _from_pandas,
    ("pandas", "Index"): _from_pandas,
    ("pandas", "ExtensionArray"): _from_pandas,
    ("pandas", "DataFrame"): _from_pandas_frame,
    ("pyarrow", "Array"): _from_arrow,
    ("pyarrow", "ChunkedArray"): _from_arrow,
    ("pyarrow", "Table"): lambda table: _side_by_side(table.columns),
    ("pyarrow", "RecordBatch"): lambda table: _side_by_side(table.columns),
    ("polars", "Series"): _from_polars,
    ("polars", "DataFrame"): lambda frame: _side_by_side(frame.get_columns()),
}


@lru_cache(maxsize=256)
def _reader(kind: type) -> Reader:
    for base in kind.__mro__:
        if reader := _READERS.get((base.__module__.partition(".")[0], base.__name__)):
            return reader
    return _from_dlpack if hasattr(kind, "__dlpack_device__") else _from_protocols


def view_of(given: Any) -> Array:
    """On the same memory where there is any. Raises a Problem, or whatever the other library does."""
    return _reader(given.__class__)(given)
