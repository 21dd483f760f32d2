"""The keywords of each cluster: candidates, weights, and an optional second ranking."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from claimscope.codebook.options import KeywordSettings
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.similarity import Indices, Numbers, directions
from claimscope.errors import ClaimscopeError, import_extra, option
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.options import TermOptions

KEYWORDS = 8
_CANDIDATES = 24
_DIVERSITY = 0.4
_JOINT = "|"


def count_by_class(
    texts: Sequence[str],
    labels: Indices,
    weights: Numbers,
    classes: int,
    settings: KeywordSettings,
) -> tuple[sparse.csr_array, list[str]]:
    """How often each term occurs in each class's posts, and the terms."""
    options = TermOptions(
        stop_words="english",
        min_length=2,
        drop="number,mention,link,email,emoticon,emoji",
        ngrams=(1, settings.ngrams),
        tokenizer=load_tokenizer(settings.tokenizer),
    )
    if settings.tokenizer == "nouns":
        from claimscope.nlp.syntax.noun_phrases import noun_phrases

        # Each text becomes the list of its phrases, which are then counted as single terms.
        cleaned = clean(pl.Series(texts, dtype=pl.String)).to_list()
        texts = [_JOINT.join(phrases) for phrases in noun_phrases(cleaned)]
        options = TermOptions(min_length=2, tokenizer=lambda text: text.split(_JOINT))
    counts = count_terms(texts, options)
    members = sparse.csr_array((weights, (labels, np.arange(len(texts)))), (classes, len(texts)))
    return members @ counts.matrix, counts.terms


def class_weights(counts: sparse.csr_array, weighting: Any = "ctfidf") -> sparse.csr_array:
    """Weigh a class-by-term table of counts (Grootendorst 2022).

    With ``share`` the term's share of the class's words, ``f`` its count in all classes and
    ``A`` the mean number of words in a class:

    - ctfidf: ``share * log(1 + A / f)``
    - bm25: ``share * log(1 + (max(A - f, 0) + 0.5) / (f + 0.5))``, never negative
    - normalised: ``sqrt(share) * log(1 + A / f)``, which holds back frequent words
    """
    if not isinstance(weighting, str):
        return sparse.csr_array(weighting.fit_transform(counts))
    table = sparse.coo_array(counts, dtype=np.float64)
    words = counts.sum(axis=1)
    shares, totals = table.data / words[table.row], counts.sum(axis=0)[table.col]
    mean = words[words > 0].mean() if table.nnz else 0.0
    rarity = mean / totals
    if weighting == "bm25":
        rarity = (np.maximum(mean - totals, 0) + 0.5) / (totals + 0.5)
    table.data = (np.sqrt(shares) if weighting == "normalised" else shares) * np.log1p(rarity)
    return table.tocsr()


def top_terms(weights: sparse.csr_array, terms: list[str], count: int) -> list[list[str]]:
    """Each class's heaviest terms. Ties go in alphabetical order."""
    ranked = []
    for start, end in zip(weights.indptr, weights.indptr[1:], strict=False):
        columns = weights.indices[start:end]
        best = np.lexsort((columns, -weights.data[start:end].round(12)))[:count]
        ranked.append([terms[column] for column in columns[best]])
    return ranked


def keywords(
    counts: sparse.csr_array,
    terms: list[str],
    centroids: Vectors,
    encoder: Encoder,
    settings: KeywordSettings,
) -> list[list[str]]:
    if not terms:
        return [[] for _ in centroids]
    weights = class_weights(counts, settings.weighting)
    if settings.refine == "none":
        return top_terms(weights, terms, KEYWORDS)
    candidates = top_terms(weights, terms, _CANDIDATES)
    distinct = sorted({term for some in candidates for term in some})
    vectors = dict(zip(distinct, directions(encoder.encode(distinct)), strict=True))
    refine = _REFINERS[settings.refine] if isinstance(settings.refine, str) else settings.refine
    return [
        list(refine(some, np.array([vectors[term] for term in some]), centroid))[:KEYWORDS]
        if some
        else []
        for some, centroid in zip(candidates, centroids, strict=True)
    ]


def by_similarity(terms: list[str], vectors: Vectors, centroid: Vectors) -> list[str]:
    return [terms[index] for index in np.argsort(-(vectors @ centroid), kind="stable")]


def by_marginal_relevance(terms: list[str], vectors: Vectors, centroid: Vectors) -> list[str]:
    """Near the centroid, and far from the terms already taken (Carbonell and Goldstein 1998)."""
    relevance, overlap = (1 - _DIVERSITY) * (vectors @ centroid), np.zeros(len(terms))
    ranked = []
    for _ in terms:
        best = int((relevance - _DIVERSITY * overlap).argmax())
        ranked.append(terms[best])
        relevance[best] = -np.inf
        overlap = np.maximum(overlap, vectors @ vectors[best])
    return ranked


_REFINERS = {"similarity": by_similarity, "mmr": by_marginal_relevance}


def load_tokenizer(choice: Any) -> Callable[[str], list[str]] | None:
    if choice in ("words", "nouns"):
        return None
    if choice == "chinese":
        choice = import_extra("rjieba", "chinese", option("tokenizer", "chinese")).cut
    elif hasattr(choice, "build_analyzer"):
        choice = choice.build_analyzer()
    if not callable(choice):
        raise ClaimscopeError("The tokenizer must be a function from a text to a list of words.")
    tokenize: Callable[[str], list[str]] = choice
    return tokenize
