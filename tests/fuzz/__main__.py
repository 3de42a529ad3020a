"""Fuzzes the readers, each in a process of its own. The corpus and the finds are kept in build/fuzz."""

import argparse
import os
import random
import re
import sys
import traceback
import warnings
from pathlib import Path

import atheris

os.environ.update(GRAPHOP_MAX_ALLOCATION=str(2**20), GRAPHOP_NUM_THREADS="1")  # So that every kernel is quick.
with atheris.instrument_imports(include=["graphop"]):
    from fuzz.targets import ROOT, TARGETS

TOKEN = re.compile(rb"-?[\w.]+|\n *|.", re.DOTALL)
NUMBERS = [0, 1, -1, 65, 5000, 2**31 - 1, 2**31, -(2**63), 2**63 - 1, 2**64, 10**40, 0.5, 1e39, 1e-320]
ODDITIES = [str(each).encode() for each in (*NUMBERS, "1e999", "nan", "null", "[]", "[[]]", "{}", "''", "1j", "é")]


def mutator(seeds):
    """Swaps whole words and lines half of the time, since few changes of single bytes get past a parser."""
    words = sorted({word for seed in seeds for word in re.findall(rb"[\w.]+", seed)})
    lines = sorted({line for seed in seeds for line in seed.splitlines(keepends=True)})

    def mutate(data, most, seed):
        rng = random.Random(seed)
        if rng.random() < 0.4:
            return atheris.Mutate(data, most)
        by_line = b"\n" in data and rng.random() < 0.3
        parts = data.splitlines(keepends=True) if by_line else [data[:1], *TOKEN.findall(data[1:])]
        places = [place for place, part in enumerate(parts) if by_line or (place and part[-1:].isalnum())] or [0]
        own = [parts[place] for place in places]
        choices = [lines, own, [b""]] if by_line else [words, own, ODDITIES, [rng.choice(seeds)[1:80]]]
        parts[rng.choice(places)] = rng.choice(rng.choice(choices))
        return b"".join(parts)[:most]

    return mutate


def fuzz(name, folder, seconds):
    """Ends the process."""
    target, make_seeds = TARGETS[name]
    seeds, corpus = make_seeds(), folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed)

    def attempt(data):
        """Keeps the first input that fails at each place, and carries on."""
        try:
            target(data)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            find = folder / f"find-{type(error).__name__}-{Path(place.filename).stem}-{place.lineno}"
            if not find.exists():
                find.write_bytes(data)
                traceback.print_exc()

    warnings.simplefilter("error", RuntimeWarning)
    os.dup2(os.open(folder / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
    options = [f"-max_total_time={seconds}", "-timeout=120", f"-artifact_prefix={folder}/find-", "-print_final_stats=1"]
    atheris.Setup([name, str(corpus), *options], attempt, custom_mutator=mutator(seeds))
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    arguments = parser.parse_args()
    children, has_failed = {}, False
    for name in arguments.targets:
        folder = ROOT / "build/fuzz" / name
        children[folder] = os.fork() or fuzz(name, folder, arguments.seconds)
    for folder, child in children.items():
        _, status, usage = os.wait4(child, 0)
        used = usage.ru_utime + usage.ru_stime
        runs = re.findall(r"number_of_executed_units: (\d+)", (folder / "log").read_text(errors="replace"))
        finds = sorted(folder.glob("find-*"))
        print(f"{folder.name}: {''.join(runs) or 'no'} runs in {used:.0f} s of CPU time, {len(finds)} finds")
        print(*finds, f"see {folder / 'log'}", sep="\n")
        has_failed |= bool(finds or status)
    return has_failed


sys.exit(main())
