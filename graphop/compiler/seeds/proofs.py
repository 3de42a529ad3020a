"""Finds the samplers whose seeds cannot be shown to be their own.

A seed is its own if it differs from every other sampler's, between rounds, and between the rows of a batch.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

from graphop.base import dtypes
from graphop.compiler.builder import Builder
from graphop.compiler.deferred import Deferred
from graphop.compiler.nodes import Loop, Node, OpNode
from graphop.compiler.seeds.comparison import HASHED, Comparison, is_drawn
from graphop.compiler.seeds.terms import Kind, Term, terms_in
from graphop.compiler.seeds.tracing import Place, Tracer, Use, operation, seed_ports
from graphop.spec.seeds import holds_integers
from graphop.spec.symbols import Value

_MOST_PAIRS = 20_000  # Past this, it is left to the run to compare the seeds.


def find_unproved(builder: Builder) -> list[Use]:
    tracer = _Exact(builder)
    tracer.walk(builder.block, Place())
    uses = [use for use in tracer.uses if not use.node.origin.same_seed and _takes_integers(use.node)]
    comparison, pairs_left = Comparison(tracer.terms), _MOST_PAIRS
    unproved = {
        use.node
        for use in uses
        if not (tracer.rows_differ(use) and tracer.indices_at(use.place) <= comparison.indices_told_by(use.seed))
    }
    for ones, others in _groups_to_compare(uses):
        pairs_left -= len(ones) * len(others)
        if pairs_left < 0:
            unproved.update(use.node for use in (*ones, *others))
            continue
        for one, other in product(ones, others):
            if not (one.place.excludes(other.place) or comparison.differ(one.seed, other.seed)):
                unproved |= {one.node, other.node}
    return [use for use in uses if use.node in unproved]


def _takes_integers(node: OpNode) -> bool:
    """A user's op may mean something else by `seed`."""
    assert node.spec
    return all(holds_integers(node.spec.inputs[port]) for port in seed_ports(node))


def _groups_to_compare(uses: Sequence[Use]) -> Iterator[tuple[Sequence[Use], Sequence[Use]]]:
    """Covers all the pairs but those that plainly differ, so that thousands of samplers need few comparisons."""
    # Seeds of different lineages differ. So do those that one seed gives with different constants.
    lineages = _Lineages()
    groups: dict[Hashable, dict[Hashable, list[Use]]] = defaultdict(lambda: defaultdict(list))
    equal: dict[Term, list[Use]] = defaultdict(list)
    for use in uses:
        lineage, root = lineages.of(use.seed)
        groups[lineage][root or use.node].append(use)
        if root:
            yield [use], equal[use.seed]
            equal[use.seed].append(use)
    unknown = groups.pop(None, {})
    for lineage_groups in (*groups.values(), unknown):
        earlier: list[Use] = []
        for group in lineage_groups.values():
            yield group, earlier
            earlier += group
    yield earlier, [use for each in groups.values() for group in each.values() for use in group]


class _Lineages:
    """A seed's lineage is the salts, or other data, that were folded into a seed with no hash in it, in order."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.known: dict[Term, tuple[int | None, Hashable]] = {}

    def of(self, seed: Term) -> tuple[int | None, Hashable]:
        """Its lineage's number, if it has one, and the input that it is derived from, if constants are all the rest."""
        steps = []
        while seed not in self.known and seed.kind is Kind.DERIVED:
            steps.append(seed)
            seed = seed.parts[0]
        if seed not in self.known:
            has_hash = any(term.kind in HASHED for term in terms_in(seed, HASHED))
            is_constant = seed.kind is Kind.LIST and all(map(_is_constant, seed.parts))
            self.known[seed] = None if has_hash else -1, seed if seed.kind is Kind.INPUT else is_constant
        lineage, root = self.known[seed]
        for step in reversed(steps):
            salts = tuple(part for part in step.parts[1:] if part.kind is Kind.SALT)
            lineage = None if lineage is None else self.numbers.setdefault((lineage, salts), len(self.numbers))
            root = all(map(_is_constant, step.parts[1:])) and root
            self.known[step] = lineage, root
        return lineage, root


def _is_constant(term: Term) -> bool:
    return term.kind is Kind.INTEGER and not term.factors


