"""NumPy's reductions, scans, sorts and counts, in terms of ops."""

from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from graphop.frontends.numpy.control import trace_repeat
from graphop.frontends.numpy.dispatch import FUNCTIONS, implements
from graphop.frontends.numpy.functions import copy, ravel, reshape
from graphop.frontends.numpy.trace import current, untraceable
from graphop.frontends.numpy.values import (
    call,
    checked,
    common_dtype,
    natural,
    operand,
    own_dtype,
    tensor_of,
    wrap,
)


def _axes(axis: Any) -> Any:
    return None if axis is None else list(map(int, axis)) if isinstance(axis, tuple | list) else int(axis)


def _reduce(op: str, a: Any, axis: Any, keepdims: bool, **attrs: Any) -> Any:
    return call(op, a, _axes(axis) if a.ndim else None, keep_dims=bool(keepdims), **attrs)


def _total_dtype(a: Any, dtype: Any) -> Any:
    return np.zeros(1, own_dtype(a)).sum(dtype=dtype).dtype


def _total(op: str, a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return _reduce(op, tensor_of(a, _total_dtype(a, dtype)), axis, keepdims)


def _floats(a: Any, dtype: Any = None) -> Any:
    return tensor_of(a, dtype or (np.float64 if own_dtype(a).kind in "biu" else None))


def _extreme(op: str, on_bools: str, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    a = tensor_of(a)
    result = _reduce(on_bools if a.dtype == bool else op, a, axis, keepdims)
    for place in range(a.ndim) if axis is None or not a.ndim else normalize_axis_tuple(axis, a.ndim):
        if not current().keeps_positive(a.type.shape[place]):  # Of nothing, the op gives a bound and NumPy an error.
            result = checked(result, a.shape[place], f"size_for_{op.lower()}", "(0, inf)")
    return result


def _truth(op: str, a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _reduce(op, tensor_of(a, bool), axis, keepdims)


def _spread(op: str, a: Any, axis: Any = None, dtype: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    return _reduce(op, _floats(a, dtype), axis, keepdims, ddof=ddof)


def _position(op: str, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    axis = axis if np.ndim(a) else None
    found = call(op, ravel(a), 0) if axis is None else call(op, tensor_of(a), int(axis))
    axes = tuple(range(np.ndim(a))) if axis is None else axis
    return natural(np.expand_dims(found, axes) if keepdims else found)


def _scan(op: str, a: Any, axis: int | None = None, dtype: Any = None) -> Any:
    return call(
        op, tensor_of(ravel(a) if axis is None or not np.ndim(a) else a, _total_dtype(a, dtype)), int(axis or 0)
    )


FUNCTIONS |= {np.sum: partial(_total, "Sum"), np.prod: partial(_total, "Prod")}
FUNCTIONS |= dict.fromkeys([np.max, np.amax], partial(_extreme, "Max", "Any"))
FUNCTIONS |= dict.fromkeys([np.min, np.amin], partial(_extreme, "Min", "All"))
FUNCTIONS |= {np.any: partial(_truth, "Any"), np.all: partial(_truth, "All")}
FUNCTIONS |= {np.var: partial(_spread, "Var"), np.std: partial(_spread, "Std")}
FUNCTIONS |= {np.argmax: partial(_position, "ArgMax"), np.argmin: partial(_position, "ArgMin")}
FUNCTIONS |= {np.cumsum: partial(_scan, "Cumsum"), np.cumprod: partial(_scan, "Cumprod")}
FUNCTIONS[np.mean] = lambda a, axis=None, dtype=None, *, keepdims=False: _reduce(
    "Mean", _floats(a, dtype), axis, keepdims
)
FUNCTIONS[np.median] = lambda a, axis=None, *, keepdims=False: _reduce("Median", _floats(a), axis, keepdims)
FUNCTIONS[np.ptp] = lambda a, axis=None: np.max(a, axis) - np.min(a, axis)
FUNCTIONS[np.count_nonzero] = lambda a, axis=None, *, keepdims=False: np.sum(
    tensor_of(a, bool), axis, keepdims=keepdims
)
FUNCTIONS[np.nansum] = lambda a, axis=None: np.sum(np.where(np.isnan(a), own_dtype(a).type(0), a), axis)

# For `ufunc.reduce` and `ufunc.accumulate`.
REDUCTIONS: dict[str, Any] = {"add": np.sum, "multiply": np.prod, "maximum": np.max, "minimum": np.min}
REDUCTIONS |= {"logical_and": np.all, "logical_or": np.any}
REDUCTIONS["logaddexp"] = lambda a, axis, keepdims=False: _reduce("LogSumExp", _floats(a), axis, keepdims)


def _running(ufunc: np.ufunc, a: Any, axis: int) -> Any:
    """Each round doubles the stretch that an element has seen."""
    a = tensor_of(a)
    places = FUNCTIONS[np.arange](a.shape[axis])
    rounds = np.searchsorted(2 ** np.arange(63), tensor_of(a.shape[axis]))

    def step(level: Any, best: Any) -> Any:
        return ufunc(best, np.take(best, natural(np.maximum(places - (1 << level), 0)), axis))

    return trace_repeat(rounds, step, a, None, False)


SCANS: dict[str, Any] = {"add": np.cumsum, "multiply": np.cumprod}
SCANS |= {"maximum": partial(_running, np.maximum), "minimum": partial(_running, np.minimum)}


@implements(np.nanmean)
def nanmean(a: Any, axis: Any = None) -> Any:
    a = _floats(a)
    return (np.nansum(a, axis) / np.sum(~np.isnan(a), axis)).astype(a.dtype)


@implements(np.average)
def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return np.mean(a, axis)
    dtype = np.result_type(_floats(a).dtype, own_dtype(weights))
    a, weights = tensor_of(a, dtype), tensor_of(weights, dtype)
    if weights.ndim != a.ndim:
        weights = np.moveaxis(weights[(*[None] * (a.ndim - 1), ...)], -1, axis)
    return np.sum(a * weights, axis) / np.sum(weights, axis)


@implements(np.quantile)
def quantile(a: Any, q: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    example = 0.5 if isinstance(q, int | float) or getattr(q, "is_python", False) else np.zeros(1, own_dtype(q))
    values = tensor_of(a, np.quantile(np.zeros(1, _floats(a).dtype), example).dtype)
    return call("Quantile", values, operand(q, np.float64, True), _axes(axis), keep_dims=bool(keepdims))


FUNCTIONS[np.percentile] = lambda a, q, axis=None, *, keepdims=False: quantile(
    a, (tensor_of(q) if np.ndim(q) else q) / 100, axis, keepdims=keepdims
)


@implements(np.cov)
def cov(m: Any, y: Any = None, *, ddof: int = 1) -> Any:
    rows = np.vstack([tensor_of(each, np.float64) for each in ([m] if y is None else [m, y])])
    rows = rows - rows.mean(1, keepdims=True)
    matrix = rows @ rows.T / (rows.shape[1] - ddof)
    return matrix[0, 0] if rows.shape[0] == 1 else matrix


@implements(np.corrcoef)
def corrcoef(x: Any, y: Any = None) -> Any:
    matrix = cov(x, y)
    deviations = np.sqrt(np.diagonal(matrix)) if matrix.ndim else None
    return matrix / matrix if deviations is None else np.clip(matrix / deviations[:, None] / deviations, -1, 1)


@implements(np.sort)
def sort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Any:
    a = ravel(a) if axis is None else tensor_of(a)
    return call("Sort", tensor_of(a, np.uint8 if a.dtype == bool else None), axis).astype(a.dtype)


@implements(np.argsort)
def argsort(a: Any, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None) -> Any:
    return natural(call("ArgSort", ravel(a) if axis is None else tensor_of(a), axis))


@implements(np.searchsorted)
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    dtype, op = np.result_type(own_dtype(a), own_dtype(v)), {"left": "LowerBound", "right": "UpperBound"}[side]
    dtype = np.promote_types(dtype, np.uint8) if dtype.kind == "b" else dtype
    found = call(op, tensor_of(a, dtype), ravel(tensor_of(v, dtype)), out_type="int64")
    return natural(copy(reshape(found, np.shape(v))))


@implements(np.digitize)
def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    bins = tensor_of(bins)
    falls = np.any(bins[-1:] < bins[:1])
    rising = np.where(falls, bins[::-1], bins)
    found = searchsorted(rising, x, "left" if right else "right")
    found = np.where(falls, bins.size - found, found)
    return natural(checked(found, -np.sum(rising[1:] < rising[:-1]), "bins_in_order", "[0, inf)"))


@implements(np.isin)
def isin(element: Any, test_elements: Any) -> Any:
    element, tests = tensor_of(element), sort(test_elements, None)
    return (searchsorted(tests, element) < searchsorted(tests, element, "right")) & (element == element)


@implements(np.interp)
def interp(x: Any, xp: Any, fp: Any) -> Any:
    x, xp, fp = (tensor_of(each, np.float64) for each in (x, xp, fp))
    right = natural(np.minimum(searchsorted(xp, x, "right"), xp.shape[0] - 1))
    left = natural(np.maximum(right - 1, 0))
    inside = (fp[right] - fp[left]) / (xp[right] - xp[left]) * (x - xp[left]) + fp[left]
    return np.where(x >= xp[-1], fp[-1], np.where(x < xp[0], fp[0], np.where(x == xp[left], fp[left], inside)))


@implements(np.unique)
def unique(ar: Any, *, return_counts: bool = False) -> Any:
    """Equal values are next to each other once sorted, and NumPy takes all NaNs for one."""
    values = sort(ar, None)
    before = np.roll(values, 1)
    is_first = (values != before) & ~(np.isnan(values) & np.isnan(before)) | (_range(values) == 0)
    starts = np.flatnonzero(is_first)
    return (values[starts], np.diff(np.append(starts, values.size))) if return_counts else values[starts]


def _range(vector: Any) -> Any:
    return FUNCTIONS[np.arange](vector.shape[0])


@implements(np.bincount)
def bincount(x: Any, weights: Any = None, minlength: Any = 0) -> Any:
    x = tensor_of(x, np.int64 if own_dtype(x).kind == "b" else None)
    largest = tensor_of(_reduce("Max", x, None, False), np.int64)  # Of nothing, it is the least of its dtype.
    size = np.maximum(largest + (1 if x.dtype.kind == "i" else x.size > 0), minlength)
    return call("Bincount", x, size, None if weights is None else reshape(tensor_of(weights, np.float64), x.shape))


@implements(np.histogram)
def histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    if isinstance(bins, str):
        raise untraceable(f"bins={bins!r} cannot be traced", "give their number, or their edges")
    if not np.ndim(bins):
        a = tensor_of(a)
        low, high = range or (
            np.where(a.size > 0, _reduce(op, a, None, False), end) for end, op in enumerate(["Min", "Max"])
        )
        dtype, margin = common_dtype(low, high, _floats(a)), np.where(tensor_of(low) == high, 0.5, 0)
        bins = tensor_of(FUNCTIONS[np.linspace](low - margin, high + margin, bins + 1), dtype)
    edges = tensor_of(bins)
    node = current().recorder.call(
        "Histogram",
        tensor_of(a).expression,
        edges.expression,
        weights if weights is None else tensor_of(weights).expression,
    )
    counts = wrap(node)
    return counts / np.diff(edges).astype(float) / counts.sum() if density else counts, edges
