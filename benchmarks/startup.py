"""Times a cold start and the loading of large graphs: `python -m benchmarks.startup`."""

import compileall
import subprocess
import sys
import timeit
from functools import partial

import graphop
from benchmarks import report
from benchmarks.cases.calls import chain_text
from benchmarks.cases.pipelines import EXAMPLES
from benchmarks.measure import median_seconds

FIRST_RESULT = "import graphop; graphop.load('histogram.yaml')(logits=[[0., 1., 2.]], seed=[7, 17])"
COLUMNS = {"job": 42, "time": 8, "ratio": 34, "target": 12}


def compile_graphop() -> None:
    """Leaves the bytecode that pip leaves for an installed package, even under PYTHONDONTWRITEBYTECODE."""
    compileall.compile_dir(graphop.__path__[0], quiet=1)


def process_seconds(*arguments: str) -> float:
    command = partial(subprocess.run, [sys.executable, *arguments], cwd=EXAMPLES, check=True, capture_output=True)
    return median_seconds(command, seconds=0.5)


def load_seconds(nodes: int) -> float:
    # timeit would turn the garbage collector off, which users do not.
    return timeit.timeit(partial(graphop.loads, chain_text(nodes)), setup="gc.enable()", number=1)


def main() -> None:
    compile_graphop()
    numpy, jax, ours = (process_seconds("-c", code) for code in ["import numpy", "import jax", FIRST_RESULT])
    _, small, large = map(load_seconds, [10, 10_000, 100_000])
    print(report.heading(COLUMNS))
    for job, seconds, ratio, target in [
        ("`import numpy`", numpy, "", ""),
        ("`import jax`", jax, "", ""),
        ("Import graphop, load a graph, first result", ours, f"{jax / ours:.1f}x faster than `import jax`", "3x"),
        ("Load 10,000 nodes", small, "", "2 s"),
        ("Load 100,000 nodes", large, f"{large / small:.1f}x as long as 10,000", "at most 12x"),
    ]:
        print(report.line([job, report.duration(seconds), ratio, target], COLUMNS.values()))


if __name__ == "__main__":
    main()
