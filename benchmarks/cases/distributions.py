"""The distributions, against NumPy and MKL with a generator on each core. All draws are float64 or int64."""

import itertools
import re
from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np

from benchmarks.case import Graph, Op, Work, case, graphop

SEED = np.array([1, 2])
COUNTS = {"Poisson", "Binomial", "NegativeBinomial", "Geometric", "Hypergeometric", "MultinomialCounts", "Bernoulli"}
Draw = Callable[..., np.ndarray]  # (generator, *parameters, size)

# A pair is the range of a parameter that differs from draw to draw.
PARAMETERS: dict[str, tuple[Any, ...]] = {
    "Uniform": (-1.0, 3.0),
    "Normal": (1.0, 2.0),
    "Normal/each": ((-1.0, 1.0), (0.5, 2.0)),
    "Lognormal": (0.0, 0.5),
    "Exponential": (2.0,),
    "Gamma": (2.5, 3.0),
    "Gamma/small": (0.3, 1.0),
    "Gamma/each": ((0.5, 10.0), 1.0),
    "StandardGamma": (1.0,),
    "LogGamma": (2.5,),
    "Beta": (2.0, 5.0),
    "Beta/each": ((1.0, 50.0), (1.0, 50.0)),
    "Chisquare": (5.0,),
    "StandardT": (7.0,),
    "StandardCauchy": (),
    "Laplace": (1.0, 2.0),
    "Logistic": (1.0, 2.0),
    "Gumbel": (1.0, 2.0),
    "Weibull": (1.5,),
    "Pareto": (9.0,),
    "TruncNormal": (0.0, 1.0, -1.0, 2.0),
    "TruncNormal/each": ((-3.0, 3.0), 1.0, 0.0, np.inf),
    "Bernoulli": (0.3,),
    "Bernoulli/each": ((0.0, 1.0),),
    "Poisson": (4.0,),
    "Poisson/large": (1e6,),
    "Poisson/each": ((0.0, 20.0),),
    "Poisson/each-large": ((0.0, 1000.0),),
    "Binomial": (100, 0.3),
    "Binomial/each": ((1, 1000), (0.0, 1.0)),
    "NegativeBinomial": (5.0, 0.3),
    "Geometric": (0.1,),
    "Hypergeometric": (300, 700, 100),
    "Hypergeometric/each": ((500, 1000), (500, 1000), (1, 1000)),
}
GENERATOR_CALLS: dict[str, tuple[Any, ...]] = {
    "random": (),
    "normal": (1.0, 2.0),
    "exponential": (2.0,),
    "gamma": (2.5, 3.0),
    "beta": (2.0, 5.0),
    "poisson": (4.0,),
    "binomial": (100, 0.3),
    "integers": (0, 10),
}


def truncated_by_inversion(rng: Any, loc: Any, scale: Any, low: Any, high: Any, size: int) -> np.ndarray:
    from scipy.special import ndtr, ndtri

    return loc + scale * ndtri(rng.uniform(ndtr((low - loc) / scale), ndtr((high - loc) / scale), size))


# What users of NumPy write, where it has no method of the op's name.
IDIOMS: dict[str, Draw] = {
    "Bernoulli": lambda rng, p, size: rng.uniform(size=size) < p,
    "LogGamma": lambda rng, shape, size: np.log(rng.standard_gamma(shape, size)),
    "TruncNormal": truncated_by_inversion,
    "MultinomialCounts": lambda rng, *arguments: rng.multinomial(*arguments),
}
# MKL's Gumbel is that of minima. By default, it approximates a large Poisson rate by a normal distribution.
MKL_IDIOMS: dict[str, Draw] = {
    "Gumbel": lambda rng, loc, scale, size: np.negative(draws := rng.gumbel(-loc, scale, size), out=draws),
    "Poisson": lambda rng, lam, size: rng.poisson(lam, size, method="POISNORM" if lam < 1000 else "PTPE"),
}


def method(op: str) -> Draw:
    name = re.sub("(?<!^)(?=[A-Z])", "_", op).lower()
    return IDIOMS.get(op) or (lambda rng, *arguments: getattr(rng, name)(*arguments))


def idioms(draw: Draw, parameters: list[Any], n: int, varies: bool) -> list[Callable[..., Any]]:
    def draw_part(rng: Any, part: slice) -> np.ndarray:
        return draw(
            rng, *(each[part] if varies and np.ndim(each) else each for each in parameters), len(range(n)[part])
        )

    return [lambda rng: draw(rng, *parameters, n), lambda cores: cores.share(draw_part, n)]


def work(op: str, parameters: list[Any], n: int, varies: bool = False) -> Work:
    """MKL has no fast draws with parameters that vary."""
    return Work(
        Op(op, *parameters, n, SEED, **({} if op in COUNTS else {"dtype": "float64"})),
        numpy=idioms(method(op), parameters, n, varies),
        mkl=None if varies else idioms(MKL_IDIOMS.get(op, method(op)), parameters, n, varies),
        same="size" if op == "StandardCauchy" else "moments",
    )


