"""Describes a region to the runtime: its values, which of them share a buffer, and what each member may do by rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from graphop.compiler.nodes import Block, Conditional, KernelNode, Loop, Node, Pack, Region
from graphop.spec.symbols import Scalar, Symbol, Value

# An alias has the elements of its root. A result is read outside the region, and a carry by the next round.
Role = Literal["outside", "temporary", "alias", "result", "carry"]
Access = Literal["whole", "sliced", "broadcast"]


@dataclass(eq=False)
class Local:
    """A value as the region sees it."""

    value: Value
    role: Role
    root: "Local" = None  # type: ignore[assignment]
    buffer: int = -1
    last_use: int = -1  # Of a root or any alias of it.
    is_overwritten: bool = False
    depends_on_round_only: bool = False
    is_stored_by_fallback: bool = True  # And would then take memory that the region saves.

    def __post_init__(self) -> None:
        self.root = self.root or self


@dataclass(eq=False)
class Member:
    kind: Literal["kernel", "view", "widening", "scalars", "copy", "jump"]
    node: Node
    inputs: list[Local | None]
    outputs: list[Local]
    access: Sequence[Access] = ()
    can_batch: bool = False  # Whether it can run for many rounds at once.
    takes_columns: bool = False  # Whether it can run on a tile whose rows are the last axis.
    test: Scalar = True  # A jump is taken if this holds,
    target: int = 0  # to this member.


@dataclass(eq=False)
class RegionTable:
    node: Region | Loop
    locals: list[Local] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    results: list[Local] = field(default_factory=list)  # For a loop: what it collects, and then `until` if any.
    carries: list[tuple[Local, Local]] = field(default_factory=list)  # Each with its next value.
    index: Local | None = None
    buffer_count: int = 0
    is_outermost: bool = False  # Of the loops, and so the one whose progress is shown.
    by_value: dict[Value, Local] = field(default_factory=dict)

    def is_known_before(self, scalar: Scalar) -> bool:
        """Whether it reads nothing that the region makes."""
        sources = scalar.sources if isinstance(scalar, Symbol) else ()
        return all(self.by_value[value].role == "outside" for value in sources if value in self.by_value)

    def local(self, value: Value) -> Local:
        return self.by_value.get(value) or self.define(value, "outside")

    def define(self, value: Value, role: Role, source: Local | None = None) -> Local:
        self.locals.append(Local(value, role, source.root) if source else Local(value, role))
        self.by_value[value] = self.locals[-1]
        return self.locals[-1]


def table_of_region(region: Region) -> RegionTable:
    table = RegionTable(region)
    _add_members(table, region.members, region.outputs)
    table.results = list(map(table.local, region.outputs))
    for result in table.results:
        if result.root.role == "temporary":
            result.root.role = "result"
    stored = {value for unit in region.fallback[:-1] if not getattr(unit, "consumer", None) for value in unit.outputs}
    for local in table.locals:
        local.is_stored_by_fallback = local.value in stored
    _assign_buffers(table, [result.root for result in table.results])
    return table


def table_of_loop(loop: Loop) -> RegionTable:
    table, (index, *carried), results = RegionTable(loop), loop.body.parameters, loop.body.results
    if index in loop.body.reads():
        table.index = table.define(index, "temporary")
        table.index.depends_on_round_only = True
    carries = [table.define(value, "carry") for value in carried]
    _add_members(table, loop.body.nodes, results)
    table.results = list(map(table.local, results[len(carries) :]))
    taken = [table.index]
    for carry, value in zip(carries, results, strict=False):
        # Rounds end by swapping each carry's buffer with that of its next value, which must be free to go.
        following = table.local(value)
        root = following.root
        if root is not carry and (root.role != "temporary" or root in taken or root.depends_on_round_only):
            source, following = following, table.define(Value(value.dtype, value.shape), "temporary")
            table.members.append(Member("copy", loop, [source], [following]))
        table.carries.append((carry, following))
        taken.append(following.root)
    dedicated = [*carries, *(each.root for each in table.results), *(following.root for _, following in table.carries)]
    _assign_buffers(table, [*dedicated, table.index] if table.index else dedicated)
    return table


def _add_members(table: RegionTable, nodes: Sequence[Node], results: Sequence[Value]) -> None:
    nodes = [each for node in nodes for each in (node.members if isinstance(node, Region) else [node])]
    last_reads = {value: place for place, node in enumerate(nodes) for value in node.reads()}
    last_reads |= dict.fromkeys(results, len(nodes))
    # In a branch, nothing from before it may be overwritten.
    needed_until = {local: len(nodes) if table.members else last_reads.get(local.value, -1) for local in table.locals}
    for place, node in enumerate(nodes):
        if isinstance(node, Conditional):
            _add_conditional(table, node)
            needed_until |= {table.local(value): last_reads.get(value, -1) for value in node.outputs}
            continue
        member = _member(table, node)
        source = member.inputs[0] if member.kind == "view" else None
        if isinstance(node, KernelNode) and node.is_in_place and (target := member.inputs[node.overwritten or 0]):
            readers = [each for each in member.inputs if each and each.root is target.root]
            is_free = target.root.role != "outside" and not target.root.depends_on_round_only
            if is_free and needed_until[target.root] == place and len(readers) == 1:
                source, target.root.is_overwritten = target, True
        for value in node.outputs:
            local = table.define(value, "alias" if source else "temporary", source)
            local.depends_on_round_only = member.can_batch
            needed_until[local.root] = max(needed_until.get(local.root, -1), last_reads.get(value, -1))
            member.outputs.append(local)
            source = None
        table.members.append(member)


def _add_conditional(table: RegionTable, node: Conditional) -> None:
    outputs = [table.define(value, "temporary") for value in node.outputs]

    def add_branch(block: Block) -> None:
        _add_members(table, block.nodes, block.results)
        for result, output in zip(block.results, outputs, strict=True):
            table.members.append(Member("copy", node, [table.local(result)], [output]))

    table.members.append(
        if_true := Member("jump", node, list(map(table.local, node.scalar_sources())), [], test=node.test)
    )
    add_branch(node.branches[1])
    table.members.append(done := Member("jump", node, [], []))
    if_true.target = len(table.members)
    add_branch(node.branches[0])
    done.target = len(table.members)


def _member(table: RegionTable, node: Node) -> Member:
    if not isinstance(node, KernelNode):
        if source := _sole_element(node):
            local, change = table.local(source), (source.dtype, node.outputs[0].dtype)
            if change == ("int32", "int64"):  # As a loop's index is, to be folded into a seed.
                return Member("widening", node, [local], [], can_batch=local.root.depends_on_round_only)
            if source.dtype == node.outputs[0].dtype:  # As in `[[i]]`.
                return Member("view", node, [local], [])
        return Member("scalars", node, list(map(table.local, node.reads())), [])
    inputs = [table.local(value) if value else None for value in node.inputs]
    if node.kernel.kind == "view":
        return Member("view", node, inputs[:1], [])
    ports = list(zip(node.ports, node.inputs, strict=True))
    access: list[Access] = [
        "broadcast" if port in node.spec.traits.broadcast else "sliced" if node.slices(port, value) else "whole"
        for port, value in ports
    ]
    varying = {
        port: each.root for port, each in zip(node.ports, inputs, strict=True) if each and each.root.role != "outside"
    }
    traits = node.spec.traits
    # One seed is derived for each round from whichever inputs change, and one batch is drawn from each seed.
    takes_seeds = node.outputs[0].shape == (2,) if traits.derives_seed else list(varying) == ["seed"]
    takes_rounds = node.kernel.has_loops or (traits.batches_seeds and takes_seeds) or _picks_rows(node, list(varying))
    can_batch = takes_rounds and bool(varying) and all(root.depends_on_round_only for root in varying.values())
    member = Member("kernel", node, inputs, [], access, can_batch, node.never_fails and node.kernel.has_loops)
    match ports:
        case [(_, Value(shape=shape)), (port, Value(constant=axes))] if port in traits.works_along:
            if shape and axes is not None:
                # Counted from the front, they stay right when the rows become the last axis.
                inputs[1] = table.local(Value.of(np.asarray(axes % len(shape), np.int64), "int64"))
                member.takes_columns = node.never_fails
    return member


def _picks_rows(node: KernelNode, varying_ports: list[str]) -> bool:
    """Whether it gathers along the first axis of a fixed table, so that the rounds' indices can be stacked."""
    if tuple(varying_ports) != node.spec.traits.picks or any(node.attrs.values()):
        return False
    axes = [value for port, value in zip(node.ports, node.inputs, strict=True) if port not in varying_ports][1:]
    return all(axis is None or (axis.constant is not None and not axis.constant.any()) for axis in axes)


