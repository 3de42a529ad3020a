import itertools

import numpy as np
import pytest
from graph_text import build
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, basic_indices
from oracles.shape import encode_index

import graphop
from graphop import ops
from graphop.spec.checking import Check
from graphop.spec.symbols import Value


@pytest.mark.parametrize(
    ("op", "arguments"),
    [("Reshape", [[6]]), ("ExpandDims", [0]), ("Squeeze", []), ("Transpose", [[0]]), ("Slice", [[0], [-1]])],
)
def test_results_do_not_share_the_inputs_memory(op, arguments):
    x = np.arange(6)
    y = getattr(ops, op)()(x, *arguments)
    assert y.ravel().tolist() == x.tolist()
    assert not np.shares_memory(x, y)


@pytest.mark.parametrize(
    ("dims", "shape", "expected"), [((0, 3), [-1, 3], (0, 3)), ((0, 3, 2), [0, -1], (0, 6)), ((0,), [-1], (0,))]
)
def test_reshape_works_out_a_size_for_an_empty_tensor(dims, shape, expected):
    assert ops.Reshape()(np.zeros(dims), shape).shape == expected


def test_one_squeeze_instance_follows_the_sizes():
    squeeze = ops.Squeeze()
    assert [squeeze(np.zeros(dims)).shape for dims in [(1, 3), (3, 1), (1, 1), (2, 3)]] == [(3,), (3,), (), (2, 3)]


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64, np.complex128])
@pytest.mark.parametrize("dims", [(16, 16, 1), (17, 3, 79), (2, 300, 70), (5, 4, 1100), (3, 2, 9000)])
def test_every_transposition(dims, dtype):
    x = np.random.default_rng(0).integers(256, size=dims).astype(dtype)
    for perm in itertools.permutations(range(3)):
        np.testing.assert_array_equal(ops.Transpose()(x, list(perm)), x.transpose(perm))


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.int64])
@pytest.mark.parametrize("shape", [(130, 3), (259, 4), (9001, 5), (300, 12)])
def test_parts_of_many_short_rows(shape, dtype, libraries):
    x = np.random.default_rng(0).integers(256, size=shape).astype(dtype)
    for library in libraries:
        for key in np.s_[:, 1], np.s_[:, -2:], np.s_[:, ::-1], np.s_[::2, ::2], np.s_[1::2, 2::-2], np.s_[::-1, :2]:
            bounds, masks = encode_index(key)
            np.testing.assert_array_equal(library.ops.StridedSlice(**masks)(x, *bounds), x[key])
        np.testing.assert_array_equal(library.ops.Tile()(x, [2, 3]), np.tile(x, [2, 3]))


def test_transpose_at_the_highest_rank():
    x = np.arange(2**12).reshape([2] * 12 + [1] * 52)
    assert ops.Transpose()(x, np.arange(64)[::-1]).tobytes() == x.T.copy().tobytes()


def index_with_op(x, index):
    bounds, masks = encode_index(index if isinstance(index, tuple) else (index,))
    return ops.StridedSlice(**masks)(x, *bounds)


@settings(max_examples=150)
@given(st.data(), array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5))
def test_strided_slices_are_numpys(data, shape):
    x, index = np.arange(np.prod(shape)).reshape(shape), data.draw(basic_indices(shape, allow_newaxis=True))
    np.testing.assert_array_equal(index_with_op(x, index), x[index], strict=True)


def test_every_slice_of_a_short_vector():
    bounds = [None, -(2**63), *range(-4, 5), 2**63 - 1]
    for n, *cut in itertools.product([0, 3], bounds, bounds, [-(2**63), -2, -1, 1, 2, 2**63 - 1]):
        assert index_with_op(np.arange(n), slice(*cut)).tolist() == list(range(n))[slice(*cut)]


def test_sizes_stay_symbolic_through_a_slice():
    after, before = "StridedSlice(x, [1], [0], [1], end_mask=1)", "StridedSlice(x, [0], [-1], [1])"
    graph = build("x: int32[n, 3]", f"y: {after} - {before}")
    for n in range(4):
        x = np.arange(3 * n, dtype=np.int32).reshape(n, 3) ** 2
        np.testing.assert_array_equal(graph(x)["y"], np.diff(x, axis=0))
    with pytest.raises(graphop.GraphError, match="index 3 is out of range for axis 1, of size 3"):
        build(
            "x: int32[n, 3]", f"y: StridedSlice({after}, [0, 3], [0, 0], [1, 1], ellipsis_mask=1, shrink_axis_mask=2)"
        )


@pytest.mark.parametrize("declared", ["[n, 2]", "[...]"])
def test_a_counted_list_is_picked_from_or_passed_on(declared):
    nodes = "parts: Unpack(x, num=2, axis=1)\nagain: Pack(parts)\ny: ConcatV2(Split(1, again, num_split=3), 0)"
    x = np.arange(6, dtype=np.int32).reshape(3, 2)
    found = build(f"x: int32{declared}", f"{nodes}\nlast: parts[-1]", "y, last")(x)
    assert (found["y"].ravel().tolist(), found["last"].tolist()) == ([0, 1, 2, 3, 4, 5], [1, 3, 5])
    with pytest.raises(graphop.GraphError, match="has 2 tensors, so none at 2"):
        build(f"x: int32{declared}", "y: Unpack(x, num=2, axis=1)[2]")


def test_a_split_whose_axis_only_the_run_knows():
    graph = build("x: int32[2, 2]\nk: int32", "y: Split(Abs(k), x, num_split=2)[1]")
    assert [graph([[1, 2], [3, 4]], k)["y"].tolist() for k in (0, -1)] == [[[3, 4]], [[2], [4]]]


