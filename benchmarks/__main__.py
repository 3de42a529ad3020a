"""Times graphop beside its peers, and prints a Markdown table."""

import argparse
import dataclasses
import json
import os
import secrets
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.case import PEERS, Case, all_cases
from benchmarks.limits import measure_limits
from benchmarks.measure import Job
from benchmarks.session import Session

SWEEP = [10**power for power in range(1, 9)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="regular expressions that pick cases by name, group or module")
    add("--headline", action=argparse.BooleanOptionalAction, help="only the main kinds of work, or only the rest")
    add("--list", action="store_true", help="name the cases, and stop")
    add("--peers", nargs="*", choices=PEERS, default=PEERS, help="only these; with none, graphop alone")
    add("--simd", choices=["baseline", "avx2", "avx512"], help="graphop's level; the peers keep their best")
    add("--threads", type=int, help="confine every library to this many cores")
    add("--sweep", nargs="*", type=float, metavar="SIZE", help="draw shapes of these sizes; with none, 10 to 1e8")
    add("--seed", type=int, help="for the shapes and data; by default fresh in a sweep")
    add("--brief", action="store_true", help="print only the fastest peer; in a sweep, only the ratios")
    add("--memory", action="store_true", help="also measure peak memory, each time in a new process")
    add("--no-limits", action="store_true", help="do not measure the machine's limits")
    add("--seconds", type=float, default=0.1, help="how long to repeat each call")
    add("--rounds", type=int, default=3, help="how many turns each library gets; its best counts")
    add("--json", type=Path, metavar="FILE", help="write the results")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios as SVG")
    options = parser.parse_args()
    if options.sweep is not None:
        options.sweep = sorted(map(int, options.sweep)) or SWEEP
    return options


def jobs(case: Case, options: argparse.Namespace, seed: int) -> Iterator[Job]:
    shapes = [case.shape]
    if options.sweep is not None:
        sizes = [size for size in options.sweep if size <= case.largest]
        shapes = [case.drawn_shape(size, np.random.default_rng([seed, size, *case.name.encode()])) for size in sizes]
    return (Job(case.name, shape, seed, options.seconds, options.memory) for shape in shapes)


def set_up_machine(options: argparse.Namespace) -> None:
    """The libraries' processes inherit all this."""
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "2"
    if options.simd:
        os.environ["GRAPHOP_SIMD"] = options.simd
    if options.threads:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-options.threads :])
        os.environ["OMP_NUM_THREADS"] = os.environ["GRAPHOP_NUM_THREADS"] = str(options.threads)


def main() -> int:
    options = parse_arguments()
    cases = [case for case in all_cases().values() if case.matches(options.patterns or [""])]
    cases = [case for case in cases if options.headline in (None, case.is_headline)]
    if options.list or not cases:
        print("\n".join(case.name for case in cases) or "No case matches.")
        return 0 if cases else 2
    set_up_machine(options)
    seed = options.seed or 0
    if options.seed is None and options.sweep is not None:
        seed = secrets.randbelow(10**6)
        print(f"Shapes drawn with --seed {seed}\n")

    session = Session(options.peers, options.rounds, fresh_processes=options.memory)
    limits = None
    if not options.no_limits:
        limits = session.run("graphop", measure_limits)
        print(report.limits_table(limits), end="\n\n")
    columns = report.timing_columns(options.peers, has_limits=limits is not None)
    only_ratios = options.brief and options.sweep is not None
    if options.brief:
        columns = report.sweep_columns(options.sweep) if only_ratios else report.brief_columns()
    print(report.heading(columns))
    rows = []
    for case in cases:
        for job in jobs(case, options, seed):
            rows.append(session.compare(case, job, limits))
            if not only_ratios:
                print(report.timing_line(rows[-1], columns), flush=True)
            for problem in rows[-1].problems:
                print(f"{case.name}: {problem}", file=sys.stderr)
        if only_ratios and (swept := [row for row in rows if row.case == case.name]):
            print(report.sweep_line(swept, options.sweep), flush=True)
    session.close()

    if options.memory:
        print("\n" + report.memory_table(rows, options.peers))
    if not only_ratios:
        print("\n" + report.summary(rows))
    if options.json:
        options.json.write_text(json.dumps({"limits": limits, "rows": rows}, indent=1, default=dataclasses.asdict))
    if options.chart:
        report.draw_chart(rows, options.chart)
    return int(any(row.problems for row in rows))


if __name__ == "__main__":
    sys.exit(main())
