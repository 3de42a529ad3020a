"""A loop sorts the items of a scatter whose ids never change, and keeps the bits and errors of plain kernels."""

import numpy as np
import pytest
from graph_text import build, run_error

import graphop

INPUTS = "x: {0}[n]\nrows: {0}[n, w]\nsource: {1}[e]\ntarget: {1}[e]\nweight: {0}[_]\nrounds: int32"
GROUPED = {
    "gathered": ("x", "UnsortedSegmentSum(c[source], target, n) / 9"),
    "weighted": ("x", "UnsortedSegmentSum(weight * c[source], target, n)"),
    "divided": ("x", "UnsortedSegmentMean(Tanh(c[source] - c[Abs(target)]) / x[source], target, n)"),
    "shortest paths": ("x", "Minimum(c, UnsortedSegmentMin(c[source] + Abs(weight), target, n))"),
    "components": ("Range(0, n, 1)", "Minimum(c, UnsortedSegmentMin(c[source], target, n))"),
    "counted": ("x", "Bincount(Abs(target), n, c[source] / 9)"),
    "rows": ("rows", "UnsortedSegmentSum(c[source] * weight[:, None], target, n)"),
    "scores": ("x", "UnsortedSegmentMax(Sum(rows[source] * c[source][:, None], 1), target, n)"),
}
LEFT_ALONE = {
    "draws": "UnsortedSegmentSum(c[source] * Uniform(size=e), target, n)",
    "ids that change": "UnsortedSegmentSum(c[source], (target + int32(t)) % n, n)",
    "indices that change": "UnsortedSegmentSum(c[(source + t) % n], target, n)",
    "another reader": "UnsortedSegmentSum(c[source], target, n) + c[source][0]",
    "integer sums": "c * 0 + float32(UnsortedSegmentSum(Range(t, t + n, 1)[source], target, n))",
    "a running sum": "UnsortedSegmentSum(Cumsum(c[source], 0), target, n) / 1e9",
}


def both_ways(first, step, dtype="float32", index="int32", extra=""):
    nodes = f"y: {{repeat: rounds, index: t, carry: {{c: '{first}'}}, next: {{c: '{step}'}}{extra}}}"
    return [build(INPUTS.format(dtype, index), nodes, optimize=optimize) for optimize in (False, True)]


def edges(dtype="float32", index="int32", n=70_001, e=200_003):
    rng = np.random.default_rng(0)
    source, target = rng.integers(0, n, (2, e), index)
    target[::97], target[5::1001] = 12_345, -1  # A long row, and items that are dropped.
    floats = {"x": rng.normal(size=n), "rows": rng.normal(size=(n, 3)), "weight": rng.normal(size=e) / 3}
    return {name: each.astype(dtype) for name, each in floats.items()} | {
        "source": source,
        "target": target,
        "rounds": 7,
    }


def is_grouped(plain, fused, feeds):
    expected = plain.run(feeds)["y"]
    for threads in (1, 2, 5):
        graphop.set_num_threads(threads)
        profile = fused.profile(feeds)
        np.testing.assert_array_equal(profile.results["y"], expected, strict=True)
    return "grouping" in profile.nodes["y"].ops


@pytest.mark.parametrize("job", GROUPED)
@pytest.mark.parametrize(("dtype", "index"), [("float32", "int32"), ("float64", "int64"), ("float16", "int32")])
def test_grouping_changes_no_bit(job, dtype, index):
    assert is_grouped(*both_ways(*GROUPED[job], dtype, index), edges(dtype, index))


@pytest.mark.parametrize("step", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_items_whose_order_matters_stay_in_it(step):
    assert not is_grouped(*both_ways("x", step), edges() | ({"seed": 1} if "Uniform" in step else {}))


def test_it_is_decided_anew_in_each_run():
    graphs, feeds = both_ways(*GROUPED["weighted"]), edges()
    changes = [
        {},
        {"rounds": 3},
        {},
        {"target": np.sort(feeds["target"])},
        {"weight": feeds["weight"][:1]},
        edges(n=20_000),
    ]
    assert [is_grouped(*graphs, feeds | change) for change in changes] == [True, False, True, False, False, False]


def test_a_loop_that_may_end_early_waits_before_it_sorts():
    graphs = {last: both_ways(*GROUPED["gathered"], extra=f", until: t == {last}") for last in (3, 8)}
    assert [is_grouped(*graphs[last], edges() | {"rounds": 99}) for last in graphs] == [False, True]


@pytest.mark.parametrize("name", ["source", "target"])
def test_an_error_names_the_users_own_place(name):
    feeds = edges()
    feeds[name][[150_155, 170_000]] = 10**6  # The first is an item that the scatter drops.
    plain, fused = (str(run_error(graph, **feeds)) for graph in both_ways(*GROUPED["gathered"]))
    assert plain == fused
    assert "[150155] is 1000000" in fused
