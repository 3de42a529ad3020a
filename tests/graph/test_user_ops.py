"""Users' ops in graphs: optional and dynamic ports, and dtypes that only a kernel can tell."""

import numpy as np
import pytest
from graph_text import assert_is, build, load_error, run_error

import graphop

SPECS = """
op: Widen
types: {Wide: {dtypes: [float32, float64], open: true}}
inputs: {x: "float32[*dims]"}
outputs: {y: "Wide[*dims]"}
---
op: Total
inputs: {first: float32, rest: {type: float32, optional: true, dynamic: true}}
outputs: {y: float32}
require: {few: len(rest) < 3}
---
op: First
inputs: {all: {type: "float32[n]", dynamic: true}}
outputs: {y: "float32[n]"}
---
op: Zeros
inputs: {x: "float32[n + 1, n]", axis: int32}
outputs: {y: "float32[shape(x)[axis], 2 * axis or n]"}
require: {bad_axis: 0 <= axis < 2}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("specs")
    (folder / "ops.yaml").write_text(SPECS)
    library = graphop.Library(folder)
    library.kernel("Widen")(lambda x: x.astype(np.float64))
    library.kernel("Total")(lambda first, rest: first + sum(rest))
    library.kernel("Zeros")(lambda x, axis: np.zeros((x.shape[axis], 2 * axis or x.shape[1]), x.dtype))
    return library


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("Widen(x) * -0.1", [-0.1, -0.2]),
        ("Widen(x) * (1 / n) + n", [2.5, 3]),
        ("'[Widen(x[0]), 0.1, n * 0.1]'", [1, 0.1, 0.2]),
        ("'[[Widen(x[0]), 0.1], [n, 3]]'", [[1, 0.1], [2, 3]]),
        ("{repeat: 1, carry: {c: Widen(1)}, next: {c: 0.1}}", 0.1),
    ],
)
def test_literals_take_the_dtype_that_a_kernel_chooses(library, expression, expected):
    assert_is(build("x: float32[n]", f"y: {expression}", library=library)([1, 2])["y"], "float64", expected)


def test_a_carry_that_a_kernel_retypes_is_an_error(library):
    graph = build("x: float32", "y: {repeat: 1, carry: {c: x}, next: {c: Widen(c)}}", library=library)
    assert "became float64" in str(run_error(graph, x=1))


def test_a_dynamic_input_that_is_left_out_is_empty(library):
    assert build("", "y: Total(1) + Total(1, [2, 3])", library=library)()["y"] == 7
    assert load_error("", "y: Total(1, [2, 3, 4])", library=library).code == "few"
    assert load_error("", "y: First([])", library=library).code == "unbound_dimension"


def test_shapes_follow_the_values_of_inputs_and_conditions_come_first(library):
    graph, x = build("x: float32[_, _]\naxis: int32", "y: -Zeros(x, axis)", library=library), np.ones((4, 3))
    assert [graph(x, axis)["y"].shape for axis in (0, 1)] == [(4, 3), (3, 2)]
    assert run_error(graph, x=x, axis=2).code == "bad_axis"
    assert run_error(graph, x=x.T, axis=0).code == "shape_mismatch"
