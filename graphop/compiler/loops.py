"""Lowers a loop: its body, and the types of its carries and stacks."""

import ast
from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from graphop.base import limits
from graphop.base.errors import Problem
from graphop.compiler.branching import Branching
from graphop.compiler.builder import Builder, Outputs
from graphop.compiler.context import Context
from graphop.compiler.deferred import Deferred
from graphop.compiler.nodes import Block, Loop, Node, OpNode, Origin
from graphop.ir.model import Expression, Mentions, Repeat, Scope, mentioned
from graphop.ir.text import brief_text
from graphop.spec import symbols
from graphop.spec.evaluator import Condition, compare
from graphop.spec.symbols import Size, Symbol, Value


class Walk(Protocol):
    """What a loop needs of the lowering around it."""

    builder: Builder
    branching: Branching

    def tensor(self, expression: Expression, context: Context) -> Value: ...

    def scope(self, scope: Scope, wanted: Mentions, context: Context) -> AbstractContextManager[None]: ...


def lower_loop(walk: Walk, loop: Repeat, outer: Context) -> Outputs:
    builder, origin = walk.builder, outer.origin("loop", loop.location)
    rounds = builder.scalar(_part(walk, "repeat", loop.rounds, outer), "int", "repeat", origin).element(0)
    in_range = Condition(
        symbols.every([symbols.apply("<=", 0, rounds), symbols.apply("<", rounds, 2**63)]),
        "bad_repeat",
        lambda show: f"repeat is {show(rounds)}, but must be from 0 to 2**63 - 1",
    )
    if in_range.test is False:
        raise in_range.problem()
    starts = {name: _part(walk, f"carry.{name}", each, outer) for name, each in loop.carry.items()}
    firsts = [builder.as_tensor(each, None, origin) for each in starts.values()]
    index, carried = Value("int32", ()), [Value(first.dtype, first.shape) for first in firsts]
    names = ChainMap(dict(zip([loop.counter or "", *loop.carry], [index, *carried], strict=True)), outer.names)
    same_seed, indices = outer.same_seed or loop.same_seed, (*outer.indices, index)
    context = outer._replace(names=names, indices=indices, same_seed=same_seed, depth=outer.deeper())
    around, body = builder.block, Block([index, *carried])
    hint = builder.overflow_hint
    builder.overflow_hint = _overflow_hint(loop, starts) or hint
    try:
        with walk.branching.inside(body, is_loop=True), walk.scope(loop.body, mentioned(*loop.ends), context):
            _end_round(walk, loop, context, origin)
    finally:
        builder.overflow_hint = hint

    collected = body.results[len(firsts) : len(firsts) + len(loop.collect)]
    around.nodes += _take_invariant_sizes(body, collected)
    inner = body.own_values()
    outputs = [Value(first.dtype, first.shape) for first in firsts]
    outputs += [_stack_of(value, None if loop.until else rounds, inner) for value in collected]
    labels = [*loop.carry, *loop.collect]
    conditions = [] if in_range.test is True else [in_range]
    builder.add(Loop(origin, firsts, outputs, conditions, rounds=rounds, body=body, labels=labels))
    return dict(zip(labels, outputs, strict=True))


def _end_round(walk: Walk, loop: Repeat, context: Context, origin: Origin) -> None:
    builder, body = walk.builder, walk.builder.block
    for name, carried in zip(loop.carry, body.parameters[1:], strict=True):
        place = context.origin("loop", loop.next[name].location)
        try:
            value = builder.as_tensor_like(_part(walk, f"next.{name}", loop.next[name], context), carried, place)
            _check_kept(name, carried, value)
        except Problem as problem:
            value = builder.report(problem, place)
        body.results.append(value)
    for name, each in loop.collect.items():
        body.results.append(builder.as_tensor(_part(walk, f"collect.{name}", each, context), None, origin))
    if loop.until:
        # It is tested after the round, so a carry's name means its new value.
        context = context._replace(names=ChainMap(dict(zip(loop.carry, body.results, strict=False)), context.names))
        place = context.origin("loop", loop.until.location)
        body.results.append(builder.scalar(_part(walk, "until", loop.until, context), "bool", "until", place))


def _part(walk: Walk, part: str, expression: Expression, context: Context) -> Value:
    return walk.tensor(expression, context.at_part(part, expression))


def _check_kept(name: str, first: Value, following: Value) -> None:
    """Catches the changes that are certain. The runtime catches the rest."""
    is_retyped = first.dtype and following.dtype and first.dtype != following.dtype
    is_reshaped = (
        None not in (first.shape, following.shape) and compare(ast.Eq(), first.shape, following.shape) is False
    )
    if is_retyped or is_reshaped:
        before, after = (f"{value.dtype}{list(value.shape or '') or ''}" for value in (first, following))
        fix = f"pin its first value's dtype, as in {following.dtype}(0)" if is_retyped else "use Reshape or Fill"
        raise Problem("carry_changed", f"the carry {name} starts as {before}, but its next value is {after}", fix)


def _stack_of(value: Value, rounds: Any, inner: set[Value]) -> Value:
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


def _overflow_hint(loop: Repeat, firsts: Mapping[str, Value]) -> str:
    for name, first in firsts.items():
        if first.is_literal and first.dtype == "int32":
            text = brief_text(loop.carry[name])
            return f"the carry {name} is int32 as it starts from a literal, so write int64({text})"
    return ""


def _take_invariant_sizes(body: Block, collected: Sequence[Value]) -> list[Node]:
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
