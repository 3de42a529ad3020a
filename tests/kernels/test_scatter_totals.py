"""Float totals of scatters, segment ops and weighted counts: their accuracy, and an order that the inputs alone fix."""

import math

import numpy as np
import pytest
from ml_dtypes import bfloat16
from oracles import same_bits
from sums import SCALAR_SUMS, SUMS

import graphop
from graphop import ops

# Terms, their width and rows, for each way of adding: widened, in groups, in shards, and into a few rows of many.
LAYOUTS = [(400_000, 1, 5), (100_000, 1, 90_000), (3000, 1, 900_000), (90_000, 3, 700), (30_000, 20, 3)]
LAYOUTS += [(9000, 20, 5000), (1000, 20, 90_000), (400, 5000, 2), (3000, 150, 100)]


def test_mean_of_ten_million_values():
    values = np.random.default_rng(0).standard_normal(10**7, np.float32) + 100
    [mean] = ops.UnsortedSegmentMean()(values, np.zeros(10**7, np.int8), 1)
    assert mean == np.float32(values.mean(dtype=np.float64))


@pytest.mark.parametrize("add", SCALAR_SUMS.values(), ids=SCALAR_SUMS)
def test_a_million_tenths(add):
    assert add(np.full(10**6, 0.1, np.float32), np.zeros(10**6, np.int32), 1).tolist() == [100_000]


@pytest.mark.parametrize("add", SUMS.values(), ids=SUMS)
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize(("count", "width", "size"), LAYOUTS)
def test_small_terms_are_not_lost_after_a_large_one(add, dtype, count, width, size):
    """Added in order in float32, every term after the first would round away."""
    values = np.full((count, width), 2.0**-24, dtype)
    values[0] = 1
    totals = add(values, np.full(count, size - 1), size)
    np.testing.assert_allclose(totals[-1], 1 + (count - 1) * 2.0**-24, rtol=1e-5)
    assert not totals[:-1].any()


@pytest.mark.parametrize("size", [1, 8 * 10**6])
def test_float64_terms_are_not_lost_either(size):
    text = """
        graph: many
        inputs: {count: int32, size: int32}
        nodes:
          terms: SelectV2(Range(0, count, 1) == 0, float64(1), float64(1.1e-16))
          y: UnsortedSegmentSum(terms, Fill([count], 0), size)
        outputs: [y]
    """
    count = 3 * 10**7
    assert graphop.loads(text)(count=count, size=size)["y"][0] == pytest.approx(1 + count * 1.1e-16, rel=1e-9, abs=0)


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize(("count", "width", "size"), LAYOUTS)
def test_bits_depend_only_on_the_inputs(dtype, count, width, size, libraries):
    rng = np.random.default_rng(count)
    ids = (size * rng.random(count) ** 9).astype(np.int32)
    values = rng.standard_normal((count, width), np.float32).astype(dtype)
    text = f"""
        graph: fused
        inputs: {{values: "{values.dtype}[...]", ids: "int32[n]", size: int32}}
        nodes:
          made: UnsortedSegmentSum(-values, Abs(ids), size)
          gathered: UnsortedSegmentSum(values[Range(0, n, 1)], ids, size)
          in_place: TensorScatterAdd(Fill([size, {width}], {values.dtype}(0)), ExpandDims(ids, 1), values)
        outputs: [made, gathered, in_place]
    """
    graph, expected = graphop.loads(text), ops.UnsortedSegmentSum()(values, ids, size)
    for threads, library in zip([1, 3, 16], 3 * libraries, strict=False):
        graphop.set_num_threads(threads)
        same_bits(library.ops.UnsortedSegmentSum()(values, ids.astype(np.uint64), size), expected)
        found = graph(values=values, ids=ids, size=size)
        same_bits(dtype(0) - found["made"], expected)
        same_bits(found["gathered"], expected)
        same_bits(found["in_place"], expected)


@pytest.mark.parametrize("add", SCALAR_SUMS.values(), ids=SCALAR_SUMS)
def test_a_few_terms_keep_tensorflows_order(add):
    assert add(np.float32([1e8, 1, -1e8, 1e8, -1e8, 1]), np.int32([0, 0, 0, 1, 1, 1]), 2).tolist() == [0, 1]


@pytest.mark.parametrize(("count", "width", "size"), LAYOUTS)
def test_minus_zero_survives_any_grouping(count, width, size):
    tensor, ids = np.full((size, width), -0.0, np.float32), np.zeros((count, 1), np.int32)
    same_bits(ops.TensorScatterSub()(tensor, ids, np.zeros((count, width), np.float32)), tensor)


@pytest.mark.parametrize("width", [1, 9])
def test_a_long_product_does_not_drift(width):
    factor = np.float32(1 + 2**-23)
    values = np.full((200_000, width), factor)
    values[0] = 1.4
    expected = float(values[0, 0]) * math.pow(factor, len(values) - 1)
    np.testing.assert_allclose(ops.UnsortedSegmentProd()(values, np.zeros(len(values), int), 1), expected, rtol=1e-7)


@pytest.mark.parametrize("op", ["Sum", "Mean", "Max", "Prod"])
@pytest.mark.parametrize("size", [7, 150_000])
def test_values_and_ids_from_one_region(op, size):
    text = f"""
        graph: both
        inputs: {{x: "float32[n]"}}
        nodes:
          values: Abs(x)
          y: UnsortedSegment{op}(values + 0.5, int32(values * {size}) - 1, {size})
        outputs: [y]
    """
    x = np.random.default_rng(size).random(200_000, np.float32)
    expected = getattr(ops, f"UnsortedSegment{op}")()(x + 0.5, (x * size).astype(np.int32) - 1, size)
    for threads in (1, 3):
        graphop.set_num_threads(threads)
        same_bits(graphop.loads(text)(x=x)["y"], expected)


@pytest.mark.parametrize("width", [1, 3, 16, 37, 100])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sorted_ids_take_their_terms_in_the_same_order(width, dtype, libraries):
    """Few enough for one shard, so a stable sort by id leaves each total's order as it was."""
    rng = np.random.default_rng(width)
    count = 50_000 // (width + 4)
    ids, values = (count / 10 * rng.random(count) ** 4).astype(np.int32), rng.random((count, width), dtype)
    order, size = np.argsort(ids, kind="stable"), int(ids.max()) + 1
    for each in (library.ops for library in libraries):
        same_bits(each.SegmentSum()(values[order], ids[order]), each.UnsortedSegmentSum()(values, ids, size))
