"""Generator against NumPy's: the same arguments, types, shapes and laws."""

import copy
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from laws import SIGNIFICANCE, fit
from scipy import stats

import graphop
from graphop.api.draws import METHODS

SCALAR_CALLS = {
    "random": (),
    "standard_normal": (),
    "standard_exponential": (),
    "standard_cauchy": (),
    "standard_gamma": (2.5,),
    "uniform": (-1, 3.0),
    "normal": (1.0, 2),
    "lognormal": (1.0, 0.5),
    "exponential": (3.0,),
    "gamma": (2.5, 3.0),
    "beta": (2.0, 5.0),
    "chisquare": (3,),
    "standard_t": (4.0,),
    "laplace": (1.0, 2.0),
    "logistic": (1.0, 2.0),
    "gumbel": (1.0, 2.0),
    "weibull": (1.5,),
    "pareto": (3.0,),
    "poisson": (4.0,),
    "binomial": (100, 0.3),
    "negative_binomial": (5, 0.3),
    "geometric": (0.1,),
    "hypergeometric": (30, 70, 20),
    "integers": (-3, 9),
}
CALLS = SCALAR_CALLS | {
    "dirichlet": ([1, 2, 3],),
    "multinomial": (20, [0.2, 0.5, 0.3]),
    "multivariate_normal": ([1, 2], [[2, 1], [1, 3]]),
    "choice": (10,),
}


def both(call):
    """What `call` gives for our generator and NumPy's, after checking that the two are alike."""
    ours, theirs = call(graphop.Generator(1)), call(np.random.default_rng(1))
    assert type(ours) is type(theirs)
    assert (np.shape(ours), np.asarray(ours).dtype) == (np.shape(theirs), np.asarray(theirs).dtype)
    return ours, theirs


def test_the_methods_have_numpys_signatures():
    names = [name for name in dir(graphop.Generator) if not name.startswith("_")]
    assert set(names) == {*CALLS, *METHODS, "shuffle", "spawn"}
    for name in names:
        ours = inspect.signature(getattr(graphop.Generator(), name)).parameters
        try:
            theirs = inspect.signature(getattr(np.random.default_rng(), name)).parameters
        except ValueError:
            pytest.skip("this NumPy's methods have no signatures")
        assert [(key, each.kind, each.default) for key, each in ours.items()] == [
            (key, each.kind, each.default) for key, each in theirs.items()
        ]


@pytest.mark.parametrize("name", CALLS)
def test_results_are_like_numpys(name):
    for size in (None, (), 0, 3, np.int64(3), (2, 3), [2, 1]):
        for calls in (1, 4):  # The fourth was drawn ahead.
            both(lambda rng: [getattr(rng, name)(*CALLS[name], size=size) for _ in range(calls)][-1])  # noqa: B023
    ours, theirs = both(lambda rng: getattr(rng, name)(*CALLS[name], size=20_000))
    assert stats.ks_2samp(ours.T.ravel()[:20_000], theirs.T.ravel()[:20_000], method="asymp").pvalue > SIGNIFICANCE


@pytest.mark.parametrize("name", [name for name, parameters in SCALAR_CALLS.items() if parameters])
def test_parameters_are_converted_and_broadcast_as_in_numpy(name):
    first, *others = SCALAR_CALLS[name]
    dtypes = [np.int8, np.int64] if isinstance(first, int) else [np.float16, np.float32, np.float64]
    for given in (
        [first] * 3,
        *(np.full((2, 3), first, dtype) for dtype in dtypes),
        *(dtype(first) for dtype in dtypes),
    ):
        for size in (None, (4, 2, 3)):
            both(lambda rng: getattr(rng, name)(given, *others, size))  # noqa: B023
    for size in (2, 1, (3, 1)):
        with pytest.raises(ValueError, match=r"shape|size"):
            getattr(graphop.Generator(1), name)([first] * 3, *others, size)


@pytest.mark.parametrize(
    "call",
    [
        lambda rng: rng.random(3, np.float32),
        lambda rng: rng.random(dtype="float32"),
        lambda rng: rng.standard_gamma([1, 2], dtype=np.float32),
        lambda rng: rng.standard_normal(out=np.zeros((2, 3))),
        lambda rng: rng.normal(np.array([True, False]), np.uint8(2)),
        lambda rng: rng.binomial(10.0, 1),
        lambda rng: rng.multinomial([[3], [4]], [[0.5, 0.5], [1, 0]]),
        lambda rng: rng.multinomial(3, [1, 0]),
        lambda rng: rng.integers(5),
        lambda rng: rng.integers(256, dtype=np.uint8),
        lambda rng: rng.integers(5, dtype=int),
        lambda rng: rng.integers(2, size=3, dtype=bool),
        lambda rng: rng.integers(2**64, size=3, dtype=np.uint64),
        lambda rng: rng.integers(0, 2**63, 3),
        lambda rng: rng.integers(1.0, 1e3, 3),
        lambda rng: rng.integers(1, [3, 5], endpoint=True),
        lambda rng: rng.choice([1, 2, 3]),
        lambda rng: rng.choice([0.5, 1.5], 4, p=[0, 1]),
        lambda rng: rng.choice(["a", "b"]),
        lambda rng: rng.choice(["a", "b"], (2, 2)),
        lambda rng: rng.choice(np.eye(3)),
        lambda rng: rng.choice(np.ones((2, 5)), 3, replace=False, axis=1),
        lambda rng: rng.choice(np.int32(5), 2),
        lambda rng: rng.permutation(4),
        lambda rng: rng.permutation(np.int32(4)),
        lambda rng: rng.permutation([1, 2, 3]),
        lambda rng: rng.permutation([0.5, 2]),
        lambda rng: rng.permutation(["a", "b"]),
        lambda rng: rng.permutation(np.arange(4).astype(">i4")),
        lambda rng: rng.permuted(np.eye(3), axis=1),
        lambda rng: rng.permuted([["a", "b"]]),
    ],
)
def test_other_calls_are_like_numpys(call):
    both(call)


