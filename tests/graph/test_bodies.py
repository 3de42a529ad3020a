"""Ops that are written in graph language."""

import pickle

import numpy as np
import pytest
from graph_text import assert_is, build, load_error, run_error

import graphop
from graphop.tools.validation.report import validate

SPECS = """
op: Swish
types: {T: [float32, float64, float16]}
inputs: {x: "T[*dims]"}
attrs: {beta: {type: float, default: 1}}
let: {Wide: float32 if T == float16 else T}
outputs: {y: "T[*dims]"}
require: {beta_positive: beta > 0}
body:
  wide: Wide(x)
  y: T(wide * Sigmoid(beta * wide))
---
op: Average
types: {T: [float32, float64]}
inputs:
  x: T[*dims]
  axis: {type: int32, optional: true}
  weights: {type: "T[*dims]", optional: true}
attrs: {keep_dims: {type: bool, default: false}}
outputs: {y: "T[*reduced(dims, axis, keep_dims)]"}
body:
  total: Sum(x * weights, axis, keep_dims=keep_dims)
  y: Mean(x, axis, keep_dims=keep_dims) if weights == null else total / Sum(weights, axis, keep_dims=keep_dims)
---
op: Rows
inputs: {x: "float32[*dims]", parts: {type: "float32[_]", dynamic: true}}
outputs: {x: "float32[_, _]", joined: "float32[_]", first: "float32[_]"}
body:
  x: Reshape(x, [prod(dims[:-1]), dims[-1]])
  joined: ConcatV2(parts, 0) * ndim(x) * len(parts)
  first: parts[0]
---
op: Take
inputs: {table: "float32[n]", at: "int32[k]", times: int32}
outputs: {y: "float32[k]"}
body:
  doubling: {repeat: times, carry: {v: "table[at]"}, next: {v: v + v}}
  y: doubling.v
---
op: Neg
inputs: {x: float32}
outputs: {y: float32}
body: {y: graphop.Neg(x) - 1}
---
op: Gap
inputs: {n: int32, seed: "int64[2]"}
outputs: {y: "float32[n]"}
body:
  y: StatelessRandomNormal([n]) - StatelessRandomNormal([n])
---
op: Coin
stateful: true
outputs: {y: "int64[1, 64]"}
body: {y: "Multinomial([[0., 0.]], 64, seed=1)"}
"""


def library_of(folder, specs):
    (folder / "ops.yaml").write_text(specs)
    return graphop.Library(folder)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return library_of(tmp_path_factory.mktemp("specs"), SPECS)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_attrs_are_literals_and_type_variables_are_dtypes(library, dtype):
    x = np.array([-1, 0.5, 3], dtype)
    found = library.ops.Swish(beta=2)(x)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, x / (1 + np.exp(-2 * x.astype(float))), rtol=2 * np.finfo(dtype).eps)
    graph = build(f"x: {dtype}[...]", "y: Swish(x, beta=2)", library=library)
    assert graph(x)["y"].tolist() == pickle.loads(pickle.dumps(graph))(x)["y"].tolist() == found.tolist()


def test_a_choice_leaves_out_what_only_the_other_side_needs(library):
    x, average = np.array([[1, 2], [3, 6]], np.float64), library.ops.Average
    assert_is(average()(x), "float64", 3)
    assert_is(average(keep_dims=True)(x, 0), "float64", [[2, 4]])
    assert_is(average()(x, 1, [[1, 0], [1, 2]]), "float64", [1, 5])
    graph = build("x: float64[n, m]\naxis: int32", "y: Average(x, Abs(axis))", library=library)
    assert [graph(x, axis)["y"].tolist() for axis in (0, -1)] == [[2, 4], [1.5, 4.5]]


def test_dimensions_lists_and_an_output_with_an_inputs_name(library):
    x, joined, first = library.ops.Rows()(np.ones((2, 3, 4)), [[1], [2, 3]])
    assert (x.shape, joined.tolist(), first.tolist()) == ((6, 4), [6, 12, 18], [1])


def test_a_built_in_stays_within_reach(library):
    assert library.ops.Neg()(2) == -3
    assert build("", "y: Neg(2) + graphop.Neg(10.)", library=library)()["y"] == -13


def test_errors_name_the_op_that_was_called(library):
    assert_is(library.ops.Take()([1, 2], [1, 0], 3), "float32", [16, 8])
    with pytest.raises(graphop.InputError, match=r"^Take: .* is 5") as caught:
        library.ops.Take()([1, 2], [1, 5], 3)
    assert "Gather" not in str(caught.value)
    graph = build("at: int32[k]", "y: -Take([1, 2], at, 1)", library=library)
    assert "<graph>:5:7: node y (Take): " in str(run_error(graph, at=[7]))
    assert load_error("x: float32", "y: Swish(x, beta=0)", library=library).code == "beta_positive"


def test_inner_samplers_derive_their_seeds_from_the_ops(library):
    gap = library.ops.Gap()
    assert abs(gap(20_000, 5).var() - 2) < 0.1
    assert gap(3, 5).tolist() == gap(3, [5, 0]).tolist() != gap(3, 6).tolist()
    assert load_error("s: int64[2]", "y: Gap(3, s) + Gap(3, s)", library=library).code == "seed_reused"


def test_each_instance_of_a_stateful_body_has_its_own_stream(library):
    one, other = library.ops.Coin(), library.ops.Coin()
    first = one().tolist()
    assert one().tolist() != first == other().tolist()
    one.reset()
    assert one().tolist() == first


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("{z: x}", "missing_key"),
        ("{y: Exq(x)}", "unknown_op"),
        ("{y: x if flag else x}", "unknown_name"),
        ("{y: Bad(x)}", "cycle"),
        ("{y: int32(x)}", "dtype_mismatch"),
        ("{y: 'ExpandDims(x, 0)'}", "shape_mismatch"),
        ("{y: 'StatelessRandomNormal([n])'}", "missing_input"),
    ],
)
def test_a_faulty_body_is_found_by_validate_and_by_a_call(tmp_path, body, code):
    library = library_of(tmp_path, f"op: Bad\ninputs: {{x: 'float32[n]'}}\noutputs: {{y: 'float32[n]'}}\nbody: {body}")
    assert [finding.code for finding in validate([tmp_path]).findings] == [code]
    with pytest.raises(graphop.GraphopError, match=r"ops\.yaml:4") as caught:
        library.ops.Bad()([1.0])
    assert caught.value.code == code


def test_defaults_and_inner_faults_are_the_outer_ops(tmp_path):
    spec = """
op: Pick
inputs: {table: "float32[n]", at: {type: "int32[k]", default: [0, 1]}, scale: {type: float32, default: 2}}
outputs: {y: "float32[k]"}
raises: {index_out_of_range: "{found} is past the {n} entries"}
body: {y: "table[at] * scale"}
"""
    library = library_of(tmp_path, spec)
    assert library.ops.Pick()([1, 2, 3], None).tolist() == [2, 4]
    assert build("", "y: Pick([1, 2], scale=3)", library=library)()["y"].tolist() == [3, 6]
    with pytest.raises(graphop.InputError, match="Pick: 5 is past the 3 entries"):
        library.ops.Pick()([1, 2, 3], [5])
