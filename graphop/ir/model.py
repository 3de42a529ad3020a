"""A graph as data, with every name, op and attr resolved. It knows no dtypes or shapes."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import EllipsisType
from typing import Any, NamedTuple

from graphop.base.arrays import take_in
from graphop.base.dtypes import Array
from graphop.base.errors import Location
from graphop.spec.model import Spec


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


class Formula(NamedTuple):
    """An expression in the language of specs, such as `ndim(x) - 1` or `T`. It is evaluated while planning."""

    tree: ast.expr
    names: tuple[str, ...]  # The inputs and nodes that it reads.
    location: Location


class Listed(NamedTuple):
    elements: list["Expression"]
    location: Location


class Pinned(NamedTuple):
    """As in `float64([1, 2])`."""

    dtype: str | Formula
    operand: "Expression"
    location: Location


class Pick(NamedTuple):
    """As in `top.indices`, or if there is no such output, `x.T` and `x.shape`."""

    operand: "Expression"
    output: str
    location: Location


class Index(NamedTuple):
    """As in `x[i, 1:, None]`."""

    operand: "Expression"
    key: list["Expression | slice | EllipsisType | None"]  # A slice's bounds are expressions too.
    location: Location


class Chain(NamedTuple):
    """As in `a < x <= b`, where `x` is computed once."""

    terms: list["Expression"]
    ops: list[str]
    location: Location


class Call(NamedTuple):
    name: str
    target: "Spec | Definition"
    inputs: dict[str, "Expression"]  # In the order of the ports.
    attrs: dict[str, Any]  # Each is a value or a Formula.
    location: Location
    same_seed: bool = False
    operator: str = ""  # The symbol that stands for it, if any.
    derives_seed: bool = False  # Whether its seed is left out, to be derived from the input `seed`.

    @property
    def spec(self) -> Spec:
        return self.target if isinstance(self.target, Spec) else self.target.spec


class Conditional(NamedTuple):
    """As in `a if c else b`. What only the untaken side needs is not run."""

    test: "Expression"
    if_true: "Expression"
    if_false: "Expression"
    location: Location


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

    @property
    def ends(self) -> list["Expression"]:
        """What is computed when a round is over."""
        return [*self.next.values(), *self.collect.values(), *([self.until] if self.until else [])]


def stand_in(location: Location) -> Name:
    """Takes the place of what could not be read, so that the rest can still be checked."""
    return Name("", location)


Expression = Name | Constant | Formula | Listed | Pinned | Pick | Index | Chain | Call | Conditional | Repeat
Mentions = dict[str, bool]  # Names, each with whether it is needed whichever way the conditionals go.


@dataclass
class Scope:
    """Named nodes in running order, and the names that each mentions."""

    nodes: dict[str, Expression]
    mentions: dict[str, Mentions]

    def needed_for(self, names: Iterable[str], surely: bool = False) -> set[str]:
        """These names and all that they depend on, outer names included. The other nodes are dead."""
        needed = set(names)
        for node in reversed(self.nodes):
            if node in needed:
                needed.update(name for name, is_sure in self.mentions[node].items() if is_sure or not surely)
        return needed

    def surely_needed_for(self, mentions: Mentions) -> set[str]:
        """Whichever way the conditionals go."""
        return self.needed_for((name for name, is_sure in mentions.items() if is_sure), surely=True)


@dataclass(eq=False)
class Definition:
    """A graph, or the body of an op."""

    spec: Spec
    defaults: dict[str, Constant]
    scope: Scope
    outputs: dict[str, Expression]
    size: float  # In nodes, with subgraphs expanded.
    default_float: str = "float32"


def operands(expression: Expression) -> Iterable[Expression]:
    """What it is computed from directly, apart from a loop's body."""
    match expression:
        case Name() | Constant():
            return ()
        case Call(inputs=inputs, attrs=attrs):
            return [*inputs.values(), *(each for each in attrs.values() if isinstance(each, Formula))]
        case Listed(elements) | Chain(elements):
            return elements
        case Index(operand, key):
            parts = ((each.start, each.stop, each.step) if isinstance(each, slice) else (each,) for each in key)
            return [operand, *(each for part in parts for each in part if isinstance(each, Expression))]
        case Pinned(Formula() as dtype, operand):
            return dtype, operand
        case Pinned(operand=operand) | Pick(operand=operand):
            return (operand,)
        case Conditional(test, if_true, if_false):
            return test, if_true, if_false
        case Repeat(rounds, carry=carry):
            return rounds, *carry.values()
    return ()


def map_key(function: Callable[[Any], Any], key: Iterable[Any]) -> list[Any]:
    """An index's key, with the function applied to each operand in it."""

    def apply(entry: Any) -> Any:
        if isinstance(entry, slice):
            return slice(*map(apply, (entry.start, entry.stop, entry.step)))
        return entry if entry is None or entry is ... else function(entry)

    return list(map(apply, key))


def calls_in(expression: Expression) -> Iterator[Call]:
    """Innermost first, and not those in a loop's body."""
    for operand in operands(expression):
        yield from calls_in(operand)
    if isinstance(expression, Call):
        yield expression


def mentioned(*expressions: Expression) -> Mentions:
    """The names from outside that the expressions use."""
    found: Mentions = {}
    pending = [(expression, True) for expression in expressions]
    while pending:
        expression, is_sure = pending.pop()
        names: Iterable[str] = ()
        match expression:
            case Name(name):
                found[name] = is_sure or found.get(name, False)
                continue
            case Call(derives_seed=True):
                names = ["seed"]
            case Formula():
                names = expression.names
            case Conditional(test, if_true, if_false):
                pending += (test, is_sure), (if_true, False), (if_false, False)
                continue
            case Repeat(body=body) as loop:
                ends = mentioned(*loop.ends)
                sure = body.surely_needed_for(ends) if is_sure else set()
                outer = set(ends).union(*body.mentions.values()) - {*body.nodes, *loop.carry, loop.counter}
                pending += ((Name(name, loop.location), name in sure) for name in outer)
        pending += ((Name(name, expression.location), is_sure) for name in names)
        pending += ((operand, is_sure) for operand in operands(expression))
    return found
