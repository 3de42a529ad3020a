import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest
from graph_text import build

import graphop

ROOT = Path(__file__).parents[2]
NESTED = """
outer:
  repeat: 3
  carry: {a: 0.}
  nodes:
    x: a + 1
    inner:
      repeat: k
      carry: {c: x}
      next: {c: c * 2}
      until: c > 10
  next: {a: inner.c}
y: outer.a + x
"""


@pytest.fixture(scope="module")
def chain():
    return graphop.load(ROOT / "examples/markov_chain.yaml")


def svg_texts(svg):
    found = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [each.text.replace("\xa0", " ").strip() for each in found]


def mermaid_texts(mermaid):
    lines = (line for label in re.findall(r'"([^"]*)"', mermaid) for line in label.split("<br/>"))
    return [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), line) for line in lines]


def test_networkx_has_the_users_names_with_ops_and_types(chain):
    graph = chain.to_networkx()
    assert nx.is_directed_acyclic_graph(graph)
    facts = {name: (data["op"], data["dtype"], data["shape"], data["loop"]) for name, data in graph.nodes.items()}
    assert facts == {
        "transitions": ("input", "float32", ("states", "states"), None),
        "start": ("input", "int32", ("walkers",), None),
        "steps": ("input", "int32", (), None),
        "seed": ("input", "int64", (2,), None),
        "moves": ("Log", "float32", ("states", "states"), None),
        "walk.at": ("carry", "int32", ("walkers",), "walk"),
        "walk.drawn": ("Cast", "int32", ("walkers",), "walk"),
        "walk": ("loop", None, None, None),
        "visits": ("Bincount", "int64", ("states",), None),
    }
    assert graph.nodes["walk"]["outputs"]["drawn"] == ("int32", ("steps", "walkers"))
    assert set(graph.predecessors("walk.drawn")) == {"moves", "seed", "walk.at"}
    assert nx.ancestors(graph, "visits") == set(graph) - {"visits"}
    assert graph.graph == {"name": "markov_chain", "outputs": {"end": ["walk"], "visits": ["visits"]}}


def test_an_inner_name_hides_an_outer_one():
    graph = build("x: float32\nk: int32", NESTED).to_networkx()
    assert list(graph.predecessors("outer.inner.c")) == ["outer.x"]
    assert set(graph.predecessors("y")) == {"outer", "x"}


def test_loops_are_nested_clusters(pygraphviz):
    graph = build("x: float32\nk: int32", NESTED)
    whole = pygraphviz.AGraph(string=graph.draw("dot"))
    (outer,) = [each for each in whole.subgraphs() if each.subgraphs()]
    (inner,) = outer.subgraphs()
    assert (outer.name[:7], len(outer), inner.name[:7], len(inner)) == ("cluster", 5, "cluster", 2)
    assert re.findall(r"^ +(?:subgraph|end)", graph.draw(), re.MULTILINE) == [
        "  subgraph",
        "    subgraph",
        "    end",
        "  end",
    ]


def test_edges_have_dtypes_and_shapes(chain, pygraphviz):
    labels = {"float32[states, states]", "int32[walkers]", "drawn: int32[steps, walkers]", "int64[states]"}
    assert labels <= set(svg_texts(chain.draw("svg"))) & set(mermaid_texts(chain.draw("mermaid")))


@pytest.mark.parametrize(
    "written",
    [
        "(-(x * 2)) < 0.5",
        "not (x[0] == 1)",
        "TopKV2(x, 1).values",
        "Fill([n + 1, 2], float64(1))",
        "(x + x)[[0, 0]]",
        "SelectV2(true, x, -inf)",
    ],
)
def test_a_box_shows_its_expression(written, pygraphviz):
    graph = build("x: float32[n]", f"y: {written}")
    for texts in (svg_texts(graph.draw("svg")), mermaid_texts(graph.draw())):
        assert written in texts


def test_arguments_are_shown_in_the_order_of_the_ports():
    graph = build("x: int32[n]", "y: Bincount(size=[1, 2, 3, 4, 5, 6, 7][0], arr=x)")
    assert "Bincount(x, int32[7][0])" in mermaid_texts(graph.draw())


def test_users_text_stays_text(pygraphviz):
    kind = r'float32[1 if "]; <b>&amp;</b> \\N `a` *b* %%{x}%% --> [a](b) fa:fa-car" == "" else 2]'
    graph = build(f"end: '{kind}'\n_node_: float32\ngröße: float32", "graph: end + _node_ * größe", "graph")
    expected = {kind, "end", "_node_", "größe", "graph"}
    assert expected <= set(svg_texts(graph.draw("svg")))
    assert expected <= set(mermaid_texts(graph.draw()))
    assert not re.search(r"<b>|&|\\|`|\*|%%|\b_|_\b", graph.draw())


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.stem)
def test_every_example_can_be_drawn(path, pygraphviz):
    graph = graphop.load(path)
    assert {name.rpartition(".")[2] for name in graph.to_networkx()} <= set(svg_texts(graph.draw("svg")))


def test_the_readmes_picture_is_current(chain, pygraphviz):
    assert sorted(svg_texts((ROOT / "docs/markov_chain.svg").read_text())) == sorted(svg_texts(chain.draw("svg")))


def test_a_notebook_shows_svg(chain, pygraphviz):
    assert chain._repr_mimebundle_(include=None, exclude=None) == {"image/svg+xml": chain.draw("svg")}
    huge = build("y0: int32", "\n".join(f"y{place + 1}: y{place} + 1" for place in range(300)), "y300")
    assert huge._repr_mimebundle_() == {}


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        ("ModuleNotFoundError('no such module')", "pip install pygraphviz"),
        ("ImportError('libX11.so.6: cannot open')", "libX11.so.6.*install that library"),
    ],
)
def test_without_graphviz_a_notebook_shows_mermaid(chain, monkeypatch, tmp_path, failure, advice):
    (tmp_path / "pygraphviz.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "pygraphviz", raising=False)
    assert chain._repr_mimebundle_() == {"text/markdown": f"```mermaid\n{chain.draw()}```"}
    with pytest.raises(graphop.GraphopError, match=advice):
        chain.draw("svg")


def test_an_unknown_format_is_refused(chain):
    with pytest.raises(graphop.InputError, match="did you mean mermaid"):
        chain.draw("mermaids")


def test_a_run_imports_no_other_framework_and_nothing_for_pictures_or_maps():
    script = "import graphop, sys; graphop.load('histogram.yaml')([[0.]], [1, 2]); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "examples", text=True).split()
    unwanted = "torch jax tensorflow pandas dask tqdm pygraphviz graphop.drawing.outline graphop.api.mapping"
    assert not set(imported) & set(unwanted.split())
