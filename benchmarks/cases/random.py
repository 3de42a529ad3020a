"""The fills, shuffling and seed derivation."""

from typing import Any

import numpy as np

from benchmarks.case import Op, Work, case, jax, tf, torch

SEED = np.array([1, 2], np.int32)
KEYED = {"key": np.array([1], np.uint64), "counter": np.array([0, 2], np.uint64), "alg": np.int32(1)}


def fill(op: str, n: int, is_keyed: bool, *bounds: Any, **attrs: Any) -> Op:
    return Op(op + "V2" * is_keyed, np.array([n]), *(KEYED.values() if is_keyed else [SEED]), *bounds, **attrs)


def words(n: int, dtype: str) -> int:
    return 2 * n if dtype.endswith("64") else n


@case("uniform/int32", 10**7, target=6, group="sampling", dtype="int32", high=10**6)
@case("uniform/int64", 10**7, target=3, group="sampling", dtype="int64", high=10**15)
@case("uniform/int32-unbiased-v2", 10**6, dtype="int32", high=3 * 2**29, unbiased=True, is_keyed=True)
def integers(
    rng: np.random.Generator, n: int, dtype: str, high: int, unbiased: bool = False, is_keyed: bool = False
) -> Work:
    return Work(
        fill("StatelessRandomUniformInt", n, is_keyed, np.array(0, dtype), np.array(high, dtype), unbiased=unbiased),
        numpy=lambda rng: rng.integers(high, size=n, dtype=dtype),
        torch=None if unbiased else lambda: torch.randint(high, (n,), dtype=getattr(torch, dtype)),
        jax=lambda key: jax.random.randint(key, (n,), 0, high, dtype),
        tensorflow=None if unbiased else lambda: tf.random.stateless_uniform([n], SEED, 0, high, dtype),
        same="moments",
        x64=dtype == "int64",
        words=words(n, dtype),
    )


