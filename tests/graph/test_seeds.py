"""The seed_reused check."""

import pytest
from graph_text import build, load_error, text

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
