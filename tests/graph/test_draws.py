"""The distributions in graphs: fused, in loops, and with their seeds left out."""

import numpy as np
import pytest
from laws import SIGNIFICANCE, fit
from oracles import same_bits
from scipy import stats

import graphop

STREAMS = """
graph: streams
default_float: float64
inputs: {n: int32, rounds: int32}
nodes:
  a: Uniform(size=[n])
  b: Uniform(size=[n])
  twins: Pack([Uniform(size=[n]), Uniform(size=[n])])
  loop:
    repeat: rounds
    nodes:
      inner: {repeat: 2, collect: {e: "Uniform(size=[n])"}}
    collect: {c: "Uniform(size=[n])", d: "Uniform(size=[n])", e: inner.e}
outputs: [a, b, twins, loop.c, loop.d, loop.e]
"""


def streams(seeds, n, rounds):
    """Uniform draws by seed, stream and position."""
    graph = graphop.loads(STREAMS)
    runs = (graph(n=n, rounds=rounds, seed=seed).values() for seed in seeds)
    return np.array([np.concatenate([each.reshape(-1, n) for each in run]) for run in runs])


def independence(rows):
    """The least p-value of three tests on rows of uniform draws: of all correlations, the largest, and neighbours."""
    scores = np.corrcoef(rows)[np.triu_indices(len(rows), 1)] * np.sqrt(rows.shape[1])
    cells = (rows[:-1:2] * 32).astype(int) * 32 + (rows[1::2] * 32).astype(int)
    return min(
        fit(scores, stats.norm),
        2 * stats.norm.sf(abs(scores).max()) * len(scores),
        stats.chisquare(np.bincount(cells.ravel(), minlength=1024)).pvalue,
    )


def test_left_out_seeds_give_independent_streams():
    draws = streams([0, 1, 2, 3, [0, 1], [1, 1], 2**32, -1], 4000, 12)
    assert independence(draws.reshape(-1, 4000)) > SIGNIFICANCE
    assert independence(draws.swapaxes(0, 1).reshape(-1, 4000)) > SIGNIFICANCE


def test_the_first_draws_are_independent_from_round_to_round_and_seed_to_seed():
    by_seed = streams(range(2000), 1, 10)[..., 0]
    by_round = streams(range(40), 1, 2000)[:, 4:2004, 0]
    for rows in (by_seed.T, by_round):
        assert len(np.unique(rows)) == rows.size
        assert independence(rows) > SIGNIFICANCE
        assert independence(np.concatenate([rows[:, :-1:2], rows[:, 1::2]])) > SIGNIFICANCE


def test_the_test_of_independence_notices_a_weak_link():
    rows = streams([0, 1], 4000, 12).reshape(-1, 4000)
    rows[70, :600] = rows[3, :600]
    assert independence(rows) < SIGNIFICANCE


@pytest.mark.parametrize(
    "draw", ["Poisson(900 + float64(t // 3), [n])", "Binomial(500, 0.25 + float64(t // 2 % 2) / 2, [n])"]
)
def test_a_loop_keeps_a_table_only_while_its_parameters_stay(draw):
    text = f"""
        inputs: {{start: "int64[n]"}}
        nodes:
          loop: {{repeat: 8, index: t, carry: {{x: start}}, next: {{x: "2 * x + {draw}"}}}}
        outputs: [loop.x]
    """
    found, expected = (
        graphop.loads(text, optimize=optimize)(start=np.zeros(50_000, np.int64), seed=1) for optimize in (True, False)
    )
    np.testing.assert_array_equal(found["loop.x"], expected["loop.x"])


@pytest.mark.parametrize("n", [1, 5, 100, 131, 701, 9001])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_fusion_and_loops_do_not_change_a_draw(n, dtype):
    text = f"""
        graph: model
        default_float: {dtype}
        inputs: {{start: "{dtype}[n]"}}
        nodes:
          shapes: start + 1.25
          loop:
            repeat: 70
            carry: {{x: start}}
            nodes:
              rate: Gamma(0.5 + Abs(x), 20) + Exponential(size=[n]) + Abs(StandardT(5., [n]))
              count: Binomial(Poisson(rate), Beta(rate, 3)) + Poisson(3, [n]) + Hypergeometric(40, 50, 9, [n])
              fixed: Beta(0.5, shapes) + Gamma(shapes, rate) + LogGamma(shapes) + TruncNormal(shapes, 1, 0, 3)
              tallies: Poisson(shapes * 30) + Binomial(90, 0.4, [n])
              moved: TruncNormal(Normal(x, 0.5), 1, -1, 4) + Laplace(0, Uniform(size=[n]))
            next: {{x: "SelectV2(Bernoulli(Sigmoid(x)), -moved, moved)"}}
            collect: {{count: count, fixed: fixed, tallies: tallies}}
        outputs: [loop.x, loop.count, loop.fixed, loop.tallies]
    """
    feeds = {"start": np.linspace(-1, 1, n, dtype=dtype), "seed": 7}
    expected = graphop.loads(text, optimize=False).run(feeds)
    for threads in (1, 3):
        graphop.set_num_threads(threads)
        for name, found in graphop.loads(text).run(feeds).items():
            same_bits(found, expected[name])
