"""What a StridedSlice does to sizes that may be known only at run time."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from graphop.base.errors import Problem
from graphop.spec.context import Context
from graphop.spec.symbols import Scalar, Size, Symbol, apply, choose, is_natural


class Cut(NamedTuple):
    """`start:stop:step` of an axis of that size, or only the index `start` if there is no step."""

    size: Size
    start: Scalar | None = None
    stop: Scalar | None = None
    step: Scalar | None = 1


def _cuts(context: Context, dims: Any, bounds: Any, masks: Any) -> Iterator[Cut | None]:
    """One for each axis of the input, in order, with None for each new axis."""
    sizes, entries = list(context.plain(dims)), list(zip(*bounds, strict=True))
    no_start, no_stop, ellipsis, new_axis, index = (
        {place for place in range(len(entries)) if context.concrete(mask) >> place & 1} for mask in masks
    )
    if len(ellipsis) > 1:
        raise Problem("bad_slice", "the slice has more than one ellipsis", "keep one")
    named = len(entries) - len(ellipsis | new_axis)
    if named > len(sizes):
        raise Problem("bad_slice", f"the slice names {named} axes, but the tensor has {len(sizes)}")
    skipped = len(sizes) - named
    for place, (start, stop, step) in enumerate(entries):
        if place in ellipsis:
            yield from (Cut(sizes.pop(0)) for _ in range(skipped))
        elif place in new_axis:
            yield None
        elif place in index:
            yield Cut(sizes.pop(0), start, None, None)
        else:
            yield Cut(sizes.pop(0), None if place in no_start else start, None if place in no_stop else stop, step)
    yield from map(Cut, sizes)


def _excess(size: Scalar, over: Scalar) -> Any:
    return choose(apply("<", size, over), 0, apply("-", size, over))


def _position(bound: Scalar, size: Size) -> Any:
    within = choose(apply("<", bound, size), bound, size)
    return choose(apply("<", bound, 0), _excess(size, apply("-", 0, bound)), within)


def _length(size: Size, start: Scalar | None, stop: Scalar | None, step: Scalar) -> Any:
    """For a positive step. The same trim from either end gives the same symbol, so `x[1:]` is known to fit `x[:-1]`."""
    start = 0 if start is None else start
    if is_natural(start) and (stop is None or apply("<", stop, 0) is True):
        span = _excess(size, apply("-", start, stop or 0))
    else:
        span = _excess(size if stop is None else _position(stop, size), _position(start, size))
    return span if step == 1 else apply("+", apply("//", apply("-", span, 1), step), 1)


def _kept(cut: Cut, step: Scalar) -> Any:
    def backwards() -> Any:
        start, stop = (None if bound is None else apply("-", -1, bound) for bound in (cut.start, cut.stop))
        return _length(cut.size, start, stop, apply("-", 0, step))

    if isinstance(step, Symbol):
        return choose(apply("<", step, 0), backwards(), _length(cut.size, cut.start, cut.stop, step))
    return backwards() if step < 0 else _length(cut.size, cut.start, cut.stop, step)


def require_index(context: Context, index: Any, size: Size, axis: int) -> None:
    context.require(
        apply("<", choose(apply("<", index, 0), apply("-", -1, index), index), size),
        "index_out_of_range",
        lambda show: f"index {show(index)} is out of range for axis {axis}, of size {show(size)}",
    )


def sliced(context: Context, dims: Any, bounds: Any, masks: Any) -> tuple[Size, ...]:
    sizes: list[Size] = []
    axis = 0
    for cut in _cuts(context, dims, bounds, masks):
        if cut is None:
            sizes.append(1)
            continue
        if cut.step is None:
            require_index(context, cut.start, cut.size, axis)
        else:
            sizes.append(_kept(cut, cut.step))
        axis += 1
    return tuple(sizes)


def unsliced(context: Context, dims: Any, bounds: Any, masks: Any) -> int:
    cuts = _cuts(context, dims, bounds, masks)
    return leading(context, tuple(cut is not None and cut[1:] in ((None, None, 1), (0, None, 1)) for cut in cuts))


def leading(context: Context, tests: Any) -> int:
    return [test is True for test in (*context.plain(tests), False)].index(False)
