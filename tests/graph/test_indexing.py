"""Indexing and NumPy's other operators, against NumPy."""

import html
import itertools

import numpy as np
import pytest
from graph_text import build, run_error
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import graphop


def assert_same(found, expected):
    np.testing.assert_array_equal(found, np.asarray(expected), strict=True)


def declared(name, array):
    return f"{name}: {array.dtype}" + (f"[{', '.join('_' * array.ndim)}]" if array.ndim else "")


def graph_of(expression, feeds):
    return build("\n".join(declared(*each) for each in feeds.items()), f'y: "{expression}"', "y")


def check_key(shape, key, data):
    """Each number and array in the key is written out, or else fed."""
    x = np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)
    feeds = {"x": x}

    def text(entry, is_bound=False):
        if isinstance(entry, slice):
            return ":".join("" if each is None else text(each, True) for each in (entry.start, entry.stop, entry.step))
        if entry is None or entry is ...:
            return "None" if entry is None else "..."
        array = np.asarray(entry)
        if array.size and ((not is_bound and (array < 0).any()) or data.draw(st.booleans())):
            return str(array.tolist())
        dtype = bool if array.dtype == bool else data.draw(st.sampled_from([np.int8, np.int32, np.int64]))
        feeds[f"i{len(feeds)}"] = array.astype(dtype)
        return list(feeds)[-1]

    entries = ", ".join(map(text, key if isinstance(key, tuple) else (key,)))
    assert_same(graph_of(f"x[{entries or '()'}]", feeds).run(feeds)["y"], x[key])


@settings(max_examples=120)
@given(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5), st.data())
def test_basic_indices(shape, data):
    check_key(shape, data.draw(hnp.basic_indices(shape, allow_newaxis=True)), data)


@settings(max_examples=40)
@given(hnp.array_shapes(max_dims=3), st.data())
def test_an_array_for_each_axis(shape, data):
    check_key(shape, data.draw(hnp.integer_array_indices(shape)), data)


@st.composite
def mixed_keys(draw, shape):
    """Arrays that broadcast with each other and with the masks, among slices, integers, None and `...`."""
    picked, key, sizes = draw(hnp.array_shapes(max_dims=2, max_side=3)), [], list(shape)
    while sizes:
        kind = draw(st.sampled_from(["array", "array", "slice", "whole", "integer", "mask", "None", "..."]))
        if kind == "array":
            own = tuple(draw(st.sampled_from([size, 1])) for size in picked[draw(st.integers(0, len(picked) - 1)) :])
            size = sizes.pop(0)
            key.append(draw(hnp.arrays(int, own, elements=st.integers(draw(st.sampled_from([0, -size])), size - 1))))
        elif kind == "mask":
            mask = np.zeros([sizes.pop(0) for _ in range(draw(st.integers(0, min(2, len(sizes)))))], bool)
            mask.flat[draw(st.permutations(range(mask.size)))[: picked[-1] if picked[-1] <= mask.size else 1]] = True
            key.append(mask)
        elif kind == "integer":
            key.append(draw(st.integers(-sizes[0], sizes.pop(0) - 1)))
        elif kind == "None":
            key.append(None)
        elif kind == "..." and not any(each is ... for each in key):
            key.append(...)
            del sizes[: draw(st.integers(0, len(sizes)))]
        else:
            key.append(draw(st.slices(sizes[0])) if kind == "slice" else slice(None))
            del sizes[0]
    return tuple(key)


@settings(max_examples=250)
@given(hnp.array_shapes(min_dims=2, max_dims=5, max_side=4), st.data())
def test_mixed_indices(shape, data):
    check_key(shape, data.draw(mixed_keys(shape)), data)


@pytest.mark.parametrize("shape", [(3, 0, 3), (3, 70, 3)])
def test_arrays_on_both_sides_of_a_slice(shape):
    feeds = {"x": np.arange(np.prod(shape)).reshape(shape), "i": np.arange(100, dtype=np.int32) % 3}
    assert_same(graph_of("x[i, ::-2, i]", feeds).run(feeds)["y"], feeds["x"][feeds["i"], ::-2, feeds["i"]])