def test_nothing_unpacks_to_an_empty_list():
    assert ops.Unpack(num=0)(np.zeros((0, 3))) == []


def test_runs_of_every_short_length_are_sliced_and_joined():
    x = np.random.default_rng(0).integers(256, size=(9, 80), dtype=np.uint8)
    for cut in range(81):
        parts = [ops.Slice()(x, [0, 0], [-1, cut]), ops.Slice()(x, [0, cut], [-1, -1])]
        np.testing.assert_array_equal(parts[0], x[:, :cut])
        np.testing.assert_array_equal(ops.ConcatV2()(parts, 1), x)


@pytest.mark.parametrize(("limit", "delta", "count"), [(1, 0.01, 100), (0.3, 0.1, 3), (1, 0.1, 10), (0, 1, 0)])
def test_a_float32_range_is_counted_in_float32(limit, delta, count):
    assert len(ops.Range()(np.float32(0), limit, delta)) == count


def test_an_integer_range_is_exact_at_the_ends_of_its_dtype():
    assert ops.Range()(-(2**31), 2**31 - 1, 2**31 - 1).tolist() == [-(2**31), -1, 2**31 - 2]
    assert ops.Range()(np.int64(2**63 - 3), 2**63 - 1, 1).tolist() == [2**63 - 3, 2**63 - 2]


@pytest.mark.parametrize(
    ("op", "arguments"),
    [
        ("Range", [0, 5, 0]),
        ("Range", [0.0, np.inf, 1.0]),
        ("Range", [0.0, 1.0, np.nan]),
        ("Range", [0.0, 1e30, 1e-30]),
        ("Range", [np.int64(-(2**63)), 2**63 - 1, 1]),
        ("Fill", [[2**40], 0]),
        ("Fill", [[0, 2**62, 2**62], 0]),
        ("Reshape", [[1, 2], [-2, -1]]),
        ("Reshape", [np.zeros(0), [2**32, 2**32]]),
        ("Reshape", [[1], [1] * 65]),
        ("Reshape", [[1, 2], [0, -1]]),
        ("ExpandDims", [np.zeros([1] * 64), 0]),
        ("ExpandDims", [[1], -(2**63)]),
        ("Transpose", [[[1]], [0, 0]]),
        ("Slice", [[1, 2], [1], [2**63 - 1]]),
        ("Slice", [[1, 2], [0, 0], [1, 1]]),
        ("ConcatV2", [[], 0]),
        ("ConcatV2", [[np.zeros(2), np.zeros((2, 1))], 0]),
        ("ConcatV2", [[np.zeros(2), np.zeros(2, np.float32)], 0]),
        ("StridedSlice", [[1, 2], [0, 0], [1, 1], [1, 1]]),
        ("Pack", [[]]),
        ("Tile", [[1, 2], [2**62]]),
        ("Tile", [[1, 2], [1, 1]]),
        ("BroadcastTo", [[[1]], [1]]),
        ("Pad", [[1], [[2**63 - 1, 2**63 - 1]]]),
        ("Roll", [1, 1, 0]),
        ("Roll", [[1], [1, 1], 0]),
        ("Shape", [np.zeros((0, 2**31))]),
    ],
)
def test_bad_calls_are_refused(op, arguments):
    with pytest.raises(graphop.InputError):
        getattr(ops, op)()(*arguments)


def test_a_python_kernel_is_held_to_its_count(tmp_path):
    spec = "{op: Twice, inputs: {x: int32}, attrs: {n: int}, outputs: {y: {type: int32, dynamic: true, count: n}}}"
    (tmp_path / "Twice.yaml").write_text(spec)
    library = graphop.Library(tmp_path)
    library.kernel("Twice")(lambda x, *, n: [x, x])
    assert build("x: int32", "y: Pack(Twice(x, n=2))", library=library)(7)["y"].tolist() == [7, 7]
    with pytest.raises(graphop.SpecError, match="y has 2 arrays, but n is 3"):
        library.ops.Twice(n=3)(7)


@pytest.mark.parametrize(
    ("op", "attrs", "others", "count"),
    [
        ("StridedSlice", {"ellipsis_mask": 1, "shrink_axis_mask": 2}, [[0, 1], [0, 0], [1, 1]], 2),
        ("StridedSlice", {"end_mask": 3}, [[0, 1], [0, 0], [1, 1]], 1),
        ("StridedSlice", {"begin_mask": 1, "end_mask": 1}, [[0], [0], [-1]], 0),
        ("StridedSlice", {"new_axis_mask": 1}, [[0], [0], [1]], 0),
        ("Slice", {}, [[0, 0, 0], [-1, 1, -1]], 1),
        ("Transpose", {}, [[-3, 2, 1]], 1),
        ("Tile", {}, [[1, 1, 2]], 2),
        ("Pad", {}, [[[0, 0], [0, 1], [0, 0]]], 1),
        ("Roll", {}, [[1, 1], [-1, 1]], 1),
        ("ReverseV2", {}, [[-1]], 2),
        ("ExpandDims", {}, [-2], 2),
        ("Unpack", {"num": 4, "axis": -1}, [], 2),
    ],
)
def test_leading_axes_that_are_left_alone_are_independent(op, attrs, others, count):
    instance = getattr(ops, op)(**attrs)
    values = [Value.of_rank("float32", 3), *(Value.of(np.array(each), "int64") for each in others)]
    check = Check(instance.spec, instance.attrs, dict(zip(instance.spec.inputs, values, strict=True)))
    assert check.independent_axes([check.output(instance.spec.outputs["y"])]) == count
