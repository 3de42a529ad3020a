"""`graphop import --bind`."""

from pathlib import Path

import numpy as np
import pytest

import graphop
from graphop import ops
from graphop.testing import check_kernel

INDEX, ANY = "TensorType::IndexNumberType()", "TensorType::ALL()"


def op(name, inputs, *clauses, outputs="y"):
    ports = [f"INPUT({port}, {ANY})" for port in inputs.split()] + [
        f"OUTPUT({port}, {ANY})" for port in outputs.split()
    ]
    return ".".join([f"REG_OP({name})", *ports, *clauses, f"OP_END_FACTORY_REG({name})\n"])


MATMUL = op("MatMul", "x1 x2", f"OPTIONAL_INPUT(bias, {ANY})", *(f"ATTR(transpose_x{n}, Bool, false)" for n in (1, 2)))


@pytest.fixture
def bind(cli, write):
    def bind(*declarations, options=("--bind",)):
        assert cli("import", write("ops.h", "".join(declarations)), "-o", "out", *options).status == 0
        return graphop.Library("out")

    return bind


def test_bound_ops_run_under_their_own_names(bind):
    ge = bind(
        op("StatelessMultinomial", "logits num_samples seed", "ATTR(output_dtype, Type, DT_INT64)"),
        op("StatelessRandomUniformInt", "shape seed minval maxval"),
        op("SparseToDense", "indices output_shape values default_value", "ATTR(validate_indices, Bool, true)"),
        op("Bincount", "array size weights", outputs="bins"),
        op("Multinomial", "logits num_samples", "ATTR(dtype, Type, DT_INT64)", "ATTR(seed, Int, 0)"),
        op("TopK", "x k", "ATTR(largest, Bool, true)", outputs="values indices"),
        op("Cast", "x", "REQUIRED_ATTR(dst_type, Int)"),
        op("TransposeD", "x", "REQUIRED_ATTR(perm, ListInt)"),
        op("SelectV2", "condition then else"),
    ).ops
    logits, same = np.float32([[0, 1, 2]]), np.testing.assert_array_equal
    drawn = ge.StatelessMultinomial(output_dtype="int32")(logits=logits, num_samples=20, seed=[1, 2])
    same(drawn, ops.StatelessMultinomial(output_dtype="int32")(logits, 20, [1, 2]), strict=True)
    same(ge.StatelessRandomUniformInt()([9], [1, 2], 0, 99), ops.StatelessRandomUniformInt()([9], [1, 2], 0, 99))
    same(ge.SparseToDense()(indices=[[1]], output_shape=[3], values=[5], default_value=1), [1, 5, 1])
    same(ge.Bincount()(array=[0, 2, 2], size=3, weights=np.float32([])), [1, 0, 2])
    same(ge.Multinomial(seed=7)(logits, 20), ops.Multinomial(seed=7)(logits, 20))
    same(ge.TopK()(x=[1, 3, 2], k=2).indices, [1, 2])
    same(ge.Cast(dst_type=9)([1.5]), np.int64([1]), strict=True)
    same(ge.TransposeD(perm=[1, 0])(logits), logits.T)
    same(ge.SelectV2()([True, False], then=1, else_=2), [1, 2])


def test_what_a_built_in_cannot_honour_is_refused(bind):
    ge = bind(op("Exp", "x", "ATTR(base, Float, -1)"), MATMUL).ops
    assert ge.Exp()(0.0) == 1
    for call in (lambda: ge.Exp(base=2)(1.0), lambda: ge.MatMul()([[1.0]], [[1.0]], [1.0])):
        with pytest.raises(graphop.InputError) as caught:
            call()
        assert caught.value.code == "supported_call"


@pytest.mark.parametrize(
    "declaration",
    [
        op("Exp", "x", "ATTR(unheard_of, Int, 0)"),
        op("Exp", "x other"),
        op("Exp", "x", outputs="y z"),
        op("Exp", "x").replace(ANY, INDEX),
        op("Sub", "right left"),
        op("Cumsum", "x axis", "ATTR(reverse, Int, 0)"),
        op("Poisson", "x", "ATTR(seed, Int, 0)"),
    ],
)
def test_what_does_not_provably_match_stays_unbound(bind, declaration):
    (spec,) = bind(declaration).specs.own.values()
    assert spec.body is None


def test_a_binding_follows_its_header_but_a_body_of_ones_own_stays(bind):
    bind(op("Exp", "x"), op("Log", "x"))
    Path("out/Exp.yaml").write_text(Path("out/Exp.yaml").read_text() + "version: 2\n")
    Path("out/Log.yaml").write_text(Path("out/Log.yaml").read_text().replace("graphop.Log(x)", "x"))
    bind(op("Exp", "x"), op("Log", "x"), options=["--check"])
    library = bind(op("Exp", "x", "ATTR(base, Float, -1)"), op("Log", "x"), options=[])
    assert (list(library.specs["Exp"].require), library.ops.Log()(5.0)) == (["supported_call"], 5)
    spec = bind(op("Exp", "x", "ATTR(unheard_of, Int, 0)"), op("Log", "x")).specs["Exp"]
    assert (spec.version, spec.body, spec.require) == (2, None, {})


def test_a_kernel_is_tested_against_the_bound_body(bind):
    library = bind(MATMUL)
    with pytest.raises(AssertionError, match="transpose_x1: true"):
        check_kernel(
            "MatMul", lambda x1, x2, bias, **attrs: ops.MatMul(transpose_b=attrs["transpose_x2"])(x1, x2), library
        )
