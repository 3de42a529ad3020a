import numpy as np
import pytest
from graph_text import assert_is, build, load_error, run_error

both_ways = pytest.mark.parametrize("optimize", [True, False])


def loop(**keys):
    return "loop:\n" + "".join(f"  {key}: {value}\n" for key, value in keys.items())


@both_ways
def test_carries_update_at_once_and_collected_values_stack(optimize):
    nodes = loop(repeat="n", index="t", carry="{a: 0, b: 1}", next="{a: b, b: a + b}", collect="{seen: [t, a]}")
    graph = build("n: int64", nodes, "loop.a, loop.seen", optimize=optimize)
    assert_is(graph(n=10)["loop.a"], "int32", 55)
    assert_is(graph(n=4)["loop.seen"], "int32", [[0, 0], [1, 1], [2, 1], [3, 2]])
    assert (graph(n=0)["loop.a"], graph(n=0)["loop.seen"].shape) == (0, (0, 2))
    assert run_error(graph, n=-1).code == "bad_repeat"


@both_ways
def test_until_sees_the_new_carries_and_its_round_counts(optimize):
    nodes = loop(repeat=10**12, carry="{x: 0}", nodes="{y: x + 1}", next="{x: y}", collect="[y]", until="x >= limit")
    graph = build("limit: int32", nodes, "loop.x, loop.y", optimize=optimize)
    for limit in (1, 3, 5000):
        results = graph(limit=limit)
        assert (results["loop.x"], results["loop.y"].tolist()) == (limit, list(range(1, limit + 1)))


@both_ways
def test_nested_loops_see_outer_names(optimize):
    inner = "{repeat: i, index: j, carry: {s: total}, next: {s: s + i * j * k}}"
    nodes = loop(repeat=5, index="i", carry="{total: 0}", nodes=f"{{inner: {inner}}}", next="{total: inner.s}")
    graph = build("k: int32", nodes, "y: {from: loop.total}", optimize=optimize)
    assert graph(k=2)["y"] == sum(i * j * 2 for i in range(5) for j in range(i))


@both_ways
def test_a_scatter_through_a_loop_changes_no_input_or_earlier_value(optimize):
    update = "'TensorScatterAdd(x, [[t]], [1 + first[0]])'"
    nodes = "first: start * 1\n" + loop(
        repeat=3, index="t", carry="{x: first}", next=f"{{x: {update}}}", collect="{old: x}"
    )
    start = np.zeros(3, np.int32)
    results = build("start: int32[3]", nodes, "loop.x, loop.old, first", optimize=optimize)(start=start)
    assert [each.tolist() for each in results.values()] == [[1, 1, 1], [[0, 0, 0], [1, 0, 0], [1, 1, 0]], [0, 0, 0]]
    assert not start.any()


def test_a_stateful_op_draws_afresh_in_each_round():
    nodes = loop(repeat=2, collect="{y: 'Multinomial([[0., 1., 2., 3.], [3., 2., 1., 0.]], 5, seed=7, seed2=49)'}")
    assert build("", nodes, "loop.y")()["loop.y"][:, 0].tolist() == [[3, 3, 3, 1, 3], [3, 3, 3, 3, 3]]


@both_ways
def test_a_stack_of_unknown_rank_starts_afresh_in_each_run(optimize):
    nodes = loop(repeat="k", index="t", collect="{c: 'Sum(x, axis=t)'}")
    graph = build("x: int32[2, 2]\nk: int32", nodes, "loop.c", optimize=optimize)
    for rounds in (2, 1, 0, 2):
        assert graph([[1, 2], [3, 4]], rounds)["loop.c"].tolist() == [[4, 6], [3, 7]][:rounds]


def test_a_bad_size_in_a_collected_value_is_its_own_ops_error():
    graph = build("k: int32\nn: int32", loop(repeat="n", collect="{c: 'Fill([k], 0)'}"), "loop.c")
    assert run_error(graph, k=-1, n=2).code == "shape_not_negative"
    assert graph(k=3, n=0)["loop.c"].shape == (0, 3)


def test_shapes_that_change_between_rounds_are_errors():
    growing = build("x: int32[n]", loop(repeat=2, carry="{c: x}", next="{c: 'ConcatV2([c, x], 0)'}"), "loop.c")
    assert "c must keep its dtype and shape, but went from shape [1] to [2]" in str(run_error(growing, x=[1]))
    ragged = build("", loop(repeat=2, index="t", collect="{c: 'Fill([t], 0)'}"), "loop.c")
    assert run_error(ragged).code == "collect_changed"


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ({"carry": "{c: 0}", "next": "{c: float32(c)}"}, "carry_changed"),
        ({"carry": "{c: 0}", "next": "{c: [c, c]}"}, "carry_changed"),
        ({"carry": "{c: 0}"}, "missing_key"),
        ({"collect": "{c: 1}", "next": "{d: 1}"}, "unknown_name"),
        ({"carry": "{c: 0}", "next": "{c: c}", "collect": "[c]"}, "duplicate_name"),
        ({"collect": "{c: 1}", "until": 1}, "dtype_mismatch"),
        ({"collect": "{c: 1}", "until": "[true, false]"}, "shape_mismatch"),
        ({"collect": "{c: 1}", "repeat": 1.5}, "dtype_mismatch"),
        ({"collect": "{c: 1}", "repeat": -1}, "bad_repeat"),
    ],
)
def test_wrong_loops(keys, code):
    assert [finding.code for finding in load_error("", loop(**{"repeat": 2} | keys), "loop.c").diagnostics] == [code]
