"""Counts, SparseToDense, scatters and segment reductions."""

import threading

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo
from numpy.testing import assert_array_equal
from oracles import same_bits
from sums import SCALAR_SUMS, SUMS

import graphop
from graphop import InputError, ops

INTEGERS = [np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint16, np.uint32, np.uint64]


@pytest.fixture(params=[1, 2, 5])
def _each_thread_count(request):
    graphop.set_num_threads(request.param)


def refusal(op, *inputs):
    with pytest.raises(InputError) as caught:
        op(*inputs)
    return caught.value


def assert_mentions(error, code, *phrases):
    assert error.code == code
    for phrase in phrases:
        assert phrase in str(error)


def test_sparse_to_dense_explains_bad_order():
    advice = ["sparse_indices[0]", "sparse_indices[1]", "validate_indices=false", "ScatterNd"]
    assert_mentions(refusal(ops.SparseToDense(), [3, 0], [4], 1, 0), "unsorted_indices", "unsorted", "3", *advice)
    assert_mentions(refusal(ops.SparseToDense(), [2, 2], [4], 1, 0), "repeated_index", "repeated", "both 2", *advice)
    error = refusal(ops.SparseToDense(), [[1, 0], [0, 2]], [2, 3], 1, 0)
    assert_mentions(error, "unsorted_indices", "[1, 0]", "[0, 2]")


@pytest.mark.usefixtures("_each_thread_count")
@pytest.mark.parametrize("position", [1, 1024, 70_000, 149_999])
def test_sparse_to_dense_finds_the_first_fault_anywhere(position):
    for code, index in [("repeated_index", 2 * position), ("unsorted_indices", 0), ("index_out_of_range", 10**6)]:
        indices = np.arange(2, 300_002, 2)
        indices[-1], indices[position] = 5, index
        assert_mentions(refusal(ops.SparseToDense(), indices, [400_000], 1.0, 0.0), code, f"[{position}]")


def test_disagreeing_dtypes_name_both_ports():
    error = refusal(ops.SparseToDense(), [0], [2], np.int32([1]), np.array(0, np.float32))
    assert all(word in str(error) for word in ["sparse_values", "default_value", "int32", "float32"])


@pytest.mark.parametrize("add", SCALAR_SUMS.values(), ids=SCALAR_SUMS)
def test_int64_sums_are_exact(add):
    assert add(np.int64([2**53, 1]), np.int32([0, 0]), 1).tolist() == [2**53 + 1]


@pytest.mark.parametrize("add", SCALAR_SUMS.values(), ids=SCALAR_SUMS)
def test_sums_start_at_plus_zero_and_keep_subnormals(add):
    tiny = np.float32(1e-40)
    same_bits(add(np.float32([-0.0, tiny, tiny]), np.int32([0, 1, 1]), 2), np.float32([0.0, 2 * tiny]))


