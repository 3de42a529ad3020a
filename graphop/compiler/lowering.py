"""Walks a graph's definition, with what is known of its inputs, and builds its plan."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple, cast

from graphop._kernels import Kernel
from graphop.base import dtypes
from graphop.base.errors import Location, Problem, listing, suggest
from graphop.compiler import formulas
from graphop.compiler.arithmetic import arithmetic
from graphop.compiler.branching import Branching, Lazy, OpenScope
from graphop.compiler.builder import Builder, CallSite, Inlined, Outputs, TensorList, unknown
from graphop.compiler.calls import check_call, kernel_call, python_call
from graphop.compiler.context import Context, Instance
from graphop.compiler.emitter import Emitter
from graphop.compiler.feeds import Guards
from graphop.compiler.indexing import index
from graphop.compiler.lists import list_of
from graphop.compiler.loops import lower_loop
from graphop.compiler.nodes import Node, Origin
from graphop.compiler.operators import ATTRIBUTES, matmul, op_on_bools
from graphop.compiler.seeding import derived_seed, normalized_seed
from graphop.compiler.signatures import bind_inputs, check_output, widened_literals
from graphop.ir.model import (
    Call,
    Chain,
    Conditional,
    Constant,
    Definition,
    Expression,
    Formula,
    Index,
    Listed,
    Mentions,
    Name,
    Pick,
    Pinned,
    Repeat,
    Scope,
    map_key,
    mentioned,
    stand_in,
)
from graphop.ir.text import brief_text
from graphop.spec import symbols
from graphop.spec.attrs import bind_attrs, dtype_name
from graphop.spec.built_in import built_in_spec
from graphop.spec.checking import Check, unbound
from graphop.spec.evaluator import UNKNOWN, Unknown
from graphop.spec.inference import Argument, tensors, with_defaults
from graphop.spec.model import Port
from graphop.spec.names import dimension_names
from graphop.spec.seeds import takes_seed
from graphop.spec.symbols import Symbol, Value

Result = Value | TensorList | Outputs | None  # None is an optional input that was left out.
_LONGEST_LABEL = 60


class _Pending(NamedTuple):
    """A body's node. It is lowered only if a conditional's test, known while planning, takes a side that needs it."""

    expression: Expression
    context: Context
    home: OpenScope


class Lowering:
    """Leaves out the nodes that no result needs, unless `keeps_dead_nodes`, which serves to check them."""

    def __init__(self, builder: Builder, keeps_dead_nodes: bool) -> None:
        self.builder, self.keeps_dead_nodes = builder, keeps_dead_nodes
        self.branching, self.met_dead_nodes = Branching(builder), False
        self.python_lists: set[Value] = set()
        self.results: dict[str, Result] = {}  # Of every named node, by its full name.
        self.keeps_bits: dict[tuple[Any, ...], bool] = {}  # What `subgraph` has found, by graph and input types.
        self.placed_findings = 0  # How many findings need no note of their place in a body.

    def graph(
        self,
        definition: Definition,
        arguments: Mapping[str, Argument],
        origin: Origin,
        outer: Context | None = None,
        call_id: str = "",
    ) -> dict[str, Value]:
        builder, around = self.builder, self.builder.default_float
        builder.default_float = definition.default_float
        try:
            check, names = bind_inputs(builder, definition.spec, arguments, origin)
            if outer:
                instance = Instance(check, call_id, outer.instance.caller)
                context = Context(instance, names, outer.node, same_seed=outer.same_seed, depth=outer.deeper())
            else:
                context = Context(Instance(check), names)
                for name, shape in check.declared_shapes.items():
                    names[name].shape = shape  # So that `float32[n]` twice is known to be one size.
                for name, size in names.items():
                    if isinstance(size, Symbol):
                        size.name = name
            return self.expand(definition, dict(names), context)
        finally:
            builder.default_float = around

    def subgraph(
        self, definition: Definition, given: Mapping[str, Value], origin: Origin, outer: Context, call_id: str
    ) -> Outputs:
        """A float literal for a generic input is rounded only if a result has the dtype that it would round to."""

        def result_dtypes(arguments: Mapping[str, Argument]) -> set[str] | None:
            builder = Builder(self.builder.environment, Guards(self.builder.guards.arrays), [])
            trial = Lowering(builder, keeps_dead_nodes=False)
            trial.keeps_bits = self.keeps_bits
            results = trial.graph(definition, arguments, origin, outer, call_id).values()
            return None if builder.findings else {each.dtype or definition.default_float for each in results}

        if wide := widened_literals(self.builder, definition, given, origin):
            types = ((each.dtype, each.is_literal, len(each.shape or ())) for each in given.values())
            if (key := (definition, *given, *types)) not in self.keeps_bits:
                narrow = result_dtypes(given)
                is_free = narrow is not None and narrow.isdisjoint((definition.default_float, "complex64"))
                self.keeps_bits[key] = is_free and result_dtypes(wide) is not None
            given = wide if self.keeps_bits[key] else given
        return dict(self.graph(definition, given, origin, outer, call_id))

    def body(
        self, definition: Definition, site: CallSite, check: Check, arguments: dict[str, Argument], depth: int
    ) -> dict[str, Value]:
        """Inlines an op's body. Raises Unknown if that must wait for the run, and then adds nothing to the plan."""
        builder, spec, around = self.builder, site.spec, self.builder.default_float
        block, node_count, finding_count = builder.block, len(builder.block.nodes), len(builder.findings)
        dimensions = {name: check.names.get(name) for port in spec.inputs.values() for name in dimension_names(port)}
        lists = {
            name: TensorList.of(name, tensors(arguments[name])) for name, port in spec.inputs.items() if port.dynamic
        }
        builder.add(Node(site.origin, conditions=list(check.conditions)))
        check.conditions.clear()
        ports = {each: name for name, each in arguments.items() if isinstance(each, Value)}
        inlined = site.caller or Inlined(check, ports)
        instance, names = Instance(check, site.id, site.origin, inlined), dimensions | arguments | lists
        context = Context(instance, names, site.origin.node, same_seed=site.origin.same_seed, depth=depth)
        builder.default_float, self.placed_findings = definition.default_float, finding_count
        try:
            return self.expand(definition, arguments, context)
        except Unknown:
            del block.nodes[node_count:], builder.findings[finding_count:]
            raise
        finally:
            builder.default_float = around

    def expand(self, definition: Definition, inputs: Mapping[str, Any], context: Context) -> dict[str, Value]:
        outputs, instance = {}, context.instance
        with self.scope(definition.scope, mentioned(*definition.outputs.values()), context):
            for name, expression in definition.outputs.items():
                place = context.at_node(name, expression).at_part("output", expression)
                value, port = self.tensor(expression, place), definition.spec.outputs.get(name)
                origin = instance.caller or Origin(f"output {place.node}", "", port.location if port else None)
                try:
                    outputs[name] = check_output(self.builder, instance.signature, inputs, name, value, origin)
                except Problem as problem:
                    outputs[name] = self.builder.report(problem, place.origin("", expression.location))
                self.note_place_in_body(expression, context)
        return outputs

    @contextmanager
    def scope(self, scope: Scope, wanted: Mentions, context: Context) -> Iterator[None]:
        """Lowers the nodes. What reads them is lowered inside the `with`."""
        needed = scope.surely_needed_for(wanted)
        alive, is_body = scope.needed_for(wanted), context.instance.caller
        with self.branching.scope() as home:
            for name, expression in scope.nodes.items():
                place = context.at_node(name, expression)
                is_only_checked = self.keeps_dead_nodes and not is_body and name not in alive
                self.met_dead_nodes |= is_only_checked
                if name in needed or is_only_checked:
                    self.node(name, expression, place)
                elif is_body:
                    context.names[name] = _Pending(expression, place, home)
                elif name in alive:
                    self.defer(name, expression, place, home)
            yield

    def defer(self, name: str, expression: Expression, context: Context, home: OpenScope) -> None:
        origin, lower = context.origin("", expression.location), partial(self.node, name, expression, context)
        context.names[name] = self.branching.defer(home, origin, lower)

    def node(self, name: str, expression: Expression, context: Context) -> Result:
        result = context.names[name] = self.lower(expression, context)
        if not context.instance.caller:
            self.results[context.node] = result
        self.note_place_in_body(expression, context)
        return result

    def note_place_in_body(self, expression: Expression, context: Context) -> None:
        """A finding points at the user's call, but the body's author needs to know the line too."""
        findings = self.builder.findings
        if context.instance.caller:
            findings[self.placed_findings :] = [
                replace(each, message=f"{each.message} (in its body, at {expression.location})")
                for each in findings[self.placed_findings :]
            ]
            self.placed_findings = len(findings)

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
                case Pick(operand):
                    return self.pick(expression, self.lower(operand, context), context)
                case Index():
                    return self.index(expression, context)
                case Chain():
                    return self.chain(expression, context)
                case Repeat():
                    return lower_loop(self, expression, context)
                case Formula():
                    found = self.evaluate(expression, context)
                    return None if found is None else formulas.as_literal(self.builder, expression, found)
                case Conditional():
                    return self.conditional(expression, context)
        except Unknown:
            if context.instance.caller:
                raise
            if self.keeps_dead_nodes:  # It is checked once the inputs are known.
                self.builder.is_provisional = True
                spec = expression.spec if isinstance(expression, Call) and not expression.operator else None
                self.builder.is_stateful |= bool(spec and spec.stateful)
                return {output: unknown() for output in spec.outputs} if spec else unknown()
            message = "no input settles the dtype or the rank before the run"
            unsettled = Problem("unbound_type_variable", message, "name a dtype, or use Reshape")
            return self.builder.report(unsettled, context.origin("", expression.location))
        except Problem as problem:
            op = expression.name if isinstance(expression, Call) else ""
            return self.builder.report(problem, context.origin(op, expression.location))

    def tensor(self, expression: Expression, context: Context) -> Value:
        return self.only_tensor(self.lower(expression, context), expression, context)

    def only_tensor(self, result: Result, expression: Expression, context: Context) -> Value:
        result = _sole(result)
        if isinstance(result, Value):
            return result
        name = getattr(expression, "name", "it")
        if result is None:
            problem = Problem("missing_input", f"{name} is null where a tensor is needed")
        elif isinstance(result, TensorList):
            problem = Problem("ambiguous_output", f"{name} is a list of tensors", f"pick one, as in {name}[0]")
        else:
            fix = f"write {listing(f'{name}.{output}' for output in result)}" if result else ""
            problem = Problem("ambiguous_output", f"{name} has {len(result)} outputs", fix)
        return self.builder.report(problem, context.origin("", expression.location))

    def look_up(self, name: str, context: Context) -> Result:
        if name not in context.names:
            return unknown()  # It could not be read.
        found = context.names[name]
        if isinstance(found, Value | dict | TensorList):
            return found
        if isinstance(found, Lazy):
            self.branching.demand(found)
            return cast(Result, found.result)
        if isinstance(found, _Pending):
            if found.home.block is self.builder.block:
                return self.node(name, found.expression, found.context)
            self.defer(name, found.expression, found.context, found.home)
            return self.look_up(name, context)
        if found is UNKNOWN:
            raise Unknown
        if found is None:
            if not context.instance.caller:
                raise unbound(name)
            return None
        is_run = isinstance(found, tuple)
        return self.builder.literal((len(found),) if is_run else (), found if is_run else [found], "int")

    def evaluate(self, formula: Formula, context: Context) -> Any:
        results = {name: _sole(self.look_up(name, context)) for name in formula.names}
        origin = context.origin("", formula.location)
        return formulas.evaluate(self.builder, formula, context.instance.signature, results, origin)

    def constant(self, setting: Any, context: Context) -> Any:
        """The value of an attr or a dtype, which may be a formula."""
        if not isinstance(setting, Formula):
            return setting
        return formulas.as_constant(self.builder, self.evaluate(setting, context))

    def conditional(self, choice: Conditional, context: Context) -> Result:
        if not isinstance(choice.test, Formula):
            sides = [partial(self.tensor, side, context) for side in (choice.if_true, choice.if_false)]
            origin = context.origin("conditional", choice.location)
            return self.branching.conditional(self.tensor(choice.test, context), sides, origin)
        test = formulas.as_constant(self.builder, symbols.choose(self.evaluate(choice.test, context), True, False))
        return self.lower(choice.if_true if test else choice.if_false, context)

    def pick(self, pick: Pick, result: Result, context: Context) -> Result:
        """`result` is that of its operand."""
        outputs = result if isinstance(result, dict) else {}
        if pick.output in outputs:
            return outputs[pick.output]
        if pick.output in ATTRIBUTES:
            tensor = self.only_tensor(result, pick.operand, context)
            return ATTRIBUTES[pick.output](self.emitter(context, pick.location), tensor)
        if isinstance(result, Value) and result.dtype is None:
            return unknown()  # Its own error has been reported.
        message = f"{getattr(pick.operand, 'name', 'it')} has no output {pick.output}"
        fix = suggest(pick.output, outputs) or "a tensor has only .T and .shape, so remove the dot or call an op"
        raise Problem("unknown_output", message, fix)

    def index(self, part: Index, context: Context) -> Value:
        items = _sole(self.lower(part.operand, context))
        key = map_key(partial(self.tensor, context=context), part.key)
        if not isinstance(items, TensorList):
            return index(self.emitter(context, part.location), self.only_tensor(items, part.operand, context), key)
        if len(key) != 1 or getattr(key[0], "shape", None) != () or type(place := key[0].element(0)) is not int:
            raise Problem("bad_expression", "a list of tensors takes a fixed index", "write a whole number")
        return items.pick(place)

    def chain(self, chain: Chain, context: Context) -> Value:
        emit, terms = self.emitter(context, chain.location), [self.tensor(each, context) for each in chain.terms]
        return reduce(partial(emit, "LogicalAnd"), map(emit.operation, chain.ops, terms, terms[1:]))

    def factor(self, expression: Expression, context: Context) -> tuple[Value, bool]:
        """An operand of `@`, and whether it is a matrix that has yet to be transposed."""
        if not isinstance(expression, Pick) or expression.output != "T":
            return self.tensor(expression, context), False
        result = self.lower(expression.operand, context)
        is_output = isinstance(result, dict) and "T" in result
        if not is_output and isinstance(matrix := _sole(result), Value) and len(matrix.shape or ()) == 2:
            return matrix, True
        return self.only_tensor(self.pick(expression, result, context), expression, context), False

    def call(self, call: Call, context: Context) -> Result:
        builder, spec = self.builder, call.spec
        context = context._replace(same_seed=True) if call.same_seed else context
        origin = context.origin(call.name, call.location)
        if call.operator == "@":
            (left, right), transposes = zip(*(self.factor(each, context) for each in call.inputs.values()), strict=True)
            emit = self.emitter(context, call.location, call.name)
            return matmul(emit, left, right, transposes, partial(_labels, call))
        arguments = {name: self.argument(spec.inputs[name], each, context) for name, each in call.inputs.items()}
        given: dict[str, Any] = {name: each for name, each in arguments.items() if each is not None}
        if logical := op_on_bools(call.operator, list(given.values())):
            return self.emitter(context, call.location)(logical, *given.values())
        if call.derives_seed:
            given["seed"] = self.derived_seed(call, context, origin)
        if "seed" in given and takes_seed(spec):
            given["seed"] = normalized_seed(builder, spec.inputs["seed"], given["seed"], origin)
        has_state = spec.stateful or isinstance(call.target, Definition)
        call_id = f"{context.instance.path}/{context.call_id(call)}" if has_state else ""
        if isinstance(call.target, Definition):
            return self.subgraph(call.target, given, origin, context, call_id)
        attrs = call.attrs
        if any(isinstance(each, Formula) for each in attrs.values()):
            attrs = bind_attrs(spec, {name: self.constant(each, context) for name, each in attrs.items()})
        site = CallSite(
            spec, attrs, origin, call_id, builder.default_float, partial(_labels, call), context.instance.inlined
        )
        return arithmetic(builder, call.operator, site, given, partial(self.op, context=context)) or self.op(
            site, given, context
        )

    def op(self, site: CallSite, given: Mapping[str, Argument], context: Context | None = None) -> Outputs:
        """Without a context, it is the whole plan: its inputs are real arrays, and nothing is left to wait for."""
        builder, spec = self.builder, site.spec
        given = with_defaults(spec, given)
        if (checked := check_call(builder, site, given)) is None:
            return {name: unknown() for name in spec.outputs}
        check, outputs, knows_inputs = checked
        arguments = builder.typed_arguments(check, given, site.origin)
        builder.is_stateful |= spec.stateful
        implementation = builder.environment.implementation(spec)
        if isinstance(implementation, Kernel) and check.is_complete:
            return kernel_call(builder, site, implementation, check, arguments, outputs)
        if isinstance(implementation, Definition) and knows_inputs:
            with suppress(Unknown):
                return dict(self.body(implementation, site, check, arguments, context.deeper() if context else 0))
        if implementation and not context:
            message = "an axis, a rank or a test depends on a value that is computed during the run"
            raise Problem("bad_expression", message, "compute it from the inputs, under `let`")
        builder.is_provisional |= bool(implementation) or not check.is_complete
        return python_call(builder, site, check, arguments, outputs)

    def emitter(self, context: Context, location: Location, op: str = "") -> Emitter:
        run = partial(self.op, context=context)
        return Emitter(self.builder, context.origin(op, location), context.instance.inlined, run)

    def derived_seed(self, call: Call, context: Context, origin: Origin) -> Value:
        fold_in = partial(self.emitter(context, call.location, call.name), "FoldIn")
        seed = self.tensor(Name("seed", call.location), context)
        seed = normalized_seed(self.builder, built_in_spec("FoldIn").inputs["seed"], seed, origin)
        port, call_id = call.spec.inputs["seed"], context.call_id(call)
        return derived_seed(self.builder, fold_in, port, seed, call_id, context.indices, origin)

    def argument(self, port: Port, expression: Expression, context: Context) -> Argument:
        if port.dynamic and isinstance(expression, Listed):
            return tuple(self.tensor(element, context) for element in expression.elements)
        if port.dynamic and isinstance(expression, Constant) and expression.is_literal and expression.array.ndim:
            return tuple(
                Value.of(row.reshape(row.shape[1:]), expression.dtype, True) for row in expression.array[:, None]
            )
        if port.dynamic and expression == stand_in(expression.location):
            return (unknown(),)
        result = self.lower(expression, context)
        if result is None and port.optional:
            return None
        if not port.dynamic:
            return self.only_tensor(result, expression, context)
        if isinstance(items := _sole(result), TensorList) and items.tensors is not None:
            return items.tensors
        raise Problem("bad_expression", "a dynamic input takes a list of tensors", "write them out, as in [a, b]")

    def listed(self, listed: Listed, context: Context) -> Value:
        elements = [self.tensor(element, context) for element in listed.elements]
        return list_of(self.builder, elements, self.python_lists, context.origin("", listed.location))

    def pinned(self, pinned: Pinned, context: Context) -> Result:
        value, origin = self.tensor(pinned.operand, context), context.origin("", pinned.location)
        dtype = dtype_name(self.constant(pinned.dtype, context))
        if value.is_computed and dtypes.KINDS.get(dtype) in ("int", "bool"):
            value = self.builder.as_tensor(value, "float64", origin)
        return self.emitter(context, pinned.location).cast(value, dtype)


def _labels(call: Call) -> dict[str, str]:
    texts = {port: brief_text(each) for port, each in call.inputs.items() if not call.spec.inputs[port].dynamic}
    return {port: text for port, text in texts.items() if 0 < len(text) <= _LONGEST_LABEL}


def _sole(result: Result) -> Result:
    return next(iter(result.values())) if isinstance(result, dict) and len(result) == 1 else result
