"""Keeps two samplers, or two rounds of a loop, from drawing with one seed.

Whether a seed is reused is true, false or unknown when a graph loads:

    true      `clashes` finds the seeds that are written alike, and the graph is refused
    false     `proofs` shows that the seeds differ, and a run pays nothing
    unknown   the rest get a SeedTest, which compares their values during the run

Both analyses walk the plan (`tracing`) to describe each seed as an expression (`terms`).
"""

from collections import defaultdict
from collections.abc import Iterator

from graphop.base.errors import Diagnostic, Problem
from graphop.compiler.builder import Builder
from graphop.compiler.nodes import Block, Node, OpNode, SeedTest
from graphop.compiler.seeds.clashes import find_clashes, find_equal_streams
from graphop.compiler.seeds.proofs import find_unproved
from graphop.spec.evaluator import Condition
from graphop.spec.seeds import is_sampler


def find_reused_seeds(builder: Builder, is_whole: bool, warns_of_same_seed: bool) -> list[Diagnostic]:
    """The errors and warnings of a load. A plan that is not whole lacks the nodes that had other errors."""
    if not _has_sampler(builder.block):
        return []
    errors = list(find_clashes(builder, is_whole))
    warnings = [
        problem.diagnostic(node.origin.location, str(node.origin))
        for node, problem in find_equal_streams(builder.block, warns_of_same_seed)
    ]
    if warns_of_same_seed:
        warnings += (each for each in find_clashes(builder, is_whole, ignores_same_seed=True) if each not in errors)
    return errors + [Diagnostic(each.code, each.message, each.location, each.fix, "warning") for each in warnings]


def add_seed_tests(builder: Builder) -> None:
    """Puts a test before each sampler whose seed may be reused."""
    if not _has_sampler(builder.block):
        return
    tests: dict[Node, list[Node]] = defaultdict(list)
    for use in find_unproved(builder):
        tests[use.node].append(SeedTest(use.node.origin, use.values))
    for node, problem in find_equal_streams(builder.block):
        tests[node].append(Node(node.origin, conditions=[_failure(problem)]))
    for block in _blocks(builder.block) if tests else ():
        block.nodes = [each for node in block.nodes for each in (*tests.get(node, ()), node)]


def _failure(problem: Problem) -> Condition:
    return Condition(False, problem.code, lambda _: problem.message, problem.fix)


def _blocks(block: Block) -> Iterator[Block]:
    yield block
    for inner in (inner for node in block.nodes for inner in node.blocks):
        yield from _blocks(inner)


def _has_sampler(block: Block) -> bool:
    specs = (node.spec for each in _blocks(block) for node in each.nodes if isinstance(node, OpNode))
    return any(spec and is_sampler(spec) for spec in specs)
