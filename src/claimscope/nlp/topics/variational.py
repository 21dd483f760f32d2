"""Mean-field variational inference for LDA (Blei, Ng and Jordan 2003), on the whole corpus."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import digamma, gammaln

from claimscope.kernels.simd import padded, padded_zeros
from claimscope.nlp.topics import variational_kernel as kernel
from claimscope.nlp.topics.dirichlet import GREATEST_PRIOR, LEAST_PRIOR, Prior
from claimscope.nlp.topics.inference import CELLS_PER_THREAD, Floats, compressed
from claimscope.threads import kernel_threads

# A document that starts from its last shares keeps the topics it chose while they were still
# noise. Starting afresh finds better optima; carrying on makes the bound rise at every step.
FRESH_STARTS = 30
_BLOCK_CELLS = 1 << 20


class VariationalFit:
    def __init__(self, counts: csr_array, alpha: Prior, beta: Prior, seed: int) -> None:
        self.alpha, self.beta = alpha, beta
        self._by_document, self._by_word = compressed(counts), compressed(counts.T.tocsr())
        self._lengths, self._cells, self._steps = counts.sum(axis=1), counts.nnz, 0
        (documents, words), topics = counts.shape, len(alpha)
        start = np.random.default_rng(seed).standard_gamma(100, (words, topics), np.float32) / 100
        self._word_topic, self._word_factors = padded(start), padded_zeros(words, topics)
        self._gamma = padded_zeros(documents, topics)
        self._document_factors = padded_zeros(documents, topics)
        self._set_word_factors()

    def step(self) -> None:
        if self._steps < FRESH_STARTS:
            self._gamma[:, : len(self.alpha)] = 1
        self._steps += 1
        words, documents = self._word_factors, self._document_factors
        alpha, gamma = padded(self.alpha[None]), self._gamma
        with kernel_threads(self._cells // CELLS_PER_THREAD) as threads:
            kernel.update_documents(*self._by_document, words, alpha, gamma, documents, threads)
            kernel.update_words(*self._by_word, documents, words, self._word_topic, threads)
        self._set_word_factors()

    def log_likelihood(self) -> float:
        """The evidence lower bound on log p(words | alpha, beta)."""
        gamma, lambda_ = self.posteriors()
        tokens = kernel.log_normalizers(
            *self._by_document, self._document_factors, self._word_factors
        )
        # The kernels' factors leave out these constants, which cancel in the updates.
        tokens -= self._lengths @ (digamma(gamma.sum(axis=1, dtype="f8")) + self._log_word_scale)
        return float(tokens - _divergence(gamma, self.alpha) - _divergence(lambda_, self.beta))

    def optimize_priors(self) -> None:
        gamma, lambda_ = self.posteriors()
        self.alpha = _best_prior(gamma, self.alpha, keep_shape=False)
        self.beta = _best_prior(lambda_, self.beta, keep_shape=True)
        self._set_word_factors()

    def word_topic(self) -> Floats:
        """Words by topics: the expected tokens in each."""
        return self._word_topic[:, : len(self.alpha)].copy()

    def posteriors(self) -> tuple[Floats, Floats]:
        """The Dirichlet parameters of each document and of each topic, a row each."""
        return self._gamma[:, : len(self.alpha)], self.word_topic().T + self.beta.astype("f4")

    def _set_word_factors(self) -> None:
        totals = self._word_topic.sum(axis=0, dtype="f8")[: len(self.alpha)] + self.beta.sum()
        logs = -digamma(totals)
        self._log_word_scale = -logs.min()
        scales = padded(np.exp(np.minimum(logs - logs.min(), 30))[None])
        beta = self.beta.astype(np.float32)
        kernel.set_word_factors(self._word_topic, beta, scales, self._word_factors)


def _blocks(posteriors: Floats) -> Iterator[tuple[Prior, NDArray[np.float64]]]:
    """Some rows at a time in double precision, with their E[log share]."""
    step = max(_BLOCK_CELLS // posteriors.shape[1], 1)
    for start in range(0, len(posteriors), step):
        rows = posteriors[start : start + step].astype(np.float64)
        yield rows, digamma(rows) - digamma(rows.sum(axis=1, keepdims=True))


def _divergence(posteriors: Floats, prior: Prior) -> float:
    """The summed Kullback-Leibler divergence of Dirichlet rows from their prior."""
    divergence = len(posteriors) * (gammaln(prior).sum() - gammaln(prior.sum()))
    for rows, logs in _blocks(posteriors):
        divergence += ((rows - prior) * logs - gammaln(rows)).sum() + gammaln(
            rows.sum(axis=1)
        ).sum()
    return float(divergence)


def _best_prior(posteriors: Floats, prior: Prior, *, keep_shape: bool) -> Prior:
    """The prior under which the rows' expected log shares are likeliest."""
    from scipy.optimize import minimize

    mean_logs = sum(logs.sum(axis=0) for _, logs in _blocks(posteriors)) / len(posteriors)

    def loss(log_factors: Prior) -> tuple[float, Prior]:
        trial = prior * np.exp(log_factors)
        slopes = (digamma(trial) - digamma(trial.sum()) - mean_logs) * trial
        value = gammaln(trial).sum() - gammaln(trial.sum()) - (trial * mean_logs).sum()
        return value, slopes.sum(keepdims=True) if keep_shape else slopes

    start = np.zeros(1 if keep_shape else len(prior))
    found = minimize(loss, start, jac=True, bounds=[(-3, 3)] * len(start), method="L-BFGS-B")
    best: Prior = np.clip(prior * np.exp(found.x), LEAST_PRIOR, GREATEST_PRIOR)
    return best
