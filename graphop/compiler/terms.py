"""Describes how seeds are computed, and tells whether two can be equal."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import permutations

_MOST_FACTORS = 16  # A longer sum counts as one opaque integer.


@dataclass(frozen=True, eq=False)
class Term:
    """How a value is computed; equal terms are one object. An integer scalar is `offset + sum(factor * term)`."""

    head: Hashable
    parts: tuple["Term", ...]
    factors: dict["Term", int]
    offset: int
    form: int  # Shared by terms that differ only in their integers.


class Terms:
    def __init__(self) -> None:
        self.known: dict[Hashable, Term] = {}
        self.forms: dict[Hashable, int] = {}
        self.lasts: dict[Term, Term] = {}  # The highest value of each loop's index.
        self.naturals: set[Term] = set()  # Sizes and counts, which are never negative.

    def term(self, head: Hashable, parts: Sequence[Term] = ()) -> Term:
        key = head, *parts
        if key not in self.known:
            form = self.forms.setdefault((head, *(part.form for part in parts)), len(self.forms))
            self.known[key] = Term(head, tuple(parts), {}, 0, form)
        return self.known[key]

    def integer(self, factors: dict[Term, int], offset: int = 0) -> Term:
        factors = {term: factor for term, factor in factors.items() if factor}
        if len(factors) > _MOST_FACTORS or max(map(abs, (offset, *factors.values()))) > 2**64:
            factors, offset = {self.term(object()): 1}, 0
        key = offset, frozenset(factors.items())
        return self.known.setdefault(key, Term("integer", (), factors, offset, -1))

    def index(self, head: Hashable, rounds: Term) -> Term:
        if not rounds.factors and rounds.offset < 2:
            return self.integer({})
        if list(rounds.factors.values()) == [1] and rounds.offset <= 0:
            self.naturals.update(rounds.factors)
        self.lasts[self.term(head)] = self.integer(rounds.factors, rounds.offset - 1)
        return self.integer({self.term(head): 1})

    def plus(self, left: Term, scale: int, right: Term) -> Term:
        terms = left.factors | right.factors
        summed = {term: left.factors.get(term, 0) + scale * right.factors.get(term, 0) for term in terms}
        return self.integer(summed, left.offset + scale * right.offset)

    def arithmetic(self, operator: str, parts: Sequence[Term]) -> Term:
        if len(parts) == 2 and all(part.head == "integer" for part in parts):
            left, right = sorted(parts, key=lambda part: bool(part.factors)) if operator == "*" else parts
            if operator == "*" and not left.factors:
                return self.plus(self.integer({}), left.offset, right)
            if operator in ("+", "-"):
                return self.plus(left, 1 if operator == "+" else -1, right)
        return self.integer({self.term(operator, parts): 1})

    def can_equal(self, one: Term, other: Term) -> bool:
        pairs, seen = [(one, other)], set()
        while pairs:
            left, right = pair = pairs.pop()
            if left is right or pair in seen:
                continue
            seen.add(pair)
            if left.head == right.head == "integer":
                if not self.integers_can_equal(left, right):
                    return False
            elif left.head != right.head or len(left.parts) != len(right.parts):
                return False
            pairs += zip(left.parts, right.parts, strict=True)
        return True

    def integers_can_equal(self, left: Term, right: Term) -> bool:
        """Each side's indices range freely, since the two may be in different rounds."""
        if not (left.factors or right.factors):
            return False
        fixed = [{term: side.factors[term] for term in side.factors.keys() - self.lasts} for side in (left, right)]
        if all(fixed) and fixed[0].keys().isdisjoint(fixed[1]):
            return False  # Two unrelated inputs are taken to differ, as two seeds are.
        gap = self.plus(self.integer(fixed[0], left.offset), -1, self.integer(fixed[1], right.offset))
        steps = [factor for side in (left, right) for term, factor in side.factors.items() if term in self.lasts]
        divisor = math.gcd(*steps, *gap.factors.values())
        if gap.offset % divisor if divisor else gap.offset:
            return False
        return not (self.is_below(left, right) or self.is_below(right, left))

    def is_below(self, left: Term, right: Term) -> bool:
        """Whether it is so in all rounds."""
        gap = self.plus(self.extreme(left, 1), -1, self.extreme(right, -1))
        return gap.offset < 0 and all(factor < 0 and term in self.naturals for term, factor in gap.factors.items())

    def extreme(self, integer: Term, sign: int) -> Term:
        """Its highest value over all rounds, or with a sign of -1 its lowest."""
        for term, factor in list(integer.factors.items()):
            if term in self.lasts:
                integer = self.plus(integer, -factor, self.integer({term: 1}))
                integer = self.plus(integer, factor, self.lasts[term]) if sign * factor > 0 else integer
        return integer

    def repeats_itself(self, seed: Term) -> bool:
        """As FoldIn(seed, i + j) does in two nested loops."""
        pending, seen = [seed], {seed}
        while pending:
            term = pending.pop()
            parts = {*term.parts, *term.factors} - seen
            seen |= parts
            pending += parts
        sums = [term for term in seen if not self.lasts.keys().isdisjoint(term.factors)]
        if len(sums) != 1:
            return False
        steps = [(abs(factor), self.lasts[term]) for term, factor in sums[0].factors.items() if term in self.lasts]
        return any(
            long % short == 0 and long // short <= (1 if last.factors else last.offset)
            for (short, last), (long, _) in permutations(steps, 2)
        )