def test_out_is_filled():
    rng, out = graphop.Generator(1), np.zeros((3, 2), np.float32)
    assert rng.random(dtype=np.float32, out=out) is out
    assert out.all()
    before = out.copy()
    assert rng.permuted(out, axis=0, out=out) is out
    np.testing.assert_array_equal(np.sort(out, 0), np.sort(before, 0))
    with pytest.raises(TypeError, match="float32"):
        rng.random(out=out)
    with pytest.raises(ValueError, match="size"):
        rng.random(6, np.float32, out)


@pytest.mark.parametrize(
    "make", [list, np.array, lambda x: np.array(x, object), lambda x: np.ma.masked_less(x, 5), lambda x: np.c_[x, x]]
)
def test_shuffle_is_in_place(make):
    items, expected = make(list(range(30))), make(list(range(30)))
    assert graphop.Generator(1).shuffle(items) is None
    found = np.ma.getdata(items).reshape(30, -1)
    assert found[:, 0].tolist() != list(range(30)) == sorted(found[:, -1])
    assert np.all(found == found[:, :1])
    np.testing.assert_array_equal(np.ma.getmaskarray(items), np.ma.getmaskarray(expected)[found[:, 0].astype(int)])


def mixed_draws(rng):
    return [*(rng.random() for _ in range(9)), *np.ravel([rng.normal(size=3) for _ in range(9)]), *rng.random(2000)]


def test_seeds():
    first = mixed_draws(graphop.Generator(5))
    assert first[0] == 0.6443338646221685
    assert first == mixed_draws(graphop.Generator(np.random.SeedSequence(5)))
    parent = graphop.Generator(5)
    family = [parent, *parent.spawn(2), *parent.spawn(1), graphop.Generator(parent)]
    others = [graphop.Generator(seed) for seed in (6, [5, 1], 2**100, None, None, np.random.default_rng(5))]
    draws = [each for rng in family + others for each in mixed_draws(rng)]
    assert len(set(draws)) == len(draws)
    with pytest.raises(ValueError, match="negative"):
        graphop.Generator(-1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_goes_on_as_the_original_does(clone):
    rng = graphop.Generator(1)
    mixed_draws(rng)
    twin = clone(rng)
    assert mixed_draws(twin) == mixed_draws(rng)
    assert twin.spawn(1)[0].random() == rng.spawn(1)[0].random()


def test_threads_never_get_the_same_draw():
    rng = graphop.Generator(1)
    with ThreadPoolExecutor(8) as pool:
        draws = np.concatenate(list(pool.map(lambda _: mixed_draws(rng), range(200))))
    assert len(np.unique(draws)) == len(draws)


def test_draws_that_are_made_ahead():
    rng = graphop.Generator(1)
    assert fit(np.array([rng.gamma(2.0, size=3) for _ in range(20_000)]), stats.gamma(2)) > SIGNIFICANCE
    assert all(sorted(rng.choice(4, 4, replace=False)) == sorted(rng.permutation(4)) == [0, 1, 2, 3] for _ in range(9))
    assert [rng.laplace(loc // 5, 0) for loc in range(5000)] == [loc // 5 for loc in range(5000)]
    assert len(rng._reserves) <= 64


def test_single_draws_with_parameters_that_change():
    rng, scales = graphop.Generator(1), np.linspace(1, 9, 20_000)
    assert fit(np.array([(rng.normal(-scale, scale) + scale) / scale for scale in scales]), stats.norm) > SIGNIFICANCE
    assert fit(np.array([rng.exponential(scale) / scale for scale in scales]), stats.expon) > SIGNIFICANCE
    for loc, scale in [(0, -1), (np.nan, 1), (0.0, np.inf)]:
        with pytest.raises(ValueError, match="but it must be"):
            rng.normal(loc, scale)


def test_every_draw_passes_through_one_method():
    class Recorder(graphop.Generator):
        def _draw(self, *call):
            seen.append(call[0])
            return super()._draw(*call)

    for name, parameters in (CALLS | {"permutation": (3,), "permuted": ([1],), "shuffle": ([1],)}).items():
        seen = []
        getattr(Recorder(1), name)(*parameters)
        assert len(seen) == 1
        assert seen[0] in METHODS
