"""`graphop import` of TensorFlow and tfjs graphs."""

from pathlib import Path

import numpy as np
import pytest
from tfjs_files import node, small_layer, weight, write_model

import graphop

TEXT = """
    node {name: "x" op: "Placeholder" attr {key: "dtype" value {type: DT_FLOAT}}}
    node {name: "square" op: "Mul" input: ["x", "x"] attr {key: "T" value {type: DT_FLOAT}}}
    node {name: "y" op: "Add" input: ["square", "x"] attr {key: "T" value {type: DT_FLOAT}}}
"""


def results(path, **feeds):
    return {name: value.tolist() for name, value in graphop.load(path).run(feeds).items()}


def test_a_text_graph(cli, write):
    status, out, _ = cli("import", write("model.pbtxt", TEXT), "-o", "model.yaml")
    assert status == 0
    assert out == "Wrote model.yaml, with 1 input (x) and 1 output (y).\nImported from TensorFlow.\n"
    assert results("model.yaml", x=[2, 3]) == {"y": [6, 12]}
    assert cli("import", "model.pbtxt", "-o", "model.yaml", "--outputs", "square, y").status == 0
    assert results("model.yaml", x=[2, 3]) == {"square": [4, 9], "y": [6, 12]}


def test_a_tfjs_model(cli, folder):
    assert cli("import", small_layer(folder), "-o", "model.yaml").status == 0
    assert results("model.yaml", x=[[1, 2], [2, -2]]) == {"y": [[3.25, 0], [0, 2]]}


def test_no_name_leads_a_file_out_of_the_folder(cli, folder):
    names = ["../escaped", "../../escaped", str(folder / "escaped"), "..\\escaped", "a\0b", "．．／escaped", "é" * 400]  # noqa: RUF001
    weights = [weight(name, np.arange(100, dtype=np.float32) + i) for i, name in enumerate(names)]
    path = write_model(folder, [weights], [node("../y", "AddN", *names, T={"type": "DT_FLOAT"})])
    (target := folder / "a/b").mkdir(parents=True)
    before = set(folder.rglob("*"))
    assert cli("import", path, "-o", target / "model.yaml").status == 0
    written = set(folder.rglob("*")) - before
    assert len(written) == 1 + len(names) and {each.parent for each in written} == {target}
    assert list(results(target / "model.yaml").values()) == [(7 * np.arange(100) + 21).tolist()]


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("model.pbtxt -o model.pbtxt", 2, ".yaml file"),
        ("model.pbtxt model.pbtxt -o model.yaml", 2, "one model at a time"),
        ("model.pbtxt -o model.yaml --check", 2, "only headers take --check"),
        ("model.pbtxt -o model.yaml --outputs sqare", 1, "did you mean square?"),
        ("model.pbtxt -o missing/model.yaml", 1, "cannot write"),
        ("missing.pb -o model.yaml", 1, "unreadable_file"),
        ("saved -o model.yaml", 1, "SavedModel"),
    ],
)
def test_mistakes_write_nothing(cli, write, arguments, status, words):
    write("model.pbtxt", TEXT), write("saved/saved_model.pb", b"\x08\x01\x12\x00")
    outcome = cli("import", *arguments.split())
    assert outcome.status == status and words in outcome.err
    assert sorted(map(str, Path().iterdir())) == ["model.pbtxt", "saved"]
