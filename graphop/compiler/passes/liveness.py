"""Finds where each value is last read."""

from collections import defaultdict

from graphop.compiler.nodes import Block, KernelNode, Node
from graphop.spec.symbols import Value


def find_last_uses(block: Block) -> None:
    """Frees each of the block's values after its last reader, and lets that reader overwrite it."""
    last: dict[Value, Node | None] = dict.fromkeys(block.parameters)
    for node in block.nodes:
        last |= {value: node for value in node.reads() if value in last}
        last |= dict.fromkeys(node.outputs, node)
        for inner in node.blocks:
            find_last_uses(inner)
    for value in block.results:
        last.pop(value, None)
    dying = defaultdict(list)
    for value, reader in last.items():
        dying[reader].append(value)
    for node in block.nodes:
        node.dying = dying.get(node, ())
        if isinstance(node, KernelNode) and node.overwritten is not None:
            target = node.inputs[node.overwritten]
            node.is_in_place = target in node.dying and node.inputs.count(target) == 1
