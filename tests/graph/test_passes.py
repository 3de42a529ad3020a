"""Each pass alone, and what they do together to a run's memory."""

import subprocess
import sys

import numpy as np
from graph_text import build, text

import graphop
from graphop.compiler import passes
from graphop.compiler.planning import lower, run_once


def block_of(inputs, nodes, outputs="y"):
    graph = build(inputs, nodes, outputs)
    return lower(graph._definition, graph._environment, {"x": np.ones(2, np.float32)}).lowering.builder.block


def names(nodes):
    return [node.origin.node for node in nodes if node.outputs]


def test_dead_nodes_are_left_out():
    assert names(block_of("x: float32[n]", "a: -x\ndead: a + 1\ny: a * 2").nodes) == ["a", "y"]


def test_constants_fold_unless_they_are_large_stateful_or_fail():
    nodes = "a: Sqrt([4., 9.])\nb: a + 1\nlarge: Fill([2000, 2000], 1.)\ndraw: Multinomial([[0.]], 1, seed=1)\ny: x * b"
    block = block_of("x: float32[n]", nodes, "y, large, draw, b")
    passes.fold_constants(block, run_once)
    assert (names(block.nodes), block.results[3].constant.tolist()) == (["large", "draw", "y"], [3, 4])
    block = block_of("x: float32[n]", "y: Range(0, 3, 1) // 0")
    passes.fold_constants(block, run_once)
    assert names(block.nodes) == ["y", "y"]


def test_only_a_producer_with_one_streaming_reader_is_fused():
    block = block_of("x: float32[n]", "a: -x\nb: Exp(a)\nc: b * 2\nd: Sum(c)\ne: b + d\nf: e + 1\ny: f[0]", "y, e")
    schedule = passes.Schedule()
    passes.fuse(block, passes.dataflow(block), schedule)
    assert {root.origin.node: names(inner) for root, inner in schedule.fused.items()} == {"b": ["a"], "d": ["c"]}


def test_values_die_at_their_last_reader_which_may_overwrite_them():
    nodes = "a: -x\nb: TensorScatterAdd(a, [[0]], [1.])\nc: TensorScatterAdd(b, [[0]], [1.])\ny: c + a"
    block = block_of("x: float32[n]", nodes)
    schedule = passes.Schedule()
    passes.find_last_uses(block, passes.dataflow(block), schedule)
    assert {node.origin.node: len(values) for node, values in schedule.dying.items()} == {"c": 1, "y": 2}
    assert names(schedule.in_place) == ["c"]


def test_fused_examples_allocate_little_beyond_their_outputs():
    graphop.set_num_threads(2)
    nodes = "i: StatelessRandomUniformInt([500, n], [1, 2], 0, n)\ny: Mean(x[i], axis=1)"
    profile = build("x: float32[n]", nodes).profile({"x": np.ones(4000, np.float32)})
    assert sum(node.allocated_bytes for node in profile.nodes.values()) < 500 * 4000 * 4 / 20


def test_a_carried_scatter_costs_its_updates():
    nodes = "y: {repeat: 100, index: t, carry: {c: x}, next: {c: 'TensorScatterAdd(c, [[t]], [1.])'}}"
    profile = build("x: float32[n]", nodes).profile({"x": np.zeros(10**6, np.float32)})
    assert profile.results["y"].sum() == 100
    assert profile.nodes["y"].allocated_bytes < 2 * 4 * 10**6 / 100  # One copy, spread over the rounds.


def test_a_long_chain_takes_the_memory_of_a_short_one():
    nodes = "\n".join(f"a{k + 1}: a{k} * a{k} + Max(a{k}) * 0" for k in range(100))
    script = f"""
import graphop, numpy, resource
graph, x = graphop.loads({text("a0: float32[n]", nodes, "a100")!r}), numpy.ones(2**20, "float32")
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
graph(x)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script]))
    assert kilobytes < 8 * 4096  # Each of the 200 large values takes 4,096.
