"""Calls that are nearly valid, for testing that an op refuses what it must and survives the rest."""

import math
from typing import Any

import numpy as np
from hypothesis import strategies as st

from graphop.api.op import Op
from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.tools.conformance.calls import Call, arrays_in
from graphop.tools.conformance.values import float_limits, pick

HUGE = [2**31 - 1, 2**31, 2**32 + 2, 2**40, 2**62]
_EDGES = [*HUGE, 2**63 - 1, -(2**31), -(2**32), -(2**63), -1, -2, 0, 64, 65]
_NOT_TENSORS: list[Any] = [None, "3", {}, [], [[]], [1, [2]], [None], 2**64, 1e39, 1j, True, b"1", range(3), ...]


def edge_values(dtype: np.dtype[Any]) -> Array:
    """Its extremes, zeros, infinities and NaNs."""
    kind = dtypes.KINDS[dtype.name]
    if kind == "int":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([low, high, *(number for number in _EDGES if low <= number <= high)], dtype)
    if kind == "bool":
        return np.array([False, True])
    limits = float_limits(dtype)
    sizes = np.array([0, np.inf, np.nan, limits.max, limits.smallest_subnormal], np.float64)
    return np.concatenate([sizes, -sizes]).astype(dtype)


def with_edges(rng: np.random.Generator, array: Array, count: int) -> Array:
    array = array.copy()
    if array.size:
        array.flat[rng.integers(array.size, size=count)] = rng.choice(edge_values(array.dtype), count)
    return array


@st.composite
def spoiled_calls(draw: st.DrawFn, op: type[Op], calls: st.SearchStrategy[Call]) -> Call:
    """Those calls with a change or two, which gets past more of the checks than a call made up at random."""
    call, rng = draw(calls), np.random.default_rng(draw(st.integers(0, 2**32)))
    for _ in range(pick(rng, [1, 1, 2])):
        call = pick(rng, [_edges, _edges, _edges, _other_tensor, _vast_but_empty, _other_attr])(rng, op, call)
    if call.inputs and rng.random() < 0.1:
        inputs, place = list(call.inputs), rng.integers(len(call.inputs))
        is_array = isinstance(inputs[place], np.ndarray) and inputs[place].size and rng.random() < 0.7
        inputs[place] = _literal(inputs[place]) if is_array else pick(rng, _NOT_TENSORS)
        return call._replace(inputs=inputs)
    return call


def _literal(array: Array) -> Any:
    """Its floats fit float32, so that they mean the same whichever dtype they take."""
    with np.errstate(over="ignore"):
        return (array.astype(np.float32) if array.dtype == np.float64 else array).tolist()


def _some_place(rng: np.random.Generator, call: Call) -> int:
    return int(rng.random() * sum(len(arrays_in(given)) for given in call.inputs))


def _edges(rng: np.random.Generator, op: type[Op], call: Call) -> Call:
    target = _some_place(rng, call)
    return call.map(lambda place, array: with_edges(rng, array, pick(rng, [1, 1, 5])) if place == target else array)


def _other_tensor(rng: np.random.Generator, op: type[Op], call: Call) -> Call:
    def other(array: Array) -> Array:
        if rng.random() < 0.25:
            return np.zeros(array.shape, np.int8).astype(dtypes.numpy_dtype(pick(rng, dtypes.RUNNABLE)))
        return pick(
            rng, [array[None], array[..., None], array.ravel(), *([array[1:], array[:0]] if array.ndim else [])]
        )

    target = _some_place(rng, call)
    return call.map(lambda place, array: other(array) if place == target and array.size else array)


def _vast_but_empty(rng: np.random.Generator, op: type[Op], call: Call) -> Call:
    """One size becomes 0 and another huge, wherever they stand as sizes or as small inputs' values."""
    sizes = sorted({size for given in call.inputs for array in arrays_in(given) for size in array.shape}) or [1]
    changes: dict[int, int] = {pick(rng, sizes): pick(rng, HUGE), pick(rng, sizes): 0}

    def resized(_: int, array: Array) -> Array:
        if array.dtype in (np.int32, np.int64) and array.ndim < 2 and array.size <= 4 and rng.random() < 0.7:
            numbers = [changes.get(number, number) for number in array.ravel().tolist()]
            return np.array(numbers, np.int64).astype(array.dtype).reshape(array.shape)
        shape = [changes.get(size, size) for size in map(int, array.shape)]
        can_exist = 0 in shape and math.prod(filter(None, shape)) < 2**58
        return np.zeros(shape, array.dtype) if can_exist else array

    return call.map(resized)


def _other_attr(rng: np.random.Generator, op: type[Op], call: Call) -> Call:
    if not op.spec.attrs:
        return _edges(rng, op, call)
    attr = pick(rng, list(op.spec.attrs.values()))
    # Seeds of 0 would ask for fresh entropy, and so for results that cannot be checked.
    numbers = [number for number in (*_EDGES, 1, 2) if number or not op.spec.stateful]
    others: dict[str, list[Any]] = {"dtype": [*dtypes.RUNNABLE], "string": ["", "x"], "bool": [False, True]}
    value = pick(rng, others.get(attr.type.removeprefix("list[").removesuffix("]"), numbers))
    return call._replace(attrs=call.attrs | {attr.name: [value] if attr.type.startswith("list[") else value})
