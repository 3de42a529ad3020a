import json
import sys
from contextlib import nullcontext
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

from graphop.tools.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and the kernels modules that it imports from there are forgotten."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    before = set(sys.modules)
    yield tmp_path
    for name in set(sys.modules) - before:
        if str(getattr(sys.modules[name], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def write():
    def write(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return name

    return write


@pytest.fixture
def cli(capfd):
    def cli(*arguments):
        capfd.readouterr()
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capfd.readouterr())

    return cli


@pytest.fixture
def findings(cli):
    """Validates, and gives each finding as (file, line, code), with the counts in `.summary`."""

    class Findings(list):
        summary: dict
        messages: list

    def findings(*arguments):
        status, out, _ = cli("validate", *arguments, "--format", "json")
        report = json.loads(out)
        assert status == bool(report["diagnostics"])
        found = Findings((each["file"], each["line"], each["code"]) for each in report["diagnostics"])
        found.summary, found.messages = report["summary"], [each["message"] for each in report["diagnostics"]]
        return found

    return findings


@pytest.fixture
def no_child(monkeypatch):
    """Runs trials in this process, to save the start of an interpreter where isolation is not what is tested."""
    monkeypatch.setattr("graphop.tools.trials.in_child", lambda work: work())
    monkeypatch.setattr("graphop.tools.trials.time_limit", nullcontext)
