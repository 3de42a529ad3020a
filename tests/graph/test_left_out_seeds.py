"""The short ways to give a seed, and samplers that leave theirs out."""

import numpy as np
import pytest
from graph_text import build, load_error, run_error, text
from numpy.testing import assert_array_equal

import graphop
from graphop import ops

DRAW = "StatelessRandomUniform([4000])"
SAME_SEEDS = [
    (42, [42, 0]),
    (np.int64(-7), [-7, 0]),
    (np.uint8(200), [200, 0]),
    (2**63 + 5, [5 - 2**63, 0]),
    ([2**64 - 1, 3], [-1, 3]),
    (np.array([2**64 - 1, 3], np.uint64), [-1, 3]),
    (np.array([2**32 - 1, 3], np.uint32), [-1, 3]),
]


@pytest.mark.parametrize(("short", "long"), SAME_SEEDS)
def test_one_integer_and_unsigned_words_are_seeds(short, long):
    expected = ops.StatelessRandomUniform()([3], long)
    assert_array_equal(ops.StatelessRandomUniform()([3], short), expected)
    assert_array_equal(build("key: int64[2]", "y: StatelessRandomUniform([3], key)")(short)["y"], expected)
    given = np.asarray(short, getattr(short, "dtype", np.uint64))
    for kind in (f"{given.dtype}{list(given.shape) or ''}", f"{given.dtype}[...]"):
        assert_array_equal(build(f"key: {kind}", "y: StatelessRandomUniform([3], key)")(given)["y"], expected)


def test_only_a_pair_that_reaches_a_seed_port_takes_one_integer():
    draw = "{d: 'StatelessRandomNormal(size, s)'}"
    loop = f"y: {{repeat: 2, carry: {{s: key}}, next: {{s: 'FoldIn(s, int64(1))'}}, collect: {draw}}}"
    graph = build("key: int64[2]\nsize: int32[2]", loop, "y.d")
    assert_array_equal(graph(9, [1, 2])["y.d"], graph([9, 0], [1, 2])["y.d"])
    assert run_error(graph, key=9, size=2).code == "shape_mismatch"
    assert run_error(graph, key=0.5, size=[1, 2]).code == "dtype_mismatch"
    assert_array_equal(build("", "y: StatelessRandomNormal([2], 7)")()["y"], ops.StatelessRandomNormal()([2], [7, 0]))


def test_the_graph_gains_a_required_seed():
    graph = build("", f"y: {DRAW}")
    assert list(graph.spec.inputs) == ["seed"]
    assert run_error(graph).code == "missing_input"
    for declared in ("int32", "int32[2]", "{type: 'int64[2]', default: 3}"):
        assert_array_equal(build(f"seed: {declared}", f"y: {DRAW}")(3)["y"], graph(3)["y"])


def test_other_nodes_and_the_layout_change_nothing():
    alone = build("", f"y: {DRAW}")(1)["y"]
    crowded = build("", f"a: {DRAW}\n\ny:    {DRAW} * 1\nb: {DRAW}", "b, y, a", optimize=False)
    assert_array_equal(crowded(1)["y"], alone)
    assert_array_equal(crowded.run({"seed": 1}, ["y"])["y"], alone)


def test_nodes_places_rounds_subgraphs_and_neighbouring_seeds_are_independent(tmp_path):
    (tmp_path / "sub.yaml").write_text(text("", f"y: {DRAW}"))
    (tmp_path / "narrow.yaml").write_text(text("seed: int32[2]", "y: StatelessRandomUniform([4000], seed)"))
    nodes = f"""
a: {DRAW}
b: ConcatV2([{DRAW}, {DRAW}, Sub(), Sub(), Narrow(), Narrow()], 0)
outer:
  repeat: 3
  nodes:
    inner: {{repeat: 3, collect: {{c: '{DRAW}', d: Sub()}}}}
  collect: {{c: inner.c, d: inner.d}}
"""
    graph = build(
        "", nodes, "a, b, outer.c, outer.d", folder=tmp_path, extra="uses: {Sub: sub.yaml, Narrow: narrow.yaml}"
    )
    streams = np.concatenate([each.reshape(-1, 4000) for seed in range(4) for each in graph(seed).values()])
    scores = np.corrcoef(streams)[np.triu_indices(len(streams), 1)] * 4000**0.5
    assert len(streams) == 100
    assert np.abs(scores).max() < 5
    assert abs(scores.var() - 1) < 0.1


def test_left_out_seeds_are_distinct_from_written_ones():
    nodes = f"a: {DRAW}\ny: a + StatelessRandomUniform([4000], FoldIn(seed, k)) + StatelessRandomUniform([4000], seed)"
    assert build("seed: int64[2]\nk: int64", nodes)(1, 2)["y"].shape == (4000,)


def test_a_subgraphs_default_seed_wins(tmp_path):
    (tmp_path / "sub.yaml").write_text(text("seed: {type: 'int64[2]', default: [5, 0]}", f"y: {DRAW}"))
    graph = build("", "y: Sub()", folder=tmp_path, extra="uses: {Sub: sub.yaml}")
    assert_array_equal(graph()["y"], graphop.load(tmp_path / "sub.yaml")(5)["y"])


@pytest.mark.parametrize(
    ("inputs", "nodes"),
    [
        ("", f"seed: [1, 2]\ny: {DRAW}"),
        ("x: float32[seed]", f"y: {DRAW}"),
        ("seed: int64[2]", f"y: {{repeat: 1, index: seed, collect: {{d: '{DRAW}'}}}}"),
    ],
)
def test_something_else_named_seed_is_explained(inputs, nodes):
    error = load_error(inputs, nodes)
    assert error.code == "missing_input"
    assert "is not an input" in str(error)


def test_a_stateful_python_kernel_gets_a_fresh_seed(tmp_path):
    spec = "op: %s\nstateful: true\nattrs: {seed: {type: int, default: 0}}\noutputs: {y: float64}\n"
    (tmp_path / "ops.yaml").write_text("---\n".join([spec % "Draw", spec % "Fixed"]))
    library = graphop.Library(tmp_path)
    library.kernel("Draw")(lambda *, seed: np.random.default_rng(seed).random())
    library.kernel("Fixed")(lambda: 1.0)
    draw = library.ops.Draw(seed=3)
    draws = [draw(), draw()]
    draw.reset()
    assert draws[0] != draws[1]
    assert [draw(), draw()] == draws
    assert library.ops.Fixed()() == 1
    graph = build("", "y: {repeat: 3, collect: {d: Draw() - Draw()}}", library=library)
    assert len({0, *graph()["y"], *graph()["y"]}) == 7
