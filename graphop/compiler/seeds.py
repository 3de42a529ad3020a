"""Finds samplers whose draws would be correlated because their seeds can be equal."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphop.base import dtypes
from graphop.base.errors import Diagnostic
from graphop.compiler.nodes import Block, Loop, Node, OpNode
from graphop.compiler.terms import Term, Terms
from graphop.spec.symbols import Scalar, Symbol, Value

_LINEAR = {"AddV2": "+", "Sub": "-", "Neg": "-", "Mul": "*"}
_COMPARED = 256  # Seeds of one form that a new one is tried against, besides the one that is exactly it.
_SHORT = 16  # A longer constant is compared by identity.


@dataclass
class Use:
    node: Node
    seed: Term
    changes_with: frozenset[Value]  # The loop indices and carries that the seed depends on.
    loops: tuple[Loop, ...]


def find_reused_seeds(block: Block, sources: Mapping[Value, Value], is_whole: bool) -> Iterator[Diagnostic]:
    """In a graph that is not whole, a seed may only seem not to change."""
    if not _has_sampler(block):
        return
    analysis = _Analysis(sources)
    analysis.walk(block, ())
    exact: dict[Term, Use] = {}
    alike: dict[int, list[Use]] = {}
    for use in analysis.uses:
        origin, earlier = use.node.origin, alike.setdefault(use.seed.form, [])
        if origin.same_seed:
            continue
        candidates = [exact[use.seed]] if use.seed in exact else earlier[-_COMPARED:]
        others = (each for each in candidates if each.node is not use.node)
        twin = next((each for each in others if analysis.can_equal(each.seed, use.seed)), None)
        loop = next((loop for loop in use.loops if not analysis.changes_in(use, loop)), None)
        exact.setdefault(use.seed, use)
        earlier.append(use)
        if twin:
            other = twin.node.origin
            message = f"{origin} can get the same seed as {other} at {other.location}, so their draws are correlated"
            fix = "give each its own with FoldIn(seed, 1) and FoldIn(seed, 2), before folding in any loop's index"
        elif loop and is_whole:
            message = f"{origin} can get the same seed in different rounds of {loop.origin.node}, and repeat its draws"
            fix = "fold the loop's index in, as in FoldIn(seed, t)"
        else:
            continue
        yield Diagnostic("seed_reused", message, origin.location, f"{fix}, or set same_seed: true if it is meant")


def _has_sampler(block: Block) -> bool:
    takes_seed = (isinstance(node, OpNode) and not {"seed", "key"}.isdisjoint(node.ports) for node in block.nodes)
    return any(takes_seed) or any(_has_sampler(node.body) for node in block.nodes if isinstance(node, Loop))


class _Analysis(Terms):
    def __init__(self, sources: Mapping[Value, Value]) -> None:
        super().__init__()
        self.sources = sources
        self.terms: dict[Value, Term] = {}
        self.scalars: dict[Symbol, Term] = {}
        self.changes: dict[Value, frozenset[Value]] = {}
        self.updates: dict[Value, tuple[Value, Value]] = {}  # Each carry's first and next value.
        self.uses: list[Use] = []

    def of_scalar(self, scalar: Scalar) -> Term:
        if not isinstance(scalar, Symbol):
            return self.integer({}, scalar) if isinstance(scalar, int) else self.term(scalar)
        if scalar not in self.scalars:
            if scalar.depth:
                term = self.arithmetic(scalar.operation, [self.of_scalar(each) for each in scalar.operands])
            else:
                value, index = scalar.operands
                term = self.of(value)
                if scalar.operation == "dim" or term.head != "integer":
                    term = self.integer({self.term((scalar.operation, index), [term]): 1})
                if scalar.is_natural:
                    self.naturals.update(term.factors)
            self.scalars[scalar] = term
        return self.scalars[scalar]

    def original(self, value: Value) -> Value:
        while value in self.sources:
            value = self.sources[value]
        return value

    def of(self, value: Value) -> Term:
        value = self.original(value)
        if value not in self.terms:
            scalars: Any = value.elements
            if value.constant is not None and value.constant.size <= _SHORT and value.dtype not in dtypes.COMPLEX:
                scalars = np.ravel(value.constant).tolist()
            if scalars is None:
                self.define(value, self.term(value if value.constant is None else id(value.constant)))
            else:
                parts = [self.of_scalar(scalar) for scalar in scalars]
                self.terms[value] = parts[0] if value.shape == () else self.term("list", parts)
        return self.terms[value]

    def define(self, value: Value, term: Term) -> None:
        is_integer = value.shape == () and dtypes.KINDS.get(value.dtype or "") == "int"
        self.terms[value] = self.integer({term: 1}) if is_integer and term.head != "integer" else term

    def changes_of(self, values: Sequence[Value]) -> frozenset[Value]:
        return frozenset().union(*(self.changes.get(value, ()) for value in values))

    def walk(self, block: Block, loops: tuple[Loop, ...]) -> None:
        for node in block.nodes:
            if isinstance(node, Loop):
                self.walk_loop(node, loops)
                continue
            changes = self.changes_of(node.reads()) if loops else frozenset()
            if isinstance(node, OpNode) and node.spec:
                self.walk_op(node, loops)
                changes |= {loop.body.parameters[0] for loop in loops if node.spec.stateful}
            if changes:
                self.changes |= dict.fromkeys(node.outputs, changes)

    def walk_op(self, node: OpNode, loops: tuple[Loop, ...]) -> None:
        assert node.spec
        name, given = node.spec.name, dict(zip(node.ports, node.inputs, strict=True))
        parts = [self.of(value) for value in node.inputs if value]
        for place, value in enumerate(node.outputs):
            if node.spec.traits.keeps_values:
                self.terms[value] = parts[0]
            elif name in _LINEAR and all(part.head == "integer" for part in parts):
                self.terms[value] = self.arithmetic(_LINEAR[name], [self.integer({}), *parts][-2:])
            else:
                head = value if node.spec.stateful else (name, place, repr(node.attrs))
                self.define(value, self.term(head, parts))
        seeds = [each for port in (["seed"] if "seed" in given else ["key", "counter"]) if (each := given.get(port))]
        if len(seeds) == (1 if "seed" in given else 2) and not node.spec.traits.derives_seed:
            terms = list(dict.fromkeys(map(self.of, seeds)))
            seed = terms[0] if len(terms) == 1 else self.term("key and counter", terms)
            self.uses.append(Use(node, seed, self.changes_of(seeds), loops))

    def walk_loop(self, loop: Loop, loops: tuple[Loop, ...]) -> None:
        index, *carries = loop.body.parameters
        self.terms[index] = self.index(index, self.of_scalar(loop.rounds))
        self.changes |= {parameter: frozenset([parameter]) for parameter in loop.body.parameters}
        for carry, first, following in zip(carries, loop.inputs, loop.body.results, strict=False):
            assert first
            self.terms[carry], self.updates[carry] = self.of(first), (first, following)  # As in the first round.
        before = len(self.uses)
        self.walk(loop.body, (*loops, loop))
        for use in self.uses[before:]:
            for carry in use.changes_with.intersection(carries):
                following = self.updates[carry][1]
                if use.seed is self.terms[carry] and carry in self.changes_of([following]):
                    self.uses.append(replace(use, seed=self.of(following)))  # As in the second round.
        for output, result in zip(loop.outputs if loops else (), loop.body.results, strict=False):
            self.changes[output] = self.changes_of([result, *(value for value in loop.inputs if value)])

    def changes_in(self, use: Use, loop: Loop) -> bool:
        if isinstance(loop.rounds, int) and loop.rounds < 2:
            return True
        pending, seen = list(use.changes_with), set(use.changes_with)
        while pending:
            parameter = pending.pop()
            first, following = self.updates.get(parameter, (parameter, parameter))
            if parameter is loop.body.parameters[0] and not (len(use.loops) > 1 and self.repeats_itself(use.seed)):
                return True
            is_updated = self.of(following) is not self.of(parameter)
            if parameter in loop.body.parameters and is_updated and parameter in self.changes_of([following]):
                return True
            pending += self.changes_of([first, following]) - seen
            seen.update(pending)
        return False
