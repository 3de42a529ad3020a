"""Regions with narrow rows hold their tiles by columns, and give the bits and errors of plain kernels."""

from itertools import product

import numpy as np
import pytest
from graph_text import build, run_error

import graphop

INPUTS = "x: {0}[n, w]\nc: {0}[k, w]\ni: int32[n]"
JOBS = {
    "nearest": "d: x[:, None] - c\ny: ArgMin(Sum(d * d, 2), 1)",
    "distances": "y: Sqrt(Sum((x[:, None] - c) ** 2, -1))",
    "pulled": "y: Sum(Exp(-Sum(Abs(x[:, None] - c), 2)), 0)",
    "softmax by hand": "e: Exp(x - Max(x, 1, keep_dims=true))\ny: Sum(e * x, 1) / Sum(e, 1)",
    "between row kernels": "y: Softmax(Mean(x[i][:, None] * c, 2)) + LogSumExp(x[:, None] * c, [1, 2])[:, None]",
    "masks": "y: Any(All(x[:, None] < c, 2), 1)",
    "loop": """
walk:
  repeat: 5
  carry: {at: x, before: x}
  nodes: {pull: "at / (1 + Sum(at * at, 1, keep_dims=true))"}
  next: {at: "before - pull * Max(at[:, None] * c, [1, 2])[:, None] + x", before: at}
  collect: {path: at}
y: walk.path + walk.before""",
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16"])
def test_columns_change_no_bit(job, dtype, libraries):
    plain = build(INPUTS.format(dtype), JOBS[job], optimize=False)
    graphs = [build(INPUTS.format(dtype), JOBS[job], library=library) for library in libraries]
    rng = np.random.default_rng(0)
    for n, k, w in [(3001, 5, 3), (2048, 16, 8), (777, 9, 13), (1500, 40, 2)]:
        feeds = {"x": rng.normal(size=(n, w)), "c": rng.normal(size=(k, w))}
        feeds = {name: each.astype(dtype) for name, each in feeds.items()} | {"i": rng.integers(0, n, n, np.int32)}
        expected = plain.run(feeds)["y"]
        for fused, threads in product(graphs, (1, 3)):
            graphop.set_num_threads(threads)
            profile = fused.profile(feeds)
            np.testing.assert_array_equal(profile.results["y"], expected, strict=True)
            assert any(region.has_run and region.layout.by_columns for region in profile.regions), (n, k, w)


def test_rows_of_whole_vectors_stay_as_they_are():
    graph = build(INPUTS.format("float32"), "y: Max(x[:, None] * c, 1)")
    feeds = {"x": np.ones((999, 32), np.float32), "c": np.ones((5, 32), np.float32), "i": np.zeros(999, np.int32)}
    assert [region.layout.by_columns for region in graph.profile(feeds).regions if region.has_run] == [False]


def test_an_error_after_columns_names_the_first_element_by_rows():
    nodes = "y: int32(Sum((x[:, None] - c) ** 2, 2))"
    x, c = np.zeros((5000, 3), np.float32), np.zeros((4, 3), np.float32)
    x[[4001, 4002], 0], c[2, 0] = (-4e4, 1e5), 4e4
    errors = [
        str(run_error(build(INPUTS.format("float32"), nodes, optimize=optimize), x=x, c=c, i=np.zeros(5000, np.int32)))
        for optimize in (False, True)
    ]
    assert errors[0] == errors[1]
    assert "[4001, 2]" in errors[1]
