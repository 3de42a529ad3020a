"""Ranking, sorting and searching."""

import numpy as np

from oracles import oracle
from oracles.reduction import REALS, axis_for, comparable, is_integer, pick, same_values, shape_of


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


def upper_bound_call(rng, size):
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


@oracle("UpperBound", upper_bound_call)
@np.errstate(invalid="ignore")
def upper_bound(sorted_inputs, values, *, out_type="int32"):
    """The steps of std::upper_bound, which fix the answer for a row that is out of order."""
    entries, values = widened(sorted_inputs), widened(values)
    first, length = np.zeros(values.shape, int), np.full(values.shape, entries.shape[-1])
    while length.any():
        half = length // 2
        middle = np.take_along_axis(entries, np.minimum(first + half, entries.shape[-1] - 1), -1)
        right = (length > 0) & ~(values < middle)
        first, length = first + right * (half + 1), np.where(right, length - half - 1, half)
    return first.astype(out_type)
