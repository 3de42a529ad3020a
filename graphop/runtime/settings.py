"""The settings of the whole process: threads, the SIMD level and the allocation limit."""

import operator
import os
from functools import cache

from graphop._kernels import runtime
from graphop.base import limits
from graphop.base.errors import InputError, listing


def set_num_threads(count: int) -> None:
    """Sets how many threads a kernel may use. Results do not depend on it."""
    read_environment()
    _set_thread_count(count)


def _set_thread_count(count: int) -> None:
    if not hasattr(count, "__index__") or not 1 <= operator.index(count) <= runtime.THREAD_LIMIT:
        raise InputError(f"the thread count is {count!r}, but must be from 1 to {runtime.THREAD_LIMIT}", "bad_setting")
    runtime.set_thread_count(count)


def get_num_threads() -> int:
    """How many threads a kernel may use."""
    read_environment()
    return int(runtime.get_thread_count())


def set_allocation_limit(size: int) -> None:
    limits.allocation_bytes = size
    runtime.set_allocation_limit(size)


def simd_level(level: str | None = None) -> str:
    """The SIMD level to run at: the one asked for, or else GRAPHOP_SIMD, or else this CPU's best."""
    levels: list[str] = runtime.simd_levels()
    level = level or os.environ.get("GRAPHOP_SIMD") or levels[-1]
    if level not in levels:
        raise InputError(f"GRAPHOP_SIMD is {level!r}, but this CPU runs {listing(levels)}", "bad_setting")
    return level


def _count_from_environment(name: str) -> int | None:
    text = os.environ.get(name, "").strip()
    if text and not (text.isdecimal() and int(text) > 0):
        raise InputError(f"{name} is {text!r}, but must be a whole number from 1", "bad_setting")
    return int(text) if text else None


@cache
def read_environment() -> None:
    """On first use and not on import, where the command line could not catch a bad setting."""
    usable = min(limits.usable_cpus(), runtime.THREAD_LIMIT)
    _set_thread_count(_count_from_environment("GRAPHOP_NUM_THREADS") or usable)
    set_allocation_limit(_count_from_environment("GRAPHOP_MAX_ALLOCATION") or limits.usable_memory())
