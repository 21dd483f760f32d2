"""k-means by cosine.

scikit-learn's adds up its threads' work in the order that they finish, so its result can change
from run to run. This one cannot.
"""

import numpy as np

from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import (
    Indices,
    Numbers,
    directions,
    group_means,
    nearest,
    renumber,
)

_ROUNDS = 100
_SEEDING_POOL = 4000
_SEEDING_TRIALS = 16


def kmeans(vectors: Vectors, weights: Numbers, count: int, seed: int) -> Indices:
    """Lloyd's algorithm from greedy k-means++ seeds, on snapped unit vectors."""
    centroids = _seeds(vectors, weights, count, np.random.default_rng(seed))
    labels = np.full(len(vectors), -1)
    for _ in range(_ROUNDS):
        moved, cosines = nearest(vectors, centroids)
        empty = np.setdiff1d(np.arange(count), moved)
        if len(empty):
            moved[np.argsort(cosines, kind="stable")[: len(empty)]] = empty
        if np.array_equal(moved, labels):
            break
        labels = moved
        centroids = directions(group_means(vectors, labels, weights))
    return renumber(labels)


def _seeds(vectors: Vectors, weights: Numbers, count: int, random: np.random.Generator) -> Vectors:
    size = min(len(vectors), max(_SEEDING_POOL, 3 * count))
    pool = random.choice(len(vectors), size, replace=False, p=weights / weights.sum())
    vectors, weights = vectors[pool], weights[pool]
    distances = np.full(size, 2.0)
    chosen: list[int] = []
    for _ in range(count):
        pull = np.maximum(distances, 1e-6) * weights
        pull[chosen] = 0
        trials = random.choice(size, _SEEDING_TRIALS, p=pull / pull.sum())
        after = np.minimum(distances, 1 - vectors[trials] @ vectors.T)
        best = (after * weights).sum(axis=1).argmin()
        chosen.append(trials[best])
        distances = after[best]
    return vectors[chosen]
