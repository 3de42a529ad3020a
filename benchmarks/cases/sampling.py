"""Drawing classes from logits. SampleLogits with top-p alone is among the pipelines."""

import ml_dtypes
import numpy as np

from benchmarks.case import Op, Work, case, jax, jnp, tf, torch

SEED = np.array([1, 2])


def logits_of(rng: np.random.Generator, rows: int, classes: int, dtype: type = np.float32, masked: float = 0):
    logits = 2 * rng.standard_normal((rows, classes), np.float32)
    if masked:
        logits[:, 1:][rng.random((rows, classes - 1), np.float32) < masked] = -np.inf
    return logits.astype(dtype, copy=False)


def widened(logits):
    """torch's 16-bit cumulative sums would stall."""
    return logits.float() if logits.element_size() == 2 else logits


def inverse_cdf_peers(rows: int, classes: int, samples: int, by_row=lambda logits: logits) -> dict:
    def with_numpy(logits, rng):
        logits = by_row(logits).astype(np.promote_types(logits.dtype, np.float32), copy=False)
        cdf = np.exp(logits - logits.max(1, keepdims=True)).cumsum(1)
        targets = rng.random((rows, samples), cdf.dtype) * cdf[:, -1:]
        if samples == 1 and rows > 1:
            return (cdf <= targets).sum(1, keepdims=True)
        return np.stack([row.searchsorted(own) for row, own in zip(cdf, targets, strict=True)])

    def with_torch(logits):
        cdf = widened(by_row(logits)).softmax(1).cumsum(1)
        return torch.searchsorted(cdf, torch.rand(rows, samples, dtype=cdf.dtype))

    def with_multinomial(logits):
        return torch.multinomial(widened(by_row(logits)).softmax(1), samples, True)

    def with_jax(key, logits):
        cdf = jax.nn.softmax(by_row(logits).astype(jnp.promote_types(logits.dtype, np.float32))).cumsum(1)
        uniforms = jax.random.uniform(key, (rows, samples), cdf.dtype)
        return (cdf <= uniforms).sum(1, keepdims=True) if samples == 1 else jax.vmap(jnp.searchsorted)(cdf, uniforms)

    def with_gumbel(key, logits):
        return jax.random.categorical(key, by_row(logits))[:, None]

    return {
        "numpy": with_numpy,
        "torch": [with_torch, with_multinomial] if classes <= 2**24 else with_torch,  # torch.multinomial's limit.
        "jax": [with_jax, with_gumbel] if samples == 1 else with_jax,
    }


def multinomial(logits: np.ndarray, samples: int, op: Op | None = None) -> Work:
    return Work(
        op or Op("StatelessMultinomial", logits, samples, SEED),
        {"logits": logits},
        **inverse_cdf_peers(*logits.shape, samples),
        tensorflow=lambda logits: tf.raw_ops.Multinomial(logits=logits, num_samples=samples),
        onnxruntime=f"y = Multinomial<sample_size={samples}>(logits)" if logits.dtype == np.float32 else None,
        same="moments",
        words=2 * len(logits) * samples,
        exps=logits.size,
    )


@case("multinomial/token-batch", (32, 128256), target=5, group="sampling")
@case("multinomial/token-batch-bfloat16", (32, 128256), target=5, dtype=ml_dtypes.bfloat16)
@case("multinomial/token-batch-float16", (32, 128256), target=5, dtype=np.float16)
@case("multinomial/token-batch-float64", (32, 128256), target=5, dtype=np.float64)
@case("multinomial/token-batch-masked", (32, 128256), target=5, masked=0.99)
@case("multinomial/few-classes", (4096, 18), target=4, group="sampling")
def one_draw(rng: np.random.Generator, rows: int, classes: int, **options) -> Work:
    return multinomial(logits_of(rng, rows, classes, **options), 1)


@case("multinomial/one-row", 50257, target=4, group="sampling")
def one_row(rng: np.random.Generator, classes: int) -> Work:
    return multinomial(logits_of(rng, 1, classes), 1)


@case("multinomial/many-draws", 10**6, target=8, group="sampling")
def many_draws(rng: np.random.Generator, samples: int) -> Work:
    return multinomial(logits_of(rng, 1, 1000), samples)


@case("multinomial/particles", 10**6, target=4, group="sampling", largest=10**7)
def particles(rng: np.random.Generator, n: int) -> Work:
    return multinomial(logits_of(rng, 1, n), n)


@case("multinomial/some-draws-long-rows", (32, 128256), target=3, samples=100)
@case("multinomial/some-draws-short-rows", (2000, 1000), target=3, samples=10)
def some_draws(rng: np.random.Generator, rows: int, classes: int, samples: int) -> Work:
    return multinomial(logits_of(rng, rows, classes), samples)


@case("multinomial/stateful", (1000, 1000, 100))
def stateful(rng: np.random.Generator, rows: int, classes: int, samples: int) -> Work:
    logits = logits_of(rng, rows, classes)
    return multinomial(logits, samples, Op("Multinomial", logits, samples, seed=1))


@case("multinomial/by-column", (1000, 1000))
def by_column(rng: np.random.Generator, classes: int, columns: int) -> Work:
    logits = logits_of(rng, classes, columns)
    return Work(
        Op("RandomMultinomial", logits, 1, seed=1, dtype="int64"),
        {"logits": logits},
        **inverse_cdf_peers(columns, classes, 1, lambda logits: logits.T),
        same="moments",
        exps=logits.size,
    )


@case("sample-logits/top-k", (32, 128256), target=4)
def top_k(rng: np.random.Generator, rows: int, classes: int) -> Work:
    logits, k, temperature = logits_of(rng, rows, classes), min(50, classes), 0.8

    def with_numpy(logits, rng):
        top = np.argpartition(logits, -k)[:, -k:]
        noisy = np.take_along_axis(logits, top, 1) / temperature + rng.gumbel(size=top.shape)
        return np.take_along_axis(top, noisy.argmax(1, keepdims=True), 1)

    def with_torch(logits):
        values, top = logits.topk(k, sorted=False)
        return top.gather(1, torch.multinomial((values / temperature).softmax(1), 1))

    def with_jax(key, logits):
        values, top = jax.lax.top_k(logits, k)
        return jnp.take_along_axis(top, jax.random.categorical(key, values / temperature)[:, None], 1)

    return Work(
        Op("SampleLogits", logits, SEED, temperature, k),
        {"logits": logits},
        numpy=with_numpy,
        torch=with_torch,
        jax=with_jax,
        same="moments",
    )


@case("without-replacement/many-classes", (32, 50257))
@case("without-replacement/few-classes", (4096, 18))
def without_replacement(rng: np.random.Generator, rows: int, classes: int) -> Work:
    logits = logits_of(rng, rows, classes)
    k = min(100, classes // 4 + 1)

    def with_numpy(logits, rng):
        arrivals = rng.standard_exponential(logits.shape, np.float32) * np.exp(-logits)
        first = np.argpartition(arrivals, k - 1)[:, :k]
        return np.take_along_axis(first, np.take_along_axis(arrivals, first, 1).argsort(), 1)

    return Work(
        Op("SampleWithoutReplacement", logits, k, SEED),
        {"logits": logits},
        numpy=with_numpy,
        torch=[
            lambda logits: torch.multinomial(logits.softmax(1), k),
            lambda logits: (logits - torch.rand_like(logits).log_().neg_().log_()).topk(k).indices,
        ],
        jax=lambda key, logits: jax.lax.top_k(logits + jax.random.gumbel(key, logits.shape), k)[1],
        same="moments",
        words=2 * logits.size,
    )
