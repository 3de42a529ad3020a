"""Each example graph against the mathematics that it stands for."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, sparse, special, stats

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
    np.testing.assert_allclose(result["interval"], np.quantile(result["means"], [0.025, 0.975]), rtol=1e-6)


def test_the_error_of_a_median_is_that_of_the_exact_bootstrap(rng):
    data = np.sort(rng.standard_normal(101))
    result = run("bootstrap_median", data=data, resamples=20_000, seed=SEED)

    # A resample's median is at most data[k] if more than half of its picks are.
    below = stats.binom.sf(50, 101, np.arange(102) / 101)
    exact = stats.rv_discrete(values=(np.arange(101), np.diff(below)))
    assert result["error"] == pytest.approx(np.sqrt(np.cov(data, aweights=exact.pk, ddof=0)), rel=0.03)
    assert np.abs(data.searchsorted(result["interval"]) - exact.ppf([0.025, 0.975])).max() <= 1


def test_a_regressions_errors_agree_with_the_sandwich_estimate(rng):
    x = np.column_stack([np.ones(500), rng.standard_normal((500, 2))])
    y = x @ [1, 2, -3] + rng.normal(0, 0.5 + np.abs(x[:, 1]))
    result = run("bootstrap_regression", x=x, y=y, resamples=3000, seed=SEED)

    np.testing.assert_allclose(result["coefficients"], np.linalg.lstsq(x, y, rcond=None)[0])
    influence = np.linalg.pinv(x) * (y - x @ result["coefficients"])
    np.testing.assert_allclose(result["errors"], np.linalg.norm(influence, axis=1), rtol=0.05)


@pytest.mark.parametrize("example", ["particle_filter", "adaptive_particle_filter"])
def test_particle_filters_agree_with_a_kalman_filter(rng, example):
    observations = (rng.normal(0, 0.5, 30).cumsum() + rng.normal(0, 1, 30)).astype(np.float32)
    result = run(example, observations=observations, seed=SEED, particles=50_000)

    mean, variance, exact = 0.0, 1.0, []
    for observation in observations:
        variance += 0.5**2
        gain = variance / (variance + 1)
        mean, variance = mean + gain * (observation - mean), variance * (1 - gain)
        exact.append(mean)
    np.testing.assert_allclose(result["estimates"], exact, atol=0.03)
    if example == "adaptive_particle_filter":
        assert 3 < result["resampled"].sum() < 20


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


def test_message_passing_sums_what_the_edges_bring(rng):
    features = rng.standard_normal((500, 24), np.float32)
    senders, receivers = rng.integers(500, size=(2, 20_000), dtype=np.int32)

    expected, magnitudes = np.zeros((2, *features.shape))
    np.add.at(expected, receivers, features[senders])
    np.add.at(magnitudes, receivers, np.abs(features[senders]))
    received = run("message_passing", features=features, senders=senders, receivers=receivers)["received"]
    assert (np.abs(received - expected) <= 1e-6 * magnitudes).all()  # The order of a float total is left open.


def test_masked_actions_are_legal_and_carry_their_log_probability(rng):
    logits, legal = rng.standard_normal(12, np.float32), np.arange(12) % 3 > 0
    result = run("masked_actions", logits=np.tile(logits, (20_000, 1)), legal=np.tile(legal, (20_000, 1)), seed=SEED)

    log_probabilities = special.log_softmax(np.where(legal, logits, -np.inf))
    assert_drawn_from(np.bincount(result["action"], minlength=12), np.exp(log_probabilities))
    np.testing.assert_allclose(result["log_probability"], log_probabilities[result["action"]], rtol=1e-5)


def test_thompson_sampling_pulls_an_arm_as_often_as_it_is_likely_the_best():
    """After one pull, that arm's belief is Beta(2, 1) or Beta(1, 2), which beats an even one 2 or 1 times in 3."""
    graph, odds = graphop.load(EXAMPLES / "thompson.yaml"), np.array([0.1, 0.8])
    pulls = [graph(odds, 2, seed)["pulls"][0] for seed in range(5000)]
    stays = (1 + odds) / 3
    assert_drawn_from(np.bincount(np.int64(pulls)), np.array([stays[1], 2 - stays.sum(), stays[0]]))

    result = graph([0.3, 0.5, 0.6], 20_000, SEED)
    assert result["pulls"][2] > 19_000
    assert result["wins"][2] / result["pulls"][2] == pytest.approx(0.6, abs=0.015)


def test_gibbs_sampler_agrees_with_quadrature(rng):
    exposure = rng.uniform(1, 30, 8)
    failures = rng.poisson(rng.gamma(1.8, 0.4, 8) * exposure).astype(np.float64)
    result = run("gibbs", failures=failures, exposure=exposure, seed=SEED)

    # With the rates integrated out, the counts are negative binomial.
    beta = np.linspace(0.005, 30, 3000)[:, None]
    density = stats.gamma.pdf(beta[:, 0], 0.01) * stats.nbinom.pmf(failures, 1.8, beta / (beta + exposure)).prod(1)
    assert result["beta"] == pytest.approx(np.average(beta[:, 0], weights=density), rel=0.01)
    np.testing.assert_allclose(result["rates"], np.average((1.8 + failures) / (beta + exposure), 0, density), rtol=3e-3)


def test_an_epidemic_reaches_the_final_size_that_theory_gives():
    cases = run("epidemic", population=10**6, first_cases=100, days=300, runs=200, seed=SEED)["cases"]
    share = optimize.brentq(lambda share: 1 - (1 - 1e-4) * np.exp(-0.4 / 0.2 * share) - share, 0.1, 1)
    assert cases.mean() / 10**6 == pytest.approx(share, abs=3e-4)


def test_weighted_walks_follow_the_powers_of_the_weights(rng):
    weights = rng.random((6, 6)) * (rng.random((6, 6)) < 0.7) * (np.arange(6) < 5)[:, None]
    links = sparse.csr_array(weights)
    feeds = {"offsets": links.indptr, "targets": links.indices, "weights": links.data}
    paths = run("weighted_walks", **feeds, start=np.zeros(20_000, np.int64), steps=3, seed=SEED)["paths"]

    weights[5, 5] = 1  # A dead end.
    for step, reached in enumerate(paths.T, 1):
        exact = np.linalg.matrix_power(weights / weights.sum(1, keepdims=True), step)[0]
        assert_drawn_from(np.bincount(reached, minlength=6), exact)


def test_decode_step_penalises_each_earlier_token_once():
    logits, earlier = np.array([1, -1, 2, 0.5, -0.5], np.float32), [2, 1, 2]
    feeds = {"logits": np.tile(logits, (20_000, 1)), "tokens": np.tile(earlier, (20_000, 1))}
    extended = run("decode_step", **feeds, penalty=2, top_p=1, seed=SEED)["extended"]

    np.testing.assert_array_equal(extended[:, :3], feeds["tokens"])
    assert_drawn_from(np.bincount(extended[:, 3]), special.softmax(np.array([1, -2, 1, 0.5, -0.5]) / 0.8))


def test_demo_shows_a_million_draws(capsys):
    runpy.run_path(str(EXAMPLES / "demo.py"), run_name="__main__")
    assert "1,000,000 samples" in capsys.readouterr().out
