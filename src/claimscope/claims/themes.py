"""Grouping claims under themes."""

import numpy as np

from claimscope.claims.linkage import average_linkage
from claimscope.claims.similarity import Indices, Numbers
from claimscope.encoders.protocol import Vectors

THEME_CUT = 0.6


def group_centroids(centroids: Vectors, sizes: Numbers, cut: float = THEME_CUT) -> Indices:
    """A theme for each claim, by average linkage. The largest theme is numbered 0."""
    labels = average_linkage(centroids, cut, sizes)
    ranks = np.argsort(-np.bincount(labels, sizes), kind="stable").argsort()
    return ranks[labels]