@pytest.mark.parametrize("add", SUMS.values(), ids=SUMS)
@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
@pytest.mark.parametrize("size", [1, 10**6])
def test_halves_are_summed_in_float32(add, dtype, size):
    assert add(np.ones(3000, dtype), np.zeros(3000, np.int32), size)[0] == dtype(3000)


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("width", [1, 2, 3, 7, 13, 70])
def test_integers_reach_their_limits_and_no_further(dtype, width):
    def column(*values):
        rows = np.zeros((len(values), width), dtype)
        rows[:, -1] = np.array(values, dtype)
        return rows

    low, high, ids = np.iinfo(dtype).min, np.iinfo(dtype).max, np.int32([0, 0, 0])
    for add in SUMS.values():
        assert_array_equal(add(column(high - 2, 1, 1), ids, 1), column(high))
        assert_mentions(refusal(add, column(high - 1, 1, 1), ids, 1), "overflow", "[2]")
    subtract, multiply = ops.TensorScatterSub(), ops.UnsortedSegmentProd()
    assert_array_equal(subtract(column(low + 3), ids[:, None], column(1, 1, 1)), column(low))
    assert_mentions(refusal(subtract, column(low + 1), ids[:, None], column(1, 1, 1)), "overflow", "indices[1]")
    assert_array_equal(multiply(column(high // 2, 2, 1), ids, 1), column(high - 1))
    assert_mentions(refusal(multiply, column(high // 2 + 1, 2, 1), ids, 1), "overflow", "segment_ids[1]")


@pytest.mark.usefixtures("_each_thread_count")
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.int32, np.int64])
@pytest.mark.parametrize(("count", "segments"), [(20_000, 500), (300, 40_000)])
def test_short_rows_of_every_width(dtype, count, segments, libraries):
    rng = np.random.default_rng(0)
    ids = rng.integers(segments, size=count)
    ids[count // 2] = -1
    ufuncs = {"Sum": np.add} | ({} if dtype == np.complex64 else {"Max": np.maximum, "Min": np.minimum})
    for width in [*range(1, 18), 21, 31, 32, 33, 70]:
        values = rng.integers(-300, 300, (count, width)).astype(dtype)  # Exact in any order.
        for name, ufunc in ufuncs.items():
            reducers = [library.op_class(f"UnsortedSegment{name}")() for library in libraries]
            expected = reducers[0](values[:0], ids[:0], segments)
            ufunc.at(expected, ids[ids >= 0], values[ids >= 0])
            for reduce in reducers:
                same_bits(reduce(values, ids, segments), expected)


@pytest.mark.parametrize("width", [2, 7, 32])
@pytest.mark.parametrize("position", [0, 40, 4990])
def test_a_bad_id_among_short_rows_is_named(width, position):
    ids = np.zeros(5000, np.int64)
    ids[position] = 2**62
    error = refusal(ops.UnsortedSegmentSum(), np.ones((5000, width), np.float32), ids, 3)
    assert_mentions(error, "index_out_of_range", f"[{position}]")


def test_weights_may_be_flat():
    assert ops.Bincount()([[0, 1, 1], [0, 0, 1]], 2, [1, 2, 3, 4, 5, 6]).tolist() == [10, 11]


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("repeats", [1, 700])
def test_indices_and_sizes_of_any_integer_dtype(dtype, repeats):
    top = min(np.iinfo(dtype).max, 40_000)
    ids, ones = np.tile(np.array([top, 0, top], dtype), repeats), np.ones(3 * repeats, np.int64)
    counts = np.bincount(ids.astype(np.int64))
    for add in SCALAR_SUMS.values():
        same_bits(add(ones, ids, top + 1), counts)
    same_bits(ops.Bincount()(ids, top + 1), counts)
    same_bits(ops.Bincount()(ids, dtype(3)), counts[:3])
    same_bits(ops.GatherV2()(counts, ids), counts[ids])
    same_bits(ops.GatherNd()(counts[:, None], np.stack([ids, 0 * ids], 1)), counts[ids])
    same_bits(ops.OneHot()(ids[:3], top + 1, 1, 0).argmax(1), ids[:3].astype(np.int64))


@pytest.mark.parametrize("index", [np.uint32(2**32 - 1), np.uint64(2**64 - 1)], ids=str)
@pytest.mark.parametrize("count", [2, 2000])
def test_large_unsigned_indices_are_not_negative(index, count):
    ids = np.full(count, index)
    assert ops.Bincount()(ids, 2).tolist() == [0, 0]
    assert_mentions(refusal(ops.UnsortedSegmentSum(), np.ones(count), ids, 2), "index_out_of_range", f"is {index}")


def test_weighted_counts_do_not_wrap():
    assert_mentions(refusal(ops.Bincount(), [1, 1], 2, np.int32([-(2**31), -1])), "overflow", "arr[1]", "bin 1")


def test_float32_counts_do_not_stall():
    values = np.zeros(2**24 + 2, np.int32)
    assert ops.Bincount()(values, 1, np.float32([])).tolist() == [2**24 + 2]
    assert ops.DenseBincount()(values[None], 1, np.float32([])).tolist() == [[2**24 + 2]]


@pytest.mark.parametrize("count", [4, 100_000])
def test_wide_values_are_not_truncated(count):
    assert ops.Bincount()(np.full(count, 2**32 + 1), 2).tolist() == [0, 0]
    assert refusal(ops.DenseBincount(), np.full((2, count), -(2**32)), 2).code == "index_out_of_range"


@pytest.mark.parametrize("add", [ops.TensorScatterMax, ops.TensorScatterMin])
@pytest.mark.parametrize("width", [1, 40])
def test_nan_propagates_in_any_order(add, width):
    values = np.float32([np.nan, 1, 1, np.nan]).repeat(width).reshape(4, width)
    segment = ops.UnsortedSegmentMax if add is ops.TensorScatterMax else ops.UnsortedSegmentMin
    assert np.isnan(add()(np.zeros((2, width), np.float32), [[0], [0], [1], [1]], values)).all()
    assert np.isnan(segment()(values, [0, 0, 1, 1], 2)).all()


def test_extremes_follow_tensorflow_on_zeros():
    same_bits(ops.TensorScatterMax()([0.0], [[0]], [-0.0]), np.float32([0.0]))
    same_bits(ops.UnsortedSegmentMax()([0.0, -0.0], [0, 0], 1), np.float32([-0.0]))


@pytest.mark.usefixtures("_each_thread_count")
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, bfloat16])
@pytest.mark.parametrize(
    ("count", "width", "size"), [(2, 1, 3), (2, 1, 9000), (90_000, 1, 3), (9000, 20, 3), (5, 20, 900)]
)
def test_an_infinite_extreme_is_not_an_empty_segment(dtype, count, width, size):
    ids = np.where(np.arange(count) < count - 1, 0, 2)
    for op, sign in [(ops.UnsortedSegmentMax(), -1), (ops.UnsortedSegmentMin(), 1)]:
        expected = np.full((size, width), sign * finfo(dtype).max, dtype)
        expected[[0, 2]] = sign * np.inf
        same_bits(op(np.full((count, width), sign * np.inf, dtype), ids, size), expected)


@pytest.mark.parametrize("name", ["Update", "Add", "Sub", "Min", "Max"])
@pytest.mark.parametrize("index", [-1, 3])
def test_bad_index_is_named_or_ignored(name, index):
    op, tensor = getattr(ops, f"TensorScatter{name}"), [5, 5, 5]
    error = refusal(op(), tensor, [[0], [index]], [1, 9])
    assert_mentions(error, "index_out_of_range", "indices[1]", f"[{index}]", "IGNORE")
    assert_array_equal(op(bad_indices_policy="IGNORE")(tensor, [[0], [index]], [1, 9]), op()(tensor, [[0]], [1]))


@pytest.mark.usefixtures("_each_thread_count")
@pytest.mark.parametrize("width", [1, 16, 3000])
def test_first_bad_index_is_reported(width):
    count = 600_000 // width
    values, ids = np.ones((count, width), np.float32), np.arange(count)
    ids[count // 3 :: 7] = count
    for add in SUMS.values():
        assert_mentions(refusal(add, values, ids, count), "index_out_of_range", f"[{count // 3}]")
    assert_mentions(refusal(ops.Bincount(), count - 1 - ids, 5), "index_out_of_range", f"arr[{count // 3}] is -1")


@pytest.mark.parametrize(
    ("op", "inputs", "code"),
    [
        ("SparseToDense", ([[1, -1]], [2, 3], 1, 0), "index_out_of_range"),
        ("SparseToDense", ([0], [0], 1, 0), "index_out_of_range"),
        ("SparseToDense", ([[[0]]], [2], 1, 0), "at_most_a_matrix"),
        ("SparseToDense", ([0], [-2], 1, 0), "shape_not_negative"),
        ("SparseToDense", ([0], [2, 2], 1, 0), "one_coordinate_per_axis"),
        ("SparseToDense", ([0, 1], [2], [1], 0), "one_value_per_index"),
        ("SparseToDense", ([0], 2, 1, 0), None),
        ("SparseToDense", ([0], [2], 1, [0]), None),
        ("Bincount", ([-1], 0), "index_out_of_range"),
        ("Bincount", ([1], -1), "size_not_negative"),
        ("Bincount", ([1], [2]), None),
        ("Bincount", ([1], 2, np.complex64([1])), None),
        ("Bincount", (np.zeros((2, 3), int), 2, np.ones((3, 2))), "shape_mismatch"),
        ("Bincount", (np.zeros(256, int), 2, np.uint8([])), "count_overflow"),
        ("DenseBincount", (np.zeros((4, 1), np.int64), 2**62), None),
        ("DenseBincount", ([[0, 1]], 2, [1, 1]), "one_weight_per_value"),
        ("TensorScatterAdd", ([1, 2, 3], np.zeros((1, 2, 1), np.int32), [1]), "updates_match_indices"),
        ("TensorScatterAdd", ([1, 2, 3], [0], 1), "indices_not_a_vector"),
        ("TensorScatterAdd", ([1, 2, 3], 0, 1), None),
        ("TensorScatterAdd", ([1, 2, 3], [[0, 0]], [1]), "depth_within_rank"),
        ("TensorScatterAdd", ([1], np.zeros((1, 0), np.int32), [[1]]), "depth_within_rank"),
        ("ScatterNd", ([[0]], [1], [0]), "index_out_of_range"),
        ("ScatterNd", ([[0, 0]], [1], [2**40, 2**40]), None),
        ("UnsortedSegmentSum", ([1], [0], -1), "num_segments_not_negative"),
        ("UnsortedSegmentSum", ([1], [0], [1]), None),
        ("UnsortedSegmentSum", ([1, 2], [0], 1), "one_id_per_slice"),
        ("UnsortedSegmentSum", (np.zeros((1, 0)), [2], 2), "index_out_of_range"),
        ("UnsortedSegmentMean", (np.int32([1]), [0], 1), None),
    ],
)
def test_bad_calls_are_refused(op, inputs, code):
    assert code in (None, refusal(getattr(ops, op)(), *inputs).code)


def test_unknown_policy_is_refused():
    with pytest.raises(graphop.GraphopError, match="IGNORE"):
        ops.ScatterNd(bad_indices_policy="CLIP")


def test_calls_with_nothing_to_do():
    assert ops.UnsortedSegmentSum()([1.0], [-1], 0).shape == (0,)
    assert ops.UnsortedSegmentSum()(np.zeros((1, 0)), [2**32], 2**32 + 2).shape == (2**32 + 2, 0)
    assert ops.ScatterNd()(np.zeros((0, 1), np.int32), np.float32([]), [2]).tolist() == [0, 0]
    assert ops.TensorScatterMin()([1, 2], np.zeros((0, 1), np.int32), np.int32([])).tolist() == [1, 2]


def test_indices_changed_by_another_thread_stay_in_bounds():
    ids, values, is_done = np.arange(100_000), np.ones(100_000, np.float32), threading.Event()

    def flip():
        while not is_done.is_set():
            ids[-2000:] ^= 2**44

    calls = [lambda add=add: add(values, ids, len(ids)) for add in SCALAR_SUMS.values()]
    calls += [lambda: ops.SparseToDense()(ids, [len(ids)], values), lambda: ops.GatherV2()(values, ids)]
    flipper = threading.Thread(target=flip)
    flipper.start()
    try:
        for call in 10 * calls:
            try:
                assert np.isin(call(), [0, 1]).all()
            except InputError as error:
                assert error.code == "index_out_of_range"
    finally:
        is_done.set()
        flipper.join()
