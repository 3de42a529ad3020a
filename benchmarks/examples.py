"""Times examples through `graph.run`, the op classes and `graphop run`: `python -m benchmarks.examples`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import graphop
from benchmarks import op_by_op, report
from benchmarks.cases.pipelines import EXAMPLES, SEED
from benchmarks.libraries import outputs
from benchmarks.measure import median_seconds
from benchmarks.startup import compile_graphop, process_seconds

COLUMNS = {"example": 17, "size": 34, "`graph.run`": 11, "op classes": 10, "`graphop run`": 13}
SECONDS = 0.1


def jobs(large: bool) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each example's name, its size in words, and its feeds."""
    rng = np.random.default_rng(0)
    normal, below = partial(rng.standard_normal, dtype=np.float32), partial(rng.integers, dtype=np.int32)

    rows, classes = (1000, 1000) if large else (1, 10)
    yield "histogram", f"{rows:,} x {classes:,} logits", {"logits": normal((rows, classes)), "seed": SEED}

    rows, classes = (32, 128256) if large else (1, 1000)
    yield "token_sampling", f"{rows} x {classes:,} logits", {"logits": normal((rows, classes)), "seed": SEED}

    n = 5000 if large else 10
    yield "bootstrap", f"2,000 resamples of {n:,}", {"data": normal(n), "seed": SEED}

    n = 10**6 if large else 100
    yield "particle_filter", f"{n:,} particles, 10 steps", {"observations": normal(10), "seed": SEED, "particles": n}

    n, words = (16384, 10**5) if large else (8, 100)
    feeds = {"words": below(words, size=n), "contexts": below(words, size=n), "seed": SEED}
    feeds |= {"word_vectors": normal((words, 64)), "context_vectors": normal((words, 64))}
    yield "negative_sampling", f"{n:,} pairs, {words:,} words", feeds | {"frequencies": np.exp(normal(words))}

    n, words = (2000, 5000) if large else (4, 100)
    feeds = {"tokens": below(words, size=(n, 200)), "labels": below(10, size=n), "weights": normal((words, 10))}
    yield "bag_of_words", f"{n:,} documents, {words:,} words", feeds

    n, steps = (10**4, 2000) if large else (4, 20)
    feeds = {"transitions": np.exp(normal((16, 16))), "start": below(16, size=n), "steps": steps, "seed": SEED}
    yield "markov_chain", f"{n:,} walkers, {steps:,} steps", feeds

    n, nodes = (10**6, 10**5) if large else (40, 10)
    feeds = {"features": normal((nodes, 32)), "senders": below(nodes, size=n), "receivers": below(nodes, size=n)}
    yield "message_passing", f"{n:,} edges, 32 wide", feeds

    n = 10**5 if large else 1
    feeds = {"logits": normal((n, 18)), "legal": (normal((n, 18)) > 0) | (np.arange(18) == 0), "seed": SEED}
    yield "masked_actions", f"{n:,} x 18 logits", feeds


def command_seconds(graph: Path, feeds: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(f"{folder}/feeds.npz", **feeds)
        files = ["--inputs", f"{folder}/feeds.npz", "-o", f"{folder}/results.npz"]
        return process_seconds("-m", "graphop", "run", str(graph), *files)


def main() -> None:
    compile_graphop()
    print(report.heading(COLUMNS))
    for pair in zip(jobs(large=False), jobs(large=True), strict=True):
        for name, size, feeds in pair:
            path = EXAMPLES / f"{name}.yaml"
            calls = partial(graphop.load(path).run, feeds), partial(getattr(op_by_op, name), **feeds)
            np.testing.assert_array_equal(*(outputs(call())[0] for call in calls), strict=True)
            times = [*(median_seconds(call, SECONDS) for call in calls), command_seconds(path, feeds)]
            print(report.line([name, size, *map(report.duration, times)], COLUMNS.values()), flush=True)


if __name__ == "__main__":
    main()
