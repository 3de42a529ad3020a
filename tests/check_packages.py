"""Installs the last commit in each way that users can, and runs the README's example outside the checkout."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from snippets import ROOT, blocks


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def check(name, requirement, scratch):
    python = scratch / name / "bin/python"
    venv.create(scratch / name, with_pip=True)
    run(python, "-m", "pip", "install", "--quiet", requirement)
    listed = blocks(ROOT / "README.md")
    example, expected = ("".join(code for kind, _, code in listed if kind == wanted) for wanted in ("python", "text"))
    printed = run(python, "-c", example, cwd=scratch)
    assert printed == expected, printed
    assert "Bincount" in run(python.with_name("graphop"), "ops", cwd=scratch)
    print(f"{name}: installs and runs the README's example")


with tempfile.TemporaryDirectory() as folder:
    scratch = Path(folder)
    run("git", "clone", "--quiet", ROOT, scratch / "clone")
    # With no options, `build` makes the wheel from the sdist.
    run(sys.executable, "-m", "build", "--outdir", scratch / "dist", scratch / "clone")
    check("wheel", *(scratch / "dist").glob("*.whl"), scratch)
    check("sdist", *(scratch / "dist").glob("*.tar.gz"), scratch)
    check("git", f"git+{ROOT.as_uri()}", scratch)
