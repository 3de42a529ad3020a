"""Ranking, sorting and searching."""

from functools import partial

import numpy as np

from oracles import Rejected, oracle
from oracles.reduction import (
    FLOATS,
    REALS,
    axis_for,
    comparable,
    flags,
    is_integer,
    pick,
    reduce_axes,
    reduction,
    reduction_call,
    rounded_once,
    same_values,
    shape_of,
)


def top_k_call(rng, size):
    x = comparable(rng, shape_of(rng, size, pick(rng, [1, 2, 2, 2, 3])), pick(rng, REALS))
    n = x.shape[-1]
    k = min(n, pick(rng, [rng.integers(4), rng.integers(1, 20), 50, n, *(n ** rng.random(3)).astype(int)]))
    index_type = pick(rng, ["int32", "int64", *["int16"] * (n < 2**15)])
    return [x, np.array(k, pick(rng, [np.int32, np.int64]))], {"index_type": index_type}


def widened(x):
    """NumPy's own dtypes sort NaN last; bfloat16 does not."""
    return x if is_integer(x) else x.astype(float)


@oracle("TopKV2", top_k_call)
@np.errstate(invalid="ignore")
def top_k(x, k, *, sorted=True, index_type="int32"):
    backwards = np.argsort(widened(x)[..., ::-1], kind="stable")
    indices = x.shape[-1] - 1 - backwards[..., ::-1][..., : int(k)]
    return np.take_along_axis(x, indices, -1), indices.astype(index_type)


def sort_call(rng, size):
    x = comparable(rng, shape_of(rng, size, rng.integers(1, 4)), pick(rng, REALS))
    return [x, pick(rng, [None, axis_for(rng, x.ndim)])], {"direction": pick(rng, ["ASCENDING", "DESCENDING"])}


@oracle("Sort", sort_call, tensorflow=same_values)
@np.errstate(invalid="ignore")
def sort(values, axis=None, *, direction="ASCENDING"):
    axis = -1 if axis is None else int(axis)
    y = np.sort(widened(values), axis)
    if not is_integer(y):
        negatives = np.signbit(values) & ~np.isnan(values)
        is_negative = np.ones(y.shape, int).cumsum(axis) <= negatives.sum(axis, keepdims=True)
        y = np.copysign(y, np.where(is_negative, -1, 1))
    return (np.flip(y, axis) if direction == "DESCENDING" else y).astype(values.dtype)


@oracle("ArgSort", sort_call, tensorflow=None)
def arg_sort(values, axis=None, *, direction="ASCENDING"):
    axis = -1 if axis is None else int(axis)
    if direction == "ASCENDING":
        return np.argsort(widened(values), axis, kind="stable")
    return values.shape[axis] - 1 - np.flip(arg_sort(np.flip(values, axis), axis), axis)


def quantiles(rows, q, is_median=False):
    """NumPy's interpolation in the sorted rows, with its limit where that meets an infinity."""
    if rows.shape[1] == 0:
        return np.full((*q.shape, len(rows)), np.nan, rows.dtype)
    columns, place = sort(rows).astype(float).T, q * (rows.shape[1] - 1)
    rank = place.astype(int)
    low, high, share = columns[rank], columns[np.minimum(rank + 1, len(columns) - 1)], (place - rank)[..., None]
    y = np.where(share < 0.5, low + (high - low) * share, high - (high - low) * (1 - share))
    y = (low + high) / 2 if is_median else y
    y = np.where(np.isfinite(y), y, low * (1 - share) + high * share)
    y = np.where(np.isinf(low) & np.isinf(high), np.where(share == 0.5, 0, np.where(share < 0.5, low, high)), y)
    y = np.where((share == 0) | (low == high), low, y)
    return rounded_once(np.where(np.isnan(columns[-1]), np.nan, y), rows.dtype)


