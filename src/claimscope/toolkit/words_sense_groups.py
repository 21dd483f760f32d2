"""Group the uses of a word by their contextual vectors."""

import numpy as np

from claimscope.discovery.kmeans import kmeans
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Indices, directions, group_means, nearest, renumber
from claimscope.errors import ClaimscopeError

MOST_SENSES = 50

_MOST_TRIED = 6
_LEAST_USES = 3
_MOST_FITTED = 2000  # This also bounds the silhouette, which compares every pair.
_RESTARTS = 3
_LEAST_SILHOUETTE = 0.2  # Words with one sense mostly stay under this.


def group_senses(vectors: Vectors, count: int | None, seed: int) -> tuple[Indices, Vectors]:
    """Each use's sense, from 0 for the commonest, and its cosine to that sense's centre.

    k-means runs on the distinct uses, so neither their order nor retweets change the senses.
    With no ``count``, the best silhouette chooses one.
    """
    vectors = directions(vectors)
    distinct = np.unique(vectors, axis=0)
    if count and count > len(distinct):
        raise ClaimscopeError(
            f"{count} senses were asked for, and the word has {len(distinct):,} different uses."
        )
    sample = np.random.default_rng(seed).permutation(distinct)[:_MOST_FITTED]
    labels = _best_grouping(sample, count, seed) if count else _clearest_grouping(sample, seed)
    labels, cosines = nearest(
        vectors, directions(group_means(sample, labels, np.ones(len(sample))))
    )
    labels = renumber(labels)
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels], cosines.clip(max=1)


def _clearest_grouping(vectors: Vectors, seed: int) -> Indices:
    from sklearn.metrics import silhouette_score

    best, best_score = np.zeros(len(vectors), np.intp), _LEAST_SILHOUETTE
    for count in range(2, min(_MOST_TRIED, len(vectors) // _LEAST_USES) + 1):
        labels = _best_grouping(vectors, count, seed)
        sizes = np.bincount(labels)
        if len(sizes) < 2 or sizes.min() < _LEAST_USES:
            continue
        score = silhouette_score(vectors, labels, metric="cosine")
        if score > best_score:
            best, best_score = labels, score
    return best


def _best_grouping(vectors: Vectors, count: int, seed: int) -> Indices:
    weights = np.ones(len(vectors))

    def closeness(labels: Indices) -> float:
        lengths = np.linalg.norm(group_means(vectors, labels, weights), axis=1)
        return float(lengths @ np.bincount(labels))

    return max((kmeans(vectors, weights, count, seed + n) for n in range(_RESTARTS)), key=closeness)
