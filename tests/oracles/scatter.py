"""Counts, scatters, segment reductions, gathers and OneHot."""

import math
import operator
from dataclasses import dataclass
from functools import partial

import ml_dtypes
import numpy as np

from oracles import Rejected, oracle, same_bits
from oracles.operands import pick

HALVES = [np.float16, ml_dtypes.bfloat16]
FLOATS = [np.float32, np.float32, np.float64, *HALVES]
INTEGERS = [np.int32, np.int64, np.int8, np.int16, np.uint8, np.uint16, np.uint32, np.uint64]
REALS = 2 * FLOATS + INTEGERS
NUMBERS = [*REALS, np.complex64, np.complex128]
EVERYTHING = [*NUMBERS, np.bool_]
EXACT = {np.add: operator.add, np.subtract: operator.sub, np.multiply: operator.mul}
GROUP = 128  # A call with no more updates than this combines them in input order, in at least float32.


@dataclass
class Bounded:
    """Float totals whose order graphop chooses: they must round from within `slack` of the `exact` ones."""

    exact: np.ndarray
    slack: np.ndarray
    dtype: np.dtype


def bounded(compute, terms):
    """`compute` takes a function to apply to each float input. It runs on them in float64, and on their magnitudes."""
    wide = np.complex128 if terms.dtype.kind == "c" else np.float64
    exact = compute(lambda floats: floats.astype(wide))
    magnitudes = compute(lambda floats: np.abs(np.nan_to_num(floats.astype(wide), posinf=0, neginf=0)).astype(wide))
    is_double = terms.dtype in (np.float64, np.complex128)
    return Bounded(exact, np.abs(magnitudes) * (1e-9 if is_double else 1e-5), terms.dtype)


def has_free_order(terms, count):
    return count > GROUP and terms.dtype in [*FLOATS, np.complex64, np.complex128]


def within_bounds(found, expected):
    if not isinstance(expected, Bounded):
        return same_bits(found, expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.exact.shape)
    for part in [np.real, np.imag] if found.dtype.kind == "c" else [np.asarray]:
        exact, dtype = part(expected.exact), part(found).dtype
        slack = np.where(np.isfinite(exact), expected.slack, 0)
        with np.errstate(all="ignore"):
            low, high = ((exact + sign * slack).astype(dtype) for sign in (-1, 1))
            assert np.where(np.isnan(exact), np.isnan(part(found)), (low <= part(found)) & (part(found) <= high)).all()


total_oracle = partial(oracle, compare=within_bounds, tensorflow=within_bounds)


def random_shape(rng, size, rank):
    """About `size` elements, shared unevenly among the axes."""
    shares = rng.dirichlet(np.full(rank, 0.6)) if rank else []
    return tuple(round(size**share) for share in shares)


def random_count(rng, number):
    return np.array(number, pick(rng, [np.int32, np.int64]))


