"""Turns a graph's expressions into calls, with their names, ops and attrs checked."""

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from graphop.base import dtypes, limits
from graphop.base.arrays import take_in
from graphop.base.errors import Diagnostic, Location, Problem, suggest
from graphop.ir.catalog import Catalog, find_spec, unknown_op
from graphop.ir.model import Call, Constant, Definition, Expression, Formula, Listed, Name, Pick, Pinned, stand_in
from graphop.runtime.feeds import misnamed, missing
from graphop.spec.attrs import attr_value, bind_attrs
from graphop.spec.built_in import built_in_spec
from graphop.spec.model import Attr, Spec, python_name
from graphop.spec.seeds import holds_integers, is_sampler
from graphop.text import expressions
from graphop.text.documents import Item

OPERATORS: dict[type[ast.AST], tuple[str, str]] = {
    ast.Add: ("+", "AddV2"),
    ast.Sub: ("-", "Sub"),
    ast.Mult: ("*", "Mul"),
    ast.Div: ("/", "RealDiv"),
    ast.FloorDiv: ("//", "FloorDiv"),
    ast.Mod: ("%", "FloorMod"),
    ast.Pow: ("**", "Pow"),
    ast.USub: ("-", "Neg"),
    ast.Eq: ("==", "Equal"),
    ast.NotEq: ("!=", "NotEqual"),
    ast.Lt: ("<", "Less"),
    ast.LtE: ("<=", "LessEqual"),
    ast.Gt: (">", "Greater"),
    ast.GtE: (">=", "GreaterEqual"),
    ast.And: ("and", "LogicalAnd"),
    ast.Or: ("or", "LogicalOr"),
    ast.Not: ("not", "LogicalNot"),
    ast.Subscript: ("[]", "GatherV2"),
}
_INSTEAD: dict[type[ast.AST], str] = {
    ast.Subscript: "use Slice or GatherNd",
    ast.IfExp: "use SelectV2",
    ast.Compare: "join two with `and`",
    ast.Starred: "join lists with ConcatV2",
}
_TERMS_IN_A_NODE = 8  # A name or number costs about this much less to read and plan than a call.


def constant(value: Any, location: Location) -> Constant:
    return Constant(*take_in(value), location)


def _is_numbers(value: Any) -> bool:
    return all(map(_is_numbers, value)) if isinstance(value, list) else isinstance(value, int | float | complex)


