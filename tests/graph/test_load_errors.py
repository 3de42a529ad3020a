"""What is refused at load, and where the error points."""

import pytest
from graph_text import load_error, text

import graphop


@pytest.mark.parametrize(
    ("node", "code", "column", "says"),
    [
        ("GatherV3(x, 0)", "unknown_op", 6, "did you mean GatherV2?"),
        ("Neg(xx)", "unknown_name", 10, "did you mean x?"),
        ("Sum(x, axes=0)", "unknown_input", 13, "did you mean axis?"),
        ("Sum(x, 0, true)", "too_many_inputs", 6, "keep_dims"),
        ("Sum(x, axis=2)", "bad_axis", 6, "out of range"),
        ("Sum(x, keep_dims=1)", "bad_attr", 6, "bool"),
        ("Sum(x, keep_dims=n > 1)", "bad_expression", 13, "Sum: keep_dims: `n > 1` is not a literal"),
        ("Sum(x, same_seed=1)", "bad_attr", 6, "true or false"),
        ("{op: Sum, inputs: {input: x, keep_dims: true}}", "unknown_input", 11, "put it under `attrs`"),
        ("Sub(x)", "missing_input", 6, "y"),
        ("x + i", "dtype_mismatch", 6, "i is int32, but x is float32"),
        ("1 + i * 0.5", "dtype_mismatch", 10, "Cast"),
        ("i / 2", "dtype_not_allowed", 6, "//"),
        ("i + 2**31", "value_out_of_range", 6, "does not fit int32"),
        ("x + [1, 2]", "shape_mismatch", 6, "[n, 3] and [2]"),
        ("Fill([2, -1], 0)", "", 6, "negative"),
        ("TopKV2(x, 1) + 1", "ambiguous_output", 6, "TopKV2.values or TopKV2.indices"),
        ("TopKV2(x, 1).index", "unknown_output", 6, "did you mean indices?"),
        ("[x, x]", "shape_mismatch", 6, "ConcatV2"),
        ("x[1.5:]", "bad_slice", 6, "one integer"),
        ("x.sum()", "bad_expression", 6, "cannot use"),
        ("y + 1", "cycle", 3, "y -> y"),
        ("{op: Neg, atrs: {}, inputs: [x]}", "unknown_key", 16, "did you mean attrs?"),
        ("{op: Neg, inputs: {x: Sum(x, axis=0)}}", "yaml_syntax", 35, "quote"),
        ("{file: table.npy}", "unreadable_file", 13, "folder"),
    ],
)
def test_one_mistake_gives_one_finding(node, code, column, says):
    [finding] = load_error("x: float32[n, 3]\ni: int32", f"y: {node}").diagnostics
    assert finding.code == (code or finding.code)
    assert (finding.location.line, finding.location.column) == (6, column)
    assert says in str(finding)


def test_a_dtype_and_a_shape_fault_are_both_reported():
    error = load_error("a: float32[2]\nb: int64[3]", "y: AddV2(a, b)")
    assert sorted(finding.code for finding in error.diagnostics) == ["dtype_mismatch", "shape_mismatch"]


def test_findings_of_every_stage_come_together_and_unused_nodes_count():
    error = load_error("x: float32[2]", "a: Nope(x)\nb: a + 1\nunused: x + [1, 2, 3]\ny: x + z")
    assert [finding.code for finding in error.diagnostics] == ["unknown_op", "shape_mismatch", "unknown_name"]


def test_a_cycle_or_a_wrong_keyword_hides_no_other_finding():
    error = load_error("x: float32[2]", "a: a + 1\nb: x + [1, 2, 3]\ny: Sum(a, axes=0, keepdims=true)")
    assert [finding.code for finding in error.diagnostics] == ["cycle", "shape_mismatch", *["unknown_input"] * 2]


def test_a_cycle_is_reported_with_its_path():
    assert "a -> b -> y -> a" in str(load_error("x: int32", "a: b + x\nb: Neg(y)\ny: a"))


@pytest.mark.parametrize(
    ("parts", "code"),
    [
        (("x: float32[2]", "y: x", "y: int32[2]"), "dtype_mismatch"),
        (("x: float32[2]", "y: x", "y: float32[3]"), "shape_mismatch"),
        (("x: float32[n]", "y: x", "y: float32[m]"), "unbound_dimension"),
        (("x: float32[n]", "y: x", "z"), "unknown_name"),
        (("x: float32[n]", "n: x\ny: x"), "duplicate_name"),
        (("x: flaot32", "y: x"), "unknown_dtype"),
        (("x: {type: int32, default: 0.5}", "y: x"), "bad_default"),
        (("x: {type: 'int32[2]', default: 1}", "y: x"), "bad_default"),
        (("x: int32", "y: x\ny: x"), "duplicate_key"),
    ],
)
def test_wrong_signatures(parts, code):
    assert [finding.code for finding in load_error(*parts).diagnostics] == [code]


def test_graphs_that_use_each_other(tmp_path):
    for name, other in ("a", "b"), ("b", "a"):
        (tmp_path / f"{name}.yaml").write_text(text("x: int32", "y: Other(x)", extra=f"uses: {{Other: {other}.yaml}}"))
    with pytest.raises(graphop.GraphError, match=r"a\.yaml -> b\.yaml -> a\.yaml"):
        graphop.load(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    ("expression", "hint"),
    [
        ("Where(x > 0, x, x)", "SelectV2"),
        ("np.where(x > 0, x, x)", "did you mean SelectV2?"),
        ("ArgMax(x, axis=0)", "did you mean dimension?"),
        ("Sum(x, keepdims=true)", "did you mean keep_dims?"),
        ("np.exp(x)", "did you mean Exp?"),
        ("Gather(x, 0)", "did you mean GatherV2?"),
        ("Sofmax(x)", "did you mean Softmax?"),
        ("Median", "call it, as in Median(x)"),
        ("np.median(x)", "did you mean Median?"),
        ("x.mean(0)", "did you mean Mean?"),
        ("len(x)", "write x.shape[0]"),
        ("np.dot(x, x)", "write a @ b"),
        ("x[np.newaxis]", "write None"),
        ("x.ndim", "only .T and .shape"),
        ("x > 0 & x < 1", "brackets"),
        ("np.euler_gamma", ""),
        ("Kurtosis(x)", ""),
        ("np.linalg.eigh(x)", ""),
    ],
)
def test_a_hint_is_right_or_absent(expression, hint):
    [finding] = load_error("x: float32[n]", f"y: {expression}").diagnostics
    assert hint in finding.fix if hint else not finding.fix


@pytest.mark.parametrize("shape", ["n", "n, n", "n, n, n"])
def test_a_dtype_error_in_a_product_names_the_users_values(shape):
    error = load_error(f"b: float64[{shape}]\na: int32[n]", "y: b @ a")
    assert "a is int32, but b is float64" in str(error)
