"""Finds the reuse that shows in how the seeds are written.

Two seeds clash if they are one expression but for integers that can be equal, as FoldIn(seed, 0) and FoldIn(seed, t)
are. A seed also clashes with itself in a loop that does not change it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import permutations

from graphop.base.errors import Diagnostic, Problem
from graphop.compiler.builder import Builder
from graphop.compiler.nodes import Block, Loop, Node, OpNode
from graphop.compiler.seeds.terms import Kind, Term, terms_in
from graphop.compiler.seeds.tracing import Place, Tracer, Use, operation
from graphop.spec.seeds import stream_seeds
from graphop.spec.symbols import Value

_COMPARED = 256  # The earlier seeds that a new one is tried against. What that misses, the run finds.
_UNLESS_MEANT = "or set same_seed: true if it is meant"


def find_clashes(builder: Builder, is_whole: bool, ignores_same_seed: bool = False) -> Iterator[Diagnostic]:
    """In a plan that is not whole, a seed may only seem not to change."""
    tracer = _AsWritten(builder.sources)
    tracer.walk(builder.block, Place())
    by_seed: dict[Term, list[Use]] = defaultdict(list)
    by_form: dict[int, list[Use]] = defaultdict(list)
    for use in tracer.uses:
        origin = use.node.origin
        if origin.same_seed and not ignores_same_seed:
            continue
        earlier = by_seed[use.seed][:1] + by_form[use.seed.form][-_COMPARED:]
        by_seed[use.seed].append(use)
        by_form[use.seed.form].append(use)
        if twin := next((each.node.origin for each in earlier if tracer.clash(each, use)), None):
            message = f"{origin} can get the same seed as {twin} at {twin.location}, so their draws are correlated"
            fix = "give each its own with FoldIn(seed, 1) and FoldIn(seed, 2), before folding in any loop's index"
        elif is_whole and (loop := tracer.repeating_loop(use)):
            message = f"{origin} can get the same seed in different rounds of {loop.origin.node}, and repeat its draws"
            fix = "fold the loop's index in, as in FoldIn(seed, t)"
        else:
            continue
        yield Diagnostic("seed_reused", message, origin.location, f"{fix}, {_UNLESS_MEANT}")


def find_equal_streams(block: Block, ignores_same_seed: bool = False) -> Iterator[tuple[Node, Problem]]:
    """The stateful nodes whose attrs start them on the stream of an earlier one."""
    started: dict[tuple[int, int], list[tuple[OpNode, Place]]] = defaultdict(list)
    for node, place in _stateful_nodes(block, Place()):
        if (seeds := stream_seeds(node.attrs)) == (0, 0) or (node.origin.same_seed and not ignores_same_seed):
            continue
        if twin := next((each.origin for each, other in started[seeds] if not place.excludes(other)), None):
            message = f"its seed attrs are those of {twin} at {twin.location}, so their draws are correlated"
            yield node, Problem("seed_reused", message, f"give each its own, {_UNLESS_MEANT}")
        started[seeds].append((node, place))


def _stateful_nodes(block: Block, place: Place) -> Iterator[tuple[OpNode, Place]]:
    for node in block.nodes:
        if isinstance(node, OpNode) and node.spec and node.spec.stateful:
            yield node, place
        for inner in node.blocks:
            yield from _stateful_nodes(inner, place.inside(node, inner))


class _AsWritten(Tracer):
    """Sees through every cast, and takes a carry to be its first value."""

    def __init__(self, sources: Mapping[Value, Value]) -> None:
        super().__init__(sources)
        self.changes: dict[Value, frozenset[Value]] = {}  # The indices and carries that each value is computed from.
        self.updates: dict[Value, tuple[Value, Value]] = {}  # Each carry's first and next value.

    def changes_of(self, values: Iterable[Value | None]) -> frozenset[Value]:
        return frozenset().union(*(self.changes.get(value, ()) for value in values if value))

    def visit(self, node: Node, place: Place) -> None:
        if isinstance(node, Loop):
            return self.visit_loop(node, place)
        for block in node.blocks:
            self.walk(block, place.inside(node, block))
        changes = self.changes_of(node.reads()) if place.loops else frozenset()
        if isinstance(node, OpNode) and node.spec:
            parts = [self.of(value) for value in node.inputs if value]
            for output, value in enumerate(node.outputs):
                if node.spec.traits.keeps_values:
                    self.traced[value] = parts[0]
                else:
                    label = value if node.spec.stateful else operation(node, output)
                    self.define(value, self.arithmetic(node) or self.terms.make(Kind.OPAQUE, label, parts))
            changes |= {loop.body.parameters[0] for loop in place.loops if node.spec.stateful}
        if changes or node.blocks:
            inner = self.changes_of(result for block in node.blocks for result in block.results)
            self.changes |= dict.fromkeys(node.outputs, changes | inner)

    def visit_loop(self, loop: Loop, place: Place) -> None:
        self.define_index(loop)
        carries, earlier_uses = loop.body.parameters[1:], len(self.uses)
        self.changes |= {parameter: frozenset([parameter]) for parameter in loop.body.parameters}
        for carry, first, following in zip(carries, loop.inputs, loop.body.results, strict=False):
            assert first
            self.traced[carry], self.updates[carry] = self.of(first), (first, following)
        self.walk(loop.body, place.inside(loop, loop.body))
        # A sampler that draws with a carry itself draws with its next value in the second round.
        for use in self.uses[earlier_uses:]:
            for carry in self.changes_of(use.values).intersection(carries):
                following = self.updates[carry][1]
                if use.seed is self.traced[carry] and carry in self.changes_of([following]):
                    self.uses.append(use._replace(seed=self.of(following)))
        for output, result in zip(loop.outputs if place.loops else (), loop.body.results, strict=False):
            self.changes[output] = self.changes_of([result, *loop.inputs])

    def clash(self, one: Use, other: Use) -> bool:
        if one.node is other.node or one.place.excludes(other.place):
            return False
        pairs, seen = [(one.seed, other.seed)], set()
        while pairs:
            left, right = pair = pairs.pop()
            if left is right or pair in seen:
                continue
            seen.add(pair)
            if left.form != right.form or (left.kind is Kind.INTEGER and not self.can_meet(left, right)):
                return False
            pairs += zip(left.parts, right.parts, strict=True)
        return True

    def can_meet(self, left: Term, right: Term) -> bool:
        """Integers that come from unrelated values are no more alike than two seeds are."""
        if not (left.factors or right.factors):
            return left is right
        one, other = (self.terms.without_indices(side).factors.keys() for side in (left, right))
        return not (one and other and one.isdisjoint(other)) and not self.terms.never_meet(left, right)

    def repeating_loop(self, use: Use) -> Loop | None:
        """The first loop in which the seed repeats. In a conditional, the sampler may run in just one round."""
        loops = () if use.place.sides else use.place.loops
        return next((loop for loop in loops if not self.changes_in(use, loop)), None)

    def changes_in(self, use: Use, loop: Loop) -> bool:
        """Whether the seed comes from the loop's index, or from a carry whose next value comes from its last."""
        if isinstance(loop.rounds, int) and loop.rounds < 2:
            return True
        seen = set(self.changes_of(use.values))
        pending = list(seen)
        while pending:
            parameter = pending.pop()
            if parameter is loop.body.parameters[0] and not (len(use.place.loops) > 1 and self.mixes_indices(use.seed)):
                return True
            first, following = self.updates.get(parameter, (parameter, parameter))
            is_updated = self.of(following) is not self.of(parameter) and parameter in self.changes_of([following])
            if is_updated and parameter in loop.body.parameters:
                return True
            pending += self.changes_of([first, following]) - seen
            seen.update(pending)
        return False

    def mixes_indices(self, seed: Term) -> bool:
        """Whether its indices are all in one sum, where steps of one can make up for another's, as in `i + j`."""
        lasts = self.terms.lasts
        sums = [term for term in terms_in(seed) if not lasts.keys().isdisjoint(term.factors)]
        if len(sums) != 1:
            return False
        steps = [(abs(factor), lasts[term]) for term, factor in sums[0].factors.items() if term in lasts]
        return any(
            long % short == 0 and long // short <= (1 if last.factors else last.offset)
            for (short, last), (long, _) in permutations(steps, 2)
        )
