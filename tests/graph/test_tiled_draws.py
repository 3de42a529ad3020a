"""A region gives a sampler a range of the rows at a time, and must get the draws and faults of the whole call."""

import numpy as np
import pytest
from oracles import same_bits

import graphop

ROWS = 5000


def graphs(draw):
    text = f"""
        graph: tiled
        inputs: {{x: "float32[n, _]", at: "int64[n]", seeds: "int64[n, 2]", heat: "float64[n]", seed: "int64[2]"}}
        nodes:
          y: {draw} + 1
        outputs: [y]
    """
    return graphop.loads(text), graphop.loads(text, optimize=False)


def feeds_of(classes):
    rng = np.random.default_rng(classes)
    return {
        "x": rng.standard_normal((ROWS, classes), np.float32),
        "at": rng.integers(3, size=ROWS),
        "seeds": rng.integers(2**62, size=(ROWS, 2)),
        "heat": rng.random(ROWS),
        "seed": [1, 2],
    }


@pytest.mark.parametrize(
    "draw",
    [
        "StatelessMultinomial(x * 2, 3, seed)",
        "StatelessMultinomial(x * 2, 150, seed)",
        "StatelessMultinomial(x * 2, 1, FoldIn(seed, Range(0, n, 1) * 3))",
        "SampleLogits(x * 2, seed, heat, 4, 0.9)",
        "SampleLogits(x * 2, FoldIn(seeds, 7), 0.7)",
        "SampleWithoutReplacement(x * 2, 3, seed)",
        "Categorical(x * 2, seed)",
        "Categorical(ExpandDims(x, 1) * [[1.], [2.]], seed)",
        "Permuted(x * 2, seed, axis=1)",
        "Integers(at - 1, at * 1000 + 5, seed=seed)",
        "SampleNeighbors([0, 4, 4, 9], 2 - at, 3, seed=seed)",
        "SampleNeighbors([0, 2, 2, 5], 2 - at, 2, [1., 2., 3., 4., 5.], seed)",
    ],
)
def test_tiles_give_the_draws_of_the_whole_call(draw):
    tiled, whole = graphs(draw)
    for feeds in map(feeds_of, (5, 70)):
        assert tiled.profile(feeds).regions
        same_bits(tiled.run(feeds)["y"], whole.run(feeds)["y"])


@pytest.mark.parametrize(
    ("draw", "spoilt", "value"),
    [
        ("Categorical(x * 2, seed)", "x", np.nan),
        ("SampleLogits(x * 2, seed, heat)", "heat", -1),
        ("Integers(at * 2, 9, seed=seed)", "at", 5),
        ("SampleNeighbors([0, 4, 4, 9], 2 - at, 3, seed=seed)", "at", 5),
    ],
)
def test_tiles_name_the_row_at_fault(draw, spoilt, value):
    feeds = feeds_of(5)
    feeds[spoilt][4321] = value
    for graph in graphs(draw):
        with pytest.raises(graphop.InputError, match=r"\[4321\]"):
            graph.run(feeds)
