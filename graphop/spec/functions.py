"""The functions that a spec's expressions may call. docs/specs.md describes them."""

from collections.abc import Callable
from typing import Any

from graphop.base import dtypes, limits
from graphop.base.errors import Problem
from graphop.spec import slicing, symbols
from graphop.spec.context import Context
from graphop.spec.symbols import Scalar, Size, Symbol, Value, apply, choose, equal


def flat(context: Context, tensor: Any) -> tuple[Scalar, ...]:
    count = context.concrete(symbols.product(context.shape_of(tensor)))
    context.spend(count * 10)
    return tuple(map(tensor.element, range(count)))


def length(context: Context, items: Any) -> Size:
    return context.shape_of(items)[0] if isinstance(items, Value) else len(items)


def numbers(context: Context, *operands: Any) -> list[Any]:
    """The scalars in one list, or given one by one."""
    items = context.plain(operands[0]) if len(operands) == 1 else operands
    return [context.plain(item) for item in (items if isinstance(items, tuple) else [items])]


def extreme(context: Context, operands: tuple[Any, ...], is_max: bool) -> Any:
    def better(left: Scalar, right: Scalar) -> Any:
        return choose(apply("<", left, right) if is_max else apply("<", right, left), right, left)

    if not (candidates := numbers(context, *operands)):
        raise Problem("bad_expression", "an empty list has no min or max")
    return symbols.combine(better, candidates, None)


def absolute(context: Context, operand: Any) -> Any:
    number = context.plain(operand)
    return choose(apply("<", number, 0), apply("-", 0, number), number)


def counting(context: Context, start: Any, stop: Any = None, step: Any = 1) -> tuple[int, ...]:
    counted = range(*map(context.concrete, (start,) if stop is None else (start, stop, step)))
    context.spend(len(counted))
    return tuple(counted)


def broadcast(context: Context, first: Any, *others: Any) -> tuple[Size, ...]:
    shapes = [context.plain(shape) for shape in (first, *others)]
    rank = max(map(len, shapes))
    sizes: list[Size] = [1] * rank
    tests = []
    for shape in shapes:
        for axis, size in enumerate(shape, rank - len(shape)):
            so_far = sizes[axis]
            if so_far == 1:
                sizes[axis] = size
            elif size != 1 and size != so_far:
                tests.append(symbols.some([equal(so_far, size), equal(so_far, 1), equal(size, 1)]))
                fixed = [each for each in (so_far, size) if not isinstance(each, Symbol)]
                sizes[axis] = fixed[0] if fixed else choose(equal(so_far, 1), size, so_far)
    if tests:
        context.require(
            symbols.every(tests),
            "shape_mismatch",
            lambda show: f"the shapes {' and '.join(map(show, shapes))} do not broadcast",
            "counted from the last axis, sizes must be equal or 1",
        )
    return tuple(sizes)


def sample_shape(context: Context, size: Any, *parameters: Any) -> tuple[Size, ...]:
    shapes = [context.shape_of(each) if isinstance(each, Value) else each for each in parameters if each is not None]
    return broadcast(context, *shapes, () if size is None else flat(context, size))


def is_constant(context: Context, tensor: Any, number: Any) -> bool:
    is_known = isinstance(tensor, Value) and tensor.shape == () and tensor.constant is not None
    return bool(is_known and tensor.element(0) == number)


def axes(context: Context, axis: Any, rank: Any) -> tuple[int, ...]:
    rank = context.concrete(rank)
    if rank > limits.RANK + 1:
        raise limits.exceeded("the rank", limits.RANK, "axes")
    if axis is None:
        return tuple(range(rank))
    given = [context.concrete(each) for each in numbers(context, axis)]
    for each in given:
        if not -rank <= each < rank:
            fix = f"use {-rank} to {rank - 1}" if rank else "a scalar has no axes"
            raise Problem("bad_axis", f"axis {each} is out of range for rank {rank}", fix)
    found = tuple(each % rank for each in given)
    if len(set(found)) < len(found):
        raise Problem("bad_axis", f"the axes {given} name one axis twice", "list each once")
    return found


def reduced(context: Context, dims: Any, axis: Any, keep_dims: Any) -> tuple[Size, ...]:
    sizes = context.plain(dims)
    gone, keeps = axes(context, axis, len(sizes)), context.concrete(keep_dims)
    return tuple(1 if place in gone else size for place, size in enumerate(sizes) if keeps or place not in gone)


def rounded(context: Context, dtype: str, operand: Any) -> Any:
    return apply("float32", context.plain(operand)) if dtype == "float32" else context.plain(operand)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "shape": lambda context, tensor: context.shape_of(tensor),
    "ndim": lambda context, tensor: len(context.shape_of(tensor)),
    "size": lambda context, tensor: symbols.product(context.shape_of(tensor)),
    "flat": flat,
    "len": length,
    "sum": lambda context, items: symbols.total(numbers(context, items)),
    "prod": lambda context, items: symbols.product(numbers(context, items)),
    "min": lambda context, first, *others: extreme(context, (first, *others), is_max=False),
    "max": lambda context, first, *others: extreme(context, (first, *others), is_max=True),
    "abs": absolute,
    "ceil": lambda context, number: apply("ceil", context.plain(number)),
    "all": lambda context, tests: symbols.every(numbers(context, tests)),
    "any": lambda context, tests: symbols.some(numbers(context, tests)),
    "range": counting,
    "broadcast": broadcast,
    "sample_shape": sample_shape,
    "is_constant": is_constant,
    "axes": axes,
    "reduced": reduced,
    "sliced": slicing.sliced,
    "unsliced": slicing.unsliced,
    "leading": slicing.leading,
    "rounded": rounded,
    "holds": lambda context, dtype, count: apply("<=", context.plain(count), dtypes.largest_integer(dtype)),
}


def arity(name: str) -> range:
    function = FUNCTIONS[name]
    most, has_star = function.__code__.co_argcount - 1, function.__code__.co_flags & 4
    return range(most - len(function.__defaults__ or ()), limits.EXPRESSION_CHARACTERS if has_star else most + 1)
