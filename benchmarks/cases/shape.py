"""The ops that move or make up elements. A graphop result never shares an input's memory, so the peers copy too."""

from typing import Any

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
@case("shape/identity", 10**6, op="Identity", inputs=[], index=np.s_[:])
@case("shape/squeeze", 10**6, op="Squeeze", inputs=[], index=0)
def relabel(rng: np.random.Generator, n: int, op: str, inputs: list[object], index: Any) -> Work:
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


@case("strided-slice/column", (10**6, 3), begin=[0, 1], strides=[1, 1], index=np.s_[:, 1])
@case("strided-slice/every-other", (2000, 2000), begin=[0, 0], strides=[2, 2], index=np.s_[::2, ::2])
def strided_slice(rng: np.random.Generator, *shape: int, begin: list[int], strides: list[int], index: Any) -> Work:
    x, shrinks = rng.random(shape, np.float32), 2 * isinstance(index[1], int)
    return Work(
        Op("StridedSlice", x, begin, [0, 0], strides, end_mask=3, shrink_axis_mask=shrinks),
        {"x": x},
        numpy=lambda x: x[index].copy(),
        torch=lambda x: x[index].contiguous(),
        jax=lambda x: x[index],
        tensorflow=lambda x: x[index],
    )


@case("pack/columns", 10**6, axis=1)
@case("pack/rows", 10**6, axis=0)
def pack(rng: np.random.Generator, n: int, axis: int) -> Work:
    a, b, c = rng.random((3, n), np.float32)
    return Work(
        Op("Pack", [a, b, c], axis=axis),
        {"a": a, "b": b, "c": c},
        numpy=lambda a, b, c: np.stack([a, b, c], axis),
        torch=lambda a, b, c: torch.stack([a, b, c], axis),
        jax=lambda a, b, c: jnp.stack([a, b, c], axis),
        tensorflow=lambda a, b, c: tf.stack([a, b, c], axis),
        reads=3 * a.nbytes,
    )


@case("unpack/columns", (10**6, 3))
def unpack(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Unpack", x, num=shape[1], axis=1),
        {"x": x},
        numpy=lambda x: [column.copy() for column in x.T],
        torch=lambda x: torch.unbind_copy(x, 1),
        jax=lambda x: jnp.unstack(x, axis=1),
        tensorflow=lambda x: tf.unstack(x, axis=1),
    )


@case("split/columns", (30_000, 50))
def split(rng: np.random.Generator, rows: int, half: int) -> Work:
    x = rng.random((rows, 2 * half), np.float32)
    return Work(
        Op("Split", 1, x, num_split=2),
        {"x": x},
        numpy=lambda x: [part.copy() for part in np.split(x, 2, 1)],
        torch=lambda x: torch.split_copy(x, half, 1),
        jax=lambda x: jnp.split(x, 2, 1),
        tensorflow=lambda x: tf.split(x, 2, 1),
    )


@case("tile/matrix", (500, 500))
@case("tile/narrow", (10**5, 3))
def tile(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Tile", x, [3, 4]),
        {"x": x},
        numpy=lambda x: np.tile(x, (3, 4)),
        torch=lambda x: x.repeat(3, 4),
        jax=lambda x: jnp.tile(x, (3, 4)),
        tensorflow=lambda x: tf.tile(x, [3, 4]),
    )


@case("broadcast-to/column", (30_000, 100))
def broadcast_to(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random((shape[0], 1), np.float32)
    return Work(
        Op("BroadcastTo", x, list(shape)),
        {"x": x},
        numpy=lambda x: np.broadcast_to(x, shape).copy(),
        torch=lambda x: x.expand(shape).contiguous(),
        jax=lambda x: jnp.broadcast_to(x, shape),
        tensorflow=lambda x: tf.broadcast_to(x, shape),
    )


@case("pad/matrix", (1500, 2000))
@case("pad/narrow", (5 * 10**5, 3))
def pad(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Pad", x, np.ones((2, 2), np.int32)),
        {"x": x},
        numpy=lambda x: np.pad(x, 1),
        torch=lambda x: torch.nn.functional.pad(x, (1, 1, 1, 1)),
        jax=lambda x: jnp.pad(x, 1),
        tensorflow=lambda x: tf.pad(x, [[1, 1], [1, 1]]),
    )


@case("roll/columns", (1500, 2000))
def roll(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Roll", x, 1, 1),
        {"x": x},
        numpy=lambda x: np.roll(x, 1, 1),
        torch=lambda x: torch.roll(x, 1, 1),
        jax=lambda x: jnp.roll(x, 1, 1),
        tensorflow=lambda x: tf.roll(x, 1, 1),
    )


@case("reverse/columns", (1500, 2000))
def reverse(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("ReverseV2", x, [1]),
        {"x": x},
        numpy=lambda x: x[:, ::-1].copy(),
        torch=lambda x: x.flip(1),
        jax=lambda x: x[:, ::-1],
        tensorflow=lambda x: tf.reverse(x, [1]),
    )


@case("shape/zeros-like", 4 * 10**6)
def zeros_like(rng: np.random.Generator, n: int) -> Work:
    x = rng.random(n, np.float32)
    return Work(
        Op("ZerosLike", x),
        {"x": x},
        numpy=lambda x: np.zeros_like(x),
        torch=lambda x: torch.zeros_like(x),
        tensorflow=lambda x: tf.zeros_like(x),
        reads=0,
    )


@case("shape/size", 10)
def size_of(rng: np.random.Generator, n: int) -> Work:
    x = rng.random((1, n), np.float32)
    return Work(Op("Size", x), {"x": x}, numpy=lambda x: np.array(x.size), tensorflow=lambda x: tf.size(x), reads=0)
