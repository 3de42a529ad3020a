"""Floats are rounded once, and only where something asks for it."""

import math

import numpy as np
import pytest
from graph_text import assert_is, build, load_error, run_error

from graphop import ops
from graphop.tools.cli.feeds import read_feeds

CLOSE = [1700000001.5, 1700000002.5]


def test_an_op_keeps_floats_whose_dtype_is_not_its_results():
    assert_is(ops.Cast(DstT="int64")([1700000001.0]), "int64", [1700000001])
    assert ops.ArgMax()(CLOSE, 0) == ops.ArgMax()(CLOSE * 50, 0) == ops.Less()(*CLOSE) == 1
    draws = ops.StatelessMultinomial()([[-1e8, -1e8 + 3]], 20_000, 1)
    assert abs(draws.mean() - 0.9526) < 0.01


def test_an_op_on_literals_alone_rounds_once():
    assert_is(ops.Sub()(CLOSE[1], CLOSE[0]), "float32", 1)
    assert_is(ops.Sub()(np.float32(CLOSE[1]), CLOSE[0]), "float32", 0)


@pytest.mark.parametrize(
    ("expression", "dtype", "expected"),
    [
        ("float64(Sqrt(2.0))", "float64", math.sqrt(2)),
        ("x[0] / Sqrt(2)", "float64", 1 / math.sqrt(2)),
        ("x[0] * Sqrt(n)", "float64", math.sqrt(3)),
        ("x[0] * Abs(-0.1) * 2 ** 0.5", "float64", 0.1 * math.sqrt(2)),
        ("x[0] * Sum([0.1, 0.2])", "float64", 0.1 + 0.2),
        ("float64(Mean([0.1, n]))", "float64", 3.1 / 2),
        ("x[:2] * Max([[0.1, 0.2], [0.3, 0.1]], 1)", "float64", [0.2, 0.3]),
        ("Sum([0.5, 0.25])", "float32", 0.75),
        ("Sum([1, 2])", "int32", 3),
        ("x[0] * [0.1, 0.2][-1]", "float64", 0.2),
        ("x[:2] * [[0.1, 0.2], [0.3, 0.4]][::-1, 0]", "float64", [0.3, 0.1]),
        ("float64([0.1 * n, 0.2][:1, None])", "float64", [[0.1 * 3]]),
        ("([0.5, 0.2][0])", "float32", 0.5),
        ("x[:2] * [[0.1, 0.2], [0.3, 0.4]].T[0]", "float64", [0.1, 0.3]),
        ("int64(n) + [1, -1][1]", "int64", 2),
        ("Sqrt(2)", "float32", float(np.sqrt(np.float32(2)))),
        ("Exp(100.)", "float32", math.inf),
        ("Sum(-Exp([100., 1.]) * 2)", "float32", -math.inf),
        ("Sum([Exp(100.), 1])", "float32", math.inf),
        ("Max(Exp([100., 1.]))", "float32", math.inf),
        ("int32(Sqrt(9.) + 0.5)", "int32", 3),
        ("int64(Ceil(n * 0.5))", "int64", 2),
        ("Abs(-3)", "int32", 3),
        ("Cast([1700000001.0], DstT=int64)", "int64", [1700000001]),
        (f"ArgMax({CLOSE}, 0)", "int64", 1),
        (f"Sum(float64({[0.1] * 2000} * 3) - 0.1 * 3)", "float64", 0),
    ],
    ids=lambda each: str(each)[:40],
)
def test_float_arithmetic_on_literals_gives_a_literal(expression, dtype, expected):
    assert_is(build("x: float64[n]", f"y: {expression}")([1, 1, 1])["y"], dtype, expected)


def test_a_generic_input_is_rounded_only_if_a_result_is():
    types = "types: {T: [float32, float64]}"
    assert build("x: T[n]", "y: ArgMax(x, 0)", extra=types)(CLOSE)["y"] == 1
    assert build("x: T[n]", "y: x * 2", extra=types)(CLOSE)["y"].dtype == "float32"
    assert build("x: T[n]\nz: float32", "y: x < z", extra=types)([1, 3], 2)["y"].tolist() == [True, False]


