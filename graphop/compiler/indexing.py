"""NumPy's indexing, as views, slices and gathers. Nothing copies more of a tensor than a slice or a row of it."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from graphop.base import dtypes
from graphop.base.errors import Problem
from graphop.compiler.emitter import Emitter
from graphop.spec import symbols
from graphop.spec.evaluator import Evaluator, Unknown
from graphop.spec.functions import broadcast
from graphop.spec.slicing import require_index
from graphop.spec.symbols import Scalar, Size, Symbol, Value

Entry = Value | slice | EllipsisType | None  # A slice's bounds are values too.
_WHOLE = slice(None)
_SHORT_SLICE = 16  # So few items of a row are gathered one by one, rather than cut from a copy of the row.
_LONGEST_LITERAL_PART = 1024  # A longer list is a table, for kernels to cut.


def index(emit: Emitter, tensor: Value, key: Sequence[Entry]) -> Value:
    """Raises Unknown if a rank is needed and not known yet."""
    key = [_checked(each) for each in key]
    if any(isinstance(each, Value) and each.shape is None for each in (tensor, *key)):
        if len(key) == 1 and isinstance(sole := key[0], Value) and _is_plain(sole):
            return emit("GatherV2", tensor, sole)
        raise Unknown
    entries = _expanded(key, len(tensor.shape or ()))
    if known := _known_elements(emit, tensor, entries) or _literal_part(tensor, key):
        return known
    tensor, entries = _without_masks(emit, tensor, entries)
    per_axis = [each for each in entries if each is not None]
    picks = [each for each in per_axis if isinstance(each, Value)]
    are_together = _are_together(key)
    if any(each.shape for each in picks):
        result = _gather(emit, tensor, per_axis, are_together)
    else:
        result = _slice(emit, tensor, per_axis)
    for axis in _new_axes(entries, max((len(each.shape or ()) for each in picks), default=0), are_together):
        result = emit("ExpandDims", result, emit.literal(axis))
    return result


def _checked(entry: Entry) -> Any:
    """With a slice's bounds as scalars."""
    if isinstance(entry, slice):
        return slice(*(each and _bound(each) for each in (entry.start, entry.stop, entry.step)))
    if not isinstance(entry, Value):
        return entry
    if entry.is_literal and 0 in (entry.shape or ()):
        return Value.of(np.zeros(entry.shape, np.int32), "int32")  # type: ignore[arg-type]
    if entry.dtype and dtypes.KINDS.get(entry.dtype) not in ("int", "bool"):
        message = f"an index is {entry.dtype}, but must hold integers or bools"
        raise Problem("dtype_mismatch" if entry.is_literal else "dtype_not_allowed", message, "use //, or int64(...)")
    return entry


def _bound(value: Value) -> Scalar:
    if value.shape or (value.dtype and dtypes.KINDS.get(value.dtype) != "int"):
        found = f"{value.dtype or 'a tensor'}{list(value.shape or '') or ''}"
        raise Problem("bad_slice", f"a slice's bound is {found}, but must be one integer", "use //, or int64(...)")
    if value.dtype is None or value.shape is None:
        raise Unknown
    bound = value.element(0)
    return bound if isinstance(bound, Symbol) else max(-(2**62), min(bound, 2**62))


def _is_mask(entry: Entry) -> bool:
    return isinstance(entry, Value) and entry.dtype == "bool"


def _counts_from_the_end(pick: Value) -> bool:
    if pick.is_literal and pick.constant is not None:
        return bool((pick.constant < 0).any())
    return pick.is_literal and any(isinstance(each, int) and each < 0 for each in pick.elements or ())


def _is_plain(pick: Value) -> bool:
    return not _is_mask(pick) and not _counts_from_the_end(pick)


