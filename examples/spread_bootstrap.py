"""Spreads a large bootstrap over threads, processes or a Dask cluster. Each gives the same interval, to the bit."""

import argparse
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import graphop

PART = """
graph: bootstrap_part
uses: {Bootstrap: bootstrap.yaml}
inputs:
  data: float32[n]
  seed: int64[2]
  part: int64
  resamples: int32
nodes:
  # A part's draws depend on its number, and not on where or when it runs.
  drawn: Bootstrap(data, resamples, seed=FoldIn(seed, part))
outputs:
  means: {from: drawn.means}
"""


def resampled_means(data: np.ndarray, parts: int, resamples: int, executor: Executor | None) -> np.ndarray:
    graph = graphop.loads(PART, folder=Path(__file__).parent)
    feeds = [{"data": data, "seed": [7, 17], "part": part, "resamples": resamples} for part in range(parts)]
    return np.concatenate([results["means"] for results in graph.map(feeds, executor, progress=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=["serial", "threads", "processes", "dask"], default="processes")
    parser.add_argument("--parts", type=int, default=100)
    parser.add_argument("--resamples", type=int, default=5000, help="in each part")
    arguments = parser.parse_args()

    data = np.random.default_rng(0).lognormal(size=10_000).astype(np.float32)
    with ExitStack() as stack:
        executor: Executor | None = None
        if arguments.on == "dask":
            from dask.distributed import Client

            # For a real cluster, give Client its scheduler's address instead.
            executor = stack.enter_context(Client(host="127.0.0.1", dashboard_address=None)).get_executor()
        elif arguments.on != "serial":
            pool = ThreadPoolExecutor if arguments.on == "threads" else ProcessPoolExecutor
            executor = stack.enter_context(pool(graphop.get_num_threads()))
        means = resampled_means(data, arguments.parts, arguments.resamples, executor)
    low, high = np.quantile(means, [0.025, 0.975])
    print(f"mean {data.mean():.4f}, 95% interval {low:.4f} to {high:.4f}, from {len(means):,} resamples")


if __name__ == "__main__":
    main()
