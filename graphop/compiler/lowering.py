"""Walks a graph's definition, with what is known of its inputs, and builds its plan."""

import ast
from collections import ChainMap
from collections.abc import Collection, Hashable, MutableMapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from graphop.api.library import built_in_spec
from graphop.base import dtypes, limits
from graphop.base.errors import Location, Problem, listing, suggest
from graphop.compiler import late
from graphop.compiler.arithmetic import arithmetic
from graphop.compiler.builder import Builder, DynamicOutput, Outputs, unknown
from graphop.compiler.nodes import Block, Loop, Origin
from graphop.ir.model import (
    Call,
    Constant,
    Definition,
    Expression,
    Listed,
    Name,
    Pick,
    Pinned,
    Repeat,
    Scope,
    mentioned,
    mentioned_at_end,
    stand_in,
)
from graphop.spec import symbols
from graphop.spec.attrs import attr_value, bind_attrs
from graphop.spec.checking import unbound
from graphop.spec.evaluator import Condition, compare
from graphop.spec.inference import Argument
from graphop.spec.model import Spec
from graphop.spec.symbols import Size, Symbol, Value

Result = Value | DynamicOutput | Outputs


@dataclass(frozen=True, slots=True)
class Context:
    names: MutableMapping[str, Any]  # Results, and dimensions: a size, a tuple of them, or None if unbound.
    node: str = ""  # As in "walk.drawn".
    key: Hashable = ()  # Tells this place from every other in the expanded graph.
    same_seed: bool = False
    depth: int = 0

    def origin(self, op: str, location: Location) -> Origin:
        return Origin(op, self.node, location, self.same_seed)

    def inside(self, names: MutableMapping[str, Any], location: Location, same_seed: bool = False) -> "Context":
        if self.depth >= limits.NESTING:
            raise limits.exceeded("the nesting of loops and subgraphs", limits.NESTING, "levels")
        return Context(
            names, self.node, (self.key, self.node, location[1:]), self.same_seed or same_seed, self.depth + 1
        )


