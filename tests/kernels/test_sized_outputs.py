"""Where and Unique, whose kernels size their own outputs."""

import numpy as np
import pytest
from graph_text import build
from numpy.testing import assert_array_equal

from graphop import InputError, ops


@pytest.mark.parametrize("condition", [True, False, np.zeros((2, 0, 3), bool), np.zeros(5), [np.nan, -0.0, 1e-45]])
def test_where_of_scalars_and_of_nothing(condition):
    found, expected = ops.Where()(condition), np.argwhere(condition)
    assert found.shape == expected.shape
    assert_array_equal(found, expected)


def test_results_of_other_sizes_stay_apart():
    where = ops.Where()
    results = [where(np.arange(3000) < count) for count in (2, 3000, 0, 5)]
    assert [each.ravel().tolist() for each in results] == [list(range(count)) for count in (2, 3000, 0, 5)]


def test_unique_compares_as_equal_does():
    y, idx, count = ops.UniqueWithCounts()(np.array([-0.0, np.nan, 0.0, np.nan, 1], np.float32))
    assert y.tobytes() == np.array([-0.0, np.nan, np.nan, 1], np.float32).tobytes()
    assert (idx.tolist(), count.tolist()) == ([0, 1, 0, 2, 3], [2, 1, 1, 1])


def test_a_graph_reads_the_sizes():
    nodes = """
found: Reshape(Where(x > 0), [-1])
kept: GatherV2(x, found, 0)
groups: UniqueWithCounts(kept)
total: Sum(groups.y * groups.count)
size: Shape(found)
"""
    graph = build("x: int32[n]", nodes, "kept, total, size")
    for size in (7, 0, 100_000, 1, 3000):
        x = np.random.default_rng(size).integers(-9, 9, size, np.int32)
        kept, total, found = graph(x=x).values()
        assert_array_equal(kept, x[x > 0])
        assert (total, found.tolist()) == (kept.sum(), [len(kept)])


LOOP = """
loop:
  repeat: 4
  index: t
  carry: {total: int64(0)}
  nodes:
    found: Where(x > t)
  next: {total: total + Sum(found)}
"""


def test_the_size_may_change_each_round():
    x = np.random.default_rng(0).integers(5, size=3000, dtype=np.int32)
    [total] = build("x: int32[n]", LOOP, "loop.total")(x=x).values()
    assert total == sum(np.flatnonzero(x > t).sum() for t in range(4))


def test_sizes_that_differ_do_not_broadcast():
    graph = build("x: int32[n]", "y: Where(x > 0) + Where(x > 1)", "y")
    assert graph(x=[2, 0, 2])["y"].tolist() == [[0], [4]]
    with pytest.raises(InputError) as caught:
        graph(x=[2, 1, 2])
    assert caught.value.code == "shape_mismatch"
