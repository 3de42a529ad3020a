"""Tensors as people write them in examples, in feeds files and on the command line."""

import ast
import reprlib
from contextlib import suppress
from typing import Any

from graphop.base import dtypes, limits
from graphop.base.arrays import take_in
from graphop.base.errors import Location, Problem
from graphop.spec.attrs import dtype_name
from graphop.spec.inference import check_fits
from graphop.spec.symbols import Value
from graphop.text import expressions
from graphop.text.documents import Item, odd_character


def tensor_of(written: Any) -> Any:
    """Numbers in nested lists, or an array if `float64([1, 2])` or `{dtype: float64, value: [1, 2]}` pins the dtype."""
    if isinstance(written, str):
        with suppress(Problem):
            return _numbers(written)
        match tree := expressions.parse(Item(written, Location(""))):
            case ast.Call(ast.Name(dtype), [operand], []):
                return _pinned(dtype, expressions.literal(operand))
        return _numbers(expressions.literal(tree))
    if isinstance(written, dict):
        if written.keys() != {"dtype", "value"}:
            fix = "write numbers, or {dtype: float64, value: [1, 2]}"
            raise Problem("bad_value", f"{reprlib.repr(written)} is not a tensor", fix)
        return _pinned(written["dtype"], written["value"])
    return _numbers(written)


def _pinned(name: Any, written: Any) -> Any:
    dtype, value = dtype_name(name), Value.of(*take_in(_numbers(written)))
    check_fits(value, dtype)
    assert value.constant is not None
    return dtypes.convert(value.constant, dtype)


def _numbers(written: Any, depth: int = 0) -> Any:
    """Reads the numbers that YAML and JSON leave as text, such as -inf and 1_000."""
    if isinstance(written, list):
        if depth >= limits.NESTING:
            raise limits.exceeded("the nesting", limits.NESTING, "levels")
        return [each if type(each) in (int, float) else _numbers(each, depth + 1) for each in written]
    if isinstance(written, int | float | complex):
        return written
    if isinstance(written, str):
        for kind in (int, float, complex):
            with suppress(ValueError):
                if written not in ("j", "J"):
                    return kind(written)
    found = "an empty value" if written is None else reprlib.repr(written)
    fix = odd_character(found) or "write numbers, with commas between them, in [ ]"
    raise Problem("bad_value", f"{found} is not a number", fix)