@case("uniform/full-uint32", 10**6, dtype="uint32")
@case("uniform/full-uint64-v2", 10**6, dtype="uint64", is_keyed=True)
def full_integers(rng: np.random.Generator, n: int, dtype: str, is_keyed: bool = False) -> Work:
    return Work(
        fill("StatelessRandomUniformFullInt", n, is_keyed, dtype=dtype),
        numpy=lambda rng: rng.bit_generator.random_raw((words(n, dtype) + 1) // 2).view(dtype)[:n],
        jax=lambda key: jax.random.bits(key, (n,), dtype),
        tensorflow=lambda: tf.raw_ops.StatelessRandomUniformFullInt(shape=[n], seed=SEED, dtype=dtype),
        same="moments",
        x64=dtype == "uint64",
        words=words(n, dtype),
    )


@case("uniform/float32", 10**7, target=6, dtype="float32")
@case("uniform/float64-v2", 10**6, dtype="float64", is_keyed=True)
def uniform(rng: np.random.Generator, n: int, dtype: str, is_keyed: bool = False) -> Work:
    return Work(
        fill("StatelessRandomUniform", n, is_keyed, dtype=dtype),
        numpy=lambda rng: rng.random(n, dtype),
        torch=lambda: torch.rand(n, dtype=getattr(torch, dtype)),
        jax=lambda key: jax.random.uniform(key, (n,), dtype),
        tensorflow=lambda: tf.raw_ops.StatelessRandomUniform(shape=[n], seed=SEED, dtype=dtype),
        same="moments",
        x64=dtype == "float64",
        words=words(n, dtype),
    )


@case("normal/float32", 10**7, target=5, group="sampling", dtype="float32")
@case("normal/float64-v2", 10**6, target=5, dtype="float64", is_keyed=True)
def normal(rng: np.random.Generator, n: int, dtype: str, is_keyed: bool = False) -> Work:
    return Work(
        fill("StatelessRandomNormal", n, is_keyed, dtype=dtype),
        numpy=lambda rng: rng.standard_normal(n, dtype),
        torch=lambda: torch.randn(n, dtype=getattr(torch, dtype)),
        jax=lambda key: jax.random.normal(key, (n,), dtype),
        tensorflow=lambda: tf.raw_ops.StatelessRandomNormal(shape=[n], seed=SEED, dtype=dtype),
        same="moments",
        x64=dtype == "float64",
        words=words(n, dtype),
    )


@case("normal/truncated", 10**6, dtype="float32")
@case("normal/truncated-float64-v2", 10**6, dtype="float64", is_keyed=True)
def truncated_normal(rng: np.random.Generator, n: int, dtype: str, is_keyed: bool = False) -> Work:
    return Work(
        fill("StatelessTruncatedNormal", n, is_keyed, dtype=dtype),
        torch=lambda: torch.nn.init.trunc_normal_(torch.empty(n, dtype=getattr(torch, dtype))),
        jax=lambda key: jax.random.truncated_normal(key, -2, 2, (n,), dtype),
        tensorflow=lambda: tf.raw_ops.StatelessTruncatedNormal(shape=[n], seed=SEED, dtype=dtype),
        same="moments",
        x64=dtype == "float64",
        words=words(n, dtype),
    )


# JAX shuffles by sorting, tens of times slower than the others, so it is left out.
@case("shuffle/vector", 10**6)
@case("shuffle/rows", (10**5, 32))
def shuffle(rng: np.random.Generator, *shape: int) -> Work:
    x = rng.random(shape, np.float32)
    return Work(
        Op("StatelessShuffle", x, *KEYED.values()),
        {"x": x},
        numpy=[lambda x, rng: rng.permutation(x), lambda x, rng: x.take(rng.permutation(len(x)), 0)],
        torch=lambda x: x.index_select(0, torch.randperm(len(x))),
        tensorflow=lambda x: tf.raw_ops.StatelessShuffle(value=x, **KEYED),
        same="moments",
        words=len(x),
    )


@case("uniform/stateful", 10**6, op="RandomUniform")
@case("normal/stateful", 10**6, op="RandomStandardNormal")
@case("normal/truncated-stateful", 10**6, op="TruncatedNormal")
def stateful_floats(rng: np.random.Generator, n: int, op: str) -> Work:
    return Work(
        Op(op, np.array([n]), seed=1),
        tensorflow=lambda: getattr(tf.raw_ops, op)(shape=[n], dtype="float32", seed=1),
        same="moments",
        words=n,
    )


@case("uniform/int32-stateful", 10**6)
def stateful_integers(rng: np.random.Generator, n: int) -> Work:
    return Work(
        Op("RandomUniformInt", np.array([n]), np.int32(0), np.int32(1000), seed=1),
        numpy=lambda rng: rng.integers(1000, size=n, dtype=np.int32),
        tensorflow=lambda: tf.raw_ops.RandomUniformInt(shape=[n], minval=0, maxval=1000, seed=1),
        same="moments",
        words=n,
    )


@case("shuffle/stateful", 10**6)
def stateful_shuffle(rng: np.random.Generator, n: int) -> Work:
    x = rng.random(n, np.float32)
    return Work(
        Op("RandomShuffle", x, seed=1),
        {"x": x},
        numpy=lambda x, rng: rng.permutation(x),
        tensorflow=lambda x: tf.raw_ops.RandomShuffle(value=x, seed=1),
        same="moments",
        words=n,
    )


@case("seeds/fold-in", 10**5)
def fold_in(rng: np.random.Generator, n: int) -> Work:
    seeds, data = rng.integers(2**31, size=(n, 2), dtype=np.int32), np.arange(n, dtype=np.int32)
    return Work(
        Op("FoldIn", seeds, data),
        {"seeds": seeds.view(np.uint32), "data": data},
        jax=lambda seeds, data: jax.vmap(jax.random.fold_in)(seeds, data),
        same="size",
        words=8 * n,
    )


@case("seeds/key-counter", 2)
def key_counter(rng: np.random.Generator, _: int) -> Work:
    return Work(
        Op("StatelessRandomGetKeyCounter", SEED),
        {"seed": SEED},
        tensorflow=lambda seed: tf.raw_ops.StatelessRandomGetKeyCounter(seed=seed),
    )
