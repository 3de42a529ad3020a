"""Reading and writing parts of an array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphop.frontends.numpy.trace import current, untraceable
from graphop.frontends.numpy.values import (
    Tensor,
    View,
    call,
    holds_tensors,
    is_known,
    natural,
    operand,
    plain,
    real_value,
    shape_operand,
    tensor_of,
    wrap,
)

_EVERYTHING = slice(None)


def _is_whole(entry: Any) -> bool:
    return isinstance(entry, slice) and entry.start is entry.stop is entry.step is None


def _entry(given: Any) -> Any:
    if isinstance(given, list | tuple | np.ndarray | bool | np.bool_):
        return tensor_of(given, None if holds_tensors(given) or np.size(given) else np.int64)
    return int(given) if isinstance(given, np.integer) else given


def _entries(array: Tensor, key: Any) -> list[tuple[Any, int]]:
    """Each entry of the key with its first axis. Tensors stand for lists and arrays, and slices for `...`."""
    entries = list(map(_entry, key if type(key) is tuple else [key]))
    spans = [0 if each is None or each is ... else each.ndim if _is_mask(each) else 1 for each in entries]
    if sum(spans) > array.ndim:
        raise untraceable(f"there are {sum(spans)} indices for {array.ndim} axes", "remove some")
    placed, axis = [], 0
    for entry, span in zip(entries, spans, strict=True):
        placed.append((_from_start(entry, array, axis), axis))
        axis += array.ndim - sum(spans) if entry is ... else span
    return placed


def _is_mask(entry: Any) -> bool:
    return isinstance(entry, Tensor) and entry.dtype == bool


def _from_start(entry: Any, array: Tensor, axis: int) -> Any:
    """A graph refuses a computed negative index. Only a computed array is left so, as mending it would cost time."""
    if not isinstance(entry, Tensor) or entry.dtype.kind != "i" or entry.is_natural:
        return entry
    if entry.ndim and not (is_known(entry) and entry.type.constant is not None and (entry.type.constant < 0).any()):
        return entry
    index = tensor_of(entry, np.int64)
    made = natural(np.where(index < 0, index + array.sizes[axis], index))
    made.is_python = entry.is_python
    return made


def _as_key(entries: Sequence[tuple[Any, int]]) -> tuple[Any, ...]:
    def bounds(part: slice) -> slice:
        return slice(
            *(int(each) if isinstance(each, np.integer) else plain(each) for each in (part.start, part.stop, part.step))
        )

    return tuple(bounds(entry) if isinstance(entry, slice) else plain(entry) for entry, _ in entries)


def get_item(array: Any, key: Any) -> Any:
    entries = _entries(array, key)
    is_basic = not any(isinstance(entry, Tensor) and (entry.ndim or _is_mask(entry)) for entry, _ in entries)

    def read() -> Any:
        if all(entry is ... or _is_whole(entry) for entry, _ in entries):
            return wrap(tensor_of(array).expression)
        return wrap(current().recorder.index(array.expression, _as_key(entries)))

    part = read()
    parts = key if type(key) is tuple else (key,)
    if (
        is_known(array)
        and is_known(parts)
        and not any(isinstance(each, slice) and holds_tensors([each.start, each.stop, each.step]) for each in parts)
    ):
        known = array.known
        part = wrap(part.expression, known=lambda: known()[real_value(key)])
    part.is_natural, part.is_array = array.is_natural, any(each is ... for each in parts)
    return part.share_memory(array, View(array, read, lambda value: set_item(array, key, value))) if is_basic else part


def set_item(array: Any, key: Any, value: Any, op: str = "TensorScatterUpdate") -> None:
    """With another `op`, repeated indices all count, as in `np.add.at`."""
    if not array.ndim:
        raise untraceable("a scalar cannot be changed in place", "assign a new one")
    entries, value = _entries(array, key), tensor_of(value, array.dtype)
    while entries and (_is_whole(entries[-1][0]) or entries[-1][0] is ...):
        entries.pop()
    plain_entries = [entry for entry, _ in entries]
    if op == "TensorScatterUpdate" and not entries:
        return array.assign(np.broadcast_to(value, array.shape))  # type: ignore[no-any-return]
    if op == "TensorScatterUpdate" and len(entries) == 1 and _is_mask(mask := plain_entries[0]) and not value.ndim:
        mask = np.reshape(mask, array.shape[: mask.ndim])  # This refuses a mask that would broadcast.
        return array.assign(np.where(mask[(..., *[None] * (array.ndim - mask.ndim))], value, array))  # type: ignore[no-any-return]
    if (
        any(entry is None or entry is ... or _is_mask(entry) for entry in plain_entries)
        or not entries
        or (
            any(isinstance(entry, slice) for entry in plain_entries)
            and any(entry.ndim for entry in plain_entries if isinstance(entry, Tensor))
        )
    ):
        flat, positions = np.reshape(array, -1), get_item(_positions(array), key)
        return array.assign(np.reshape(_scatter(op, flat, [positions], value), array.shape))  # type: ignore[no-any-return]
    slices = [axis for entry, axis in entries if isinstance(entry, slice)]
    coordinates = []
    for entry, axis in entries:
        if isinstance(entry, slice):
            spread = (_EVERYTHING, *[None] * sum(later > axis for later in slices))
            coordinates.append(_range(array.sizes[axis])[entry][spread])
        else:
            coordinates.append(entry + array.sizes[axis] if isinstance(entry, int) and entry < 0 else entry)
    array.assign(_scatter(op, array, coordinates, value))


def _range(count: Any) -> Any:
    return natural(call("Range", operand(0, np.int64, True), operand(count, np.int64), 1))


def _positions(array: Any) -> Any:
    return natural(np.reshape(_range(array.size), array.shape))


def _scatter(op: str, array: Any, coordinates: list[Any], value: Any) -> Any:
    """The coordinates broadcast with each other, and name the array's leading axes."""
    if any(
        isinstance(each, float) or (isinstance(each, Tensor) and each.dtype.kind not in "iu") for each in coordinates
    ):
        raise untraceable("an index must be an integer", "convert it with .astype(int)")
    is_narrow = len(coordinates) == 1 and isinstance(coordinates[0], Tensor) and coordinates[0].dtype == np.int32
    columns = [tensor_of(each, np.int32 if is_narrow else np.int64) for each in coordinates]
    indices: Any = columns[0][..., None] if len(columns) == 1 else np.stack(np.broadcast_arrays(*columns), -1)
    sizes = [*indices.sizes[:-1], *array.sizes[len(columns) :]]
    while value.ndim > len(sizes):
        value = np.squeeze(value, 0)
    if list(value.type.shape) != [*indices.type.shape[:-1], *array.type.shape[len(columns) :]]:
        value = call("BroadcastTo", value, shape_operand(sizes))
    return call(op, array, indices[None], value[None]) if indices.ndim == 1 else call(op, array, indices, value)
