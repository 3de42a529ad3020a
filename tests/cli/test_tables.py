"""Tables on the command line."""

import json
import sys
from pathlib import Path

import duckdb
import numpy as np
import pytest

TABLE = "day,price,count\nMon,1.5,2\nTue,2.25,3\n"


@pytest.fixture
def run(cli, write):
    """Runs a graph whose outputs are its inputs, and gives them as JSON reads them, or else the error."""

    def run(inputs, *arguments):
        lines = "".join(f"  {name}: {kind}\n" for name, kind in inputs.items())
        outputs = ", ".join(f"{name}_out: {{from: {name}}}" for name in inputs)
        types = "types: {T: [ALL]}" * ("T[" in lines)
        graph = write("echo.yaml", f"graph: echo\n{types}\ninputs:\n{lines}outputs: {{{outputs}}}\n")
        status, out, err = cli("run", graph, "-o", "-", *arguments)
        assert status == bool(err)
        return err or (out and [*json.loads(out).values()])

    return run


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace(",", ";"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", " , "),
        "\N{BYTE ORDER MARK}" + TABLE.replace("\n", "\r\n") + ",,\r\n\r\n",
        TABLE.replace("\n", "\r\n", 1).rstrip(),
        "Prices\n\n" + TABLE,
        "Prices, in euros,\n,,\n" + TABLE,
        TABLE.upper().replace("\nT", "\n  \nT"),
        "sep=;\n" + TABLE.replace(",", ";"),
        '"",price,"count"\n"a,\nb","15e-1",+2.0\n#,2.25,3\n',
    ],
)
def test_columns_as_people_save_them(run, write, content):
    write("t[1].csv", content.encode())
    inputs, expected = {"price": "float32[n]", "count": "int32[n]"}, [[1.5, 2.25], [2, 3]]
    assert run(inputs, "--inputs", "t[1].csv") == expected
    assert run({"x": "float32[n]"}, "x=t[1].csv:price") == expected[:1]


@pytest.mark.parametrize("content", ["a,b\n1,2.5\n3,4\n", "1;2.5\n3;4\n;\n", "Title\n\na,b,\n1,2.5,\n3,4,\n"])
def test_a_whole_table(run, write, content):
    assert run({"x": "float64[n, 2]"}, f"x={write('t.csv', content)}") == [[[1, 2.5], [3, 4]]]


def test_one_column_is_a_vector_where_the_input_is_one(run, write):
    write("t.csv", "a\n1\n2\n\n")
    assert run({"x": "int32[n]", "y": "int32[n, m]"}, "x=t.csv", "y=t.csv") == [[1, 2], [[1], [2]]]


def test_numbers_are_exact(run, write):
    write("t.csv", "id,p,on\n9007199254740993,0.1,TRUE\n-1,-inf,false\n")
    found = run({"id": "int64[n]", "p": "float64[n]", "on": "bool[n]"}, "--inputs", "t.csv")
    assert found == [[2**53 + 1, -1], [0.1, "-inf"], [True, False]]


@pytest.mark.parametrize(
    ("content", "part", "message"),
    [
        ("a,b\n1,2\n3,\n5,6\n", ":b", "column b has no value in row 2 under the header"),
        ("a,b\n1,2\n3\n5,6\n", ":b", "column b has no value in row 2"),
        ("a\n1\n\n3\n", "", "column a has no value in row 2"),
        ("1,\n2,3\n4,5\n", "", "column 2 has no value in row 1;"),
        ("a,b\n1,2\n#N/A,4\n", ":a", "'#N/A' in row 2 under the header, which is not a number; fill in the missing"),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ":a", "decimal comma"),
        ("a\n1,5\n3,25\n", ":a", "comma"),
        ("a\n1,5\n3,25\n", "", "comma"),
        ("a,b\n1,2\n3,4,5\n5,6,7\n", ":a", "row 2 under the header has more cells"),
        (",a\n0,1\n1,2\n", "", "without its index"),
        (TABLE, "", "column day has 'Mon' in row 1"),
        (TABLE, ":prize", "did you mean price?"),
        (TABLE + "Total,3.75,5\n", ":price", "row 3 under the header is labelled 'Total'"),
        ("a,a\n1,2\n", ":a", "[duplicate_key]"),
        ("a,b\n", "", "no rows"),
        ("", "", "empty"),
        ("a,b\nZ\xfcrich,2\n".encode("cp1252"), ":b", "[bad_encoding]"),
        ("a,b\n1,2\n".encode("utf-16"), ":b", "[bad_encoding]"),
    ],
)
def test_what_cannot_be_read_is_named(run, write, content, part, message):
    assert message in run({"x": "T[...]"}, f"x={write('t.csv', content)}{part}")