def random_values(rng, shape, dtype):
    if np.issubdtype(dtype, np.integer):
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    values = np.array(rng.standard_normal(shape, np.float32))
    if dtype == np.bool_:
        return np.array(values > 1)
    if np.issubdtype(dtype, np.complexfloating):
        return np.array(values + 1j * rng.standard_normal(shape), dtype)
    if rng.random() < 0.3 and values.size:
        specials = pick(rng, [[0.0, -0.0], [0.0, -0.0, np.inf, -np.inf], [np.nan, 1e-40]])
        places = rng.integers(values.size, size=values.size // pick(rng, [1, 100]) + 1)
        values.flat[places] = rng.choice(specials, len(places))
    return np.array(values * np.float64(1.1), dtype)


def random_rows(rng, shape, limit):
    """Even, skewed or sorted indices below `limit`."""
    style = pick(rng, ["even", "even", "skewed", "sorted"])
    places = rng.random(math.prod(shape)) ** (12 if style == "skewed" else 1)
    return (limit * (np.sort(places) if style == "sorted" else places)).astype(np.int64).reshape(shape)


def as_indices(rng, indices):
    low, high = indices.min(initial=0), indices.max(initial=0)
    fitting = [dtype for dtype in INTEGERS if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max]
    return np.array(indices, pick(rng, fitting if rng.random() < 0.25 else fitting[:2]), order="C")


def spoiled(rng, indices, bad_values):
    return np.where(rng.random(indices.shape) < pick(rng, [0.001, 0.4]), rng.choice(bad_values, indices.shape), indices)


def random_coordinates(rng, batch, limits):
    """Returns the indices, their row numbers and the attrs, which sometimes ask to ignore bad indices."""
    rows = random_rows(rng, batch, math.prod(limits))
    indices = np.transpose(np.unravel_index(rows.ravel(), limits) if limits else []).reshape(*batch, len(limits))
    if limits and rng.random() < 0.25:
        return as_indices(rng, spoiled(rng, indices, [-1, max(limits)])), rows, {"bad_indices_policy": "IGNORE"}
    return as_indices(rng, indices), rows, {}


def random_updates(rng, rows, slice_shape, dtype, ufunc):
    """Slices that stay within a quarter of an integer dtype's range when they are combined."""
    shape = rows.shape + slice_shape
    if not np.issubdtype(dtype, np.integer) or ufunc not in EXACT:
        values = random_values(rng, shape, dtype)
        return np.array(1 + values / 64, dtype) if ufunc is np.multiply else values
    is_signed = np.issubdtype(dtype, np.signedinteger)
    if ufunc is np.multiply:
        values = np.array(rng.choice([1, -1] if is_signed else [1], shape), dtype)
        values.flat[rng.integers(values.size, size=3) if values.size else []] *= dtype(pick(rng, [0, 2, 3]))
        return values
    most = np.iinfo(dtype).max // 4 // int(np.bincount(rows.ravel().clip(0), minlength=1).max(initial=1))
    if most > 0:
        return rng.integers(-most if is_signed else 0, most, shape, dtype, endpoint=True)
    values = np.zeros(shape, dtype)
    values.flat[rng.integers(values.size, size=30) if values.size else []] = 1
    return values


def random_layout(rng, size):
    """The number of updates, the shape of each, and the number of rows that they go to."""
    width = max(min(size, pick(rng, [1, 1, 1, 2, 3, 8, 32, 100, 1500, size // 5])), 1) * int(rng.random() > 0.02)
    count = size // max(width, 1)
    slice_shape = () if width == 1 and rng.random() < 0.8 else random_shape(rng, width, rng.integers(1, 3))
    row_count = int(pick(rng, [count ** rng.random(), count, min(count * 100, 2**18 // max(width, 1))])) + 1
    return count, slice_shape, row_count


def check_overflow(ufunc, totals, cells, values):
    bounds = np.abs(totals.astype(np.float64))
    (np.multiply if ufunc is np.multiply else np.add).at(bounds, cells, np.abs(values.astype(np.float64)).clip(min=1))
    info = np.iinfo(totals.dtype)
    at_risk = (bounds[cells] > info.max / 2) | (ufunc is np.subtract and info.min == 0)
    at_risk &= values != (ufunc is np.multiply)
    running = {}
    for cell, value in zip(cells[at_risk].tolist(), values[at_risk].tolist(), strict=True):
        running[cell] = EXACT[ufunc](running.get(cell, int(totals[cell])), value)
        if not info.min <= running[cell] <= info.max:
            raise Rejected("overflow")


def scattered(ufunc, start, rows, updates, is_bad, tie="first"):
    """Combines slices into the rows of `start`, in order, skipping negative rows. 16-bit floats come back widened."""
    width = start.shape[1]
    dtype = np.float32 if start.dtype in HALVES and ufunc else start.dtype
    totals = start.astype(dtype).ravel()
    # Only an overflow that comes before the first bad index is reported in its place.
    is_kept = (rows.ravel() >= 0) & ~np.logical_or.accumulate(np.ravel(is_bad))
    cells = (rows.ravel()[is_kept, None].astype(np.int64) * width + np.arange(width)).ravel()
    values = updates.reshape(rows.size, width)[is_kept].astype(dtype).ravel()
    if ufunc in EXACT and np.issubdtype(dtype, np.integer):
        check_overflow(ufunc, totals, cells, values)
    if np.any(is_bad):
        raise Rejected("index_out_of_range")
    before = totals.copy()
    with np.errstate(all="ignore"):
        ufunc.at(totals, cells, values) if ufunc else np.put(totals, cells, values)
    if ufunc in (np.minimum, np.maximum):
        cells, values = np.concatenate([np.arange(totals.size), cells]), np.concatenate([before, values])
        zeros = np.flatnonzero((values == 0) & (totals[cells] == 0))[:: -1 if tie == "first" else 1]
        totals[cells[zeros]] = values[zeros]
    return totals.reshape(start.shape)


def rounded(totals, dtype, shape):
    with np.errstate(all="ignore"):
        return totals.astype(dtype).reshape(shape)


def as_table(array, leading_axes):
    return array.reshape(math.prod(array.shape[:leading_axes]), math.prod(array.shape[leading_axes:]))


def flat_rows(indices, shape):
    """The row that each vector of coordinates names, or -1."""
    limits = np.array(shape[: indices.shape[-1]], np.int64)
    strides = np.array([math.prod(limits[axis + 1 :]) for axis in range(len(limits))], np.int64)
    return np.where(((indices >= 0) & (indices < limits)).all(-1), (indices.astype(np.int64) * strides).sum(-1), -1)


def bincount_call(rng, size, is_dense=False):
    shape = random_shape(rng, size, pick(rng, [0, 1, 1, 2, 2, 2] if is_dense else [0, 1, 1, 1, 1, 2, 3]))
    _, _, bins = random_layout(rng, shape[-1] if is_dense and shape else size)
    bins = min(bins, 2**22 // max(math.prod(shape[:-1]), 1)) * int(rng.random() > 0.02)
    values = random_rows(rng, shape, bins * pick(rng, [1, 1, 1.5]))
    dtype = pick(rng, [np.float32, np.float64, np.int32, np.int64])
    weights = random_updates(rng, values, (), pick(rng, [dtype, dtype, pick(rng, REALS)]), np.add)
    weights = pick(rng, [None, np.zeros(0, dtype), weights, weights])
    attrs = {"binary_output": bool(rng.random() < 0.25)} if is_dense else {}
    return [as_indices(rng, values), random_count(rng, bins), weights], attrs


@total_oracle("DenseBincount", partial(bincount_call, is_dense=True))
def dense_bincount(input, size, weights=None, binary_output=False):
    if weights is not None and has_free_order(weights, weights.size) and not binary_output:
        return bounded(lambda convert: bincount_in_order(input, size, convert(weights), False), weights)
    return bincount_in_order(input, size, weights, binary_output)


def bincount_in_order(input, size, weights, binary_output):
    dtype = np.int64 if weights is None else weights.dtype
    values = np.atleast_2d(np.minimum(input, 2**63 - 1) if input.dtype == np.uint64 else input).astype(np.int64)
    rows = np.where((values >= 0) & (values < size), values + int(size) * np.arange(len(values))[:, None], -1)
    if weights is None or weights.size == 0 or binary_output:
        weights = np.ones(values.shape, np.int64)
    totals = scattered(np.add, np.zeros((len(values) * int(size), 1), weights.dtype), rows, weights, values < 0)
    return rounded(totals > 0 if binary_output else totals, dtype, (*input.shape[:-1], int(size)))


@total_oracle("Bincount", bincount_call)
def bincount(arr, size, weights=None):
    if weights is not None and weights.size and weights.ndim != 1 and weights.shape != arr.shape:
        raise Rejected("shape_mismatch")
    return dense_bincount(arr.ravel(), size, weights)


def sparse_to_dense_call(rng, size):
    shape = random_shape(rng, size, rng.integers(1, 5))
    cells, dtype, validates = math.prod(shape), pick(rng, EVERYTHING), bool(rng.random() < 0.6)
    rows = random_rows(rng, (int(cells ** pick(rng, [0.5, 0.9, 1])),), cells)
    indices = np.stack(np.unravel_index(np.unique(rows) if validates else rows, shape), axis=-1)
    if len(shape) == 1 and rng.random() < 0.7:
        indices = indices.reshape(() if len(indices) == 1 else -1)
    values = random_values(rng, pick(rng, [(), indices.shape[:1], indices.shape[:1]]), dtype)
    default = pick(rng, [None, np.zeros((), dtype), random_values(rng, (), dtype)])
    index_type = pick(rng, [np.int32, np.int64])
    indices = indices.astype(index_type) if rng.random() < 0.8 else as_indices(rng, indices)
    return [indices, np.array(shape, index_type), values, default], {"validate_indices": validates}


@oracle("SparseToDense", sparse_to_dense_call)
def sparse_to_dense(sparse_indices, output_shape, sparse_values, default_value=None, validate_indices=True):
    rows = flat_rows(sparse_indices.reshape(-1, len(output_shape)), output_shape)
    steps = np.diff(rows, prepend=-1) if validate_indices else np.ones_like(rows)
    for fault in np.flatnonzero((rows < 0) | (steps <= 0))[:1]:
        if rows[fault] < 0:
            raise Rejected("index_out_of_range")
        raise Rejected("unsorted_indices" if steps[fault] else "repeated_index")
    dense = np.full(output_shape, 0 if default_value is None else default_value, sparse_values.dtype)
    np.put(dense, rows, sparse_values)
    return dense


def tensor_scatter_call(rng, size, ufunc, dtypes):
    count, slice_shape, row_count = random_layout(rng, size)
    limits, dtype = random_shape(rng, row_count, pick(rng, [1, 1, 2, 3, 4])), pick(rng, dtypes)
    indices, rows, attrs = random_coordinates(rng, random_shape(rng, count, rng.integers(1, 3)), limits)
    tensor = random_values(rng, limits + slice_shape, dtype)
    if ufunc in EXACT and np.issubdtype(dtype, np.integer):
        tensor = tensor // 8 + dtype(np.iinfo(dtype).max // 2)
    return [tensor, indices, random_updates(rng, rows, slice_shape, dtype, ufunc)], attrs


def tensor_scatter(ufunc, tensor, indices, updates, bad_indices_policy=""):
    if ufunc in (np.add, np.subtract) and has_free_order(updates, math.prod(indices.shape[:-1])):
        updates = -updates if ufunc is np.subtract else updates
        return bounded(
            lambda convert: scatter_in_order(np.add, convert(tensor), indices, convert(updates), bad_indices_policy),
            updates,
        )
    return scatter_in_order(ufunc, tensor, indices, updates, bad_indices_policy)


def scatter_in_order(ufunc, tensor, indices, updates, bad_indices_policy):
    rows = flat_rows(indices, tensor.shape)
    is_bad = (rows < 0) & (bad_indices_policy != "IGNORE")
    totals = scattered(ufunc, as_table(tensor, indices.shape[-1]), rows, updates, is_bad)
    return rounded(totals, tensor.dtype, tensor.shape)


for name, ufunc, dtypes in [
    ("Update", None, EVERYTHING),
    ("Add", np.add, NUMBERS),
    ("Sub", np.subtract, NUMBERS),
    ("Min", np.minimum, REALS),
    ("Max", np.maximum, REALS),
]:
    call = partial(tensor_scatter_call, ufunc=ufunc, dtypes=dtypes)
    total_oracle(f"TensorScatter{name}", call)(partial(tensor_scatter, ufunc))


def scatter_nd_call(rng, size):
    (tensor, indices, updates), attrs = tensor_scatter_call(rng, size, np.add, EVERYTHING)
    return [indices, updates, np.array(tensor.shape, np.int64 if indices.itemsize == 8 else np.int32)], attrs


@total_oracle("ScatterNd", scatter_nd_call)
def scatter_nd(indices, updates, shape, bad_indices_policy=""):
    return tensor_scatter(np.add, np.zeros(shape, updates.dtype), indices, updates, bad_indices_policy)


def segment_call(rng, size, ufunc, dtypes):
    count, slice_shape, segments = random_layout(rng, size)
    ids = random_rows(rng, random_shape(rng, count, pick(rng, [0, 1, 1, 1, 1, 1, 1, 2, 3])), segments)
    data = random_updates(rng, ids, slice_shape, pick(rng, dtypes), ufunc)
    ids = spoiled(rng, ids, [-1, -7]) if rng.random() < 0.3 else ids
    return [data, as_indices(rng, ids), random_count(rng, segments)], {}


def segments_in_order(ufunc, data, segment_ids, num_segments, averages):
    is_integer = np.issubdtype(data.dtype, np.integer)
    first = empty = ufunc.identity
    if first is None:
        info = np.iinfo(data.dtype) if is_integer else ml_dtypes.finfo(data.dtype)
        empty = info.min if ufunc is np.maximum else info.max
        first = empty if is_integer else np.copysign(np.inf, float(empty))
    ids = segment_ids.astype(np.int64)
    start = np.full((int(num_segments), math.prod(data.shape[ids.ndim :])), first, data.dtype)
    totals = scattered(ufunc, start, ids, data, ids >= num_segments, tie="last")
    counts = np.bincount(ids[ids >= 0], minlength=len(totals))
    totals[counts == 0] = empty
    if averages:
        totals /= counts.clip(min=1).astype(totals.dtype)[:, None]
    return rounded(totals, data.dtype, (len(totals), *data.shape[ids.ndim :]))


def segment_reduce(ufunc, data, segment_ids, num_segments, averages=False):
    reduce = partial(segments_in_order, ufunc, segment_ids=segment_ids, num_segments=num_segments, averages=averages)
    if ufunc in EXACT and has_free_order(data, segment_ids.size):
        return bounded(lambda convert: reduce(convert(data)), data)
    return reduce(data)


for name, ufunc, dtypes in [
    ("Sum", np.add, NUMBERS),
    ("Prod", np.multiply, REALS),
    ("Min", np.minimum, REALS),
    ("Max", np.maximum, REALS),
    ("Mean", np.add, FLOATS),
]:
    call = partial(segment_call, ufunc=ufunc, dtypes=dtypes)
    total_oracle(f"UnsortedSegment{name}", call)(partial(segment_reduce, ufunc, averages=name == "Mean"))


def gather_call(rng, size):
    count, slice_shape, limit = random_layout(rng, size)
    batch_dims, outer_rank = pick(rng, [0, 0, 0, 1, 2]), pick(rng, [0, 0, 1, 2])
    shape = random_shape(rng, count, batch_dims + outer_rank + pick(rng, [0, 1, 1, 1, 2]))
    axis = batch_dims + outer_rank
    limit = limit // max(math.prod(shape[:axis]), 1) + 2
    params = random_values(rng, (*shape[:axis], limit, *slice_shape), pick(rng, EVERYTHING))
    indices = as_indices(rng, random_rows(rng, shape[:batch_dims] + shape[axis:], limit))
    axes = [random_count(rng, axis), random_count(rng, axis - params.ndim)] + [None] * (outer_rank == 0)
    if batch_dims < indices.ndim and rng.random() < 0.2:
        batch_dims -= indices.ndim
    return [params, indices, pick(rng, axes)], {"batch_dims": batch_dims}


@oracle("GatherV2", gather_call)
def gather(params, indices, axis=None, batch_dims=0):
    batch_dims = len(indices.shape[:batch_dims])
    axis = batch_dims if axis is None else int(axis) % params.ndim
    if np.any((indices < 0) | (indices.astype(np.int64) >= params.shape[axis])):
        raise Rejected("index_out_of_range")
    before, after = params.shape[:axis], params.shape[axis + 1 :]
    picks = as_table(indices, batch_dims)
    table = params.reshape(len(picks), math.prod(before[batch_dims:]), params.shape[axis], math.prod(after))
    picked = table[np.arange(len(picks))[:, None], :, picks].swapaxes(1, 2)
    return picked.reshape(before + indices.shape[batch_dims:] + after)


def gather_nd_call(rng, size):
    count, slice_shape, row_count = random_layout(rng, size)
    limits = random_shape(rng, row_count, pick(rng, [0, 1, 1, 2, 2, 3, 4]))
    indices, _, attrs = random_coordinates(rng, random_shape(rng, count, pick(rng, [0, 1, 1, 1, 2])), limits)
    return [random_values(rng, limits + slice_shape, pick(rng, EVERYTHING)), indices], attrs


@oracle("GatherNd", gather_nd_call)
def gather_nd(params, indices, bad_indices_policy=""):
    rows = flat_rows(indices, params.shape)
    if np.any(rows < 0) and bad_indices_policy != "IGNORE":
        raise Rejected("index_out_of_range")
    table = as_table(params, indices.shape[-1])
    table = np.concatenate([table, np.zeros((1, table.shape[1]), table.dtype)])
    return table[rows].reshape(rows.shape + params.shape[indices.shape[-1] :])


def one_hot_call(rng, size):
    depth, *shape = random_shape(rng, size, rng.integers(1, 5))
    indices = rng.integers(-1, depth + 1, shape).astype(pick(rng, [np.int32, np.int64, *INTEGERS]))
    dtype = pick(rng, EVERYTHING)
    on, off = random_values(rng, (), dtype), pick(rng, [np.zeros((), dtype), random_values(rng, (), dtype)])
    return [indices, random_count(rng, depth), on, off], {"axis": int(rng.integers(-1, len(shape) + 1))}


@oracle("OneHot", one_hot_call)
def one_hot(indices, depth, on_value, off_value, axis=-1):
    return np.moveaxis(np.where(indices[..., None] == np.arange(depth), on_value, off_value), -1, axis)
