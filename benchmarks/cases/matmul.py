"""Matrix products. The arithmetic is NumPy's BLAS, so the target is only to keep up."""

import numpy as np

from benchmarks.case import Op, Work, case, tf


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
