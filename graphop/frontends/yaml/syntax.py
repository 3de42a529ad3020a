"""Turns a graph's expressions into calls, with their names, ops and attrs checked."""

import ast
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from graphop.base import dtypes, limits
from graphop.base.arrays import take_in
from graphop.base.errors import Location, Problem, suggest
from graphop.ir.builder import GraphBuilder
from graphop.ir.model import (
    Chain,
    Conditional,
    Constant,
    Definition,
    Expression,
    Formula,
    Listed,
    Name,
    Pick,
    Pinned,
    stand_in,
)
from graphop.ir.operators import OPERATORS
from graphop.spec.arguments import suggest_keyword
from graphop.spec.attrs import attr_value
from graphop.spec.built_in import built_in_files
from graphop.spec.model import Attr, Spec, python_name
from graphop.spec.suggestions import LIBRARIES, suggest_op
from graphop.text import expressions
from graphop.text.documents import Item

_INSTEAD: dict[type[ast.AST], str] = {
    ast.Starred: "join lists with ConcatV2",
}
_CONSTANTS = {"newaxis": "write None", "inf": "write inf", "nan": "write nan", "pi": f"write {math.pi}"}
_TERMS_IN_A_NODE = 8  # A name or number costs about this much less to read and plan than a call.


def constant(value: Any, location: Location) -> Constant:
    return Constant(*take_in(value), location)


def _is_numbers(value: Any) -> bool:
    return all(map(_is_numbers, value)) if isinstance(value, list) else isinstance(value, int | float | complex)


