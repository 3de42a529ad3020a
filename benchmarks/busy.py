"""Times one thread against two while another process holds one of two cores, and what an idle pool uses."""

import multiprocessing
import os
import statistics
import time

import graphop
from benchmarks import report
from benchmarks.case import all_cases
from benchmarks.libraries import Call, bind_graphop

PAIRS = 9  # One thread and two take turns, so that a change in the host's load meets both.
SECONDS = 0.05
COLUMNS = {"case": 34, "one thread": 10, "two threads": 11, "two over one": 12}


def hold_a_core() -> None:
    while multiprocessing.parent_process().is_alive():
        sum(range(10**6))


def mean_seconds(call: Call, threads: int) -> float:
    """Not the median, which would hide the calls that wait for a thread that has lost its core."""
    graphop.set_num_threads(threads)
    calls, start = 0, time.perf_counter()
    while (taken := time.perf_counter() - start) < SECONDS:
        call()
        calls += 1
    return taken / calls


def main() -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    multiprocessing.Process(target=hold_a_core, daemon=True).start()
    print(report.heading(COLUMNS))
    for case in (case for case in all_cases().values() if case.is_headline and not case.name.startswith("call/")):
        work = case.work(case.shape)
        call = bind_graphop(work.graphop, work)
        call()
        pairs = [(mean_seconds(call, 1), mean_seconds(call, 2)) for _ in range(PAIRS)]
        times = [report.duration(statistics.median(column)) for column in zip(*pairs, strict=True)]
        ratio = statistics.median(two / one for one, two in pairs)
        print(report.line([case.name, *times, f"{ratio:.2f}"], COLUMNS.values()), flush=True)
    used = time.process_time()
    time.sleep(1)
    print(
        f"\nIn the second after its last call, the process used {report.duration(time.process_time() - used)} of CPU."
    )


if __name__ == "__main__":
    main()
