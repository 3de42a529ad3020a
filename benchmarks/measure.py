"""What runs in a library's own process: timing a job, its peak memory, and a digest of its result."""

import ctypes
import math
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.case import PEERS, Graph, Op, Work, all_cases
from benchmarks.libraries import BINDERS, Call, outputs

# Calls shorter than this are timed in batches, or the clock's own cost would show.
BATCH_SECONDS = 50e-6
# An idiom this many times slower than the fastest peer so far cannot become the fastest, so one call is enough.
HOPELESS = 3
NAP_SECONDS, SETTLING_NAPS = 0.01, 50
DIGEST_SAMPLES = 257
# Moments of fewer values than this are too noisy to compare.
FEWEST_FOR_MOMENTS = 1000


@dataclass(frozen=True)
class Job:
    case: str
    shape: tuple[int, ...]
    seed: int
    seconds: float
    memory: bool


@dataclass
class Digest:
    size: int
    sample: list[float]
    mean: float
    deviation: float
    tolerance: float

    @classmethod
    def of(cls, array: np.ndarray) -> "Digest":
        flat = array.reshape(-1)
        spread = flat[:: flat.size // 10**5 + 1].real.astype(np.float64)
        sample = spread[:: spread.size // DIGEST_SAMPLES + 1].tolist()
        finite = np.append(spread[np.isfinite(spread)], 0)
        # Peers add in float32, and in any order.
        tolerance = 0.05 if array.dtype.name in ("float16", "bfloat16") else 2e-3
        return cls(flat.size, sample, float(finite.mean()), float(finite.std()), tolerance)

    def agrees(self, other: "Digest", same: str) -> bool:
        if self.size != other.size:
            return False
        if same == "values":
            floor = self.tolerance * self.deviation
            return np.allclose(self.sample, other.sample, rtol=self.tolerance, atol=floor, equal_nan=True)
        if same == "moments" and self.size >= FEWEST_FOR_MOMENTS:
            slack = max(self.deviation, other.deviation) / 4
            return abs(self.mean - other.mean) <= slack and abs(self.deviation - other.deviation) <= slack
        return True


@dataclass
class Timing:
    seconds: float
    peak_bytes: int | None
    digests: list[Digest]  # One for each idiom
    written_bytes: int


@dataclass
class Outline:
    """What the reporting process needs to know of a job, so that it never builds the inputs itself."""

    same: str
    read_bytes: int
    words: int
    exps: int
    against: str | None
    peers: list[str]


# This process's best idiom for the latest job, if it is quick enough to be timed again.
rematches: dict[Job, Call] = {}


def median_seconds(call: Call, seconds: float, hopeless: float = math.inf) -> float:
    """The median call, or the first alone if that takes longer than `hopeless`."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

    first = batch(1)
    if first > hopeless:
        return first
    calls = math.ceil(BATCH_SECONDS / batch(1)) if first < 10 * BATCH_SECONDS else 1
    times, deadline = [first], time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < deadline:
        times.append(batch(calls))
    return statistics.median(times)


def status_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def restart_peak() -> int:
    """Hands freed memory back, forgets the peak so far, and returns the resident size. Linux and glibc only."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    return status_bytes("VmRSS")


def time_idiom(call: Call, job: Job, to_beat: float) -> Timing:
    peak_bytes = None
    if job.memory:
        resident = restart_peak()
        call()
        peak_bytes = status_bytes("VmHWM") - resident
    start = time.perf_counter()
    arrays = outputs(call())
    first = time.perf_counter() - start
    digest, written_bytes = Digest.of(arrays[0]), sum(array.nbytes for array in arrays)
    del arrays
    hopeless = max(HOPELESS * to_beat, job.seconds / 10)
    if first > max(10 * to_beat, 1):
        seconds = first
    else:
        # Both of its first two calls must be slow, so that one stall cannot rule an idiom out.
        seconds = median_seconds(call, job.seconds, hopeless if first > hopeless else math.inf)
    return Timing(seconds, peak_bytes, [digest], written_bytes)


def wait_for_idle_threads() -> None:
    """Thread pools spin for a while after their last job, and would slow the library that is timed next."""
    for _ in range(SETTLING_NAPS):
        used = time.process_time()
        time.sleep(NAP_SECONDS)
        if time.process_time() - used < NAP_SECONDS / 10:
            return


def time_library(library: str, work: Work, job: Job, to_beat: float) -> Timing:
    rematches.clear()
    timings = []
    for idiom in work.idioms(library):
        call = BINDERS[library](idiom, work)
        timings.append(time_idiom(call, job, to_beat))
        best = min(timings, key=lambda timing: timing.seconds)
        to_beat = min(to_beat, best.seconds)
        if best is timings[-1] and best.seconds < job.seconds:
            rematches[job] = call
    wait_for_idle_threads()
    best.digests = [timing.digests[0] for timing in timings]
    return best


def time_again(job: Job) -> float:
    if job not in rematches:
        return math.inf
    seconds = median_seconds(rematches[job], job.seconds)
    wait_for_idle_threads()
    return seconds


def time_peer(library: str, job: Job, to_beat: float) -> Timing:
    return time_library(library, all_cases()[job.case].work(job.shape, job.seed), job, to_beat)


def time_graphop(job: Job) -> tuple[Timing, Outline]:
    work = all_cases()[job.case].work(job.shape, job.seed)
    call = work.graphop
    inputs = call.inputs if isinstance(call, Op) else (call.feeds if isinstance(call, Graph) else work.inputs).values()
    read_bytes = sum(array.nbytes for array in outputs(list(inputs))) if work.reads is None else work.reads
    peers = [peer for peer in PEERS if work.idioms(peer)]
    outline = Outline(work.same, read_bytes, work.words, work.exps, work.against, peers)
    return time_library("graphop", work, job, math.inf), outline
