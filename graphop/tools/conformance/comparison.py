"""Decides whether a kernel's results are the reference's, as nearly as floats allow."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from graphop.base.dtypes import Array
from graphop.base.errors import InputError
from graphop.spec.model import Spec
from graphop.tools.conformance.calls import Call, arrays_in
from graphop.tools.conformance.values import float_limits

Reference = Callable[[Call], tuple[Any, ...]]
_USUAL = {"float16": 2**-9, "bfloat16": 2**-6, "float32": 1e-5, "float64": 1e-9, "complex64": 1e-5, "complex128": 1e-9}
_NUDGES = 12  # Each is random, and so may happen to leave a result almost where it was.
_MARGIN = 4


def difference(spec: Spec, reference: Reference, call: Call, expected: tuple[Any, ...], found: tuple[Any, ...]) -> str:
    """The first that is past the op's tolerance, if there is one."""
    for place, (port, theirs, ours) in enumerate(zip(spec.outputs.values(), expected, found, strict=True)):
        if port.dynamic and len(ours) != len(theirs):
            return f"{port.name} has {len(ours)} tensors, but the reference gives {len(theirs)}"
        for index, (right, result) in enumerate(zip(arrays_in(theirs), arrays_in(ours), strict=True)):
            name = f"{port.name}[{index}]" if port.dynamic else port.name
            if (result.dtype, result.shape) != (right.dtype, right.shape):
                return f"{name} is {_type(result)}, but the reference gives {_type(right)}"
            moved = ([arrays_in(each[place])[index] for each in pair] for pair in _nudged(reference, call, right))
            with np.errstate(all="ignore"):
                wrong = _wrong(result, right, spec.tolerance_for(right.dtype.name), call, moved)
            if wrong.any():
                first = tuple(map(int, np.unravel_index(wrong.argmax(), wrong.shape)))
                where = f"{name}{list(first)}" if first else name
                return f"{where} is {result[first]!s}, but the reference gives {right[first]!s}"
    return ""


def _type(array: Array) -> str:
    return f"{array.dtype.name}{list(array.shape)}"


def _wide(array: Array) -> Array:
    return array.astype(np.complex128 if np.iscomplexobj(array) else np.float64)


def _wrong(found: Array, right: Array, stated: float | None, call: Call, moved: Iterator[list[Array]]) -> Array:
    """A total whose terms cancel may be off by much of its own size, and so may any ill-conditioned result.

    So a result may also be off by as much as the reference's moves when the inputs are nudged by a rounding error. It
    must move for a nudge and for its opposite, or a step such as Floor's would excuse a wrong side.
    """
    name = right.dtype.name
    if name not in _USUAL:
        return np.asarray(found != right)
    limits, found, right = float_limits(right.dtype), _wide(found), _wide(right)
    error = np.where((found == right) | (np.isnan(found) & np.isnan(right)), 0, np.abs(found - right))
    error = np.where(np.isnan(error), np.inf, error)
    if stated == 0:
        return np.asarray(error > 0)
    tolerance = _USUAL[name] if stated is None else max(stated, float(limits.eps))
    floats = [each for given in call.inputs for each in arrays_in(given) if each.dtype.name in _USUAL]
    scale = min(1, max((np.abs(_wide(each)).max(initial=0) for each in floats), default=1))
    allowed = tolerance * np.where(np.isfinite(right), np.abs(right), 0)
    allowed += 2 * float(limits.eps) * scale + float(limits.smallest_subnormal)  # Results near 0 have few right digits.
    wrong = error > allowed
    while wrong.any() and (pair := next(moved, None)):
        if all(each.shape == right.shape for each in pair):
            step = np.minimum(*(np.abs(_wide(each) - right) for each in pair))
            wrong &= ~(error <= allowed + _MARGIN * min(1, tolerance / _USUAL[name]) * np.nan_to_num(step, posinf=0))
    return np.asarray(wrong)


def _nudged(reference: Reference, call: Call, result: Array) -> Iterator[list[tuple[Any, ...]]]:
    """The reference's outputs for inputs that are a little off, and for ones that are off the other way."""

    def nudge(array: Array, rng: np.random.Generator, sign: int) -> Array:
        if array.dtype.name not in _USUAL:
            return array
        step = min(_USUAL[array.dtype.name], _USUAL[result.dtype.name])
        return np.asarray(_wide(array) * (1 + sign * step * rng.standard_normal(array.shape))).astype(array.dtype)

    def outputs(seed: int, sign: int) -> tuple[Any, ...]:
        rng = np.random.default_rng(seed)
        return reference(call.map(lambda _, array: nudge(array, rng, sign)))

    for seed in range(_NUDGES):
        try:
            yield [outputs(seed, 1), outputs(seed, -1)]
        except InputError:
            continue