@reduction("Median", comparable, FLOATS, tensorflow=None)
def median(rows):
    return quantiles(rows, np.array(0.5), is_median=True)


def quantile_call(rng, size):
    [x, axis], attrs = reduction_call(comparable, FLOATS, rng, size)
    shape = pick(rng, [(), (), (2,), (9,), (2, 3)])
    return [x, np.where(rng.random(shape) < 0.3, rng.integers(3, size=shape) / 2, rng.random(shape)), axis], attrs


@oracle("Quantile", quantile_call, tensorflow=None)
def quantile(x, q, axis=None, *, keep_dims=False):
    if not np.all((q >= 0) & (q <= 1)):
        raise Rejected("q_out_of_range")
    return reduce_axes(partial(quantiles, q=q.astype(float)), x, axis, keep_dims=keep_dims)


def where_call(rng, size):
    shape, dtype = shape_of(rng, size, pick(rng, [1, 1, 2, 3, 4])), pick(rng, [bool, pick(rng, REALS)])
    return [np.where(flags(rng, shape, bool), comparable(rng, shape, dtype), dtype(0))], {}


@oracle("Where", where_call)
def where(condition):
    return np.argwhere(widened(condition))


def unique_call(rng, size):
    x = comparable(rng, (size,), pick(rng, [*REALS, bool]))
    x = x[rng.integers(int(size ** rng.random()), size=size)] if size and rng.random() < 0.5 else x
    return [x], {"out_idx": pick(rng, ["int32", "int64"])}


@oracle("UniqueWithCounts", unique_call)
def unique_with_counts(x, *, out_idx="int32"):
    _, firsts, places, counts = np.unique(widened(x), True, True, True, equal_nan=False)
    order = np.argsort(firsts)
    return x[firsts[order]], np.argsort(order)[places].astype(out_idx), counts[order].astype(out_idx)


@oracle("Unique", unique_call)
def unique(x, **attrs):
    return unique_with_counts(x, **attrs)[:2]


def search_call(rng, size):
    rows, n = shape_of(rng, size, 2) if rng.random() < 0.5 else (1, int(max(size, 1) ** rng.uniform(0.5, 1)))
    queries, dtype = pick(rng, [1, *[size // max(rows, 1)] * 3]), pick(rng, REALS)
    both = comparable(rng, (rows, n + queries), dtype)
    if not is_integer(both) and rng.random() < 0.4:  # A cdf with steps of very uneven height, and draws from it.
        cdf = np.exp(rng.normal(0, pick(rng, [1, 5]), (rows, n))).cumsum(1)
        both = np.hstack([cdf / cdf[:, -1:], rng.random((rows, queries))]).astype(dtype)
    entries, values = both[:, :n], both[:, n:].copy()
    if n:
        values[:, ::3] = entries[:, rng.integers(n, size=len(range(0, queries, 3)))]
    entries = np.where(rng.random((rows, 1)) < 0.9, sort(entries), entries)
    return [entries, values], {"out_type": pick(rng, ["int32", "int64"])}


@np.errstate(invalid="ignore")
def bisect(goes_right, sorted_inputs, values, *, out_type="int32"):
    """The steps of std::upper_bound and lower_bound, which fix the answer for a row that is out of order."""
    entries, values = widened(sorted_inputs), widened(values)
    first, length = np.zeros(values.shape, int), np.full(values.shape, entries.shape[-1])
    while length.any():
        half = length // 2
        middle = np.take_along_axis(entries, np.minimum(first + half, entries.shape[-1] - 1), -1)
        right = (length > 0) & goes_right(middle, values)
        first, length = first + right * (half + 1), np.where(right, length - half - 1, half)
    return first.astype(out_type)


oracle("UpperBound", search_call)(partial(bisect, lambda entry, value: (entry <= value) | np.isnan(value)))
oracle("LowerBound", search_call)(partial(bisect, lambda entry, value: ~(value <= entry) & ~np.isnan(entry)))
