"""Moves the work that is the same in every round out of a loop."""

from graphop.compiler.nodes import Block, KernelNode, Loop, Node, Pack


def split_invariants(body: Block) -> tuple[list[Node], list[Node]]:
    """A loop's nodes that depend on no round, and the rest."""
    varying = set(body.parameters)
    invariants, others = [], []
    for node in body.nodes:
        is_pure = not node.spec.stateful if isinstance(node, KernelNode) else type(node) in (Node, Pack)
        if is_pure and varying.isdisjoint(node.reads()):
            invariants.append(node)
        else:
            others.append(node)
            varying.update(node.outputs)
    return invariants, others


def hoist_invariants(block: Block) -> None:
    for node in block.nodes:
        if isinstance(node, Loop):
            node.invariants.nodes, node.body.nodes = split_invariants(node.body)
            read = set(node.body.reads())
            node.invariants.results = [
                value for each in node.invariants.nodes for value in each.outputs if value in read
            ]
        for inner in node.blocks:
            hoist_invariants(inner)
