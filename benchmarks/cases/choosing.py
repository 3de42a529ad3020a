"""Integers with bounds of their own, permutations, choices and a graph's neighbours."""

import numpy as np

from benchmarks.case import LazyModule, Op, Work, case, jax, torch
from benchmarks.cases.distributions import idioms
from benchmarks.cases.sampling import inverse_cdf_peers, logits_of

loops = LazyModule("benchmarks.jobs.neighbors_with_numba")
SEED = np.array([1, 2])


@case("integers/small", 10**6, high=2000)
@case("integers/large", 10**6, high=10**15)
@case("integers/each", 10**6, high=None)
def integers(rng: np.random.Generator, n: int, high: int | None) -> Work:
    bound = rng.integers(1, 1000, n) if high is None else high
    return Work(
        Op("Integers", 0, bound, n, SEED),
        numpy=idioms(lambda rng, bound, size: rng.integers(bound, size=size), [bound], n, True),
        mkl=idioms(lambda rng, size: rng.randint(0, high, size, "int64"), [], n, False) if high else None,
        torch=None if high is None else lambda: torch.randint(high, (n,)),
        jax=lambda key: jax.random.randint(key, (n,), 0, bound, "int64"),
        same="moments",
        x64=True,
        words=n,
    )


@case("choice/even", 10**6)
@case("choice/weighted", 10**6, is_weighted=True)
def choice(rng: np.random.Generator, n: int, is_weighted: bool = False) -> Work:
    a, p = rng.random(1000), rng.dirichlet(np.ones(1000)) if is_weighted else None
    return Work(
        Op("Choice", a, n, p, SEED),
        numpy=lambda rng: rng.choice(a, n, p=p),
        jax=lambda key: jax.random.choice(key, a, (n,), p=p),
        same="moments",
        x64=True,
    )


@case("choice/distinct-few", 10**5, ratio=10**4)
@case("choice/distinct-many", 10**5, ratio=3)
def distinct(rng: np.random.Generator, n: int, ratio: int) -> Work:
    return Work(
        Op("DistinctIntegers", ratio * n, n, SEED), numpy=lambda rng: rng.choice(ratio * n, n, False), same="moments"
    )


@case("choice/distinct-weighted", 10**6)
def distinct_weighted(rng: np.random.Generator, n: int) -> Work:
    p, count = rng.dirichlet(np.ones(n)), n // 100 + 1
    return Work(
        Op("WeightedIntegers", p, count, SEED, replace=False),
        {"p": p},
        numpy=lambda p, rng: rng.choice(n, count, False, p),
        torch=(lambda p: torch.multinomial(p, count)) if n <= 2**24 else None,
        same="moments",
    )


@case("permutation/integers", 10**6)
def permutation(rng: np.random.Generator, n: int) -> Work:
    return Work(
        Op("Permutation", n, SEED),
        numpy=lambda rng: rng.permutation(n),
        torch=lambda: torch.randperm(n),
        same="moments",
    )


@case("permutation/each-row", (10**4, 100), axis=1)
@case("permutation/each-column", (1000, 1000), axis=0)
def permuted(rng: np.random.Generator, *shape: int, axis: int) -> Work:
    x = rng.random(shape)
    return Work(Op("Permuted", x, SEED, axis=axis), numpy=lambda rng: rng.permuted(x, axis=axis), same="moments")


@case("categorical", (10**5, 10))
def categorical(rng: np.random.Generator, rows: int, classes: int) -> Work:
    logits = logits_of(rng, rows, classes)
    return Work(
        Op("Categorical", logits, SEED), {"logits": logits}, **inverse_cdf_peers(rows, classes, 1), same="moments"
    )


@case("neighbors/step", 10**5)
@case("neighbors/distinct", 10**5, count=10)
@case("neighbors/weighted-step", 10**5, is_weighted=True)
def neighbors(rng: np.random.Generator, n: int, count: int = 1, is_weighted: bool = False) -> Work:
    """Rows of `count` edges or more, and 20 more on average. NumPy has no idiom for distinct edges."""
    offsets = np.cumsum(np.append(0, rng.geometric(1 / 20, n) + count - 1))
    rows, weights = rng.integers(n, size=n), rng.random(offsets[-1]) if is_weighted else None

    def step(rng):
        first, end = offsets[rows], offsets[rows + 1]
        if weights is None:
            return rng.integers(first, end)
        cdf = np.append(0, weights.cumsum())
        return cdf.searchsorted(rng.uniform(cdf[first], cdf[end]), "right") - 1

    def by_numba():
        return loops.weighted_step(offsets, rows, weights) if is_weighted else loops.distinct(offsets, rows, count)

    op = Op("SampleNeighbors", offsets, rows, count, weights, SEED)
    return Work(op, numpy=step if count == 1 else None, numba=by_numba, same="moments")
