"""What regions promise besides their bits: which nodes they cover, and that time and memory follow the job."""

from pathlib import Path

import numpy as np
import pytest
from graph_text import build, run_error

import graphop
from benchmarks.case import all_cases

EXAMPLES = Path(__file__).parents[2] / "examples"


def ran(profile):
    return [region for region in profile.regions if region.has_run]


@pytest.mark.parametrize(
    ("name", "size", "by_tiles"),
    [
        ("job/barrier-option", 5000, True),
        ("job/heston", 5000, True),
        ("job/metropolis-many-chains", 1000, True),
        ("job/metropolis-few-chains", 4, False),
        ("job/random-walks", 5000, True),
        ("job/hmm-forward", 100, True),
        ("job/table-updates", 5000, False),
        ("chain/gillespie", 100, False),
        ("chain/viterbi", 100, False),
    ],
)
def test_the_loops_of_ordinary_jobs_are_regions(name, size, by_tiles):
    job = all_cases()[name].work((size,)).graphop
    profile = graphop.load(job.source).profile(job.feeds)
    assert [region.layout.rows > 0 for region in ran(profile) if region.is_loop] == [by_tiles]
    plain = graphop.load(job.source, optimize=False).run(job.feeds)
    assert all(np.array_equal(plain[name], array) for name, array in profile.results.items())


def test_the_profile_says_what_was_fused_and_copied():
    nodes = "a: Exp(x)\nb: a * a\ny: Sum(b)\nz: TensorScatterAdd(x, [[0]], [1.])"
    text = repr(build("x: float32[n]", nodes, "y, z").profile({"x": np.ones(10_000, np.float32)}))
    assert "a and b: fused in tiles of 2,048 of 10,000 rows; never stored; ends as node y (Sum) does not" in text
    assert "z: 40,000 bytes, as the tensor that it updates is an input or is read later" in text


@pytest.mark.parametrize("side", ["", ", nodes: {unique: Unique(i).y}"], ids=["as a region", "node by node"])
@pytest.mark.parametrize("collect", ["", ", collect: {seen: 'q[i]'}"])
def test_a_carry_is_updated_in_place_though_its_update_reads_it(side, collect):
    update = f"TensorScatterAdd(q, ExpandDims({'unique' if side else 'i'}, 1), 0.1 * (1 - q[i]))"
    graph = build(
        "x: float32[n]\ni: int32[k]",
        f"y: {{repeat: 20, carry: {{q: x}}, next: {{q: '{update}'}}{side}{collect}}}",
        "y.q",
    )
    x = np.zeros(10**5, np.float32)
    profile = graph.profile({"x": x, "i": np.arange(5000, dtype=np.int32)}, ["y"])
    assert sum(node.copied_bytes for node in profile.nodes.values()) == x.nbytes
    assert (x.max(), next(iter(profile.results.values())).max()) == (0, pytest.approx(1 - 0.9**20))


def test_finding_an_error_takes_no_more_memory_than_a_good_run():
    graph, (senders, receivers) = graphop.load(EXAMPLES / "message_passing.yaml"), np.zeros((2, 10**5), np.int32)
    senders[[77_777, 99_999]] = 10, 11
    limit = graphop.runtime.settings.limits.allocation_bytes
    graphop.runtime.settings.set_allocation_limit(2**21)  # The messages would take 12.8 MB.
    try:
        error = run_error(graph, features=np.ones((10, 32), np.float32), senders=senders, receivers=receivers)
    finally:
        graphop.runtime.settings.set_allocation_limit(limit)
    assert "indices[77777] is 10" in str(error)


def test_the_first_failing_round_wins_whichever_tile_it_is_in():
    graph = build("x: int32[n]", "y: {repeat: 9, carry: {c: x}, next: {c: c - 1 + 0 * (1 // c)}}")
    x = np.full(50_000, 8, np.int32)
    x[[100, 40_000, 45_000]] = 5, 3, 3
    assert "[40000] is 0" in str(run_error(graph, x=x))


def test_a_fault_in_a_round_that_never_comes_is_not_raised():
    nodes = "y: {repeat: 100, index: t, carry: {c: 0}, next: {c: c + 12 // (4 - t)}, until: t == 3}"
    assert build("", nodes)()["y"] == 3 + 4 + 6 + 12
