"""The one evaluator of a spec's expressions: given what is known, it returns a value or a residual."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from graphop.base import dtypes, limits
from graphop.base.errors import Problem
from graphop.spec import symbols
from graphop.spec.context import Show
from graphop.spec.functions import FUNCTIONS, flat
from graphop.spec.symbols import Scalar, Size, Symbol, Value, apply
from graphop.text import expressions

ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"}
UNKNOWN = object()  # Bound to a name whose value depends on an unknown rank or dtype.


class Unknown(Exception):
    """The answer is no residual: it depends on a rank, a dtype or an axis that is not known yet."""


class Condition(NamedTuple):
    """A test that is false, or that the runtime must make."""

    test: Scalar
    code: str
    describe: Callable[[Show], str]
    fix: str = ""

    def problem(self, known: Callable[[Symbol], Scalar] = lambda symbol: symbol) -> Problem:
        try:
            symbols.substitute(self.test, known)
        except Problem as problem:
            return problem  # The test is not false, but cannot be computed.
        return Problem(self.code, self.describe(partial(show, known=known)), self.fix)


def show(shown: Any, known: Callable[[Symbol], Scalar]) -> str:
    if isinstance(shown, Value):
        shape = [symbols.substitute(size, known) for size in shown.shape or ()]
        if shown.shape is None or len(shape) > 1 or not all(isinstance(size, int) and size <= 16 for size in shape):
            return f"{shown.dtype or 'a tensor'}{'' if shown.shape is None else show(tuple(shape), known)}"
        shown = tuple(map(shown.element, range(shape[0]))) if shape else shown.element(0)
    if isinstance(shown, tuple):
        return f"[{', '.join(show(each, known) for each in shown[:64])}]"
    try:
        shown = symbols.substitute(shown, known)
    except Problem:
        return "?"
    return str(shown).lower() if isinstance(shown, bool) else "null" if shown is None else str(shown)


def power(base: Scalar, exponent: Any) -> Any:
    if type(exponent) is not int or not 0 <= exponent <= 126:
        raise Problem("bad_expression", "an exponent must be a whole number from 0 to 126")
    return symbols.product([base] * exponent)


def compare(operator: ast.cmpop, left: Any, right: Any) -> Any:
    match operator:
        case ast.Eq() if isinstance(left, tuple) and isinstance(right, tuple):
            return len(left) == len(right) and symbols.every(map(partial(compare, operator), left, right))
        case ast.Eq():
            are_numbers = all(isinstance(side, Symbol | int | float) for side in (left, right))
            return symbols.equal(left, right) if are_numbers else left == right
        case ast.In():
            return symbols.some(compare(ast.Eq(), left, element) for element in right)
        case ast.NotEq() | ast.NotIn():
            return symbols.negate(compare(ast.Eq() if isinstance(operator, ast.NotEq) else ast.In(), left, right))
        case ast.Lt() | ast.LtE():
            return apply("<" if isinstance(operator, ast.Lt) else "<=", left, right)
    return apply("<" if isinstance(operator, ast.Gt) else "<=", right, left)


class Evaluator:
    """`specialize` gives the value of a symbol on which a rank depends, or raises Unknown."""

    def __init__(self, names: dict[str, Any], specialize: Callable[[Symbol], Any] | None = None) -> None:
        self.names, self.specialize = names, specialize
        self.conditions: list[Condition] = []
        self.steps = 0

    def require(self, test: Scalar, code: str, describe: Callable[[Show], str], fix: str = "") -> None:
        if isinstance(test, Symbol):
            self.conditions.append(Condition(test, code, describe, fix))
        elif not test:
            raise Condition(test, code, describe, fix).problem()

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.EVALUATION_STEPS:
            raise limits.exceeded("checking the call", limits.EVALUATION_STEPS, "steps")

    def concrete(self, scalar: Any) -> int:
        scalar = self.plain(scalar)
        if isinstance(scalar, Symbol):
            if self.specialize is None:
                raise Unknown
            scalar = self.specialize(scalar)
        if not isinstance(scalar, int):
            raise Problem("bad_expression", f"{scalar!r} stands where an integer is needed")
        return scalar

    def shape_of(self, tensor: Any) -> tuple[Size, ...]:
        if not isinstance(tensor, Value):
            raise Problem("bad_expression", "only an input that was given has a shape")
        if tensor.shape is None:
            raise Unknown
        return tensor.shape

    def plain(self, operand: Any) -> Any:
        """A tensor's number or list of numbers; anything else as it is."""
        if not isinstance(operand, Value):
            return operand
        if len(self.shape_of(operand)) > 1:
            raise Problem("bad_expression", "a condition can read only scalars and vectors", "check it in the kernel")
        return flat(self, operand) if operand.shape else operand.element(0)

    def value(self, node: ast.expr) -> Any:
        """Evaluates a whole expression, which its spec's author may have mistyped."""
        try:
            return self.number(node)
        except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
            raise Problem("bad_expression", f"cannot evaluate `{ast.unparse(node)[:80]}`: {error}") from None

    def number(self, node: ast.expr) -> Any:
        return self.plain(self.visit(node))

    def visit(self, node: ast.expr) -> Any:
        self.spend(1)
        match node:
            case ast.Name(name):
                return self.look_up(name)
            case ast.Constant(value):
                return value
            case ast.Call(ast.Name(name), arguments):
                return FUNCTIONS[name](self, *self.items(arguments))
            case ast.List(items) | ast.Tuple(items):
                return tuple(map(self.plain, self.items(items)))
            case ast.BinOp(left, operator, right):
                return self.arithmetic(operator, self.number(left), self.number(right))
            case ast.UnaryOp(ast.Not(), operand):
                return symbols.negate(self.number(operand))
            case ast.UnaryOp(sign, operand):
                return apply("-" if isinstance(sign, ast.USub) else "+", 0, self.number(operand))
            case ast.Compare(left, operators, others):
                sides = [self.visit(side) for side in (left, *others)]
                sides = sides if any(side is None for side in sides) else list(map(self.plain, sides))
                self.spend(sum(len(side) for side in sides if isinstance(side, tuple)))
                return symbols.every(map(compare, operators, sides, sides[1:]))
            case ast.BoolOp(operator, operands):
                return self.logic(isinstance(operator, ast.And), operands)
            case ast.IfExp(test, yes, no):
                return self.branch(self.number(test), lambda: self.number(yes), lambda: self.number(no))
            case ast.Subscript(items, index):
                return self.pick(self.number(items), index)
            case ast.ListComp(element, [loop]) | ast.GeneratorExp(element, [loop]):
                return self.comprehension(element, loop)
        raise Problem("bad_expression", f"a spec cannot use `{ast.unparse(node)[:80]}` here")

    def look_up(self, name: str) -> Any:
        if name in self.names:
            if self.names[name] is UNKNOWN:
                raise Unknown
            return self.names[name]
        # What is left is a dimension of an input or alternative that the call does not use.
        return expressions.WORDS.get(name, dtypes.SPELLINGS.get(name))

    def items(self, nodes: list[ast.expr]) -> list[Any]:
        found: list[Any] = []
        for node in nodes:
            found += self.number(node.value) if isinstance(node, ast.Starred) else [self.visit(node)]
        self.spend(len(found))
        return found

    def arithmetic(self, operator: ast.operator, left: Any, right: Any) -> Any:
        if isinstance(operator, ast.Add) and isinstance(left, tuple):
            self.spend(len(left) + len(right))
            return left + right
        if isinstance(operator, ast.Pow):
            return power(left, self.concrete(right))
        return apply(ARITHMETIC[type(operator)], left, right)

    def logic(self, is_and: bool, operands: list[ast.expr]) -> Any:
        if len(operands) == 1:
            return self.number(operands[0])
        half = len(operands) // 2
        first, rest = self.logic(is_and, operands[:half]), partial(self.logic, is_and, operands[half:])
        return self.branch(first, rest, lambda: False) if is_and else self.branch(first, lambda: first, rest)

    def branch(self, test: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
        """Keeps both sides in a residual if they are alike and can't fail; else specialises on the test."""
        if isinstance(test, Symbol):
            count = len(self.conditions)
            try:
                one, other = yes(), no()
                if len(self.conditions) == count:
                    if isinstance(one, tuple):
                        return tuple(symbols.choose(test, *pair) for pair in zip(one, other, strict=True))
                    return symbols.choose(test, one, other)
            except (Problem, TypeError, ValueError, IndexError):
                self.spend(0)
            del self.conditions[count:]
            test = self.concrete(symbols.choose(test, True, False))
        return yes() if test else no()

    def pick(self, items: tuple[Any, ...], index: ast.expr) -> Any:
        if isinstance(index, ast.Slice):
            bounds = index.lower, index.upper, index.step
            return items[slice(*[self.concrete(self.visit(bound)) if bound else None for bound in bounds])]
        return items[self.concrete(self.visit(index))]

    def comprehension(self, element: ast.expr, loop: ast.comprehension) -> tuple[Any, ...]:
        assert isinstance(loop.target, ast.Name)
        source, outer, found = self.number(loop.iter), self.names, []
        self.names = dict(outer)
        try:
            for self.names[loop.target.id] in source:
                if all(self.concrete(symbols.choose(self.number(test), True, False)) for test in loop.ifs):
                    found.append(self.number(element))
        finally:
            self.names = outer
        return tuple(found)
