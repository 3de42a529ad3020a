"""Watching a run: its progress, its time and memory per node, and what became of its regions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from graphop.base.dtypes import Array
from graphop.base.errors import listing
from graphop.compiler.nodes import Grouping, Loop, Node, Region
from graphop.compiler.program import Program, RegionCode


class Timing(NamedTuple):
    runs: int
    nanoseconds: int
    allocated_bytes: int
    copied_bytes: int


class Layout(NamedTuple):
    rows: int  # 0 if the region ran on whole tensors.
    tile_rows: int
    by_columns: bool
    batch_rounds: int
    pulls: int
    refusals: int


class Watcher:
    """A run calls `tick` about every 50 ms, and stops if that raises."""

    wants_timings = False

    def tick(self, done: int, total: int) -> None:
        """Gets the rounds done and planned in the latest outermost loop, or zeros before any."""

    def record(self, program: Program, timings: Sequence[Timing], layouts: Sequence[Layout]) -> None:
        """Gets a timing for each step and a layout for each region, as plain tuples, if `wants_timings`."""


@dataclass
class NodeProfile:
    """A node's ops. A region's time goes to the node that ends it, and `fused` names the others."""

    node: str
    ops: list[str] = field(default_factory=list)
    fused: list[str] = field(default_factory=list)
    runs: int = 0
    seconds: float = 0
    allocated_bytes: int = 0  # Outputs and scratch, in its largest step, for one run of it.
    copied_bytes: int = 0  # In all, of tensors that it could not update in place.


@dataclass
class RegionProfile:
    nodes: list[str]
    is_loop: bool
    has_run: bool  # If not, its sizes did not suit it, and its nodes ran in smaller parts.
    layout: Layout
    boundary: str  # What ended it.

    def __str__(self) -> str:
        rows, tile_rows, by_columns, batch_rounds, pulls, _ = self.layout
        how = f"in tiles of {min(tile_rows, rows):,} of {rows:,} rows" if rows else "on whole tensors"
        facts = [f"{'all rounds ' * self.is_loop}fused {how}" if self.has_run else "not fused at these sizes"]
        facts += ["held by columns"] * (self.has_run and by_columns)
        facts += [f"drawn for {batch_rounds} rounds at a time"] * (self.has_run and batch_rounds > 0)
        facts += ["never stored"] * (pulls > 0) + [f"ends as {self.boundary}"] * bool(self.boundary)
        return f"{listing(self.nodes, 'and')}: {'; '.join(facts)}"


class Profile(Watcher):
    """One run's results, its time and memory per node, and its regions. It prints as a table."""

    wants_timings = True

    def __init__(self) -> None:
        self.nodes: dict[str, NodeProfile] = {}
        self.regions: list[RegionProfile] = []
        self.results: dict[str, Array] = {}

    def record(self, program: Program, timings: Sequence[Timing], layouts: Sequence[Layout]) -> None:
        timings = list(map(Timing._make, timings))
        for step, timing in zip(program.steps, timings, strict=True):
            if isinstance(step.node, Grouping) and not timing.runs:
                continue
            entry = self._entry(step.node)
            entry.runs = max(entry.runs, timing.runs)
            entry.seconds += timing.nanoseconds / 1e9
            entry.allocated_bytes = max(entry.allocated_bytes, timing.allocated_bytes // max(timing.runs, 1))
            entry.copied_bytes += timing.copied_bytes
        for code, layout in zip(program.regions, map(Layout._make, layouts), strict=True):
            if timings[code.step].runs or layout.refusals:
                self._record_region(code, timings[code.step].runs, layout)

    def _entry(self, node: Node) -> NodeProfile:
        entry = self.nodes.setdefault(node.origin.node, NodeProfile(node.origin.node))
        if node.origin.op and node.origin.op not in entry.ops and not isinstance(node, Region):
            entry.ops.append(node.origin.op)
        return entry

    def _record_region(self, code: RegionCode, runs: int, layout: Layout) -> None:
        region, entries = code.table.node, [self._entry(member.node) for member in code.table.members]
        names = list(dict.fromkeys(entry.node for entry in entries))
        is_loop = isinstance(region, Loop)
        self.regions.append(RegionProfile(names, is_loop, runs > 0, layout, getattr(region, "boundary", "")))
        last = self._entry(
            region.consumer if isinstance(region, Region) and region.consumer and layout.pulls else region
        )
        for entry in entries if runs else ():
            entry.runs = max(entry.runs, runs)
            if entry is not last and entry.node not in last.fused:
                last.fused.append(entry.node)

    def __repr__(self) -> str:
        total = sum(entry.seconds for entry in self.nodes.values()) or 1
        width = max(map(len, ["node", *self.nodes]))
        lines = [f"{'node':<{width}}  {'runs':>8}  {'time':>12}  {'share':>5}  {'memory':>15}  ops"]
        for entry in self.nodes.values():
            fused = f" (with {', '.join(entry.fused)} fused in)" if entry.fused else ""
            lines.append(
                f"{entry.node:<{width}}  {entry.runs:>8,}  {entry.seconds * 1e3:>9,.3f} ms  "
                f"{entry.seconds / total:>5.0%}  {entry.allocated_bytes:>13,} B  {', '.join(entry.ops)}{fused}"
            )
        copies = [
            f"{entry.node}: {entry.copied_bytes:,} bytes, as the tensor that it updates is an input or is read later"
            for entry in self.nodes.values()
            if entry.copied_bytes
        ]
        for title, notes in (("Regions", self.regions), ("Copies", copies)):
            lines += ["", f"{title}:", *(f"  {note}" for note in notes)] if notes else []
        return "\n".join(lines)
