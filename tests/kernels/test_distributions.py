"""Each distribution against its law, on both sides of every switch between methods."""

import hashlib
import itertools
import zlib
from types import SimpleNamespace

import mpmath
import numpy as np
import pytest
from laws import SIGNIFICANCE, fit
from scipy import special, stats

import graphop
from graphop import ops

DRAWS = 500_000
SEED = [1, 2]
FLOATS = [np.float32, np.float64]
INF = np.inf


def hypergeometric(good, bad, sample):
    """SciPy's own `cdf` and `ppf` are slow."""
    support = np.arange(max(0, sample - bad), min(good, sample) + 1)
    below = np.exp(stats.hypergeom.logpmf(support, good + bad, good, sample)).cumsum()
    return SimpleNamespace(cdf=lambda k: below[k - support[0]], ppf=lambda q: support[below.searchsorted(q)])


def log_gamma(shape):
    def cdf(logs):
        return np.array([float(mpmath.gammainc(shape, 0, mpmath.exp(x), regularized=True)) for x in logs])

    return SimpleNamespace(cdf=cdf, ppf=stats.loggamma(shape).ppf)


def trunc_normal(loc, scale, low, high):
    return stats.truncnorm((low - loc) / scale, (high - loc) / scale, loc, scale)


LOCATED = [(0.0, 1.0), (-3.0, 0.25)]
# The methods switch at a gamma shape of 1, at a mode of 32, at a deviation of 128 for shared parameters, at p = 1/2,
# and where a truncation's bounds pass -0.5 or 1.5.
LAWS = {
    "Uniform": (lambda low, high: stats.uniform(low, high - low), [(0.0, 1.0), (-3.0, 5.0)]),
    "Normal": (stats.norm, LOCATED),
    "Laplace": (stats.laplace, LOCATED),
    "Logistic": (stats.logistic, LOCATED),
    "Gumbel": (stats.gumbel_r, LOCATED),
    "Lognormal": (lambda mean, sigma: stats.lognorm(sigma, scale=np.exp(mean)), LOCATED),
    "StandardCauchy": (stats.cauchy, [()]),
    "Exponential": (lambda scale: stats.expon(0, scale), [(1.0,), (1e-3,)]),
    "Weibull": (stats.weibull_min, [(0.2,), (9.0,)]),
    "Pareto": (stats.lomax, [(0.3,), (50.0,)]),
    "Chisquare": (stats.chi2, [(0.5,), (2.0,), (70.0,)]),
    "StandardT": (stats.t, [(0.2,), (2.0,), (1e6,)]),
    "Gamma": (
        lambda shape, scale: stats.gamma(shape, 0, scale),
        [(0.01, 1.0), (0.999, 2.0), (1.0, 1.0), (2.5, 0.125), (300.0, 1.0), (1e5, 1.0)],
    ),
    "StandardGamma": (stats.gamma, [(0.5,), (1.5,)]),
    "LogGamma": (log_gamma, [(1e-8,), (0.5,), (1.0,), (40.0,)]),
    "Beta": (stats.beta, [(0.2, 0.7), (0.999, 1.0), (1.0, 1.0), (4.0, 0.5), (30.0, 1e4)]),
    "TruncNormal": (
        trunc_normal,
        [(0.0, 1.0, *bounds) for bounds in [(-INF, INF), (-0.5, 1.5), (-0.49, 1.5), (-1.49, 1.49), (0.0, INF)]]
        + [(0.0, 1.0, *bounds) for bounds in [(9.0, 50.0), (-INF, -30.0), (2.0, 2.125), (-1e-9, 2e-9), (-2.0, 0.75)]]
        + [(5.0, 0.25, 1.0, 4.5)],
    ),
    "Bernoulli": (stats.bernoulli, [(1e-3,), (0.5,), (0.97,)]),
    "Geometric": (stats.geom, [(0.9,), (0.1,), (1e-9,)]),
    "NegativeBinomial": (stats.nbinom, [(0.3, 0.1), (5.0, 0.5), (1000.0, 0.9)]),
    "Poisson": (stats.poisson, [(1e-3,), (4.0,), (31.99,), (32.0,), (77.5,), (16384.0,), (16385.0,), (1e6,)]),
    "Binomial": (
        stats.binom,
        [
            (1, 0.3),
            (20, 0.5),
            (20, 0.51),
            (62, 0.5),
            (63, 0.5),
            (1000, 0.97),
            (1000, 0.96),
            (10**9, 1e-8),
            (10**6, 0.3),
        ],
    ),
    "Hypergeometric": (
        hypergeometric,
        [(3, 5, 4), (9, 2, 9), (62, 62, 62), (64, 64, 64), (700, 300, 900), (300, 700, 500), (20, 10**6, 10**5)],
    ),
}


