"""The sampler against the posterior, worked out from the model's definition."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.stats import chisquare

from claimscope.nlp.topics.dirichlet import CountHistogram
from claimscope.nlp.topics.gibbs import GibbsSampler


def joint_probability(documents, words, topics, alpha, beta):
    """p(words, topics) by the chain rule, drawing one token after another from Pólya urns."""
    in_document, in_topic = Counter(), Counter()
    lengths, sizes, probability = Counter(), Counter(), 1.0
    for d, w, k in zip(documents.tolist(), words.tolist(), topics, strict=True):
        probability *= (in_document[d, k] + alpha[k]) / (lengths[d] + alpha.sum())
        probability *= (in_topic[k, w] + beta[w]) / (sizes[k] + beta.sum())
        for counter, key in ((in_document, (d, k)), (in_topic, (k, w)), (lengths, d), (sizes, k)):
            counter[key] += 1
    return probability


def random_counts(documents=60, words=40, rate=0.6):
    return csr_array(np.random.default_rng(0).poisson(rate, (documents, words)).astype(np.int32))


@pytest.mark.parametrize(
    ("counts", "alpha", "beta"),
    [
        ([[2, 1, 0], [0, 1, 1]], [0.3, 0.8], [0.2, 0.5, 1.0]),
        pytest.param([[1, 1], [0, 2]], [0.5, 0.5, 0.5], [0.3, 0.3], marks=pytest.mark.external),
        ([[1], [1]], np.linspace(0.5, 2, 18), [0.4]),
        pytest.param([[0, 1]], np.linspace(0.5, 2, 75), [0.4, 0.1], marks=pytest.mark.external),
    ],
)
def test_samples_follow_the_exact_posterior(counts, alpha, beta):
    alpha, beta = np.array(alpha), np.array(beta)
    sampler = GibbsSampler(csr_array(np.array(counts, dtype=np.int32)), alpha, beta, seed=0)
    documents, words, topics = sampler.chain[:3]
    states = list(itertools.product(range(len(alpha)), repeat=len(words)))
    exact = np.array([joint_probability(documents, words, z, alpha, beta) for z in states])
    seen = Counter()
    for _ in range(4_000):
        for _ in range(5):  # Thinned, because the test takes samples to be independent.
            sampler.step()
        seen[tuple(topics.tolist())] += 1
    assert chisquare([seen[z] for z in states], 4_000 * exact / exact.sum()).pvalue > 0.001


def test_log_likelihood_is_the_joint_probability():
    alpha, beta = np.array([0.1, 0.7, 2.0]), np.linspace(0.01, 1, 8)
    sampler = GibbsSampler(random_counts(6, 8), alpha, beta, seed=0)
    sampler.step()
    documents, words, topics = sampler.chain[:3]
    expected = math.log(joint_probability(documents, words, topics.tolist(), alpha, beta))
    assert sampler.log_likelihood() == pytest.approx(expected)


@pytest.mark.parametrize("topics", [1, 16, 37])
def test_tiles_keep_the_counts_true_and_ignore_the_thread_count(topics, monkeypatch):
    counts, chains = random_counts(), []
    for threads in ("1", "2"):
        monkeypatch.setenv("CLAIMSCOPE_THREADS", threads)
        sampler = GibbsSampler(counts, np.full(topics, 0.1), np.full(40, 0.01), 0, blocks=6)
        for _ in range(5):
            sampler.step()
        chains.append(sampler.chain)
    chain = chains[0]
    assert_array_equal(chain.topics, chains[1].topics)
    ones = np.ones(len(chain.topics))

    def tally(rows, columns, shape):
        return csr_array((ones, (rows, columns)), shape).toarray()

    assert_array_equal(tally(chain.documents, chain.words, counts.shape), counts.toarray())
    for rows, kept in ((chain.documents, chain.document_topic), (chain.words, chain.word_topic)):
        assert_array_equal(tally(rows, chain.topics, kept.shape), kept)
    assert_array_equal(np.bincount(chain.topics, minlength=topics), chain.topic_totals)


def test_tiles_settle_at_the_likelihood_of_the_exact_sampler():
    def mean_likelihood(blocks):
        counts = random_counts(100, 50, rate=2)
        sampler = GibbsSampler(counts, np.full(4, 2.0), np.full(50, 2.0), 0, blocks)
        trace = [sampler.step() or sampler.log_likelihood() for _ in range(400)]
        return np.mean(trace[100:])

    assert mean_likelihood(4) == pytest.approx(mean_likelihood(1), rel=0.003)


@pytest.mark.external  # It compiles the sampler a second time.
def test_a_document_may_have_more_tokens_in_a_topic_than_16_bits_hold():
    sampler = GibbsSampler(csr_array([[70_000]]), np.ones(1), np.ones(1), seed=0)
    sampler.step()
    assert sampler.chain.document_topic[0, 0] == 70_000


def test_the_fitted_prior_is_the_one_that_made_the_counts():
    random, truth = np.random.default_rng(0), np.array([0.2, 0.5, 1.5])
    counts = random.multinomial(40, random.dirichlet(truth, 4_000)).astype(np.int32)
    histogram = CountHistogram.of(counts, counts.sum(axis=1), axis=1)
    free, scaled = np.ones(3), truth * 5
    for _ in range(10):
        free = histogram.fitted_prior(free, keep_shape=False)
        scaled = histogram.fitted_prior(scaled, keep_shape=True)
    assert_allclose(free, truth, rtol=0.08)
    assert_allclose(scaled, truth, rtol=0.08)
