from math import log, sqrt

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

from claimscope.codebook.keywords import (
    by_marginal_relevance,
    by_similarity,
    class_weights,
    count_by_class,
    keywords,
)
from claimscope.discovery.options import DiscoverSettings
from claimscope.encoders.similarity import directions
from tests.planted import WordEncoder

COUNTS = sparse.csr_array(np.array([[3.0, 1, 0], [0, 12, 4], [0, 0, 0]]))


def found(texts, labels, weights=None, **options):
    settings, encoder = DiscoverSettings(**options), WordEncoder()
    weights = np.ones(len(texts)) if weights is None else np.array(weights, float)
    counts, terms = count_by_class(texts, np.array(labels), weights, max(labels) + 1, settings)
    centroids = directions(encoder.encode([texts[labels.index(n)] for n in sorted(set(labels))]))
    return keywords(counts, terms, centroids, encoder, settings)


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [
        ("ctfidf", 3 / 4 * log(1 + 10 / 3)),
        ("normalised", sqrt(3 / 4) * log(1 + 10 / 3)),
        ("bm25", 3 / 4 * log(1 + 7.5 / 3.5)),
    ],
)
def test_weights_follow_their_formulas(weighting, expected):
    weights = class_weights(COUNTS, weighting).toarray()
    assert weights[0, 0] == pytest.approx(expected)
    assert (weights >= 0).all()  # The second term outnumbers the mean class; the last is empty.


def test_repeats_count_and_negation_is_kept():
    assert found(["no coal", "gas gas", "wind"], [0, 0, 1], [9, 1, 1])[0] == ["coal", "no", "gas"]


def test_ngrams():
    assert "green belt" in found(["protect the green belt", "free buses"], [0, 1], ngrams=2)[0]


def test_texts_without_terms():
    assert found(["the of", "123"], [0, 1]) == [[], []]


def test_a_users_own_stages():
    texts = ["tar|sands oil", "wind|farms"]
    assert found(texts, [0, 1], tokenizer=lambda text: text.split("|"))[0] == ["sands oil", "tar"]
    assert found(texts, [0, 1], tokenizer=CountVectorizer(ngram_range=(2, 2)))[1] == ["wind farms"]
    assert found(texts, [0, 1], weighting=TfidfTransformer())[1] == ["farms", "wind"]
    assert found(texts, [0, 1], refine=lambda terms, *_: terms[::-1])[1] == ["wind", "farms"]


def test_marginal_relevance_passes_over_a_near_synonym():
    terms = ["car", "cars", "fumes"]
    vectors = directions(np.array([[1, 0.1], [1, 0.05], [0, 1]]))
    centroid = directions(np.array([[1, 0.7]]))[0]
    assert by_similarity(terms, vectors, centroid) == ["car", "cars", "fumes"]
    assert by_marginal_relevance(terms, vectors, centroid) == ["car", "fumes", "cars"]


@pytest.mark.external
def test_chinese_is_cut_into_words():
    assert {"空气污染", "危害", "健康"} <= set(
        found(["空气污染危害健康"], [0], tokenizer="chinese")[0]
    )


def test_keywords_can_be_limited_to_noun_phrases():
    texts = ["We must quickly close the old coal-fired plants!", "RT @ann: Raw sewage kills #fish"]
    assert found(texts, [0, 1], tokenizer="nouns") == [["old coal-fired plants"], ["raw sewage"]]
