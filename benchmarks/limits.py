"""The machine's limits, on all cores: bytes read and written, Philox words and exps, each a second."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.case import graphop
from benchmarks.measure import Outline, median_seconds

# Bandwidth depends on the cache that the bytes fit, so it is measured at each of these sizes.
FOOTPRINTS = [2**20, 2**22, 2**24, 2**25, 2**26, 2**28]
IN_CACHE = 2**17  # Elements
SECONDS = 0.1


@dataclass
class Limits:
    read: list[float]
    write: list[float]
    words: float
    exps: float

    def least_seconds(self, outline: Outline, written_bytes: int) -> float:
        """The time of whichever takes longest: moving the job's bytes, its Philox words, or its exps."""
        footprint = outline.read_bytes + written_bytes
        moving = outline.read_bytes / np.interp(footprint, FOOTPRINTS, self.read)
        moving += written_bytes / np.interp(written_bytes, FOOTPRINTS, self.write)
        return max(float(moving), outline.words / self.words, outline.exps / self.exps)


def rate_on_all_cores(make_call: Callable[[int], Callable[[], object]], amount: int) -> float:
    """Each thread repeats its share of `amount`, in NumPy loops that release the GIL."""
    cores = len(os.sched_getaffinity(0))
    calls = [make_call(amount // cores) for _ in range(cores)]
    with ThreadPoolExecutor(cores) as pool:
        return sum(amount / cores / taken for taken in pool.map(partial(median_seconds, seconds=SECONDS), calls))


def reading(size: int) -> Callable[[], object]:
    return np.ones(size // 4, np.int32).max


def writing(footprint: int, size: int) -> Callable[[], object]:
    # A result is new memory, whose pages the allocator may have to fetch from the system.
    return lambda: np.empty(footprint, np.uint8)[:size].fill(1)


def exponentiating(size: int) -> Callable[[], object]:
    return partial(np.exp, np.ones(size, np.float32), np.empty(size, np.float32))


def measure_limits() -> Limits:
    # No peer has a Philox or an exp as fast as graphop's, so their limits are its own loops on data in the cache.
    size = IN_CACHE * len(os.sched_getaffinity(0))
    words = partial(graphop.ops.StatelessRandomUniformFullInt(dtype="uint32"), [size], [1, 2])
    exps = partial(graphop.ops.Exp(), np.ones(size, np.float32))
    return Limits(
        read=[rate_on_all_cores(reading, footprint) for footprint in FOOTPRINTS],
        write=[rate_on_all_cores(partial(writing, footprint), footprint) for footprint in FOOTPRINTS],
        words=size / median_seconds(words, SECONDS),
        exps=max(size / median_seconds(exps, SECONDS), rate_on_all_cores(exponentiating, size)),
    )
