"""The categorical samplers behind one signature, and checks of their draws."""

import numpy as np
import pytest
from scipy import stats

from graphop import InputError, ops

INF, NAN = np.inf, np.nan
LOGITS = [[0.0, 1.0, 2.0, 3.0], [3.0, 2.0, 1.0, 0.0]]
SEED = np.array([1, 2])
FIRST_UNIFORM = 0.7524837538451801  # Of SEED's stream.
SIGNIFICANCE = 1e-3

sample = ops.StatelessMultinomial()
sample_weights = ops.StatelessMultinomial(normalized=True)
sample_logits = ops.SampleLogits()
distinct = ops.SampleWithoutReplacement()

ONE_DRAW = {
    "StatelessMultinomial": lambda logits: sample(logits, 1, SEED),
    "Multinomial": lambda logits: ops.Multinomial(seed=1)(logits, 1),
    "RandomMultinomial": lambda logits: ops.RandomMultinomial(seed=1, dtype="int64")(logits.T, 1).T,
    "SampleLogits": lambda logits: sample_logits(logits, SEED),
    "SampleWithoutReplacement": lambda logits: distinct(logits, 1, SEED),
}
each_op = pytest.mark.parametrize("draw", ONE_DRAW.values(), ids=ONE_DRAW)


def error_of(op, *inputs, **named):
    with pytest.raises(InputError) as caught:
        op(*inputs, **named)
    return caught.value


def softmax(logits):
    weights = np.exp(np.asarray(logits, np.float64))
    return weights / weights.sum()


def assert_fits(draws, probabilities):
    counts = np.bincount(draws.ravel(), minlength=len(probabilities))
    possible = probabilities > 0
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], draws.size * probabilities[possible]).pvalue > SIGNIFICANCE


def assert_independent(first, second):
    assert stats.chi2_contingency(stats.contingency.crosstab(first.ravel(), second.ravel()).count)[1] > SIGNIFICANCE
