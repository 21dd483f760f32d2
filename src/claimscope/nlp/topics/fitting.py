"""From counts to a topic model: holding texts out, and choosing the number of topics."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from claimscope.errors import ClaimscopeError
from claimscope.nlp.topics.description import strongest
from claimscope.nlp.topics.evaluation import COHERENCE_WORDS, coherence
from claimscope.nlp.topics.lda import LdaModel, fit_lda, priors
from claimscope.nlp.topics.lsa import LsaModel
from claimscope.nlp.topics.options import TopicSettings

_HELD_OUT_FOR_CHOOSING = 0.1
_MOST_CELLS = 2_500_000_000


class Fitted(NamedTuple):
    model: LdaModel | LsaModel
    trace: pl.DataFrame | None = None
    perplexity: float | None = None
    comparison: pl.DataFrame | None = None


def fit_model(
    counts: csr_array, terms: Sequence[str], numbers: list[int], settings: TopicSettings
) -> Fitted:
    """Fit the one number of topics; or compare several, and fit the most coherent."""
    if sum(counts.shape) * numbers[-1] > _MOST_CELLS:
        raise ClaimscopeError(
            f"{numbers[-1]:,} topics for {counts.shape[0]:,} texts and {counts.shape[1]:,} terms "
            f"make more than {_MOST_CELLS:,} shares. Ask for fewer topics, or fit on a sample."
        )
    if settings.method == "lsa":
        return Fitted(_fit_lsa(_split(counts, 0)[0], numbers))
    for number in numbers:
        priors(settings, number, terms)  # A bad prior should not surface after a long fit.
    comparison = _compare(counts, terms, numbers, settings) if len(numbers) > 1 else None
    topics = numbers[0] if comparison is None else comparison.filter("chosen")["topics"].item()
    training, held_out = _split(counts, settings.held_out)
    model, trace = fit_lda(training, terms, topics, settings)
    perplexity = model.perplexity(held_out) if settings.held_out else None
    return Fitted(model, trace, perplexity, comparison)


def _fit_lsa(counts: csr_array, numbers: list[int]) -> LsaModel:
    if len(numbers) > 1:
        raise ClaimscopeError(
            "LSA takes one k. Its first dimensions are the same for any k, so fit the largest "
            "and read how much each explains in topics.csv."
        )
    model = LsaModel.fit(counts, min(numbers[0], *counts.shape))
    if (rank := len(model.singular_values)) < numbers[0]:
        raise ClaimscopeError(f"These texts span only {rank:,} dimensions, not {numbers[0]:,}.")
    return model


def _compare(
    counts: csr_array, terms: Sequence[str], numbers: list[int], settings: TopicSettings
) -> pl.DataFrame:
    training, held_out = _split(counts, settings.held_out or _HELD_OUT_FOR_CHOOSING)
    # With few terms, ten for each topic would include many that it never uses.
    listed = min(COHERENCE_WORDS, max(len(terms) // numbers[-1], 2))
    rows = []
    for topics in numbers:
        model, trace = fit_lda(training, terms, topics, settings)
        top_words = strongest(model.loadings, listed)
        npmi, umass = coherence(training, top_words)
        rows.append(
            {
                "topics": topics,
                "perplexity": model.perplexity(held_out),
                "coherence": npmi.mean(),
                "umass": umass.mean(),
                "diversity": len(np.unique(top_words)) / top_words.size,
                "per_token": trace["per_token"][-1],
            }
        )
    best = max(rows, key=lambda row: row["coherence"])
    return pl.DataFrame(rows).with_columns(chosen=pl.col("topics") == best["topics"])


def _split(counts: csr_array, held_out: float) -> tuple[csr_array, csr_array]:
    """The documents that have terms, to fit on and to hold out.

    They are ordered by a hash of their content. The input's order then changes nothing, long and
    short ones mix, and a held-out document leaves no copy behind.
    """
    codes = np.random.default_rng(0).integers(2**64, size=counts.shape[1], dtype=np.uint64)
    hashes = counts.astype(np.uint64) @ codes
    rows = np.flatnonzero(np.diff(counts.indptr))
    rows = rows[np.argsort(hashes[rows])]
    if not held_out:
        return counts[rows], counts[:0]
    firsts = np.unique(hashes[rows], return_index=True)[1]
    if len(firsts) < 2:
        raise ClaimscopeError("Holding texts out takes at least 2 distinct texts, and there is 1.")
    cut = firsts[np.clip(round(len(firsts) * held_out), 1, len(firsts) - 1)]
    return counts[rows[cut:]], counts[rows[:cut]]
