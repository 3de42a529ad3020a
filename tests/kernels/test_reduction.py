import math

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_array_equal

import graphop
from graphop import InputError, ops

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]
ALONG_AN_AXIS = ["Sum", "Prod", "Max", "LogSumExp", "Var", "Median", "ArgMax", "Cumsum", "Sort"]


def error_of(op, *inputs):
    with pytest.raises(InputError) as caught:
        op(*inputs)
    return caught.value


def test_float32_totals_do_not_drift():
    tenths = np.full(10**7, 0.1, np.float32)
    assert ops.Mean()(tenths) == np.float32(0.1)
    assert_array_equal(ops.Mean()(tenths.reshape(-1, 2), 0), tenths[:2])
    assert ops.Sum()(tenths) == ops.Cumsum()(tenths, 0)[-1] == 10**6


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_sums_of_halves_do_not_stall(dtype):
    ones = np.ones(3000, dtype)
    assert ops.Sum()(ones) == ops.Cumsum()(ones, 0)[-1] == dtype(3000)


@pytest.mark.parametrize(
    ("dtype", "terms", "expected"),
    [
        (np.float16, [2048, 1, 2**-20], 2050),
        (np.float16, [2050, 1, -(2**-20)], 2050),
        (bfloat16, [256, 1, 2**-30], 258),
    ],
)
def test_sums_of_halves_round_once(dtype, terms, expected):
    assert ops.Sum()(np.array(terms, dtype)) == expected


def test_subnormals_are_kept():
    tiny = np.float32(1e-40)
    assert ops.Sum()(np.array([tiny, tiny])) == 2 * tiny > 0
    assert ops.ArgMax()(np.array([0, tiny], np.float32), 0) == 1


@pytest.mark.parametrize("op", ["Sum", "Mean", "Prod", "LogSumExp", "Var", "Cumsum"])
@pytest.mark.parametrize("shape", [(7, 5), (9, 37), (40, 100), (70, 20), (3000, 3), (1070, 5), (1100, 300)])
def test_bits_do_not_depend_on_the_axis(op, shape):
    x = np.random.default_rng(0).normal(size=shape) * 1.9  # So that products stay in range.
    call = getattr(ops, op)()
    assert_array_equal(call(x, 0), call(x.T.copy(), 1).T)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("length", [2, 40, 3000])
def test_integer_sums_overflow_exactly_past_the_range(dtype, length):
    info = np.iinfo(dtype)
    for limit, step in [(info.max, 1), *[(info.min, -1)] * (info.min < 0)]:
        x = np.zeros((length, 3), dtype)
        x[0], x[-1] = limit - step, step
        assert ops.Sum()(x, 0).tolist() == ops.Cumsum()(x, 0)[-1].tolist() == [limit] * 3
        x[-1, 1:] = 2 * step
        for error in error_of(ops.Sum(), x, 0), error_of(ops.Sum(), x.T, 1):
            assert error.code == "overflow"
            assert "element 1 of the result" in str(error)
        assert f"x[{length - 1}, 1]" in str(error_of(ops.Cumsum(), x, 0))
        assert ops.Cumsum(exclusive=True)(x, 0)[-1].tolist() == [limit - step] * 3


def test_only_the_final_integer_sum_must_fit():
    x = np.array([2**63 - 1] * 3 + [-(2**63)] * 3)
    assert ops.Sum()(x) == -3
    assert error_of(ops.Cumsum(), x, 0).code == "overflow"


@pytest.mark.parametrize("x", [np.full(4, 2**62), np.full(2**14, 2**50), np.full(2, 2**63, np.uint64)])
def test_a_sum_that_wraps_to_zero_overflows(x):
    assert error_of(ops.Sum(), x).code == "overflow"


def test_mean_of_integers_suggests_cast():
    assert "Cast" in str(error_of(ops.Mean(), np.arange(3)))


@pytest.mark.parametrize("length", [3, 50, 5000])
@pytest.mark.parametrize("nan", [np.nan, -np.nan])
def test_nan_propagates_from_any_place(length, nan):
    places = [0, length // 2, length - 1]
    x = np.full((3, length), -np.inf, np.float32)
    x[:, 1], x[range(3), places] = 1, nan
    for op in ops.Max(), ops.Min(), ops.LogSumExp():
        assert np.isnan([op(x, 1), op(x.T, 0)]).all()
    assert ops.ArgMax()(x, 1).tolist() == ops.ArgMax()(x.T, 0).tolist() == places
    assert np.isnan([ops.Softmax()(x), ops.LogSoftmax()(x)]).all()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.int64, np.uint32, np.uint64])
