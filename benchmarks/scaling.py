"""Times `graph.map` on each kind of executor, for runs of several sizes: `python -m benchmarks.scaling`."""

import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from typing import Any

import numpy as np
from dask.distributed import Client

import graphop
from benchmarks import report
from benchmarks.cases.pipelines import EXAMPLES

RUNS = {1: 200, 500: 100, 5000: 32, 50_000: 4}  # How many are timed, for each number of resamples.
COLUMNS = {"one thread": 10, "no executor": 16, "threads": 16, "processes": 16, "Dask": 16}


def seconds_per_run(graph: graphop.Graph, feeds: list[dict[str, Any]], executor: Executor | None) -> float:
    """The best of several maps, each of which sends the graph to the workers anew."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.3:
        started = time.perf_counter()
        for _ in graph.map(feeds, executor):
            pass
        times.append(time.perf_counter() - started)
    return min(times) / len(feeds)


def main() -> None:
    graph, cpus = graphop.load(EXAMPLES / "bootstrap.yaml"), graphop.get_num_threads()
    data = np.random.default_rng(0).random(2000, np.float32)
    cluster = {"n_workers": cpus, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    print(report.heading(COLUMNS))
    with ProcessPoolExecutor(cpus) as processes, ThreadPoolExecutor(cpus) as threads, Client(**cluster) as client:
        for resamples, runs in RUNS.items():
            feeds = [{"data": data, "seed": [7, run], "resamples": resamples} for run in range(runs)]
            graphop.set_num_threads(1)
            alone = seconds_per_run(graph, feeds, None)
            graphop.set_num_threads(cpus)
            times = (seconds_per_run(graph, feeds, each) for each in [None, threads, processes, client.get_executor()])
            cells = [f"{report.duration(seconds)} ({alone / seconds:.2g}x)" for seconds in times]
            print(report.line([report.duration(alone), *cells], COLUMNS.values()))


if __name__ == "__main__":
    main()
