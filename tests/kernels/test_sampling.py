import itertools
import os

import ml_dtypes
import numpy as np
import pytest
from oracles import sampling as model
from samplers import (
    FIRST_UNIFORM,
    INF,
    LOGITS,
    NAN,
    SEED,
    SIGNIFICANCE,
    assert_fits,
    distinct,
    each_op,
    error_of,
    sample,
    sample_logits,
    sample_weights,
    softmax,
)
from scipy import stats

import graphop
from graphop import ops

# Known answers


def test_rows_follow_one_another_in_the_stream():
    assert sample(np.zeros((8, 1000), np.float32), 1, SEED).ravel().tolist() == [752, 969, 175, 855, 514, 607, 827, 213]


def test_a_stateful_op_continues_tensorflows_stream_and_rewinds():
    first, second = [[3, 3, 3, 1, 3], [0, 0, 2, 2, 0]], [[3, 3, 3, 3, 3], [3, 0, 0, 0, 2]]
    op, other = ops.Multinomial(seed=7, seed2=49), ops.Multinomial(seed=7, seed2=49)
    assert op(LOGITS, 5).tolist() == first
    assert op(LOGITS, 5).tolist() == second
    assert other(LOGITS, 5).tolist() == first
    op.reset()
    assert op(LOGITS, 5).tolist() == first


def test_empty_and_failed_calls_leave_the_stream_alone():
    op = ops.Multinomial(seed=7, seed2=49)
    assert op(LOGITS, 0).shape == (2, 0)
    assert op(np.zeros((0, 4)), 3).shape == (0, 3)
    error_of(op, [[0.0, NAN]], 5)
    assert op(LOGITS, 5).tolist() == ops.Multinomial(seed=7, seed2=49)(LOGITS, 5).tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("name", ["Multinomial", "RandomMultinomial"])
def test_zero_seeds_take_fresh_entropy_in_a_forked_child_too(name):
    logits, op = np.zeros((8, 8), np.float32), getattr(ops, name)()
    assert op(logits, 8).tobytes() != getattr(ops, name)()(logits, 8).tobytes()
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.write(writer, op(logits, 8).tobytes())
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        theirs, ours = pipe.read(), op(logits, 8).tobytes()
    os.waitpid(child, 0)
    assert len(theirs) == len(ours)
    assert theirs != ours


def test_random_multinomial_is_multinomial_by_column():
    by_column, by_row = ops.RandomMultinomial(seed=7), ops.Multinomial(seed=7)
    for _ in range(2):
        draws = by_column(np.array(LOGITS, np.float16).T, 5)
        assert draws.dtype == np.float16
        assert draws.T.tolist() == by_row(LOGITS, 5).tolist()


@pytest.mark.parametrize("dtype, most", [(ml_dtypes.bfloat16, 257), (np.float16, 2049)])
def test_random_multinomial_refuses_a_dtype_that_would_round_a_class(dtype, most):
    logits = np.full((most + 1, 1), -INF, dtype)
    logits[most - 1] = 0
    assert ops.RandomMultinomial(seed=1)(logits[:most], 1).item() == most - 1
    assert error_of(ops.RandomMultinomial(seed=1), logits, 1).code == "dtype_holds_classes"


# The estimates decide only what they can prove