@pytest.mark.parametrize("length", [17, 300, 1024, 1025, 3000])
def test_the_first_of_equal_maxima_wins(dtype, length, libraries):
    rng = np.random.default_rng(0)
    if dtype in INTEGERS:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        backdrop, ties = low, [(low, low), (low + 1, low + 1), (high, high)]
    else:
        backdrop, ties = -np.inf, [(-np.inf, -np.inf), (-2, -2), (-0.0, 0.0), (0.0, -0.0), (-np.nan, np.nan)]
    x = np.full((20 * len(ties), length), backdrop, dtype)
    for row, pair in zip(x, 20 * ties, strict=True):
        row[np.sort(rng.choice(length, 2, replace=False))] = np.array(pair, dtype)
    for library in libraries:
        assert_array_equal(library.op_class("ArgMax")()(x, 1), x.argmax(1))
        assert_array_equal(library.op_class("Max")()(x, 1), x.max(1))


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0]])
def test_zeros_are_ordered_by_sign(zeros):
    assert not np.signbit(ops.Max()(zeros))
    assert np.signbit(ops.Min()(zeros))
    assert ops.ArgMax()(zeros, 0) == 0


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(7, 3), (70, 64), (1030, 200)])
def test_extremes_of_columns_with_special_values(dtype, shape, libraries):
    rng = np.random.default_rng(0)
    x = rng.standard_normal(shape).astype(dtype)
    x[rng.integers(len(x), size=shape[1]), range(shape[1])] = np.resize([-np.nan, np.inf, np.nan, -np.inf, 0], shape[1])
    for library in libraries:
        assert_array_equal(library.ops.Max()(x, 0), x.max(0))
        assert_array_equal(library.ops.Min()(x, 0), x.min(0))


def test_reducing_nothing_gives_the_identity():
    floats, integers = np.zeros((0, 2), np.float32), np.zeros(0, np.uint8)
    for op, expected in {"Sum": 0, "Mean": np.nan, "Max": -np.inf, "Min": np.inf, "LogSumExp": -np.inf}.items():
        assert_array_equal(getattr(ops, op)()(floats, 0), [expected] * 2)
    assert (ops.Max()(integers), ops.Min()(integers)) == (0, 255)


@pytest.mark.parametrize("op", [*ALONG_AN_AXIS, "Mean", "Min", "ArgMin", "ArgSort", "Cumprod"])
@pytest.mark.parametrize("axis", [2, -3, -(2**63), 2**32])
def test_an_axis_out_of_range_is_an_error(op, axis):
    assert error_of(getattr(ops, op)(), np.ones((2, 2)), np.int64(axis)).code == "bad_axis"


def test_log_sum_exp_of_infinities():
    assert ops.LogSumExp()([[-np.inf, -np.inf], [np.inf, 0], [-np.inf, 3]], 1).tolist() == [-np.inf, np.inf, 3]


@pytest.mark.parametrize("length", [3, 5000])
def test_softmax_of_masked_rows(length):
    logits = np.full((3, length), -np.inf, np.float32)
    logits[0, -2:], logits[1, 0] = -3e38, np.inf
    y = ops.Softmax()(logits)
    assert y[0].tolist() == [0] * (length - 2) + [0.5, 0.5]
    assert np.isnan(y[1:]).all()


@pytest.mark.parametrize(("dtype", "epsilon"), [(np.float32, 2**-23), (np.float64, 2**-48)])
@pytest.mark.parametrize("shape", [(2000, 10), (100, 200), (2, 10000)])
def test_softmax_keeps_its_stated_accuracy(dtype, epsilon, shape):
    logits = np.random.default_rng(1).normal(0, 5, shape).astype(dtype)
    below = logits.astype(np.longdouble).max(1, keepdims=True) - logits
    totals = np.array([[math.fsum(row)] for row in np.exp(-below)], np.longdouble)
    logs = -below - np.log(totals)
    assert (abs(ops.Softmax()(logits) * totals / np.exp(-below) - 1) < (5 + below / 2) * epsilon).all()
    assert (abs(ops.LogSoftmax()(logits) - logs) < (3 - 2 * logs) * epsilon).all()


def test_running_sums_of_weights_never_decrease():
    weights = np.exp(np.random.default_rng(2).normal(0, 20, (8, 5000)))
    sums = ops.Cumsum()(weights, 1)
    assert (np.diff(sums) >= 0).all()
    assert_array_equal(ops.Cumsum(exclusive=True)(weights, 1)[:, 1:], sums[:, :-1])


@pytest.mark.parametrize("shape", [(300, 7), (3, 70000), (1500, 200)])
@pytest.mark.parametrize(
    "call",
    [
        *[f"{op}(IN, {axis})" for op in ALONG_AN_AXIS for axis in (0, 1)],
        "Softmax(IN)",
        "LogSoftmax(IN)",
        "TopKV2(IN, 5).values",
        "UpperBound(Sort(x), IN)",
    ],
)
def test_a_fused_input_gives_the_same_bits(call, shape):
    graph = graphop.loads(f"""
graph: fused
inputs:
  x: float32[a, b]
  negated: float32[a, b]
nodes:
  fused: {call.replace("IN", "Neg(x)")}
  plain: {call.replace("IN", "negated")}
outputs: [fused, plain]
""")
    x = np.random.default_rng(3).standard_normal(shape, np.float32)
    outputs = graph(x=x, negated=-x)
    assert_array_equal(outputs["fused"], outputs["plain"])


def test_a_fused_input_may_be_empty():
    graph = graphop.loads("""
graph: empty
inputs:
  table: float32[rows, width]
nodes:
  total: Sum(GatherV2(table, [1, 0], 0), 1)
outputs: [total]
""")
    assert graph(table=np.zeros((2, 0), np.float32))["total"].tolist() == [0, 0]
