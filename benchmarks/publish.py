"""Measures the tables of docs/performance.md again: `python -m benchmarks.publish [WORD ...]`.

In that page, a command in a `console` block is followed by its output, up to the comment `<!-- end -->`.
Given words, only the commands that contain one of them are run.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "performance.md"
SECTION = re.compile(r"(```console\n\$ python (?P<command>[^\n]*)\n```\n).*?(<!-- end -->)", re.DOTALL)


def main(words: list[str]) -> None:
    for section in SECTION.finditer(PAGE.read_text()):
        command = section["command"]
        if words and not any(word in command for word in words):
            continue
        print(f"python {command}", flush=True)
        output = subprocess.check_output([sys.executable, *shlex.split(command)], cwd=ROOT, text=True)
        PAGE.write_text(PAGE.read_text().replace(section[0], f"{section[1]}\n{output}\n{section[3]}"))


if __name__ == "__main__":
    main(sys.argv[1:])
