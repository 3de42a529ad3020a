"""Gives each library a process of its own and times a job in each, one after another."""

import math
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from benchmarks.case import Case
from benchmarks.limits import Limits
from benchmarks.measure import HOPELESS, Job, time_again, time_graphop, time_peer

Result = TypeVar("Result")


@dataclass
class Row:
    case: str
    shape: tuple[int, ...]
    target: float
    group: str | None
    seconds: dict[str, float] = field(default_factory=dict)
    peak_bytes: dict[str, int] = field(default_factory=dict)
    least_seconds: float | None = None
    rival: str | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def ratio(self) -> float | None:
        return self.seconds[self.rival] / self.seconds["graphop"] if self.rival else None

    @property
    def share_of_limit(self) -> float | None:
        return self.least_seconds / self.seconds["graphop"] if self.least_seconds else None


class Session:
    def __init__(self, peers: list[str], rounds: int, fresh_processes: bool) -> None:
        self.peers, self.rounds = peers, rounds
        context = multiprocessing.get_context("spawn")
        self.processes = {
            library: ProcessPoolExecutor(1, context, max_tasks_per_child=1 if fresh_processes else None)
            for library in ["graphop", *peers]
        }

    def close(self) -> None:
        for process in self.processes.values():
            process.shutdown()

    def run(self, library: str, function: Callable[..., Result], *arguments: Any) -> Result:
        return self.processes[library].submit(function, *arguments).result()

    def compare(self, case: Case, job: Job, limits: Limits | None) -> Row:
        row = Row(case.name, job.shape, case.target, case.group)
        ours, outline = self.run("graphop", time_graphop, job)
        row.least_seconds = limits.least_seconds(outline, ours.written_bytes) if limits else None
        timings, to_beat = {"graphop": ours}, math.inf
        for peer in (peer for peer in outline.peers if peer in self.peers):
            try:
                timings[peer] = self.run(peer, time_peer, peer, job, math.inf if peer == outline.against else to_beat)
            except Exception as error:
                row.problems.append(f"{peer} failed: {error!r:.300}")
                continue
            to_beat = min(to_beat, timings[peer].seconds)
            for number, digest in enumerate(timings[peer].digests, 1):
                if not ours.digests[0].agrees(digest, outline.same):
                    row.problems.append(f"idiom {number} of {peer} does not give the same {outline.same}")
        row.seconds = {library: timing.seconds for library, timing in timings.items()}
        # A spell of load on the host can outlast one library's turn, so those that are close take several.
        close = [peer for peer in timings if row.seconds[peer] < HOPELESS * to_beat or peer == outline.against]
        for library in list(dict.fromkeys(["graphop", *close])) * (self.rounds - 1):
            row.seconds[library] = min(row.seconds[library], self.run(library, time_again, job))
        fastest = min(timings.keys() - {"graphop"}, key=row.seconds.__getitem__, default=None)
        row.rival = outline.against if outline.against in timings else fastest
        row.peak_bytes = {name: timing.peak_bytes for name, timing in timings.items() if timing.peak_bytes is not None}
        return row
