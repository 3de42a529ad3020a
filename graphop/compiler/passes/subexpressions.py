"""Common subexpression elimination."""

from collections import ChainMap
from collections.abc import Hashable, Iterator

from graphop.compiler.deferred import Deferred
from graphop.compiler.nodes import Block, KernelNode, Node, Pack
from graphop.compiler.passes.scheduling import Clusters
from graphop.spec.symbols import Value

_COMPARED_ELEMENTS = 64  # Longer constants are equal only if they are one array.


def share_subexpressions(block: Block, clusters: Clusters) -> None:
    """Of the nodes that compute the same thing, keeps the first."""
    # A size or a condition names its tensor for good, so that one must stay.
    pinned = {value for node in _every_node(block) for value in node.scalar_sources()}
    pinned.update(value for node in _every_node(block) if isinstance(node, Deferred) for value in node.outputs)
    replaced = block.replaced

    def share(block: Block, known: ChainMap[Hashable, Node]) -> None:
        kept = []
        for node in block.nodes:
            if replaced:
                node.inputs = [value and replaced.get(value, value) for value in node.inputs]
            for inner in node.blocks:
                # A deferred block runs late, when only what it read to begin with is sure to be alive.
                share(inner, ChainMap() if isinstance(node, Deferred) else known.new_child())
            first = node
            if key := _computation(node):
                if node in clusters and isinstance(node, KernelNode) and node.makes_rows:
                    key = key, clusters[node][0]  # Such rows are cheaper to make again than to store.
                first = known.setdefault(key, node)
            if first is node or not pinned.isdisjoint(node.outputs):
                kept.append(node)
            else:
                replaced.update(zip(node.outputs, first.outputs, strict=True))
        block.nodes = kept
        block.results = [replaced.get(value, value) for value in block.results]

    share(block, ChainMap())


def _every_node(block: Block) -> Iterator[Node]:
    for node in block.nodes:
        yield node
        for inner in node.blocks:
            yield from _every_node(inner)


def _computation(node: Node) -> Hashable:
    """Equal for two nodes that give the same results, or None."""
    results = tuple(value.dtype for value in node.outputs)
    if isinstance(node, KernelNode) and not node.spec.stateful:
        return node.kernel, repr(node.attrs), results, *map(_identity, node.inputs)
    if isinstance(node, Pack):
        return (
            node.outputs[0].shape,
            results,
            *(repr(each) if isinstance(each, float) else each for each in node.elements),
        )
    return None


def _identity(value: Value | None) -> Hashable:
    if value is None or value.constant is None:
        return value
    array = value.constant
    return value.dtype, array.shape, array.tobytes() if array.size <= _COMPARED_ELEMENTS else id(array)
