"""Each pass alone, and what they do together to a run's memory."""

import subprocess
import sys

import numpy as np
from graph_text import build, run_error, text

import graphop
from graphop.compiler.nodes import Loop, Region
from graphop.compiler.passes.folding import fold_constants
from graphop.compiler.passes.hoisting import hoist_invariants
from graphop.compiler.passes.liveness import find_last_uses
from graphop.compiler.passes.regions import form_regions
from graphop.compiler.passes.scheduling import schedule
from graphop.compiler.passes.subexpressions import share_subexpressions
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
    fold_constants(block, run_once)
    assert (names(block.nodes), block.results[3].constant.tolist()) == (["large", "draw", "y"], [3, 4])
    block = block_of("x: float32[n]", "y: Range(0, 3, 1) // 0")
    fold_constants(block, run_once)
    assert names(block.nodes) == ["y", "y"]


def regions_of(nodes, outputs="y"):
    block = block_of("x: float32[n]", nodes, outputs)
    form_regions(block, schedule(block))
    return [node for node in block.nodes if isinstance(node, Region)]


def test_scheduling_brings_the_nodes_of_a_region_together():
    block = block_of("x: float32[n]", "a: -x\ntop: Max(x)\nb: Exp(a)\ny: b - top")
    schedule(block)
    assert names(block.nodes) == ["top", "a", "b", "y"]


def test_scheduling_puts_an_update_after_the_other_readers():
    block = block_of("x: float32[n]", "a: -x\ny: TensorScatterAdd(a, [[0]], [1.])\nold: a[0]", "y, old")
    schedule(block)
    assert names(block.nodes) == ["a", "old", "y"]


def test_a_region_has_any_number_of_readers_and_outputs():
    first, second = regions_of("a: -x\nb: a * a\nc: b + a\nd: Sum(c)\ne: b + d\ny: e + 1", "y, a")
    assert (names(first.members), len(first.outputs), first.consumer) == (["a", "b", "c"], 3, None)
    assert (names(second.members), first.boundary) == (["e", "y"], "node d (Sum) does not work row by row")


def test_a_region_with_one_streaming_reader_is_pulled_by_it():
    [region] = regions_of("a: -x\nb: a * a\ny: Sum(b)")
    assert names([*region.members, region.consumer]) == ["a", "b", "y"]


def test_a_row_reduction_joins_a_region_but_not_its_fallback():
    [region] = regions_of("a: ExpandDims(x, 1) * [1., 2.]\nb: Exp(a)\nc: Sum(b, 1)\ny: -c")
    inner, *others = region.fallback
    assert (names(region.members), names(inner.members), names(others)) == (list("abcy"), ["a", "b"], ["c", "y"])
    assert inner.consumer is others[0]


def test_equal_nodes_are_computed_once():
    block = block_of("x: float32[n]", "a: x - 1\nb: x - 1\nc: x - 2\nd: Exp(a)\ne: Exp(b)\ny: d + e + c")
    share_subexpressions(block, {})
    assert names(block.nodes) == ["a", "c", "d", "y", "y"]


def test_gathered_rows_are_shared_only_within_a_region():
    nodes = "m: Reshape(x, [1, n])\ni: int32(x)\na: Sum(m[i] * m[i])\ny: m[i] / a"
    block = block_of("x: float32[n]", nodes)
    share_subexpressions(block, schedule(block))
    assert [node.origin.node for node in block.nodes if node.origin.op == "GatherV2"] == ["a", "y"]


def test_invariants_leave_their_loop():
    nodes = "y: {repeat: 3, carry: {c: x}, nodes: {a: -x, b: c + a, d: Exp(a)}, next: {c: b * d}}"
    block = block_of("x: float32[n]", nodes)
    hoist_invariants(block)
    [loop] = [node for node in block.nodes if isinstance(node, Loop)]
    assert (names(loop.invariants.nodes), names(loop.body.nodes)) == (["y.a", "y.d"], ["y.b", "y"])


def test_an_invariant_that_fails_does_so_only_if_a_round_runs():
    graph = build("x: int32\nrounds: int32", "y: {repeat: rounds, carry: {c: x}, next: {c: c + 1 // x}}")
    assert graph(0, 0)["y"] == 0
    assert run_error(graph, x=0, rounds=1).code == "division_by_zero"


def test_values_die_at_their_last_reader_which_may_overwrite_them():
    nodes = "a: -x\nb: TensorScatterAdd(a, [[0]], [1.])\nc: TensorScatterAdd(b, [[0]], [1.])\ny: c + a"
    block = block_of("x: float32[n]", nodes)
    find_last_uses(block)
    assert {node.origin.node: len(node.dying) for node in block.nodes if node.dying} == {"c": 1, "y": 2}
    assert names(node for node in block.nodes if getattr(node, "is_in_place", False)) == ["c"]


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
