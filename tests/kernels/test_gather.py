"""GatherV2, GatherNd and OneHot."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from graphop import InputError, ops

MATRIX = np.arange(6).reshape(2, 3)


@pytest.mark.parametrize("length", [*range(1, 20), 31, 32, 33, 63, 64, 65, 127, 128, 129, 1023, 1025, 5000])
def test_rows_of_any_length(length):
    rng = np.random.default_rng(length)
    table, indices = rng.integers(256, size=(50, length), dtype=np.uint8), rng.integers(50, size=1100)
    assert_array_equal(ops.GatherV2()(table, indices), table[indices])


@pytest.mark.parametrize("index", [-1, 3, 2**32])
def test_bad_index_is_named(index):
    with pytest.raises(InputError, match=rf"indices\[1, 0\] is {index}, .* below 3"):
        ops.GatherV2()(MATRIX, [[0, 1], [index, index]], 1)
    with pytest.raises(InputError, match=rf"indices\[1\] is \[0, {index}\], .* shape \[2, 3\]"):
        ops.GatherNd()(MATRIX, [[1, 1], [0, index]])


def test_first_bad_index_is_reported_for_later_batches():
    indices = np.zeros((300, 500), np.int32)
    indices[200:, 7:] = 4
    with pytest.raises(InputError, match=r"indices\[200, 7\]"):
        ops.GatherV2(batch_dims=1)(np.zeros((300, 3, 4)), indices, 2)


@pytest.mark.parametrize(
    ("op", "attrs", "inputs", "code"),
    [
        ("GatherV2", {}, (MATRIX, [0], -(2**63)), "bad_axis"),
        ("GatherV2", {}, (MATRIX, [0], 2**32), "bad_axis"),
        ("GatherV2", {}, (MATRIX, [0], [0]), None),
        ("GatherV2", {}, (1.0, [0], 0), "params_has_axis"),
        ("GatherV2", {}, (np.zeros((2, 0)), [2], 0), "index_out_of_range"),
        ("GatherV2", {}, (np.zeros((0, 2)), [0], 0), "index_out_of_range"),
        ("GatherV2", {"batch_dims": 2}, (MATRIX, [0, 0], 1), "bad_batch_dims"),
        ("GatherV2", {"batch_dims": 1}, (MATRIX, [0, 0], 0), "axis_after_batch"),
        ("GatherV2", {"batch_dims": 1}, (MATRIX, [0, 0, 0], 1), "batch_sizes_match"),
        ("GatherNd", {}, (MATRIX, [[0, 0, 0]]), "depth_within_rank"),
        ("GatherNd", {}, (MATRIX, 0), None),
        ("OneHot", {}, ([0], -1, 1, 0), "depth_not_negative"),
        ("OneHot", {}, ([0], [2], 1, 0), None),
        ("OneHot", {}, ([0], 2, [1], 0), None),
        ("OneHot", {}, ([0, 1, 2, 3], 2**62, 1, 0), None),
        ("OneHot", {"axis": -2}, ([0], 2, 1, 0), "bad_axis"),
        ("OneHot", {"axis": 2}, ([0], 2, 1, 0), "bad_axis"),
    ],
)
def test_bad_calls_are_refused(op, attrs, inputs, code):
    with pytest.raises(InputError) as caught:
        getattr(ops, op)(**attrs)(*inputs)
    assert code in (None, caught.value.code)


def test_one_hot_does_not_wrap_its_indices():
    assert_array_equal(ops.OneHot()([2**32 + 1, -1, 1], 2, True, False), [[0, 0], [0, 0], [0, 1]])
    assert ops.OneHot()([0, 1], 0, 1.0, 0.0).shape == (2, 0)
