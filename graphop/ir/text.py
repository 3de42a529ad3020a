"""Writes an expression as a graph file would."""

import ast
import math
from typing import Any, cast

from graphop.ir.model import (
    Call,
    Chain,
    Conditional,
    Constant,
    Expression,
    Formula,
    Index,
    Listed,
    Name,
    Pick,
    Pinned,
    map_key,
)
from graphop.ir.operators import SYNTAX_OF
from graphop.spec.model import python_name

_SPELT_ELEMENTS = 6


def brief_text(expression: Expression) -> str:
    """For pictures and messages: without attrs, and with a long constant shown as its type."""
    return ast.unparse(Printer().tree(expression))


def literal_tree(value: Any) -> ast.expr:
    if isinstance(value, list | tuple):
        return ast.List(list(map(literal_tree, value)))
    if value is None or isinstance(value, bool):
        return ast.Name("null" if value is None else str(value).lower())
    if isinstance(value, complex):
        return literal_tree(value.real) if value.real and not value.imag else ast.Constant(value)
    if isinstance(value, int | float) and (value < 0 or (value == 0 and math.copysign(1, value) < 0)):
        return ast.UnaryOp(ast.USub(), literal_tree(-value))
    return ast.Name(str(value)) if isinstance(value, float) and not math.isfinite(value) else ast.Constant(value)


def _entry_tree(entry: Any) -> ast.expr:
    if isinstance(entry, slice):
        return ast.Slice(entry.start, entry.stop, entry.step)
    return entry if isinstance(entry, ast.expr) else ast.Constant(entry)


class Printer:
    def constant(self, constant: Constant) -> ast.expr:
        array = constant.array
        if 0 < array.size <= _SPELT_ELEMENTS:
            return literal_tree(array.tolist())
        return ast.Name(f"{constant.dtype}{list(array.shape)}")

    def operand(self, expression: Expression) -> ast.expr:
        """In a picture, no reader should have to recall which operator binds tighter."""
        is_operation = isinstance(expression, Call) and expression.operator
        return ast.Name(f"({brief_text(expression)})") if is_operation else self.tree(expression)

    def keywords(self, call: Call) -> list[ast.keyword]:
        """Those that are not inputs."""
        return []

    def tree(self, expression: Expression) -> ast.expr:
        match expression:
            case Name(name):
                return ast.Name(name)
            case Constant():
                return self.constant(expression)
            case Formula(tree):
                return tree
            case Listed(elements):
                return ast.List(list(map(self.tree, elements)))
            case Pinned(dtype, operand):
                return ast.Call(ast.Name(dtype) if isinstance(dtype, str) else dtype.tree, [self.tree(operand)], [])
            case Pick(operand, output):
                return ast.Attribute(self.tree(operand), output)
            case Index(operand, key):
                entries = list(map(_entry_tree, map_key(self.tree, key)))
                return ast.Subscript(self.operand(operand), entries[0] if len(entries) == 1 else ast.Tuple(entries))
            case Chain(terms, ops):
                first, *rest = map(self.operand, terms)
                return ast.Compare(first, [cast(ast.cmpop, SYNTAX_OF[op]()) for op in ops], rest)
            case Conditional(test, if_true, if_false):
                return ast.IfExp(self.tree(test), self.tree(if_true), self.tree(if_false))
            case Call():
                return self.operation(expression) if expression.operator else self.call(expression)
        return ast.Name("loop")

    def operation(self, call: Call) -> ast.expr:
        syntax, operands = SYNTAX_OF[call.name], list(call.inputs.values())
        first, *rest = map(self.operand, operands)
        if issubclass(syntax, ast.unaryop):
            return ast.UnaryOp(syntax(), first)
        if issubclass(syntax, ast.operator):
            return ast.BinOp(first, syntax(), rest[0])
        if issubclass(syntax, ast.cmpop):
            return ast.Compare(first, [syntax()], rest)
        assert issubclass(syntax, ast.boolop)
        return ast.BoolOp(syntax(), [first, *rest])

    def call(self, call: Call) -> ast.expr:
        """Inputs go by position, up to the first that is left out."""
        positional, named = list[ast.expr](), list[ast.keyword]()
        for place, port in enumerate(call.spec.inputs):
            if port in call.inputs and place == len(positional):
                positional.append(self.tree(call.inputs[port]))
            elif port in call.inputs:
                named.append(ast.keyword(python_name(port), self.tree(call.inputs[port])))
        return ast.Call(ast.Name(call.name), positional, named + self.keywords(call))