def values(rng: np.random.Generator, n: int, given: tuple[Any, ...]) -> list[Any]:
    return [rng.uniform(*each, n).astype(type(each[0])) if isinstance(each, tuple) else each for each in given]


def scalars(rng: np.random.Generator, n: int, row: str) -> Work:
    return work(row.partition("/")[0], values(rng, n, PARAMETERS[row]), n, varies="each" in row)


def through_generator(rng: np.random.Generator, n: int, called: str, given: Any, varies: bool = False) -> Work:
    """If the first parameter `varies` from call to call, nothing can be drawn ahead."""
    arguments, factors = [*values(rng, n, given), n], itertools.cycle(np.linspace(1, 1.01, 1000).tolist())
    idiom = methodcaller(called, *arguments)
    draw = (lambda rng: getattr(rng, called)(next(factors), arguments[1], n)) if varies else lambda rng: idiom(rng)
    return Work(partial(draw, graphop.Generator(1)), numpy=partial(draw, rng), same="moments")


for name, given in GENERATOR_CALLS.items():
    case(f"generator/{name}", 10, target=1, called=name, given=given)(through_generator)
for name in ("normal", "gamma"):
    case(f"generator/{name}/varying", 10, target=1, called=name, given=(2.0, 3.0), varies=True)(through_generator)
case("generator/normal/each", 10, target=1, called="normal", given=PARAMETERS["Normal/each"])(through_generator)
for row in PARAMETERS:
    case(f"draw/{row}", 10**6, target=1.5, group="distributions", row=row)(scalars)


@case("draw/Dirichlet", (10**5, 10), target=1.5, group="distributions", largest=1e7, op="Dirichlet")
@case("draw/MultinomialCounts", (10**5, 10), target=1.5, group="distributions", largest=1e7, op="MultinomialCounts")
@case("draw/MultinomialCounts/wide", (10, 10**5), target=1.5, largest=1e7, op="MultinomialCounts")
@case("draw/MultivariateNormal", (10**5, 10), target=1.5, group="distributions", largest=1e7, op="MultivariateNormal")
@case("draw/MultivariateNormal/wide", (5000, 200), target=1.5, largest=1e7, op="MultivariateNormal")
def vectors(rng: np.random.Generator, n: int, width: int, op: str) -> Work:
    weights = rng.uniform(0.5, 3, width)
    if op == "MultivariateNormal":
        return work(op, [weights, np.atleast_2d(np.cov(rng.standard_normal((width, 2 * width + 1))))], n)
    return work(op, [weights] if op == "Dirichlet" else [10 * width, weights / weights.sum()], n)


@case("draw/StandardDraw/float32", 10**7, target=4, dtype="float32")
def standard_normal(rng: np.random.Generator, n: int, dtype: str) -> Work:
    return Work(
        Op("StandardDraw", n, SEED, family="normal", dtype=dtype),
        numpy=idioms(lambda rng, size: rng.standard_normal(size, dtype), [], n, False),
        same="moments",
    )


@case("draw/CheckRange", 10**6, target=1)
def check_range(rng: np.random.Generator, n: int) -> Work:
    x = rng.random(n)
    return Work(
        Op("CheckRange", x, interval="[0, inf)"),
        {"x": x},
        numpy=lambda x: x.copy() if x.min() >= 0 and x.max() < np.inf else None,
    )


@case("draw/graph", 10**6, target=4)
def claims(rng: np.random.Generator, n: int) -> Work:
    """The yearly cost of each of n policies: a number of claims, and a sum of that many gamma variables."""
    source = """
        graph: claims
        inputs: {rates: "float64[n]"}
        nodes: {cost: "Gamma(2 * float64(Poisson(rates)), 500)"}
        outputs: [cost]
    """
    rates = rng.uniform(0, 5, n)
    numpy = idioms(lambda rng, rates, size: rng.gamma(2.0 * rng.poisson(rates), 500), [rates], n, True)
    return Work(Graph(source, {"rates": rates, "seed": SEED}), numpy=numpy, same="moments")


@case("draw/loop", (1000, 4), target=4, largest=1e6)
def walk(rng: np.random.Generator, rounds: int, n: int) -> Work:
    source = """
        graph: walk
        inputs: {rounds: int32, start: "float64[n]"}
        nodes:
          walk: {repeat: rounds, carry: {x: start}, next: {x: "Normal(0.9 * x, 0.5)"}}
        outputs: [walk.x]
    """

    def numpy(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
        for _ in range(rounds):
            x = 0.9 * x + 0.5 * rng.standard_normal(n)
        return x

    feeds = {"rounds": rounds, "start": np.zeros(n), "seed": SEED}
    return Work(Graph(source, feeds), {"x": np.zeros(n)}, numpy=numpy, same="moments")
