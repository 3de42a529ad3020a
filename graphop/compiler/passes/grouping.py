"""Lets a loop sort a scatter's items by their ids, once, where the ids never change.

Every later round then adds into a few totals at a time, which stay in the cache. The first round keeps the user's
order, and only nodes that cannot fail after it are reordered, so an error names the same place.
"""

from collections import Counter
from collections.abc import Iterable

from graphop.base.dtypes import FLOATS
from graphop.compiler.nodes import Block, Grouping, KernelNode, Loop, Origin
from graphop.spec.symbols import Scalar, Symbol, Value

Read = tuple[KernelNode, int]  # A node, and the place of one of its inputs.


def group_invariant_ids(block: Block) -> None:
    for node in block.nodes:
        if isinstance(node, Loop):
            for each in node.body.nodes:
                if isinstance(each, KernelNode) and each.spec.traits.segments:
                    _add_grouping(node, each, _invariant_items(each, node.body))
        for inner in node.blocks:
            group_invariant_ids(inner)


def _add_grouping(loop: Loop, scatter: KernelNode, reads: list[Read]) -> None:
    twins: dict[Value, Value] = {}
    for node, place in reads:
        inputs = list(node.inputs)
        if value := inputs[place]:
            inputs[place] = twins.setdefault(value, Value(value.dtype, value.shape))
        node.inputs = inputs
    if twins:
        origin = Origin("grouping", scatter.origin.node, scatter.origin.location)
        loop.invariants.nodes.append(Grouping(origin, list(twins), list(twins.values()), scatter=scatter))
        loop.invariants.results += twins.values()


def _invariant_items(scatter: KernelNode, body: Block) -> list[Read]:
    """Where the items come from, the ids first, if nothing else in the loop depends on their order."""
    varying = body.own_values()
    makers = {value: node for node in body.nodes for value in node.outputs}
    reads = [(scatter, scatter.ports.index(port)) for port in scatter.spec.traits.segments]
    ids, items = (scatter.inputs[place] for _, place in reads)
    if not (ids and items) or ids in varying or len(ids.shape or ()) != 1:
        return []
    may_overflow = "overflow" in scatter.spec.raises and scatter.outputs[0].dtype not in FLOATS
    if may_overflow or not _are_fixed(scatter.sizes, varying):
        return []
    followed: Counter[Value] = Counter()
    for node, place in reads:  # It grows on the way.
        if (value := node.inputs[place]) not in varying:
            continue
        followed[value] += 1
        if followed[value] == 1:
            maker = makers.get(value)
            if not isinstance(maker, KernelNode) or not (places := _places_by_item(maker, varying)):
                return []
            reads += [(maker, each) for each in places]
    if followed != Counter(value for value in body.reads() if value in followed):
        return []
    return [(node, place) for node, place in reads if node.inputs[place] not in varying]


def _places_by_item(node: KernelNode, varying: set[Value]) -> list[int]:
    """The inputs that have a row for each of the output's. None do, if it may fail later or heeds a row's position."""
    traits, made = node.spec.traits, node.outputs[0].shape or ()
    shapes = [(value and value.shape) or () for value in node.inputs]
    if node.kernel.kind == "view":
        return [0] if made[:1] == shapes[0][:1] != () else []
    if not node.independent_axes:
        return []
    if traits.picks:  # The same indices into a table of the same length fail in the first round or never.
        place = node.ports.index(traits.picks[0])
        return [place] if node.inputs[place] not in varying and _are_fixed(shapes[0], varying) else []
    if node.never_fails and node.kernel.has_loops:
        return [place for place, shape in enumerate(shapes) if len(shape) == len(made) and shape[0] != 1]
    return [0] if node.never_fails and traits.works_along else []


def _are_fixed(sizes: Iterable[Scalar], varying: set[Value]) -> bool:
    return all(varying.isdisjoint(size.sources) for size in sizes if isinstance(size, Symbol))
