"""The values in a GraphDef as Python's and NumPy's. What is wrong with one raises a Problem."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from graphop.base import dtypes, limits
from graphop.base.dtypes import Array
from graphop.base.errors import Problem
from graphop.frontends.tensorflow.protos import AttrValue, DataType, TensorProto, TensorShapeProto

_RENAMED = {"half": "float16", "float": "float32", "double": "float64"}
_DTYPE_NAMES = {
    enum: _RENAMED.get(name, name)
    for spelling, enum in DataType.items()
    for name in [spelling.lower().removeprefix("dt_").removesuffix("_ref")]
}
# For each dtype, the field that lists its values, and the dtype of that field's numbers.
_FIELDS = {
    **dict.fromkeys(("int8", "int16", "int32", "uint8", "uint16"), ("int_val", "int32")),
    **dict.fromkeys(("float16", "bfloat16"), ("half_val", "int32")),
    **{name: (f"{name}_val", name) for name in ("bool", "int64", "uint32", "uint64")},
    "float32": ("float_val", "float32"),
    "float64": ("double_val", "float64"),
    "complex64": ("scomplex_val", "float32"),
    "complex128": ("dcomplex_val", "float64"),
}


def dtype_name(enum: int) -> str:
    """As graphop spells it, even if no array has it, as with "string" and "variant"."""
    return _DTYPE_NAMES.get(enum, f"number {enum}")


def to_dtype(enum: int) -> np.dtype[Any]:
    if dtype_name(enum) not in dtypes.RUNNABLE:
        raise Problem("dtype_not_allowed", f"graphop has no tensors of the dtype {dtype_name(enum)}")
    return dtypes.numpy_dtype(dtype_name(enum))


def to_shape(shape: TensorShapeProto) -> list[int | None] | None:
    """None stands for an unknown size or rank."""
    if len(shape.dim) > limits.RANK:
        raise limits.exceeded("the rank", limits.RANK, "axes")
    return None if shape.unknown_rank else [dim.size if dim.size >= 0 else None for dim in shape.dim]


def element_count(shape: Sequence[object] | None) -> int:
    """Of a constant, whose sizes must all be known."""
    sizes = [size for size in shape or () if type(size) is int and size >= 0]
    if shape is None or len(sizes) < len(shape):
        raise Problem("bad_model", f"a constant cannot have the shape {shape}")
    if len(sizes) > limits.RANK:
        raise limits.exceeded("the rank", limits.RANK, "axes")
    if math.prod(filter(None, sizes)) >= 2**59:  # NumPy refuses this even for an empty array.
        raise Problem("size_overflow", f"the shape {shape} is too large")
    return math.prod(sizes)


def repeated_bytes(tensor: TensorProto) -> int:
    """How much of the tensor is not stored: a list of values that is too short stands for repeats of its last one."""
    if tensor.tensor_content or dtype_name(tensor.dtype) not in _FIELDS:
        return 0
    dtype = to_dtype(tensor.dtype)
    listed = len(getattr(tensor, _FIELDS[dtype.name][0])) // (2 if dtype.kind == "c" else 1)
    return max(element_count(to_shape(tensor.tensor_shape)) - listed, 0) * dtype.itemsize


def check_repeats(size: int) -> None:
    if size > limits.REPEATED_BYTES:
        problem = limits.exceeded("what constants add by repeating a value", limits.REPEATED_BYTES, "bytes")
        raise Problem(problem.code, problem.message, "make such a tensor with tf.fill")


def to_array(tensor: TensorProto) -> Array:
    dtype, shape = to_dtype(tensor.dtype), [dim.size for dim in tensor.tensor_shape.dim]
    count = element_count(to_shape(tensor.tensor_shape))
    check_repeats(repeated_bytes(tensor))
    content = tensor.tensor_content or _listed_bytes(tensor, dtype)
    stored, spare = divmod(len(content), dtype.itemsize)
    if spare or stored > count or (stored < count and tensor.tensor_content):
        message = f"a constant of {dtype.name}{shape} needs {count * dtype.itemsize:,} bytes, but has {len(content):,}"
        raise Problem("bad_model", message)
    limits.check_allocation(count * dtype.itemsize)
    values = from_bytes(content, dtype)
    array = np.empty(count, dtype)
    array[:stored], array[stored:] = values, values[-1] if stored else 0
    return array.reshape(shape)


def from_bytes(content: bytes | memoryview, dtype: np.dtype[Any]) -> Array:
    """Kernels count on a bool being 0 or 1, which a file need not keep to."""
    return np.frombuffer(content, np.uint8).astype(bool) if dtype.kind == "b" else np.frombuffer(content, dtype)


def _listed_bytes(tensor: TensorProto, dtype: np.dtype[Any]) -> bytes:
    field, listed_as = _FIELDS[dtype.name]
    values = np.fromiter(getattr(tensor, field), listed_as)
    # An int32 in the list holds the bits of a narrower integer or float.
    return (values.astype(f"u{dtype.itemsize}") if listed_as == "int32" else values).tobytes()


def _dtype_or_name(enum: int) -> np.dtype[Any] | str:
    return to_dtype(enum) if dtype_name(enum) in dtypes.RUNNABLE else dtype_name(enum)


_ATTR_KINDS: dict[str, Callable[[Any], Any]] = {
    "i": int,
    "f": float,
    "b": bool,
    "s": lambda text: text.decode(errors="replace"),
    "type": _dtype_or_name,
    "shape": to_shape,
    "tensor": to_array,
    "func": lambda function: function.name,
}


def attr_value(attr: AttrValue) -> Any:
    """A dtype that no array has is given by its name, and so is a function."""
    kind = attr.WhichOneof("value")
    if kind == "list":
        return [convert(each) for field, convert in _ATTR_KINDS.items() for each in getattr(attr.list, field)]
    if kind not in _ATTR_KINDS:
        raise Problem("bad_model", "an attr has no value")
    return _ATTR_KINDS[kind](getattr(attr, kind))
