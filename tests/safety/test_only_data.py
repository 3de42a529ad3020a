"""Nothing in a file is evaluated, imported or unpickled, and no file reaches outside its folder."""

import os

import numpy as np
import pytest
from graph_text import assert_is, build, load_error, text

import graphop
from graphop.spec.reader import read_specs


@pytest.mark.parametrize(
    "code",
    [
        "__import__('os').mkdir('{}')",
        "open('{}', 'w')",
        "eval(\"open('{}', 'w')\")",
        "(lambda: open('{}', 'w'))()",
        "f\"{{open('{}', 'w')}}\"",
        "[open('{}', 'w') for n in [1]]",
        "x.__class__.__init__.__globals__['{}']",
    ],
)
def test_expressions_are_never_evaluated(code, tmp_path):
    block = "|\n    " + code.format(tmp_path / "mark")
    load_error("x: float32", f"y: {block}")
    for section in ("require", "outputs"):
        findings = []
        assert not read_specs(f"op: A\ninputs: {{x: float32}}\n{section}:\n  y: {block}", "a.yaml", findings)
        assert findings
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("tag", ["!!python/object/apply:os.mkdir", "!!python/name:os.mkdir", "!include", "!!binary"])
def test_tags_are_refused(tag, tmp_path):
    assert "tag" in str(load_error(nodes=f"y: {tag} ['{tmp_path}/mark']"))
    assert not list(tmp_path.iterdir())


def test_a_message_is_no_format_string(tmp_path):
    message = "{x.__class__} {0} %s {x!r} {x}"
    spec = f"op: A\ninputs: {{x: int32}}\nrequire: {{never: {{check: x < 0, message: '{message}'}}}}"
    (tmp_path / "a.yaml").write_text(spec)
    with pytest.raises(graphop.InputError) as caught:
        graphop.Library(tmp_path).ops.A()(7)
    assert "{x.__class__} {0} %s {x!r} 7" in str(caught.value)


def test_a_constant_is_never_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "mark"),)

    np.save(tmp_path / "table.npy", np.array([Marker()]))
    assert load_error(nodes="y: {file: table.npy}", folder=tmp_path).code == "unreadable_file"
    assert not (tmp_path / "mark").exists()


@pytest.fixture
def folder(tmp_path):
    """Has a constant and a graph named `in`, while those named `out` are in the folder above."""
    inner = tmp_path / "graphs"
    inner.mkdir()
    for path in (tmp_path / "out", inner / "in"):
        np.save(path, np.int32(7))
        path.with_suffix(".yaml").write_text(text(nodes="y: 7"))
    for suffix in (".npy", ".yaml"):
        (inner / f"escape{suffix}").symlink_to(tmp_path / f"out{suffix}")
        (inner / f"alias{suffix}").symlink_to(f"in{suffix}")
        (inner / f"loop{suffix}").symlink_to(f"loop{suffix}")
        os.mkfifo(inner / f"pipe{suffix}")
    (inner / "up").symlink_to(tmp_path)
    return inner


def users_of(stem):
    return [{"nodes": f"y: {{file: '{stem}.npy'}}"}, {"nodes": "y: Used()", "extra": f"uses: {{Used: '{stem}.yaml'}}"}]


@pytest.mark.parametrize("stem", ["../out", "..\\out", "{}/out", "escape", "up/out", "../absent", "up/graphs/../out"])
def test_files_outside_the_folder_are_refused(stem, folder):
    for parts in users_of(stem.format(folder.parent)):
        assert load_error(**parts, folder=folder).code == "outside_folder"


@pytest.mark.parametrize("stem", ["in", "./in", "alias", "../graphs/in"])
def test_files_inside_the_folder_are_read(stem, folder):
    for parts in users_of(stem):
        assert_is(build(**parts, folder=folder)()["y"], "int32", 7)


@pytest.mark.parametrize("stem", ["loop", "pipe", "absent", "in.npy/below", "long" * 100])
def test_what_is_no_file_is_refused(stem, folder):
    for parts in users_of(stem):
        assert load_error(**parts, folder=folder).code == "unreadable_file"


def test_a_graph_in_a_string_reads_no_file(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert [load_error(**parts).code for parts in users_of("in")] == ["unreadable_file"] * 2


def test_a_constant_that_claims_more_than_it_has_is_refused(tmp_path, small_allocations):
    with open(tmp_path / "table.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": (2**24,)})
    assert load_error(nodes="y: {file: table.npy}", folder=tmp_path).code == "unreadable_file"
    os.truncate(tmp_path / "table.npy", 2**27)
    assert load_error(nodes="y: {file: table.npy}", folder=tmp_path).code == "allocation_limit"
