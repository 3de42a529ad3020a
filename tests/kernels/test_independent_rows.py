"""A region hands a kernel any range of the rows that its spec calls independent. The bits must not depend on which."""

import numpy as np
import pytest
from oracles import ORACLES, same_bits

import graphop

ALONG_AN_AXIS = ["Sum", "Mean", "Prod", "Max", "Min", "LogSumExp", "Var", "Std", "Median", "ArgMax", "ArgMin"]
ALONG_AN_AXIS += ["Cumsum", "Cumprod", "Sort", "ArgSort"]
# Around each width at which a kernel changes its method.
SLABS = [(length, 1) for length in (*range(1, 19), 31, 32, 33, 63, 64, 65, 200, 513, 1024, 1050, 2000)]
SLABS += [(4, 2), (8, 3), (16, 16), (40, 7), (33, 24), (70, 64), (5, 130), (40, 130), (1030, 3)]
CUTS = [1, 3, 8, 16, 33]


def values(shape, dtype):
    return np.random.default_rng(0).normal(1, 0.3, shape).astype(dtype)


def assert_rows_are_independent(op, x, *others):
    whole = op(x, *others)
    same_bits(np.concatenate([op(part, *others) for part in np.split(x, CUTS)]), whole)
    return whole


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ALONG_AN_AXIS)
def test_rows_along_an_axis(name, dtype, libraries):
    for slab in SLABS:
        x = values((70 if max(slab) < 100 else 35, *slab), dtype)
        first, *others = (assert_rows_are_independent(library.op_class(name)(), x, 1) for library in libraries)
        for found in others:
            same_bits(found, first)
        ORACLES[name].compare(first[:20], ORACLES[name].model(x[:20], 1))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("name", ["Softmax", "LogSoftmax"])
def test_rows_of_a_softmax(name, dtype, libraries):
    for length, _ in SLABS:
        x = values((70, length), dtype)
        first, *others = (assert_rows_are_independent(library.op_class(name)(), x) for library in libraries)
        for found in others:
            same_bits(found, first)
        ORACLES[name].compare(first, ORACLES[name].model(x))


@pytest.mark.parametrize(
    "call",
    [
        *[f"{name}(y, {axis})" for name in ALONG_AN_AXIS for axis in (1, -1)],
        "Any(y > 3, 2)",
        "All(y > 1, [1, 2])",
        "Quantile(y, 0.3, 2)",
        "TopKV2(y, 3).indices",
        "UpperBound(Sort(y), y)",
        "LowerBound(Sort(y), y)",
    ],
)
def test_a_region_gives_the_bits_of_the_whole_call(call):
    text = f"graph: rows\ninputs:\n  x: float32[a, 6, 5]\nnodes:\n  y: x + x\n  z: {call}\noutputs: [y, z]"
    x, graph = values((3001, 6, 5), np.float32), graphop.loads(text)
    same_bits(graph(x=x)["z"], graphop.loads(text, optimize=False)(x=x)["z"])
    assert any("z" in region.nodes for region in graph.profile({"x": x}).regions)


@pytest.mark.parametrize("call", ["Cumsum(y, 0)", "Sort(y, 0)", "ArgMin(y, 0)", "Quantile(y, [0.1, 0.9], 1)"])
def test_rows_that_are_not_independent_stay_together(call):
    text = f"graph: rows\ninputs:\n  x: float32[a, b]\nnodes:\n  y: x + x\n  z: {call}\noutputs: [y, z]"
    x = values((3001, 7), np.float32)
    same_bits(graphop.loads(text)(x=x)["z"], graphop.loads(text, optimize=False)(x=x)["z"])