class Syntax:
    """What is wrong goes to `findings`, and leaves a stand-in."""

    def __init__(
        self, catalog: Catalog | None, uses: Mapping[str, Definition | None], findings: list[Diagnostic], spec: Spec
    ) -> None:
        self.catalog, self.uses, self.findings, self.spec = catalog, uses, findings, spec
        self.names: Mapping[str, Location] = {}
        self.settings = set(spec.types)  # The names whose values are known while planning.
        self.default_float = "float32"
        self.can_gain_seed, self.gains_seed = True, False
        self.seed_location: Location | None = None  # Of the input `seed`, as against a node of that name.
        self.callees: dict[Spec, None] = {}
        self.size = 0.0  # Of all that has been read, in nodes, with subgraphs expanded.

    def report(self, problem: Problem, location: Location, subject: str = "") -> Expression:
        self.findings.append(problem.diagnostic(location, subject))
        return stand_in(location)

    def read(self, item: Item) -> Expression:
        try:
            if isinstance(item.value, list) and _is_numbers(numbers := item.plain()):
                return constant(numbers, item.location)
            return self.expression(expressions.parse(item), item.location.file)
        except Problem as problem:
            return self.report(problem, item.location)

    def expression(self, node: ast.expr, file: str) -> Expression:
        location = expressions.locate(node, file)
        self.size += 1 / _TERMS_IN_A_NODE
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
            case ast.Call(ast.Attribute(ast.Name(namespace), name), arguments, keywords) if namespace not in self.names:
                return self.written_call(f"{namespace}.{name}", arguments, keywords, location)
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self.operation(operator, [self.expression(left, file), self.expression(right, file)], location)
            case ast.Name(name) if name not in expressions.WORDS:
                fix = (
                    f"did you mean {name.lower()}?" if name.lower() in expressions.WORDS else suggest(name, self.names)
                )
                raise Problem("unknown_name", f"there is no input, node or dimension named {name}", fix)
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
            case ast.Subscript(operand, index) if not isinstance(index, ast.Slice | ast.Tuple):
                return self.operation(node, [self.expression(operand, file), self.expression(index, file)], location)
        message = f"a graph cannot use `{ast.unparse(node)[:80]}`"
        raise Problem("bad_expression", message, _INSTEAD.get(type(node), "call an op instead"))

    def operation(self, operator: ast.AST, operands: list[Expression], location: Location) -> Expression:
        if type(operator) not in OPERATORS:
            raise Problem("bad_expression", f"a graph has no {type(operator).__name__} operator", "call an op instead")
        symbol, name = OPERATORS[type(operator)]
        spec = built_in_spec(name)
        self.size += 1
        inputs = dict(zip(spec.inputs, operands, strict=False))
        return Call(name, spec, inputs, bind_attrs(spec, {}), location, operator=symbol)

    def target(self, name: str) -> Spec | Definition | None:
        """None for a graph that could not be read."""
        if name in self.uses:
            return self.uses[name]
        if (spec := find_spec(self.catalog, name)) is None:
            raise unknown_op(self.catalog, name, list(self.uses))
        self.callees[spec] = None
        return spec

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
        positional = [None if _is_null(each) else self.expression(each, file) for each in arguments]
        is_dtype = dtypes.SPELLINGS.get(name) in dtypes.KINDS
        if is_dtype or (name in self.settings and name not in self.uses and not find_spec(self.catalog, name)):
            if len(positional) != 1 or positional[0] is None or keywords:
                raise Problem("bad_expression", f"{name}(...) takes one value", f"write {name}([1, 2]) for a list")
            return Pinned(dtypes.SPELLINGS[name] if is_dtype else self.setting(name, location), positional[0], location)
        if (target := self.target(name)) is None:
            return stand_in(location)
        spec = target if isinstance(target, Spec) else target.spec
        spelt = {python_name(each): each for each in ("same_seed", *spec.attrs, *spec.inputs)}
        named, attrs, refused = {}, {}, None
        for keyword in keywords:
            key = spelt.get(keyword.arg or "", "")
            try:
                if not key:
                    fix = suggest(keyword.arg, [*spec.inputs, *spec.attrs])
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
            target = self.target(name)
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
        spec, defaults = (target, {}) if isinstance(target, Spec) else (target.spec, target.defaults)
        self.size += 1 if isinstance(target, Spec) else 1 + target.size
        if problem := misnamed(spec, len(positional), list(named), "put it under `attrs`"):
            return self.report(problem, location, name)
        inputs = defaults | {port: each for port, each in zip(spec.inputs, positional, strict=False) if each} | named
        absent = [port for port in spec.inputs.values() if port.name not in inputs and not port.optional]
        derives_seed = False
        for port in absent:
            try:
                if port.name != "seed" or not holds_integers(port):
                    raise missing(port)
                self.claim_seed(missing(port))
                derives_seed = True
            except Problem as problem:
                inputs[port.name] = self.report(problem, location, name)
        inputs = {port: inputs[port] for port in spec.inputs if port in inputs}
        for key, value in attrs.items():
            is_word = key in spec.attrs and isinstance(value, str) and spec.attrs[key].type != "string"
            attrs[key] = self.setting(value, location) if is_word and value in self.settings else value
        dtype = spec.attrs.get("dtype")
        if (
            dtype
            and dtype.default == "float32"
            and is_sampler(spec)
            and self.default_float in (dtype.choices or dtypes.FLOATS)
        ):
            attrs = {"dtype": self.default_float} | attrs
        try:
            bound = bind_attrs(spec, attrs, [key for key, value in attrs.items() if isinstance(value, Formula)])
            return Call(name, target, inputs, bound, location, same_seed, derives_seed=derives_seed)
        except Problem as problem:
            return self.report(problem, location, name)

    def claim_seed(self, problem: Problem) -> None:
        """Makes sure that the name `seed` means an input here, or else raises the problem."""
        if "seed" in self.names and ("seed" not in self.spec.inputs or self.names["seed"] != self.seed_location):
            line = self.names["seed"].line
            message = f"{problem.message}, and the name seed on line {line} is not an input to derive it from"
            raise Problem(problem.code, message, "rename that, or pass a seed")
        if "seed" not in self.spec.inputs:
            if not self.can_gain_seed:
                raise Problem(problem.code, problem.message, "pass one, or give the op an input `seed`")
            self.gains_seed = True


def _is_null(node: ast.expr) -> bool:
    return (isinstance(node, ast.Name) and node.id == "null") or (isinstance(node, ast.Constant) and node.value is None)
