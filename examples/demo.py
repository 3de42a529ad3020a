"""Samples from histogram.yaml and draws the counts: `make demo`."""

import statistics
import timeit
from pathlib import Path

import numpy as np

import graphop

ROWS, CLASSES, BAR_WIDTH = 1000, 16, 60


def main() -> None:
    graph = graphop.load(Path(__file__).with_name("histogram.yaml"))
    bell = -(np.linspace(-2.5, 2.5, CLASSES, dtype=np.float32) ** 2) / 2
    feeds = {"logits": np.tile(bell, (ROWS, 1)), "seed": [7, 17]}

    counts = graph.run(feeds)["counts"]
    seconds = statistics.median(timeit.repeat(lambda: graph.run(feeds), number=1, repeat=20))

    for index, count in enumerate(counts):
        print(f"{index:2} {count:7,} {'#' * round(BAR_WIDTH * count / counts.max())}")
    print(f"\nDrew and counted {counts.sum():,} samples in {seconds * 1e3:.2f} ms.")


if __name__ == "__main__":
    main()
