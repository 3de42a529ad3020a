"""Expands the names under a spec's `let`, so that nothing after the reader needs to know them."""

import ast
import copy
from dataclasses import replace
from typing import Any

from graphop.base import limits
from graphop.base.errors import Problem
from graphop.spec.model import Port


class LocalNames(ast.NodeTransformer):
    def __init__(self) -> None:
        self.trees: dict[str, ast.expr] = {}
        self.terms = 0

    def define(self, name: str, tree: ast.expr) -> None:
        self.trees[name] = self.expand(tree)

    def expand(self, tree: ast.expr) -> ast.expr:
        if not self.trees:
            return tree
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id in self.trees}
        taken = used.union(*(_free_names(self.trees[name]) for name in used))
        if hidden := sorted(taken & _loop_variables(tree)):
            raise Problem("duplicate_name", f"`for {hidden[0]}` hides a name that `let` needs", "rename the variable")
        expanded: ast.expr = self.visit(copy.deepcopy(tree))
        if _depth(expanded) > limits.EXPRESSION_DEPTH:
            raise limits.exceeded("with `let` expanded, the expression", limits.EXPRESSION_DEPTH, "levels")
        return expanded

    def expand_port(self, port: Port) -> Port:
        alternatives = (replace(each, dims=tuple(map(self.expand, each.dims))) for each in port.alternatives)
        return replace(port, alternatives=tuple(alternatives))

    def visit_Call(self, call: ast.Call) -> Any:
        call.args = list(map(self.visit, call.args))  # The name that is called is a function's.
        return call

    def visit_Name(self, name: ast.Name) -> Any:
        if name.id not in self.trees:
            return name
        self.terms += sum(1 for _ in ast.walk(self.trees[name.id]))
        if self.terms > limits.EXPRESSION_CHARACTERS:
            raise limits.exceeded("with `let` expanded, the spec", limits.EXPRESSION_CHARACTERS, "terms")
        return self.trees[name.id]


def _loop_variables(tree: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def _free_names(tree: ast.expr) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - _loop_variables(tree)


def _depth(tree: ast.AST) -> int:
    return 1 + max(map(_depth, ast.iter_child_nodes(tree)), default=0)