class Lowering:
    """Leaves out the nodes that no result needs, unless `keeps_dead_nodes`, which serves to check them."""

    def __init__(self, builder: Builder, keeps_dead_nodes: bool) -> None:
        self.builder, self.keeps_dead_nodes = builder, keeps_dead_nodes
        self.met_dead_nodes = False
        self.late_lists: set[Value] = set()
        self.results: dict[str, Result] = {}  # Of every named node, by its full name.

    def graph(
        self, definition: Definition, arguments: dict[str, Argument], origin: Origin, outer: Context
    ) -> dict[str, Value]:
        check, names = self.builder.enter(definition.spec, arguments, origin)
        if not outer.depth:
            for name, shape in check.declared_shapes.items():
                names[name].shape = shape  # So that `float32[n]` twice is known to be one size.
            for name, size in names.items():
                if isinstance(size, Symbol):
                    size.name = name
        context = replace(outer, names=names)
        # No node can have a name like these.
        names |= {f"type {variable}": dtype for variable, dtype in check.typing.variables.items()}
        self.scope(definition.scope, set().union(*map(mentioned, definition.outputs.values())), context)
        outputs = {}
        for name, expression in definition.outputs.items():
            place = replace(context, node=_within(context.node, name))
            value = self.tensor(expression, place)
            try:
                outputs[name] = self.builder.leave(check, names, name, value, Origin(f"output {place.node}"))
            except Problem as problem:
                outputs[name] = self.builder.report(problem, place.origin("", expression.location))
        return outputs

    def scope(self, scope: Scope, wanted: set[str], context: Context) -> None:
        needed: Collection[str] = scope.needed_for(wanted)
        for name, expression in scope.nodes.items():
            self.met_dead_nodes |= name not in needed
            if name in needed or self.keeps_dead_nodes:
                place = Context(
                    context.names, _within(context.node, name), context.key, context.same_seed, context.depth
                )
                self.results[place.node] = context.names[name] = self.lower(expression, place)

    def lower(self, expression: Expression, context: Context) -> Result:
        try:
            match expression:
                case Name(name):
                    return self.look_up(name, context)
                case Call():
                    return self.call(expression, context)
                case Constant(array, dtype, is_literal):
                    return Value.of(array, dtype, is_literal)
                case Listed():
                    return self.listed(expression, context)
                case Pinned():
                    return self.pinned(expression, context)
                case Pick(operand, output):
                    return self.pick(operand, output, context)
                case Repeat():
                    return self.loop(expression, context)
        except Problem as problem:
            if self.builder.node_count > limits.GRAPH_NODES:
                raise
            op = expression.name if isinstance(expression, Call) else ""
            return self.builder.report(problem, context.origin(op, expression.location))

    def tensor(self, expression: Expression, context: Context) -> Value:
        return self.only_tensor(self.lower(expression, context), expression, context)

    def only_tensor(self, result: Result, expression: Expression, context: Context) -> Value:
        result = _sole(result)
        if isinstance(result, Value):
            return result
        name = getattr(expression, "name", "it")
        if isinstance(result, DynamicOutput):
            problem = Problem("ambiguous_output", f"{name} is a list of tensors", f"pick one, as in {name}[0]")
        else:
            fix = f"write {listing(f'{name}.{output}' for output in result)}" if result else ""
            problem = Problem("ambiguous_output", f"{name} has {len(result)} outputs", fix)
        return self.builder.report(problem, context.origin("", expression.location))

    def look_up(self, name: str, context: Context) -> Result:
        if name not in context.names:
            return unknown()  # It could not be read.
        found = context.names[name]
        if found is None:
            raise unbound(name)
        if isinstance(found, tuple):
            return self.builder.literal((len(found),), found, "int")
        return self.builder.literal((), [found], "int") if isinstance(found, int | Symbol) else found

    def pick(self, operand: Expression, output: str, context: Context) -> Result:
        result = self.lower(operand, context)
        if isinstance(result, Value) and result.dtype is None:
            return unknown()  # Its own error has been reported.
        outputs = result if isinstance(result, dict) else {}
        if output not in outputs:
            message = f"{getattr(operand, 'name', 'it')} has no output {output}"
            raise Problem("unknown_output", message, suggest(output, outputs) or "remove the dot and the name")
        return outputs[output]

    def call(self, call: Call, context: Context) -> Result:
        context = replace(context, same_seed=True) if call.same_seed else context
        origin = context.origin(call.name, call.location)
        spec = call.target if isinstance(call.target, Spec) else call.target.spec
        if call.operator == "[]":
            items = _sole(self.lower(call.inputs["params"], context))
            index = self.tensor(call.inputs["indices"], context)
            if isinstance(items, DynamicOutput):
                if index.shape != () or type(place := index.element(0)) is not int:
                    raise Problem("bad_expression", "a list of tensors takes a fixed index", "write a whole number")
                return items.pick(place)
            given: dict[str, Any] = {
                "params": self.only_tensor(items, call.inputs["params"], context),
                "indices": index,
            }
        else:
            given = {
                name: self.argument(spec.inputs[name].dynamic, each, context) for name, each in call.inputs.items()
            }
        if literal := arithmetic(self.builder, call, given, origin):
            return literal
        if isinstance(call.target, Definition):
            return dict(self.graph(call.target, given, origin, context.inside({}, call.location)))
        attrs = call.attrs
        for name, variable in call.generic_attrs:
            if dtype := context.names.get(f"type {variable}"):
                attrs = attrs | {name: attr_value(spec.attrs[name], dtype)}
            elif self.keeps_dead_nodes:
                self.builder.has_late_nodes = True
                self.builder.is_stateful |= spec.stateful
                return {output: unknown() for output in spec.outputs}  # Checked once the inputs' dtypes are known.
            else:
                raise Problem("unbound_type_variable", f"no input settles {variable} before the run", "name a dtype")
        return self.builder.call(spec, attrs, given, origin, (context.key, context.node, call.location[1:]))

    def argument(self, is_dynamic: bool, expression: Expression, context: Context) -> Argument:
        if not is_dynamic:
            return self.tensor(expression, context)
        if isinstance(expression, Listed):
            return tuple(self.tensor(element, context) for element in expression.elements)
        if isinstance(expression, Constant) and expression.is_literal and expression.array.ndim:
            return tuple(
                Value.of(row.reshape(row.shape[1:]), expression.dtype, True) for row in expression.array[:, None]
            )
        if expression == stand_in(expression.location):
            return (unknown(),)
        raise Problem("bad_expression", "a dynamic input takes a list of tensors", "write them out, as in [a, b]")

    def listed(self, listed: Listed, context: Context) -> Value:
        builder, origin = self.builder, context.origin("", listed.location)
        elements = [self.tensor(element, context) for element in listed.elements]
        dtype = late.check_elements(elements, self.late_lists)
        row: Any = next((each.shape for each in elements if each.shape), ())
        if any(each.dtype is None or each.shape is None for each in elements):
            value = Value(dtype, (len(elements), *row))
            self.late_lists.add(value)
            inputs = [builder.settle_or_hold(each, None, origin) for each in elements]
            builder.add_python(origin, inputs, [value], partial(late.stack, elements))
            return value
        if len(row) >= limits.RANK:
            raise limits.exceeded("the rank of the list", limits.RANK, "axes")
        scalars = [each.element(index) for each in elements for index in range(symbols.product(row))]
        builder.count(len(scalars) // 16, origin)
        kinds = {dtypes.KINDS[each.dtype or ""] for each in elements}
        value = builder.literal((len(elements), *row), scalars, "float" if "float" in kinds else max(kinds))
        return builder.settle(value, dtype, origin) if dtype else value

    def pinned(self, pinned: Pinned, context: Context) -> Result:
        value, origin = self.tensor(pinned.operand, context), context.origin("", pinned.location)
        if value.is_literal:
            return self.builder.settle(value, pinned.dtype, origin)
        cast = built_in_spec("Cast")
        attrs = bind_attrs(cast, {"DstT": pinned.dtype})
        return self.builder.call(cast, attrs, {"x": value}, origin._replace(op=cast.name), ())

    def loop(self, loop: Repeat, outer: Context) -> Outputs:
        builder, origin = self.builder, outer.origin("loop", loop.location)
        rounds = builder.scalar(self.tensor(loop.rounds, outer), "int", "repeat", origin).element(0)
        in_range = Condition(
            symbols.every([symbols.apply("<=", 0, rounds), symbols.apply("<", rounds, 2**63)]),
            "bad_repeat",
            lambda show: f"repeat is {show(rounds)}, but must be from 0 to 2**63 - 1",
        )
        if in_range.test is False:
            raise in_range.problem()
        firsts = [builder.settle(self.tensor(each, outer), None, origin) for each in loop.carry.values()]
        index, carried = Value("int32", ()), [Value(first.dtype, first.shape) for first in firsts]
        names = ChainMap(dict(zip([loop.counter or "", *loop.carry], [index, *carried], strict=True)), outer.names)
        around, body = builder.block, Block([index, *carried])
        builder.block = body
        try:
            self.loop_body(loop, outer.inside(names, loop.location, loop.same_seed), origin)
        finally:
            builder.block = around

        inner = body.own_values()
        collected = body.results[len(firsts) : len(firsts) + len(loop.collect)]
        outputs = [Value(first.dtype, first.shape) for first in firsts]
        outputs += [_stack_of(value, None if loop.until else rounds, inner) for value in collected]
        labels = [*loop.carry, *loop.collect]
        conditions = [] if in_range.test is True else [in_range]
        builder.add(Loop(origin, firsts, outputs, conditions, rounds=rounds, body=body, labels=labels))
        return dict(zip(labels, outputs, strict=True))

    def loop_body(self, loop: Repeat, context: Context, origin: Origin) -> None:
        builder, body = self.builder, self.builder.block
        self.scope(loop.body, mentioned_at_end(loop), context)
        for name, carried in zip(loop.carry, body.parameters[1:], strict=True):
            place = origin._replace(location=loop.next[name].location)
            try:
                value = builder.settle_like(self.tensor(loop.next[name], context), carried, place)
                _check_kept(name, carried, value)
            except Problem as problem:
                value = builder.report(problem, place)
            body.results.append(value)
        body.results += [builder.settle(self.tensor(each, context), None, origin) for each in loop.collect.values()]
        if loop.until:
            # It is tested after the round, so a carry's name means its new value.
            context.names.update(zip(loop.carry, body.results, strict=False))
            place = origin._replace(location=loop.until.location)
            body.results.append(builder.scalar(self.tensor(loop.until, context), "bool", "until", place))


def _within(outer: str, name: str) -> str:
    return f"{outer}.{name}" if outer else name


def _sole(result: Result) -> Result:
    return next(iter(result.values())) if isinstance(result, dict) and len(result) == 1 else result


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
