"""Themes: subjects that hold claims of either side."""

import numpy as np

from claimscope.encoders.linkage import average_linkage, smooth
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Indices, Numbers, directions, group_means, renumber

_NEIGHBOURS, _REACH, _SMOOTHINGS = 10, 0.3, 2
_SUBJECT_CUT = 0.58
_CUTS = np.arange(0.9, 0.04, -0.025)


def subjects(vectors: Vectors) -> Indices:
    """A subject for each text: average linkage on vectors pulled towards their neighbours.

    The corpus's mean is taken away first, so that one cut suits a broad corpus and a narrow one.
    """
    centred = directions(vectors - vectors.mean(axis=0, dtype=np.float64))
    return average_linkage(smooth(centred, _NEIGHBOURS, _REACH, _SMOOTHINGS), _SUBJECT_CUT)


def group_claims(centroids: Vectors, sizes: Numbers) -> Indices:
    """A theme for each claim. Related claims join until themes are few enough to take in."""
    shared = centroids.sum(axis=0, dtype=np.float64) / (len(centroids) + 5)
    centred = directions(centroids - shared)
    return group_centroids(centred, sizes, round(min(2 * len(sizes) ** 0.5, len(sizes) / 2)))


def group_centroids(centroids: Vectors, sizes: Numbers, most: int) -> Indices:
    """Average linkage down to ``most`` groups, or until none are related. The largest is 0."""
    labels, each = np.arange(len(centroids)), np.ones(len(centroids))
    for cut in _CUTS:
        if labels.max() < max(most, 1):
            break
        means = group_means(centroids, labels, each)
        labels = average_linkage(means, cut, np.bincount(labels).astype(float))[labels]
    return by_size(labels, sizes)


def by_size(labels: Indices, sizes: Numbers) -> Indices:
    """The same groups, numbered from the largest."""
    labels = renumber(labels)
    ranks: Indices = np.argsort(-np.bincount(labels, sizes), kind="stable").argsort()
    return ranks[labels]
