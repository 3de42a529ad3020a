"""Traces a function into a graph, with stand-ins for the generators, ops and graphs that it uses."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from graphop.api.draws import METHODS, Draws
from graphop.api.generator import Generator
from graphop.api.graph import Graph, new_recorder
from graphop.api.library import Library, Ops, default_library
from graphop.api.op import Op
from graphop.base.errors import Location
from graphop.compiler.environment import compiling
from graphop.frontends.numpy.arrays import named
from graphop.frontends.numpy.captures import Captures, arguments_source
from graphop.frontends.numpy.control import is_python, leaves, rebuilt
from graphop.frontends.numpy.trace import Arguments, Source, Trace, current, is_tracing, untraceable
from graphop.frontends.numpy.values import (
    Tensor,
    holds_tensors,
    natural,
    operand,
    plain,
    shape_operand,
    tensor_of,
    wrap,
)
from graphop.ir.inlining import inline_temporaries
from graphop.ir.recorder import valid_name

__all__ = ["Traced", "is_tracing", "standalone_graph", "trace_function"]


class Traceable(Protocol):
    function: Callable[..., Any]
    library: Library | None
    signature: inspect.Signature


@dataclass
class Traced:
    graph: Graph
    feeds: list[Callable[[Arguments], Any]]  # One for each of the graph's inputs.
    guards: list[Callable[[Arguments], Any]]
    structure: Any  # Of the function's result.
    are_python: list[bool]  # Whether each output is a Python number.
    fixed: dict[tuple[str, int | None], Any]

    def holds_for(self, arguments: Arguments) -> bool:
        try:
            for guard in self.guards:
                if not guard(arguments):
                    return False
        except (LookupError, AttributeError, TypeError, ValueError):  # What it watches has gone.
            return False
        return True

    def run(self, arguments: Arguments) -> Any:
        results = self.graph._main._run(tuple([feed(arguments) for feed in self.feeds]), {}, None)
        values = [
            array if array.ndim else array.item() if is_number else array[()]
            for array, is_number in zip(results.values(), self.are_python, strict=True)
        ]
        return values[0] if self.structure == 0 else rebuilt(self.structure, iter(values))


class _TracedGenerator(Generator):
    """Its draws leave their seeds out, so each has a stream of its own under the graph's seed."""

    def __init__(self) -> None:
        pass

    def spawn(self, n_children: int) -> list[Any]:
        return [self] * n_children

    def _draw(self, *call: Any) -> Any:
        method, attrs, size, *parameters = call
        row = METHODS[method]
        pairs = zip(parameters, row.dtypes, strict=True)
        inputs = [None if each is None else _parameter(each, dtype) for each, dtype in pairs]
        if row.size_place is not None:
            inputs.insert(
                len(inputs) if row.size_place < 0 else row.size_place, None if size is None else shape_operand(size)
            )
        drawn = wrap(current().recorder.call(row.op, *inputs, name=method, **dict(row.attrs + attrs)))
        drawn.is_python = size is None and not drawn.ndim and method != "integers"
        is_count = method in ("poisson", "binomial", "geometric") or (
            method == "integers" and repr(parameters[0]) == "0"
        )
        return named(natural(drawn) if is_count or (method == "choice" and not np.ndim(parameters[0])) else drawn)

    def choice(self, a: Any, *given: Any, **keywords: Any) -> Any:
        return super().choice(a if isinstance(a, int) else tensor_of(a), *given, **keywords)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if not isinstance(x, Tensor):
            raise untraceable("only an array can be shuffled in a trace", "use rng.permutation(np.array(items))")
        x.assign(self.permutation(x, axis))


def _parameter(given: Any, dtype: str | None) -> Any:
    if dtype and type(given) not in (int, float):
        return operand(given, dtype, True)
    return tensor_of(given).expression if holds_tensors(given) or isinstance(given, list | tuple) else given


