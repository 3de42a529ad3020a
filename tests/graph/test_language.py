"""What graphs can say, and how they are run."""

import numpy as np
import pytest
from graph_text import assert_is, build, run_error, text

import graphop

X = np.array([[1, 2, 3], [4, 5, 6]], np.float32)


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    ("expression", "dtype", "expected"),
    [
        ("-x * 2 + 1", "float32", (1 - 2 * X).tolist()),
        ("x[1] ** 2 // 4 % 5", "float32", [4, 1, 4]),
        ("Sum(x > 2 and not x == 6 or x < 2 and true, axis=0)", "", "dtype_not_allowed"),
        ("(x > 2 and not x == 6)[1]", "bool", [True, True, False]),
        ("TopKV2(x, 1).indices", "int32", [[2], [2]]),
        ("Mean(x, keep_dims=true)", "float32", [[3.5]]),
        ("x[0] * (1 / rows)", "float32", [0.5, 1, 1.5]),
        ("rows * columns + 1", "int32", 7),
        ("rows * 2**40", "int64", 2**41),
        ("rows * 0.25", "float32", 0.5),
        ("rows < columns", "bool", True),
        ("rows / 4", "float32", 0.5),
        ("Fill([rows / 2], 0)", "", "dtype_not_allowed"),
        ("float64(3) * 4**-0.5 * rows**-1", "float64", 0.75),
        ("float64(1) * rows**0.5", "float64", 2**0.5),
        ("k + 2**rows", "int64", 7),
        ("k + -[[1], [rows]] * [1, 2]", "int64", [[2, 1], [1, -1]]),
        ("1.0 // 0", "float32", float("inf")),
        ("float64(1) * 2**64", "float64", 2.0**64),
        ("2**64", "", "value_out_of_range"),
        ("2**200", "", "value_out_of_range"),
        ("k * 2**-1", "", "dtype_mismatch"),
        ("-[1, 2] + [1, 2, 3]", "", "shape_mismatch"),
        ("[rows, columns - 4]", "int32", [2, -1]),
        ("[[k, 1], [rows, 2]]", "int64", [[3, 1], [2, 2]]),
        ("[Sum(x), 1, inf]", "float32", [21, 1, float("inf")]),
        ("float64([0.1, 2])", "float64", [0.1, 2]),
        ("float32(k) / 2", "float32", 1.5),
        ("Reshape(x, [k, rows])", "float32", X.reshape(3, 2).tolist()),
        ("Reshape(x, ConcatV2([Shape(x), [1]], 0))", "float32", X[..., None].tolist()),
        ("Sum(x, axis=k - 2) + 1", "float32", [7, 16]),
        ("'[Sum(Sum(x, axis=k - 3)), 2]'", "float32", [21, 2]),
        ("Squeeze(Sum(x, 1, keep_dims=true))", "float32", [6, 15]),
        ("ConcatV2([[1, 2], [3, 4]], 0)", "int32", [1, 2, 3, 4]),
        ("ConcatV2([[1, 2], [3]], 0)", "int32", [1, 2, 3]),
        ("{op: Sum, inputs: {input: x, axis: 0}, attrs: {keep_dims: true}}", "float32", [[5, 7, 9]]),
        ("{op: Sub, inputs: [k, 1]}", "int64", 2),
        ("x", "float32", X.tolist()),
    ],
)
def test_expressions(expression, dtype, expected, optimize):
    def run():
        return build("x: float32[rows, columns]\nk: int64", f"y: {expression}", optimize=optimize)(x=X, k=3)["y"]

    if dtype:
        assert_is(run(), dtype, expected)
    else:
        with pytest.raises(graphop.GraphError) as caught:
            run()
        assert caught.value.code == expected


def test_nodes_come_in_any_order_and_outputs_may_rename():
    graph = build("x: int32", "c: b + 1\nb: x * 2", "total: {from: c, type: int32}\nb:\nx: int32")
    assert {name: value.item() for name, value in graph(x=3).items()} == {"total": 7, "b": 6, "x": 3}


