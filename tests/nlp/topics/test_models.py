import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln, logsumexp
from sklearn.feature_extraction.text import TfidfTransformer

from claimscope.nlp.topics import variational
from claimscope.nlp.topics.evaluation import coherence, completion_perplexity
from claimscope.nlp.topics.fitting import fit_model
from claimscope.nlp.topics.inference import infer_shares
from claimscope.nlp.topics.lsa import LsaModel
from claimscope.nlp.topics.options import TopicSettings

# The three rows and three columns of a 3x3 image, as distributions over its nine pixels.
BARS = np.vstack([np.repeat(np.eye(3), 3, axis=1), np.tile(np.eye(3), 3)]) / 3
PIXELS = list("abcdefghi")
METHODS = ["gibbs", "variational"]


def images(alpha, count=400):
    random = np.random.default_rng(0)
    mixes = random.dirichlet(np.broadcast_to(alpha, 6), count)
    return csr_array(random.multinomial(60, mixes @ BARS).astype(np.int32))


def matched(model):
    """The topic for each bar, and the largest total variation between the two."""
    distances = np.abs(BARS[:, None] - model.loadings.T).sum(axis=2) / 2
    bars, topics = linear_sum_assignment(distances)
    return topics, distances[bars, topics].max()


@pytest.mark.parametrize("method", METHODS)
def test_the_bars_of_3x3_images_are_recovered(method):
    fitted = fit_model(images(0.3), PIXELS, [6], TopicSettings(method, 200, alpha=0.3, beta=0.1))
    assert matched(fitted.model)[1] < 0.06
    assert fitted.trace["log_likelihood"][-1] > fitted.trace["log_likelihood"][0]


# Mean-field posteriors are too narrow, which pulls their estimate of alpha down.
@pytest.mark.parametrize(("method", "tolerance"), [("gibbs", 0.3), ("variational", 0.45)])
@pytest.mark.external
def test_optimised_priors_approach_the_true_ones(method, tolerance):
    truth = np.array([0.1, 0.15, 0.2, 0.2, 0.3, 0.5])
    settings = TopicSettings(method, 400, alpha=0.25, beta=0.1, optimize=True)
    model = fit_model(images(truth, 800), PIXELS, [6], settings).model
    assert_allclose(model.alpha[matched(model)[0]], truth, rtol=tolerance)


@pytest.mark.parametrize("method", [*METHODS, "lsa"])
def test_neither_order_nor_threads_change_the_model(method, monkeypatch):
    counts, settings = images(0.3), TopicSettings(method, None if method == "lsa" else 8)
    first = fit_model(counts, PIXELS, [4], settings).model
    monkeypatch.setenv("CLAIMSCOPE_THREADS", "1")
    second = fit_model(counts[::-1], PIXELS, [4], settings).model
    assert_array_equal(first.loadings, second.loadings)
    assert_array_equal(first.infer(counts)[:5], second.infer(counts[:5]))


def test_held_out_perplexity_favours_enough_topics():
    table = fit_model(images(0.2), PIXELS, [1, 2, 6], TopicSettings(iterations=60)).comparison
    assert table["perplexity"].is_sorted(descending=True) and table["chosen"].sum() == 1
    assert table["perplexity"][0] == pytest.approx(9, rel=0.02)


def test_the_variational_bound_is_the_textbook_one_and_never_falls(monkeypatch):
    monkeypatch.setattr(variational, "FRESH_STARTS", 1)
    counts, alpha, beta = images(0.3, 30), np.linspace(0.1, 1, 5), np.linspace(0.05, 0.5, 9)
    fit = variational.VariationalFit(counts, alpha, beta, seed=0)
    bounds = [fit.step() or fit.log_likelihood() for _ in range(15)]
    assert np.diff(bounds).min() > -0.01

    def expected_logs(rows):
        return digamma(rows) - digamma(rows.sum(axis=1, keepdims=True))

    def expected_log_density(parameters, logs):
        normalizers = gammaln(parameters.sum(axis=-1)) - gammaln(parameters).sum(axis=-1)
        return (normalizers + ((parameters - 1) * logs).sum(axis=1)).sum()

    gamma, lambda_ = (rows.astype(float) for rows in fit.posteriors())
    log_theta, log_phi = expected_logs(gamma), expected_logs(lambda_)
    bound = (counts.toarray() * logsumexp(log_theta[:, :, None] + log_phi, axis=1)).sum()
    for prior, rows, logs in ((alpha, gamma, log_theta), (beta, lambda_, log_phi)):
        bound += expected_log_density(prior, logs) - expected_log_density(rows, logs)
    assert bounds[-1] == pytest.approx(bound, rel=1e-5)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("prior", [1e-6, 1e4])
def test_extreme_priors_give_finite_shares(method, prior):
    settings = TopicSettings(method, 10, prior, prior, optimize=True)
    fitted = fit_model(images(0.3, 20), PIXELS, [40], settings)
    assert fitted.trace["log_likelihood"].is_finite().all()
    assert_allclose(fitted.model.infer(images(0.3, 5)).sum(axis=1), 1, rtol=1e-5)


def test_shares_of_short_documents_are_the_posterior_means():
    topics, alpha = np.float32([[0.7, 0.1], [0.3, 0.9]]), np.array([0.5, 0.2])
    empty, one_word, two_words = infer_shares(csr_array([[0, 0], [1, 0], [1, 1]]), topics, alpha)
    assert_allclose(empty, alpha / alpha.sum(), rtol=1e-6)
    chances = alpha * topics[0] / (alpha @ topics[0])
    assert_allclose(one_word, (alpha + chances) / 1.7, rtol=1e-6)
    pairs = np.outer(alpha * topics[0], topics[1]) * (alpha + np.eye(2))
    expected = (pairs.sum(axis=0) + pairs.sum(axis=1)) / pairs.sum()
    assert_allclose(two_words, (alpha + expected) / 2.7, atol=0.03)


def test_perplexity_does_not_score_the_tokens_that_it_has_seen():
    # With a topic for each word and no word twice, a seen word says nothing of a hidden one.
    counts = csr_array(np.eye(20, dtype=np.int32))
    topics = np.eye(20, dtype=np.float32)
    assert completion_perplexity(counts, topics, np.full(20, 0.01)) == pytest.approx(20)


def test_coherence_by_hand():
    counts = csr_array([[1, 2, 0], [3, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]])
    npmi, umass = coherence(counts, np.array([[0, 1], [0, 2]]))
    assert_allclose(npmi, [math.log(0.5 / (0.75 * 0.5)) / -math.log(0.5), -1])
    assert_allclose(umass, [math.log(3 / 3), math.log(1 / 3)])


@pytest.mark.parametrize("shape", [(30, 50), (400, 700)])
def test_lsa_is_the_singular_value_decomposition(shape):
    counts = csr_array(np.random.default_rng(0).poisson(0.1, shape))
    left, values, _ = np.linalg.svd(TfidfTransformer().fit_transform(counts).toarray(), False)
    model = LsaModel.fit(counts, 5)
    assert_allclose(model.singular_values, values[:5], rtol=1e-4)
    assert_allclose(np.abs(model.infer(counts)), np.abs(left * values)[:, :5], atol=1e-3)
