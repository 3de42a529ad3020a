"""Checks the values of attrs, wherever they are given."""

import numbers
import re
import reprlib
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.arrays import take_in
from graphop.base.errors import Problem, listing, suggest
from graphop.spec.arguments import suggest_keyword
from graphop.spec.model import Attr, Spec

SCALAR_TYPES = ("int", "float", "bool", "string", "dtype", "tensor", "bytes", "named_attrs")
_TYPE = re.compile(rf"(list\[){{0,8}}({'|'.join(SCALAR_TYPES)})\]*")
_HOW_TO_WRITE = {
    "int": "give a whole number",
    "float": "give a number",
    "bool": "give true or false",
    "list": "put the values in [ ]",
    "named_attrs": "give a mapping",
    **dict.fromkeys(("string", "bytes"), "put it in quotes"),
}


def is_attr_type(text: str) -> bool:
    return bool(_TYPE.fullmatch(text)) and text.count("[") == text.count("]")


def dtype_name(given: Any) -> str:
    """Accepts a name, and NumPy's, JAX's, TensorFlow's and PyTorch's dtype objects."""
    if isinstance(given, type):
        with suppress(TypeError):
            given = np.dtype(given)
    name = str(getattr(given, "name", given)).removeprefix("torch.")
    if name not in dtypes.SPELLINGS:
        raise Problem("unknown_dtype", f"{name[:40]!r} is not a dtype", suggest_dtype(name))
    return dtypes.SPELLINGS[name]


def suggest_dtype(word: str, variables: tuple[str, ...] = ()) -> str:
    from difflib import get_close_matches

    usual = {"float": "float32", "double": "float64", "half": "float16", "int": "int32", "long": "int64"}
    known = [*variables, *dtypes.RUNNABLE, *dtypes.FAMILIES, *(dtypes.SPELLINGS if word[:3] == "DT_" else ())]
    word = usual.get(next(iter(get_close_matches(word[:40].lower(), usual, 1, 0.85)), ""), word)
    return suggest(word, known) or "use a dtype such as float32, or a name from `types`"


def _typed(kind: str, given: Any) -> Any:
    if kind == "tensor":
        return take_in(given).array.tolist()
    if isinstance(given, np.ndarray | np.generic):
        given = given.tolist()
    if kind == "float" and given in ("inf", "-inf", "nan"):  # As in expressions; YAML's own are .inf and .nan.
        return float(given)
    is_number = isinstance(given, numbers.Real) and not isinstance(given, bool)
    if kind.startswith("list[") and isinstance(given, list | tuple):
        return tuple(_typed(kind[5:-1], element) for element in given)
    if kind == "dtype":
        return dtype_name(given)
    if kind in ("int", "float") and is_number and isinstance(given, int):
        if not -(2**63) <= given < 2**63:
            raise Problem("bad_attr", f"{reprlib.repr(given)} does not fit 64 bits")
        return given if kind == "int" else float(given)
    if isinstance(given, {"float": float, "bool": bool, "string": str, "bytes": str | bytes}.get(kind, ())):
        return given
    if kind == "named_attrs" and isinstance(given, dict):
        return given
    raise Problem(
        "bad_attr", f"{reprlib.repr(given)} is not of type {kind}", _HOW_TO_WRITE.get(kind.partition("[")[0], "")
    )


def attr_value(attr: Attr, given: Any) -> Any:
    """The value in its one canonical form: dtypes as names, lists as tuples."""
    if given is None and not attr.required and attr.default is None:
        return None
    try:
        value = _typed(attr.type, given)
    except Problem as problem:
        raise Problem(problem.code, f"attr {attr.name}: {problem.message}", problem.fix) from None
    for element in value if isinstance(value, tuple) else [value]:
        if attr.choices and element not in attr.choices:
            message = f"attr {attr.name} is {element!r}, but must be {listing(map(repr, attr.choices))}"
            raise Problem("bad_attr", message, suggest(element, map(str, attr.choices)))
    return value


def bind_attrs(spec: Spec, given: Mapping[str, Any], deferred: Container[str] = ()) -> dict[str, Any]:
    """Every attr's value. A dtype attr that follows a type variable is None until a call settles it.

    The `deferred` ones are passed on unchecked, as their values are still to be computed.
    """
    for name in given:
        if name not in spec.attrs:
            fix = (
                f"{name} is an input, so pass it in the call"
                if name in spec.inputs
                else suggest_keyword(name, spec.attrs)
            )
            raise Problem("unknown_attr", f"there is no attr {name}", fix)
    values = {}
    for name, attr in spec.attrs.items():
        follows_variable = attr.type == "dtype" and attr.default in spec.types
        if name in deferred:
            values[name] = given[name]
        elif name in given and not (given[name] is None and follows_variable):
            values[name] = attr_value(attr, given[name])
        elif attr.required:
            raise Problem("missing_attr", f"the attr {name} is required", f"give it a value of type {attr.type}")
        else:
            values[name] = None if follows_variable else attr.default
    return values
