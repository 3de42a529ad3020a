"""Matrix products. The calls hold small multiples of a power of two, so every order of addition is exact."""

import ml_dtypes
import numpy as np
from numpy.linalg import _umath_linalg

from . import Rejected, oracle, same_bits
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
    left, right = left.mT if adj_x else left, right.mT if adj_y else right
    product = (left @ right).astype(x.dtype)
    may_overflow = x.dtype.kind == "i" and (abs(left.astype(float)) @ abs(right.astype(float)) > 2**30).any()
    if may_overflow and (left.astype(object) @ right.astype(object) != product).any():
        raise Rejected("overflow")
    return product


def matmul_call(rng, size):
    return factors(rng, [(), ()], size, ["transpose_a", "transpose_b"])


@oracle("MatMul", matmul_call, same_values, same_values)
def matmul(a, b, transpose_a=False, transpose_b=False):
    return batch_matmul(a, b, transpose_a, transpose_b)


def well_conditioned(rng, size):
    """Matrices whose diagonal outweighs the rest of their row and column."""
    n = min(round(size ** (rng.random() / 2)), 80)
    batch = random_shape(rng, size // n**2 if n else 2, most_rank=3)
    return (rng.uniform(-1, 1, (*batch, n, n)) + 2 * n * np.eye(n)).astype(rng.choice([np.float32, np.float64]))


def close(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(
        found, expected, rtol=0, atol=32 * np.finfo(found.dtype).eps * abs(expected).max(initial=0)
    )


# Large matrices go to NumPy's own loops, without np.linalg's widening: no other model fails on just the same ones.
SMALL_SIDE = 16


def small_cholesky(matrix):
    a = matrix.astype(np.float64)
    for j in range(a.shape[-1]):
        root = np.sqrt(np.where(a[..., j, j] > 0, a[..., j, j], np.nan))
        a[..., j:, j] /= root[..., None]
        a[..., j, j] = root
        a[..., j + 1 :, j + 1 :] -= a[..., j + 1 :, j, None] * a[..., None, j + 1 :, j]
    return np.tril(a).astype(matrix.dtype)


def small_solve(matrix, rhs):
    batch, n = np.broadcast_shapes(matrix.shape[:-2], rhs.shape[:-2]), matrix.shape[-1]
    a = np.concatenate([np.broadcast_to(x, batch + x.shape[-2:]) for x in (matrix, rhs)], -1, dtype=np.float64)
    for j in range(n):
        pivot, row = j + np.argmax(abs(a[..., j:, j]), -1)[..., None, None], a[..., [j], :]
        a[..., [j], :] = np.take_along_axis(a, pivot, -2)
        np.put_along_axis(a, pivot, row, -2)
        a[..., j + 1 :, j + 1 :] -= a[..., j + 1 :, [j]] / a[..., j, j, None, None] * a[..., [j], j + 1 :]
    for j in reversed(range(n)):
        a[..., j, n:] /= a[..., j, j, None]
        a[..., :j, n:] -= a[..., :j, [j]] * a[..., [j], n:]
    return a[..., n:].astype(matrix.dtype)


@oracle("Cholesky", lambda rng, size: ([well_conditioned(rng, size)], {}), tensorflow=close)
def cholesky(matrix):
    factor = (small_cholesky if matrix.shape[-1] <= SMALL_SIDE else _umath_linalg.cholesky_lo)(matrix)
    if not np.isfinite(factor).all():
        raise Rejected("not_positive_definite")
    return factor


def solve_call(rng, size):
    matrix = well_conditioned(rng, size)
    rhs = rng.standard_normal((*matrix.shape[:-1], rng.integers(4))).astype(matrix.dtype)
    return [matrix, rhs], {"adjoint": bool(rng.integers(2))}


def is_finite(matrices):
    return np.isfinite(matrices).all((-2, -1))


@oracle("MatrixSolve", solve_call, tensorflow=close)
def solve(matrix, rhs, adjoint=False):
    method = small_solve if max(rhs.shape[-2:]) <= SMALL_SIDE else _umath_linalg.solve
    solution = method(matrix.mT if adjoint else matrix, rhs)
    if (is_finite(matrix) & is_finite(rhs) & ~is_finite(solution)).any():
        raise Rejected("singular_matrix")
    return solution
