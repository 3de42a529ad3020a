"""Arrays as they come give what a clean copy gives, for every op."""

import array
import zlib

import numpy as np
import pytest
from oracles import ORACLES, same_bits

import graphop
from graphop import ops


def strided(x):
    return np.stack([x, np.zeros_like(x)], -1)[..., 0]


def reversed_twice(x):
    return np.flip(np.flip(x).copy()) if x.ndim else x


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape)


def unaligned(x):
    return np.frombuffer(bytearray(b"." + x.tobytes()), x.dtype, offset=1).reshape(x.shape)


def barely_aligned(x):
    return np.concatenate([np.zeros(1, x.dtype), x.ravel()])[1:].reshape(x.shape)


def other_endian(x):
    return x if x.dtype.name == "bfloat16" else x.astype(x.dtype.newbyteorder())


class Subclass(np.ndarray):
    pass


FORMS = [strided, reversed_twice, read_only, unaligned, barely_aligned, other_endian]
FORMS += [lambda x: x.copy("F"), lambda x: x.view(Subclass), lambda x: x[()]]


def each_array(form, inputs):
    return [each_array(form, x) if isinstance(x, list) else x if x is None else form(np.asarray(x)) for x in inputs]


def outputs(name, inputs, attrs):
    try:
        results = getattr(ops, name)(**attrs)(*inputs)
    except graphop.InputError as error:
        return [np.frombuffer(str(error).encode(), np.uint8)]
    return results if isinstance(results, tuple | list) else [results]


@pytest.mark.parametrize("name", sorted(ORACLES))
def test_layout_changes_nothing_and_inputs_are_left_alone(name):
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for size in (0, 1, 2000):
        inputs, attrs = ORACLES[name].call(rng, size)
        before, expected = each_array(np.ndarray.tobytes, inputs), outputs(name, inputs, attrs)
        for form in FORMS:
            for found, clean in zip(outputs(name, each_array(form, inputs), attrs), expected, strict=True):
                assert type(found) is np.ndarray and found.flags.writeable
                same_bits(found, clean)
        for output in expected:
            assert not any(np.hstack(each_array(lambda x, y=output: np.shares_memory(x, y), inputs)))
        assert each_array(np.ndarray.tobytes, inputs) == before


def test_broadcast_and_mapped_arrays_and_buffers(tmp_path):
    np.save(tmp_path / "x.npy", np.array([2, 2, 2], np.int32))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    for twos in (np.broadcast_to(np.int32(2), 3), mapped, array.array("i", [2, 2, 2]), memoryview(mapped)):
        assert ops.Bincount()(twos, 3).tolist() == [0, 0, 3]


def test_any_byte_but_zero_is_true():
    """NumPy lets a view, or a file, put any byte in a bool array."""
    flags = np.array([2, 255, 0, 1] * 50, np.uint8).view(bool)
    clean = np.array([True, True, False, True] * 50)
    calls = [("Cast", [], {"DstT": "int32"}), ("LogicalNot", [], {}), ("SelectV2", [1, 2], {}), ("ArgMax", [0], {})]
    calls += [(name, [clean], {}) for name in ("LogicalAnd", "LogicalOr", "Equal", "NotEqual")]
    for name, others, attrs in calls:
        [found], [expected] = outputs(name, [flags, *others], attrs), outputs(name, [clean, *others], attrs)
        assert found.tolist() == expected.tolist(), name


def holding_itself():
    items = [1]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (np.ma.array([1, 2], mask=[0, 1]), "masked"),
        (np.ma.masked, "masked"),
        (type("Own", (np.ma.MaskedArray,), {})([1, 2], mask=[0, 1]), "masked"),
        ([np.ma.array([1, 2], mask=[0, 1])], "masked"),
        ([[1, 2], np.ma.array([1, 2], mask=[0, 1])], "masked"),
        ([1.0, np.ma.masked], "masked"),
        ([[1, 2], [3]], "ragged"),
        ([np.zeros(2), np.zeros(3)], "ragged"),
        (holding_itself(), "ragged"),
        (np.array([1, 2], object), "object"),
        (np.array(["1"]), "not numbers"),
        (np.zeros(2, "M8[s]"), "not numbers"),
        (np.zeros(2, "i4,i4"), "not numbers"),
        (np.zeros(2, np.longdouble), "64 bits"),
        ({1, 2}, "not numbers"),
        (iter([1, 2]), "not numbers"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*masked element")
def test_what_is_no_tensor_is_refused_by_name(given, words):
    with pytest.raises(graphop.InputError, match=f"Neg: x: .*{words}") as caught:
        ops.Neg()(given)
    assert caught.value.code == "bad_array"


@pytest.mark.parametrize(
    "make",
    [lambda: np.broadcast_to(np.float32(1), 2**50), lambda: range(2**50), lambda: np.broadcast_to(np.int8(1), 2**25)],
)
def test_a_view_too_large_to_copy_is_refused(make, small_allocations):
    with pytest.raises(graphop.InputError) as caught:
        ops.Sum()(make())
    assert caught.value.code == "allocation_limit"


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64, np.complex128])
def test_large_views_of_every_kind_are_read_right(dtype):
    x = np.random.default_rng(0).integers(100, size=(70, 3, 900)).astype(dtype)
    records = np.zeros(70_000, [("a", dtype), ("b", dtype), ("c", "i4", 4)])
    records["b"] = x.ravel()[:70_000]
    views = [x.T, x[::-1, :, ::-2], x.transpose(1, 0, 2)[:, 1:, 5:], np.broadcast_to(x[:, :1, :1], x.shape)]
    for view in [*views, np.lib.stride_tricks.sliding_window_view(x[0, 0], 99), records["b"]]:
        same_bits(ops.Identity()(view), view.copy())


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int32"])
@pytest.mark.parametrize("layout", [np.transpose, lambda x: x[:, :300], lambda x: x[::-2, ::2], lambda x: x[:, 7:9]])
def test_gathers_and_products_read_strided_inputs_in_place(dtype, layout):
    x = layout(np.random.default_rng(0).integers(3, size=(700, 400)).astype(dtype))
    few, many, v = np.array([1, 0, 1]), np.arange(3 * len(x)) % len(x), np.ones((x.shape[1], 1), dtype)
    for picks in (few, many[:2000]):
        np.testing.assert_array_equal(ops.GatherV2()(x, picks), x[picks])
    np.testing.assert_array_equal(ops.GatherV2()(x, few, 1), x[:, few])
    np.testing.assert_array_equal(ops.GatherNd()(x, [[1, 1], [0, 1]]), x[[1, 0], [1, 1]])
    np.testing.assert_array_equal(ops.GatherV2()(x[:, 1], few), x[few, 1])
    np.testing.assert_array_equal(ops.MatMul()(x, v), (x.astype(float) @ v).astype(dtype))


def test_a_gather_does_not_copy_a_strided_table():
    x = np.ones((1000, 1000), np.float32).T
    graph = graphop.loads("inputs: {x: 'float32[n, m]'}\nnodes: {y: 'x[[3, 4]] * 2'}\noutputs: [y]")
    graph(x)
    limit = graphop.base.limits.allocation_bytes
    graphop.runtime.settings.set_allocation_limit(x.nbytes // 2)
    try:
        assert graph(x)["y"].sum() == 4000
    finally:
        graphop.runtime.settings.set_allocation_limit(limit)
