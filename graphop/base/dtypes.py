"""Dtype names, REG_OP's spellings and families, and which values a dtype holds."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphop.base.errors import Problem
from graphop.base.forks import import_module

Array = NDArray[Any]

SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
COMPLEX = ("complex64", "complex128")
RUNNABLE = ("bool", *SIGNED, *UNSIGNED, *FLOATS, *COMPLEX)
KINDS = {
    name: kind
    for kind, names in {"bool": ["bool"], "int": SIGNED + UNSIGNED, "float": FLOATS, "complex": COMPLEX}.items()
    for name in names
}

_QUANTIZED = ("qint8", "quint8", "qint32", "qint16", "quint16")
# A spec may declare these, but no array has them.
DECLARED_ONLY = (
    *_QUANTIZED,
    *("string", "string_ref", "resource", "variant", "undefined", "complex32", "int2", "int4", "uint1", "uint2"),
    *("dual", "dual_sub_int8", "dual_sub_uint8", "hifloat4", "hifloat8", "float4_e1m2", "float4_e2m1"),
    *("float6_e2m3", "float6_e3m2", "float8_e4m3fn", "float8_e5m2", "float8_e8m0"),
)
REG_OP_NAMES = {name: f"DT_{name.upper()}" for name in RUNNABLE + DECLARED_ONLY} | {
    "float32": "DT_FLOAT",
    "float64": "DT_DOUBLE",
    "bfloat16": "DT_BF16",
}
SPELLINGS = {spelling: name for name, own in REG_OP_NAMES.items() for spelling in (name, f"DT_{name.upper()}", own)}

# float32 leads, since a literal with nothing else to go by takes the first dtype that holds it.
_REAL = ("float32", "float16", "bfloat16", "float64", *SIGNED, *UNSIGNED)
_COMPLEX = (*COMPLEX, "complex32")
FAMILIES: dict[str, tuple[str, ...]] = {
    "ALL": (*_REAL, *_COMPLEX, *_QUANTIZED, "bool", "string", "resource"),
    "BasicType": (*_REAL, *_COMPLEX, *_QUANTIZED),
    "NumberType": (*_REAL, *_COMPLEX, *_QUANTIZED[:3]),
    "OrdinaryType": (*_REAL, *_COMPLEX, "bool"),
    "RealNumberType": _REAL,
    "UnaryDataType": (*_REAL[:4], *_COMPLEX),
    "FloatingDataType": ("float32", "float16", "float64"),
    "FLOAT": _REAL[:3],
    "ComplexDataType": _COMPLEX,
    "IntegerDataType": SIGNED + UNSIGNED,
    "SignedDataType": SIGNED,
    "UnsignedDataType": UNSIGNED,
    "IndexNumberType": ("int32", "int64"),
    "QuantifiedType": _QUANTIZED,
}

_SIGNIFICAND_BITS = {"bool": 0, "float16": 11, "bfloat16": 8, "float32": 24, "float64": 53}
_WIDER_KINDS = {"bool": ["bool"], "int": ["int", "float", "complex"], "float": ["float", "complex"]}


def members(word: str) -> tuple[str, ...]:
    """The dtypes that a dtype's or a family's name stands for; none if it is neither."""
    return (SPELLINGS[word],) if word in SPELLINGS else FAMILIES.get(word, ())


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    if name == "bfloat16":
        import_module("ml_dtypes")  # It teaches NumPy the name, and is slow enough to put off.
    return np.dtype(name)


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    """As `dtype.name`, which takes microseconds."""
    return dtype.name


def largest_integer(name: str) -> int:
    """The dtype holds every integer from 0 up to this exactly."""
    if KINDS.get(name) == "int":
        return int(np.iinfo(name).max)
    return 1 << _SIGNIFICAND_BITS.get({"complex64": "float32", "complex128": "float64"}.get(name, name), 0)


def is_convertible(source: str, target: str) -> bool:
    """Whether values may go from one dtype to the other without a Cast, provided that they fit."""
    return KINDS.get(target) in _WIDER_KINDS.get(KINDS[source], ["complex"])


def promote(names: list[str]) -> str:
    """As metadef's Promote: integers give way to any float, and within a kind the result holds them all."""
    deciding = [name for name in names if KINDS.get(name) in ("float", "complex")] or names
    if len(set(deciding)) > 1:
        deciding = ["float32" if name == "bfloat16" else name for name in deciding]
    with suppress(TypeError):
        result = name_of(np.result_type(*map(numpy_dtype, deciding)))
        if KINDS[result] in map(KINDS.get, deciding):  # NumPy makes a float of int64 and uint64.
            return result
    raise Problem("dtype_mismatch", f"no dtype holds both {' and '.join(names)}", "use Cast")


def convert(array: Array, name: str) -> Array:
    """A contiguous array of that dtype. Floats round; nothing else may change."""
    if name_of(array.dtype) == name:
        return array
    with np.errstate(all="ignore"):
        converted = array.astype(numpy_dtype(name), order="C")
        if KINDS[name] == "int":
            lost = converted != array
        elif np.isfinite(converted).all():
            return converted
        else:
            lost = np.isfinite(array) & ~np.isfinite(converted)
    if lost.any():
        raise Problem("value_out_of_range", f"{array[lost].flat[0]} does not fit {name}")
    return converted