def seed_for(*parts):
    return zlib.crc32(repr(parts).encode())


def typed(parameters, dtype):
    return [array.astype(dtype) if (array := np.asarray(each)).dtype.kind == "f" else array for each in parameters]


def sampler(op, dtype, library=ops):
    op_class = getattr(library, op)
    return op_class(dtype=dtype) if "dtype" in op_class.spec.attrs else op_class()


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", LAWS)
def test_draws_follow_the_law(op, dtype):
    """With parameters for each element, neighbouring lanes take different methods."""
    law_of, cases = LAWS[op]
    draw = sampler(op, dtype)
    mixed = draw(*typed(zip(*cases, strict=True), dtype), [DRAWS, len(cases)], seed_for(op, dtype))
    for case, column in zip(cases, mixed.T, strict=True):
        parameters = typed(case, dtype)
        law = law_of(*(each.item() for each in parameters))
        for draws in (column, draw(*parameters, DRAWS, seed_for(op, dtype, case))):
            assert draws.dtype in (dtype, np.int64, bool)
            assert fit(draws.astype(np.int8) if draws.dtype == bool else draws, law) > SIGNIFICANCE, case


def test_the_laws_refuse_samplers_that_are_slightly_wrong():
    z = ops.Normal(dtype="float64")(size=DRAWS, seed=SEED)
    wrong = [
        (z * 1.01, stats.norm),
        (z[abs(z) < 3.7], stats.norm),
        (ops.Gamma()(np.float64(2.525), size=DRAWS, seed=SEED), stats.gamma(2.5)),
        ((2.5 - 1 / 3) * (1 + z / np.sqrt(9 * 2.5 - 3)) ** 3, stats.gamma(2.5)),  # Proposals, never rejected.
        (np.round(1000 + np.sqrt(1000) * z).astype(int), stats.poisson(1000)),
        (ops.Binomial()(1000, 0.04, DRAWS, SEED), stats.poisson(40)),
        (ops.Binomial()(50, 0.3, DRAWS, SEED), hypergeometric(300, 700, 50)),
        (9 + ops.Exponential(dtype="float64")(1 / 9.108523, DRAWS, SEED), trunc_normal(0, 1, 9, 50)),
    ]
    for draws, law in wrong:
        assert fit(draws, law) < SIGNIFICANCE / 1000


def test_the_hat_of_the_ratio_of_uniforms_covers_every_law():
    rng = np.random.default_rng(0)
    laws = [stats.poisson(rate) for rate in 32 + 300 * rng.random(50) ** 3]
    laws += [stats.binom(n, rng.uniform(32 / n, 0.5)) for n in rng.integers(64, 400, 50)]
    laws += [stats.hypergeom(2 * n + rng.integers(30), n, n - rng.integers(9)) for n in rng.integers(75, 200, 20)]
    for law in laws:
        k, half_width = np.arange(1000), np.sqrt(2 / np.e * (law.var() + 0.5)) + 1.5 - np.sqrt(3 / np.e)
        logs = law.logpmf(k)
        assert np.all((abs(k - law.mean()) + 0.5) * np.exp((logs - logs.max()) / 2) <= half_width)


