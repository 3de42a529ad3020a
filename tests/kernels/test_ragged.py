"""Sorted and sparse segments, softmaxes and maxima within segments, SparseReorder and Histogram."""

import numpy as np
import pytest
from oracles import same_bits

import graphop
from graphop import InputError, ops


@pytest.fixture(autouse=True, params=[1, 3])
def _each_thread_count(request):
    graphop.set_num_threads(request.param)


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint32])
@pytest.mark.parametrize("position", [1, 1023, 1024, 65_536, 199_999])
def test_the_first_falling_id_is_named(dtype, position):
    ids = np.arange(1, 200_001, dtype=dtype)
    ids[[position, -1]] = 0
    with pytest.raises(InputError, match=rf"segment_ids\[{position}\] is 0, .* before it, {position}; sort"):
        ops.SegmentSum()(np.ones(len(ids)), ids)


def test_a_last_id_too_large_to_allocate_is_refused():
    with pytest.raises(graphop.GraphopError) as caught:
        ops.SegmentSum()([1.0], [2**62])
    assert caught.value.code == "allocation_limit"


@pytest.mark.parametrize("width", [1, 20])
@pytest.mark.parametrize("segments", [1, 50_000])
def test_long_sorted_segments_do_not_drift(width, segments):
    ids = np.r_[np.zeros(100_000, int), np.arange(1, segments)]
    table = np.full((1, width), 0.1, np.float32)
    np.testing.assert_allclose(ops.SparseSegmentSum()(table, 0 * ids, ids)[0], 10_000, rtol=1e-5)
    np.testing.assert_allclose(ops.SegmentMean()(table[0 * ids], ids), 0.1, rtol=1e-5)


def test_sparse_segments_name_their_own_inputs():
    with pytest.raises(InputError, match=r"SparseSegmentSum: indices\[1\] is 5, but must be at least 0 and below 2"):
        ops.SparseSegmentSum()(np.ones((2, 3)), [0, 5], [0, 0])


def test_sorted_extremes_keep_infinities():
    same_bits(ops.SegmentMax()(np.float32([-np.inf, -1]), [0, 2]), np.float32([-np.inf, 0, -1]))
    same_bits(ops.SegmentMin()(np.int8([127, 1]), [0, 2]), np.int8([127, 0, 1]))


def test_softmax_of_a_long_segment_adds_up_to_one():
    logits = np.random.default_rng(0).standard_normal(10**6, np.float32) + 1000
    probabilities = ops.UnsortedSegmentSoftmax()(logits, np.zeros(10**6, np.int32), 1)
    assert probabilities.sum(dtype=np.float64) == pytest.approx(1, rel=1e-6)


def test_argmax_tells_an_empty_segment_from_a_lowest_one():
    data = np.float32([-np.inf, -np.inf, 1, np.nan, np.nan, -0.0, 0.0])
    assert ops.UnsortedSegmentArgMax()(data, [0, 0, 1, 1, 1, 3, 3], 4).tolist() == [0, 3, -1, 5]


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float32, np.float64])
def test_values_on_the_edges_fall_in_their_own_bins(dtype):
    assert ops.Histogram()(np.arange(49).astype(dtype), np.linspace(0, 49, 50)).tolist() == [1] * 49


@pytest.mark.parametrize(
    "edges",
    [np.linspace(-0.3, 0.7, 1001), np.linspace(1e9, 1e9 + 1e-4, 300), np.geomspace(1e-9, 1e9, 77), [0, 0, 1, 1, 1.0]],
    ids=["even", "crowded", "logarithmic", "repeated"],
)
def test_the_neighbours_of_each_edge_fall_as_in_numpy(edges, libraries):
    edges = np.array(edges)
    values = np.concatenate([edges, np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf), [np.inf, -np.inf]])
    for library in libraries:
        same_bits(library.ops.Histogram()(np.r_[values, np.nan], edges), np.histogram(values, edges)[0])


@pytest.mark.parametrize(("dtype", "start"), [(np.int64, 1_700_000_000 * 10**9), (np.uint64, 2**63 - 5)])
def test_large_integers_are_binned_exactly(dtype, start):
    values = dtype(start) + np.arange(12, dtype=dtype)
    assert ops.Histogram()(values, values[[1, 2, 7, 10]]).tolist() == [1, 5, 4]


@pytest.mark.parametrize("edges", [[np.nan, 1], [0, np.nan], [0, 2, 1.0]])
def test_edges_must_be_in_order(edges):
    with pytest.raises(InputError, match="must never fall or be NaN"):
        ops.Histogram()([0.5], edges)


def test_streamed_inputs_give_the_same_bits():
    text = """
        graph: fused
        inputs: {x: "float32[n]", edges: "float64[_]", ids: "int32[n]"}
        nodes:
          counts: Histogram(-x, edges)
          weights: Histogram(x * 2, edges, x * x)
          sums: SegmentSum(Abs(x), ids)
        outputs: [counts, weights, sums]
    """
    rng = np.random.default_rng(1)
    x, edges, ids = rng.standard_normal(300_000, np.float32), np.linspace(-2, 2, 30), np.arange(300_000) // 7
    found = graphop.loads(text)(x=x, edges=edges, ids=ids)
    same_bits(found["counts"], np.histogram(-x, edges)[0])
    same_bits(found["weights"], ops.Histogram()(x * 2, edges, x * x))
    same_bits(found["sums"], ops.SegmentSum()(np.abs(x), ids))
