from pathlib import Path

import pytest

import graphop

CHAIN = Path(__file__).parents[2] / "examples/markov_chain.yaml"


def test_mermaid_goes_to_standard_output(cli):
    assert cli("draw", CHAIN) == (0, graphop.load(CHAIN).draw("mermaid"), "")
    assert cli("draw", CHAIN, "--format", "dot").out.startswith("digraph")


@pytest.mark.parametrize(
    ("arguments", "start"),
    [(["a.mmd"], "flowchart"), (["a.DOT"], "digraph"), (["a.txt", "--format=dot"], "digraph")],
)
def test_a_files_suffix_tells_its_format(cli, arguments, start):
    assert cli("draw", CHAIN, "-o", *arguments)[:2] == (0, "")
    assert Path(arguments[0]).read_text().startswith(start)


def test_svg_is_written(cli, pygraphviz):
    assert cli("draw", CHAIN, "-o", "a.svg")[:2] == (0, "")
    assert Path("a.svg").read_text().startswith("<?xml")


def test_an_op_needs_only_its_spec(cli, write):
    write("specs/Same.yaml", "op: Same\ninputs: {x: int8}\noutputs: {y: int8}")
    write("model.yaml", "graph: model\ninputs: {x: int8}\nnodes: {y: Same(x)}\noutputs: [y]")
    assert "Same(x)" in cli("draw", "model.yaml", "--specs", "specs").out


def test_mistakes_write_no_file(cli, write, folder):
    assert cli("draw", CHAIN, "-o", "a.png").status == 2
    status, _, error = cli("draw", write("bad.yaml", "graph: bad\nnodes: {y: z}\noutputs: [y]"), "-o", "a.svg")
    assert (status, [file.name for file in folder.iterdir()]) == (1, ["bad.yaml"])
    assert "bad.yaml:2" in error
