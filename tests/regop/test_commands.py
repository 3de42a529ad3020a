"""`graphop import`, `graphop export` and the round-trip check."""

from pathlib import Path

import pytest

import graphop
from graphop.base import limits
from graphop.tools.cli import main
from graphop.tools.regop import round_trip

SAMPLE = Path(__file__).with_name("sample.h")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def header(*names, clauses="", file="ops.h"):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text("".join(f"REG_OP({name}){clauses}.OP_END_FACTORY_REG({name})\n" for name in names))
    return file


def imported(*arguments):
    return main(["import", *map(str, arguments), "-o", "out"])


def contents():
    return {file.name: file.read_text() for file in Path("out").iterdir()}


def test_import_export_and_import_again(capsys):
    assert imported(SAMPLE) == 0
    assert capsys.readouterr() == ("Imported 4 ops into out, with 0 errors and 0 warnings.\n", "")
    first = contents()
    assert sorted(first) == ["Mix.yaml", "Nothing.yaml", "PickRows.yaml", "_Branch.yaml"]
    assert main(["export", "out"]) == 0
    Path("again.h").write_text(capsys.readouterr().out)
    assert imported("again.h") == 0
    assert graphop.Library("out").specs["PickRows"].inputs["rows"].optional
    assert contents()["Mix.yaml"].partition("\n")[2] == first["Mix.yaml"].partition("\n")[2]


def test_export_takes_built_in_names_and_writes_nothing_for_a_bad_spec(capsys):
    assert main(["export", "OneHot"]) == 0
    assert "REG_OP(OneHot)" in capsys.readouterr().out
    Path("bad.yaml").write_text("op: Bad\ninputs: {x: flaot32}")
    assert main(["export", "OneHot", "bad.yaml"]) == 1
    out, err = capsys.readouterr()
    assert not out and "bad.yaml:2" in err


@pytest.mark.parametrize("kind", ["list[list[float]]", "list[bytes]", "named_attrs", "list[named_attrs]"])
def test_export_refuses_an_attr_that_would_not_compile(capsys, kind):
    Path("a.yaml").write_text(f"op: A\nattrs:\n  a: {kind}\n")
    assert main(["export", "a.yaml"]) == 1
    out, err = capsys.readouterr()
    assert not out and "a.yaml:3" in err


def test_files_and_links_that_were_not_imported_are_left_alone():
    Path("out").mkdir()
    Path("out/A.yaml").write_text("op: A\n")
    Path("out/B.yaml").symlink_to("../elsewhere.yaml")
    assert imported(header("A", "B")) == 1
    assert Path("out/A.yaml").read_text() == "op: A\n"
    assert not Path("elsewhere.yaml").exists()


def test_a_failed_write_leaves_the_old_spec_whole(monkeypatch):
    imported(header("A"))
    before = contents()

    def fail(_):
        raise OSError("no space left")

    monkeypatch.setattr("os.fsync", fail)
    assert imported(header("A", clauses=".INPUT(x, DT_INT8)")) == 1
    assert contents() == before


def test_each_op_keeps_a_file_of_its_own_on_any_disk():
    names = ["Bincount", "BinCount", "Größe", "Grüße", "x" * 300, "x" * 301]
    assert imported(header(names[0])) == imported(header(*names)) == 0
    files = contents()
    assert len({name.lower() for name in files}) == len(names)
    assert "op: Bincount\n" in files["Bincount.yaml"]
    assert sorted(graphop.Library("out").specs.own) == sorted(names)
    assert imported(header(names[1])) == 0
    assert contents().items() < files.items()


def test_an_op_met_twice(capsys):
    header("A", file="tree/a.h")
    header("A", file="tree/copy.h")
    header("A", "B", file="tree/more.hpp")
    header(file="tree/none.h")
    assert imported("tree") == 0
    assert not capsys.readouterr().err
    header("A", clauses=".INPUT(x, DT_INT8)", file="tree/other.h")
    assert imported("tree") == 0
    err = capsys.readouterr().err
    assert "warning" in err and "tree/other.h:1:8" in err and "tree/a.h:1:8" in err
    assert "int8" not in contents()["A.yaml"]


def test_an_error_fails_the_command_and_the_other_ops_are_written(capsys):
    assert imported(header("A"), header("B", clauses=".INPUT(x, DT_NOPE)", file="bad.h"), "missing.h") == 1
    err = capsys.readouterr().err
    assert "bad.h:1:20" in err and "missing.h" in err
    assert list(contents()) == ["A.yaml"]


def test_no_ops_or_too_long_a_file_is_a_failure(capsys, monkeypatch):
    assert imported(header()) == 1
    assert "nothing_found" in capsys.readouterr().err
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert imported(SAMPLE) == 1
    assert "limit_exceeded" in capsys.readouterr().err
    assert not Path("out").exists()


def test_the_round_trip_check_notices_a_change(monkeypatch):
    findings = []
    assert round_trip.round_trip([SAMPLE], findings) == 4
    assert not findings
    write = round_trip.write_header
    monkeypatch.setattr(round_trip, "write_header", lambda *given: write(*given).replace("OPTIONAL_", ""))
    assert round_trip.round_trip([SAMPLE], findings) == 3
    assert [finding.code for finding in findings] == ["round_trip"]
