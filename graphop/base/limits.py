"""What graphop refuses, and what the machine allows. docs/errors.md states each limit for users."""

import os
import resource
import sys
from pathlib import Path

from graphop.base.errors import Problem

FILE_BYTES = 32 * 2**20
NESTING = 64
DOCUMENT_TERMS = 2_000_000  # Keys, values, and the words and signs in texts, with aliases expanded.
HEADER_TOKENS = 1_000_000
EXPRESSION_CHARACTERS = 100_000
EXPRESSION_DEPTH = 100
EVALUATION_STEPS = 1_000_000  # To check one call against its spec.
RANK = 64  # NumPy's own.
USES_DEPTH = 16
SIGNATURE_ENTRIES = 1_000  # Of inputs, of attrs and of type variables.
GRAPH_NODES = 300_000  # With nested calls and subgraphs expanded.
FOLDED_ELEMENTS = 2**20  # In one graph; past it, the nodes simply run every time.
EXAMPLE_SECONDS = 10  # By default, under `graphop validate`.
UNPACKED_BYTES = 2**30  # What an .npz file may always unpack to,
UNPACKED_RATIO = 100  # and beyond that, how many times its own size.
MODEL_BYTES = 2**31 - 1  # Of a binary TensorFlow graph, which is the format's own limit, or of a tfjs model's shards.
REPEATED_BYTES = 2**27  # What a TensorFlow graph's constants may add, in all, by repeating their last value.

allocation_bytes = sys.maxsize  # graphop.runtime.settings lowers it to what the process may use.


def exceeded(what: str, limit: int, unit: str) -> Problem:
    return Problem("limit_exceeded", f"{what} is past the limit of {limit:,} {unit}")


def check_allocation(size: int) -> None:
    if size > allocation_bytes:
        message = f"copying it needs {size:,} bytes, which is past the allocation limit of {allocation_bytes:,} bytes"
        raise Problem("allocation_limit", message, "check the sizes")


def _cgroup_numbers(controller: str, *names: str) -> list[list[int]]:
    """The numbers in these control files, for this process's cgroup and each one above it."""
    membership = Path("/proc/self/cgroup")
    found = []
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            for folder in (Path(group), *Path(group).parents):
                files = [Path("/sys/fs/cgroup", controllers, *folder.parts[1:], name) for name in names]
                words = " ".join(file.read_text() for file in files if os.access(file, os.R_OK)).split()
                if words and all(word.isdigit() for word in words):
                    found.append([int(word) for word in words])
    return found


def usable_cpus() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _cgroup_numbers("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([allowed, *(-(-quota // period) for quota, period in quotas)])


def usable_memory() -> int:
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    address_space, _ = resource.getrlimit(resource.RLIMIT_AS)
    caps = [address_space, *(cap for (cap,) in _cgroup_numbers("memory", "memory.max", "memory.limit_in_bytes"))]
    return min([physical, *(cap for cap in caps if cap != resource.RLIM_INFINITY)])
