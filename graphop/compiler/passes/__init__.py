"""The passes over a plan, in their order."""

from collections.abc import Callable, Sequence

from graphop.base.dtypes import Array
from graphop.compiler.nodes import Block
from graphop.compiler.passes.folding import fold_constants
from graphop.compiler.passes.grouping import group_invariant_ids
from graphop.compiler.passes.hoisting import hoist_invariants
from graphop.compiler.passes.liveness import find_last_uses
from graphop.compiler.passes.regions import form_regions
from graphop.compiler.passes.scheduling import schedule
from graphop.compiler.passes.subexpressions import share_subexpressions


def run_passes(block: Block, optimize: bool, run: Callable[[Block], Sequence[Array]]) -> None:
    """Only scheduling moves a node. It is done without `optimize` too, so that the same error comes first."""
    clusters = schedule(block)
    if optimize:
        fold_constants(block, run)
        share_subexpressions(block, clusters)
        hoist_invariants(block)
        group_invariant_ids(block)
        find_last_uses(block)
        form_regions(block, clusters)