@pytest.mark.parametrize("offset", [0, -31, 63, -150, 1000])
@pytest.mark.parametrize("classes, count", [(250, 1), (3000, 1), (1500, 12)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_draws_next_to_a_step_of_the_cdf_fall_on_the_right_side(dtype, classes, count, offset):
    """One light class is tuned to move a step of the cdf across the draw, by less than float32 resolves."""
    rng = np.random.default_rng(0)
    logits = (rng.standard_normal((200, classes)) + offset).astype(dtype)
    logits[:, 0] = -INF
    cdf = np.exp(logits.astype(np.float64) - offset).cumsum(1)
    total = cdf[:, -1]
    step = (cdf <= FIRST_UNIFORM * total[:, None]).sum(1) - 1
    shortfall = FIRST_UNIFORM * total - cdf[np.arange(200), step]
    miss = total * rng.choice([-1, 1], 200) * 10 ** rng.uniform(-13, -6.5, 200)
    logits[:, 0] = np.log(abs(shortfall + miss) / (1 - FIRST_UNIFORM)) + offset
    seeds = np.tile(SEED, (200, 1))
    expected = model.stateless_multinomial(logits, count, seeds)
    assert 50 < (expected[:, 0] == step).sum() < 150
    assert sample(logits, count, seeds).tolist() == expected.tolist()


@pytest.mark.parametrize("offset", [0, -150])
@pytest.mark.parametrize("classes", [20, 100, 3000])
def test_top_p_next_to_a_class_falls_on_the_right_side(classes, offset):
    rng = np.random.default_rng(0)
    logits = rng.standard_normal((300, classes), np.float32) + offset
    mass = np.exp(np.sort(logits)[:, ::-1].astype(np.float64)).cumsum(1)
    share = mass[np.arange(300), rng.integers(classes - 1, size=300)] / mass[:, -1]
    miss = 10 ** rng.uniform(-12, -7, 300)
    fewer, more = (model.sample_logits(logits, SEED, top_p=share + sign * miss) for sign in (-1, 1))
    assert (fewer != more).sum() > 20
    assert sample_logits(logits, SEED, top_p=share - miss).tolist() == fewer.tolist()
    assert sample_logits(logits, SEED, top_p=share + miss).tolist() == more.tolist()


@pytest.mark.parametrize("classes", [3, 100, 5000, 300_000])
def test_the_first_draw_does_not_depend_on_how_many_follow(classes):
    logits = np.random.default_rng(classes).standard_normal((10, classes), np.float32)
    seeds = np.arange(20).reshape(10, 2)
    many = sample(logits, 50_000, seeds)
    for count in (1, 3, 20, 500, 2000):
        assert sample(logits, count, seeds).tolist() == many[:, :count].tolist()


@pytest.mark.parametrize("classes, columns, count", [(19, 70, 1), (17, 101, 200), (2500, 99, 2), (40_000, 3, 1)])
def test_columns_give_the_draws_of_the_same_rows(classes, columns, count):
    logits = np.random.default_rng(0).standard_normal((classes, columns), np.float32)
    by_row = ops.RandomMultinomial(seed=1, batch_axis=0)(logits.T, count)
    np.testing.assert_array_equal(ops.RandomMultinomial(seed=1, batch_axis=1)(logits, count), by_row.T)


@pytest.mark.parametrize("rows, classes", [(70, 19), (5, 3000), (1, 200_000)])
def test_logits_may_be_streamed_from_a_producer(rows, classes):
    rng = np.random.default_rng(0)
    table, at = rng.standard_normal((3, classes), np.float32), rng.integers(3, size=rows)
    logits = table[at] / np.float32(0.7)
    for name, arguments, expected in [
        ("StatelessMultinomial", "1, [1, 2]", sample(logits, 1, SEED)),
        ("StatelessMultinomial", "2000, [1, 2]", sample(logits, 2000, SEED)),
        ("SampleWithoutReplacement", "3, [1, 2]", distinct(logits, 3, SEED)),
        ("SampleLogits", "[1, 2], top_p=0.9", sample_logits(logits, SEED, top_p=0.9)),
        ("RandomMultinomial", "2, seed=1", ops.RandomMultinomial(seed=1)(logits, 2)),
    ]:
        graph = graphop.loads(f"""
            graph: streamed
            inputs: {{table: "float32[_, _]", at: "int64[_]"}}
            nodes:
              y: {name}(GatherV2(table, at, axis=0) / 0.7, {arguments})
            outputs: [y]
        """)
        np.testing.assert_array_equal(graph(table=table, at=at)["y"], expected)


# Awkward logits


@each_op
@pytest.mark.parametrize("dtype", model.FLOATS)
@pytest.mark.parametrize("shape", [(6, 3), (70, 3), (6, 3000)])
def test_a_row_that_is_no_distribution_is_named(draw, dtype, shape):
    for value, where, code in [
        (-INF, slice(None), "nothing_to_draw"),
        (NAN, slice(None), "invalid_logit"),
        (NAN, -2, "invalid_logit"),
        (-NAN, -1, "invalid_logit"),
        (INF, 1, "invalid_logit"),
    ]:
        logits = np.zeros(shape, dtype)
        logits[4:, where] = value
        error = error_of(draw, logits)
        assert error.code == code
        assert "row 4" in str(error)


@pytest.mark.parametrize("shape", [(6, 3), (70, 3), (6, 3000)])
@pytest.mark.parametrize("name", ["StatelessMultinomial", "SampleWithoutReplacement"])
def test_a_row_of_bad_weights_is_named(name, shape):
    for value, code in [
        (-1e-30, "invalid_weight"),
        (NAN, "invalid_weight"),
        (INF, "invalid_weight"),
        (0, "nothing_to_draw"),
    ]:
        weights = np.ones(shape, np.float32)
        weights[4], weights[4, 1] = 0, value
        error = error_of(getattr(ops, name)(normalized=True), weights, 1, SEED)
        assert error.code == code
        assert "row 4" in str(error)


@pytest.mark.parametrize("scale", [1, 1e-3, 5e-323, 1.7e308, 1e-200])
@pytest.mark.parametrize("shape", [(1, 20_000), (20_000, 1)])
def test_weights_need_not_sum_to_one(scale, shape):
    weights = np.tile([scale, scale * 0.2, -0.0, scale], (shape[0], 1))
    assert_fits(sample_weights(weights, shape[1], SEED), np.array([1, 0.2, 0, 1]) / 2.2)


def test_probabilities_are_not_read_as_logits():
    assert_fits(ops.Multinomial(seed=1, normalized=True)([[0.8, 0.2, 0]], 20_000), np.array([0.8, 0.2, 0]))


@each_op
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_equal_16_bit_logits_are_equally_likely(draw, dtype):
    assert_fits(draw(np.zeros((500, 2000), dtype)) // 200, np.full(10, 0.1))


@each_op
def test_more_classes_than_float32_counts(draw):
    logits = np.full((1, 2**24 + 1), -INF, np.float16)
    logits[0, -1] = 0
    assert draw(logits).item() == 2**24


@each_op
@pytest.mark.parametrize("value", [-3e38, -1e9, 1e9, 3e38])
def test_equal_logits_are_equally_likely_however_large(draw, value):
    assert_fits(draw(np.full((2000, 100), value, np.float32)) // 10, np.full(10, 0.1))


@pytest.mark.parametrize("classes", [5, 2000])
@pytest.mark.parametrize(
    "draw",
    [
        lambda logits, seed: sample(logits, 3, seed),
        lambda logits, seed: distinct(logits, 3, seed),
        lambda logits, seed: sample_logits(logits, seed, 0.8, 40, 0.9, 0.01),
    ],
)
def test_a_row_with_its_own_seed_draws_the_same_anywhere(draw, classes):
    rng = np.random.default_rng(0)
    logits, seeds = rng.standard_normal((45, classes), np.float32), rng.integers(-1000, 1000, (45, 2))
    alone = np.concatenate([draw(row[None], seed) for row, seed in zip(logits, seeds, strict=True)])
    order = rng.permutation(45)
    assert draw(logits[order], seeds[order]).tolist() == alone[order].tolist()


@pytest.mark.parametrize("op", [sample, distinct])
@pytest.mark.parametrize(
    "logits, count, seed",
    [
        ([0.0, 1.0], 1, SEED),
        (np.zeros((0, 0)), 0, SEED),
        (np.zeros((2, 2), np.int32), 1, SEED),
        (LOGITS, -1, SEED),
        (LOGITS, [1], SEED),
        (LOGITS, 2**60, SEED),
        (LOGITS, 0, [1, 2, 3]),
        (LOGITS, 1, np.zeros((3, 2), np.int32)),
        (LOGITS, 1, np.array([1.0, 2.0])),
    ],
)
def test_bad_calls_are_refused(op, logits, count, seed):
    error_of(op, logits, count, seed)


def test_a_count_beyond_int32_is_used_in_full():
    assert sample(np.zeros((0, 3)), np.int64(2**32 + 2), SEED).shape == (0, 2**32 + 2)


@pytest.mark.parametrize("attrs", [{"output_dtype": "float32"}, {"seed": 7.9}, {"seed": 2**63}])
def test_bad_attrs_are_refused(attrs):
    with pytest.raises(graphop.GraphopError):
        ops.Multinomial(**attrs)(LOGITS, 1)


# SampleWithoutReplacement


def test_a_class_of_weight_zero_is_never_drawn():
    op, weights = ops.SampleWithoutReplacement(normalized=True), [[1.0] * 5, [0, 7, 0, 1, 0]]
    assert sorted(op(weights, 2, SEED)[1]) == [1, 3]
    error = error_of(op, weights, 4, SEED)
    assert error.code == "too_few_classes"
    assert "only 2 can be drawn from row 1" in str(error)


def test_any_finite_logit_can_be_drawn():
    assert distinct([[-3e38, 0, -1000, -2e38, -INF, -1e20]], 5, SEED).tolist() == [[1, 2, 5, 3, 0]]


@pytest.mark.parametrize("offset", [-1e12, 1e15, -(2.0**52) - 4])
@pytest.mark.parametrize("others", [[], [-INF] * 2000, [3e300], [3e300, 3e300, -1e300]])
def test_huge_logits_keep_their_odds(offset, others):
    rows, place = 200_000 // (len(others) + 40), others.count(3e300)
    draws = distinct(np.tile([offset, offset + 3, *others], (rows, 1)), place + 1, SEED)
    assert stats.binomtest(int((draws[:, place] == 1).sum()), rows, softmax([0, 3])[1]).pvalue > SIGNIFICANCE
    assert (draws[:, place] < 2).all()


def test_classes_under_one_huge_mask_come_in_any_order():
    draws = distinct(np.tile(np.float32([-3e38, -3e38, 0, -3e38]), (6000, 1)), 3, SEED)
    assert (draws[:, 0] == 2).all()
    pairs = [(i != j and 2 not in (i, j)) / 6 for i, j in itertools.product(range(4), repeat=2)]
    assert_fits(4 * draws[:, 1] + draws[:, 2], np.array(pairs))


def test_each_draw_is_from_the_classes_left():
    p = softmax(LOGITS[0])
    draws = distinct(np.tile(LOGITS[0], (50_000, 1)), 2, SEED)
    expected = [p[i] * p[j] / (1 - p[i]) * (i != j) for i, j in itertools.product(range(4), repeat=2)]
    assert_fits(4 * draws[:, 0] + draws[:, 1], np.array(expected))


# SampleLogits


@pytest.mark.parametrize(
    "settings, kept",
    [
        ({}, [0, 1, 2, 3, 4]),
        ({"top_k": 0, "top_p": 1, "min_p": 0}, [0, 1, 2, 3, 4]),
        ({"top_k": 5}, [0, 1, 2, 3, 4]),
        ({"top_k": 2}, [1, 3]),
        ({"top_k": 3}, [0, 1, 3]),
        ({"top_p": 0}, [1]),
        ({"top_p": 0.64}, [1, 3]),
        ({"top_p": 0.66}, [0, 1, 3, 4]),
        ({"top_k": 2, "top_p": 0.6}, [1]),
        ({"min_p": 1}, [1]),
        ({"min_p": 0.375}, [0, 1, 3, 4]),
        ({"min_p": 0.4}, [1, 3]),
        ({"top_p": 0.64, "min_p": 0.4}, [1, 3]),
        ({"temperature": 0.5, "top_p": 0.55}, [1]),
        ({"temperature": 2, "min_p": 0.4}, [0, 1, 3, 4]),
    ],
)
def test_filters_keep_these_classes(settings, kept):
    logits = np.log(np.array([0.15, 0.4, 0.05, 0.25, 0.15]) / 0.4)
    masked = np.full(5, -INF)
    masked[kept] = logits[kept] / settings.get("temperature", 1)
    draws = sample_logits(np.tile(logits, (2000, 1)), SEED, **settings)
    assert np.unique(draws).tolist() == kept
    assert draws.tolist() == sample(np.tile(masked, (2000, 1)), 1, SEED).tolist()


@pytest.mark.parametrize("padding", [0, 100, 5000])
@pytest.mark.parametrize("temperature", [1, 0.7, 1e38, INF])
def test_top_k_keeps_exactly_k_classes(temperature, padding):
    logits = np.tile(np.float32([1, 6, 6, 2, 6, np.nextafter(np.float32(6), 7)] + [0] * padding), (100, 1))
    assert np.unique(sample_logits(logits[:, :4], SEED, temperature, 1)).tolist() == [1]
    assert np.unique(sample_logits(logits, SEED, temperature, 1)).tolist() == [5]
    assert np.unique(sample_logits(logits, SEED, temperature, 3)).tolist() == [1, 2, 5]


@pytest.mark.parametrize("temperature", [0, 1e-300, 1e-40])
def test_temperature_zero_takes_the_first_maximum(temperature):
    logits = np.full((2, 5000), -3, np.float32)
    logits[0, [3000, 3001, 4999]], logits[1, [7, 4000]] = 5, -1
    assert sample_logits(logits, SEED, temperature, 10, 0.5).tolist() == [[3000], [7]]


@pytest.mark.parametrize(
    "name, value",
    [*itertools.product(["temperature", "top_p", "min_p"], [-0.1, NAN]), ("top_k", -1), ("top_p", 1.1), ("min_p", 1.1)],
)
def test_a_bad_setting_names_its_row(name, value):
    error = error_of(sample_logits, LOGITS, SEED, **{name: np.array([1, value])})
    assert error.code == f"bad_{name}"
    assert "row 1" in str(error)
    assert error_of(sample_logits, LOGITS, SEED, **{name: value}).code == f"bad_{name}"


@pytest.mark.parametrize("dtype", [np.float32, np.float64, ml_dtypes.bfloat16])
@pytest.mark.parametrize("temperature", [1.0, 0.7, 3.0, 1e38, 1e-30])
def test_a_small_top_k_of_long_rows_keeps_the_first_of_a_tie(dtype, temperature, libraries):
    rng, classes = np.random.default_rng(5), 9001
    noise = rng.normal(size=classes)
    neighbours = 3 - rng.integers(0, 4000, classes) * 2.0**-22  # Division makes ties of these.
    masked = [np.where(rng.random(classes) < share, noise, -np.inf) for share in (0.3, 0.002)]
    rows = [noise, np.sort(noise), -np.sort(noise), noise.round(), noise * 1e-9, neighbours, *masked]
    logits = np.repeat(rows, 6, axis=0).astype(dtype)
    for settings in [(temperature, 1), (temperature, 20), (temperature, 30, 0.8, 0.01)]:
        with np.errstate(all="ignore"):
            expected = model.sample_logits(logits, np.array([1, 2]), *map(np.asarray, settings))
        for library in libraries:
            np.testing.assert_array_equal(library.ops.SampleLogits()(logits, [1, 2], *settings), expected)