def test_tiny_concentrations():
    x = ops.Beta(dtype="float64")(1e-4, 3e-4, 2 * DRAWS, SEED)
    assert fit(x, stats.beta(1e-4, 3e-4), [1e-300, 1e-100, 1e-10, 0.01, 0.5, 0.99, 1 - 1e-10]) > SIGNIFICANCE
    for tiny in (1e-30, 1e-320):
        for x in (
            ops.Beta(dtype="float64")(tiny, 3 * tiny, 10**5, SEED),
            ops.Dirichlet(dtype="float64")([tiny, 0, 3 * tiny], 10**5, SEED)[:, 0],
        ):
            assert set(x) == {0, 1}
            assert stats.binomtest(int(x.sum()), len(x), 0.25).pvalue > SIGNIFICANCE
    t = ops.StandardT(dtype="float64")(0.005, DRAWS, SEED)
    with mpmath.workdps(30):
        beyond = mpmath.betainc(0.0025, 0.5, 0, 0.005 / mpmath.mpf("1e500"), regularized=True)
    assert stats.binomtest(int(np.sum(abs(t) > 1e250)), DRAWS, float(beyond)).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("op", "parameters", "mean", "variance"),
    [
        ("Poisson", [1e16], 10**16, 1e16),
        ("Poisson", [9e18], 9 * 10**18, 9e18),
        ("Binomial", [2**63 - 1, 0.75], 3 * 2**61, 3 * 2**59),
        ("Hypergeometric", [2**61, 2**61, 2**61], 2**60, 2**58),
        ("Gamma", [np.float64(1e20), 1], 1e20, 1e20),
    ],
)
def test_huge_parameters(op, parameters, mean, variance):
    """Here the normal law is right to 1e-8."""
    draws = getattr(ops, op)()(*parameters, DRAWS, SEED)
    assert fit((draws - mean) / np.sqrt(float(variance)), stats.norm) > SIGNIFICANCE
    if draws.dtype == np.int64:
        assert stats.chisquare(np.bincount(draws % 64)).pvalue > SIGNIFICANCE


def test_rare_events():
    assert not ops.Bernoulli()(np.float32(1e-12), 10**8, SEED).any()
    assert stats.binomtest(int(ops.Bernoulli()(3e-5, 10**7, SEED).sum()), 10**7, 3e-5).pvalue > SIGNIFICANCE
    assert stats.binomtest(int(ops.Poisson()(1e-5, 10**7, SEED).sum()), 10**7, 1e-5).pvalue > SIGNIFICANCE
    assert fit(2**62 - ops.Binomial()(2**62, 1 - 2**-53, DRAWS, SEED), stats.poisson(512)) > SIGNIFICANCE


def test_far_truncations_keep_their_precision():
    x = ops.TruncNormal(dtype="float64")(0, 1, 9, 50, DRAWS, SEED)
    assert (x.mean(), x.std()) == pytest.approx((9.108523, 0.107307), abs=6e-4)
    x = ops.TruncNormal(dtype="float64")(-1e200, 1, 0, INF, DRAWS, SEED)
    assert fit(x * 1e200, stats.expon) > SIGNIFICANCE


def test_a_uniform_draw_never_rounds_up_to_high():
    x = ops.Uniform()(2**20, 2**20 + 1, 10**5, SEED)
    assert x.dtype == np.float32
    assert stats.chisquare(np.bincount(((x - 2**20) * 8).astype(int)), [10**5 / 8] * 8).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("op", "parameters", "value"),
    [
        ("Normal", [3, 0], 3),
        ("Uniform", [2, 2], 2),
        ("Gamma", [0, 1], 0),
        ("LogGamma", [0], -INF),
        ("Weibull", [0], 0),
        ("TruncNormal", [0, 1, 7, 7], 7),
        ("Bernoulli", [0], False),
        ("Bernoulli", [1], True),
        ("Poisson", [0], 0),
        ("Binomial", [2**62 + 1, 1], 2**62 + 1),
        ("Binomial", [0, 0.5], 0),
        ("Geometric", [1], 1),
        ("NegativeBinomial", [3, 1], 0),
        ("Hypergeometric", [0, 0, 0], 0),
        ("Hypergeometric", [4, 5, 9], 4),
    ],
)
def test_certain_results(op, parameters, value):
    for size in (9, 9000):
        assert np.all(getattr(ops, op)()(*parameters, size, SEED) == value)


@pytest.mark.parametrize("op", [op for op in LAWS if op != "StandardCauchy"])
def test_no_parameter_gives_nan_or_an_endless_loop(op):
    reals = [-INF, -1.7e308, -1.0, -0.0, 5e-324, 1e-300, 1e-17, 0.5, 1.0, 33.0, 1e17, 1e155, 1.7e308, INF]
    integers = [0, 1, 2, 130, 2**31, 2**53 + 1, 2**62, 2**63 - 1]
    choices = [integers if isinstance(each, int) else reals for each in LAWS[op][1][0]]
    if op == "TruncNormal":
        choices[:2] = [-1.7e308, 0.0], [5e-324, 1.0, 1.7e308]
    draw, accepted = sampler(op, np.float64), 0
    for parameters in itertools.product(*choices):
        try:
            draws = draw(*parameters, 600, SEED)
        except graphop.InputError as error:
            assert error.code == "bad_parameter"
            continue
        accepted += 1
        assert not np.isnan(draws).any(), parameters
        assert draws.dtype != np.int64 or draws.min() >= 0, parameters
    assert accepted > 3


