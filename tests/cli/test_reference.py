"""What is generated from specs, and the pages that teach the command line."""

import json
import os
import pydoc
import re
import shlex
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
from markdown_it import MarkdownIt

import graphop
from graphop import ops
from graphop.text.documents import read_documents

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("command", "file"), [("docs", "docs/ops.md"), ("stubs", "graphop/ops.pyi")])
def test_generated_file_is_current(cli, command, file):
    assert cli(command, "-o", ROOT / file, "--check").status == 0, "run `make reference`"


def test_a_changed_spec_makes_the_reference_stale(cli, write):
    write("specs/A.yaml", "op: A\n")
    docs = ["docs", "--specs", "specs", "-o", "ops.md"]
    assert [cli(*docs, "--check").status, cli(*docs).status, cli(*docs, "--check").status] == [1, 0, 0]
    assert "Bincount" not in Path("ops.md").read_text()
    write("specs/A.yaml", "op: A\ndoc: New.\n")
    assert "ops.md is stale" in cli(*docs, "--check").err
    assert cli("docs", "--check").status == 2


def test_ops_lists_and_describes(cli):
    assert re.search(r"^scatter:\n  Bincount +Counts how often", cli("ops").out, re.MULTILINE)
    described = cli("ops", "Bincount").out
    assert "Bincount()(arr, size, weights=null) -> y" in described
    assert "  weights: T[...]; optional\n" in described
    assert cli("ops", "bincont") == (
        1,
        "",
        "error: there is no op bincont [unknown_op]\n  fix: did you mean Bincount?\n",
    )


def test_help_describes_the_op():
    shown = pydoc.plain(pydoc.render_doc(ops.Bincount))
    assert "Counts how often" in shown
    assert "size_not_negative: size >= 0" in shown


@pytest.mark.parametrize(
    "words",
    [
        "<script>alert(1)</script> <!-- &amp;",
        "![a](b) [c]: d",
        "a | b `c | d` \\| `e \\| f`",
        "# a\n===\n---\n```\n~~~\n    b\n> c",
        "*a* __b__ ~~c~~ ``<b>` `a``<i>`",
        "\\`<b>` `` ` <i> `",
    ],
)
def test_text_stays_text_in_markdown(write, words):
    port = {"type": "int32 | int64", "doc": words}
    attr = {"type": "string", "default": words}
    spec = {"op": "_A_", "doc": words, "inputs": {"x": port}, "attrs": {"a": attr}, "raises": {"b": words}}
    page = graphop.Library(write("a.yaml", json.dumps(spec))).specs["_A_"]._repr_markdown_()
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(page)
    tags = re.findall(r"<([^/][^ >]*)", html)
    assert set(tags) == {"h3", "p", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert [tags.count(tag) for tag in ("h3", "pre", "table", "td")] == [1, 1, 3, 7]
    assert re.sub(r"\W", "", re.sub("&[a-z]+;|<[^>]*>", "", html)).count(re.sub(r"\W", "", words.replace("&", ""))) >= 3


def test_schema_accepts_every_shipped_file_and_refuses_mistakes(cli):
    either, spec, graph = (json.loads(cli("schema", *kind).out) for kind in ([], ["spec"], ["graph"]))
    jsonschema.Draft202012Validator.check_schema(either)
    either, spec, graph = map(jsonschema.Draft202012Validator, (either, spec, graph))
    for file in [*ROOT.glob("specs/*/*.yaml"), *ROOT.glob("examples/*.yaml")]:
        (document,) = (item.plain() for item in read_documents(file, file.name, []))
        either.validate(document)
        assert (spec.is_valid(document), graph.is_valid(document)) == ("op" in document, "op" not in document)
    loop = {"repeat": 1, "nodes": {"inner": {"repeat": 1, "untill": "a"}}}
    for mistake in (
        {"op": "A", "input": {}},
        {"op": "A", "inputs": {"x": {"optional": True}}},
        {"op": "A", "version": 0},
        {"graph": "g", "nodes": {"y": loop}, "outputs": ["y"]},
    ):
        assert not either.is_valid(mistake)


def test_mypy_knows_each_op(write, request):
    calls = """
        from graphop import ops
        ops.TopKV2(sorted=False)([1.0], k=1).indices.sum()
        ops.TopKV2(sortd=False)
        ops.Bincount()([1], sizes=2)
        ops.Bincont()
    """
    cache = request.config.cache.mkdir("mypy")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={cache}", write("use.py", calls)]
    out = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"MYPYPATH": str(ROOT)}).stdout
    assert re.findall(r"use.py:(\d): error", out) == ["3", "4", "5"], out
    assert 'did you mean "sorted"' in out


PROGRAMS = {
    "graphop": ["-m", "graphop"],
    "python": [],
    "pip": ["-m", "pip"],
}


@pytest.mark.parametrize("page", ["custom-ops.md", "cli.md"])
def test_page_works_as_written(write, page, request):
    """Writes each block that follows a file's name, and runs each console block."""
    if page == "cli.md":
        request.getfixturevalue("pygraphviz")
        Path("examples").symlink_to(ROOT / "examples")
    blocks = re.findall(r"(?:`(\S+)`:\n\n)?```(\w+)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert any(language == "console" for _, language, _ in blocks)
    # pip builds with the setuptools at hand, and installs into this test's own folder.
    site = str(Path("site").resolve())
    environment = os.environ | {"CFLAGS": "-O0", "PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1", "PIP_TARGET": site}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [site, os.environ.get("PYTHONPATH")]))
    for name, language, body in blocks:
        if name:
            write(name, body)
        for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", body * (language == "console"), re.MULTILINE):
            program, *arguments = shlex.split(line)
            command = [sys.executable, *PROGRAMS[program], *arguments]
            done = subprocess.run(command, capture_output=True, text=True, env=environment)
            assert done.returncode == 0, done.stdout + done.stderr
            assert done.stdout == shown
