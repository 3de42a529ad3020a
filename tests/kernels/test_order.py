import numpy as np
import pytest
from numpy.testing import assert_array_equal

from graphop import InputError, ops


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("padding", [0, 1000])
def test_top_k_ranks_nan_highest_and_ties_by_index(rows, padding):
    x = np.tile(np.array([-0.0, 1, -np.nan, 0.0, np.inf, np.nan, -0.0] + [-np.inf] * padding, np.float32), (rows, 1))
    order = [2, 5, 4, 1, 0, 3, 6]
    for k in range(8):
        values, indices = ops.TopKV2()(x, k)
        assert indices.tolist() == [order[:k]] * rows
        assert values.tobytes() == x[:, order[:k]].tobytes()


def test_top_k_of_a_masked_row_fills_up_from_its_start():
    x = np.full(10**5, -np.inf, np.float32)
    x[[70000, 2]] = 1, 0
    assert ops.TopKV2()(x, 5).indices.tolist() == [70000, 2, 0, 1, 3]


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("length", [63, 64, 65, 300, 1000, 20_001])
@pytest.mark.parametrize("distinct", [1, 2, 30, 10**6])
def test_top_k_among_ties_at_the_ends_of_the_range(dtype, length, distinct, libraries):
    rng, info = np.random.default_rng(length), np.iinfo(dtype)
    steps = rng.integers(distinct, size=(3, length), dtype=dtype)
    x = np.stack([info.min + steps[0], info.max - steps[1], np.where(steps[2] % 2, info.max, info.min + steps[2])])
    order = np.argsort(~x, kind="stable")
    for library in libraries:
        for k in [1, 2, 33, length // 4, length - 1, length]:
            assert_array_equal(library.ops.TopKV2()(x, k).indices, order[:, :k])


def test_top_k_tells_neighbouring_64_bit_integers_apart():
    x = np.array([2**63 - 1, 2**64 - 2, 0, 2**64 - 1, 2**63], np.uint64)
    assert ops.TopKV2()(x, 5).indices.tolist() == [3, 1, 4, 0, 2]


@pytest.mark.parametrize("k", [-1, 4, np.int64(2**32 + 1)])
def test_top_k_rejects_k_out_of_range(k):
    with pytest.raises(InputError) as caught:
        ops.TopKV2()([1, 2, 3], k)
    assert caught.value.code == "k_in_range"


@pytest.mark.parametrize(("x", "k"), [(1.0, 1), ([1.0, 2.0], [1])])
def test_top_k_rejects_a_scalar_input_or_a_vector_k(x, k):
    with pytest.raises(InputError):
        ops.TopKV2()(x, k)


def test_positions_must_fit_their_dtype():
    x = np.arange(2**15 + 1)
    top_k, arg_max = ops.TopKV2(index_type="int16"), ops.ArgMax(output_type="int16")
    assert top_k(x[1:], 1).indices == arg_max(x[1:], 0) == 2**15 - 1
    with pytest.raises(InputError, match="index_type=int64"):
        top_k(x, 1)
    with pytest.raises(InputError, match="output_type=int64"):
        arg_max(x, 0)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_sort_gives_one_order_to_zeros_and_nans(dtype):
    x = np.array([0.0, -np.nan, np.inf, -0.0, -1, np.nan, 0.0], dtype)
    expected = np.array([-1, -0.0, 0.0, 0.0, np.inf, np.nan, np.nan], dtype)
    assert ops.Sort()(x).tobytes() == expected.tobytes()
    assert ops.Sort(direction="DESCENDING")(x).tobytes() == expected[::-1].tobytes()


@pytest.mark.parametrize("values", [[2**31 - 1], [-(2**31)], [-(2**31), 0, 2**31 - 1, 2**31 - 1]])
def test_sort_of_a_long_row_of_ties(values):
    x = np.tile(np.array(values, np.int32), 10**5)
    assert_array_equal(ops.Sort()(x), np.sort(x))


@pytest.mark.parametrize("spread", [0, 1, 10])
def test_upper_bound_resamples_as_searchsorted_does(spread):
    rng = np.random.default_rng(0)
    totals = rng.lognormal(0, spread, 10**5).cumsum()
    cdf = (totals / totals[-1]).astype(np.float32)
    draws = np.concatenate([rng.random(10**5), cdf, [-np.inf, -1, 0, 2, np.inf, np.nan]], dtype=np.float32)
    assert_array_equal(ops.UpperBound()(cdf, draws), cdf.searchsorted(draws, "right"))


def test_upper_bound_in_a_row_out_of_order_does_not_depend_on_the_other_queries():
    rng = np.random.default_rng(1)
    entries, values = rng.random(500), rng.random(200)
    search = ops.UpperBound()
    assert search(entries, values).tolist() == [search(entries, value[None])[0] for value in values]


@pytest.mark.parametrize("length", [5, 3000])
def test_searches_rank_nan_highest_as_sort_does(length):
    rng = np.random.default_rng(0)
    values = np.array([-np.inf, -1, -0.0, 0.0, 5e-324, 1, np.inf, np.nan])
    for choices in values, values[:-1]:
        entries, queries = ops.Sort()(rng.choice(choices, length)), np.tile(values, 9)
        assert_array_equal(ops.LowerBound()(entries, queries), entries.searchsorted(queries, "left"))
        assert_array_equal(ops.UpperBound()(entries, queries), entries.searchsorted(queries, "right"))


def test_the_lowest_unsigned_values_need_no_negation():
    x = np.array([7, 0, 200, 3], np.uint8)
    assert ops.ArgSort()(x)[:2].tolist() == [1, 3]
    assert ops.ArgMin()(x, 0) == 1


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, np.float64])
@pytest.mark.parametrize(("shape", "axis"), [((100_000,), 0), ((30, 50), 1), ((300, 20), 0)])
def test_arg_sort_tells_apart_keys_that_differ_only_in_their_last_bits(dtype, shape, axis):
    rng = np.random.default_rng(0)
    bits = rng.choice(np.array([5, 2**62, 2**63 + 2**61], np.uint64), shape) + rng.integers(9, size=shape, dtype="u8")
    x = bits.view(dtype)
    assert_array_equal(ops.ArgSort()(x, axis), x.argsort(axis, kind="stable"))
    reversed_x = -x if dtype == np.float64 else ~x
    assert_array_equal(ops.ArgSort(direction="DESCENDING")(x, axis), reversed_x.argsort(axis, kind="stable"))