def test_so_is_a_literal_for_a_subgraph(tmp_path):
    for name, result in {"wide": "float64(x) * 2", "same": "x * 2"}.items():
        (tmp_path / f"{name}.yaml").write_text(
            f"types: {{T: [float32, float64]}}\ninputs: {{x: T}}\nnodes: {{y: {result}}}\noutputs: [y]"
        )
    uses = "uses: {Wide: wide.yaml, Same: same.yaml}"
    graph = build("n: int32[k]", "a: Wide(0.1)\nb: Same(0.1)\nc: Wide(1 / k)", "a, b, c", uses, folder=tmp_path)
    results = graph([0, 0, 0])
    assert [each.item() for each in results.values()] == [0.2, float(np.float32(0.2)), 2 / 3]


def test_default_float_is_for_literals_and_draws():
    nodes = """
third: 1. / 3
filled: Fill([1], 0.1)
root: Softmax([2])
draw: StatelessRandomNormal([1])
narrow: StatelessRandomNormal([1], dtype=float32) * 0.1
late: Sum([[0.1]], Abs(axis))
given: x
"""
    outputs = "third, filled, root, draw, narrow, late, given"
    graph = build("axis: int32\nx: T", nodes, outputs, extra="default_float: float64\ntypes: {T: [float32, float64]}")
    found = graph(axis=0, x=0.1, seed=1)
    assert [name for name, each in found.items() if each.dtype != "float64"] == ["narrow"]
    assert (found["third"], found["filled"][0], found["late"][0], found["given"]) == (1 / 3, 0.1, 0.1, 0.1)
    assert load_error("", "y: 1", extra="default_float: int32").code == "wrong_type"


def test_an_overflowing_literal_carry_gets_a_hint():
    fibonacci = "y: {repeat: 60, carry: {a: %s, b: %s}, next: {a: b, b: a + b}}"
    error = run_error(build("", fibonacci % (0, 1), "y.a"))
    assert error.code == "overflow"
    assert "the carry a is int32 as it starts from a literal, so write int64(0)" in str(error)
    assert build("", fibonacci % ("int64(0)", "int64(1)"), "y.a")()["y.a"] == 1548008755920


def test_a_dtype_error_names_the_users_values():
    error = str(load_error("a: float32\nb: int32", "x: b\ny: a\nz: y + x", "z"))
    assert "x is int32, but y is float32" in error
    assert "astype" not in error
    assert "b * 2 is int32, but a is float32" in str(load_error("a: float32\nb: int32", "y: AddV2(a, b * 2)"))


@pytest.mark.parametrize("size", ["k + 1", "Abs(-k) + 1", "Sum(Range(0, k + 1, 1))"])
def test_a_loop_of_no_rounds_collects_the_right_shape(size):
    graph = build("k: int32\nrounds: int32", f"y: {{repeat: rounds, collect: {{rows: 'Fill([{size}], 1.)'}}}}")
    assert [graph(2, rounds)["y"].shape for rounds in (0, 2)] == [(0, 3), (2, 3)]


def test_shape_keeps_sizes_symbolic():
    graph = build("x: float32[_]\nlike: int32[a, b]", "y: Reshape(x, Shape(like))")
    assert graph.to_networkx().nodes["y"]["shape"] == ("a", "b")
    assert graph(range(6), np.zeros((2, 3), np.int32))["y"].shape == (2, 3)


def test_whole_floats_in_json_are_integers(tmp_path):
    graph = build("i: int64[2]", "y: i")
    for written, expected in {"[7.0, 17]": [7, 17], "[7.5, 1]": None, "[9007199254740993.0, 1]": None}.items():
        (tmp_path / "feeds.json").write_text(f'{{"i": {written}}}')
        feeds = read_feeds(tmp_path / "feeds.json", graph.spec.inputs)
        assert (
            graph(**feeds)["y"].tolist() == expected if expected else run_error(graph, **feeds).code == "dtype_mismatch"
        )


@pytest.mark.parametrize(("dtype", "bits"), [("float16", 10), ("bfloat16", 7)])
def test_a_literal_that_the_run_computes_is_rounded_once_to_16_bits(dtype, bits):
    graph = build(f"x: {dtype}[n]", f"y: x + n * (1 + 2 ** -{bits + 1} + 2 ** -40)")
    assert_is(graph([0])["y"], dtype, [1 + 2**-bits])


def test_a_float32_beside_a_float64_suggests_the_default_float():
    assert "default_float: float64" in str(load_error("x: float64[n]", "y: x + Normal()"))
    assert "default_float" not in str(load_error("x: float64[n]", "y: x + Poisson()"))
    assert "default_float" not in str(load_error("x: float64[n]", "y: x + float32(x)", extra="default_float: float64"))


def test_pi_is_not_taken_for_a_typo():
    assert f"write {math.pi}" in str(load_error("i: float64", "y: i * pi"))
