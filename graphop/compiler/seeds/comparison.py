"""Proves that two seeds differ, and that one differs from round to round.

It is taken for granted that different inputs differ, that the elements of draws do, and that hashes do not collide.
"""

from collections.abc import Mapping

from graphop.compiler.seeds.terms import Kind, Term, Terms, terms_in

HASHED = (Kind.DERIVED, Kind.DRAW)
_MOST_STEPS = 150  # Of one proof. It also bounds the recursion.


def is_drawn(term: Term) -> bool:
    return _whole(term).kind is Kind.DRAW


def _whole(term: Term) -> Term:
    """The draw or input that it is picked from."""
    while term.kind is Kind.PICK:
        term = term.parts[0]
    return term


class Comparison:
    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.steps_left = 0
        self.assumed: set[tuple[Term, Term]] = set()

    def differ(self, one: Term, other: Term) -> bool:
        """Whether they surely do, whichever round each is from."""
        self.steps_left = _MOST_STEPS
        return self._differ(one, other)

    def _differ(self, one: Term, other: Term) -> bool:
        self.steps_left -= 1
        if one is other or self.steps_left < 0:
            return False
        if one.kind is other.kind is Kind.INTEGER and self._is_steady(one, other) and self.terms.never_meet(one, other):
            return True
        one, other = one.unwrapped(), other.unwrapped()
        if Kind.SALT in (one.kind, other.kind):
            return True
        if Kind.EITHER in (one.kind, other.kind):
            return self._all_differ(one, other) if one.kind is Kind.EITHER else self._all_differ(other, one)
        if one.kind is other.kind is Kind.DERIVED:
            return one.label != other.label or self._any_part_differs(one, other)
        if is_drawn(one) and is_drawn(other):
            return _whole(one) is not _whole(other) or self._picks_differ(one, other)
        if one.kind is other.kind is Kind.LIST and one.label == other.label and self._any_part_differs(one, other):
            return True
        inputs, other_inputs = _bare_inputs(one), _bare_inputs(other)
        are_other_inputs = bool(inputs and other_inputs and inputs.isdisjoint(other_inputs))
        return are_other_inputs or self._is_new_to(one, other) or self._is_new_to(other, one)

    def _is_steady(self, *integers: Term) -> bool:
        """Whether only their indices change, and within bounds that do not."""
        terms = (term for integer in integers for term in integer.factors)
        return not any(self.terms.lasts.get(term, term).indices for term in terms)

    def _all_differ(self, either: Term, other: Term) -> bool:
        """A carry's next value leads back to the carry in an earlier round, so this is a proof by induction."""
        if (either, other) in self.assumed:
            return True
        self.assumed.add((either, other))
        found = all(self._differ(part, other) for part in either.parts)
        self.assumed.remove((either, other))
        return found

    def _any_part_differs(self, one: Term, other: Term) -> bool:
        return any(map(self._differ, reversed(one.parts), reversed(other.parts)))

    def _picks_differ(self, one: Term, other: Term) -> bool:
        """For parts of one draw."""
        if not (one.kind is other.kind is Kind.PICK and one.label == other.label):
            return False
        return self._any_part_differs(one, other)

    def _is_new_to(self, term: Term, other: Term) -> bool:
        """Whether the term is, or lists, a hash that the other cannot have been computed from."""
        if term.kind is Kind.LIST:
            return any(self._is_new_to(part, other) for part in map(Term.unwrapped, term.parts) if is_drawn(part))
        if is_drawn(term):
            return _whole(term) not in terms_in(other, HASHED)
        if term.kind is not Kind.DERIVED:
            return False
        # FoldIn(seed, 1) and FoldIn(seed, 2) are so alike that arithmetic can turn one into the other.
        return all(
            self._differ(term.parts[0], each.parts[0]) or (_is_salted(term, each) and self._differ(term, each))
            for each in terms_in(other, HASHED)
            if each.kind is Kind.DERIVED
        )

    def indices_told_by(self, term: Term) -> frozenset[Term]:
        """The indices of which two rounds must have the same values, for the term to be the same in both."""
        return self._told_by(term, frozenset(), {}, _MOST_STEPS)

    def _told_by(
        self, term: Term, told: frozenset[Term], carries: Mapping[Term, frozenset[Term]], depth: int
    ) -> frozenset[Term]:
        """Adds to `told`. `carries` are those that an induction is under way for."""
        if term.indices <= told or not depth:
            return told
        match term.kind:
            case Kind.INDEX | Kind.DRAW:
                return told | term.indices
            case Kind.INTEGER:
                open_terms = [each for each in term.factors if not each.indices <= told]
                return self._told_by(open_terms[0], told, carries, depth - 1) if len(open_terms) == 1 else told
            case Kind.EITHER if term in carries:
                return told | carries[term]
            case Kind.EITHER if isinstance(term.label, Term) and self.differ(*term.parts):
                # A carry that never comes back to its first value repeats none, if each value tells the one before.
                claim = self._told_by(term.parts[0], told, carries, depth // 2) | {term.label}
                shown = self._told_by(term.parts[1], told, {**carries, term: claim}, depth // 2)
                return claim if claim <= shown else told
            case Kind.DERIVED | Kind.LIST | Kind.PICK if term.kind is not Kind.PICK or is_drawn(term):
                for part in term.parts:
                    told = self._told_by(part, told, carries, depth - 1 if part is term.parts[0] else depth // 2)
        return told


def _is_salted(*terms: Term) -> bool:
    return any(part.kind is Kind.SALT for term in terms for part in term.parts)


def _bare_inputs(term: Term) -> set[Term]:
    """The inputs that it holds as they were given, if it holds nothing else but constants and indices."""
    parts = [_whole(part.unwrapped()) for part in (term.parts if term.kind is Kind.LIST else [term])]
    inputs = {part for part in parts if part.kind is Kind.INPUT}
    others = (each for part in parts if part not in inputs for each in terms_in(part))
    return inputs if inputs and all(each.kind in (Kind.INTEGER, Kind.INDEX) for each in others) else set()
