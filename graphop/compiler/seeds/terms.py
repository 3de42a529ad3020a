"""Expressions that say how a seed is computed, and the arithmetic of the integers in them."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

_MOST_FACTORS = 16  # A longer sum counts as one opaque integer.


class Kind(Enum):
    INTEGER = auto()  # A scalar: `offset + sum(factor * term)`.
    INDEX = auto()  # Of a loop.
    INPUT = auto()  # Of the graph.
    SALT = auto()  # The hash of a call's name, from which a seed that is left out is derived.
    LIST = auto()  # Of its parts.
    DERIVED = auto()  # A hash of its parts, as FoldIn makes: a seed and then data.
    DRAW = auto()  # A sampler's result.
    PICK = auto()  # Its first part's element or row at its second.
    EITHER = auto()  # One of its parts, as a carry is its first value or its next.
    OPAQUE = auto()  # Any other function of its parts.


@dataclass(eq=False, slots=True)
class Term:
    """Equal terms are one object. The label tells apart those of one kind and equal parts."""

    kind: Kind
    label: Hashable
    parts: Sequence["Term"]
    form: int  # Shared by the terms that differ only in their integers.
    indices: frozenset["Term"]  # Of the loops in which it may change.
    factors: dict["Term", int] = field(default_factory=dict)
    offset: int = 0

    def unwrapped(self) -> "Term":
        """The x of the integer `0 + 1 * x`, and otherwise the term itself."""
        is_bare = not self.offset and list(self.factors.values()) == [1]
        return next(iter(self.factors)) if is_bare else self


class Terms:
    """Makes terms."""

    def __init__(self) -> None:
        self.known: dict[Hashable, Term] = {}
        self.forms: dict[Hashable, int] = {}
        self.lasts: dict[Term, Term] = {}  # The highest value of each loop's index.
        self.naturals: set[Term] = set()  # Sizes and counts, which are never negative.

    def make(self, kind: Kind, label: Hashable, parts: Sequence[Term] = ()) -> Term:
        key = kind, label, *parts
        if key not in self.known:
            form = self.forms.setdefault((kind, label, *(part.form for part in parts)), len(self.forms))
            self.known[key] = Term(kind, label, parts, form, frozenset().union(*(part.indices for part in parts)))
        return self.known[key]

    def integer(self, factors: dict[Term, int], offset: int = 0) -> Term:
        factors = {term: factor for term, factor in factors.items() if factor}
        if len(factors) > _MOST_FACTORS or max(map(abs, (offset, *factors.values()))) > 2**64:
            factors, offset = {self.make(Kind.OPAQUE, object(), list(factors)): 1}, 0
        key = offset, frozenset(factors.items())
        if key not in self.known:
            indices = frozenset[Term]().union(*(term.indices for term in factors))
            self.known[key] = Term(Kind.INTEGER, None, (), -1, indices, factors, offset)
        return self.known[key]

    def index(self, label: Hashable, rounds: Term) -> Term:
        """The index of a loop, as an integer."""
        if not rounds.factors and rounds.offset < 2:
            return self.integer({})
        if list(rounds.factors.values()) == [1] and rounds.offset <= 0:
            self.naturals.update(rounds.factors)
        index = self.make(Kind.INDEX, label)
        index.indices = frozenset([index])
        self.lasts[index] = self.integer(rounds.factors, rounds.offset - 1)
        return self.integer({index: 1})

    def plus(self, left: Term, scale: int, right: Term) -> Term:
        """`left + scale * right`."""
        terms = left.factors | right.factors
        summed = {term: left.factors.get(term, 0) + scale * right.factors.get(term, 0) for term in terms}
        return self.integer(summed, left.offset + scale * right.offset)

    def arithmetic(self, operator: str, parts: Sequence[Term]) -> Term:
        """Only sums and multiples are followed."""
        if len(parts) == 2 and all(part.kind is Kind.INTEGER for part in parts):
            left, right = sorted(parts, key=lambda part: bool(part.factors)) if operator == "*" else parts
            if operator == "*" and not left.factors:
                return self.plus(self.integer({}), left.offset, right)
            if operator in ("+", "-"):
                return self.plus(left, 1 if operator == "+" else -1, right)
        return self.integer({self.make(Kind.OPAQUE, operator, parts): 1})

    def never_meet(self, left: Term, right: Term) -> bool:
        """Whether two integers differ whichever round each is from, if nothing but their indices changes.

        They do if their difference is never a multiple of their steps (2t and 2t + 1), or their ranges lie apart.
        """
        gap = self.plus(self.without_indices(left), -1, self.without_indices(right))
        steps = [factor for side in (left, right) for term, factor in side.factors.items() if term.kind is Kind.INDEX]
        divisor = math.gcd(*steps, *gap.factors.values())
        remainder = gap.offset % divisor if divisor else gap.offset
        return bool(remainder) or self._is_below(left, right) or self._is_below(right, left)

    def without_indices(self, integer: Term) -> Term:
        factors = {term: factor for term, factor in integer.factors.items() if term.kind is not Kind.INDEX}
        return self.integer(factors, integer.offset)

    def _is_below(self, left: Term, right: Term) -> bool:
        gap = self.plus(self._extreme(left, 1), -1, self._extreme(right, -1))
        return gap.offset < 0 and all(factor < 0 and term in self.naturals for term, factor in gap.factors.items())

    def _extreme(self, integer: Term, sign: int) -> Term:
        """Its highest value over all rounds, or with a sign of -1 its lowest."""
        extreme = self.without_indices(integer)
        for term, factor in integer.factors.items():
            if term.kind is Kind.INDEX and sign * factor > 0:
                extreme = self.plus(extreme, factor, self.lasts[term])
        return extreme


def terms_in(term: Term, opaque_kinds: Sequence[Kind] = ()) -> set[Term]:
    """It and all that it is computed from, without looking inside those kinds."""
    pending, found = [term], {term}
    while pending:
        if (term := pending.pop()).kind not in opaque_kinds:
            parts = {*term.parts, *term.factors} - found
            found |= parts
            pending += parts
    return found
