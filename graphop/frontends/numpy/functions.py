"""NumPy's functions, in terms of ops. Each has the parameters of NumPy's that it supports."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from graphop.frontends.numpy.dispatch import FUNCTIONS, constants_in, implements
from graphop.frontends.numpy.trace import current, untraceable
from graphop.frontends.numpy.values import (
    Tensor,
    View,
    call,
    checked,
    common_dtype,
    holds_tensors,
    is_known,
    natural,
    operand,
    operands,
    own_dtype,
    real_value,
    shape_operand,
    tensor_of,
    wrap,
)

# Making arrays


@implements(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    value = tensor_of(fill_value, dtype)
    if value.ndim:
        return call("BroadcastTo", value, shape_operand(shape))
    made = call("Fill", shape_operand(shape), value)
    if is_known([shape, value]):
        made = wrap(made.expression, known=lambda: np.full(real_value(shape), real_value(value)))
    return made


def _filled(number: int, shape: Any, dtype: Any = None) -> Any:
    return full(shape, number, dtype or np.float64)


@implements(np.full_like)
def full_like(a: Any, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    return full(np.shape(a) if shape is None else shape, fill_value, dtype or own_dtype(a))


def _filled_like(number: int, a: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    return full_like(a, number, dtype, shape=shape)


FUNCTIONS |= {np.zeros: partial(_filled, 0), np.empty: partial(_filled, 0), np.ones: partial(_filled, 1)}
FUNCTIONS |= {np.zeros_like: partial(_filled_like, 0), np.ones_like: partial(_filled_like, 1)}
FUNCTIONS[np.empty_like] = FUNCTIONS[np.zeros_like]


@implements(np.asarray, np.asanyarray)
def asarray(a: Any, dtype: Any = None) -> Any:
    return tensor_of(a, dtype)


@implements(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    a = np.atleast_1d(tensor_of(a, dtype))
    return copy(a).share_memory(a)


def copy(a: Any, dtype: Any = None) -> Any:
    source = tensor_of(a, dtype)
    made = wrap(source.expression, known=source.known if is_known(source) else None)
    made.is_natural = source.is_natural
    return made


@implements(np.array)
def array(a: Any, dtype: Any = None, **keywords: Any) -> Any:
    if keywords not in ({}, {"copy": True}):
        raise untraceable(f"np.array with {', '.join(keywords)} cannot be traced", "use np.asarray or np.atleast_2d")
    return copy(a, dtype)


FUNCTIONS[np.copy] = lambda a: array(a)


@implements(np.arange)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> Any:
    start, stop = (0, start) if stop is None else (start, stop)
    if (
        not holds_tensors([start, stop, step])
        or own_dtype(start).kind + own_dtype(stop).kind + own_dtype(step).kind != "iii"
    ):
        return tensor_of(np.arange(*real_value([start, stop, step]), dtype=dtype))
    first, last, stride = (tensor_of(each, np.int64) for each in (start, stop, step))
    if type(step) is not int:  # A range that runs the wrong way is empty.
        last = np.where(stride > 0, np.maximum(first, last), np.minimum(first, last))
    elif not (type(start) is int and start == 0 and step > 0 and last.is_natural):
        last = (np.maximum if step > 0 else np.minimum)(last, start)
    made = call("Range", *operands([start, last, step], np.int64))
    if is_known([start, stop, step]):
        made = wrap(made.expression, known=lambda: np.arange(*real_value([start, stop, step])))
    made.is_natural = type(start) is int and type(step) is int and start >= 0 and step > 0
    return tensor_of(made, dtype)


@implements(np.linspace)
def linspace(start: Any, stop: Any, num: Any = 50, endpoint: bool = True) -> Any:
    if not holds_tensors([start, stop, num]):
        return tensor_of(np.linspace(start, stop, num, endpoint))
    if np.ndim(start) or np.ndim(stop):
        raise untraceable("np.linspace of arrays cannot be traced", "use np.arange and broadcasting")
    dtype, steps = common_dtype(start, stop, 1.0), arange(num)
    start, stop = tensor_of(start, dtype), tensor_of(stop, dtype)
    points = steps.astype(dtype) * ((stop - start) / np.maximum(num - endpoint, 1).astype(dtype)) + start
    return np.where((steps == num - 1) & (steps > 0), stop, points) if endpoint else points


@implements(np.eye, np.identity)
def eye(n: Any, *, dtype: Any = float) -> Any:
    return (arange(n)[:, None] == arange(n)).astype(dtype)


# Shapes

FUNCTIONS[np.shape] = lambda a: tuple(tensor_of(a).sizes)
FUNCTIONS[np.ndim] = lambda a: tensor_of(a).ndim
FUNCTIONS[np.result_type] = lambda *given: np.result_type(
    *(
        common_dtype(each)
        if isinstance(each, Tensor) and not each.is_python
        else each.dtype.type(0).item()
        if isinstance(each, Tensor)
        else each
        for each in given
    )
)
FUNCTIONS[np.isscalar] = lambda a: tensor_of(a).ndim == 0


@implements(np.size)
def size(a: Any, axis: int | None = None) -> Any:
    sizes = tensor_of(a).sizes
    return reduce(operator.mul, sizes[1:], sizes[0]) if axis is None and sizes else 1 if axis is None else sizes[axis]


@implements(np.reshape)
def reshape(a: Any, shape: Any) -> Any:
    a = tensor_of(a)
    made = call("Reshape", a, shape_operand(shape))
    if made.type.shape == a.type.shape and None not in made.type.shape:
        return a[...] if a.ndim else a
    made.is_natural = a.is_natural
    return made.share_memory(a)


@implements(np.ravel)
def ravel(a: Any) -> Any:
    return copy(a).share_memory(tensor_of(a)) if np.ndim(a) == 1 else reshape(a, -1)


def _view(a: Any, read: Callable[[Any], Any], undo: Callable[[Any], Any]) -> Any:
    return read(a).share_memory(a, View(a, lambda: read(a), lambda value: a.assign(undo(value))))


@implements(np.transpose)
def transpose(a: Any, axes: Any = None) -> Any:
    a = tensor_of(a)
    order = list(range(a.ndim))[::-1] if axes is None else list(normalize_axis_tuple(axes, a.ndim))

    def read(base: Any) -> Any:
        return wrap(current().recorder.pick(base.expression, "T")) if axes is None else call("Transpose", base, order)

    return _view(a, read, lambda value: call("Transpose", value, np.argsort(order).tolist())) if a.ndim > 1 else a


@implements(np.moveaxis)
def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    return transpose(a, _axes_after(np.moveaxis, a, source, destination))


@implements(np.swapaxes)
def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    return transpose(a, _axes_after(np.swapaxes, a, axis1, axis2))


def _axes_after(move: Callable[..., Any], a: Any, *axes: Any) -> tuple[int, ...]:
    """Each axis of an empty array is as long as its number."""
    return tuple(move(np.empty(range(np.ndim(a))), *axes).shape)


@implements(np.expand_dims)
def expand_dims(a: Any, axis: Any) -> Any:
    rank = np.ndim(a) + np.size(axis)
    added = normalize_axis_tuple(axis, rank)
    return tensor_of(a)[tuple(None if place in added else slice(None) for place in range(rank))]


@implements(np.squeeze)
def squeeze(a: Any, axis: Any = None) -> Any:
    a = tensor_of(a)
    axes = (
        [place for place, each in enumerate(a.shape) if each == 1]
        if axis is None
        else normalize_axis_tuple(axis, a.ndim)
    )
    return _view(a, partial(call, "Squeeze", axis=list(axes)), partial(expand_dims, axis=axes)) if axes else a


FUNCTIONS[np.atleast_1d] = lambda a: tensor_of(a)[(*[None] * (1 - np.ndim(a)), ...)]
FUNCTIONS[np.atleast_2d] = lambda a: tensor_of(a)[(*[None] * (2 - np.ndim(a)), ...)]


@implements(np.broadcast_to)
def broadcast_to(array: Any, shape: Any) -> Any:
    def refuse(_: Any) -> Any:
        raise untraceable("the result of np.broadcast_to is read-only", "write to a copy")

    return _view(tensor_of(array), lambda base: call("BroadcastTo", base, shape_operand(shape)), refuse)


@implements(np.broadcast_arrays)
def broadcast_arrays(*arrays: Any) -> tuple[Any, ...]:
    tensors = list(map(tensor_of, arrays))
    if len({each.type.shape for each in tensors}) == 1:
        return tuple(tensors)
    shape = reduce(np.logical_or, tensors).shape
    return tuple(broadcast_to(each, shape) for each in tensors)


def _joined(arrays: Any) -> list[Any]:
    dtype = np.result_type(*map(own_dtype, arrays := list(arrays)))
    return [tensor_of(each, dtype) for each in arrays]


@implements(np.concatenate)
def concatenate(arrays: Any, axis: int | None = 0) -> Any:
    return call("ConcatV2", _joined(arrays if axis is not None else map(ravel, arrays)), axis or 0)


@implements(np.stack)
def stack(arrays: Any, axis: int = 0) -> Any:
    return call("Pack", _joined(arrays), axis=axis)


FUNCTIONS[np.append] = lambda arr, values, axis=None: concatenate([arr, values], axis)
FUNCTIONS[np.vstack] = lambda tup: concatenate([np.atleast_2d(tensor_of(each)) for each in tup])
FUNCTIONS[np.hstack] = lambda tup: concatenate(
    [np.atleast_1d(tensor_of(each)) for each in tup], int(np.ndim(tup[0]) > 1)
)
FUNCTIONS[np.column_stack] = lambda tup: concatenate(
    [each if np.ndim(each) > 1 else reshape(each, (-1, 1)) for each in tup], 1
)


@implements(np.meshgrid)
def meshgrid(*xi: Any, indexing: str = "xy") -> tuple[Any, ...]:
    axes = [{0: 1, 1: 0}.get(axis, axis) if indexing == "xy" and len(xi) > 1 else axis for axis in range(len(xi))]
    spread = (tuple(slice(None) if place == axis else None for place in range(len(xi))) for axis in axes)
    return tuple(map(copy, broadcast_arrays(*(ravel(each)[key] for each, key in zip(xi, spread, strict=True)))))


class Concatenator:
    """Stands in for `np.r_`."""

    def __getitem__(self, key: Any) -> Any:
        parts = key if type(key) is tuple else (key,)
        if is_known(parts):
            return constants_in(np.r_[real_value(parts)])
        if any(isinstance(each, slice | str) for each in parts):
            raise untraceable("np.r_ of slices or strings cannot be traced", "use np.concatenate")
        return concatenate([np.atleast_1d(tensor_of(each, common_dtype(*parts))) for each in parts])


@implements(np.split)
def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    before = [slice(None)] * normalize_axis_index(axis, ary.ndim)
    if np.ndim(indices_or_sections):
        bounds = [None, *indices_or_sections, None]
    else:
        length, rest = divmod(int(ary.shape[axis]), indices_or_sections)
        if rest:
            raise untraceable("the array does not split into equal parts", "pass the places to split at")
        bounds = [length * part for part in range(indices_or_sections + 1)]
    return [ary[(*before, slice(start, stop))] for start, stop in pairwise(bounds)]


@implements(np.flip)
def flip(m: Any, axis: Any = None) -> Any:
    axes = normalize_axis_tuple(range(np.ndim(m)) if axis is None else axis, np.ndim(m))
    return tensor_of(m)[tuple(slice(None, None, -1 if place in axes else None) for place in range(np.ndim(m)))]


@implements(np.roll)
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    if axis is None:
        return copy(reshape(roll(ravel(a), shift, 0), np.shape(a)))
    axes = np.ravel(axis).tolist()
    shifts = list(shift) if np.ndim(shift) else [shift] * len(axes)
    return call("Roll", tensor_of(a), shape_operand(shifts), axes * (len(shifts) // len(axes)))


@implements(np.tile)
def tile(a: Any, reps: Any) -> Any:
    counts = shape_operand(reps)
    a = tensor_of(a)[(*[None] * (len(counts) - np.ndim(a)), ...)]
    return call("Tile", a, [*[1] * (a.ndim - len(counts)), *counts])


@implements(np.repeat)
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Any:
    a, axis = (ravel(a), 0) if axis is None else (tensor_of(a), axis)
    counts = broadcast_to(tensor_of(repeats, np.int64), [a.shape[axis]])
    total = checked(np.sum(counts), np.sum(np.minimum(counts, 0)), "repeats", "[0, inf)")
    return take(a, np.searchsorted(np.cumsum(counts), arange(total), "right"), axis)


@implements(np.pad)
def pad(array: Any, pad_width: Any) -> Any:
    return call("Pad", tensor_of(array), np.broadcast_to(real_value(pad_width), (np.ndim(array), 2)).tolist())


# Choosing


@implements(np.where)
def where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return nonzero(condition)
    return call("SelectV2", operand(condition, bool, True), *operands(choices, common_dtype(*choices)))


@implements(np.argwhere)
def argwhere(a: Any) -> Any:
    return natural(call("Where", tensor_of(a, bool)))


@implements(np.nonzero)
def nonzero(a: Any) -> tuple[Any, ...]:
    found = argwhere(a)
    return tuple(found[:, axis] for axis in range(np.ndim(a)))


FUNCTIONS[np.flatnonzero] = lambda a: nonzero(ravel(a))[0]


@implements(np.select)
def select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    result = tensor_of(default, common_dtype(*choicelist, default))
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        result = where(condition, choice, result)
    return result


@implements(np.take)
def take(a: Any, indices: Any, axis: int | None = None) -> Any:
    a, axis = (ravel(a), 0) if axis is None else (tensor_of(a), normalize_axis_index(axis, np.ndim(a)))
    return copy(a[(*[slice(None)] * axis, tensor_of(indices, np.int64) if own_dtype(indices).kind == "b" else indices)])


@implements(np.take_along_axis)
def take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Any:
    arr, indices = (moveaxis(each, axis, -1) for each in (arr, indices))
    return copy(moveaxis(call("GatherV2", arr, indices, batch_dims=arr.ndim - 1), -1, axis))


@implements(np.clip)
def clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    a = copy(a, common_dtype(tensor_of(a), *(each for each in (low, high) if each is not None)))
    a = a if low is None else np.maximum(a, low)
    return a if high is None else np.minimum(a, high)


@implements(np.round, np.around)
def round(a: Any, decimals: int = 0) -> Any:
    a, scale = tensor_of(a), 10.0 ** abs(decimals)
    if decimals == 0 or (a.dtype.kind in "iu" and decimals > 0):
        return copy(a) if a.dtype.kind in "iu" else np.rint(a)
    return (np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale).astype(a.dtype)


@implements(np.nan_to_num)
def nan_to_num(x: Any, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Any:
    if (x := tensor_of(x)).dtype.kind != "f":
        return copy(x)
    top = float(np.finfo(x.dtype).max)
    finite = where(
        x == math.inf, top if posinf is None else posinf, where(x == -math.inf, -top if neginf is None else neginf, x)
    )
    return where(np.isnan(x), nan, finite)


@implements(np.isclose)
def isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Any:
    b = tensor_of(b, common_dtype(b, 1.0)) if not isinstance(b, float | int) else b
    return ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)


FUNCTIONS[np.allclose] = lambda a, b, rtol=1e-5, atol=1e-8: np.all(isclose(a, b, rtol, atol)).item()


@implements(np.diff)
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    a, before = tensor_of(a), [slice(None)] * normalize_axis_index(axis, np.ndim(a))
    if n and not (prepend is append is None):
        edge = [1 if place == len(before) else each for place, each in enumerate(a.shape)]
        parts = [each for each in (prepend, a, append) if each is not None]
        a = concatenate([each if np.ndim(each) else broadcast_to(each, edge) for each in parts], axis)
    for _ in range(n):
        a = (np.not_equal if a.dtype == bool else np.subtract)(a[(*before, slice(1, None))], a[(*before, slice(-1))])
    return a
