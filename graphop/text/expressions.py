"""Parses the Python expression syntax that types, conditions and graph calls share. Nothing is evaluated here."""

import ast
import math
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from graphop.base import limits
from graphop.base.errors import Location, Problem
from graphop.text.documents import QUOTE_IT, Item, odd_character

WORDS: dict[str, Any] = {"true": True, "false": False, "null": None, "inf": math.inf, "nan": math.nan}
_ALLOWED = {
    *(ast.Constant, ast.Name, ast.Attribute, ast.List, ast.Tuple, ast.Starred, ast.Subscript, ast.Slice),
    *(ast.Call, ast.keyword, ast.IfExp, ast.ListComp, ast.GeneratorExp, ast.comprehension),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow, ast.MatMult),
    *(ast.BitAnd, ast.BitOr, ast.BitXor, ast.Invert, ast.LShift, ast.RShift),
    *(ast.UnaryOp, ast.UAdd, ast.USub, ast.Not, ast.BoolOp, ast.And, ast.Or, ast.Load, ast.Store),
    *(ast.Compare, ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn),
}
_STRING = re.compile(r"'[^']*'|\"[^\"]*\"")
# Python warns of odd escapes and of `1if`. Silencing it is not safe among threads, so it is done only for those.
_MAY_WARN = re.compile(r"\\|[\d.][\da-fA-FjJ]?(and|else|for|i[fns]|not|or)|0[xX]")


def parse(item: Item) -> ast.expr:
    """An item's expression, whose nodes carry their lines and columns in the file. A YAML list is a list."""
    place: dict[str, Any] = {"lineno": item.location.line, "col_offset": item.location.column - 1}
    if isinstance(item.value, list):
        return ast.List([parse(element) for element in item.value], ast.Load(), **place)
    if isinstance(item.value, dict):
        raise Problem("bad_expression", "a mapping cannot stand in an expression", QUOTE_IT, item.location)
    if not isinstance(item.value, str):
        return ast.Constant(item.value, **place)
    if item.value.isascii() and item.value.isidentifier() and item.value not in ("True", "False", "None"):
        return ast.Name(item.value, ast.Load(), **place)
    try:
        text = item.value.strip().replace("\n", " ")
        tree = _parse_text(text)
        if isinstance(tree, ast.Tuple) and len(_parse_text(f"[{text}]").elts) > 1:  # type: ignore[attr-defined]
            fix = "write a list in [ ], and a number with a decimal point and no other marks"
            raise Problem("bad_value", f"the comma in `{text[:80]}` is ambiguous", fix)
        _check_and_place(tree, item.location, 0)
    except Problem as problem:
        raise problem.at(item.location) from None
    return tree


def _parse_text(text: str) -> ast.expr:
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise limits.exceeded("the expression", limits.EXPRESSION_CHARACTERS, "characters")
    if "#" in text and "#" in _STRING.sub("", text):  # It would hide the lines after it, which are joined on.
        raise Problem("bad_expression", "a comment cannot stand inside an expression", "move it above the key")
    try:
        with warnings.catch_warnings(action="ignore") if _MAY_WARN.search(text) else nullcontext():
            return ast.parse(text, mode="eval").body
    except (RecursionError, MemoryError):
        raise limits.exceeded("the expression", limits.EXPRESSION_DEPTH, "levels") from None
    except (SyntaxError, ValueError) as error:
        if "too many nested" in str(error):
            raise limits.exceeded("the expression", limits.EXPRESSION_DEPTH, "levels") from None
        fix = odd_character(text) or _syntax_fix(text)
        raise Problem("bad_expression", f"cannot read `{text[:80]}`: {error.args[0]}", fix) from None


def _syntax_fix(text: str) -> str:
    if text.count("(") != text.count(")") or text.count("[") != text.count("]"):
        return f"match the brackets; {QUOTE_IT}"
    return "write inf and nan without a dot" if re.search(r"(?i)\.(inf|nan)\b", text) else "use Python's syntax"


def _check_and_place(node: Any, start: Location, depth: int) -> None:
    if depth > limits.EXPRESSION_DEPTH:
        raise limits.exceeded("the expression", limits.EXPRESSION_DEPTH, "levels")
    if type(node) not in _ALLOWED or (type(node) is ast.Constant and isinstance(node.value, bytes)):
        fix = "use numbers, names, calls, lists, arithmetic and comparisons"
        raise Problem("bad_expression", f"an expression may not hold Python's {type(node).__name__}", fix)
    if type(node) is ast.Constant and type(node.value) is int and node.value.bit_length() > sys.float_info.max_exp:
        raise Problem("value_out_of_range", "a number is too large for any dtype")  # And for Python to print.
    if node._attributes:
        node.lineno, node.col_offset = start.line, start.column - 1 + node.col_offset
    for child in children(node):
        _check_and_place(child, start, depth + 1)


def children(node: ast.AST) -> Iterator[ast.AST]:
    return iter(()) if type(node) is ast.Name else ast.iter_child_nodes(node)


def locate(node: ast.expr | ast.keyword, file: str) -> Location:
    return Location(file, node.lineno, node.col_offset + 1)


def elements(node: ast.expr) -> list[ast.expr]:
    """What stands between a subscript's brackets."""
    return node.elts if isinstance(node, ast.Tuple) else [node]


def literal(node: ast.expr) -> Any:
    """The value of a number, word, string or list of them. A bare name is its own text."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return WORDS.get(name, name)
        case ast.List(items) | ast.Tuple(items):
            return [literal(item) for item in items]
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand) if type(number := literal(operand)) in (int, float):
            return -number if isinstance(sign, ast.USub) else number
    raise Problem("bad_expression", f"`{ast.unparse(node)[:80]}` is not a literal", "write the value out")
