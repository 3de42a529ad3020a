"""Gives each library a process of its own and times a job in each, one after another."""

import hashlib
import inspect
import math
import multiprocessing
import os
import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.case import Case
from benchmarks.limits import Limits
from benchmarks.measure import Job, Timing, time_graphop, time_peer

SAVED = Path.home() / ".cache" / "graphop-benchmarks"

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
    def __init__(self, peers: list[str], use_saved: bool, fresh_processes: bool) -> None:
        self.peers, self.use_saved = peers, use_saved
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

    def remembered(self, key: object, compute: Callable[[], Result]) -> Result:
        path = SAVED / hashlib.sha256(repr((key, len(os.sched_getaffinity(0)))).encode()).hexdigest()
        if self.use_saved and path.exists():
            saved: Result = pickle.loads(path.read_bytes())
            return saved
        result = compute()
        if self.use_saved:
            SAVED.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(result))
        return result

    def peer_timing(self, peer: str, case: Case, job: Job, to_beat: float) -> Timing:
        key = (peer, inspect.getsource(case.function), job.case, job.shape, job.seed, job.memory)
        return self.remembered(key, lambda: self.run(peer, time_peer, peer, job, to_beat))

    def compare(self, case: Case, job: Job, limits: Limits | None) -> Row:
        row = Row(case.name, job.shape, case.target, case.group)
        ours, outline = self.run("graphop", time_graphop, job)
        row.least_seconds = limits.least_seconds(outline, ours.written_bytes) if limits else None
        timings, to_beat = {"graphop": ours}, math.inf
        for peer in (peer for peer in outline.peers if peer in self.peers):
            try:
                timings[peer] = self.peer_timing(peer, case, job, math.inf if peer == outline.against else to_beat)
            except Exception as error:
                row.problems.append(f"{peer} failed: {error!r:.300}")
                continue
            to_beat = min(to_beat, timings[peer].seconds)
            for number, digest in enumerate(timings[peer].digests, 1):
                if not ours.digests[0].agrees(digest, outline.same):
                    row.problems.append(f"idiom {number} of {peer} does not give the same {outline.same}")
        row.seconds = {library: timing.seconds for library, timing in timings.items()}
        fastest = min(timings.keys() - {"graphop"}, key=row.seconds.__getitem__, default=None)
        row.rival = outline.against if outline.against in timings else fastest
        row.peak_bytes = {name: timing.peak_bytes for name, timing in timings.items() if timing.peak_bytes is not None}
        return row
