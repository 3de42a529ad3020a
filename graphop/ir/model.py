"""A graph as its file states it, with every name, op and attr resolved. It knows no dtypes or shapes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Location
from graphop.spec.model import Spec

if TYPE_CHECKING:
    import networkx as nx


class Name(NamedTuple):
    name: str
    location: Location


class Constant(NamedTuple):
    array: Array
    dtype: str
    is_literal: bool
    location: Location

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_constant, tuple(self)


def _restore_constant(array: Array, *rest: Any) -> Constant:
    """Pickle's protocol 5 can leave an array at any address in a message, as it does under Dask."""
    return Constant(take_in(array).array, *rest)


class Listed(NamedTuple):
    elements: list["Expression"]
    location: Location


class Pinned(NamedTuple):
    """As in `float64([1, 2])`."""

    dtype: str
    operand: "Expression"
    location: Location


class Pick(NamedTuple):
    """As in `top.indices`."""

    operand: "Expression"
    output: str
    location: Location


class Call(NamedTuple):
    name: str
    target: "Spec | Definition"
    inputs: dict[str, "Expression"]
    attrs: dict[str, Any]
    location: Location
    same_seed: bool = False
    operator: str = ""  # The symbol that stands for it, if any.
    generic_attrs: tuple[tuple[str, str], ...] = ()  # Each dtype attr that is set to a type variable, and which.


class Repeat(NamedTuple):
    rounds: "Expression"
    counter: str | None  # The name under `index`.
    carry: dict[str, "Expression"]
    body: "Scope"
    next: dict[str, "Expression"]
    collect: dict[str, "Expression"]
    until: "Expression | None"
    location: Location
    same_seed: bool = False


def stand_in(location: Location) -> Name:
    """Takes the place of what could not be read, so that the rest can still be checked."""
    return Name("", location)


Expression = Name | Constant | Listed | Pinned | Pick | Call | Repeat


@dataclass
class Scope:
    """Named nodes in running order, and a graph with an edge from each name to the nodes that mention it."""

    nodes: dict[str, Expression]
    mentions: "nx.DiGraph[str]"

    def needed_for(self, names: set[str]) -> set[str]:
        """These names and all that they depend on, outer names included. The other nodes are dead."""
        import networkx as nx

        layers = nx.bfs_layers(self.mentions.reverse(copy=False), [name for name in names if name in self.mentions])
        return names.union(*layers)


@dataclass(eq=False)
class Definition:
    spec: Spec
    defaults: dict[str, Constant]
    scope: Scope
    outputs: dict[str, Expression]
    size: float  # In nodes, with subgraphs expanded.


def mentioned(expression: Expression | None) -> set[str]:
    """The names from outside that an expression uses."""
    match expression:
        case Name(name):
            return {name}
        case Call(inputs=inputs):
            return set().union(*map(mentioned, inputs.values()))
        case Listed(elements):
            return set().union(*map(mentioned, elements))
        case Pinned(operand=operand) | Pick(operand=operand):
            return mentioned(operand)
        case Repeat() as loop:
            inner = mentioned_at_end(loop).union(loop.body.mentions) - {*loop.body.nodes, *loop.carry, loop.counter}
            return inner.union(*map(mentioned, [loop.rounds, *loop.carry.values()]))
    return set()


def mentioned_at_end(loop: Repeat) -> set[str]:
    """The names that a loop reads when a round is over."""
    return set().union(*map(mentioned, [*loop.next.values(), *loop.collect.values(), loop.until]))
