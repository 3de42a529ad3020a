"""Evaluates the expressions of the spec language that stand in a graph, such as attrs, dtypes and axes."""

import ast
from collections.abc import Mapping
from typing import Any

from graphop.base.arrays import take_in
from graphop.base.errors import Problem
from graphop.compiler.builder import Builder, TensorList
from graphop.compiler.nodes import Node, Origin
from graphop.ir.model import Formula
from graphop.spec import symbols
from graphop.spec.checking import Check
from graphop.spec.evaluator import Evaluator, Unknown
from graphop.spec.symbols import Symbol, Value


def evaluate(builder: Builder, formula: Formula, signature: Check, results: Mapping[str, Any], origin: Origin) -> Any:
    """Raises Unknown if it depends on a rank, a dtype or an axis that is not known yet."""
    tensors = {name: each.tensors if isinstance(each, TensorList) else each for name, each in results.items()}
    if any(isinstance(each, Value) and each.dtype is None and each.shape is None for each in tensors.values()):
        raise Unknown
    evaluator = Evaluator(signature.names | tensors, builder.guards.specialize)
    found = evaluator.value(formula.tree)
    if evaluator.conditions:
        builder.add(Node(origin, conditions=evaluator.conditions))
    return found


def as_constant(builder: Builder, found: Any) -> Any:
    """With the plan specialised on each symbol in it."""
    if isinstance(found, tuple):
        return tuple(as_constant(builder, each) for each in found)
    return builder.guards.specialize(found) if isinstance(found, Symbol) else found


def as_literal(builder: Builder, formula: Formula, found: Any) -> Value:
    scalars = found if isinstance(found, tuple) else (found,)
    if any(isinstance(each, str | bytes | dict) for each in scalars):
        raise Problem("bad_expression", f"`{ast.unparse(formula.tree)[:80]}` is no number", "compare it in an `if`")
    if scalars and not any(isinstance(each, Symbol) for each in scalars):
        return Value.of(*take_in(as_constant(builder, found)))
    is_test = isinstance(formula.tree, ast.Compare | ast.BoolOp) or isinstance(getattr(formula.tree, "op", 0), ast.Not)
    kind = "bool" if is_test else "float" if any(map(symbols.is_real, scalars)) else "int"
    return builder.literal((len(found),) if isinstance(found, tuple) else (), scalars, kind)
