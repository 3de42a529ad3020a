"""Gathers and scatters inside graphs, where they pull their inputs from producers or update in place."""

import numpy as np
import pytest
from oracles import same_bits

import graphop
from graphop import InputError, ops

ROWS = 300
PRODUCERS = {
    "GatherV2(table, sources)": lambda table, sources, scales: table[sources],
    "GatherV2(table, sources % 7)": lambda table, sources, scales: table[sources % 7],
    "GatherV2(table, sources) * scales": lambda table, sources, scales: table[sources] * scales,
    "scales * GatherV2(table, sources) * scales": lambda table, sources, scales: scales * table[sources] * scales,
    "-scales * GatherV2(table, sources)": lambda table, sources, scales: -scales * table[sources],
    "GatherV2(table, sources) * GatherV2(table, 0)": lambda table, sources, scales: table[sources] * table[0],
}


@pytest.fixture(autouse=True, params=[1, 3])
def _each_thread_count(request):
    graphop.set_num_threads(request.param)


def graph_of(call, feeds):
    inputs = "".join(f"  {name}: {value.dtype}[...]\n" for name, value in feeds.items())
    return graphop.loads(f"graph: fused\ninputs:\n{inputs}nodes:\n  y: {call}\noutputs: [y]\n")


def run(call, **feeds):
    return graph_of(call, feeds).run(feeds)["y"]


def edges(width, dtype):
    rng, count = np.random.default_rng(width), 400_000 // width
    return {
        "table": rng.uniform(-9, 9, (ROWS, width)).astype(dtype),
        "sources": rng.integers(ROWS, size=count),
        "scales": rng.uniform(-3, 3, (count, 1)).astype(dtype),
        "targets": rng.integers(-1, ROWS, size=count),
    }


@pytest.mark.parametrize("producer", PRODUCERS)
@pytest.mark.parametrize(
    ("op", "width", "dtype"),
    [
        ("Sum", 1, "float32"),
        ("Sum", 5, "float32"),
        ("Sum", 32, "float16"),
        ("Sum", 32, "int64"),
        ("Sum", 4, "complex64"),
        ("Mean", 2500, "float64"),
        ("Max", 32, "float32"),
    ],
)
def test_fused_updates_give_the_same_bits(producer, op, width, dtype):
    feeds = edges(width, dtype)
    messages = PRODUCERS[producer](feeds["table"], feeds["sources"], feeds["scales"])
    expected = getattr(ops, f"UnsortedSegment{op}")()(messages, feeds["targets"], ROWS)
    same_bits(run(f"UnsortedSegment{op}({producer}, targets, {ROWS})", **feeds), expected)


@pytest.mark.parametrize("producer", ["GatherV2(table, sources)", "GatherV2(table, sources) * scales"])
def test_bad_source_is_reported_although_its_slice_is_dropped(producer):
    feeds = edges(32, "float32")
    feeds["sources"][[9000, 12000]], feeds["targets"][9000] = ROWS, -1
    with pytest.raises(InputError, match=rf"indices\[9000\] is {ROWS}"):
        run(f"UnsortedSegmentSum({producer}, targets, {ROWS})", **feeds)


def test_updates_may_be_gathered_from_the_tensor_they_change():
    tensor, places = np.arange(20_000.0).reshape(-1, 4), np.arange(5000)[::-1, None]
    text = """
        graph: mirror
        inputs: {tensor: "float64[...]", places: "int64[...]"}
        nodes:
          own: tensor + 1
          y: TensorScatterAdd(own, places, GatherNd(own, 4999 - places))
        outputs: [y]
    """
    same_bits(graphop.loads(text)(tensor=tensor, places=places)["y"], tensor + tensor[::-1] + 2)


def test_overflow_of_gathered_rows_names_the_update():
    feeds = edges(32, "int32")
    feeds["table"][:], feeds["targets"][:] = 2**20, 5
    with pytest.raises(InputError, match=r"segment_ids\[2047\]"):
        run(f"UnsortedSegmentSum(GatherV2(table, sources), targets, {ROWS})", **feeds)


@pytest.mark.parametrize("shape", [(300_000,), (3, 100_000), (60_000, 5)])
def test_counts_of_produced_values_and_weights(shape):
    rng = np.random.default_rng(5)
    values, weights = rng.integers(1000, size=shape), rng.random(shape)
    same_bits(run("DenseBincount(values % 9, 8)", values=values), ops.DenseBincount()(values % 9, 8))
    found = run("DenseBincount(values % 9, 8, weights * 3)", values=values, weights=weights)
    same_bits(found, ops.DenseBincount()(values % 9, 8, weights * 3))


@pytest.mark.parametrize("shape", [(4, 50, 1), (4, 50, 7), (2, 50, 1500)])
def test_gather_feeds_elementwise_ops(shape):
    rng = np.random.default_rng(6)
    table, picks = rng.random(shape), rng.integers(1000, size=5000 // shape[2] + 9)
    same_bits(run("-GatherV2(table, picks % 50, 1)", table=table, picks=picks), -table[:, picks % 50])


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_updates_in_place_leave_the_inputs_alone(dtype):
    tensor, places, updates = np.ones((5000, 2), dtype), np.int32([[7], [9], [7]]), np.full((3, 2), 2, dtype)
    call = "TensorScatterAdd(TensorScatterUpdate(tensor, places, updates), places, updates)"
    expected = tensor.copy()
    expected[7], expected[9] = 6, 4
    same_bits(run(call, tensor=tensor, places=places, updates=updates), expected)
    assert (tensor == 1).all()
