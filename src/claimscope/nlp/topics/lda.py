"""Latent Dirichlet allocation: fitting by either method, and the model that results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from claimscope import progress
from claimscope.errors import ClaimscopeError
from claimscope.nlp.terms.model_files import Arrays
from claimscope.nlp.topics.dirichlet import GREATEST_PRIOR, LEAST_PRIOR, Prior
from claimscope.nlp.topics.evaluation import completion_perplexity
from claimscope.nlp.topics.gibbs import GibbsSampler
from claimscope.nlp.topics.inference import Floats, infer_shares
from claimscope.nlp.topics.options import DEFAULT_BETA, TopicSettings
from claimscope.nlp.topics.variational import VariationalFit

_BURN_IN = 50
_OPTIMIZE_EVERY = {"gibbs": 10, "variational": 5}


@dataclass(frozen=True, eq=False)
class LdaModel:
    """``word_topic`` is terms by topics: the tokens that the fit gave to each."""

    word_topic: Floats
    alpha: Prior
    beta: Prior

    @cached_property
    def loadings(self) -> Floats:
        """Terms by topics: p(term | topic), the posterior mean."""
        weights = self.word_topic + self.beta[:, None].astype(np.float32)
        weights /= weights.sum(axis=0, dtype=np.float64).astype(np.float32)
        return weights

    def infer(self, counts: csr_array) -> Floats:
        """Documents by topics: shares that sum to 1."""
        return infer_shares(counts, self.loadings, self.alpha)

    def perplexity(self, counts: csr_array) -> float:
        """``completion_perplexity`` on the terms that the fit saw."""
        seen = np.flatnonzero(self.word_topic.any(axis=1))
        return completion_perplexity(counts[:, seen], self.loadings[seen], self.alpha)

    def to_arrays(self) -> Arrays:
        return {"word_topic": self.word_topic, "alpha": self.alpha, "beta": self.beta}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LdaModel:
        model = cls(arrays["word_topic"], arrays["alpha"], arrays["beta"])
        # The kernels do not check bounds.
        if model.word_topic.shape != (*model.beta.shape, *model.alpha.shape):
            raise ValueError("the priors do not fit the topics")
        return model


def fit_lda(
    counts: csr_array, terms: Sequence[str], topics: int, settings: TopicSettings
) -> tuple[LdaModel, pl.DataFrame]:
    """The model, largest topic first, and the trace of its likelihood.

    Where each topic was given its own alpha, the topics keep that order.
    """
    alpha, beta = priors(settings, topics, terms)
    iterations = settings.passes
    trace_every = max(min(iterations // 5, 10), iterations // 100, 1)
    burn_in = min(_BURN_IN, iterations // 4)
    method = GibbsSampler if settings.method == "gibbs" else VariationalFit
    trace = []
    with progress.task(f"Fitting {topics} topics", iterations, "passes") as advance:
        fit = method(counts, alpha, beta, settings.seed)
        for iteration in range(1, iterations + 1):
            fit.step()
            due = iteration % _OPTIMIZE_EVERY[settings.method] == 0 or iteration == iterations
            if settings.optimize and due and iteration >= burn_in:
                fit.optimize_priors()
            if iteration % trace_every == 0 or iteration in (1, iterations):
                trace.append((iteration, fit.log_likelihood()))
            advance(1)
    word_topic = fit.word_topic()
    sizes = word_topic.sum(axis=0, dtype=np.float64)
    order = np.argsort(-sizes, kind="stable") if np.ptp(alpha) == 0 else np.arange(topics)
    table = pl.DataFrame(trace, ["iteration", "log_likelihood"], orient="row")
    return (
        LdaModel(word_topic.take(order, axis=1), fit.alpha[order], fit.beta),
        table.with_columns(per_token=pl.col("log_likelihood") / int(counts.sum())),
    )


def priors(settings: TopicSettings, topics: int, terms: Sequence[str]) -> tuple[Prior, Prior]:
    beta = settings.beta
    if isinstance(beta, Mapping):
        if unknown := sorted(set(beta) - set(terms)):
            raise ClaimscopeError(f"beta names '{unknown[0]}', which is not among the terms.")
        beta = [beta.get(term, DEFAULT_BETA) for term in terms]
    return _prior("alpha", settings.alpha, topics, "topic"), _prior(
        "beta", beta, len(terms), "term"
    )


def _prior(name: str, given: Any, size: int, unit: str) -> Prior:
    try:
        values = np.array(given.split(",") if isinstance(given, str) else given, float).ravel()
    except TypeError, ValueError:
        raise ClaimscopeError(f"{name} must be a number or numbers, not '{given}'.") from None
    if len(values) not in (1, size):
        raise ClaimscopeError(
            f"{name} has {len(values):,} values. Give one, or one for each {unit}: {size:,}."
        )
    if not np.all((values >= LEAST_PRIOR) & (values <= GREATEST_PRIOR)):
        raise ClaimscopeError(f"{name} must lie between {LEAST_PRIOR:f} and {GREATEST_PRIOR:,.0f}.")
    return np.broadcast_to(values, size).copy()