RNG = np.random.default_rng(0)
FEEDS = {
    "x": RNG.integers(-9, 9, (4, 3)).astype(np.float64),
    "cube": RNG.integers(-9, 9, (2, 3, 4)).astype(np.float64),
    "u": np.array([1.0, -2, 3, 5]),
    "v": np.array([2.0, 0, -1]),
    "i": np.array([2, 0, 1, 1], np.int32),
    "bits": np.array([1, 200, 77], np.uint8),
    "k": np.array(2, np.int64),
}


@pytest.mark.parametrize(
    "expression",
    [
        *("x[x > 0]", "x[x > 99]", "x[u > 0]", "x[:, v > 0]", "x[u > 0, 1:]", "x[k > 5]", "x[[]]", "x[i, -2:]"),
        *("x[1:] - x[:-1]", "x[k, k]", "x[k, 1:]", "x[:k]", "x[:-k]", "x[:, k]", "x[-1, -1]", "x[:2**70]"),
        *("x.T", "cube.T", "u.T", "x.T @ u", "u @ x", "x @ v", "u @ u", "x @ x.T", "x.T @ x", "x.T.T @ v"),
        *("cube @ x", "cube @ u", "v @ cube", "x @ cube", "x.T @ cube.T[:2, :1, :1][:, i * 0]", "x @ [1, 2, 3]"),
        *("u * x.shape[0]", "k * x.shape[-1] + cube.shape[1:][0]", "u / x[x > 0].shape[0]"),
        *("(x > 0) & (x < 5)", "(x > 0) | (v > 0)", "(x > 0) ^ (v > 0)", "~(x > 0)", "(x > 0) & True"),
        *("bits & 15", "bits | bits >> 1", "bits ^ 255", "~bits", "bits << 2", "~i", "i & ~1"),
        *("k + (1 << 40)", "k + (x.shape[0] << 40 >> 2)", "k * (x.shape[0] & 6 | 1)", "k << x.shape[1]"),
    ],
)
def test_as_in_numpy(expression):
    assert_same(graph_of(expression, FEEDS).run(FEEDS)["y"], eval(expression, dict(FEEDS)))


def test_a_chain_computes_its_middle_once():
    x = FEEDS["x"]
    assert_same(graph_of("-3 < x <= v < 2", FEEDS).run(FEEDS)["y"], (x > -3) & (x <= FEEDS["v"]) & (FEEDS["v"] < 2))
    assert graph_of("1 < x.shape[0] < 2**40", FEEDS).run(FEEDS)["y"]
    share = build("", "y: Mean(float32(0.25 < Uniform(size=10000) < 0.75))", "y")(seed=1)["y"]
    assert abs(share - 0.5) < 0.02  # Two draws would give 0.5625.