def _expanded(key: Sequence[Any], rank: int) -> list[Any]:
    """With a whole slice for each axis that `...` stands for, or that the key does not reach."""
    if key.count(...) > 1:
        raise Problem("bad_slice", "the index has more than one `...`", "keep one")
    named = sum(len(each.shape) if _is_mask(each) else each not in (None, ...) for each in key)
    if named > rank:
        raise Problem("bad_slice", f"the index names {named} axes, but the tensor has {rank}")
    place = key.index(...) if ... in key else len(key)
    return [*key[:place], *[_WHOLE] * (rank - named), *key[place + 1 :]]


def _known_elements(emit: Emitter, tensor: Value, entries: list[Any]) -> Value | None:
    """A fixed part of a list of sizes, such as `x.shape[1:]`, is such a list too."""
    if tensor.elements is None or dtypes.KINDS[tensor.dtype or ""] != "int" or len(entries) != 1:
        return None
    [entry], elements = entries, tensor.elements
    if isinstance(entry, slice) and entry.step != 0 and not any(isinstance(each, Symbol) for each in _bounds(entry)):
        part = emit.builder.literal((len(elements[entry]),), elements[entry], "int")
    elif isinstance(entry, Value) and _is_number(entry):
        require_index(context := Evaluator({}, None), place := entry.element(0), len(elements), 0)
        part = emit.builder.literal((), [elements[context.concrete(place)]], "int")
    else:
        return None
    return part if tensor.is_literal else emit.builder.as_tensor(part, tensor.dtype, emit.origin)


def _literal_part(tensor: Value, key: Sequence[Any]) -> Value | None:
    """A fixed part of a literal is a literal too, so that its floats are not rounded on the way."""
    if not tensor.is_literal or (tensor.constant is None and tensor.elements is None):
        return None
    fixed: Any = tuple(each.element(0) if isinstance(each, Value) and _is_number(each) else each for each in key)
    parts = [part for each in fixed for part in (_bounds(each) if isinstance(each, slice) else [each])]
    if any(isinstance(each, Value | Symbol) for each in parts):
        return None
    whole: Any = np.arange(len(tensor.elements or ())) if tensor.constant is None else tensor.constant
    try:
        part = np.array(whole.reshape(tensor.shape)[fixed], order="C")
    except (IndexError, ValueError):
        return None  # The ops have the better words.
    if not 0 < part.size <= _LONGEST_LITERAL_PART:
        return None
    if tensor.constant is not None:
        return replace(tensor, shape=part.shape, constant=part, elements=None)
    return replace(tensor, shape=part.shape, elements=tuple(map(tensor.element, part.ravel().tolist())))


def _is_number(pick: Value) -> bool:
    return pick.is_literal and pick.shape == () and not _is_mask(pick) and isinstance(pick.element(0), int)


def _bounds(cut: slice) -> tuple[Any, Any, Any]:
    return cut.start, cut.stop, cut.step


def _without_masks(emit: Emitter, tensor: Value, entries: list[Any]) -> tuple[Value, list[Any]]:
    """The axes that a mask covers are viewed as one, and the mask becomes the positions on it."""
    if not any(map(_is_mask, entries)):
        return tensor, entries
    sizes, merged, plain = list(tensor.shape or ()), [], []
    for entry in entries:
        if _is_mask(entry):
            _require_fit(emit, entry.shape, covered := tuple(sizes.pop(0) for _ in entry.shape))
            merged.append(symbols.product(covered))
            found = emit("Where", emit.reshaped(entry, [symbols.product(entry.shape)]))
            entry = emit("Squeeze", found, axis=[1])
        elif entry is not None:
            merged.append(sizes.pop(0))
        plain.append(entry)
    return emit.reshaped(tensor, merged), plain


def _require_fit(emit: Emitter, mask: tuple[Scalar, ...], covered: tuple[Scalar, ...]) -> None:
    with emit.checks() as context:
        context.require(
            symbols.every(map(symbols.equal, mask, covered)),
            "shape_mismatch",
            lambda show: f"the mask has shape {show(mask)}, but the axes that it indexes have {show(covered)}",
        )


def _are_together(key: Sequence[Entry]) -> bool:
    """If nothing stands between the arrays and integers, their axes stay in place. Otherwise they go first."""
    places = [place for place, each in enumerate(key) if isinstance(each, Value)]
    return not places or places[-1] - places[0] == len(places) - 1


