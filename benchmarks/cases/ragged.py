"""Sorted and sparse segments, softmaxes and maxima within segments, the order of sparse entries, and Histogram."""

import numpy as np

from benchmarks.case import LazyModule, Op, Work, case, jax, jnp, tf, torch
from benchmarks.cases.scatter import floats, indices, loops, updated

fast_histogram = LazyModule("fast_histogram")


def sorted_ids(rng, n):
    """About ten items in each segment, and none empty. Also gives where each starts, as some peers want."""
    is_first = np.r_[True, rng.random(n - 1) < 0.1]
    return (np.cumsum(is_first) - 1).astype(np.int32), np.flatnonzero(is_first)


@case("sorted-segments/sum-scalars", 10**6, op="Sum")
@case("sorted-segments/sum", (10**5, 32), op="Sum")
@case("sorted-segments/mean", (10**5, 32), op="Mean")
@case("sorted-segments/min", (10**5, 32), op="Min")
@case("sorted-segments/max-scalars", 10**6, op="Max")
def sorted_segments(rng, n, *width, op):
    data, (ids, starts) = floats(rng, n, *width), sorted_ids(rng, n)
    lengths, name = np.diff(starts, append=n), op.lower()

    def by_numpy(data, starts, lengths):
        totals = {"Min": np.minimum, "Max": np.maximum}.get(op, np.add).reduceat(data, starts)
        return (totals.T / lengths).T if op == "Mean" else totals

    def by_jax(data, ids):
        return getattr(jax.ops, f"segment_{name}")(data, ids, len(starts), indices_are_sorted=True)

    def by_numba(data, picks, ids):
        return loops.sum_sorted_rows(data, picks, ids) if width else loops.sum_scalars(data, ids, len(starts))

    return Work(
        Op(f"Segment{op}", data, ids),
        {"data": data, "ids": ids, "starts": starts, "lengths": lengths, "picks": np.arange(n, dtype=np.int32)},
        numpy=by_numpy,
        numba=by_numba if op == "Sum" else None,
        torch=lambda data, lengths: torch.segment_reduce(data, name, lengths=lengths, unsafe=True),
        jax=by_jax if op != "Mean" else None,
        tensorflow=lambda data, ids: getattr(tf.math, f"segment_{name}")(data, ids),
    )


@case("sparse-segments/sum", (10**5, 32), op="Sum")
@case("sparse-segments/mean", (10**5, 64), op="Mean")
def sparse_segments(rng, n, width, op):
    table, (ids, starts) = floats(rng, n // 10 + 1, width), sorted_ids(rng, n)
    picks = indices(rng, n, len(table))

    def by_numpy(table, picks, starts):
        totals = np.add.reduceat(table[picks], starts)
        return totals / np.diff(starts, append=n)[:, None] if op == "Mean" else totals

    return Work(
        Op(f"SparseSegment{op}", table, picks, ids),
        {"table": table, "picks": picks, "ids": ids, "starts": starts.astype(np.int32)},
        numpy=by_numpy,
        numba=(lambda table, picks, ids: loops.sum_sorted_rows(table, picks, ids)) if op == "Sum" else None,
        torch=lambda table, picks, starts: torch.nn.functional.embedding_bag(picks, table, starts, mode=op.lower()),
        tensorflow=lambda table, picks, ids: getattr(tf.sparse, f"segment_{op.lower()}")(table, picks, ids),
    )


@case("segment-softmax/scalars", 10**6)
def segment_softmax(rng, n):
    logits, size = rng.standard_normal(n, np.float32), n // 10 + 1
    ids = indices(rng, n, size)

    def by_numpy(logits, ids):
        weights = np.exp(logits - updated(np.maximum, np.full(size, -np.inf, np.float32), ids, logits)[ids])
        return weights / updated(np.add, np.zeros(size, np.float32), ids, weights)[ids]

    def by_torch(logits, long):
        highest = torch.full((size,), -torch.inf).scatter_reduce_(0, long, logits, "amax")
        weights = (logits - highest[long]).exp_()
        return weights.div_(torch.zeros(size).scatter_add_(0, long, weights)[long])

    def by_jax(logits, ids):
        weights = jnp.exp(logits - jax.ops.segment_max(logits, ids, size)[ids])
        return weights / jax.ops.segment_sum(weights, ids, size)[ids]

    return Work(
        Op("UnsortedSegmentSoftmax", logits, ids, size),
        {"logits": logits, "ids": ids, "long": ids.astype(np.int64)},
        numpy=by_numpy,
        numba=lambda logits, ids: loops.softmax(logits, ids, size),
        torch=by_torch,
        jax=by_jax,
    )


@case("segment-argmax/scalars", 10**6)
def segment_argmax(rng, n):
    values, size = floats(rng, n), n // 10 + 1
    ids = indices(rng, n, size)

    def by_numpy(values, ids):
        highest = updated(np.maximum, np.full(size, -np.inf, np.float32), ids, values)
        best, positions = np.flatnonzero(values == highest[ids])[::-1], np.full(size, -1)
        positions[ids[best]] = best
        return positions

    return Work(
        Op("UnsortedSegmentArgMax", values, ids, size),
        {"values": values, "ids": ids},
        numpy=by_numpy,
        numba=lambda values, ids: loops.argmax(values, ids, size),
    )


def sparse_entries(rng, n):
    side = int((10 * n) ** 0.5) + 1
    return np.stack(np.divmod(rng.choice(side * side, n, replace=False), side), axis=1), np.array([side, side])


@case("sparse-reorder/matrix", 10**6, largest=10**7)
def sparse_reorder(rng, n):
    (places, shape), values = sparse_entries(rng, n), floats(rng, n)

    def by_numpy(places, values):
        order = np.argsort(places[:, 0] * shape[1] + places[:, 1])
        return places.take(order, axis=0), values.take(order)

    return Work(
        Op("SparseReorder", places, values, shape),
        {"places": places, "values": values, "shape": shape},
        numpy=by_numpy,
        tensorflow=lambda places, values, shape: tf.raw_ops.SparseReorder(
            input_indices=places, input_values=values, input_shape=shape
        ),
    )


@case("ravel-index/matrix", 10**6, largest=10**7)
def ravel_index(rng, n):
    places, shape = sparse_entries(rng, n)
    return Work(
        Op("RavelIndex", places, shape),
        {"places": places},
        numpy=[
            lambda places: np.ravel_multi_index(places.T, shape),
            lambda places: places[:, 0] * shape[1] + places[:, 1],
        ],
    )


@case("histogram/even", 10**6, bins=100)
@case("histogram/weighted", 10**6, bins=100, is_weighted=True)
@case("histogram/uneven", 10**6, bins=100, is_even=False)
def histogram(rng, n, bins, is_even=True, is_weighted=False):
    values, weights = rng.standard_normal(n), rng.random(n) if is_weighted else None
    edges = np.linspace(-3, 3, bins + 1) if is_even else np.sort(rng.standard_normal(bins + 1))
    return Work(
        Op("Histogram", values, edges, weights),
        {"x": values, "w": weights, "edges": edges},
        numpy=lambda x, w: np.histogram(x, bins if is_even else edges, (-3, 3), weights=w)[0],
        torch=lambda x, w, edges: torch.histogram(x, edges, weight=w)[0],
        fast_histogram=(lambda x, w: fast_histogram.histogram1d(x, bins, (-3, 3), w)) if is_even else None,
    )