def test_an_output_wins_over_an_attribute():
    loop = "l: {repeat: 1, carry: {T: 1, shape: 2}, next: {T: T + 1, shape: shape + 1}}\ny: '[l.T, l.shape]'"
    assert build("", loop, "y")()["y"].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        *((each, "index_out_of_range") for each in ("x[-k]", "x[i - 1]", "x[:, -k]", "x[i, i - 1]", "x[-k, 1:]")),
        *((each, "index_out_of_range") for each in ("x[-5]", "x[[0, -5]]", "x[0, k + 1]", "x[x.shape[0] - 5]")),
        *((each, "index_out_of_range") for each in ("x[i, i + 1]", "cube[:, i + 1, i]", "x[i, -4]")),
        *((each, "shape_mismatch") for each in ("x[v > 0]", "x[x.T > 0]", "x[i, i[1:]]")),
        ("x[::k - 2]", "stride_not_zero"),
        ("x @ u", "inner_sizes_match"),
    ],
)
def test_errors_in_the_run(expression, code):
    with pytest.raises(graphop.InputError, match="node y") as caught:
        graph_of(expression, FEEDS).run(FEEDS)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("x[0, 0, 0]", "names 3 axes, but the tensor has 2"),
        ("x[..., 0, ...]", "more than one"),
        ("x[...:1]", "not numbers"),
        ("x[0.5]", "must hold integers or bools"),
        ("x[:n / 2]", "must be one integer"),
        ("x[:, 3]", "index 3 is out of range for axis 1, of size 3"),
        ("x[:, 1:] + x", "do not broadcast"),
        ("x[[0, 1]].T @ x[:, :2].T[0, None].T[[0]]", "as many columns"),
        ("x.shape[2]", "out of range"),
        ("x @ 2", "multiply with"),
        ("x ^ 2", r"write a power with \*\*"),
        ("(x > 0) & 1", "int32"),
    ],
)
def test_errors_at_load(expression, message):
    with pytest.raises(graphop.GraphError, match=message):
        build("x: float32[n, 3]", f'y: "{expression}"', "y")


@pytest.mark.parametrize(
    ("expression", "shape", "ops"),
    [
        ("x[..., 0:]", ("n", 3), []),
        ("x[:, None]", ("n", 1, 3), ["ExpandDims"]),
        ("x[:, 0]", ("n",), ["StridedSlice"]),
        ("x[i]", ("m", 3), ["GatherV2"]),
        ("x[:, i]", ("n", "m"), ["GatherV2"]),
        ("x[i, i]", ("m",), ["Pack", "GatherNd"]),
        ("x.T @ x", (3, 3), ["MatMul"]),
    ],
)
def test_shapes_stay_symbolic_and_ops_few(expression, shape, ops):
    graph = build("x: float32[n, 3]\ni: int32[m]", f'y: "{expression}"', "y")
    assert graph.to_networkx().nodes["y"]["shape"] == shape
    plan = graphop.compiler.planning.lower(graph._definition, graph._environment).lowering.builder.block
    assert [node.spec.name for node in plan.nodes if hasattr(node, "spec")] == ops


def test_ranks_and_dtypes_that_only_the_inputs_tell():
    graph = build("x: float64[...]\nm: bool[...]", "y: '(x[..., 0] @ x[~m].T[0])[None]'", "y")
    assert graph(np.eye(2) + 1, [False, False])["y"].tolist() == [5]
    assert run_error(graph, x=1.0, m=True).code == "bad_slice"


def test_it_is_saved_and_drawn_as_it_was_written(tmp_path):
    written = "x[i, None, ::-1][..., :k].T @ u[:, None][None] if 0 < k <= x.shape[0] & ~1 else cube[-1:, [0, 1]]"
    graph = graph_of(written, FEEDS)
    graph.save(tmp_path / "saved.yaml")
    assert written in (tmp_path / "saved.yaml").read_text()
    assert "x[i, None, ::-1][..., :k].T" in html.unescape(graph.draw("dot"))
    assert {"x", "i", "k", "u", "cube"} == set(graph.to_networkx().predecessors("y"))


def test_a_contiguous_slice_is_not_copied_and_never_shares_memory_with_a_result():
    x = np.arange(50_000, dtype=np.float32)
    nodes = "a: x * 2\nlater: a[1:]\nstep: later - x[:-1]\nbumped: TensorScatterAdd(a, [[1]], [1.])\ntail: x[7:]"
    profile = build("x: float32[n]", nodes, "later, step, bumped, tail").profile({"x": x})
    found = profile.results
    assert profile.nodes["later"].allocated_bytes == profile.nodes["tail"].allocated_bytes == 0
    assert (found["later"][0], found["step"][5], found["bumped"][1], found["tail"][0]) == (2, 7, 3, 7)
    assert not any(np.shares_memory(*pair) for pair in itertools.combinations([x, *found.values()], 2))