def _sole_element(node: Node) -> Value | None:
    """The scalar tensor that the node packs, if that is all that it does."""
    match node:
        case Pack(elements=[Symbol(operation="element", operands=(Value(shape=()) as value, _))]):
            return value
    return None


def _assign_buffers(table: RegionTable, dedicated: Sequence[Local]) -> None:
    """A temporary takes the buffer that was freed last, which is the likeliest to be in the cache."""
    for place, member in enumerate(table.members):
        sources = member.node.scalar_sources() if member.kind in ("kernel", "view") else ()
        read = [table.by_value[value] for value in sources if value in table.by_value]
        for local in filter(None, [*member.inputs, *member.outputs, *read]):
            local.root.last_use = place
    for root in dict.fromkeys(dedicated):
        if root.role != "outside":
            root.buffer, root.last_use = table.buffer_count, len(table.members)
            table.buffer_count += 1
    free: list[int] = []
    dying: dict[int, list[int]] = {}
    for place, member in enumerate(table.members):
        for local in member.outputs:
            if local.root is local and local.buffer < 0:
                if source := _overwritable(member, place):
                    dying[place].remove(source.buffer)
                    free.append(source.buffer)
                local.buffer = free.pop() if free else table.buffer_count
                table.buffer_count = max(table.buffer_count, local.buffer + 1)
                dying.setdefault(local.last_use, []).append(local.buffer)
        free += dying.pop(place, ())


def _overwritable(member: Member, place: int) -> Local | None:
    """An input that an elementwise member can replace with its result, as no error will need it."""
    node, made = member.node, member.outputs[0].value
    if not (member.kind == "kernel" and isinstance(node, KernelNode) and node.kernel.has_loops and node.never_fails):
        return None
    alike = (
        each.root for each in member.inputs if each and (each.value.dtype, each.value.shape) == (made.dtype, made.shape)
    )
    return next((root for root in alike if root.role == "temporary" and root.last_use == place), None)
