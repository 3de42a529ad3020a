"""Runs the code blocks of a Markdown page in order, in one folder and one namespace.

A block with a `title` is written to that file. A `python` block is run, and must print the `text` block that follows
it, if one does. In a `console` block, each `$ graphop` line must succeed.
"""

import contextlib
import io
import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
# These pages show whole projects and commands on the reader's own files, and have tests of their own.
TESTED_APART = {"custom-ops.md", "cli.md", "regop.md"}
PAGES = [ROOT / "README.md", *(page for page in sorted(ROOT.glob("docs/*.md")) if page.name not in TESTED_APART)]


def blocks(page):
    """Each block's language, options and code."""
    found = re.findall(r"^```(\w*)([^\n]*)\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, dict(re.findall(r'(\w+)="([^"]*)"', options)), code) for language, options, code in found]


def run_page(page, with_other_libraries):
    """Runs in the current folder. Returns how many blocks ran."""
    from graphop.tools.cli import main

    shutil.copytree(ROOT / "examples", "examples")
    namespace, ran, listed = {"__name__": "snippet"}, 0, blocks(page)
    for (language, options, code), following in zip(listed, [*listed[1:], None], strict=False):
        if "title" in options:
            Path(options["title"]).write_text(code)
        elif language == "python" and (with_other_libraries or "needs" not in options):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, page.name, "exec"), namespace)
            if following and following[0] == "text":
                assert printed.getvalue() == following[2], printed.getvalue()
            ran += 1
        elif language == "console":
            for command in re.findall(r"^\$ graphop (.*)", code, re.MULTILINE):
                assert main(shlex.split(command, comments=True)) == 0, command
                ran += 1
    return ran
