"""The types of a loop's carries and stacks."""

import ast
from collections.abc import Mapping, Sequence
from typing import Any

from graphop.base import limits
from graphop.base.errors import Problem
from graphop.compiler.deferred import Deferred
from graphop.compiler.nodes import Block, Node, OpNode
from graphop.ir.model import Repeat
from graphop.ir.text import brief_text
from graphop.spec.evaluator import compare
from graphop.spec.symbols import Size, Symbol, Value


def check_kept(name: str, first: Value, following: Value) -> None:
    """Catches the changes that are certain. The runtime catches the rest."""
    is_retyped = first.dtype and following.dtype and first.dtype != following.dtype
    is_reshaped = (
        None not in (first.shape, following.shape) and compare(ast.Eq(), first.shape, following.shape) is False
    )
    if is_retyped or is_reshaped:
        before, after = (f"{value.dtype}{list(value.shape or '') or ''}" for value in (first, following))
        fix = f"pin its first value's dtype, as in {following.dtype}(0)" if is_retyped else "use Reshape or Fill"
        raise Problem("carry_changed", f"the carry {name} starts as {before}, but its next value is {after}", fix)


def stack_of(value: Value, rounds: Any, inner: set[Value]) -> Value:
    """A size that only the loop's body can tell is read back from the stack."""
    stack = Value(value.dtype, None)
    if value.shape is not None:
        if len(value.shape) >= limits.RANK:
            raise limits.exceeded("the rank of a collected value", limits.RANK, "axes")
        sizes: list[Size | None] = [rounds, *value.shape]
        stack.shape = tuple(
            stack.dim(axis) if size is None or not inner.isdisjoint(getattr(size, "sources", ())) else size
            for axis, size in enumerate(sizes)
        )
    return stack


def overflow_hint(loop: Repeat, firsts: Mapping[str, Value]) -> str:
    for name, first in firsts.items():
        if first.is_literal and first.dtype == "int32":
            text = brief_text(loop.carry[name])
            return f"the carry {name} is int32 as it starts from a literal, so write int64({text})"
    return ""


def take_invariant_sizes(body: Block, collected: Sequence[Value]) -> list[Node]:
    """Takes out the nodes that settle the collected values' sizes once and for all.

    They run before the loop, so that a stack has its shape even after no rounds.
    """
    sizes = [size for value in collected for size in value.shape or () if isinstance(size, Symbol)]
    own = body.own_values()
    if all(own.isdisjoint(size.sources) for size in sizes):
        return []
    varying = set(body.parameters)
    for node in body.nodes:
        if _is_stateful(node) or not varying.isdisjoint(node.reads()):
            varying.update(node.outputs)
    needed = {source for size in sizes if varying.isdisjoint(size.sources) for source in size.sources}
    taken: dict[Node, None] = {}
    for node in reversed(body.nodes):
        if not needed.isdisjoint(node.outputs):
            taken[node] = None
            needed.update(node.reads())
    body.nodes = [node for node in body.nodes if node not in taken]
    return list(reversed(taken))


def _is_stateful(node: Node) -> bool:
    if isinstance(node, OpNode):
        return bool(node.spec and node.spec.stateful)
    return isinstance(node, Deferred) or any(_is_stateful(each) for block in node.blocks for each in block.nodes)
