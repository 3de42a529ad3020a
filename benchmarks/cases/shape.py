"""The ops that move or make up elements. A graphop result never shares an input's memory, so the peers copy too."""

import numpy as np

from benchmarks.case import Op, Work, case, jnp, tf, torch


@case("transpose/matrix", (1500, 2000), perm=(1, 0))
@case("transpose/heads", (8, 256, 16, 64), perm=(0, 2, 1, 3))
@case("transpose/narrow", (10**6, 3), perm=(1, 0))
def transpose(rng: np.random.Generator, *shape: int, perm: tuple[int, ...]) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Transpose", x, np.array(perm)),
        {"x": x},
        numpy=lambda x: x.transpose(perm).copy(),
        torch=lambda x: x.permute(perm).clone(memory_format=torch.contiguous_format),
        jax=lambda x: x.transpose(perm),
        tensorflow=lambda x: tf.raw_ops.Transpose(x=x, perm=perm),
        onnxruntime=f"y = Transpose<perm={list(perm)}>(x)",
    )


@case("concat/rows", (1000, 1000), axis=0)
@case("concat/narrow-columns", (3 * 10**5, 3), axis=1)
def concat(rng: np.random.Generator, *shape: int, axis: int) -> Work:
    a, b = rng.random((2, *shape), np.float32)
    return Work(
        Op("ConcatV2", [a, b], axis),
        {"a": a, "b": b},
        numpy=lambda a, b: np.concatenate([a, b], axis),
        torch=lambda a, b: torch.cat([a, b], axis),
        jax=lambda a, b: jnp.concatenate([a, b], axis),
        tensorflow=lambda a, b: tf.concat([a, b], axis),
        onnxruntime=f"y = Concat<axis={axis}>(a, b)",
        reads=2 * a.nbytes,
    )


@case("slice/columns", (30_000, 100))
def take_slice(rng: np.random.Generator, rows: int, columns: int) -> Work:
    x, half = rng.random((rows, columns), np.float32), columns // 2
    return Work(
        Op("Slice", x, np.array([0, half]), np.array([-1, -1])),
        {"x": x, "starts": [half], "ends": [columns], "axes": [1]},
        numpy=lambda x: x[:, half:].copy(),
        torch=lambda x: x[:, half:].clone(),
        jax=lambda x: x[:, half:],
        tensorflow=lambda x: tf.raw_ops.Slice(input=x, begin=[0, half], size=[-1, -1]),
        onnxruntime="y = Slice(x, starts, ends, axes)",
        reads=x[:, half:].nbytes,
    )


@case("shape/reshape", 10**6, op="Reshape", inputs=[np.array([1, -1])], index=np.s_[None, 0])
@case("shape/expand-dims", 10**6, op="ExpandDims", inputs=[0], index=np.s_[None])
@case("shape/squeeze", 10**6, op="Squeeze", inputs=[], index=0)
def relabel(rng: np.random.Generator, n: int, op: str, inputs: list[object], index: int | tuple[int | None]) -> Work:
    x = rng.random((1, n), np.float32)
    return Work(Op(op, x, *inputs), {"x": x}, numpy=lambda x: x[index].copy(), torch=lambda x: x[index].clone())


@case("shape/shape", 10)
def shape_of(rng: np.random.Generator, n: int) -> Work:
    x = rng.random((1, n), np.float32)
    return Work(
        Op("Shape", x),
        {"x": x},
        numpy=lambda x: np.array(x.shape),
        torch=lambda x: torch.tensor(x.shape),
        tensorflow=lambda x: tf.raw_ops.Shape(input=x),
        reads=0,
    )


@case("shape/range", 4 * 10**6)
def count_up(rng: np.random.Generator, n: int) -> Work:
    return Work(
        Op("Range", 0, n, 1),
        numpy=lambda: np.arange(n, dtype=np.int32),
        torch=lambda: torch.arange(n, dtype=torch.int32),
        jax=lambda: jnp.arange(n),
        tensorflow=lambda: tf.range(n),
    )


@case("shape/fill", 4 * 10**6)
def fill(rng: np.random.Generator, n: int) -> Work:
    return Work(
        Op("Fill", np.array([n]), 0.5),
        {"value": np.float32(0.5)},
        numpy=lambda: np.full(n, 0.5, np.float32),
        torch=lambda: torch.full((n,), 0.5),
        jax=lambda value: jnp.full(n, value),
        tensorflow=lambda value: tf.fill([n], value),
    )