def test_parquet(run):
    duckdb.sql("FROM (VALUES ('a', 1.5::DOUBLE, 2, 1), ('b', 0.1, 3, NULL)) t(day, price, count, gap)").write_parquet(
        "t.parquet"
    )
    assert run({"price": "T[n]", "count": "float32[n]"}, "--inputs", "t.parquet") == [[1.5, 0.1], [2, 3]]
    assert "column gap has no value in row 2" in run({"x": "T[n]"}, "x=t.parquet:gap")
    Path("t.parquet").write_text(TABLE)
    assert "[unreadable_file]" in run({"x": "T[n]"}, "x=t.parquet:gap")


def test_an_array_of_an_npz_file(run):
    np.savez("f.npz", a=[1, 2], b=[3.5])
    assert run({"x": "T[n]"}, "x=f.npz:b") == [[3.5]]
    assert "expected a or b" in run({"x": "T[n]"}, "x=f.npz:c")


@pytest.mark.parametrize("file", ["out.csv", "out.parquet"])
def test_a_saved_table_reads_back(run, file):
    inputs = {"p": "float32[n]", "m": "uint64[n, 2]", "on": "bool"}
    assert not run(inputs, "p=0.1,nan", f"m=[[1, 2], [3, {2**64 - 1}]]", "on=true", "-o", file)
    columns = f"p={file}:p_out", f"m={file}:m_out[1]", f"on={file}:on_out"
    found = run({"p": "float32[n]", "m": "uint64[n]", "on": "bool[n]"}, *columns)
    assert found == [[float(np.float32(0.1)), "nan"], [2, 2**64 - 1], [True, True]]


def test_csv_text(run):
    run({"x": "float32[n, 2]"}, "x=[[0.1, 2]]", "-o", "out.csv")
    assert Path("out.csv").read_text() == "x_out[0],x_out[1]\n0.1,2.0\n"


def test_npy_holds_one_result(run):
    assert not run({"x": "int16[n]"}, "x=1,2", "-o", "x.npy")
    assert (np.load("x.npy").dtype, np.load("x.npy").tolist()) == (np.int16, [1, 2])


@pytest.mark.parametrize("file", ["out.npy", "out.csv", "out.parquet"])
def test_results_that_do_not_suit_the_file_leave_none(run, file):
    assert "--node" in run({"x": "int32[n]", "y": "int32[m]"}, "x=1,2", "y=1,2,3", "-o", file)
    assert [path.name for path in Path().iterdir()] == ["echo.yaml"]


def test_without_the_extra(run, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert ".[tables]" in run({"x": "T[n]"}, f"x={write('t.csv', TABLE)}:price")


def test_a_list_needs_no_brackets_and_a_seed_may_be_one_number(cli, write):
    graph = write("g.yaml", "graph: g\ninputs: {odds: 'float64[n]'}\nnodes: {y: Bernoulli(odds)}\noutputs: [y]\n")
    short = cli("run", graph, "odds=0.2,0.5", "seed=42")
    assert short.status == 0 and short == cli("run", graph, "odds=[0.2, 0.5]", "seed=[42, 0]")
