"""Matrix products. The arithmetic is NumPy's BLAS, so the target is only to keep up."""

import numpy as np

from benchmarks.case import Op, Work, case, jnp, tf, torch


@case("matmul/square", (512, 512), target=1)
@case("matmul/batch-of-small", (4096, 16, 16), target=1)
def matmul(rng: np.random.Generator, *shape: int) -> Work:
    a = rng.random(shape, np.float32)
    b = rng.random((*shape[:-2], shape[-1], min(shape[-2:])), np.float32)
    return Work(
        Op("MatMul" if a.ndim == 2 else "BatchMatMulV2", a, b),
        {"a": a, "b": b},
        numpy=lambda a, b: a @ b,
        torch=lambda a, b: a @ b,
        jax=lambda a, b: a @ b,
        tensorflow=lambda a, b: tf.matmul(a, b),
        onnxruntime="y = MatMul(a, b)",
    )


def covariances(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    a = rng.standard_normal((*shape, shape[-1]))
    return a @ a.mT + np.eye(shape[-1])


@case("cholesky/one", (500,), target=1)
@case("cholesky/batch-of-small", (10_000, 6), target=1)
def cholesky(rng: np.random.Generator, *shape: int) -> Work:
    a = covariances(rng, shape)
    return Work(
        Op("Cholesky", a),
        {"a": a},
        numpy=lambda a: np.linalg.cholesky(a),
        torch=lambda a: torch.linalg.cholesky(a),
        jax=lambda a: jnp.linalg.cholesky(a),
        tensorflow=lambda a: tf.linalg.cholesky(a),
    )


@case("solve/one", (500,), target=1)
@case("solve/batch-of-small", (10_000, 6), target=1)
def solve(rng: np.random.Generator, *shape: int) -> Work:
    a, b = covariances(rng, shape), rng.standard_normal((*shape, 2))
    return Work(
        Op("MatrixSolve", a, b),
        {"a": a, "b": b},
        numpy=lambda a, b: np.linalg.solve(a, b),
        torch=lambda a, b: torch.linalg.solve(a, b),
        jax=lambda a, b: jnp.linalg.solve(a, b),
        tensorflow=lambda a, b: tf.linalg.solve(a, b),
    )
