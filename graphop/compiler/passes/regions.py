"""Makes regions of the clusters that scheduling found, and of whole loops."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from graphop.compiler.nodes import Block, Conditional, KernelNode, Loop, Node, Pack, Region
from graphop.compiler.passes.scheduling import Clusters
from graphop.spec.symbols import Symbol, Value

Readers = Mapping[Value, Sequence[Node | None]]  # None stands for whatever reads the block's results.


def form_regions(block: Block, clusters: Clusters) -> None:
    readers: dict[Value, list[Node | None]] = defaultdict(list)
    for node in block.nodes:
        for value in node.reads():
            readers[value].append(node)
        if isinstance(node, Loop):
            node.is_region = _has_fixed_layout(node.body, set())
        for inner in node.blocks:
            form_regions(inner, clusters)
    for value in block.results:
        readers[value].append(None)
    block.nodes = _group(block.nodes, clusters, 0, readers, None)


def _group(nodes: Sequence[Node], clusters: Clusters, level: int, readers: Readers, after: Node | None) -> list[Node]:
    """Level 0 groups by rows, and level 1 by elements. `after` is the next node that is in no region."""
    groups = groupby(nodes, lambda node: clusters[node][level] if node in clusters else None)
    units: list[Node] = []
    for cluster, group in reversed([(cluster, list(group)) for cluster, group in groups]):
        members = [node for node in group if isinstance(node, KernelNode)]
        region = _region(members, readers, after, cluster.boundary) if cluster else None
        if region and region.consumer and level == 0 and (start := _lookup_start(members)):
            units += reversed(_group(members[start:], clusters, 0, readers, after))
            units += reversed(_group(members[:start], clusters, 0, readers, None))
        elif region and (len(members) > 1 or (region.consumer and members[0].kernel.kind == "producer")):
            if level == 0 and len({clusters[node][1] or node for node in members}) > 1:
                region.fallback = _group(members, clusters, 1, readers, after)
            units.append(region)
        else:
            units += reversed(group)
            # A node that could join a region overwrites nothing, so a region can wait past it.
            after = after if cluster else group[0]
    return units[::-1]


def _lookup_start(members: list[KernelNode]) -> int:
    """Where a gather of rows starts, if at most one more kernel follows it. Otherwise 0.

    A scatter can read such rows where they lie, and scale them, provided that their indices and factors are stored.
    """
    kernels = [place for place, node in enumerate(members) if node.kernel.kind != "view"]
    starts = [place for place in kernels[-2:] if members[place].makes_rows]
    return starts[-1] if starts and not any(node.makes_rows for node in members[: starts[-1]]) else 0


def _region(members: list[KernelNode], readers: Readers, after: Node | None, boundary: str) -> Region:
    inside: set[Node | None] = set(members)
    made = dict.fromkeys(value for node in members for value in node.outputs)
    inputs = dict.fromkeys(value for node in members for value in node.reads() if value not in made)
    outputs = [value for value in made if not inside.issuperset(readers[value])]
    dying = [value for node in members for value in node.dying if value not in made]
    region = Region(members[-1].origin, list(inputs), outputs, dying=dying, members=members, fallback=members)
    region.boundary = boundary
    if isinstance(after, KernelNode) and outputs and _can_pull(after, region):
        inside.add(after)
        region.consumer = after if all(inside.issuperset(readers[value]) for value in outputs) else None
    return region


def _can_pull(node: KernelNode, region: Region) -> bool:
    whole = {value for port, value in zip(node.ports, node.inputs, strict=True) if not node.kernel.streams(port)}
    changes_input = node.overwritten is not None and node.inputs[node.overwritten] in region.inputs
    is_streamed = (whole | node.scalar_sources()).isdisjoint(region.outputs)
    return node.kernel.kind == "kernel" and is_streamed and not changes_input


def _has_fixed_layout(block: Block, varying: set[Value]) -> bool:
    """Whether, in every round of a loop, its kernels get tensors of the same shapes."""
    varying = varying | block.own_values()
    for node in block.nodes:
        if isinstance(node, KernelNode):
            sources = (source for size in node.sizes if isinstance(size, Symbol) for source in size.sources)
            if not node.has_fixed_sizes or not varying.isdisjoint(sources):
                return False
        elif type(node) not in (Node, Pack, Conditional):
            return False
        if not all(_has_fixed_layout(branch, varying) for branch in node.blocks):
            return False
    return all(value.dtype and value.shape is not None for value in (*block.parameters, *block.results))