def _new_axes(entries: list[Any], picked_rank: int, are_together: bool) -> list[int]:
    """The place in the result of each None."""
    first = next((place for place, each in enumerate(entries) if isinstance(each, Value) and are_together), 0)
    kept = [each for each in entries if not isinstance(each, Value)]
    kept[first:first] = [_WHOLE] * picked_rank
    return [axis for axis, each in enumerate(kept) if each is None]


def _is_whole(entry: Any) -> bool:
    return isinstance(entry, slice) and entry.start in (None, 0) and entry.stop is None and entry.step in (None, 1)


def _trimmed(per_axis: Sequence[Any]) -> Sequence[Any]:
    return per_axis[: max((axis + 1 for axis, each in enumerate(per_axis) if not _is_whole(each)), default=0)]


class _Cut(NamedTuple):
    """One entry of a StridedSlice."""

    begin: Scalar | None
    end: Scalar | None
    stride: Scalar | None = None
    is_index: bool = False


def _slice(emit: Emitter, tensor: Value, per_axis: Sequence[Any]) -> Value:
    """For slices and single integers."""
    if not (per_axis := _trimmed(per_axis)):
        return tensor
    if all(isinstance(each, Value) and _is_plain(each) for each in per_axis):
        return _pick_rows(emit, tensor, per_axis)
    cuts = []
    for axis, entry in enumerate(per_axis):
        if isinstance(entry, Value):
            if entry.dtype is None:
                raise Unknown
            if not _counts_from_the_end(entry):
                _require_not_negative(emit, entry.element(0), axis)
        cuts.append(_Cut(entry.element(0), 0, 1, True) if isinstance(entry, Value) else _Cut(*_bounds(entry)))
    begins, ends, strides, are_indices = zip(*cuts, strict=True)
    return emit(
        "StridedSlice",
        tensor,
        emit.integers([each or 0 for each in begins]),
        emit.integers([each or 0 for each in ends]),
        emit.integers([1 if each is None else each for each in strides]),
        begin_mask=_bits([each is None for each in begins]),
        end_mask=_bits([each is None for each in ends]),
        shrink_axis_mask=_bits(are_indices),
    )


def _bits(flags: Sequence[bool]) -> int:
    return sum(flag << place for place, flag in enumerate(flags))


def _require_not_negative(emit: Emitter, position: Scalar, axis: int) -> None:
    with emit.checks() as context:
        context.require(
            symbols.apply("<=", 0, position),
            "index_out_of_range",
            lambda show: f"index {show(position)} is out of range for axis {axis}",
            "only a literal counts from the end, so add the axis's size",
        )


def _from_the_start(emit: Emitter, pick: Value, size: Size, axis: int) -> Value:
    """The same positions, with no literal counting from the end."""
    if not _counts_from_the_end(pick):
        return pick
    written: Any = pick.elements if pick.constant is None else pick.constant.ravel().tolist()
    behind = [isinstance(each, int) and each < 0 for each in written]
    with emit.checks() as context:
        require_index(context, min(compress(written, behind)), size, axis)
    if pick.shape == ():
        return emit.literal(symbols.apply("+", size, written[0]))
    offsets = emit("Mul", Value.of(np.array(behind, np.int64).reshape(pick.shape), "int64"), emit.literal(size))  # type: ignore[arg-type]
    return emit("AddV2", pick, offsets)


