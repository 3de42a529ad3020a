"""Watching a run: its progress, and its time and memory per node."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from graphop.base.dtypes import Array
from graphop.runtime.program import Program


class Watcher:
    """A run calls `tick` about every 50 ms, and stops if that raises."""

    wants_timings = False

    def tick(self, done: int, total: int) -> None:
        """Gets the rounds done and planned in the latest outermost loop, or zeros before any."""

    def record(self, program: Program, timings: Sequence[tuple[int, int, int, int]]) -> None:
        """Gets each step's runs, nanoseconds, bytes allocated and fused runs, if `wants_timings`."""


@dataclass
class NodeProfile:
    """The ops that a node ran, with those of other nodes that were fused into them."""

    node: str
    ops: list[str] = field(default_factory=list)
    fused: list[str] = field(default_factory=list)
    runs: int = 0
    seconds: float = 0
    allocated_bytes: int = 0  # Outputs and scratch, in its largest step, for one run of it.


class Profile(Watcher):
    """One run's results, and its time and memory per node. It prints as a table."""

    wants_timings = True

    def __init__(self) -> None:
        self.nodes: dict[str, NodeProfile] = {}
        self.results: dict[str, Array] = {}

    def record(self, program: Program, timings: Sequence[tuple[int, int, int, int]]) -> None:
        for step, (runs, nanoseconds, allocated, _) in zip(program.steps, timings, strict=True):
            origin = step.node.origin
            entry = self.nodes.setdefault(origin.node, NodeProfile(origin.node))
            if origin.op and origin.op not in entry.ops:
                entry.ops.append(origin.op)
            pulled = (program.steps[index].node.origin.node for index in step.fused if timings[index][3])
            entry.fused += [name for name in dict.fromkeys(pulled) if name not in (origin.node, *entry.fused)]
            entry.runs = max(entry.runs, runs)
            entry.seconds += nanoseconds / 1e9
            entry.allocated_bytes = max(entry.allocated_bytes, allocated // max(runs, 1))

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
        return "\n".join(lines)
