"""`a if c else b`: what only the untaken side needs is not run, and what several need is run once."""

import itertools

import numpy as np
import pytest
from graph_text import assert_is, build, load_error, run_error

import graphop

X = np.array([3, -1, 4, -1, 5], np.float64)
both_ways = pytest.mark.parametrize("optimize", [True, False])


@pytest.mark.parametrize(
    ("expression", "dtype", "if_true", "if_false"),
    [
        ("x[0] if c else x[1]", "float64", 3, -1),
        ("x[0] if c else 0.1", "float64", 3, 0.1),
        ("x[0] * (0.1 if c else n)", "float64", 3 * 0.1, 15),
        ("1 if c else 2", "int32", 1, 2),
        ("1 if c else 2.5", "float32", 1, 2.5),
        ("2**40 if c else 0", "int64", 2**40, 0),
        ("false if c else true", "bool", False, True),
        ("[1, 2] if c else [n]", "int32", [1, 2], [5]),
        ("(x[x > 0] if c else x[:2]) * 2", "float64", [6, 8, 10], [6, -2]),
        ("(x[:1] if x[0] > 9 else x[1:3]) if c else x[3:] if n == 5 else x", "float64", [-1, 4], [-1, 5]),
        ("x[9] if n > 9 else x[0] if c else x[1]", "float64", 3, -1),
        ("int64(6) // (n - 5) if n != 5 else 7", "int64", 7, 7),
        ("6 // (n - 5) if n != 5 else 7", "int32", 7, 7),
        ("float64([1, 2])[:, None][5, 0] if 1 > 2 else x[0]", "float64", 3, 3),
    ],
)
def test_results(expression, dtype, if_true, if_false):
    graph = build("x: float64[n]\nc: bool", f'y: "{expression}"', "y")
    assert_is(graph(X, True)["y"], dtype, if_true)
    assert_is(graph(X, False)["y"], dtype, if_false)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x if x > 0 else -x", "must be one bool; use SelectV2"),
        ("x if n else -x", "must be one bool"),
        ("x if c else float32(x)", "one side is float64 and the other float32"),
        ("x if c else 0", r"one side has shape \[n\] and the other \[\]"),
        ("n if c else x[[0.5]]", "must hold integers"),
        ("int32(n) if c else 0.5", "cannot be int32"),
    ],
)
def test_errors_at_load(expression, message):
    with pytest.raises(graphop.GraphError, match=message):
        build("x: float64[n]\nc: bool", f'y: "{expression}"', "y")


def test_a_size_that_both_sides_share_stays_symbolic():
    error = load_error("x: float32[3]\nc: bool", "y: (x if c else -x) + [1, 2]", "y")
    assert error.diagnostics[0].code == "shape_mismatch"


@pytest.fixture
def counted(tmp_path):
    """A library whose op Count notes each of its calls."""
    (tmp_path / "Count.yaml").write_text("op: Count\nstateful: true\ninputs: {x: float64}\noutputs: {y: float64}")
    library, calls = graphop.Library(tmp_path), []
    library.kernel("Count")(lambda x: calls.append(float(x)) or x)
    return library, calls


@both_ways
@pytest.mark.parametrize(
    ("nodes", "needed", "value"),
    [
        ("y: z if a else 0", "a", "z * a"),
        ("y: z + 1 if a else z - 1", "True", "z + 2 * a - 1"),
        ("y: (z if b else 1) if a else 0", "a and b", "(z if b else 1) * a"),
        ("y: (z if a else 0) + (z if b else 0)", "a or b", "z * (a + b)"),
        ("w: z * 2\ny: (w if a else 0) + (z if b else 0) + (w if b else 0)", "a or b", "z * (2 * a + 3 * b)"),
        ("w: z if a else 0\ny: w + z if b else 0", "b", "(z * a + z) * b"),
        ("y: (1 if z > 0 else 2) if a else z if b else 0", "a or b", "1 if a else z * b"),
        ("l: {repeat: 3, carry: {s: x}, next: {s: s + z if a else s}}\ny: l.s", "a", "2 + 3 * z * a"),
        ("l: {repeat: 3, carry: {s: x}, nodes: {dead: z}, next: {s: s}}\ny: l.s", "False", "2"),
        ("l: {repeat: 3, carry: {s: x}, next: {s: s + z}}\ny: l.s if a else 0", "a", "(2 + 3 * z) * a"),
        (
            "l: {repeat: 3, index: t, carry: {s: x}, nodes: {w: z * 2}, next: {s: s + w if t > 0 and a else s}}\n"
            "y: l.s + (z if b else 0)",
            "a or b",
            "2 + 4 * z * a + z * b",
        ),
    ],
)
def test_a_named_node_runs_once_if_it_is_needed(counted, optimize, nodes, needed, value):
    library, calls = counted
    graph = build("x: float64\na: bool\nb: bool", f"z: Count(x * x) + 1\n{nodes}", library=library, optimize=optimize)
    for a, b in itertools.product([True, False], repeat=2):
        calls.clear()
        assert graph(2, a, b)["y"] == eval(value, {"a": a, "b": b, "z": 5})
        assert calls == [4] * eval(needed, {"a": a, "b": b})


