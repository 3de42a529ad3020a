"""A graph as its author sees it: the names in its file, and the tensors that pass between them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import networkx as nx

from graphop.compiler.builder import Environment
from graphop.compiler.environment import compiling
from graphop.compiler.lowering import Result
from graphop.compiler.planning import lower
from graphop.ir.model import (
    Call,
    Chain,
    Conditional,
    Constant,
    Definition,
    Expression,
    Index,
    Listed,
    Name,
    Pick,
    Pinned,
    Repeat,
    Scope,
    operands,
)
from graphop.ir.text import brief_text
from graphop.spec.symbols import Symbol, Value

_KINDS = {
    Constant: "constant",
    Listed: "list",
    Index: "subscript",
    Chain: "LogicalAnd",
    Conditional: "conditional",
    Repeat: "loop",
}


class Type(NamedTuple):
    """A size is a number, a name or formula, or "?". A dtype or shape of None is not known before the run."""

    dtype: str | None = None
    shape: tuple[int | str, ...] | None = None

    def __str__(self) -> str:
        sizes = "..." if self.shape is None else ", ".join(map(str, self.shape))
        return f"{self.dtype or '?'}[{sizes}]" if sizes else self.dtype or "?"


@dataclass(eq=False)
class Box:
    """An input, a node, an output, or a loop's index or carry."""

    name: str  # As in "walk.drawn".
    op: str  # An op or subgraph, or else a word such as "input", "constant", "subscript", "loop" or "carry".
    types: dict[str, Type]  # Of each of its outputs.
    lines: list[str] = field(default_factory=list)  # What it computes.
    body: list["Box"] = field(default_factory=list)  # A loop's.


class Edge(NamedTuple):
    source: Box
    target: Box
    label: str
    feeds_back: bool = False


class Outline:
    def __init__(self, definition: Definition, environment: Environment) -> None:
        with compiling():
            draft = lower(definition, environment)
        self.name, self.ports, self.results = definition.spec.name, definition.spec.inputs, draft.lowering.results
        self.edges: list[Edge] = []
        for name, result in [*self.results.items(), *draft.inputs.items()]:
            _name_size(result, name.rpartition(".")[2])
        inputs = {name: Box(name, "input", _types(value)) for name, value in draft.inputs.items()}
        names = dict(inputs)
        self.boxes = [*inputs.values(), *self._scope(definition.scope, "", names)]
        values = draft.lowering.builder.block.results
        for (name, expression), value in zip(definition.outputs.items(), values, strict=True):
            box = Box(
                name, "output", _types(value), [] if isinstance(expression, Name | Pick) else [brief_text(expression)]
            )
            self.boxes.append(box)
            self._connect([expression], box, names)

    def _scope(self, scope: Scope, prefix: str, names: dict[str, Box]) -> list[Box]:
        """Adds the scope's nodes to `names`."""
        for name, expression in scope.nodes.items():
            box = Box(prefix + name, _op(expression), _types(self.results[prefix + name]))
            if isinstance(expression, Repeat):
                self._loop(expression, box, names)
            else:
                box.lines.append(brief_text(expression))
                self._connect([expression], box, names)
            names[name] = box
        return [names[name] for name in scope.nodes]

    def _loop(self, loop: Repeat, box: Box, outer: dict[str, Box]) -> None:
        """The loop's own box stands for the end of a round, where the next carries are set."""
        given = {}
        if loop.counter:
            given[loop.counter] = Box(f"{box.name}.{loop.counter}", "index", {"": Type("int32", ())}, ["index"])
        for name, first in loop.carry.items():
            given[name] = Box(
                f"{box.name}.{name}", "carry", {"": box.types[name]}, [f"carry, from {brief_text(first)}"]
            )
            self._connect([first], given[name], outer)
        self._connect([loop.rounds], given.get(loop.counter or "", box), outer)
        names = outer | given
        box.body = [*given.values(), *self._scope(loop.body, f"{box.name}.", names)]
        until = [loop.until] if loop.until else []
        box.lines = [
            f"repeat {brief_text(loop.rounds)}",
            *(f"next {name}: {brief_text(each)}" for name, each in loop.next.items()),
            *(f"collect {name}: {brief_text(each)}".removesuffix(f": {name}") for name, each in loop.collect.items()),
            *(f"until {brief_text(each)}" for each in until),
        ]
        self._connect([*loop.next.values(), *loop.collect.values(), *until], box, names)
        self.edges += [Edge(box, given[name], f"next {name}", feeds_back=True) for name in loop.carry]

    def _connect(self, expressions: Iterable[Expression], target: Box, names: Mapping[str, Box]) -> None:
        for name, output in dict.fromkeys(use for expression in expressions for use in _uses(expression)):
            if source := names.get(name):  # Otherwise it is a dimension.
                output = output if output in source.types else ""  # As in `x.T`.
                inferred = source.types.get(output or next(iter(source.types), ""), Type())
                kind = self.ports[name].type if source.op == "input" else str(inferred)
                self.edges.append(Edge(source, target, f"{output}: {kind}" if output else kind))

    def to_networkx(self) -> "nx.DiGraph[str]":
        graph: nx.DiGraph[str] = nx.DiGraph(name=self.name, outputs={})
        for box, loop in every_box(self.boxes):
            if box.op == "output":
                graph.graph["outputs"][box.name] = []
            else:
                sole = next(iter(box.types.values())) if len(box.types) == 1 else Type()
                several = box.types if len(box.types) > 1 else {}
                graph.add_node(box.name, op=box.op, **sole._asdict(), outputs=several, loop=loop)
        for source, target, _, feeds_back in self.edges:
            if target.op == "output":
                graph.graph["outputs"][target.name].append(source.name)
            elif not feeds_back:
                graph.add_edge(source.name, target.name)
        return graph


def every_box(boxes: Iterable[Box], loop: str | None = None) -> Iterator[tuple[Box, str | None]]:
    """In running order, each with the name of the loop that it is in."""
    for box in boxes:
        yield from every_box(box.body, box.name)
        yield box, loop


def _name_size(result: Result, name: str) -> None:
    """Has a size that is the value of a scalar input or node go by that name."""
    for value in _outputs(result).values():
        is_count = isinstance(value, Value) and value.shape == () and value.dtype in ("int32", "int64")
        if is_count and isinstance(size := value.element(0), Symbol) and not size.depth:
            size.name = size.name or name


def _outputs(result: Result) -> dict[str, Any]:
    return result if isinstance(result, dict) else {"": result}


def _types(result: Result) -> dict[str, Type]:
    return {name: _type(each) if isinstance(each, Value) else Type() for name, each in _outputs(result).items()}


def _type(value: Value) -> Type:
    sizes = (size if isinstance(size, int) else "?" if "?" in repr(size) else repr(size) for size in value.shape or ())
    return Type(value.dtype, None if value.shape is None else tuple(sizes))


def _op(expression: Expression) -> str:
    if isinstance(expression, Call):
        return expression.name
    if isinstance(expression, Pinned):
        return "constant" if isinstance(expression.operand, Constant) else "Cast"
    return _KINDS.get(type(expression), "alias")


def _uses(expression: Expression) -> Iterator[tuple[str, str]]:
    """Each name that it mentions, with the output that it picks, if any."""
    match expression:
        case Name(name):
            yield name, ""
        case Pick(Name(name), output):
            yield name, output
        case _:
            for operand in operands(expression):
                yield from _uses(operand)
            if isinstance(expression, Call) and expression.derives_seed:
                yield "seed", ""
