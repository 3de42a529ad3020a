"""Reads a new version's shapes and conditions in the old version's names, so that renaming changes nothing."""

import ast
import copy
from collections.abc import Iterable, Iterator, Sequence

from graphop.base import dtypes
from graphop.base.errors import Problem
from graphop.text import expressions

# What each new dimension or type variable was called. A run stands for a list of sizes and runs.
Renaming = dict[str, ast.expr]
_MIRRORED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE}


def _same(one: Sequence[ast.expr], other: Sequence[ast.expr]) -> bool:
    return list(map(ast.unparse, one)) == list(map(ast.unparse, other))


class _Renamer(ast.NodeTransformer):
    def __init__(self, renaming: Renaming, depth: int = 0) -> None:
        self.renaming, self.depth = renaming, depth

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self.renaming.get(node.id) or ast.Name(dtypes.SPELLINGS.get(node.id, node.id))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        return ast.Call(node.func, [self.visit(argument) for argument in node.args], [])

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> ast.AST:
        loop = node.generators[0]
        inner = _Renamer(self.renaming | {ast.unparse(loop.target): ast.Name(f"#{self.depth}")}, self.depth + 1)
        parts = [self.visit(loop.iter), *map(inner.visit, [node.elt, *loop.ifs])]
        return ast.Call(ast.Name("#for"), parts, [])

    visit_GeneratorExp = visit_ListComp


def renamed(tree: ast.expr, renaming: Renaming) -> ast.expr:
    """Also gives dtypes and loop variables one spelling each."""
    result: ast.expr = _Renamer(renaming).visit(copy.deepcopy(tree))
    return result


def renamed_dims(dims: Iterable[ast.expr], renaming: Renaming) -> list[ast.expr]:
    found: list[ast.expr] = []
    for dim in dims:
        term = renamed(dim.value if isinstance(dim, ast.Starred) else dim, renaming)
        if isinstance(dim, ast.Starred):
            found += term.elts if isinstance(term, ast.List) else [ast.Starred(term)]
        else:
            found.append(term)
    return found


def _free_name(dim: ast.expr, bound: Iterable[str]) -> str | None:
    size = dim.value if isinstance(dim, ast.Starred) else dim
    return size.id if isinstance(size, ast.Name) and size.id not in bound else None


def is_open(dim: ast.expr) -> bool:
    return _free_name(dim, ()) == "_"


def covering(pattern: Sequence[ast.expr], shape: list[ast.expr], renaming: Renaming) -> Renaming | None:
    """If the pattern allows every size that the shape does, the renaming with the pattern's names added."""
    renaming = dict(renaming)
    counts = [
        None if isinstance(dim, ast.Starred) and _free_name(dim, renaming) else len(renamed_dims([dim], renaming))
        for dim in pattern
    ]
    spare = len(shape) - sum(count or 0 for count in counts)
    if spare < 0 or (spare and None not in counts):
        return None
    fixed, start = [], 0
    for dim, count in zip(pattern, counts, strict=True):
        part = shape[start : start + (spare if count is None else count)]
        start, spare = start + len(part), 0 if count is None else spare
        name = _free_name(dim, renaming)
        lone_run = part[0].value if len(part) == 1 and isinstance(part[0], ast.Starred) else None
        if name is None:
            fixed.append((dim, part))
        elif lone_run and count:
            return None
        elif name != "_":
            renaming[name] = lone_run or (part[0] if count else ast.List(part))
    return renaming if all(_same(renamed_dims([dim], renaming), part) for dim, part in fixed) else None


def clauses(tree: ast.expr) -> Iterator[ast.expr]:
    """The parts of a condition that must all hold, with > and >= turned round."""
    if isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And):
        yield from (clause for part in tree.values for clause in clauses(part))
    elif isinstance(tree, ast.Compare):
        for left, operator, right in zip([tree.left, *tree.comparators], tree.ops, tree.comparators, strict=False):
            mirrored = _MIRRORED.get(type(operator))
            yield ast.Compare(right, [mirrored()], [left]) if mirrored else ast.Compare(left, [operator], [right])
    else:
        yield tree


def follows(clause: ast.expr, known: list[ast.expr]) -> bool:
    """Whether the clause is one of those known, or plainly weaker. No equations are solved."""
    if isinstance(clause, ast.BoolOp):
        if any(all(follows(part, known) for part in clauses(choice)) for choice in clause.values):
            return True
        others = (each.values for each in known if isinstance(each, ast.BoolOp))
        return any(all(follows(clause, list(clauses(choice))) for choice in choices) for choices in others)
    return any(_same([clause], [each]) or _is_looser(clause, each) for each in known)


def _is_looser(new: ast.expr, old: ast.expr) -> bool:
    match new, old:
        case ast.Compare(left, [ast.Eq() | ast.NotEq() as sign], [right]), ast.Compare(one, [old_sign], [other]):
            return type(sign) is type(old_sign) and _same([left, right], [other, one])
        case (
            ast.Compare(low, [ast.Lt() | ast.LtE() as sign], [high]),
            ast.Compare(old_low, [ast.Lt() | ast.LtE() | ast.Eq() as old_sign], [old_high]),
        ):
            below, above = _gap(low, old_low), _gap(old_high, high)
            may_touch = isinstance(sign, ast.LtE) or isinstance(old_sign, ast.Lt)
            return below >= 0 and above >= 0 and (may_touch or below + above > 0)
    return False


def _gap(lower: ast.expr, upper: ast.expr) -> float:
    """Negative unless the two are the same, or numbers in order."""
    try:
        return 0 if _same([lower], [upper]) else float(expressions.literal(upper) - expressions.literal(lower))
    except (Problem, TypeError, OverflowError):
        return -1