class _Tracer:
    def __init__(self, traceable: Traceable, arguments: Arguments, is_standalone: bool) -> None:
        function = traceable.function
        code = getattr(function, "__code__", None)
        location = Location(code.co_filename, code.co_firstlineno) if code else Location("<function>")
        self.traceable, self.library = traceable, traceable.library or default_library()
        recorder = new_recorder(getattr(function, "__name__", "function"), location, self.library, "float64")
        self.trace = Trace(recorder, arguments, is_standalone)
        self.captures = Captures(self.trace, self.stand_in)
        self.generator: tuple[Draws, Source] | None = None

    def stand_in(self, value: Any, source: Source) -> Any:
        if isinstance(value, Draws):
            return self.traced_generator(value, source)
        is_op_class = isinstance(value, type) and issubclass(value, Op)
        if not (is_op_class or isinstance(value, Op | Graph | Ops | type(self.traceable)) or value is Generator):
            return NotImplemented
        self.trace.guards.append(lambda arguments: source.get(arguments) is value)
        if value is Generator:
            raise untraceable("a Generator that is made here would be made only once", "pass one as an argument")
        if isinstance(value, Ops):
            return _TracedOps(self, value)
        if is_op_class:
            return lambda **attrs: self.stand_in_op(value(**attrs))
        if isinstance(value, Op):
            return self.stand_in_op(value)
        return _TracedGraph(value) if isinstance(value, Graph) else self.captures.part(value, source, "function")

    def traced_generator(self, generator: Draws, source: Source) -> Generator:
        first, first_source = self.generator = self.generator or (generator, source)
        if generator.__dict__ is not first.__dict__:
            raise untraceable(f"{source.name} is a second Generator", f"draw from {first_source.name} alone")
        self.trace.guards += [] if source.is_argument and source is first_source else [
            lambda arguments: isinstance(found := source.get(arguments), Draws) and found is first_source.get(arguments)
        ]  # fmt: skip
        return _TracedGenerator()

    def stand_in_op(self, op: Op) -> Callable[..., Any]:
        def call(*given: Any, **keywords: Any) -> Any:
            spec, recorder = op.spec, current().recorder
            if spec.stateful or self.library.specs.get(spec.name) is not spec:
                fix = "draw from a Generator" if spec.stateful else "write @graphop.function(library=library)"
                raise untraceable(f"{spec.name} is {'stateful' if spec.stateful else 'in another library'}", fix)
            inputs = {name: plain(each) for name, each in keywords.items()}
            node = recorder.call(spec.name, *map(plain, given), **inputs, **op.attrs)
            if len(spec.outputs) == 1:
                return named(wrap(node))
            return op._results(*(wrap(recorder.pick(node, name)) for name in spec.outputs))

        return call

    def run(self) -> Traced:
        trace, signature = self.trace, self.traceable.signature
        with compiling(), trace.active():
            given = {}
            for place, (name, value) in enumerate(zip(signature.parameters, trace.arguments, strict=True)):
                is_fixed = (valid_name(name), None) in trace.fixed_beforehand
                given[name] = value if is_fixed else self.captures.capture(value, arguments_source(name, place))
            bound = inspect.BoundArguments(signature, given)
            plain_function = self.traceable.function
            function = self.captures.capture(plain_function, Source("function", lambda _: plain_function))
            result = function(*bound.args, **bound.kwargs)
            self.captures.check_unchanged()
            return self.finish(result)

    def finish(self, result: Any) -> Traced:
        trace, values = self.trace, leaves(result)
        if not values:
            raise untraceable("the function returns nothing", "return the arrays that it computes")
        names = list(map(str, result)) if isinstance(result, dict) else getattr(result, "_fields", ())
        if len(names) != len(values):
            names = ["result" + f"_{place}" * (len(values) > 1) for place in range(len(values))]
        if self.generator and "seed" in trace.inputs:
            raise untraceable("the Generator's input is named seed, and so is another value", "rename that one")
        recorder = trace.recorder
        for name, value in zip(names, values, strict=True):
            recorder.output(name, tensor_of(value).expression)
        graph = Graph(
            inline_temporaries(recorder.finish(inspect.getdoc(self.traceable.function) or ""), trace.names),
            self.library,
        )
        feeds = [trace.inputs[name].get if name in trace.inputs else self.seed_feed() for name in graph.spec.inputs]
        structure = rebuilt(result, iter(lambda: 0, 1))
        return Traced(graph, feeds, trace.guards, structure, list(map(is_python, values)), trace.fixed)

    def seed_feed(self) -> Callable[[Arguments], Any]:
        if self.generator is None:
            raise untraceable("a sampler has no seed", "pass it one, or give the function a Generator")
        get = self.generator[1].get
        return lambda arguments: ((generator := get(arguments))._key, next(generator._numbers))


class _TracedOps:
    def __init__(self, tracer: _Tracer, ops: Ops) -> None:
        self._tracer, self._ops = tracer, ops

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._ops, name)
        return self._tracer.stand_in(value, Source(name, lambda _: value))


class _TracedGraph:
    def __init__(self, graph: Graph) -> None:
        self.spec, self._definition = graph.spec, graph._definition

    def __call__(self, /, *given: Any, **feeds: Any) -> dict[str, Any]:
        recorder = current().recorder
        node = recorder.call(
            self._definition, *map(plain, given), **{name: plain(each) for name, each in feeds.items()}
        )
        return {name: wrap(recorder.pick(node, name)) for name in self.spec.outputs}

    def run(self, feeds: dict[str, Any] | None = None) -> dict[str, Any]:
        return self(**feeds or {})


def trace_function(traceable: Traceable, arguments: Arguments) -> Traced:
    return _Tracer(traceable, arguments, is_standalone=False).run()


def standalone_graph(traceable: Traceable, arguments: Arguments) -> Graph:
    """A scalar that Python needed is no input of it, and such a size is fixed, since no other would be right."""
    traced = _Tracer(traceable, arguments, is_standalone=True).run()
    if not traced.fixed:
        return traced.graph
    tracer = _Tracer(traceable, arguments, is_standalone=True)
    tracer.trace.fixed_beforehand = traced.fixed
    return tracer.run().graph
