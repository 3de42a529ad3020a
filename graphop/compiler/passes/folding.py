"""Constant folding."""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from graphop.base import limits
from graphop.base.dtypes import Array
from graphop.base.errors import GraphopError
from graphop.compiler.nodes import Block, KernelNode, Node
from graphop.spec.symbols import Value


def fold_constants(block: Block, run: Callable[[Block], Sequence[Array]], budget: int = limits.FOLDED_ELEMENTS) -> int:
    """Runs, once and for all, the small stateless kernels that read only constants. Gives the budget left."""
    folded: dict[Node, None] = {}
    known: dict[Value, None] = {}
    for node in block.nodes:
        if isinstance(node, KernelNode) and not node.spec.stateful and node.has_fixed_sizes:
            is_constant = all(value.constant is not None or value in known for value in node.reads())
            if is_constant and (elements := max(map(_fixed_elements, (node.outputs, node.reads())))) <= budget:
                budget -= elements
                folded[node] = None
                known |= dict.fromkeys(node.outputs)
    if folded:
        with suppress(GraphopError):  # It is for a run to raise this, and only if it gets that far.
            for value, array in zip(known, run(Block([], list(folded), list(known))), strict=True):
                value.constant = array
            block.nodes = [node for node in block.nodes if node not in folded]
    for inner in (inner for node in block.nodes for inner in node.blocks):
        budget = fold_constants(inner, run, budget)
    return budget


def _fixed_elements(values: Iterable[Value]) -> int:
    """Past the limit if a size is not fixed."""
    shapes = (value.shape or () for value in values)
    return sum(math.prod(size if isinstance(size, int) else 2**63 for size in shape) for shape in shapes)
