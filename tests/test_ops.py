"""Op classes: how they are called, how arguments get their dtypes, and what errors say."""

import inspect

import numpy as np
import pytest
from graph_text import assert_is

import graphop
from graphop import ops

LOGITS = [[0.0, 1.0, 2.0, 3.0], [3.0, 2.0, 1.0, 0.0]]


def error_of(call, *args, **kwargs):
    with pytest.raises(graphop.InputError) as caught:
        call(*args, **kwargs)
    return caught.value


def test_inputs_go_by_position_or_name():
    sample = ops.StatelessMultinomial(output_dtype="int32")
    expected = [[3, 3, 2, 3, 3], [0, 1, 0, 1, 1]]
    assert_is(sample(LOGITS, 5, [1, 2]), "int32", expected)
    assert_is(sample(LOGITS, seed=np.array([1, 2]), num_samples=np.int64(5)), "int32", expected)


def test_several_outputs_are_a_named_tuple():
    top = ops.TopKV2()([1.0, 3.0, 2.0], k=2)
    assert (top._fields, top.values.tolist(), top.indices.tolist()) == (("values", "indices"), [3, 2], [1, 2])


def test_signatures_come_from_the_spec():
    assert str(inspect.signature(ops.StatelessRandomUniformInt)) == "(*, unbiased=True)"
    assert str(inspect.signature(ops.Bincount())) == "(arr, size, weights=None)"
    assert "weights" in ops.Bincount.__doc__
    assert repr(ops.Sum(keep_dims=True)) == "Sum(keep_dims=True)"


@pytest.mark.parametrize(
    ("left", "right", "dtype"),
    [
        (1, 2, "int32"),
        (1, 2**40, "int64"),
        ([1, 2], [[2**40]], "int64"),
        (1, 0.5, "float32"),
        (np.int8(1), 2, "int8"),
        (np.float64(1), 0.1, "float64"),
        (np.float16(1), [1, 2], "float16"),
        (np.uint64(1), 2**63, "uint64"),
        (np.complex64(1), 2, "complex64"),
    ],
)
def test_a_literal_takes_the_other_dtype_or_the_default(left, right, dtype):
    assert_is(ops.AddV2()(left, right), dtype, (np.array(left, dtype) + np.array(right, dtype)).tolist())


def test_an_integer_literal_for_a_float_port_is_float32():
    for spec in graphop.Library().specs.values():
        for port in spec.inputs.values():
            if "float32" in port.dtypes and "int32" not in port.dtypes:
                assert port.dtypes[0] == "float32", f"{spec.name}.{port.name}"


@pytest.mark.parametrize(
    ("left", "right", "code"),
    [
        (np.int8(1), 128, "value_out_of_range"),
        (np.uint8(1), [-1] * 50, "value_out_of_range"),
        (np.float32(1), 1e39, "value_out_of_range"),
        (np.float16(1), 70000, "value_out_of_range"),
        (1, 2**70, "value_out_of_range"),
        (np.int32(1), 0.5, "dtype_mismatch"),
        (np.int32(1), True, "dtype_mismatch"),
        (np.int32(1), np.int64(1), "dtype_mismatch"),
        ([1, 2], [1, 2, 3], "shape_mismatch"),
        ([[1], [1, 2]], 1, "bad_array"),
        ("1", 1, "bad_array"),
    ],
)
def test_nothing_wraps_or_truncates_even_once_a_plan_exists(left, right, code):
    add = ops.AddV2()
    if isinstance(left, np.generic):
        add(left, 1), add(left, [1] * 50)
    assert error_of(add, left, right).code == code


def test_errors_name_the_port_the_value_and_the_fix():
    assert "Cast" in str(error_of(ops.Mul(), np.arange(3), 0.5))
    assert "did you mean seed?" in str(error_of(ops.StatelessMultinomial(), LOGITS, 1, sead=[1, 2]))
    assert "seed has shape [3], but must be" in str(error_of(ops.StatelessMultinomial(), LOGITS, 1, [1, 2, 3]))
    assert "minval is 3, maxval is 3" in str(error_of(ops.StatelessRandomUniformInt(), [2], [1, 2], 3, 3))
    assert "indices[1, 0] is 7" in str(error_of(ops.GatherV2(), [1, 2], [[0], [7]]))
    assert "did you mean keep_dims?" in str(error_of(ops.Sum, keepdims=True))
    with pytest.raises(graphop.GraphopError, match=r"did you mean GatherV2\?"):
        ops.GatherV3  # noqa: B018
    assert not hasattr(ops, "Nothing")


@pytest.mark.parametrize(
    ("call", "code"),
    [
        (lambda: ops.Neg()(), "missing_input"),
        (lambda: ops.Neg()(1, 2), "too_many_inputs"),
        (lambda: ops.Neg()(1, x=2), "duplicate_input"),
        (lambda: ops.Neg(1), "misplaced_input"),
        (lambda: ops.Cast(), "missing_attr"),
        (lambda: ops.Cast(DstT="float33"), "unknown_dtype"),
        (lambda: ops.Sum(keep_dims=1), "bad_attr"),
        (lambda: ops.Sum()(1.0, keep_dims=True), "unknown_input"),
        (lambda: ops.ConcatV2()(np.ones(3), 0), "bad_array"),
        (lambda: ops.Fill()([2**40, 2**40], 0), "allocation_limit"),
        (lambda: ops.Fill()([2**45], 0), "allocation_limit"),
    ],
)
def test_wrong_calls(call, code):
    assert error_of(call).code == code


def test_one_instance_follows_changing_ranks_and_axes():
    total, x = ops.Sum(), np.arange(24).reshape(2, 3, 4)
    for _ in range(2):
        for axis in (0, 1, -1, [0, 2], [1], None):
            assert total(x, axis).tolist() == x.sum(tuple(axis) if isinstance(axis, list) else axis).tolist()
        assert total(x[0], 1).tolist() == x[0].sum(1).tolist()
        assert error_of(total, x, 3).code == "bad_axis"


@pytest.mark.parametrize("size", [4, 100_000])
def test_results_share_no_memory(size):
    x = np.arange(size)
    first, second = (ops.Reshape()(x, [2, -1]) for _ in range(2))
    third, fourth = (ops.Neg()(x) for _ in range(2))
    assert not any(np.shares_memory(*pair) for pair in [(first, x), (first, second), (third, fourth)])
    assert first.flags.writeable and third.flags.writeable


def test_stateful_instances_share_plans_but_no_state():
    first, other, twin = (ops.Multinomial(seed=seed, seed2=49) for seed in (7, 8, 7))
    assert first(LOGITS, 5).tolist() == [[3, 3, 3, 1, 3], [0, 0, 2, 2, 0]]
    assert other(LOGITS, 5).tolist() != [[3, 3, 3, 1, 3], [0, 0, 2, 2, 0]]
    assert first(LOGITS, 5).tolist() == [[3, 3, 3, 3, 3], [3, 0, 0, 0, 2]]
    del first
    assert twin(LOGITS, 5).tolist() == [[3, 3, 3, 1, 3], [0, 0, 2, 2, 0]]
