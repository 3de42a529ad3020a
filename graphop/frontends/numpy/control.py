"""`repeat` and `cond` in a trace."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from graphop.frontends.numpy.functions import copy
from graphop.frontends.numpy.trace import current, unpacked_names, untraceable, variable_names
from graphop.frontends.numpy.values import Tensor, common_dtype, natural, operand, own_dtype, tensor_of, wrap


def leaves(tree: Any) -> list[Any]:
    """The values within tuples, lists and dicts."""
    if isinstance(tree, tuple | list | dict):
        return [leaf for part in (tree.values() if isinstance(tree, dict) else tree) for leaf in leaves(part)]
    return [] if tree is None else [tree]


def rebuilt(tree: Any, values: Iterator[Any]) -> Any:
    """The same structure around other values."""
    if isinstance(tree, dict):
        return {key: rebuilt(part, values) for key, part in tree.items()}
    if isinstance(tree, tuple | list):
        parts = [rebuilt(part, values) for part in tree]
        return tree._make(parts) if hasattr(tree, "_make") else type(tree)(parts)
    return None if tree is None else next(values)


def is_python(value: Any) -> bool:
    return value.is_python if isinstance(value, Tensor) else type(value) in (bool, int, float, complex)


def _check_structures(one: Any, other: Any, what: str) -> None:
    shapes = [str(rebuilt(tree, iter(lambda: 0, 1))).translate(str.maketrans("[]", "()", ",")) for tree in (one, other)]
    if shapes[0] != shapes[1]:
        raise untraceable(f"{what} must hold as many values, nested alike", "return the same tuple from each")


def _call_once(function: Callable[..., Any], *given: Any) -> Any:
    """It is called just once, however often it would run, so it must leave the variables around it alone."""

    def held() -> list[list[Any]]:
        found = []
        for cell in getattr(function, "__closure__", None) or ():
            with suppress(ValueError):  # The cell is still empty.
                found.append(leaves(cell.cell_contents))
        return found

    before, result = held(), function(*given)
    if [list(map(id, each)) for each in before] != [list(map(id, each)) for each in held()]:
        fix = "return what changes, and use collect=True for each round's values"
        raise untraceable("a function given to repeat or cond changes a variable outside it", fix)
    return result


class _Promote(Exception):
    """A carry that starts as a Python number has become something wider, so the step is traced again."""


def trace_repeat(rounds: Any, step: Callable[..., Any], first: Any, until: Any, collect: bool) -> Any:
    firsts = leaves(first)
    while True:
        try:
            return _trace_loop(rounds, step, first, firsts, until, collect)
        except _Promote as promotion:
            place, dtype, stays_python = promotion.args
            wider = tensor_of(firsts[place], dtype)
            firsts[place] = wider.item() if stays_python else wider


def _trace_loop(rounds: Any, step: Callable[..., Any], first: Any, firsts: list[Any], until: Any, collect: bool) -> Any:
    trace, kept = current(), None
    index, carry = (*parameters[:2],) if len(parameters := variable_names(step)) > 1 else ("round", "carry")
    keys = list(map(str, first if isinstance(first, dict) else getattr(first, "_fields", unpacked_names(step, carry))))
    if not len(keys) == len(set(keys)) == len(firsts):
        keys = [carry + f"_{place + 1}" * (len(firsts) > 1) for place in range(len(firsts))]
    starts = {key: tensor_of(each).expression for key, each in zip(keys, firsts, strict=True)}
    with (
        trace.recorder.loop(_count(rounds), starts, index_name=index.strip("_") or "round") as loop,
        trace.inner_scope(),
    ):
        carried = [wrap(loop.carry[key], is_python(each)) for key, each in zip(keys, firsts, strict=True)]
        following = _call_once(step, natural(wrap(loop.index, True)), rebuilt(first, iter(carried)))
        if collect:
            if not isinstance(following, tuple) or len(following) != 2:
                raise untraceable("with collect=True, the step must return two things", "return (carry, kept)")
            following, kept = following
        _check_structures(first, following, "the first carry and the step's result")
        nexts = leaves(following)
        _promote(firsts, nexts)
        loop.next = {key: _as_carry(each, start) for key, each, start in zip(keys, nexts, firsts, strict=True)}
        loop.collect = {f"kept_{place + 1}": tensor_of(each).expression for place, each in enumerate(leaves(kept))}
        if until:
            loop.until = trace.recorder.node("is_done", operand(until(following), bool, True))
    for result in list(loop.results.values())[:1]:
        trace.name_after_variable(result.operand)
    lasts = [wrap(loop.results[key], is_python(each)) for key, each in zip(keys, firsts, strict=True)]
    last = rebuilt(first, iter(lasts))
    return (last, rebuilt(kept, (wrap(loop.results[key]) for key in loop.collect))) if collect else last


def _count(rounds: Any) -> Any:
    """As with `range`, a negative number means no round."""
    if not isinstance(rounds, Tensor):
        return len(range(rounds))
    return rounds.expression if rounds.is_natural else np.maximum(tensor_of(rounds), 0).expression


def _promote(firsts: list[Any], nexts: list[Any]) -> None:
    for place, (first, following) in enumerate(zip(firsts, nexts, strict=True)):
        if is_python(first) and (not is_python(following) or common_dtype(first, following) != own_dtype(first)):
            raise _Promote(place, common_dtype(first, following), is_python(following))


def _as_carry(following: Any, first: Any) -> Any:
    if np.ndim(following) != np.ndim(first) or common_dtype(first, following) != own_dtype(first):
        before, after = (f"{own_dtype(each)} with {np.ndim(each)} axes" for each in (first, following))
        fix = "give its first value that dtype and shape, as with np.zeros"
        raise untraceable(f"a carry starts as {before}, but becomes {after}", fix)
    return operand(following, own_dtype(first if is_python(following) else following), True)


def trace_cond(test: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    trace, sides = current(), []
    for side in (if_true, if_false):
        with trace.inner_scope():
            sides.append(_call_once(side))
    _check_structures(sides[0], sides[1], "the two sides of cond")
    condition, results = operand(np.reshape(test, ()) if test.ndim else test, bool, True), []
    for one, other in zip(leaves(sides[0]), leaves(sides[1]), strict=True):
        dtype = common_dtype(one, other)
        if np.ndim(one) != np.ndim(other) or any(
            own_dtype(each) != dtype for each in (one, other) if not is_python(each)
        ):
            found = " and ".join(f"{own_dtype(each)} with {np.ndim(each)} axes" for each in (one, other))
            raise untraceable(f"the sides of cond give {found}", "give both one dtype and rank")
        node = trace.recorder.conditional(condition, operand(one, dtype, True), operand(other, dtype, True))
        results.append(wrap(node, is_python(one) and is_python(other)))
    return rebuilt(sides[0], iter(results))


def copied(tree: Any) -> Any:
    """Both functions give copies, in a trace and outside one, so that what is shared never depends on the run."""

    def one(leaf: Any) -> Any:
        return (
            copy(leaf)
            if isinstance(leaf, Tensor) and leaf.ndim
            else leaf.copy()
            if isinstance(leaf, np.ndarray)
            else leaf
        )

    return rebuilt(tree, map(one, leaves(tree)))