def test_inputs_are_converted_if_they_fit():
    graph = build("x: float32[n]\nk: int32[n]", "y: x", "y, k")
    for count in (2, 100):
        results = graph(x=np.full(count, 0.5), k=np.arange(count))
        assert_is(results["y"], "float32", [0.5] * count)
        assert_is(results["k"], "int32", list(range(count)))
        assert run_error(graph, x=np.ones(count), k=np.full(count, 2**31)).code == "value_out_of_range"
        assert run_error(graph, x=np.full(count, 1e300), k=np.arange(count)).code == "value_out_of_range"
        assert run_error(graph, x=np.ones(count), k=np.ones(count)).code == "dtype_not_allowed"
    assert "k has shape [3], but must be int32[n], where n is 2 (from x)" in str(
        run_error(graph, x=[1, 2], k=[1, 2, 3])
    )
    assert run_error(graph, x=[1]).code == "missing_input"
    assert "did you mean" in str(run_error(graph, x=[1], k=[1], kk=1))


def test_defaults_alternatives_and_type_variables():
    inputs = "x: T[*batch, n]\nscale: {type: 'T[n] | T', default: 2}"
    graph = build(inputs, "y: Reshape(Sum(x * scale, axis=-1), batch)", "y: T[*batch]", "types: {T: [int64, float64]}")
    assert_is(graph(x=np.ones((2, 3)))["y"], "float64", [6, 6])
    assert_is(graph(x=np.arange(3), scale=[1, 1, 5])["y"], "int64", 11)
    assert run_error(graph, x=np.ones(3), scale=[1, 1]).code == "shape_mismatch"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [("Sum(x) * (1 / n)", 1.5), ("Sum(x) * -1e300", -3e300), ("Sum([x[0], 0.1, 1 / n])", 1.6), ("0.1", 0.1)],
)
def test_literals_wait_for_a_type_variable(expression, expected):
    graph = build("x: T[n]", f"y: {expression}", "y: T", "types: {T: [float32, float64]}")
    assert_is(graph(x=np.array([1.0, 2.0]))["y"], "float64", expected)


@pytest.mark.parametrize("port", ["T", "T[...]", "int64[...]"])
def test_lists_nest_around_values_of_unknown_dtype_or_rank(port):
    graph = build(f"x: {port}\nz: T", "y: '[[x, 1], [2, 3]]'", extra="types: {T: [int32, int64]}")
    assert_is(graph(np.int64(5), 0)["y"], "int64", [[5, 1], [2, 3]])
    assert run_error(graph, x=[5], z=0).code == "shape_mismatch"


def test_a_run_may_ask_for_any_node_and_needs_only_its_inputs():
    graph = build("x: float32[n]\ni: int32", "top: TopKV2(x, 1)\nbad: x[i]\ny: top.values + bad")
    assert list(graph.run({"x": [1, 5]}, outputs=["top.indices", "x", "n"])) == ["top.indices", "x", "n"]
    assert graph.run({"x": [1, 5], "i": 9}, outputs=["top"])["top.values"] == 5
    with pytest.raises(graphop.InputError, match=r"did you mean top\?"):
        graph.run({"x": [1]}, outputs=["tops"])


def test_what_load_cannot_prove_is_checked_on_every_run():
    graph = build("a: float32[n]\nb: float32[m]", "y: a + b", "y: float32[n]")
    assert_is(graph(a=[1, 2], b=[1])["y"], "float32", [2, 3])
    assert str(run_error(graph, a=[1, 2], b=[1, 2, 3])).startswith(
        "<graph>:6:6: node y (AddV2): the shapes [2] and [3]"
    )
    assert "y has shape [3], but must be float32[n]" in str(run_error(graph, a=[1], b=[1, 2, 3]))
    assert run_error(build("a: int32[n]", "y: 6 // n"), a=[]).code == "bad_arithmetic"


