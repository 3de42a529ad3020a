"""The distributions that are arithmetic on other draws."""

import numpy as np
from scipy import special

from . import ORACLES, oracle, same_bits
from .distributions import (
    FINITE,
    INTERVALS,
    NOT_NEGATIVE,
    POSITIVE,
    close,
    distribution,
    log_gamma,
    poisson,
    result_type,
    shape_of,
    standard,
    standard_gamma,
    vectors_call,
    within,
)
from .random import random_seed

CHANCE = INTERVALS["(0, 1]"]


def checked(dtype, *parameters):
    """Each is (values, domain, usual value), and is checked once it has the dtype."""
    return [
        within(np.asarray(usual[0] if values is None else values).astype(dtype), domain).astype(dtype)
        for values, domain, *usual in parameters
    ]


def two_seeds(seed):
    return [ORACLES["FoldIn"].model(seed, np.int64(number)) for number in range(2)]


def located(op, family, finish=np.asarray):
    @distribution(op, (-3.0, 3.0, "optional"), (0.0, 2.0, "optional"))
    def model(loc, scale, size, seed, dtype=None):
        dtype = result_type(dtype, loc, scale)
        loc, scale = checked(dtype, (loc, FINITE, 0), (scale, NOT_NEGATIVE, 1))
        return np.asarray(finish(loc + scale * standard(family, shape_of(size, loc.shape, scale.shape), seed, dtype)))


for name in ("Normal", "Laplace", "Logistic", "Gumbel"):
    located(name, name.lower())
located("Lognormal", "normal", np.exp)


@distribution("Uniform", (0.0, -3.0, "optional"), (0.0, 9.0, "optional"))
def uniform(low, high, size, seed, dtype=None):
    dtype = result_type(dtype, low, high)
    low, high = checked(dtype, (low, FINITE, 0), (high, FINITE, 1))
    within(high - low, NOT_NEGATIVE)
    draws = low + (high - low) * standard("uniform", shape_of(size, low.shape, high.shape), seed, dtype)
    return np.where(draws < high, draws, low)


def of_exponential(op, domain, *parameter_range):
    def register(transform):
        @distribution(op, parameter_range)
        def model(parameter, size, seed, dtype=None):
            dtype = result_type(dtype, parameter)
            [parameter] = checked(dtype, (parameter, domain, 1))
            draws = standard("exponential", shape_of(size, parameter.shape), seed)
            return np.asarray(transform(draws, parameter)).astype(dtype)

    return register


of_exponential("Exponential", NOT_NEGATIVE, 0.0, 5.0, "optional")(np.multiply)
of_exponential("Weibull", NOT_NEGATIVE, 0.3, 5.0)(lambda draws, a: np.where(a > 0, draws ** (1 / a.astype(float)), 0))
of_exponential("Pareto", POSITIVE, 0.5, 5.0)(lambda draws, a: np.expm1(draws / a))


@distribution("Bernoulli", (0.0, 1.0), compare=same_bits)
def bernoulli(p, size, seed):
    return np.asarray(standard("uniform", shape_of(size, p.shape), seed) < within(p, (0, 1)))


@distribution("Gamma", (0.0, 20.0), (0.0, 5.0, "optional"))
def gamma(shape, scale, size, seed, dtype=None):
    draws = standard_gamma(shape, shape_of(size, shape.shape, np.shape(scale)), seed, "float64")
    return np.asarray(draws * within(scale, NOT_NEGATIVE, 1.0)).astype(result_type(dtype, shape))


@distribution("Chisquare", (0.1, 30.0))
def chisquare(df, size, seed, dtype=None):
    return gamma(np.asarray(checked(df.dtype, (df, POSITIVE))[0] / 2), np.array(2, df.dtype), size, seed, dtype)


@distribution("StandardT", (0.5, 30.0))
def standard_t(df, size, seed, dtype=None):
    half = np.asarray(np.maximum(within(df, POSITIVE) / 2, 5e-324))
    dims, (first, second) = shape_of(size, df.shape), two_seeds(seed)
    draws = standard("normal", dims, first) * np.sqrt(half) * np.exp(-log_gamma(half, dims, second) / 2)
    return np.asarray(draws).astype(result_type(dtype, df))


def nearly_equal(found, expected):
    """Counts beyond 2**40 show the rounding of the floats that they come from."""
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@distribution("Geometric", (1e-4, 1.0), compare=nearly_equal)
def geometric(p, size, seed):
    failures = standard("exponential", shape_of(size, p.shape), seed) / -np.log1p(-within(p, CHANCE))
    return np.asarray(np.minimum(failures, 2**63 - 1024).astype(np.int64) + 1)


@distribution("NegativeBinomial", (0.1, 50.0), (0.05, 1.0), compare=nearly_equal)
def negative_binomial(n, p, size, seed):
    chance, (first, second) = within(p, CHANCE), two_seeds(seed)
    rates = standard_gamma(within(n.astype(float), POSITIVE), shape_of(size, n.shape, p.shape), first)
    return poisson(np.asarray(rates * ((1 - chance) / chance)), None, second)


def dirichlet_call(rng, size):
    shape, weights = vectors_call(rng, size)
    return [weights * 9, np.array(shape, np.int64), random_seed(rng)], {}


@oracle("Dirichlet", dirichlet_call, close, tensorflow=None)
def dirichlet(alpha, size, seed, dtype=None):
    largest = within(within(alpha, NOT_NEGATIVE).max(-1, keepdims=True), POSITIVE)
    dims = (*shape_of(size, alpha.shape[:-1]), alpha.shape[-1])
    logs = log_gamma(alpha * np.maximum(1e-200 / largest, 1), dims, seed)
    return (special.softmax(logs, -1) if logs.size else logs).astype(result_type(dtype, alpha))
