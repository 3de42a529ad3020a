"""Reductions, running sums, softmax, ranking, sorting and searching."""

from typing import Any

import numpy as np

from benchmarks.case import Op, Work, case, jax, jnp, tf, torch

# Each op's name in NumPy and JAX, and in torch.
REDUCTIONS = {"Sum": ("sum", "sum"), "Mean": ("mean", "mean"), "Max": ("max", "amax"), "Min": ("min", "amin")}


@case("sum/all", 4 * 10**6, op="Sum", axis=0)
@case("sum/columns", (2000, 2000), op="Sum", axis=0)
@case("mean/short-rows", (4 * 10**5, 10), op="Mean", axis=1)
@case("max/rows", (32, 128256), op="Max", axis=1)
@case("min/middle", (64, 1000, 64), op="Min", axis=1)
def reduction(rng: np.random.Generator, *shape: int, op: str, axis: int) -> Work:
    x = rng.random(shape, np.float32)
    name, torch_name = REDUCTIONS[op]
    return Work(
        Op(op, x, axis),
        {"x": x, "axes": [axis]},
        numpy=lambda x: getattr(x, name)(axis),
        torch=lambda x: getattr(x, torch_name)(axis),
        jax=lambda x: getattr(x, name)(axis),
        tensorflow=lambda x: getattr(tf.raw_ops, op)(input=x, axis=axis),
        onnxruntime=f"y = Reduce{op}<keepdims=0>(x, axes)",
    )


@case("argmax/rows", (32, 128256))
def arg_max(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.standard_normal(shape, np.float32)
    return Work(
        Op("ArgMax", x, -1),
        {"x": x},
        numpy=lambda x: x.argmax(-1),
        torch=[lambda x: x.argmax(-1), lambda x: x.max(-1).indices],
        jax=lambda x: x.argmax(-1),
        tensorflow=lambda x: tf.raw_ops.ArgMax(input=x, dimension=-1),
        onnxruntime="y = ArgMax<axis=-1, keepdims=0>(x)",
    )


@case("logsumexp/one-row", 10**6)
def log_sum_exp(rng: np.random.Generator, n: int) -> Work:
    x = rng.standard_normal(n, np.float32)

    def shifted(x: Any) -> Any:
        peak = x.max()
        return np.log(np.exp(x - peak).sum()) + peak

    return Work(
        Op("LogSumExp", x),
        {"x": x},
        numpy=shifted,
        torch=lambda x: x.logsumexp(0),
        jax=lambda x: jax.nn.logsumexp(x),
        tensorflow=lambda x: tf.reduce_logsumexp(x),
        onnxruntime="y = ReduceLogSumExp<keepdims=0>(x)",
        exps=n,
    )


@case("softmax/one-row", 10**6, op="Softmax", name="softmax")
@case("softmax/short-rows", (10**5, 10), op="Softmax", name="softmax")
@case("logsoftmax/rows", (32, 50257), op="LogSoftmax", name="log_softmax")
def softmax(rng: np.random.Generator, *shape: int, op: str, name: str) -> Work:
    x = rng.standard_normal(shape, np.float32)
    return Work(
        Op(op, x),
        {"x": x},
        torch=lambda x: getattr(x, name)(-1),
        jax=lambda x: getattr(jax.nn, name)(x),
        tensorflow=lambda x: getattr(tf.raw_ops, op)(logits=x),
        onnxruntime=f"y = {op}(x)",
        exps=x.size,
    )


@case("cumsum/one-row", 10**6)
@case("cumsum/rows", (1000, 1000))
def cumsum(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Cumsum", x, -1),
        {"x": x, "axis": -1},
        numpy=lambda x: x.cumsum(-1),
        torch=lambda x: x.cumsum(-1),
        jax=lambda x: x.cumsum(-1),
        tensorflow=lambda x: tf.raw_ops.Cumsum(x=x, axis=-1),
        onnxruntime="y = CumSum(x, axis)",
    )


@case("top-k/tokens", (32, 128256), k=50)
@case("top-k/middling-rows", (1000, 1000), k=50)
@case("top-k/short-rows", (16384, 64), k=4)
def top_k(rng: np.random.Generator, rows: int, n: int, k: int) -> Work:
    x, k = rng.standard_normal((rows, n), np.float32), min(k, n)

    def partition(x: Any) -> Any:
        indices = np.argpartition(x, n - k)[:, n - k :]
        indices = np.take_along_axis(indices, np.argsort(-np.take_along_axis(x, indices, 1)), 1)
        return np.take_along_axis(x, indices, 1), indices

    return Work(
        Op("TopKV2", x, k),
        {"x": x, "k": [k]},
        numpy=partition,
        torch=lambda x: torch.topk(x, k),
        jax=lambda x: jax.lax.top_k(x, k),
        tensorflow=lambda x: tf.raw_ops.TopKV2(input=x, k=k),
        onnxruntime="values, indices = TopK(x, k)",
    )


@case("sort/one-row", 10**6)
def sort(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.standard_normal(shape, np.float32)
    return Work(
        Op("Sort", x),
        {"x": x},
        numpy=lambda x: np.sort(x),
        torch=lambda x: x.sort().values,
        jax=lambda x: jnp.sort(x),
        tensorflow=lambda x: tf.sort(x),
    )


@case("upper-bound/sorted", 10**6, in_order=True)
@case("upper-bound/random", 10**6, in_order=False)
def upper_bound(rng: np.random.Generator, n: int, in_order: bool) -> Work:
    totals = rng.lognormal(size=n).cumsum()
    cdf = (totals / totals[-1]).astype(np.float32)
    draws = np.sort(rng.random(n, np.float32)) if in_order else rng.random(n, np.float32)
    return Work(
        Op("UpperBound", cdf, draws),
        {"cdf": cdf, "draws": draws},
        numpy=lambda cdf, draws: cdf.searchsorted(draws, "right"),
        torch=lambda cdf, draws: torch.searchsorted(cdf, draws, right=True, out_int32=True),
        jax=lambda cdf, draws: jnp.searchsorted(cdf, draws, "right"),
        tensorflow=lambda cdf, draws: tf.raw_ops.UpperBound(sorted_inputs=cdf[None], values=draws[None])[0],
    )