class _Exact(Tracer):
    """Gives terms that hold in every round. What could make different values equal is opaque."""

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder.sources)
        self.salts = set(builder.salts.values())
        self.indices: dict[Loop, frozenset[Term]] = {}  # Each one's index, or none if it has only one round.
        self.distinct_rows: set[Term] = set()

    def indices_at(self, place: Place) -> frozenset[Term]:
        return frozenset().union(*(self.indices[loop] for loop in place.loops))

    def rows_differ(self, use: Use) -> bool:
        shape = use.values[0].shape
        return (shape is not None and len(shape) < 2) or self.has_distinct_rows(use.seed)

    def has_distinct_rows(self, term: Term) -> bool:
        return term.kind is Kind.INPUT or is_drawn(term) or term in self.distinct_rows

    def leaf(self, value: Value) -> Term:
        if value.constant is not None:
            return super().leaf(value)
        return self.terms.make(Kind.SALT if value in self.salts else Kind.INPUT, value)

    def listed(self, value: Value, parts: list[Term]) -> Term:
        """Two batches can share a row though they differ as lists."""
        return self.terms.make(Kind.LIST if value.shape == (2,) else Kind.OPAQUE, None, parts)

    def element(self, tensor: Term, index: int) -> Term:
        return self.pick("element", tensor, self.terms.integer({}, index))

    def pick(self, label: Hashable, tensor: Term, index: Term) -> Term:
        is_followed = index.kind is Kind.INTEGER and (tensor.kind is Kind.INPUT or is_drawn(tensor))
        return self.terms.make(Kind.PICK if is_followed else Kind.OPAQUE, label, [tensor, index])

    def unique(self, kind: Kind, value: Value, parts: Sequence[Term], place: Place) -> Term:
        """Defines a value as unlike any other, and as changing in all the loops around it."""
        term = self.terms.make(kind, value, parts)
        term.indices = self.indices_at(place)
        self.define(value, term)
        return term

    def visit(self, node: Node, place: Place) -> None:
        if isinstance(node, Loop):
            return self.visit_loop(node, place)
        for block in node.blocks:
            self.walk(block, place.inside(node, block))
        for output, value in enumerate(() if isinstance(node, Deferred) else node.outputs):
            if node.blocks:
                self.unique(Kind.EITHER, value, [self.of(block.results[output]) for block in node.blocks], place)
            elif isinstance(node, OpNode) and node.spec:
                self.visit_op(node, output, place)
            elif value.elements is None and value not in self.sources:
                self.unique(Kind.OPAQUE, value, [self.of(each) for each in node.reads()], place)

    def visit_op(self, node: OpNode, output: int, place: Place) -> None:
        assert node.spec
        traits, value, label = node.spec.traits, node.outputs[output], operation(node, output)
        given = [(port, each) for port, each in zip(node.ports, node.inputs, strict=True) if each]
        parts = [self.of(each) for _, each in given]
        if node.spec.stateful or seed_ports(node):
            # A sampler's own seed is proved or tested, so each draw is new.
            self.unique(Kind.OPAQUE if node.origin.same_seed else Kind.DRAW, value, parts, place)
        elif traits.keeps_values and parts and _are_integers(given[0][1], value):
            self.traced[value] = parts[0]
        elif traits.derives_seed and parts:
            self.define(value, self.derived(label, [each for _, each in given]))
        elif picks := [self.of(each) for port, each in given if port in traits.picks and each.shape == ()]:
            others = (self.of(each) for port, each in given[1:] if port not in traits.picks)
            self.define(value, self.pick((label, given[0][1].shape, *others), parts[0], picks[0]))
        else:
            term = self.arithmetic(node) if value.dtype in dtypes.SIGNED else None  # Unsigned arithmetic wraps.
            self.define(value, term or self.terms.make(Kind.OPAQUE, label, parts))
            if traits.distinct:
                self.distinct_rows.add(self.traced[value])

    def derived(self, label: Hashable, inputs: Sequence[Value]) -> Term:
        seed, *data = inputs
        # Data with one number for each row can share a number with any other.
        is_single = [each.shape == () for each in data]
        parts = [
            self.of(each) if is_one else self.terms.make(Kind.OPAQUE, "rows", [self.of(each)])
            for each, is_one in zip(data, is_single, strict=True)
        ]
        term = self.terms.make(Kind.DERIVED, label, [self.of(seed), *parts])
        is_spread = all(is_single) and self.has_distinct_rows(self.of(seed))
        is_counted = seed.shape == (2,) and any(self.of(each) in self.distinct_rows for each in data)
        if is_spread or is_counted:
            self.distinct_rows.add(term)
        return term

    def visit_loop(self, loop: Loop, place: Place) -> None:
        index, inside = self.define_index(loop), place.inside(loop, loop.body)
        self.indices[loop] = index.indices
        carries = []
        for carry, first, following in zip(loop.body.parameters[1:], loop.inputs, loop.body.results, strict=False):
            assert first
            if following is carry or not index.indices:
                self.traced[carry] = self.of(first)
            else:
                carries.append((self.unique(Kind.EITHER, carry, [self.of(first)], inside), following))
        self.walk(loop.body, inside)
        for term, following in carries:
            term.parts, term.label = [term.parts[0], self.of(following)], index.unwrapped()
        for position, (value, result) in enumerate(zip(loop.outputs, loop.body.results, strict=False)):
            firsts = [self.of(first) for first in loop.inputs[position : position + 1] if first]
            self.unique(Kind.EITHER if firsts else Kind.OPAQUE, value, [*firsts, self.of(result)], place)


def _are_integers(*values: Value) -> bool:
    """A cast between these changes no value, while one from or to a float may round."""
    return all(dtypes.KINDS.get(value.dtype or "") == "int" for value in values)
