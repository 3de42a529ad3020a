"""Sorted and sparse segments, softmaxes and maxima within segments, the order of sparse entries, and Histogram."""

from functools import partial

import ml_dtypes
import numpy as np

from oracles import Rejected, oracle
from oracles.scatter import (
    EVERYTHING,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    as_indices,
    as_table,
    bincount,
    flat_rows,
    gather,
    pick,
    random_layout,
    random_rows,
    random_shape,
    random_updates,
    random_values,
    segment_call,
    segment_reduce,
    total_oracle,
)


def sorted_call(rng, size, ufunc, dtypes):
    count, slice_shape, segments = random_layout(rng, size)
    ids = np.sort(random_rows(rng, (count,), segments))
    return [random_updates(rng, ids, slice_shape, pick(rng, dtypes), ufunc), as_indices(rng, ids)], {}


def sorted_reduce(ufunc, data, segment_ids, averages=False):
    ids = segment_ids.astype(object)
    for position in np.flatnonzero((ids < 0) | (ids >= 2**63 - 1) | (np.diff(ids, prepend=0) < 0))[:1]:
        raise Rejected("unsorted_ids" if 0 <= ids[position] < 2**63 - 1 else "index_out_of_range")
    size = ids[-1] + 1 if len(ids) else 0
    totals = segment_reduce(ufunc, data, segment_ids, size, averages)
    if ufunc is not np.add:
        totals[~np.isin(np.arange(size), segment_ids)] = 0
    return totals


for name, ufunc, dtypes in [
    ("Sum", np.add, NUMBERS),
    ("Mean", np.add, FLOATS),
    ("Min", np.minimum, REALS),
    ("Max", np.maximum, REALS),
]:
    call = partial(sorted_call, ufunc=ufunc, dtypes=dtypes)
    total_oracle(f"Segment{name}", call)(partial(sorted_reduce, ufunc, averages=name == "Mean"))


def sparse_segment_call(rng, size):
    (rows, ids), _ = sorted_call(rng, size, np.add, FLOATS)
    table = random_values(rng, (round(len(rows) ** rng.random()) + 1, *rows.shape[1:]), rows.dtype)
    return [table, as_indices(rng, random_rows(rng, ids.shape, len(table))), ids], {}


@total_oracle("SparseSegmentSum", sparse_segment_call)
def sparse_segment_sum(data, indices, segment_ids, averages=False):
    return sorted_reduce(np.add, gather(data, indices), segment_ids, averages)


total_oracle("SparseSegmentMean", sparse_segment_call)(partial(sparse_segment_sum, averages=True))


def kept_slices(data, segment_ids, num_segments):
    """The positions, ids and rows of the slices that are not dropped."""
    if np.any(segment_ids >= num_segments):
        raise Rejected("index_out_of_range")
    positions = np.flatnonzero(segment_ids >= 0)
    return positions, segment_ids.ravel()[positions], as_table(data, segment_ids.ndim)[positions]


def close_probabilities(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    info = ml_dtypes.finfo(found.dtype)
    rtol = 1e-9 if found.dtype == np.float64 else max(2e-5, float(info.eps))
    np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol, float(info.smallest_normal))


@oracle("UnsortedSegmentSoftmax", partial(segment_call, ufunc=np.maximum, dtypes=FLOATS), close_probabilities, None)
def segment_softmax(data, segment_ids, num_segments):
    positions, ids, logits = kept_slices(data.astype(np.float64), segment_ids, num_segments)
    highest = np.full((int(num_segments), logits.shape[1]), -np.inf)
    totals, result = np.zeros_like(highest), np.zeros((segment_ids.size, logits.shape[1]))
    np.maximum.at(highest, ids, logits)
    weights = np.exp(logits - highest[ids])
    np.add.at(totals, ids, weights)
    result[positions] = weights / totals[ids]
    return result.astype(data.dtype).reshape(data.shape)


@oracle("UnsortedSegmentArgMax", partial(segment_call, ufunc=np.maximum, dtypes=REALS), tensorflow=None)
def segment_argmax(data, segment_ids, num_segments):
    positions, ids, rows = kept_slices(
        data if data.dtype in INTEGERS else data.astype(float), segment_ids, num_segments
    )
    # NumPy sorts NaN last. A stable sort from the end puts the first maximum last, and the last write wins.
    order = len(rows) - 1 - np.argsort(rows[::-1], axis=0, kind="stable")
    result = np.full((int(num_segments), rows.shape[1]), -1)
    np.put(result, ids.astype(np.int64)[order] * rows.shape[1] + np.arange(rows.shape[1]), positions[order])
    return result.reshape(int(num_segments), *data.shape[segment_ids.ndim :])


def ravel_call(rng, size):
    dims = random_shape(rng, (size + 1) ** pick(rng, [0.5, 1, 2.5]), rng.integers(1, 5))
    batch = random_shape(rng, size, pick(rng, [0, 1, 1, 2]))
    return [as_indices(rng, rng.integers(dims, size=(*batch, len(dims)))), np.array(dims)], {}


@oracle("RavelIndex", ravel_call, tensorflow=None)
def ravel_index(indices, dims):
    rows = flat_rows(indices, dims.tolist())
    if np.any(rows < 0):
        raise Rejected("index_out_of_range")
    return rows


def reorder_call(rng, size):
    (indices, dims), _ = ravel_call(rng, size)
    indices = indices.reshape(-1, len(dims))
    if rng.random() < 0.7:
        indices = indices[np.sort(np.unique(ravel_index(indices, dims), return_index=True)[1])]
    return [indices, random_values(rng, indices.shape[:1], pick(rng, EVERYTHING)), dims], {}


@oracle("SparseReorder", reorder_call)
def sparse_reorder(input_indices, input_values, input_shape):
    order = np.argsort(ravel_index(input_indices, input_shape), kind="stable")
    return input_indices[order], input_values[order]


def histogram_call(rng, size):
    bins, dtype = round((size + 1) ** rng.random()), pick(rng, REALS)
    values = random_values(rng, random_shape(rng, size, pick(rng, [0, 1, 1, 1, 2])), dtype)
    low, high = (np.iinfo(dtype).min / 2, np.iinfo(dtype).max / 2) if dtype in INTEGERS else (-2, 1.7)
    even = np.linspace(low, high, bins + 1)
    uneven = np.sort(np.nan_to_num(random_values(rng, bins + 1, dtype).astype(float))).astype(dtype)
    edges = pick(rng, [even, even, even.astype(np.float32), np.r_[-np.inf, even, np.inf], np.sort(uneven)])
    if values.size and edges.dtype in (dtype, np.float64) and dtype not in INTEGERS:
        values.flat[rng.integers(values.size, size=values.size // 3)] = rng.choice(edges, values.size // 3)
    weights = random_updates(rng, np.zeros(values.shape, int), (), pick(rng, REALS), np.add)
    return [values, edges, pick(rng, [None, weights])], {}


@total_oracle("Histogram", histogram_call, tensorflow=None)
def histogram(values, edges, weights=None):
    common = np.result_type(values, edges) if values.dtype in INTEGERS and edges.dtype in INTEGERS else np.float64
    values, edges = values.astype(common).ravel(), edges.astype(common)
    if not np.all(edges[:-1] <= edges[1:]):
        raise Rejected("unsorted_edges")
    bins = np.searchsorted(edges[:-1], values, "right") - 1
    is_inside = (edges[0] <= values) & (values <= edges[-1])
    weights = None if weights is None else weights.ravel()
    return bincount(np.where(is_inside, bins, len(edges)), len(edges) - 1, weights)