def _gather(emit: Emitter, tensor: Value, per_axis: Sequence[Any], are_together: bool) -> Value:
    """For keys with an array. The slices before the last array are gathered with it, and those after are cut later."""
    sizes = tensor.shape or ()
    picks = {
        axis: _from_the_start(emit, each, sizes[axis], axis)
        for axis, each in enumerate(per_axis)
        if isinstance(each, Value)
    }
    depth = max(picks) + 1
    while depth < len(per_axis) and _is_short(per_axis[depth]):
        depth += 1
    slices = {axis: each for axis, each in enumerate(per_axis[:depth]) if axis not in picks}
    picked_rank = max(len(each.shape or ()) for each in picks.values())
    if len(picks) == 1 and slices and all(map(_is_whole, slices.values())):
        result = emit("GatherV2", tensor, picks[depth - 1], emit.literal(depth - 1))
    else:
        # Each axis gets coordinates that lie along its own axes of the result, and broadcast along the others.
        first, coordinates = min(picks) if are_together else 0, {}
        for axis, pick in picks.items():
            coordinates[axis] = _with_trailing_axes(emit, pick, len(slices) - first) if pick.shape else pick
        for place, (axis, cut) in enumerate(slices.items()):
            along = _slice(emit, emit("Range", *map(emit.literal, (0, sizes[axis], 1))), [cut])
            later_axes = len(slices) - 1 - place + (picked_rank if place < first else 0)
            coordinates[axis] = _with_trailing_axes(emit, along, later_axes)
        ordered = [coordinates[axis] for axis in range(depth)]
        # GatherNd reads a strided matrix where it lies, whereas a reshape would copy it.
        is_flat = slices and len(sizes) > 2
        result = _pick_by_offsets(emit, tensor, ordered, slices) if is_flat else _pick_rows(emit, tensor, ordered)
    return _slice(emit, result, [*[_WHOLE] * (len(slices) + picked_rank), *per_axis[depth:]])


def _is_short(cut: slice) -> bool:
    start, stop, step = cut.start or 0, cut.stop, cut.step
    if not isinstance(start, int) or not isinstance(stop, int | None) or step not in (None, 1):
        return False
    has_fixed_length = start < 0 if stop is None else (start < 0) == (stop < 0)
    return has_fixed_length and (stop or 0) - start <= _SHORT_SLICE


def _with_trailing_axes(emit: Emitter, tensor: Value, count: int) -> Value:
    return emit.reshaped(tensor, [*(tensor.shape or ()), *[1] * count])


def _pick_rows(emit: Emitter, tensor: Value, coordinates: Sequence[Value]) -> Value:
    """With one tensor of positions for each of the leading axes."""
    if len(coordinates) == 1:
        return emit("GatherV2", tensor, coordinates[0])
    return emit("GatherNd", tensor, _packed(emit, coordinates))


def _pick_by_offsets(emit: Emitter, tensor: Value, coordinates: Sequence[Value], sliced: Collection[int]) -> Value:
    """As `_pick_rows`, with one flat position for each row. The `sliced` axes need no check, and only add offsets."""
    depth, shape = len(coordinates), tensor.shape or ()
    sizes = list(shape[:depth])
    corner = [emit.literal(0) if axis in sliced else each for axis, each in enumerate(coordinates)]
    for axis in sliced:
        sizes[axis] = symbols.choose(symbols.equal(sizes[axis], 0), 1, sizes[axis])  # So that 0 is in range.
    rows = emit("RavelIndex", _packed(emit, corner), emit.integers(sizes))
    for axis in sliced:
        stride = emit.literal(symbols.product(sizes[axis + 1 :]))
        rows = emit("AddV2", rows, emit("Mul", emit.cast(coordinates[axis], "int64"), stride))
    return emit("GatherV2", emit.reshaped(tensor, [symbols.product(shape[:depth]), *shape[depth:]]), rows)


def _packed(emit: Emitter, coordinates: Sequence[Value]) -> Value:
    """Broadcast together, and side by side on a last axis."""
    if any(each.dtype is None for each in coordinates):
        raise Unknown
    with emit.checks() as context:
        shape = broadcast(context, *(each.shape for each in coordinates))
    if not shape:
        return emit.integers([each.element(0) for each in coordinates])
    dtype = "int32" if all(each.dtype == "int32" for each in coordinates) else "int64"
    typed = [emit.cast(each, dtype) for each in coordinates]
    columns = [each if each.shape == shape else emit.broadcast(each, shape) for each in typed]
    return emit("Pack", tuple(columns), axis=-1)
