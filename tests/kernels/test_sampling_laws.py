"""The categorical samplers' draws fit their probabilities, and are independent."""

import numpy as np
import pytest
from samplers import INF, SEED, assert_fits, assert_independent, each_op, sample, softmax

from graphop import ops


@each_op
@pytest.mark.parametrize("classes", [12, 200])
def test_draws_fit_the_softmax(draw, classes):
    logits = np.random.default_rng(1).uniform(-1, 1, classes).astype(np.float32)
    logits[::5] = -INF
    assert_fits(draw(np.tile(logits, (10_000, 1))), softmax(logits))


def test_many_draws_from_one_row_fit_and_are_independent():
    logits = np.random.default_rng(2).standard_normal((1, 500))
    draws = sample(logits, 400_000, SEED)[0]
    assert_fits(draws, softmax(logits[0]))
    assert_independent(draws[::2] // 50, draws[1::2] // 50)


@each_op
def test_rows_are_independent(draw):
    draws = draw(np.zeros((20_000, 6), np.float32))
    assert_independent(draws[::2], draws[1::2])


def test_successive_calls_are_independent():
    op, logits = ops.Multinomial(seed=3), np.zeros((100, 6), np.float32)
    assert_independent(op(logits, 100), op(logits, 100))


@pytest.mark.parametrize("step", [(0, 1), (1, 0)])
def test_neighbouring_seeds_are_independent(step):
    logits, seeds = np.zeros((10_000, 6), np.float32), 2 * np.arange(10_000)[:, None] * step
    assert_independent(sample(logits, 1, seeds), sample(logits, 1, seeds + step))


def test_fold_in_steps_are_independent():
    logits = np.zeros((10_000, 6), np.float32)
    assert_independent(*(sample(logits, 1, ops.FoldIn()(SEED, step)) for step in (0, 1)))
