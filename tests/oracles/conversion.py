"""Cast and Bitcast."""

import numpy as np

from oracles import oracle
from oracles.operands import (
    HALVES,
    INTEGERS,
    NUMBERS,
    REALS,
    operands,
    pick,
    quietly,
    reject,
    same_but_subnormals,
    shapes,
    values,
)


def reinterpretation(rng, size):
    given, wanted = np.dtype(pick(rng, NUMBERS)), np.dtype(pick(rng, NUMBERS))
    parts = [wanted.itemsize // given.itemsize] if wanted.itemsize > given.itemsize else []
    return [values(rng, given, (*shapes(rng, size, 1)[0], *parts))], {"type": wanted.name}


@oracle("Bitcast", reinterpretation)
def bitcast(x, type):
    dtype = np.dtype(type)
    shape = x.shape[:-1] if dtype.itemsize > x.itemsize else x.shape
    parts = [x.itemsize // dtype.itemsize] if dtype.itemsize < x.itemsize else []
    return x.flatten().view(dtype).reshape((*shape, *parts))


@quietly
def fits(x, dtype):
    if dtype not in INTEGERS or x.dtype == bool:
        return np.ones(x.shape, bool)
    info = np.iinfo(dtype)
    if x.dtype in INTEGERS:
        return (x >= info.min) & (x <= info.max)
    whole = np.trunc(x.astype(np.float64))
    return (whole >= float(info.min)) & (whole < float(info.max + 1))


def conversion(rng, size):
    (x,), _ = operands([bool, *REALS], 1, rng, size)
    dtype = np.dtype(pick(rng, [bool, *REALS]))
    return [np.where(fits(x, dtype), x, x.dtype.type(1))], {"DstT": dtype.name}


@quietly
def rounded_to_odd(x):
    """As float32s that round on to the same 16-bit floats as `x` does: an inexact one is the odd neighbour."""
    exact = x.astype(np.longdouble if x.dtype in (np.int64, np.uint64) else np.float64)
    near = exact.astype(np.float32)
    other = np.nextafter(near, np.where(exact > near, np.inf, -np.inf).astype(np.float32))
    return np.where((near == exact) | (near.view(np.uint32) % 2 == 1), near, other)


@oracle("Cast", conversion, tensorflow=same_but_subnormals)
@quietly
def cast(x, DstT):
    dtype = np.dtype(DstT)
    reject("out_of_range", ~fits(x, dtype), x)
    return (rounded_to_odd(x) if dtype in HALVES or x.dtype in HALVES else x).astype(dtype)
