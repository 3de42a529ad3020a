"""Matrix products. The calls hold small multiples of a power of two, so every order of addition is exact."""

import ml_dtypes
import numpy as np

from . import oracle, same_bits
from .shape import random_shape

HALVES = [np.float16, ml_dtypes.bfloat16]
DTYPES = [*HALVES, np.float32, np.float64, np.int32, np.int64]


def factors(rng, batches, size, attrs):
    dtype = rng.choice(DTYPES)
    rows, terms, columns = random_shape(rng, size, least_rank=3, most_rank=3)
    flips = (rng.random(2) < 0.5).tolist()
    shapes = [(rows, terms), (terms, columns)]
    inputs = [
        rng.integers(-3, 4, (*batch, *(shape[::-1] if flip else shape)))
        for batch, shape, flip in zip(batches, shapes, flips, strict=True)
    ]
    return [(x if np.dtype(dtype).kind == "i" else x / 4).astype(dtype) for x in inputs], dict(
        zip(attrs, flips, strict=True)
    )


def batch_call(rng, size):
    matrices = round(size ** rng.random())
    batch = random_shape(rng, matrices, most_rank=3)
    batches = [[n if rng.random() < 0.7 else 1 for n in batch][rng.integers(2) :] for _ in range(2)]
    return factors(rng, batches, size // max(matrices, 1), ["adj_x", "adj_y"])


def same_values(found, expected):
    """The sign of a zero depends on the order of addition, and adding 0 clears it."""
    same_bits(found + np.zeros_like(found), expected + np.zeros_like(expected))


@oracle("BatchMatMulV2", batch_call, same_values, same_values)
def batch_matmul(x, y, adj_x=False, adj_y=False):
    wide = np.float32 if x.dtype in HALVES else x.dtype
    left, right = x.astype(wide), y.astype(wide)
    return ((left.mT if adj_x else left) @ (right.mT if adj_y else right)).astype(x.dtype)


def matmul_call(rng, size):
    return factors(rng, [(), ()], size, ["transpose_a", "transpose_b"])


@oracle("MatMul", matmul_call, same_values, same_values)
def matmul(a, b, transpose_a=False, transpose_b=False):
    return batch_matmul(a, b, transpose_a, transpose_b)