@pytest.mark.parametrize("op", [op for op in LAWS if op != "StandardCauchy"])
def test_a_bad_parameter_is_named(op):
    case, names = LAWS[op][1][0], list(getattr(ops, op).spec.inputs)
    for place, value in enumerate(case):
        spoilt = np.full((3, 1, 2000), value)
        spoilt[1, 0, 1500] = spoilt[2, 0, 7] = bad = -1 if isinstance(value, int) else np.nan
        with pytest.raises(graphop.InputError, match=rf"^{op}: {names[place]}\[1, 0, 1500\] is {bad}, but") as caught:
            getattr(ops, op)()(*case[:place], spoilt, *case[place + 1 :], [3, 4, 2000], SEED)
        assert caught.value.code == "bad_parameter"


@pytest.mark.parametrize("op", [op for op in LAWS if op != "StandardCauchy"])
def test_a_parameter_is_checked_when_nothing_is_drawn(op):
    case, names = LAWS[op][1][0], list(getattr(ops, op).spec.inputs)
    assert getattr(ops, op)()(*case, 0, SEED).shape == (0,)
    for place, value in enumerate(case):
        spoilt = np.full(2000, value)
        spoilt[1500] = bad = -1 if isinstance(value, int) else np.nan
        with pytest.raises(graphop.InputError, match=rf"^{op}: {names[place]}\[1500\] is {bad}, but"):
            getattr(ops, op)()(*case[:place], spoilt, *case[place + 1 :], [0, 2000], SEED)


def test_trials_are_checked_when_nothing_is_drawn():
    with pytest.raises(graphop.InputError, match="n is -1"):
        ops.MultinomialCounts()(-1, [0.5, 0.5], 0, SEED)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("size", ["[n, k]", "[k, n, 1]"])
@pytest.mark.parametrize("op", ["Poisson", "Gamma"])
def test_a_computed_parameter_is_checked_when_nothing_is_drawn(op, size, optimize):
    text = f"inputs: {{x: 'float64[n, 1]', k: int32}}\nnodes: {{y: '{op}(x * x - 1, size={size}) * 2'}}\noutputs: [y]"
    graph = graphop.loads(text, optimize=optimize)
    assert graph(x=np.ones((50_000, 1)), k=0, seed=1)["y"].size == 0
    with pytest.raises(graphop.InputError, match=r"\[0, 0\] is -1.0, but"):
        graph(x=np.zeros((50_000, 1)), k=0, seed=1)


@pytest.mark.parametrize("op", LAWS)
def test_a_draw_does_not_depend_on_its_neighbours(op):
    cases, rng = LAWS[op][1], np.random.default_rng(0)
    first, second = rng.integers(len(cases), size=(2, 5000))
    columns, draw = typed(zip(*cases, strict=True), np.float64), sampler(op, np.float64)
    one, other = (draw(*(column[picks] for column in columns), 5000, SEED) for picks in (first, second))
    np.testing.assert_array_equal(one[first == second], other[first == second])


@pytest.mark.parametrize("dtype", FLOATS)
def test_dirichlet(dtype):
    alpha = np.array([[0.3, 1, 2.5, 0], [9, 0.5, 0.5, 40]], dtype)
    x = ops.Dirichlet()(alpha, [10**5, 2], SEED)
    np.testing.assert_allclose(x.sum(-1), 1, 1e-6)
    assert not x[:, 0, 3].any()
    for row, part in itertools.product(range(2), [[0], [1], [2], [0, 2]]):
        weight = alpha[row, part].sum(dtype=float)
        assert fit(x[:, row, part].sum(-1), stats.beta(weight, alpha[row].sum(dtype=float) - weight)) > SIGNIFICANCE