@both_ways
def test_only_the_taken_side_raises(optimize):
    nodes = "far: x[k]\nwide: x + Fill([k], float64(1))\ny: (far if a else 0) + (far + Sum(wide) if b else 0)"
    graph = build("x: float64[n]\nk: int32\na: bool\nb: bool", nodes, optimize=optimize)
    assert graph(X, 9, False, False)["y"] == 0
    assert graph(X, 2, True, False)["y"] == 4
    assert "node far" in str(run_error(graph, x=X, k=9, a=True, b=False))
    assert "node wide" in str(run_error(graph, x=X, k=2, a=True, b=True))


def test_a_long_chain_of_shared_nodes_is_planned_once():
    nodes = "\n".join(f"s{k + 1}: (s{k} if a else 1) + (s{k} if b else 1)" for k in range(300))
    graph = build("s0: float64\na: bool\nb: bool", nodes, "s300")
    assert [graph(1, a, b)["s300"] for a, b in [(True, True), (True, False), (False, False)]] == [2.0**300, 301, 2]


@both_ways
def test_in_a_loop(optimize):
    collatz = """
l:
  repeat: 1000
  carry: {k: start}
  nodes: {half: k // 2, more: 3 * k + 1}
  next: {k: half if k % 2 == 0 else more}
  collect: {seen: k}
  until: k == 1
"""
    graph = build("start: int64", collatz, "l.seen", optimize=optimize)
    profile = graph.profile({"start": 27})
    assert (len(profile.results["l.seen"]), profile.results["l.seen"].max()) == (111, 9232)
    assert any(region.is_loop and region.has_run for region in profile.regions) == optimize


@both_ways
def test_sides_of_different_sizes_in_a_loop(optimize):
    loop = "l: {repeat: 4, index: t, nodes: {part: 'x[:2] if t % 2 == 0 else x * 2'}, collect: {total: Sum(part)}}"
    assert build("x: float64[n]", loop, "l.total", optimize=optimize)(X)["l.total"].tolist() == [2, 20, 2, 20]


def test_a_scalar_from_outside_does_not_unfuse_a_loop():
    nodes = "r: Sqrt(x)\nstep: r * 2\nl: {repeat: 9, index: t, carry: {s: x}, next: {s: s + step if t > 5 else s}}"
    profile = build("x: float64", nodes, "l.s").profile({"x": 4})
    assert profile.results["l.s"] == 16
    assert any(region.is_loop and region.has_run for region in profile.regions)


def test_a_side_may_view_a_value_from_outside_the_loop():
    loop = "l: {repeat: 3, index: t, carry: {s: 'x[:, None] * x'}, next: {s: 's - x[:, None] if t > 0 else s'}}"
    np.testing.assert_array_equal(build("x: float64[n]", loop, "l.s")(X)["l.s"], X[:, None] * (X - 2))


def test_a_draw_is_the_same_whichever_sides_read_it():
    plain = build("", "z: Normal(size=4)", "z")(seed=3)["z"]
    graph = build("a: bool\nb: bool", "z: Normal(size=4)\np: z if a else [0]\nq: z if b else [0]", "p, q")
    assert graph(True, True, seed=3)["p"].tolist() == graph(False, True, seed=3)["q"].tolist() == plain.tolist()


def test_the_two_sides_may_share_a_seed():
    graph = build("c: bool\nseed: int64[2]", "a: Normal(seed=seed)\nb: Uniform(seed=seed)\ny: a if c else b")
    assert graph(False, 1)["y"] == graphop.ops.Uniform()(seed=1)


def test_in_a_body(tmp_path):
    (tmp_path / "Unit.yaml").write_text(
        "op: Unit\ninputs:\n  x: float64[n]\noutputs:\n  y: float64[n]\n"
        "body:\n  scaled: x / float64(12 // int32(Sum(x)))\n  y: scaled if Sum(x) != 0 else x"
    )
    unit = graphop.Library(tmp_path).ops.Unit()
    assert (unit([2.0, 4]).tolist(), unit([1.0, -1]).tolist()) == ([1, 2], [1, -1])
