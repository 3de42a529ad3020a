"""Reads the `body` of an op's spec: nodes as in a graph, among which the spec's own expressions may stand."""

import ast
import keyword
from collections.abc import Iterator
from functools import lru_cache

from graphop.base import dtypes
from graphop.base.errors import Diagnostic, Location, Problem, SpecError, suggest
from graphop.frontends.yaml import forms
from graphop.frontends.yaml.nodes import NodeReader, entries
from graphop.frontends.yaml.syntax import Syntax
from graphop.ir.budget import TooLarge
from graphop.ir.builder import GraphBuilder
from graphop.ir.catalog import BUILT_IN_PREFIX, Catalog, find_spec
from graphop.ir.model import Definition, Expression, Formula, Name
from graphop.spec.functions import FUNCTIONS
from graphop.spec.local_names import LocalNames
from graphop.spec.model import Spec
from graphop.spec.names import check_expression, dimension_names, names_in, run_names
from graphop.text import expressions
from graphop.text.documents import Item


def read_body(spec: Spec, catalog: Catalog) -> Definition:
    """Raises a SpecError for all that is wrong with it. A built-in's body sees only built-ins."""
    if not catalog.owns(spec):
        return _read(spec, None)[0]
    _refuse_recursion(spec, catalog)
    return _read(spec, catalog)[0]


@lru_cache(maxsize=4096)
def _refuse_recursion(spec: Spec, catalog: Catalog) -> None:
    assert spec.body
    pending, seen = [spec], set()
    while pending:
        for callee in _read(pending.pop(), catalog)[1]:
            if callee is spec:
                fix = (
                    f"write {BUILT_IN_PREFIX}{name} for the built-in"
                    if find_spec(None, name := spec.name.rpartition(".")[2])
                    else "use a loop"
                )
                raise SpecError(
                    [Diagnostic("cycle", f"the body of {spec.name} leads to a call of itself", spec.body.heading, fix)]
                )
            if callee.body and catalog.owns(callee) and callee not in seen:
                seen.add(callee)
                pending.append(callee)


@lru_cache(maxsize=4096)
def _read(spec: Spec, catalog: Catalog | None) -> tuple[Definition, list[Spec]]:
    """The body, and the ops that it calls."""
    assert spec.body
    findings: list[Diagnostic] = []
    builder = GraphBuilder(spec, catalog, findings)
    syntax, written = _BodySyntax(builder), Item({"nodes": spec.body}, spec.body.location)
    owner, places = (
        forms.BODY.clean(written, "the body", findings) or Item({}, written.location),
        entries(written, "nodes"),
    )
    # Where an output has an input's name, reading that name gives the input, so the output is no node.
    unnamed = [name for name in spec.outputs if name in builder.names or name in syntax.settings]
    for name in syntax.settings.intersection(places).difference(unnamed):
        builder.report(Problem("duplicate_name", f"the name {name} is taken already", "rename the node"), places[name])
    try:
        builder.open_scope({name: place for name, place in places.items() if name not in unnamed})
        nodes = NodeReader(syntax).nodes(owner, written)
        outputs: dict[str, Expression] = {name: Name(name, places.get(name, spec.location)) for name in spec.outputs}
        outputs |= {name: nodes.pop(name) for name in unnamed if name in nodes}
        definition = builder.definition(builder.close_scope(nodes), outputs, {})
    except TooLarge as error:
        raise SpecError([error.diagnostic(spec.location)]) from None
    findings += _check_contract(spec, places, list(builder.callees))
    if findings:
        raise SpecError(findings)
    return definition, list(builder.callees)


def _check_contract(spec: Spec, nodes: dict[str, Location], callees: list[Spec]) -> Iterator[Diagnostic]:
    assert spec.body
    for name, port in spec.outputs.items():
        if name not in nodes:
            fix = suggest(name, nodes.keys() - spec.outputs.keys())
            message = f"the body of {spec.name} has no node for the output {name}"
            yield Diagnostic("missing_key", message, spec.body.heading, fix if fix.endswith("?") else "add one")
        if port.dynamic:
            yield Diagnostic("bad_type", f"a body cannot give the list {name}", port.location, "use a Python kernel")
    if not spec.stateful and (stateful := next((each for each in callees if each.stateful), None)):
        message = f"the body of {spec.name} calls {stateful.name}, which is stateful"
        yield Diagnostic("missing_key", message, spec.location, "add `stateful: true`")


class _BodySyntax(Syntax):
    """Leaves to the spec's evaluator what only it can compute."""

    def __init__(self, builder: GraphBuilder) -> None:
        super().__init__(builder)
        spec = self.spec = builder.spec
        self.settings |= {*spec.attrs, *spec.let}
        self.runs = run_names(spec)
        self.local_names = LocalNames()
        for name, text in spec.let.items():
            self.local_names.define(name, expressions.parse(Item(text, spec.location)))

    def convert(self, node: ast.expr, location: Location) -> Expression:
        if isinstance(node, ast.Name) and keyword.iskeyword(port := node.id.removesuffix("_")) and port in self.names:
            return Name(port, location)  # Written as in Python: `else_`.
        return self.formula(node, location) if self.is_formula(node) else super().convert(node, location)

    def test(self, node: ast.expr, location: Location) -> Expression:
        """It is settled while planning, unless it calls an op."""
        calls_op = any(isinstance(each, ast.Call) and not self.is_formula(each) for each in ast.walk(node))
        return super().test(node, location) if calls_op else self.formula(node, location)

    def is_formula(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name not in self.names and (name in self.settings or name == "null")
            case ast.Call(ast.Name(name)):
                return name in FUNCTIONS and not self.builder.can_call(name)
            case ast.ListComp():
                return True
            case ast.List(elements):
                return any(isinstance(each, ast.Starred) for each in elements)
            case ast.Subscript(items, index):
                is_list = self.is_formula(items) or (isinstance(items, ast.Name) and items.id in self.runs)
                is_table = (
                    isinstance(items, ast.Name) and getattr(self.spec.attrs.get(items.id), "type", "") == "tensor"
                )
                return is_list and not is_table and self.node_names(index) <= self.spec.inputs.keys()
            case ast.Compare(left, operators, others):
                is_membership = any(isinstance(each, ast.In | ast.NotIn) for each in operators)
                return is_membership or any(map(self.is_word, [left, *others]))
        return False

    def is_word(self, node: ast.expr) -> bool:
        """Whether it is null, a dtype or a string, which no op can compare."""
        if isinstance(node, ast.Name):
            return node.id not in self.names and (node.id in (*self.spec.types, "null") or node.id in dtypes.SPELLINGS)
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    def node_names(self, tree: ast.expr) -> set[str]:
        """The inputs and nodes that it reads."""
        dimensions = {name for port in self.spec.inputs.values() for name in dimension_names(port)}
        return {name for name in names_in(tree) - (dimensions - self.spec.inputs.keys()) if name in self.names}

    def formula(self, tree: ast.expr, location: Location) -> Formula:
        self.builder.findings += check_expression(tree, {*self.names, *self.settings}, location, "unknown_name")
        return Formula(self.local_names.expand(tree), tuple(sorted(self.node_names(tree))), location)

    def attr(self, node: ast.expr, location: Location) -> object:
        is_computed = any(name in self.settings or name in self.names for name in names_in(node))
        return self.formula(node, location) if is_computed else super().attr(node, location)
