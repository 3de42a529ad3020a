"""Common subexpression elimination."""

from collections import ChainMap
from collections.abc import Hashable, Iterator

from graphop.compiler.nodes import Block, KernelNode, Node, Pack
from graphop.spec.symbols import Value

_COMPARED_ELEMENTS = 64  # Longer constants are equal only if they are one array.


def share_subexpressions(block: Block) -> None:
    """Of the nodes that compute the same thing, keeps the first."""
    # A size or a condition names its tensor for good, so that one must stay.
    pinned = {value for node in _every_node(block) for value in node.scalar_sources()}
    _share(block, ChainMap(), block.replaced, pinned)


def _every_node(block: Block) -> Iterator[Node]:
    for node in block.nodes:
        yield node
        for inner in node.blocks:
            yield from _every_node(inner)


def _share(block: Block, known: ChainMap[Hashable, Node], replaced: dict[Value, Value], pinned: set[Value]) -> None:
    kept = []
    for node in block.nodes:
        if replaced:
            node.inputs = [value and replaced.get(value, value) for value in node.inputs]
        for inner in node.blocks:
            _share(inner, known.new_child(), replaced, pinned)
        key = _computation(node)
        first = node if key is None else known.setdefault(key, node)
        if first is node or not pinned.isdisjoint(node.outputs):
            kept.append(node)
        else:
            replaced |= zip(node.outputs, first.outputs, strict=True)
    block.nodes = kept
    block.results = [replaced.get(value, value) for value in block.results]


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
