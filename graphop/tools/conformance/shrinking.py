"""Makes a failing call smaller and plainer. Hypothesis cannot, as it sees only the seed that the call was made from."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.spec.model import Spec
from graphop.tools.conformance.calls import Call, arrays_in

_MOST_TRIES = 4000
_FEW = 8  # An integer input of no more elements may well hold sizes.


def shrink(spec: Spec, call: Call, fails: Callable[[Call], bool]) -> Call:
    """`fails` must be false for a call that is not valid."""
    tries = iter(range(_MOST_TRIES))
    passes = (partial(_plainer_options, spec), _shorter_axes, _fewer_axes, _smaller_sizes, _plainer_values)
    best = None
    while best is not call:
        best = call
        for candidates in passes:
            while True:
                weight = _weight(spec, call)
                lighter = (each for each in candidates(call) if _weight(spec, each) < weight)
                smaller = next((each for each, _ in zip(lighter, tries, strict=False) if fails(each)), None)
                if smaller is None:
                    break
                call = smaller
    return call


def _arrays(call: Call) -> list[Array]:
    return [array for given in call.inputs for array in arrays_in(given)]


def _weight(spec: Spec, call: Call) -> tuple[float, ...]:
    arrays = _arrays(call)
    numbers = np.concatenate([np.zeros(0, complex), *(array.ravel().astype(complex) for array in arrays)])
    options = sum(value != spec.attrs[name].default for name, value in call.attrs.items())
    roughness = (numbers != numbers.round()).sum() + (numbers != numbers.round(1)).sum() + (numbers.real < 0).sum()
    structure = sum(array.size for array in arrays), len(arrays) + sum(array.ndim for array in arrays), options
    return *structure, float(roughness + np.log1p(np.abs(numbers)).sum())


def _plainer_options(spec: Spec, call: Call) -> Iterator[Call]:
    for name, attr in spec.attrs.items():
        if not attr.required and attr.default not in spec.types:
            yield call._replace(attrs=call.attrs | {name: attr.default})
    for place, (port, given) in enumerate(zip(spec.inputs.values(), call.inputs, strict=True)):
        shorter = [given[1:], given[:-1]] if port.dynamic and given else []
        for other in shorter + [None] * port.optional:
            yield call._replace(inputs=[*call.inputs[:place], other, *call.inputs[place + 1 :]])


def _is_integer(array: Array) -> bool:
    return dtypes.KINDS[array.dtype.name] == "int"


def _parts(size: int) -> Iterator[Array]:
    """The positions to keep of an axis: the fewest first, and at last all but one."""
    every = np.arange(size)
    yield from (every[:1], every[-1:], every[:2], every[-2:])
    width = size // 2
    while width:
        starts = range(0, size, width) if size <= 16 * width else [0]
        yield from (np.delete(every, slice(start, start + width)) for start in starts)
        yield every[:-width]
        width //= 2


def _shorter_axes(call: Call) -> Iterator[Call]:
    """Axes of one length are likely to be tied, and so are the integers that equal it or index it."""

    def cut(size: int, kept: Array, with_integers: bool, _: int, array: Array) -> Array:
        for axis in (axis for axis, length in enumerate(array.shape) if length == size):
            array = array.take(kept, axis)
        return _resized(array, size, len(kept)) if with_integers else array

    def cut_one(target: int, axis: int, kept: Array, place: int, array: Array) -> Array:
        return array.take(kept, axis) if place == target else array

    arrays = _arrays(call)
    for size in sorted({size for array in arrays for size in array.shape if size > 1}, reverse=True):
        for kept in _parts(size):
            yield from (call.map(partial(cut, size, kept, with_integers)) for with_integers in (False, True))
    for place, array in enumerate(arrays):
        for axis, size in enumerate(array.shape):
            yield from (call.map(partial(cut_one, place, axis, kept)) for kept in islice(_parts(size), 7) if size > 1)


def _resized(array: Array, old: int, new: int) -> Array:
    if not _is_integer(array) or old > np.iinfo(array.dtype).max:
        return array
    inside = np.where((array >= 0) & (array < old), array % new, array)
    return np.asarray(np.where(array == old, new, inside), array.dtype)


def _fewer_axes(call: Call) -> Iterator[Call]:
    def drop(axis: int, target: int | None, place: int, array: Array) -> Array:
        is_chosen = target in (None, place) and -array.ndim <= axis < array.ndim and array.shape[axis] == 1
        return array.squeeze(axis) if is_chosen else array

    yield call.map(lambda _, array: array.ravel() if array.ndim > 1 else array)
    for target in (None, *range(len(_arrays(call)))):
        yield from (call.map(partial(drop, axis, target)) for axis in (0, 1, 2, -1, -2))


def _smaller_sizes(call: Call) -> Iterator[Call]:
    given = (array.ravel().tolist() for array in _arrays(call) if _is_integer(array) and array.size <= _FEW)
    for old in sorted({number for numbers in given for number in numbers if number > 1}, reverse=True):
        for new in dict.fromkeys([1, 2, old // 2, old - 1]):
            yield call.map(partial(lambda old, new, _, array: _resized(array, old, new), old, new))


def _plainer_values(call: Call) -> Iterator[Call]:
    def put(target: int, part: slice, values: Array, place: int, array: Array) -> Array:
        if place == target:
            array = array.copy()
            array.reshape(-1)[part] = values[part]
        return array

    for place, array in enumerate(_arrays(call)):
        flat = array.ravel()
        plainer: list[Array] = [np.zeros_like(flat), np.ones_like(flat)]
        if _is_integer(array):
            plainer += [flat // 16, flat // 2, flat - np.sign(flat)]
        elif array.dtype != bool:
            wide = flat.astype(complex if np.iscomplexobj(flat) else float)
            plainer += [
                each.astype(flat.dtype)
                for each in (np.sign(wide.real), wide.round(), wide.round(1), (wide / 2).round())
            ]
        width = max(1, -(-flat.size // 16))
        for part in (slice(None), *(slice(start, start + width) for start in range(0, flat.size, width))):
            yield from (call.map(partial(put, place, part, values)) for values in plainer)