@pytest.mark.parametrize("dtype", FLOATS)
def test_multinomial_counts(dtype):
    pvals, n = np.array([[0.1, 0, 0.3, 0.6, 0], [0.2, 0.2, 0.05, 0.5, 0.05]], dtype), np.array([7, 1000])
    x = ops.MultinomialCounts()(n, pvals, [10**5, 2], SEED)
    assert np.all(x.sum(-1) == n)
    assert not x[:, pvals == 0].any()
    for row, part in itertools.product(range(2), [[0], [2], [3], [0, 3], [1, 2, 4]]):
        assert fit(x[:, row, part].sum(-1), stats.binom(n[row], pvals[row, part].sum(dtype=float))) > SIGNIFICANCE
    wide = special.softmax(np.linspace(0, 2, 50_001)).astype(dtype)
    assert (
        stats.chisquare(ops.MultinomialCounts()(10**7, wide, seed=SEED), wide / wide.sum(dtype=float) * 1e7)[1] > 1e-3
    )
    assert ops.MultinomialCounts()(9, [0.0, 0.25], seed=SEED).tolist() == [0, 9]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("n", "rank"), [(1, 1), (3, 3), (5, 2), (40, 39)])
def test_multivariate_normal(n, rank, dtype):
    rng = np.random.default_rng(n)
    mean, roots = rng.standard_normal((2, n)).astype(dtype), rng.standard_normal((2, n, rank))
    cov = (roots @ roots.swapaxes(1, 2)).astype(dtype)
    draws = ops.MultivariateNormal()(mean, cov, [30_000, 2], SEED).astype(float) - mean
    for x, root in zip(draws.swapaxes(0, 1), roots, strict=True):
        z = x @ np.linalg.pinv(root).T
        np.testing.assert_allclose(z @ root.T, x, atol=0.05 if dtype == np.float32 else 1e-5)
        assert fit(z, stats.norm) > SIGNIFICANCE
        assert fit((z * z).sum(1), stats.chi2(rank)) > SIGNIFICANCE


def test_covariances_that_are_nearly_singular_or_badly_scaled():
    draw, times = ops.MultivariateNormal(), np.linspace(0, 1, 100)
    smooth = np.exp(-((times - times[:, None]) ** 2))
    np.testing.assert_allclose(np.cov(draw(np.zeros(100), smooth, 20_000, SEED).T), smooth, atol=0.04)
    np.testing.assert_allclose(draw(np.zeros(3), np.diag([1e-30, 0, 1e30]), 10**4, SEED).std(0), [1e-15, 0, 1e15], 0.04)


VECTORS = {
    "Dirichlet": [[0.5, 1.0, 7.0]],
    "MultinomialCounts": [500, [0.01, 0.25, 0.04, 0.5, 0.2]],
    "MultivariateNormal": [[1.0] * 9, np.eye(9) + 0.5],
}
DIGESTS = {
    "Uniform": "62f9050b",
    "Normal": "7c9b72bd",
    "Laplace": "6178faff",
    "Logistic": "88311454",
    "Gumbel": "848d0b45",
    "Lognormal": "865e035f",
    "StandardCauchy": "62d0e0fc",
    "Exponential": "235196bf",
    "Weibull": "2c339275",
    "Pareto": "96d9bdcc",
    "Chisquare": "ec3b42bb",
    "StandardT": "40055f3a",
    "Gamma": "8f649dcf",
    "StandardGamma": "a0781c2a",
    "LogGamma": "c9687d60",
    "Beta": "d99ab3f3",
    "TruncNormal": "bbcbce24",
    "Bernoulli": "147cb6f7",
    "Geometric": "c8e6bb4f",
    "NegativeBinomial": "24c3d0c3",
    "Poisson": "26dba2bf",
    "Binomial": "a97553ea",
    "Hypergeometric": "f4dab3d3",
    "Dirichlet": "a8d98acd",
    "MultinomialCounts": "dc2e718e",
    "MultivariateNormal": "7854aba8",
}


@pytest.mark.parametrize("op", [*LAWS, *VECTORS])
def test_stored_digests(op, libraries):
    cases = LAWS[op][1] if op in LAWS else []
    calls = (
        [(list(zip(*cases, strict=True)), [7001, len(cases)]), (cases[0], 70_001)] if cases else [(VECTORS[op], 7001)]
    )
    for library, threads in itertools.product(libraries, (1, 3)):
        graphop.set_num_threads(threads)
        digest = hashlib.md5()
        for dtype, (parameters, size) in itertools.product(FLOATS, calls):
            digest.update(sampler(op, dtype, library.ops)(*typed(parameters, dtype), size, SEED))
        assert digest.hexdigest()[:8] == DIGESTS[op]
