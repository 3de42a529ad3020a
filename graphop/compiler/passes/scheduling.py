"""Orders each block's nodes so that those which could run as one region stand together, as a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from graphop.compiler.nodes import Block, KernelNode, Loop, Node, PythonNode
from graphop.compiler.passes.hoisting import split_invariants
from graphop.spec.symbols import Value

_MOST_MEMBERS = 1024
_MOST_HELD = 8  # Computed tensors that may wait in memory for the clusters that read them.
_LOOK_AHEAD = 64  # Nodes that an update may wait for, so that it can be made in place.


@dataclass(eq=False)
class Cluster:
    nodes: list[Node] = field(default_factory=list)
    held: int = 0
    boundary: str = ""  # What ended it.


# A node's cluster by rows, and within that, its cluster by elements: the fallback for rows that are few or wide.
Clusters = dict[Node, tuple[Cluster, Cluster | None]]


def schedule(block: Block) -> Clusters:
    clusters: Clusters = {}
    _schedule_block(block, [block.nodes], clusters)
    return clusters


def _schedule_block(block: Block, parts: Sequence[list[Node]], clusters: Clusters) -> None:
    block.nodes = []
    for part in parts:
        for unit in _Clustering(_has_rows, _reads_by_rows).run(_readers_before_updates(part)):
            if isinstance(unit, Node):
                block.nodes.append(unit)
                continue
            for inner in _Clustering(_has_elements, _reads_by_elements).run(unit.nodes):
                members = [inner] if isinstance(inner, Node) else inner.nodes
                clusters |= dict.fromkeys(members, (unit, None if isinstance(inner, Node) else inner))
                block.nodes += members
    for node in block.nodes:
        for body in node.blocks:
            _schedule_block(body, split_invariants(body) if isinstance(node, Loop) else [body.nodes], clusters)


def _readers_before_updates(nodes: list[Node]) -> list[Node]:
    """A scatter into a tensor copies it, unless all its other readers have run."""
    nodes = list(nodes)
    for update in [node for node in nodes if isinstance(node, KernelNode) and node.overwritten is not None][
        :_LOOK_AHEAD
    ]:
        place, target = nodes.index(update), update.inputs[update.overwritten or 0]
        made, before, after = set(update.outputs), list[Node](), list[Node]([update])
        for node in nodes[place + 1 : place + _LOOK_AHEAD]:
            reads = node.reads()
            if made.isdisjoint(reads):
                before.append(node)
                if target in reads and getattr(node, "overwritten", None) is None:
                    nodes[place : place + len(before) + len(after)] = before + after
            else:
                after.append(node)
                made.update(node.outputs)
    return nodes


def _has_elements(node: Node) -> bool:
    return isinstance(node, KernelNode) and node.kernel.kind != "kernel" and not node.spec.stateful


def _has_rows(node: Node) -> bool:
    if not isinstance(node, KernelNode) or node.spec.stateful:
        return False
    return node.kernel.kind != "kernel" or (node.independent_axes > 0 and node.has_fixed_sizes)


def _reads_by_rows(node: KernelNode, port: str, value: Value, axes: int = 1) -> bool:
    """Whether, as far as is known before the run, a row of the node needs only that row of the value."""
    given, made = value.shape or (), node.outputs[0].shape or ()
    if node.kernel.kind == "view":
        return node.kernel.streams(port)
    if port in node.spec.traits.broadcast and node.independent_axes >= min(axes, len(made)):
        repeats = any(one == 1 != other for one, other in zip(given[:axes], made, strict=False))
        return len(given) == len(made) and not repeats
    return node.slices(port, value) and node.independent_axes >= axes


def _reads_by_elements(node: KernelNode, port: str, value: Value) -> bool:
    return _reads_by_rows(node, port, value, max(len(node.outputs[0].shape or ()), 1))


class _Clustering:
    """A cluster stays open, taking in more nodes, until some node needs one of its values whole."""

    def __init__(self, can_join: Callable[[Node], bool], can_read: Callable[[KernelNode, str, Value], bool]) -> None:
        self.can_join, self.can_read = can_join, can_read
        self.units: list[Node | Cluster] = []
        self.open: dict[Cluster, None] = {}
        self.owners: dict[Value, Cluster] = {}  # Of the open clusters' values.
        self.unread: set[Value] = set()  # Computed tensors that no cluster holds yet.
        self.places: dict[Node, int] = {}
        self.held = 0

    def run(self, nodes: list[Node]) -> list[Node | Cluster]:
        self.places = {node: place for place, node in enumerate(nodes)}
        for node in nodes:
            if isinstance(node, KernelNode) and self.can_join(node):
                self.join(node)
            else:
                self.emit(node)
        self.close(self.open, "")
        return self.units

    def clusters_of(self, values: Iterable[Value | None]) -> Iterator[Cluster]:
        return (self.owners[value] for value in values if value in self.owners)

    def emit(self, node: Node) -> None:
        needed = set(self.clusters_of(node.reads()))
        # These may overwrite what an open cluster reads, or take long, or have effects.
        if node.blocks or isinstance(node, PythonNode) or getattr(node, "overwritten", None) is not None:
            self.close([each for each in self.open if each not in needed], f"{node.origin} comes next")
        self.close(needed, f"{node.origin} does not work row by row")
        self.units.append(node)
        self.unread.update(value for value in node.outputs if not _is_small(value))

    def join(self, node: KernelNode) -> None:
        given = zip(node.ports, node.inputs, strict=True)
        whole = [value for port, value in given if value in self.owners and not self.can_read(node, port, value)]
        self.close(self.clusters_of([*whole, *node.scalar_sources()]), f"{node.origin} needs all of it at once")
        sources = sorted(dict.fromkeys(self.clusters_of(node.inputs)), key=lambda each: -len(each.nodes))
        if not sources and node.kernel.kind == "view":
            return self.emit(node)
        cluster = sources[0] if sources else Cluster()
        self.open[cluster] = None
        for other in sources[1:]:
            del self.open[other]
            cluster.nodes += other.nodes
            cluster.held += other.held
            self.owners |= {value: cluster for each in other.nodes for value in each.outputs}
        cluster.nodes.append(node)
        self.owners |= dict.fromkeys(node.outputs, cluster)
        held = self.unread.intersection(node.inputs)
        self.unread -= held
        cluster.held += len(held)
        self.held += len(held)
        if self.held > _MOST_HELD:
            self.close(self.open, "it would keep too many tensors in memory")
        elif len(cluster.nodes) >= _MOST_MEMBERS:
            self.close([cluster], f"it has {_MOST_MEMBERS:,} nodes")

    def close(self, clusters: Iterable[Cluster], boundary: str) -> None:
        closing = list(dict.fromkeys(clusters))
        for cluster in closing:
            cluster.nodes.sort(key=self.places.__getitem__)
            cluster.boundary = boundary
            del self.open[cluster]
            self.held -= cluster.held
            for value in (value for node in cluster.nodes for value in node.outputs):
                del self.owners[value]
                if not _is_small(value):
                    self.unread.add(value)
        self.units += sorted(closing, key=lambda cluster: self.places[cluster.nodes[0]])


def _is_small(value: Value) -> bool:
    return value.shape is not None and all(isinstance(size, int) and size <= 16 for size in value.shape)
