"""Reductions, running sums, softmax, ranking, sorting and searching."""

from typing import Any

import numpy as np

from benchmarks.case import LazyModule, Op, Work, case, jax, jnp, tf, torch

pandas = LazyModule("pandas")
# Each op's name in NumPy and JAX, and in torch.
REDUCTIONS = {"Sum": ("sum", "sum"), "Mean": ("mean", "mean"), "Max": ("max", "amax"), "Min": ("min", "amin")}
REDUCTIONS["Prod"] = ("prod", "prod")


def factors(rng: np.random.Generator, shape: tuple[int, ...]) -> Any:
    """Their products stay in range."""
    return np.exp(rng.normal(0, 1e-3, shape)).astype(np.float32)


@case("prod/rows", (1000, 1000), op="Prod", axis=1)
@case("prod/short-rows", (10**4, 100), op="Prod", axis=1)
@case("sum/all", 4 * 10**6, op="Sum", axis=0)
@case("sum/columns", (2000, 2000), op="Sum", axis=0)
@case("mean/short-rows", (4 * 10**5, 10), op="Mean", axis=1)
@case("max/rows", (32, 128256), op="Max", axis=1)
@case("min/middle", (64, 1000, 64), op="Min", axis=1)
def reduction(rng: np.random.Generator, *shape: int, op: str, axis: int) -> Work:
    x = factors(rng, shape) if op == "Prod" else rng.random(shape, np.float32)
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


@case("any/rows", (1000, 4000), op="Any", axis=1)
@case("all/columns", (2000, 2000), op="All", axis=0)
def any_or_all(rng: np.random.Generator, *shape: int, op: str, axis: int) -> Work:
    x, name = (rng.random(shape) < 0.5 / shape[axis]) ^ (op == "All"), op.lower()
    return Work(
        Op(op, x, axis),
        {"x": x},
        numpy=lambda x: getattr(x, name)(axis),
        torch=lambda x: getattr(x, name)(axis),
        jax=lambda x: getattr(x, name)(axis),
        tensorflow=lambda x: getattr(tf.raw_ops, op)(input=x, axis=axis),
    )


@case("var/all", 10**6, op="Var")
@case("std/rows", (10**4, 100), op="Std")
def spread(rng: np.random.Generator, *shape: int, op: str) -> Work:
    x, name = rng.standard_normal(shape), op.lower()
    return Work(
        Op(op, x, -1),
        {"x": x},
        numpy=lambda x: getattr(x, name)(-1),
        torch=lambda x: getattr(x, name)(-1, correction=0),
        jax=lambda x: getattr(x, name)(-1),
        tensorflow=lambda x: (tf.math.reduce_variance if op == "Var" else tf.math.reduce_std)(x, -1),
    )