def test_results_are_the_callers_own():
    x = np.ones(1000, np.float32)
    graph = build("x: float32[n]", "c: Fill([1000], 1.0)\ny: x + 1\nz: Reshape(y, [-1])\nw: y", "x, c, y, z, w")
    arrays = [x, *graph(x=x).values(), *graph(x=x).values()]
    assert not any(np.shares_memory(one, other) for place, one in enumerate(arrays) for other in arrays[:place])


def test_a_long_chain_of_sizes_needs_no_recursion():
    nodes = [f"a{k + 1}: ConcatV2([a{k}, x], 0)\nn{k + 1}: n{k} + n0" for k in range(1200)]
    results = build("x: int32[n0]\na0: int32[m]", "\n".join(nodes), "a1200, n1200")(x=[7], a0=[])
    assert (results["a1200"].tolist(), results["n1200"]) == ([7] * 1200, 1201)


def test_stateful_nodes_keep_their_state_in_the_graph():
    graph = build("i: int32", "y: Multinomial([[0., 1., 2., 3.], [3., 2., 1., 0.]], 5, seed=7, seed2=49)[i]")
    assert graph(i=0)["y"].tolist() == [3, 3, 3, 1, 3]
    run_error(graph, i=2)
    assert graph.run({"i": 1}, outputs=["y"])["y"].tolist() == [3, 0, 0, 0, 2]
    graph.reset()
    assert graph(i=1)["y"].tolist() == [0, 0, 2, 2, 0]


def test_subgraphs_and_constant_files(tmp_path):
    (tmp_path / "parts").mkdir()
    np.save(tmp_path / "parts/table.npy", np.array([10, 20, 30]))
    inputs = "i: int64[n]\nshift: {type: int64, default: 1}"
    (tmp_path / "parts/look.yaml").write_text(text(inputs, "table: {file: table.npy}\ny: table[i] + shift", "y, n"))
    nodes = "a: Look(i)\nb: Look(Squeeze(ExpandDims(i, 0)), shift=a.n)\ny: a.y + b.y"
    (tmp_path / "main.yaml").write_text(text("i: int32[_]", nodes, extra="uses: {Look: parts/look.yaml}"))
    graph = graphop.load(tmp_path / "main.yaml")
    assert_is(graph(i=[2, 0])["y"], "int64", [63, 23])
    assert "look.yaml:7:6: node a.y (GatherV2): indices[0] is 3" in str(run_error(graph, i=[3, 0]))
    assert "i has shape [], but must be int64[n]" in str(run_error(graph, i=[1]))


def test_a_profile_has_every_node():
    profile = build("x: float32[n]", "a: x + 1\ny: Sum(a)").profile({"x": np.zeros(100_000)})
    assert profile.results["y"] == 100_000
    assert (profile.nodes["y"].ops, profile.nodes["y"].fused, profile.nodes["y"].runs) == (["Sum"], ["a"], 1)
    assert "with a fused in" in str(profile)


def test_a_dtype_attr_may_name_a_type_variable():
    nodes = "y: x + Cast(k, DstT=T)\nnoise: StatelessRandomUniform([1], [1, 2], dtype=T)"
    graph = build("x: T[n]\nk: int32", nodes, "y, noise", "types: {T: [float32, float64, int32]}")
    for dtype in ("float32", "float64"):
        results = graph(x=np.ones(1, dtype), k=2)
        assert_is(results["y"], dtype, [3])
        assert results["noise"].dtype == dtype
    assert run_error(graph, x=np.ones(1, np.int32), k=2).code == "bad_attr"


def test_a_power_of_a_dimension_does_not_wrap():
    graph = build("x: int32[n]", "y: 2 ** n")
    assert_is(graph(x=[0] * 5)["y"], "int32", 32)
    assert_is(graph(x=[0] * 40)["y"], "int64", 2**40)
    assert run_error(graph, x=[0] * 70).code == "value_out_of_range"
