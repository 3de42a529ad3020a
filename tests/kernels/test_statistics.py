"""Products, spreads and quantiles, against exact arithmetic and NumPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graphop import InputError, ops

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


@pytest.mark.parametrize(
    ("factors", "exact"),
    [
        ([2.0**600, 2.0**600, 2.0**-700], 2.0**500),
        ([2.0**40, 2.0**-40] * 3000, 1),
        ([0.25] * 5000 + [4.0] * 4999 + [3.0], 0.75),
        ([2.0**-1074] * 1023 + [2.0**1023] * 1074, 1),
        ([2.0**-1000, 3 * 2.0**-74], 3 * 2.0**-1074),
        ([2.0**1000] * 9 + [0.0], 0),
        ([0.5] * 2000, 0),
    ],
)
def test_only_the_final_product_must_be_in_range(factors, exact, libraries):
    x = np.array(factors)
    for library in libraries:
        assert library.ops.Prod()(x) == exact
        assert library.ops.Prod()(np.tile(x[:, None], 130), 0).tolist() == [exact] * 130


@pytest.mark.parametrize("repeats", [1, 40])
def test_float32_products_survive_runs_of_extreme_factors(repeats, libraries):
    x = np.repeat(np.array([2.0**-149] * 7 + [2.0**127] * 8 + [2.0**27], np.float32), repeats)
    for library in libraries:
        for factors in x, x[::-1]:
            assert library.ops.Prod()(factors) == 1
            assert library.ops.Prod()(np.tile(factors[:, None], 130), 0).tolist() == [1] * 130


def test_products_of_special_values():
    x = np.array([[np.inf, 0], [np.inf, -1e-300], [1e300, -1e300], [-0.0, 1e300], [np.nan, 0]])
    assert ops.Prod()(x, 1).tolist() == pytest.approx([np.nan, -np.inf, -np.inf, 0, np.nan], nan_ok=True)


def test_float32_products_do_not_drift():
    x = np.full(10**6, 1 + 2**-20, np.float32)
    assert ops.Prod()(x) == ops.Cumprod()(x, 0)[-1] == np.float32((1 + 2**-20) ** 10**6)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_products_overflow_exactly_past_the_range(dtype):
    info = np.iinfo(dtype)
    half = info.max // 2
    for fits, too_large in [([half, 2], [half + 1, 2]), *[([-half - 1, 2], [info.min, -1])] * (info.min < 0)]:
        assert ops.Prod()(np.array(fits, dtype)) == ops.Cumprod()(np.array(fits, dtype), 0)[-1] == math.prod(fits)
        for op in ops.Prod(), ops.Cumprod():
            with pytest.raises(InputError) as caught:
                op(np.array(too_large, dtype), 0)
            assert caught.value.code == "overflow"
        assert ops.Cumprod(exclusive=True)(np.array(too_large, dtype), 0).tolist() == [1, too_large[0]]
    assert ops.Prod()(np.array([info.max] * 200 + [0], dtype)) == 0
    with pytest.raises(InputError, match="does not fit"):
        ops.Prod()(np.full(2000, 2, dtype))


@pytest.mark.parametrize(("dtype", "mean"), [(np.float32, 2**22), (np.float64, 2**40)])
@pytest.mark.parametrize("pairs", [1, 500, 10**6])
def test_a_large_mean_costs_the_variance_no_accuracy(dtype, mean, pairs):
    x = np.tile(np.array([mean - 3, mean + 3], dtype), pairs)
    assert (ops.Var()(x), ops.Std()(x)) == (9, 3)
    assert ops.Var(ddof=1)(x) == dtype(18 * pairs / (2 * pairs - 1))


def test_a_deviation_may_fit_where_its_variance_does_not():
    assert ops.Std()(np.array([-1000, 1000], np.float16)) == 1000


@pytest.mark.parametrize("axis", [None, 0, 2, (0, 2), (1, 2)])
def test_statistics_are_numpys(axis):
    x, q = np.random.default_rng(0).normal(size=(40, 7, 300)), [0, 0.025, 1 / 3, 0.5, 0.975, 1]
    assert_array_equal(ops.Median()(x, axis), np.median(x, axis))
    assert_array_equal(ops.Quantile(keep_dims=True)(x, q, axis), np.quantile(x, q, axis, keepdims=True))
    assert_allclose(ops.Std(ddof=1)(x, axis), x.std(axis, ddof=1), rtol=1e-14)


@pytest.mark.parametrize("pattern", ["rising", "falling", "peak", "period", "constant", "two"])
def test_quantiles_of_patterns(pattern, libraries):
    i, q = np.arange(50_000.0), np.linspace(0, 1, 21)
    x = {"rising": i, "falling": -i, "peak": abs(i - 25_000), "period": i % 781, "constant": 0 * i, "two": i % 2}
    for library in libraries:
        assert_array_equal(library.ops.Quantile()(x[pattern], q), np.quantile(x[pattern], q))


def test_infinities_do_not_become_nan():
    inf, q = np.inf, [0, 0.25, 0.5, 0.75, 1]
    assert ops.Quantile()([1.0, 2.0, inf], q).tolist() == [1, 1.5, 2, inf, inf]
    assert ops.Quantile()([-inf, -inf, 2.0], q).tolist() == [-inf, -inf, -inf, -inf, 2]
    assert ops.Quantile()([-inf, inf], q).tolist() == [-inf, -inf, 0, inf, inf]
    assert ops.Median()(np.array([[1e308, 1.5e308], [inf, inf]]), 1).tolist() == [1.25e308, inf]
    assert ops.Quantile()(np.array([-1e308, 1e308]), 0.75) == pytest.approx(5e307)


@pytest.mark.parametrize(("q", "place"), [(1.5, "q is 1.5"), ([0.5, -0.5], "q[1] is -0.5"), (np.nan, "q is nan")])
def test_a_quantile_out_of_range_is_named(q, place):
    with pytest.raises(InputError) as caught:
        ops.Quantile()([1.0, 2.0], q)
    assert place in str(caught.value)


@pytest.mark.parametrize("shape", [(5, 3), (3, 5000), (200, 300)])
def test_any_byte_but_zero_is_true(shape):
    x = np.random.default_rng(0).choice(np.array([1, 2, 128], np.uint8), shape)
    x[1], x[2:, 1] = 0, 0
    for axis in (0, 1):
        assert ops.Any()(x.view(bool), axis).tobytes() == x.any(axis).tobytes()
        assert ops.All()(x[::2].view(bool), axis).tobytes() == x[::2].all(axis).tobytes()
