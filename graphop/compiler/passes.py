"""The passes over a block's dataflow graph. None moves a node, so stateful ops keep their order of draws."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from graphop.base import limits
from graphop.base.dtypes import Array
from graphop.base.errors import GraphopError
from graphop.compiler.nodes import Block, KernelNode, Loop, Node
from graphop.spec.symbols import Value

if TYPE_CHECKING:
    import networkx as nx

    Flow = nx.DiGraph[Node | Value]

FUSED_DEPTH = 16  # Each level of a fused chain keeps its tiles on the stack.


@dataclass
class Schedule:
    """What the passes decide about a block. The empty one runs every node by itself and frees nothing."""

    consumers: dict[Node, Node] = field(default_factory=dict)  # Each deferred node's, which pulls it.
    fused: dict[Node, list[Node]] = field(default_factory=dict)  # The deferred nodes that run inside a node.
    dying: dict[Node, list[Value]] = field(default_factory=dict)  # The values to free after a node.
    in_place: set[Node] = field(default_factory=set)


def dataflow(block: Block) -> "Flow":
    """Edges lead from each of the block's own values to the nodes that read it."""
    import networkx as nx

    flow: Flow = nx.DiGraph()
    flow.add_nodes_from(block.parameters)
    flow.add_nodes_from(value for node in block.nodes for value in node.outputs)
    flow.add_edges_from((value, node) for node in block.nodes for value in node.reads() if value in flow)
    return flow


def fold_constants(block: Block, run: Callable[[Block], Sequence[Array]], budget: int = limits.FOLDED_ELEMENTS) -> int:
    """Runs, once and for all, the small stateless kernels that read only constants. Gives the budget left."""
    folded: dict[Node, None] = {}
    known: dict[Value, None] = {}
    for node in block.nodes:
        if isinstance(node, Loop):
            budget = fold_constants(node.body, run, budget)
        elif isinstance(node, KernelNode) and not node.spec.stateful:
            is_constant = all(value.constant is not None or value in known for value in node.reads())
            if is_constant and (elements := max(map(_fixed_elements, (node.outputs, node.reads())))) <= budget:
                budget -= elements
                folded[node] = None
                known |= dict.fromkeys(node.outputs)
    if not folded:
        return budget
    try:
        arrays = run(Block([], list(folded), list(known)))
    except GraphopError:
        return budget  # It is for a run to raise this, and only if it gets that far.
    for value, array in zip(known, arrays, strict=True):
        value.constant = array
    block.nodes = [node for node in block.nodes if node not in folded]
    return budget


def _fixed_elements(values: Iterable[Value]) -> int:
    """Past the limit if a size is not fixed."""
    shapes = (value.shape or () for value in values)
    return sum(math.prod(size if isinstance(size, int) else 2**63 for size in shape) for shape in shapes)


def fuse(block: Block, flow: "Flow", schedule: Schedule) -> None:
    """Defers each producer whose one reader can pull it tile by tile."""
    results = set(block.results)
    heights: dict[Node, int] = {}
    for node in block.nodes:
        if not (isinstance(node, KernelNode) and node.kernel.kind != "kernel"):
            continue
        output = node.outputs[0]
        height = heights.get(node, 0) + 1
        if output in results or node.spec.stateful or height >= FUSED_DEPTH or flow.out_degree(output) != 1:
            continue
        [reader] = flow.successors(output)
        if isinstance(reader, KernelNode) and _streams(reader, output):
            schedule.consumers[node] = reader
            heights[reader] = max(heights.get(reader, 0), height)
    for node in schedule.consumers:
        schedule.fused.setdefault(_root(node, schedule), []).append(node)


def _streams(reader: KernelNode, value: Value) -> bool:
    """Whether the reader takes the value just once, and by tiles."""
    streamed = (each for port, each in zip(reader.ports, reader.inputs, strict=True) if reader.kernel.streams(port))
    return value in streamed and reader.reads().count(value) == 1


def _root(node: Node, schedule: Schedule) -> Node:
    while node in schedule.consumers:
        node = schedule.consumers[node]
    return node


def find_last_uses(block: Block, flow: "Flow", schedule: Schedule) -> None:
    """Frees each value after its last reader, and lets that reader overwrite it if no other read is under way."""
    order = {node: place for place, node in enumerate(block.nodes)}
    results = set(block.results)
    makers = {value: node for node in block.nodes for value in node.outputs}
    for value in [*block.parameters, *makers]:
        reads = [_root(reader, schedule) for reader in flow.successors(value) if isinstance(reader, Node)]
        last = max(reads, key=order.__getitem__, default=makers.get(value))
        if last is None or value in results:
            continue
        schedule.dying.setdefault(last, []).append(value)
        port = last.overwritten if isinstance(last, KernelNode) else None
        if port is not None and last.inputs[port] is value and reads.count(last) == last.inputs.count(value) == 1:
            schedule.in_place.add(last)


def schedule_block(block: Block) -> Schedule:
    schedule, flow = Schedule(), dataflow(block)
    fuse(block, flow, schedule)
    find_last_uses(block, flow, schedule)
    flow.clear()  # A networkx graph refers to itself, so it would stay until the next collection.
    return schedule
