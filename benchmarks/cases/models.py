"""The examples that draw from the distributions, beside Numba."""

import numpy as np

from benchmarks.case import LazyModule, Work, case
from benchmarks.cases.pipelines import example

loops = LazyModule("benchmarks.jobs.models_with_numba")


# One chain of small draws, like the other `chain/` cases, need only come within three times Numba's time.
@case("model/thompson", 10**4, target=0.33, largest=10**6, arms=10)
@case("model/thompson-many-arms", 1000, target=1, largest=10**5, arms=200)
def thompson(rng: np.random.Generator, rounds: int, arms: int) -> Work:
    odds = rng.random(arms)
    graph = example("thompson", odds=odds, rounds=rounds, seed=1)
    return Work(graph, {"odds": odds}, numba=lambda odds: loops.thompson(odds, rounds), same="size")


@case("model/gibbs", 1000, largest=10**5, units=10, sweeps=200)
def gibbs(rng: np.random.Generator, chains: int, units: int, sweeps: int) -> Work:
    exposure = rng.uniform(1, 30, units)
    feeds = {"failures": rng.poisson(rng.gamma(1.8, 0.4, units) * exposure).astype(np.float64), "exposure": exposure}
    return Work(
        example("gibbs", **feeds, chains=chains, sweeps=sweeps, seed=1),
        feeds,
        numba=lambda failures, exposure: loops.gibbs(failures, exposure, chains, sweeps),
        same="moments",
    )


@case("model/epidemic", 5000, largest=10**6, population=10**5, days=150)
def epidemic(rng: np.random.Generator, runs: int, population: int, days: int) -> Work:
    graph = example("epidemic", population=population, first_cases=20, days=days, runs=runs, seed=1)
    return Work(graph, numba=lambda: loops.epidemic(population, 20, days, runs), same="moments")
