"""Fills arrays in the styles that real work has. A spec does not say which suits an input, so several are tried."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import ml_dtypes
import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array

T = TypeVar("T")
Shape = tuple[int, ...]


def pick(rng: np.random.Generator, choices: Sequence[T]) -> T:
    return choices[int(rng.random() * len(choices))]


def float_limits(dtype: np.dtype[Any]) -> Any:
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def filled(rng: np.random.Generator, shape: Shape, dtype: str, extents: Sequence[Shape], is_index: bool) -> Array:
    """`extents` are the call's shapes and sizes, which its integers may well index."""
    kind = dtypes.KINDS[dtype]
    values: Any
    if kind == "bool":
        values = rng.random(shape) < pick(rng, [0.5, 0.5, 0.1, 0.9])
    elif kind == "int" and rng.random() < (0.8 if is_index else 0.2):
        values = _indices(rng, shape, extents, np.iinfo(dtype))
    elif kind == "int":
        values = _integers(rng, shape, np.iinfo(dtype))
    else:
        values = _reals(rng, shape, dtype)
        values = values + 1j * _reals(rng, shape, dtype) if kind == "complex" else values
    return np.array(values).astype(dtypes.numpy_dtype(dtype), order="C")


def _reals(rng: np.random.Generator, shape: Shape, dtype: str) -> Array:
    large = 100 if dtype == "float16" else pick(rng, [1e2, 1e4, 1e9])
    offset = float(float_limits(dtypes.numpy_dtype(dtype)).eps) ** -0.6  # Its square swamps a spread of 1.
    normal = np.asarray(rng.standard_normal(shape))
    styles: list[Callable[[], Any]] = [
        lambda: normal,
        lambda: normal * 5,
        lambda: normal * large,
        lambda: normal + offset,
        lambda: normal / 1000,
        lambda: np.round(normal * 4) / 2,  # Ties, zeros and halves.
        lambda: -np.exp(normal),
        lambda: np.exp(normal),
        lambda: np.abs(normal) * large,
        lambda: rng.random(shape),
        lambda: np.round(np.abs(normal) * 3) + 1,
        lambda: _structured(rng, normal),
    ]
    return np.asarray(pick(rng, styles)())


def _structured(rng: np.random.Generator, normal: Array) -> Array:
    """Positive definite matrices, rows that add up to 1, or sorted rows."""
    if not normal.ndim or not normal.size:
        return normal
    if normal.ndim > 1 and (size := normal.shape[-1]) == normal.shape[-2]:
        return np.asarray((normal + normal.swapaxes(-1, -2)) / (4 * math.sqrt(size)) + 2 * np.eye(size))
    weights = np.exp(normal)
    return np.asarray(weights / weights.sum(-1, keepdims=True) if rng.random() < 0.5 else np.sort(normal))


def _integers(rng: np.random.Generator, shape: Shape, limits: np.iinfo[Any]) -> Array:
    """The wide ones are past what a narrower integer or a float holds exactly, and leave room for totals."""
    wide = limits.max >> (limits.bits // 8 + 2)
    top = pick(rng, [1, 3, 10, 100, wide, wide, limits.max])
    low = pick(rng, [0, 1, max(-top, limits.min), max(-top, limits.min), max(top - 10, 0)])
    return np.asarray(rng.integers(low, top, shape, limits.dtype, endpoint=True))


def _indices(rng: np.random.Generator, shape: Shape, extents: Sequence[Shape], limits: np.iinfo[Any]) -> Array:
    sizes = [size for extent in extents for size in extent if 0 < size <= limits.max] or [1]
    depth, count = shape[-1] if len(shape) > 1 else 1, math.prod(shape)
    spaces = [extent[:depth] for extent in extents if len(extent) >= depth and 0 < math.prod(extent[:depth]) < 2**62]
    space = pick(rng, spaces) if spaces and rng.random() < 0.7 else (pick(rng, sizes),) * min(depth, 1)
    space = tuple(min(size, limits.max) for size in space) or (1,)
    total, rows = math.prod(space), count // len(space)
    styles: list[Callable[[], Array]] = [
        lambda: rng.integers(total, size=rows),
        lambda: rng.integers(total, size=rows),
        lambda: rng.choice([0, total - 1, int(rng.integers(total))], rows),
        lambda: np.sort(rng.integers(total, size=rows)),
        lambda: np.sort(rng.choice(total, rows, replace=total < rows)),
        lambda: np.linspace(0, total, rows).astype(int) if len(space) == 1 else np.zeros(rows, int),  # Offsets.
    ]
    places = pick(rng, styles)()
    found = (np.stack(np.unravel_index(places, space), -1) if len(space) > 1 else places).reshape(shape)
    if count and rng.random() < 0.2:  # Many ops drop an index that is out of range.
        found.flat[rng.integers(count, size=1 + count // 20)] = pick(rng, [max(-1, limits.min), max(space)])
    return found
