"""The seed_reused check."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from graph_text import build, load_error, run_error, text

import graphop
from graphop.api.graph import new_recorder
from graphop.base.errors import Location
from graphop.compiler.nodes import SeedTest
from graphop.runtime.profiles import Profile
from graphop.tools.cli import main

INPUTS = "seed: int64[2]\nother: int64[2]\nstep: int32\nn: int32"


def draw(seed, extra=""):
    return f"'StatelessRandomUniform([2], {seed}{extra})'"


def pair(one, other):
    return f"a: {draw(one)}\nb: {draw(other)}\ny: a + b"


def in_loop(*seeds, outside="other", repeat="n", carry="s", following="s"):
    collected = ", ".join(f"d{place}: {draw(seed)}" for place, seed in enumerate(seeds))
    loop = f"{{repeat: {repeat}, index: t, carry: {{{carry}: seed}}, next: {{{carry}: '{following}'}}"
    return f"y: {draw(outside)}\nloop: {loop}, collect: {{{collected}}}}}"


def nested(seed, repeat="n"):
    inner = f"{{repeat: {repeat}, index: j, collect: {{d: {draw(seed)}}}}}"
    return f"y: {{repeat: n, index: i, nodes: {{inner: {inner}}}, collect: [inner]}}"


@pytest.mark.parametrize(
    "nodes",
    [
        pair("seed", "seed"),
        pair("[1, 2]", "int64([1, 2])"),
        pair("[step, 0]", "[step, 1 - 1]"),
        pair("FoldIn(seed, 1)", "FoldIn(seed, 1)"),
        pair("FoldIn(seed, step)", "FoldIn(seed, 3)"),
        pair("split[0]", "split[0]") + "\nsplit: StatelessRandomUniformFullInt([2, 2], seed, dtype=int64)",
        f"k: StatelessRandomGetKeyCounter(seed)\na: StatelessRandomNormalV2([2], k.key, k.counter)\ny: {draw('seed')}",
        in_loop("seed"),
        in_loop("s"),
        in_loop("FoldIn(seed, step)"),
        in_loop("FoldIn(seed, t)", outside="FoldIn(seed, 0)"),
        in_loop("FoldIn(seed, t)", "FoldIn(seed, t + 1)"),
        in_loop("FoldIn(seed, 2 * t)", outside="FoldIn(seed, 6)"),
        in_loop("s", outside="seed", following="FoldIn(s, int64(t))"),
        in_loop("s", following="FoldIn(seed, int64(1))"),
        nested("FoldIn(seed, j)"),
        nested("FoldIn(seed, i + j)"),
        nested("FoldIn(FoldIn(seed, i + j), 1)"),
        nested("FoldIn(seed, 10 * i + j)", repeat=11),
        in_loop("FoldIn(seed, t)", outside="FoldIn(seed, n - 1)"),
        in_loop("s", following="Reshape(s, [2])"),
        in_loop("s", "FoldIn(s, int64(1))", following="FoldIn(s, int64(1))"),
        pair("FoldIn(seed, step)", "FoldIn(seed, -step)"),
    ],
)
def test_seeds_that_can_be_equal_are_refused(nodes):
    error = load_error(INPUTS, nodes)
    assert {finding.code for finding in error.diagnostics} == {"seed_reused"}
    assert "FoldIn" in str(error) and "same_seed" in str(error)


@pytest.mark.parametrize(
    "nodes",
    [
        pair("seed", "other"),
        pair("[1, 2]", "[1, 3]"),
        pair("seed", "FoldIn(seed, 0)"),
        pair("FoldIn(seed, 1)", "FoldIn(seed, 2)"),
        pair("FoldIn(seed, step)", "FoldIn(seed, step + 1)"),
        pair("split[0]", "split[1]") + "\nsplit: StatelessRandomUniformFullInt([2, 2], seed, dtype=int64)",
        f"a: {draw('seed')}\ny: {draw('seed', ', same_seed=true')}",
        f"a: {draw('seed')}\ny: {{op: StatelessRandomNormal, inputs: [[2], seed], same_seed: true}}",
        f"a: {draw('seed')}\ny: {{op: Neg, inputs: [{draw('seed')}], same_seed: true}}",
        in_loop("seed", repeat=1),
        in_loop("FoldIn(seed, t + 1)", outside="FoldIn(seed, 0)"),
        in_loop("FoldIn(seed, t)", outside="FoldIn(seed, 10)", repeat=10),
        in_loop("FoldIn(seed, 2 * t)", "FoldIn(seed, 2 * t + 1)"),
        in_loop("FoldIn(FoldIn(seed, 1), t)", "FoldIn(FoldIn(seed, 2), t)"),
        in_loop("s", following="FoldIn(s, int64(1))"),
        in_loop("[7, t]"),
        nested("FoldIn(FoldIn(seed, i), j)"),
        nested("FoldIn(FoldIn(seed, i), i + j)"),
        nested("FoldIn(seed, 10 * i + j)", repeat=10),
        nested("FoldIn(seed, n * i + j)"),
        in_loop("FoldIn(seed, t)", outside="FoldIn(seed, n)"),
        in_loop("FoldIn(seed, t)", "FoldIn(seed, t + n)", "FoldIn(seed, t + 2 * n)"),
        pair("FoldIn(seed, 2 * step)", "FoldIn(seed, 1)"),
    ],
)
def test_distinct_seeds_run(nodes):
    assert build(INPUTS, nodes)([1, 2], [3, 4], 5, 2)["y"].size


def test_the_check_sees_through_subgraphs(tmp_path):
    (tmp_path / "noise.yaml").write_text(text("seed: int64[2]", f"y: {draw('FoldIn(seed, 1)')}"))
    uses = {"extra": "uses: {Noise: noise.yaml}", "folder": tmp_path}
    assert load_error("seed: int32[2]", "y: Noise(seed) + Noise(seed)", **uses).code == "seed_reused"
    assert load_error(INPUTS, f"a: {draw('FoldIn(seed, 1)')}\ny: Noise(seed)", **uses).code == "seed_reused"
    assert build("seed: int32[2]", "y: Noise(seed) - Noise(seed, same_seed=true)", **uses)([1, 2])["y"].tolist() == [
        0,
        0,
    ]


FEEDS = {"seed": [1, 2], "other": [3, 4], "step": 5, "n": 4}
SPLIT = "\nsplit: StatelessRandomUniformFullInt([9, 2], seed, dtype=int64)"


def rows(seed):
    return f"'StatelessMultinomial(Fill([n, 3], 0.), 2, {seed})'"


def count_tests(graph, feeds=FEEDS):
    """How many samplers have their seeds tested in the run."""

    class Counter(Profile):
        def record(self, program, *_):
            self.count = sum(isinstance(step.node, SeedTest) for step in program.steps)

    graph.run(feeds, watcher=(counter := Counter()))
    return counter.count


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize(
    "nodes",
    [
        in_loop("FoldIn(seed, t // 2)"),
        in_loop("FoldIn(seed, t % 3)"),
        in_loop("FoldIn(seed, t * (step - 5))"),
        in_loop("FoldIn(seed, int32(float32(t) * 0.4))"),
        in_loop("FoldIn(seed, int32(bool(t)))"),
        in_loop("FoldIn(seed, int32(uint8(t) * 128))"),
        in_loop("seed + int64(t)", "seed + int64(t) + 1", outside="FoldIn(other, 1)"),
        in_loop("s", following="3 - s"),
        in_loop("s", following="FoldIn(s * 0, int64(1))"),
        in_loop(
            "FoldIn(s, 1)",
            outside="FoldIn(FoldIn(FoldIn(seed, int64(0)), int64(0)), 1)",
            following="FoldIn(s, int64(0))",
        ),
        in_loop("split[t // 2]") + SPLIT,
        in_loop("split[t]", outside="Reshape(split, [2, 9, 1])[0][0] * [1, 0] + split[0] * [0, 1]") + SPLIT,
        nested("FoldIn(seed, (n - 1) * i + j)"),
        pair("seed", "Slice(seed, [0], [2])"),
        pair("seed", "[seed[0], seed[1]]"),
        pair("seed", "int32([1, 2])"),
        pair("seed", "other - 2"),
        pair("FoldIn(seed, step)", "FoldIn(seed, n + 1)"),
        pair("FoldIn(seed, int64(2))", "FoldIn(seed, int64(1)) + [0, 1]"),
        pair("split[1]", "Reshape(Slice(split, [1, 0], [1, 2]), [2])") + SPLIT,
        "k: StatelessRandomGetKeyCounter(seed + 0)\n"
        "y: StatelessRandomNormalV2([], k.key, k.counter) + Normal(seed=seed)",
        f"y: {rows('FoldIn(seed, Range(0, n, 1) // 2)')}",
        f"a: {rows('FoldIn(seed, Range(0, n, 1))')}\nb: {draw('FoldIn(seed, 3)')}\ny: float32(a) + b",
        f"a: {rows('FoldIn(seed, [0, 1, 2, 3])')}\nb: {rows('FoldIn(seed, [3, 4, 5, 6])')}\ny: a + b",
        in_loop("FoldIn(seed, t)").replace(draw("FoldIn(seed, t)"), rows("FoldIn(seed, Range(0, n, 1) + t)")),
    ],
)
def test_the_run_finds_the_reuse_that_the_load_cannot(nodes, optimize):
    outputs = "y, loop.d0, loop.d1" if "d1:" in nodes else "y, loop.d0" if "d0:" in nodes else "y"
    error = run_error(build(INPUTS, nodes, outputs, optimize=optimize), **FEEDS)
    assert error.code == "seed_reused" and "same_seed" in str(error)


@pytest.mark.parametrize(
    "nodes",
    [
        pair("seed", "other"),
        pair("step", "other"),
        pair("[1, 2]", "[1, 3]"),
        pair("seed", "FoldIn(seed, 0)"),
        pair("FoldIn(seed, step)", "FoldIn(seed, n)"),
        pair("FoldIn(seed, step)", "FoldIn(other, step + n)"),
        pair("seed + 1", "FoldIn(seed, 1)"),
        pair("split[0]", "split[1]") + SPLIT,
        pair("split[0][0]", "split[0][1]") + SPLIT,
        pair("FoldIn(split[0], 1)", "FoldIn(Reshape(split[1], [2]), 1)") + SPLIT,
        in_loop("split[2 * t]", "split[2 * t + 1]") + SPLIT,
        in_loop("FoldIn(seed, t)", "FoldIn(seed, t + n)"),
        in_loop("FoldIn(FoldIn(seed, 1), t)", "FoldIn(FoldIn(seed, 2), t)"),
        in_loop("[step, t]"),
        in_loop("FoldIn(s, t)"),
        in_loop("s", "FoldIn(s, int64(2))", following="FoldIn(s, int64(1))"),
        in_loop("parts[1]", following="parts[0]").replace(
            "index: t", "nodes: {parts: 'StatelessRandomUniformFullInt([2, 2], s, dtype=int64)'}"
        ),
        nested("FoldIn(FoldIn(seed, i), i + j)"),
        f"y: {rows('FoldIn(seed, Range(0, n, 1))')}",
        f"y: {rows('StatelessRandomUniformFullInt([n, 2], seed, dtype=int32)')}",
        "y: {repeat: n, nodes: {z: {repeat: n, collect: {d: StandardT(3.) + Gamma(2.) + Normal()}}}, collect: [z]}",
        f"a: {draw('seed + 1', ', same_seed=true')}\nb: {draw('seed')}\ny: a + b + Normal()",
    ],
)
def test_seeds_that_are_proved_distinct_cost_nothing(nodes):
    outputs = "y, loop.d0, loop.d1" if "d1:" in nodes else "y, loop.d0" if "d0:" in nodes else "y"
    assert count_tests(build(INPUTS, nodes, outputs)) == 0


def test_only_the_seeds_in_doubt_are_tested():
    graph = build(INPUTS, pair("seed + 1", "seed + 2") + " + Normal() + Normal(seed=FoldIn(seed, 1))")
    assert count_tests(graph) == 2


def test_many_samplers_are_proved_distinct():
    nodes = [f"a{k}: Uniform(seed=FoldIn(seed, {k})) + Uniform()" for k in range(250)]
    assert count_tests(build(INPUTS, "\n".join(nodes), ", ".join(f"a{k}" for k in range(250)))) == 0


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint32"])
def test_a_subgraph_that_is_given_no_seed_costs_nothing(dtype, tmp_path):
    (tmp_path / "noise.yaml").write_text(text(f"seed: {dtype}[2]", "y: Normal() + Normal(seed=seed)"))
    nodes = "y: {repeat: n, collect: {d: Noise() + Noise() + Normal()}}"
    assert count_tests(build(INPUTS, nodes, extra="uses: {Noise: noise.yaml}", folder=tmp_path)) == 0


def test_the_error_names_both_nodes():
    message = str(run_error(build(INPUTS, pair("seed", "seed * 1")), **FEEDS))
    assert "node b (StatelessRandomUniform)" in message and "node a (StatelessRandomUniform) at <graph>:8" in message


def test_a_run_forgets_the_seeds_of_other_runs():
    graph = build(INPUTS, "y: {repeat: n, index: t, collect: {d: Uniform(seed=seed + int64(t * step))}}")
    assert run_error(graph, **FEEDS | {"step": 0}).code == "seed_reused"
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: graph.run(FEEDS | {"n": 3000})["y"].tolist(), range(6)))
    assert all(each == results[0] for each in results)


def test_the_last_million_seeds_count():
    graph = build(INPUTS, "y: StatelessMultinomial(Fill([n, 1], 0.), 1, FoldIn(seed, Range(0, n, 1) % step + 0))")
    assert len(graph.run(FEEDS | {"n": 1_100_000, "step": 2**30})["y"]) == 1_100_000
    seeds = "FoldIn(seed, ConcatV2([Range(0, n - 1, 1), [n - 1 - 10**6]], 0))"
    graph = build(INPUTS, f"y: StatelessMultinomial(Fill([n, 1], 0.), 1, {seeds})")
    assert "row 1099999 of its seed" in str(run_error(graph, **FEEDS | {"n": 1_100_000}))


def streams(one, other):
    return (
        f"a: Multinomial([[0., 0.]], 9, {one})\nb: RandomMultinomial([[0.], [0.]], 1, dtype=int64, {other})\ny: a + b"
    )


@pytest.mark.parametrize("optimize", [True, False])
def test_equal_seed_attrs_warn_at_load_and_fail_in_the_run(optimize):
    with pytest.warns(UserWarning, match=r"node b .* node a .*\[seed_reused\]"):
        graph = build("", streams("seed=7", "seed=7"), optimize=optimize)
    assert [(each.code, each.severity) for each in graph.warnings] == [("seed_reused", "warning")]
    assert run_error(graph).code == "seed_reused"
    assert graph.run({}, ["b"])["b"].shape == (1, 1)


@pytest.mark.parametrize(
    "attrs", [("seed=0", "seed=0"), ("seed=7, seed2=1", "seed=7"), ("seed=7", "seed=7, same_seed=true")]
)
def test_other_seed_attrs_run(attrs):
    graph = build("", streams(*attrs))
    assert not graph.warnings and graph()["y"].shape == (1, 9)


def test_validate_reports_a_warning(tmp_path, capsys):
    (tmp_path / "twins.yaml").write_text(text("", streams("seed=7", "seed=7")))
    assert main(["validate", str(tmp_path)]) == 0
    assert "warning: node b" in capsys.readouterr().out


def test_a_front_end_can_excuse_reuse_and_still_warn_of_it():
    recorder = new_recorder("twins", Location("model.pb"), library := graphop.Library())
    seed = recorder.input("seed", "int64[2]")
    for name in "ab":
        recorder.output(name, recorder.call("StatelessRandomUniform", [2], seed, name=name, same_seed=True))
    graph = graphop.Graph(recorder.finish(""), library, warns_of_same_seed=True)
    assert [each.severity for each in graph.warnings] == ["warning"]
    results = graph([1, 2])
    assert results["a"].tolist() == results["b"].tolist()


@pytest.mark.parametrize(
    "nodes",
    [
        "y: Uniform(seed=seed) if step > 0 else Normal(seed=seed)",
        "a: Uniform(seed=seed)\nb: Normal(seed=seed)\ny: a if step > 0 else b",
        "y: {repeat: n, index: t, collect: {d: 'Uniform(seed=[step, t]) if t > 1 else Normal(seed=[step, t])'}}",
        "y: {repeat: n, index: t, collect: {d: Uniform() if t > 1 else Normal()}}",
        "y: Multinomial([[0.]], 1, seed=7) if step > 0 else Multinomial([[1.]], 1, seed=7)",
    ],
)
def test_the_sides_of_a_conditional_may_share_a_seed(nodes):
    assert count_tests(build(INPUTS, nodes)) == 0


def test_a_side_repeats_its_draws_only_if_it_is_taken_again():
    graph = build(INPUTS, "y: {repeat: n, index: t, collect: {d: Uniform(seed=seed) if t < step else 0.}}")
    assert graph.run(FEEDS | {"step": 1})["y"].shape == (4,)
    assert run_error(graph, **FEEDS).code == "seed_reused"
