"""Each example graph against the mathematics that it stands for."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import graphop

EXAMPLES = Path(__file__).parents[1] / "examples"
SEED = [3, 4]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def run(example, **feeds):
    return graphop.load(EXAMPLES / f"{example}.yaml").run(feeds)


def assert_drawn_from(counts, weights):
    possible = weights > 0
    assert not counts[~possible].any()
    expected = weights[possible].astype(np.float64)
    assert stats.chisquare(counts[possible], expected * counts.sum() / expected.sum()).pvalue > 1e-3


def test_histogram_follows_the_tempered_softmax(rng):
    logits = rng.standard_normal(10, np.float32)
    counts = run("histogram", logits=np.tile(logits, (50, 1)), seed=SEED, temperature=2.0)["counts"]
    assert counts.sum() == 50_000
    assert_drawn_from(counts, special.softmax(logits / 2))


def test_token_sampling_draws_from_the_nucleus_of_the_top_k(rng):
    logits = rng.standard_normal(60, np.float32)
    tokens = run("token_sampling", logits=np.tile(logits, (20_000, 1)), seed=SEED, top_k=20, top_p=0.8)["token"]

    top = np.argsort(-logits)[:20]
    probabilities = special.softmax(logits[top] / 0.8)
    kept = np.searchsorted(probabilities.cumsum(), 0.8) + 1
    assert 1 < kept < 20
    weights = np.bincount(top[:kept], probabilities[:kept], minlength=60)
    assert_drawn_from(np.bincount(tokens[:, 0], minlength=60), weights)


def test_bootstrap_interval_agrees_with_the_standard_error(rng):
    data = rng.normal(10, 3, 500).astype(np.float32)
    result = run("bootstrap", data=data, seed=SEED, resamples=10_000)

    error = data.std() / np.sqrt(len(data))
    np.testing.assert_allclose(result["interval"], stats.norm.interval(0.95, data.mean(), error), atol=error / 10)
    np.testing.assert_array_equal(result["interval"], np.sort(result["means"])[[250, -251]])


def test_particle_filter_agrees_with_a_kalman_filter(rng):
    observations = (rng.normal(0, 0.5, 30).cumsum() + rng.normal(0, 1, 30)).astype(np.float32)
    estimates = run("particle_filter", observations=observations, seed=SEED, particles=50_000)["estimates"]

    mean, variance, exact = 0.0, 1.0, []
    for observation in observations:
        variance += 0.5**2
        gain = variance / (variance + 1)
        mean, variance = mean + gain * (observation - mean), variance * (1 - gain)
        exact.append(mean)
    np.testing.assert_allclose(estimates, exact, atol=0.03)


def test_negative_sampling_draws_by_frequency_and_gives_the_skip_gram_loss(rng):
    words, contexts = rng.integers(30, size=(2, 4000), dtype=np.int32)
    word_vectors, context_vectors = rng.standard_normal((2, 30, 8), np.float32)
    frequencies = np.arange(30, dtype=np.float32) ** 2
    tables = {"word_vectors": word_vectors, "context_vectors": context_vectors, "frequencies": frequencies}
    result = run("negative_sampling", words=words, contexts=contexts, seed=SEED, **tables)

    assert_drawn_from(np.bincount(result["negatives"].ravel(), minlength=30), frequencies**0.75)
    scores = (word_vectors @ context_vectors.T).astype(np.float64)
    noise = special.log_expit(-scores[words[:, None], result["negatives"]]).sum(axis=1)
    assert result["loss"] == pytest.approx(-(special.log_expit(scores[words, contexts]) + noise).mean(), rel=1e-5)


def test_bag_of_words_tallies_every_document_and_ignores_padding(rng):
    tokens = rng.integers(55, size=(300, 20), dtype=np.int32)
    labels = rng.integers(4, size=300, dtype=np.int32)
    weights = rng.integers(-1000, 1000, size=(50, 4)).astype(np.float32)

    expected = np.zeros((4, 4), np.int32)
    for document, label in zip(tokens, labels, strict=True):
        expected[label, weights[document[document < 50]].sum(axis=0).argmax()] += 1
    np.testing.assert_array_equal(
        run("bag_of_words", tokens=tokens, labels=labels, weights=weights)["confusion"], expected
    )


def test_markov_chain_follows_the_powers_of_its_matrix():
    transitions = np.array([[0.8, 0.2, 0.0], [0.1, 0.5, 0.4], [0.4, 0.1, 0.5]], np.float32)
    result = run("markov_chain", transitions=transitions, start=np.zeros(20_000, np.int32), steps=6, seed=SEED)

    by_step = [np.linalg.matrix_power(transitions, step)[0] for step in range(1, 7)]
    assert_drawn_from(np.bincount(result["end"]), by_step[-1])
    np.testing.assert_allclose(result["visits"], 20_000 * sum(by_step), rtol=0.03)


def test_message_passing_adds_in_the_order_of_the_edges(rng):
    features = rng.standard_normal((500, 24), np.float32)
    senders, receivers = rng.integers(500, size=(2, 20_000), dtype=np.int32)

    expected = np.zeros_like(features)
    np.add.at(expected, receivers, features[senders])
    received = run("message_passing", features=features, senders=senders, receivers=receivers)["received"]
    np.testing.assert_array_equal(received, expected)


def test_masked_actions_are_legal_and_carry_their_log_probability(rng):
    logits, legal = rng.standard_normal(12, np.float32), np.arange(12) % 3 > 0
    result = run("masked_actions", logits=np.tile(logits, (20_000, 1)), legal=np.tile(legal, (20_000, 1)), seed=SEED)

    log_probabilities = special.log_softmax(np.where(legal, logits, -np.inf))
    assert_drawn_from(np.bincount(result["action"], minlength=12), np.exp(log_probabilities))
    np.testing.assert_allclose(result["log_probability"], log_probabilities[result["action"]], rtol=1e-5)


def test_demo_shows_a_million_draws(capsys):
    runpy.run_path(str(EXAMPLES / "demo.py"), run_name="__main__")
    assert "1,000,000 samples" in capsys.readouterr().out
