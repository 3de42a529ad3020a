"""The laws of Integers, Choice, the permutations, Categorical and SampleNeighbors. Their bits have oracles."""

import collections
import hashlib
import itertools
import math

import numpy as np
import pytest
from oracles import ORACLES, same_bits
from scipy import stats

import graphop
from graphop import InputError, ops

SEED = np.array([1, 2])
SIGNIFICANCE = 1e-4
WEIGHTS = np.array([0.1, 0.45, 0, 0.15, 0.3])


def assert_law(outcomes, law):
    """`law` maps each possible row of `outcomes` to its probability."""
    counts = collections.Counter(map(tuple, np.reshape(outcomes, (len(outcomes), -1)).tolist()))
    assert counts.keys() <= law.keys()
    expected = np.array(list(law.values())) * len(outcomes)
    assert stats.chisquare([counts[each] for each in law], expected).pvalue > SIGNIFICANCE


def law_of_draws(weights, count, replace):
    law = {}
    for picks in itertools.product(range(len(weights)), repeat=count):
        left, chance = np.array(weights, np.float64), 1.0
        for pick in picks:
            chance *= left[pick] / left.sum()
            left[pick] *= replace
        if chance > 0:
            law[picks] = chance
    return law


def error_of(op, *inputs, **named):
    with pytest.raises(InputError) as caught:
        op(*inputs, **named, seed=SEED)
    return caught.value


def test_stored_digest(libraries):
    for own in (library.ops for library in libraries):
        x = np.arange(6000).reshape(20, 300)
        results = [
            *(own.Integers()(-3, high, x.shape, SEED) for high in (7, 10**9, 2**63, x**5)),
            *(own.Choice(replace=r)(5, 4, p, SEED) for r in (True, False) for p in (None, WEIGHTS)),
            own.Choice(replace=False)(10**12, 100, seed=SEED),
            own.Permutation(axis=1)(x, SEED),
            own.Permuted(axis=0)(x, SEED),
            own.Categorical()(x / 100, SEED),
            *(own.SampleNeighbors()(x[:, 0], np.arange(19), 9, w, SEED) for w in (None, x[:19].ravel() / 7)),
        ]
        assert hashlib.md5(b"".join(each.tobytes() for each in results)).hexdigest()[:8] == "ad53f126"


# Integers


