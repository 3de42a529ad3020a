"""`check_kernel` finds planted bugs, and passes right kernels that compute in another way."""

import subprocess
import sys

import numpy as np
import pytest
import yaml
from hypothesis import given, settings

import graphop
from graphop.spec.literals import tensor_of
from graphop.testing import check_kernel, valid_calls


def wide(x):
    return x.astype(np.float32) if x.dtype.itemsize == 2 and x.dtype.kind not in "iu" else x


def bincount(arr, size, weights, bug=None):
    arr = arr.ravel().astype(np.int64)
    dtype = np.int64 if weights is None else weights.dtype
    weights = np.ones(arr.size, dtype) if weights is None or not weights.size else weights.ravel()
    if bug == "clips":
        arr = np.minimum(arr, max(int(size) - 1, 0))
    if bug == "drops the tail":
        arr, weights = (x[: x.size // 1024 * 1024 or None] for x in (arr, weights))
    if bug == "drops negative weights":
        weights = np.maximum(weights, 0)
    kept = arr < size
    totals = np.zeros(
        size, {"adds in float32": np.float32, "adds in float64": np.float64}.get(bug, wide(weights).dtype)
    )
    if bug == "overwrites":
        totals[arr[kept]] += weights[kept]
    elif bug == "counts in 8 bits" and (weights == 1).all():
        totals += np.bincount(arr[kept], minlength=size).astype(np.uint8)
    else:
        np.add.at(totals, arr[kept][::-1], weights[kept][::-1])
    return totals.astype(dtype)


def segment_sum(data, segment_ids, num_segments, bug=None):
    ids = segment_ids.ravel()
    rows = data.reshape(ids.size, *data.shape[segment_ids.ndim :])
    rows = rows if bug == "adds in 16 bits" else wide(rows)
    totals = np.zeros((num_segments, *rows.shape[1:]), rows.dtype)
    order = np.random.default_rng(0).permutation(ids.size)
    order = order if bug == "wraps negative ids" else order[ids[order] >= 0]
    np.add.at(totals, ids[order], rows[order])
    return totals.astype(data.dtype)


def softmax(logits, bug=None):
    x = wide(logits)
    powers = np.exp(x if bug == "does not shift" else x - x.max(-1, keepdims=True, initial=-np.inf))
    counted = powers[..., :-1] if bug == "misses lane 17" and x.shape[-1] % 16 == 1 and x.shape[-1] > 1 else powers
    return (powers / counted[..., ::-1].sum(-1, keepdims=True)).astype(logits.dtype)


def arg_max(input, dimension, *, output_type, bug=None):
    x = input.astype(np.float32) if bug == "compares in float32" else input
    if bug == "takes the last of a tie":
        return np.asarray(x.shape[dimension] - 1 - np.flip(x, dimension).argmax(dimension), output_type)
    return np.asarray(x.argmax(dimension), "int64" if bug == "ignores output_type" else output_type)


def cumsum(x, axis, *, exclusive, reverse, bug=None):
    flip = (
        (lambda a: np.flip(a, axis))
        if reverse and (bug != "ignores two flags together" or not exclusive)
        else np.asarray
    )
    terms = np.moveaxis(flip(wide(x)), axis, 0)
    totals = np.cumsum(terms, 0, terms.dtype)
    if bug == "restarts each block":
        totals[4096:] = np.cumsum(terms[4096:], 0, terms.dtype)
    if exclusive:
        totals = np.concatenate([np.zeros_like(totals[:1]), totals[:-1]])
    return flip(np.moveaxis(totals, 0, axis)).astype(x.dtype)


def matmul(a, b, *, transpose_a, transpose_b, bug=None):
    left, right = wide(a.T if transpose_a else a), wide(b.T if transpose_b else b)
    if bug == "skips a square's transpose" and b.shape[0] == b.shape[1]:
        right = wide(b)
    return (left[:, ::-1] @ right[::-1]).astype(a.dtype)


def floor_mod(x, y, bug=None):
    return (np.fmod if bug == "truncates" else np.mod)(wide(x), wide(y)).astype(x.dtype)


def rounded(x, bug=None):
    return (np.floor(wide(x) + 0.5) if bug == "rounds halves up" else np.round(wide(x))).astype(x.dtype)


def tanh(x, bug=None):
    return (np.tanh(wide(x)) * (1 + 3e-4 * (bug == "is a little off"))).astype(x.dtype)


def top_k(input, k, *, sorted, index_type, bug=None):
    if bug == "negates":
        order = np.argsort(-wide(input), -1, "stable")
    else:
        order = input.shape[-1] - 1 - np.argsort(wide(input)[..., ::-1], -1, "stable")[..., ::-1]
    return np.take_along_axis(input, order[..., :k], -1), order[..., :k].astype(index_type)


KERNELS = {
    "Bincount": bincount,
    "UnsortedSegmentSum": segment_sum,
    "Softmax": softmax,
    "ArgMax": arg_max,
    "Cumsum": cumsum,
    "MatMul": matmul,
    "FloorMod": floor_mod,
    "Round": rounded,
    "Tanh": tanh,
    "TopKV2": top_k,
}
BUGS = {
    "Bincount": [
        *("clips", "drops the tail", "drops negative weights", "overwrites"),
        *("adds in float32", "adds in float64", "counts in 8 bits"),
    ],
    "UnsortedSegmentSum": ["adds in 16 bits", "wraps negative ids"],
    "Softmax": ["does not shift", "misses lane 17"],
    "ArgMax": ["takes the last of a tie", "compares in float32", "ignores output_type"],
    "Cumsum": ["ignores two flags together", "restarts each block"],
    "MatMul": ["skips a square's transpose"],
    "FloorMod": ["truncates"],
    "Round": ["rounds halves up"],
    "Tanh": ["is a little off"],
    "TopKV2": ["negates"],
}


def smallest_failure(name, kernel, library=None):
    with pytest.raises(AssertionError) as caught:
        check_kernel(name, kernel, library)
    (example,) = yaml.safe_load(str(caught.value).partition("\n")[2])
    return example


@pytest.mark.parametrize(("name", "bug"), [(name, bug) for name, bugs in BUGS.items() for bug in bugs])
def test_a_planted_bug_is_found(name, bug):
    example = smallest_failure(name, lambda *inputs, **attrs: KERNELS[name](*inputs, **attrs, bug=bug))
    op = getattr(graphop.ops, name)
    inputs = {key: tensor_of(value) for key, value in example["given"].items() if key in op.spec.inputs}
    results = op(**{key: value for key, value in example["given"].items() if key not in inputs})(**inputs)
    for result, written in zip(results if name == "TopKV2" else [results], example["expect"].values(), strict=True):
        np.testing.assert_array_equal(wide(result), wide(tensor_of(written)))
    needed = {"drops the tail": 1025, "counts in 8 bits": 256, "misses lane 17": 17, "restarts each block": 4098}
    assert max(each.size for each in inputs.values()) <= needed.get(bug, 300 if bug == "adds in 16 bits" else 4)


@pytest.mark.parametrize("name", KERNELS)
def test_a_right_kernel_passes(name):
    check_kernel(name, KERNELS[name], calls=100)


def test_calls_look_like_real_work():
    calls = []
    settings(max_examples=150)(given(valid_calls(graphop.ops.Cumsum))(lambda call: calls.append(call)))()
    spec, arrays = graphop.ops.Cumsum.spec, [call.inputs[0] for call in calls]
    assert {array.dtype.name for array in arrays} == set(spec.inputs["x"].dtypes)
    assert len({tuple(call.attrs.values()) for call in calls}) == 4
    assert sum(array.size > 1000 for array in arrays) > 20
    assert {size % 16 for array in arrays for size in array.shape if size > 16} >= {15, 0, 1}


SWISH = """
op: Swish
types: {T: [float32, float64]}
inputs:
  x: T[*dims]
attrs: {beta: {type: float, default: 1}}
outputs:
  y: T[*dims]
require: {positive: beta > 0}
body:
  y: x * Sigmoid(beta * x)
"""


def library_of(text, folder):
    (folder / "op.yaml").write_text(text)
    return graphop.Library(folder)


def test_a_body_is_the_reference_even_where_there_is_a_kernel(tmp_path):
    library = library_of(SWISH, tmp_path)
    check_kernel("Swish", lambda x, *, beta: x / (1 + np.exp(-beta * x)), library, calls=100)
    ignores_beta = library.kernel("Swish")(lambda x, *, beta: x / (1 + np.exp(-x)))
    assert "beta" in smallest_failure("Swish", ignores_beta, library)["given"]


def test_the_ops_tolerance_counts(tmp_path):
    def rough(x, *, beta):
        return x / (1 + np.exp(-beta * x)) * 1.001

    check_kernel("Swish", rough, library_of(SWISH + "tolerance: 0.002", tmp_path), calls=30)
    example = smallest_failure("Swish", rough, library_of(SWISH + "tolerance: {float32: 0.002}", tmp_path))
    assert example["given"]["x"]["dtype"] == "float64"


def test_a_spec_from_a_header_is_held_to_the_built_in_of_its_name(tmp_path):
    ports = "inputs:\n  array: int32[...]\n  size: int32[...]\n  weights: float32[...]\noutputs:\n  bins: float32[...]"
    library = library_of(f"op: Bincount\n{ports}", tmp_path)
    check_kernel("Bincount", bincount, library, calls=30)
    example = smallest_failure("Bincount", lambda *inputs: bincount(*inputs, bug="overwrites"), library)
    assert list(example["given"]) == ["array", "size", "weights"]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (SWISH.partition("body")[0], "no_reference"),
        (SWISH + "stateful: true", "no_reference"),
        (SWISH.replace("float32, float64", "string").replace(" * Sigmoid(beta * x)", ""), "no_valid_calls"),
    ],
)
def test_what_cannot_be_tested_does_not_pass(tmp_path, text, code):
    with pytest.raises(graphop.SpecError) as caught:
        check_kernel("Swish", lambda x, *, beta: x, library_of(text, tmp_path))
    assert caught.value.code == code


def test_the_module_is_imported_when_it_is_first_named():
    code = "import sys, graphop; assert 'hypothesis' not in sys.modules; print(graphop.testing.check_kernel.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "check_kernel\n"
