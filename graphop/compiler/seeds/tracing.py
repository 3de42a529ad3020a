"""Walks a plan, gives each value a term, and lists the samplers' seeds."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphop.base import dtypes
from graphop.compiler.nodes import Block, Conditional, Loop, Node, OpNode
from graphop.compiler.seeds.terms import Kind, Term, Terms
from graphop.spec.symbols import Scalar, Symbol, Value

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}
_LONGEST_LIST = 16  # A longer constant is compared by identity.


class Place(NamedTuple):
    """What is around a node, from the outside in."""

    loops: tuple[Loop, ...] = ()
    sides: tuple[tuple[Conditional, Block], ...] = ()

    def excludes(self, other: "Place") -> bool:
        """Whether the two are on opposite sides of a conditional."""
        pairs = zip(self.sides, other.sides, strict=False)
        return any(
            choice is other_choice and side is not other_side for (choice, side), (other_choice, other_side) in pairs
        )

    def inside(self, node: Node, block: Block) -> "Place":
        if isinstance(node, Loop):
            return self._replace(loops=(*self.loops, node))
        return self._replace(sides=(*self.sides, (node, block))) if isinstance(node, Conditional) else self


class Use(NamedTuple):
    """A sampler, and the seed that it draws with."""

    node: OpNode
    place: Place
    seed: Term
    values: Sequence[Value]  # The seed, or the key and the counter.


def seed_ports(node: OpNode) -> dict[str, Value]:
    """Empty unless it draws with a seed, or with a key and a counter."""
    if not node.spec or node.spec.traits.derives_seed:
        return {}
    given = dict(zip(node.ports, node.inputs, strict=True))
    ports = ["seed"] if "seed" in given else ["key", "counter"]
    found = {port: value for port in ports if (value := given.get(port))}
    return found if len(found) == len(ports) else {}


class Tracer(ABC):
    """A subclass says what the results of each kind of node are."""

    def __init__(self, sources: Mapping[Value, Value]) -> None:
        self.sources = sources
        self.terms = Terms()
        self.traced: dict[Value | Symbol, Term] = {}
        self.uses: list[Use] = []

    @abstractmethod
    def visit(self, node: Node, place: Place) -> None:
        """Defines its outputs, and walks its blocks. An output that it does not define is opaque."""

    def walk(self, block: Block, place: Place) -> None:
        for node in block.nodes:
            if isinstance(node, OpNode) and (values := list(seed_ports(node).values())):
                # A key and a counter that come from one seed stand for that seed.
                parts = list(dict.fromkeys(map(self.of, values)))
                seed = parts[0] if len(parts) == 1 else self.terms.make(Kind.LIST, "key and counter", parts)
                self.uses.append(Use(node, place, seed, values))
            self.visit(node, place)

    def define(self, value: Value, term: Term) -> None:
        is_integer = value.shape == () and dtypes.KINDS.get(value.dtype or "") == "int"
        self.traced[value] = self.terms.integer({term: 1}) if is_integer and term.kind is not Kind.INTEGER else term

    def define_index(self, loop: Loop) -> Term:
        index = loop.body.parameters[0]
        self.traced[index] = self.terms.index(index, self.of_scalar(loop.rounds))
        return self.traced[index]

    def of(self, value: Value) -> Term:
        while value in self.sources:
            value = self.sources[value]
        if value not in self.traced:
            scalars: Any = value.elements
            if (
                value.constant is not None
                and value.constant.size <= _LONGEST_LIST
                and value.dtype not in dtypes.COMPLEX
            ):
                scalars = np.ravel(value.constant).tolist()
            if scalars is None:
                self.define(value, self.leaf(value))
            else:
                parts = [self.of_scalar(scalar) for scalar in scalars]
                self.traced[value] = parts[0] if value.shape == () else self.listed(value, parts)
        return self.traced[value]

    def of_scalar(self, scalar: Scalar) -> Term:
        if not isinstance(scalar, Symbol):
            return self.terms.integer({}, scalar) if isinstance(scalar, int) else self.terms.make(Kind.OPAQUE, scalar)
        if scalar not in self.traced:
            if scalar.depth:
                term = self.terms.arithmetic(scalar.operation, [self.of_scalar(each) for each in scalar.operands])
            else:
                value, index = scalar.operands
                term = self.of(value)
                if scalar.operation == "dim":
                    term = self.terms.integer({self.terms.make(Kind.OPAQUE, ("dim", index), [term]): 1})
                elif term.kind is not Kind.INTEGER:
                    term = self.terms.integer({self.element(term, index): 1})
                if scalar.is_natural:
                    self.terms.naturals.update(term.factors)
            self.traced[scalar] = term
        return self.traced[scalar]

    def leaf(self, value: Value) -> Term:
        return self.terms.make(Kind.OPAQUE, value if value.constant is None else id(value.constant))

    def listed(self, value: Value, parts: list[Term]) -> Term:
        return self.terms.make(Kind.LIST, None, parts)

    def element(self, tensor: Term, index: int) -> Term:
        return self.terms.make(Kind.OPAQUE, ("element", index), [tensor])

    def arithmetic(self, node: OpNode) -> Term | None:
        """Its result, if it takes integer scalars and its trait `value` is one operator on them."""
        given = {port: self.of(value) for port, value in zip(node.ports, node.inputs, strict=True) if value}
        if not node.spec or any(term.kind is not Kind.INTEGER for term in given.values()):
            return None
        match node.spec.traits.value:
            case ast.BinOp(ast.Name(left), operator, ast.Name(right)) if {left, right} <= given.keys():
                sign = _OPERATORS.get(type(operator))
                return self.terms.arithmetic(sign, [given[left], given[right]]) if sign else None
            case ast.UnaryOp(ast.USub(), ast.Name(name)) if name in given:
                return self.terms.arithmetic("-", [self.terms.integer({}), given[name]])
        return None


def operation(node: OpNode, output: int) -> tuple[str, int, str]:
    """Equal for the outputs of stateless nodes that compute one function."""
    assert node.spec
    return node.spec.name, output, repr(node.attrs)