@case("median/rows", (500, 2001))
def median(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.standard_normal(shape)
    return Work(
        Op("Median", x, -1),
        {"x": x},
        numpy=lambda x: np.median(x, -1),
        torch=lambda x: x.quantile(0.5, -1),
        jax=lambda x: jnp.median(x, -1),
    )


@case("quantile/one-row", 10**6)
def quantile(rng: np.random.Generator, n: int) -> Work:
    x, q = rng.standard_normal(n), np.array([0.025, 0.5, 0.975])
    return Work(
        Op("Quantile", x, q),
        {"x": x, "q": q},
        numpy=lambda x, q: np.quantile(x, q),
        torch=lambda x, q: x.quantile(q),
        jax=lambda x, q: jnp.quantile(x, q),
    )


@case("argmax/rows", (32, 128256), op="ArgMax")
@case("argmin/short-rows", (10**5, 16), op="ArgMin")
def arg_extreme(rng: np.random.Generator, *shape: int, op: str) -> Work:
    x, name = rng.standard_normal(shape, np.float32), op.lower()
    return Work(
        Op(op, x, -1),
        {"x": x},
        numpy=lambda x: getattr(x, name)(-1),
        torch=[lambda x: getattr(x, name)(-1), lambda x: getattr(x, name.removeprefix("arg"))(-1).indices],
        jax=lambda x: getattr(x, name)(-1),
        tensorflow=lambda x: getattr(tf.raw_ops, op)(input=x, dimension=-1),
        onnxruntime=f"y = {op}<axis=-1, keepdims=0>(x)",
    )


@case("logsumexp/one-row", 10**6, axis=0)
@case("logsumexp/short-rows", (10**5, 10), axis=1)
@case("logsumexp/middle", (2000, 8, 64), axis=1)
def log_sum_exp(rng: np.random.Generator, *shape: int, axis: int) -> Work:
    x = rng.standard_normal(shape, np.float32)

    def shifted(x: Any) -> Any:
        peak = x.max(axis, keepdims=True)
        return np.log(np.exp(x - peak).sum(axis)) + peak.squeeze(axis)

    return Work(
        Op("LogSumExp", x, axis),
        {"x": x, "axes": [axis]},
        numpy=shifted,
        torch=lambda x: x.logsumexp(axis),
        jax=lambda x: jax.nn.logsumexp(x, axis),
        tensorflow=lambda x: tf.reduce_logsumexp(x, axis),
        onnxruntime="y = ReduceLogSumExp<keepdims=0>(x, axes)",
        exps=x.size,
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


@case("cumsum/one-row", 10**6, axis=0)
@case("cumsum/rows", (1000, 1000), axis=1)
@case("cumsum/middle", (2000, 8, 64), axis=1)
def cumsum(rng: np.random.Generator, *shape: int, axis: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("Cumsum", x, axis),
        {"x": x, "axis": axis},
        numpy=lambda x: x.cumsum(axis),
        torch=lambda x: x.cumsum(axis),
        jax=lambda x: x.cumsum(axis),
        tensorflow=lambda x: tf.raw_ops.Cumsum(x=x, axis=axis),
        onnxruntime="y = CumSum(x, axis)",
    )


@case("cumprod/rows", (1000, 1000))
def cumprod(rng: np.random.Generator, *shape: int) -> Work:
    x = factors(rng, shape)
    return Work(
        Op("Cumprod", x, -1),
        {"x": x},
        numpy=lambda x: x.cumprod(-1),
        torch=lambda x: x.cumprod(-1),
        jax=lambda x: x.cumprod(-1),
        tensorflow=lambda x: tf.raw_ops.Cumprod(x=x, axis=-1),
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


@case("argsort/one-row", 10**6)
def arg_sort(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.standard_normal(shape)
    return Work(
        Op("ArgSort", x),
        {"x": x},
        numpy=lambda x: x.argsort(),  # Not stable, which is faster and here gives the same.
        torch=lambda x: x.argsort(),
        jax=lambda x: x.argsort(),
        tensorflow=lambda x: tf.argsort(x),
    )


@case("where/mask", 10**6)
def where(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape) < 0.3
    return Work(
        Op("Where", x),
        {"x": x},
        numpy=lambda x: x.nonzero()[0][:, None],
        torch=lambda x: x.nonzero(),
        tensorflow=lambda x: tf.raw_ops.Where(condition=x),
    )


@case("unique/many", 10**6, op="Unique", repeats=2)
@case("unique-with-counts/few", 10**6, op="UniqueWithCounts", repeats=1000)
def unique(rng: np.random.Generator, n: int, op: str, repeats: int) -> Work:
    x = rng.choice(rng.integers(2**40, size=n // repeats + 1), n)

    def factorize(x: Any) -> Any:
        places, values = pandas.factorize(x)
        return (values, places) if op == "Unique" else (values, places, np.bincount(places))

    # NumPy's own unique sorts, and is slower than pandas.
    return Work(Op(op, x), {"x": x}, numpy=factorize, tensorflow=lambda x: getattr(tf.raw_ops, op)(x=x))


@case("upper-bound/sorted", 10**6, op="UpperBound", in_order=True)
@case("upper-bound/random", 10**6, op="UpperBound", in_order=False)
@case("lower-bound/random", 10**6, op="LowerBound", in_order=False)
def search(rng: np.random.Generator, n: int, op: str, in_order: bool) -> Work:
    side: Any = "right" if op == "UpperBound" else "left"
    totals = rng.lognormal(size=n).cumsum()
    cdf = (totals / totals[-1]).astype(np.float32)
    draws = np.sort(rng.random(n, np.float32)) if in_order else rng.random(n, np.float32)
    return Work(
        Op(op, cdf, draws),
        {"cdf": cdf, "draws": draws},
        numpy=lambda cdf, draws: cdf.searchsorted(draws, side),
        torch=lambda cdf, draws: torch.searchsorted(cdf, draws, side=side, out_int32=True),
        jax=lambda cdf, draws: jnp.searchsorted(cdf, draws, side),
        tensorflow=lambda cdf, draws: getattr(tf.raw_ops, op)(sorted_inputs=cdf[None], values=draws[None])[0],
    )
