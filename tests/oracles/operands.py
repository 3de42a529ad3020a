"""Random operands for the oracles, and ways to compare floats."""

import ml_dtypes
import numpy as np

from oracles import Rejected, same_bits

HALVES = [np.float16, ml_dtypes.bfloat16]
FLOATS = [*HALVES, np.float32, np.float64]
INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
REALS = INTEGERS + FLOATS * 2
NUMBERS = [*REALS, np.complex64, np.complex128]


def quietly(function):
    return np.errstate(all="ignore")(function)


def special_floats(dtype):
    info = ml_dtypes.finfo(dtype)
    sizes = [0, 0.5, 1, 2, 3, np.inf, np.nan, info.max, info.smallest_normal, info.smallest_subnormal]
    sizes = np.array(sizes, np.float64)
    return np.concatenate([sizes, -sizes]).astype(dtype)


@quietly
def values(rng, dtype, shape):
    """Small or large numbers, or any bits at all, sometimes sprinkled with the dtype's edge cases."""
    dtype, size = np.dtype(dtype), int(np.prod(shape))
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < rng.random())
    if dtype.kind == "c":
        return rng.standard_normal(2 * size).astype(np.finfo(dtype).dtype).view(dtype).reshape(shape)
    if rng.random() < 0.25:
        drawn = np.frombuffer(bytearray(rng.bytes(size * dtype.itemsize)), dtype)
    elif dtype in INTEGERS:
        bound = rng.choice([3, 100, 2**20, 2**50])
        drawn = rng.integers(-bound if dtype.kind == "i" else 0, bound, size).astype(dtype)
    else:
        drawn = (rng.standard_normal(size) * rng.choice([0.01, 1, 30, 1000])).astype(dtype)
    if size and rng.random() < 0.5:
        if dtype in INTEGERS:
            specials = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max, 0, 1, ~dtype.type(0)], dtype)
        else:
            specials = special_floats(dtype)
        spots = rng.integers(size, size=rng.choice([1, min(size, 1000)]))
        drawn[spots] = rng.choice(specials, len(spots))
    return drawn.reshape(shape)


def shapes(rng, size, count):
    """Shapes that broadcast to about `size` elements: whole, or with any of the axes left to the others."""
    rank = rng.integers(1, 6) if size != 1 else rng.integers(3)
    dims = []
    for _ in range(rank - 1):
        dims.append(int(min(rng.choice([1, 2, 3, 7, 32, 200, 1500]), max(size, 1))))
        size //= dims[-1]
    dims = rng.permutation([*dims, size][:rank]).astype(int)
    kept = rng.random((count, rank)) < rng.choice([0, 0.5, 0.5, 1], (count, 1))
    kept[rng.integers(count)] |= ~kept.any(axis=0)
    return [tuple(np.where(row, dims, 1)[rng.integers(row.argmax() + 1) if row.any() else rank :]) for row in kept]


def pick(rng, dtypes):
    return dtypes[rng.integers(len(dtypes))]


def operands(dtypes, count, rng, size):
    dtype = pick(rng, dtypes)
    return [values(rng, dtype, shape) for shape in shapes(rng, size, count)], {}


def widened(function, wide=np.float32, narrow=HALVES):
    """The function on `wide` floats in place of `narrow` ones, rounded once."""

    @quietly
    def model(*inputs):
        dtype = inputs[0].dtype
        result = np.asarray(function(*(x.astype(wide) if dtype in narrow else x for x in inputs)))
        return result if result.dtype == bool else result.astype(dtype)

    return model


def precisely(function):
    return lambda *inputs: widened(function, np.longdouble if inputs[0].itemsize == 8 else np.float64, FLOATS)(*inputs)


@quietly
def within_ulps(ulps, found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if found.dtype not in FLOATS:
        return same_bits(found, expected)
    nan = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(found), nan)
    signed = f"i{found.itemsize}"
    np.testing.assert_array_equal(found[~nan].view(signed) < 0, expected[~nan].view(signed) < 0)
    distance = np.abs(found[~nan].view(signed) - expected[~nan].view(signed))
    assert distance.max(initial=0) <= (1 if found.dtype in HALVES else ulps)


@quietly
def near(ulps, found, expected, floor=0.0):
    """Against TensorFlow, which flushes subnormal results to zero and rounds as Eigen does."""
    if found.dtype not in FLOATS:
        return same_bits(found, expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    info = ml_dtypes.finfo(found.dtype)
    rtol, atol = ulps * float(info.eps), max(float(info.smallest_normal), floor * float(info.eps))
    np.testing.assert_allclose(found.astype(np.float64), expected.astype(np.float64), rtol=rtol, atol=atol)


def near_in_float64(ulps, floor, found, expected):
    return near(ulps, found, expected, floor) if found.itemsize == 8 else within_ulps(ulps, found, expected)


@quietly
def same_but_subnormals(found, expected):
    if found.dtype in FLOATS:
        flushed = (np.abs(found) <= ml_dtypes.finfo(found.dtype).smallest_normal) & (expected == 0)
        found = np.where(flushed, expected, found)
    same_bits(found, expected)


def reject(code, bad, x):
    if np.broadcast(bad, x).size and bad.any():
        raise Rejected(code)