class Syntax:
    """Hands what it reads to the builder. What is wrong is reported there, and leaves a stand-in."""

    def __init__(self, builder: GraphBuilder) -> None:
        self.builder, self.report = builder, builder.report
        self.settings = set(builder.spec.types)  # The names whose values are known while planning.

    @property
    def names(self) -> Mapping[str, Location]:
        return self.builder.names

    def read(self, item: Item) -> Expression:
        try:
            if isinstance(item.value, list) and _is_numbers(numbers := item.plain()):
                return constant(numbers, item.location)
            return self.expression(expressions.parse(item), item.location.file)
        except Problem as problem:
            return self.report(problem, item.location)

    def expression(self, node: ast.expr, file: str) -> Expression:
        location = expressions.locate(node, file)
        self.builder.budget.spend(1 / _TERMS_IN_A_NODE, location)
        try:
            return self.convert(node, location)
        except Problem as problem:
            return self.report(problem, location)

    def convert(self, node: ast.expr, location: Location) -> Expression:
        file = location.file
        match node:
            case ast.Name(name) if name in self.names:
                return Name(name, location)
            case ast.Call(ast.Name(name), arguments, keywords):
                return self.written_call(name, arguments, keywords, location)
            case ast.Call(ast.Attribute() as path, arguments, keywords) if self.is_namespace(path.value):
                return self.written_call(ast.unparse(path), arguments, keywords, location)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self.operation(operator, [self.expression(left, file), self.expression(right, file)], location)
            case ast.Name(name) if name not in expressions.WORDS:
                raise Problem("unknown_name", f"there is no input, node or dimension named {name}", self.hint(name))
            case ast.Attribute(ast.Name(name), word) if name in LIBRARIES and name not in self.names:
                raise Problem("unknown_name", f"a graph has no {name}.{word}", _CONSTANTS.get(word, ""))
            case ast.Call(ast.Attribute(_, method)):
                message = f"a tensor has no methods, so a graph cannot use `{ast.unparse(node)[:80]}`"
                raise Problem("bad_expression", message, suggest_op(method, built_in_files()) or "call an op instead")
            case ast.Name() | ast.Constant() | ast.UnaryOp(ast.USub(), ast.Constant(int() | float())):
                return constant(expressions.literal(node), location)
            case ast.UnaryOp(operator, operand):
                inner = self.expression(operand, file)
                return inner if isinstance(operator, ast.UAdd) else self.operation(operator, [inner], location)
            case ast.BoolOp(operator, operands) if len(operands) <= limits.EXPRESSION_DEPTH:
                tests = [self.expression(operand, file) for operand in operands]
                return reduce(lambda left, right: self.operation(operator, [left, right], location), tests)
            case ast.List(elements) | ast.Tuple(elements):
                with suppress(Problem):
                    if _is_numbers(numbers := expressions.literal(node)):
                        return constant(numbers, location)
                return Listed([self.expression(element, file) for element in elements], location)
            case ast.Attribute(operand, output):
                return Pick(self.expression(operand, file), output, location)
            case ast.Subscript(operand, key):
                entries = [self.entry(each, file) for each in expressions.elements(key)]
                return self.builder.index(self.expression(operand, file), entries, location)
            case ast.Compare(left, operators, others):
                self.builder.budget.spend(2 * len(operators), location)
                terms = [self.expression(each, file) for each in (left, *others)]
                return Chain(terms, list(map(_op_of, operators)), location)
            case ast.IfExp(test, if_true, if_false):
                self.builder.budget.spend(1, location)
                sides = self.expression(if_true, file), self.expression(if_false, file)
                return Conditional(self.test(test, location), *sides, location)
        message = f"a graph cannot use `{ast.unparse(node)[:80]}`"
        raise Problem("bad_expression", message, _INSTEAD.get(type(node), "call an op instead"))

    def hint(self, name: str) -> str:
        """For a name that stands for nothing."""
        if name.lower() in expressions.WORDS:
            return f"did you mean {name.lower()}?"
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        return f"it is an op, so call it, as in {name}(x)" if self.builder.can_call(name) else suggest(name, self.names)

    def entry(self, node: ast.expr, file: str) -> Any:
        """One of those between an index's brackets."""
        if isinstance(node, ast.Slice):
            return slice(*(self.optional(each, file) for each in (node.lower, node.upper, node.step)))
        return ... if isinstance(node, ast.Constant) and node.value is ... else self.optional(node, file)

    def optional(self, node: ast.expr | None, file: str) -> Expression | None:
        return None if node is None or _is_null(node) else self.expression(node, file)

    def test(self, node: ast.expr, location: Location) -> Expression:
        return self.expression(node, location.file)

    def is_namespace(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Attribute):
            return self.is_namespace(node.value)
        return isinstance(node, ast.Name) and node.id not in self.names

    def operation(self, operator: ast.AST, operands: list[Expression], location: Location) -> Expression:
        return self.builder.operation(_op_of(operator), operands, location)

    def formula(self, tree: ast.expr, location: Location) -> Formula:
        return Formula(tree, (), location)

    def attr(self, node: ast.expr, location: Location) -> object:
        return expressions.literal(node)

    def setting(self, name: str, location: Location) -> Formula:
        return self.formula(expressions.parse(Item(name, location)), location)

    def written_call(
        self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword], location: Location
    ) -> Expression:
        file = location.file
        positional = [self.optional(each, file) for each in arguments]
        is_dtype = dtypes.SPELLINGS.get(name) in dtypes.KINDS
        if is_dtype or (name in self.settings and not self.builder.can_call(name)):
            if len(positional) != 1 or positional[0] is None or keywords:
                raise Problem("bad_expression", f"{name}(...) takes one value", f"write {name}([1, 2]) for a list")
            return Pinned(dtypes.SPELLINGS[name] if is_dtype else self.setting(name, location), positional[0], location)
        if (target := self.builder.target(name)) is None:
            return stand_in(location)
        spec = target if isinstance(target, Spec) else target.spec
        spelt = {python_name(each): each for each in ("same_seed", *spec.attrs, *spec.inputs)}
        named, attrs, refused = {}, {}, None
        for keyword in keywords:
            key = spelt.get(keyword.arg or "", "")
            try:
                if not key:
                    fix = suggest_keyword(keyword.arg or "", [*spec.inputs, *spec.attrs])
                    raise Problem("unknown_input", f"there is no input or attr {keyword.arg or '**'}", fix)
                if key in named or key in attrs:
                    raise Problem("duplicate_input", "it is given twice", "remove one")
                if key not in spec.inputs:
                    attrs[key] = self.attr(keyword.value, location)
                elif not _is_null(keyword.value):
                    named[key] = self.expression(keyword.value, file)
            except Problem as problem:
                refused = self.report(problem, expressions.locate(keyword, file), f"{name}: {key}" if key else name)
        if refused:
            return refused
        same_seed = attr_value(Attr("same_seed", "bool", location), attrs.pop("same_seed", False))
        return self.call(name, target, positional, named, attrs, location, same_seed)

    def mapped_call(self, item: Item) -> Expression:
        name, location, inputs = item.get("op"), item.value["op"].location, item.get("inputs", {})
        positional = [self.read(each) for each in inputs] if isinstance(inputs, list) else []
        named = {key: self.read(each) for key, each in inputs.items()} if isinstance(inputs, dict) else {}
        attrs = {key: each.plain() for key, each in item.get("attrs", {}).items()}
        try:
            target = self.builder.target(name)
        except Problem as problem:
            return self.report(problem, location)
        if target is None:
            return stand_in(location)
        return self.call(name, target, positional, named, attrs, location, item.get("same_seed", False))

    def call(
        self,
        name: str,
        target: Spec | Definition,
        positional: Sequence[Expression | None],
        named: dict[str, Expression],
        attrs: dict[str, Any],
        location: Location,
        same_seed: bool,
    ) -> Expression:
        """An attr may name a type variable, as in `Cast(n, DstT=T)`."""
        declared = (target if isinstance(target, Spec) else target.spec).attrs
        for key, value in attrs.items():
            is_word = key in declared and isinstance(value, str) and declared[key].type != "string"
            attrs[key] = self.setting(value, location) if is_word and value in self.settings else value
        return self.builder.bind_call(name, target, positional, named, attrs, location, same_seed)


def _op_of(operator: ast.AST) -> str:
    if type(operator) not in OPERATORS:
        raise Problem("bad_expression", f"a graph has no {type(operator).__name__} operator", "call an op instead")
    return OPERATORS[type(operator)][1]


def _is_null(node: ast.expr) -> bool:
    return (isinstance(node, ast.Name) and node.id == "null") or (isinstance(node, ast.Constant) and node.value is None)