@pytest.mark.parametrize("span", [3, 3 << 19, 3 << 21, 3 << 30, 3 << 51, 3 << 53, 3 << 62])
@pytest.mark.parametrize("is_shared", [True, False])
def test_integers_are_even_in_their_high_and_low_digits(span, is_shared):
    """Scaling too few bits would favour every third value, and a remainder the first third."""
    high = np.full(() if is_shared else 60_000, span, np.uint64)
    draws = ops.Integers(dtype="uint64")(high, size=60_000, seed=SEED)
    for thirds in (draws % 3, draws // (span // 3)):
        assert_law(thirds, law_of_draws([1, 1, 1], 1, True))


def test_an_integer_does_not_depend_on_its_neighbours_bounds():
    high = np.full(100_000, 2**22 - 3)
    narrow = ops.Integers()(high, seed=SEED)
    same_bits(ops.Integers()(high[0], size=len(high), seed=SEED), narrow)
    for wide in (2**40, 2**62):
        high[::100] = wide
        same_bits(ops.Integers()(high, seed=SEED)[high < 2**40], narrow[high < 2**40])


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64", "uint64"])
def test_integers_reach_the_ends_of_their_dtype_and_no_further(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    closed, half_open = ops.Integers(dtype=dtype, endpoint=True), ops.Integers(dtype=dtype)
    assert set(closed(least, least + 1, 50, SEED).tolist()) == {least, least + 1}
    assert set(closed(most - 1, most, 50, SEED).tolist()) == {most - 1, most}
    assert len(set(closed(least, most, 50, SEED).tolist())) > 40
    assert error_of(half_open, least, least).code == "bad_parameter"
    if dtype != "uint64":
        assert half_open(most, most + 1, seed=SEED) == most
        assert error_of(closed, 0, most + 1).code == "bad_parameter"
    if dtype != "int64":
        assert error_of(closed, least - 1, 1).code == "bad_parameter"


@pytest.mark.parametrize(
    ("bounds", "where"),
    [(([0, 5, 0], 5), "low[1] is 5"), ((2, [[3], [2]]), "high[1, 0] is 2"), (([4, 0],), "low[1] is 0")],
)
def test_an_empty_range_is_named(bounds, where):
    assert where in str(error_of(ops.Integers(), *bounds))


def test_bounds_may_be_streamed_and_draws_fused():
    graph = graphop.loads("""
        graph: streamed
        inputs: {low: "int32[_, _]", seed: "int64[2]"}
        nodes:
          y: Integers(low - 1, low * low + 1, seed=seed) + 1
        outputs: [y]
    """)
    low = np.arange(30_000, dtype=np.int32).reshape(3, -1)
    same_bits(graph(low=low, seed=SEED)["y"], ops.Integers()(low - 1, low * low + 1, seed=SEED) + 1)


# Choices and permutations


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("p", [None, WEIGHTS])
def test_choices_follow_their_law(p, replace):
    choice = ops.Choice(replace=replace)
    draws = [choice(5, 2, p, [seed, 0]) for seed in range(4000)]
    assert_law(draws, law_of_draws(np.ones(5) if p is None else p, 2, replace))


def test_a_few_choices_from_many_are_the_first_of_the_permutation():
    order = ops.Permutation()(3000, SEED)
    assert order.dtype == np.int64
    assert sorted(order) == list(range(3000))
    for count in (1, 100, 180, 200, 3000):
        same_bits(ops.Choice(replace=False)(3000, count, seed=SEED), order[:count])


def test_distinct_choices_reach_beyond_32_bits():
    draws = ops.Choice(replace=False)(3 << 60, 5000, seed=SEED)
    assert stats.kstest(draws / (3 << 60), "uniform").pvalue > SIGNIFICANCE


@pytest.mark.parametrize(
    ("inputs", "replace", "code", "text"),
    [
        ((3, 2, [0.5, 0.7, -0.2]), True, "bad_parameter", "p[2] is -0.2"),
        ((3, 2, [0.5, np.nan, 0.5]), True, "bad_parameter", "p[1] is nan"),
        ((3, 2, [0.5, np.inf, 0.5]), True, "sum_not_one", "add up to 1"),
        ((3, 2, [1.0, 1.0, 1.0]), False, "sum_not_one", "add up to 1"),
        ((3, 2, [0.5, 0.5]), True, "probability_for_each_item", "one probability"),
        ((3, 3, [0.5, 0.5, 0]), False, "too_few_classes", "only 2"),
        ((0, 1), True, "enough_items", "too few"),
        ((2.5,), True, "count_is_integer", "int32"),
    ],
)
def test_a_bad_choice_says_why(inputs, replace, code, text):
    error = error_of(ops.Choice(replace=replace), *inputs)
    assert (error.code, text in str(error)) == (code, True)


@pytest.mark.parametrize("axis", [0, 1])
def test_permuted_vectors_are_even_and_independent(axis):
    x = np.moveaxis(np.tile(np.arange(3), (20_000, 1)), 1, axis)
    pairs = np.moveaxis(ops.Permuted(axis=axis)(x, SEED), axis, 1).reshape(-1, 6)
    orders = list(itertools.permutations(range(3)))
    assert_law(pairs, {first + second: 1 / 36 for first in orders for second in orders})


def test_categorical_follows_the_softmax_and_names_a_bad_vector():
    logits = np.tile([math.log(weight) if weight else -np.inf for weight in WEIGHTS], (50, 200, 1))
    assert_law(ops.Categorical()(logits, SEED).ravel(), law_of_draws(WEIGHTS, 1, True))
    logits[7, 3, 1] = np.nan
    assert "logits[7, 3] holds NaN" in str(error_of(ops.Categorical(), logits))


# SampleNeighbors


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("scale", [None, 1, 3e307, 1e-320])
def test_neighbours_follow_their_law(scale, replace):
    weights = None if scale is None else np.array([1, 1, 1, 4.5, 0, 1.5, 3, 1]) * scale
    draws = ops.SampleNeighbors(replace=replace)([0, 2, 7, 8], np.ones(30_000, int), 3, weights, SEED)
    assert_law(draws - 2, law_of_draws(np.ones(5) if scale is None else WEIGHTS, 3, replace))


def test_a_heavy_edge_leaves_the_odds_of_the_light_ones():
    draws = ops.SampleNeighbors()([0, 3], np.zeros(5000, int), 4, np.array([1e-30, 1e30, 3e-30]), SEED)
    assert_law(draws, {(1, 0, 2, -1): 0.25, (1, 2, 0, -1): 0.75})


@pytest.mark.parametrize("count", [0, 1, 2, 2100])
def test_rows_on_both_sides_of_the_table_limit_match_the_oracle(count):
    inputs = [np.array([0, 2048, 4097, 4100]), np.array([0, 1, 2, 1, 0]), np.array(count), None, SEED]
    same_bits(ops.SampleNeighbors()(*inputs), ORACLES["SampleNeighbors"].model(*inputs))


@pytest.mark.parametrize(
    ("offsets", "rows", "weights", "code", "text"),
    [
        ([0, 2], [0, -1], None, "index_out_of_range", "rows[1] is -1"),
        ([0, 3, 2, 4], [0, 1], None, "bad_offsets", "rows[1] is 1"),
        ([0, 9, 2], [0], [1.0, 1.0], "bad_offsets", "rows[0] is 0"),
        ([-1, 2], [0], None, "bad_offsets", "rows[0] is 0"),
        ([0, 2], [0], [1.0], "weight_for_each_edge", "there are 1 weights"),
        ([0, 1, 3], [1], [1.0, 1.0, -1.0], "invalid_weight", "weights[2] is -1"),
        ([0, 2], [0], [np.nan, 1.0], "invalid_weight", "weights[0] is nan"),
    ],
)
def test_a_bad_graph_is_named(offsets, rows, weights, code, text):
    error = error_of(ops.SampleNeighbors(), offsets, rows, 2, weights)
    assert (error.code, text in str(error)) == (code, True)
