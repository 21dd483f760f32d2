"""How well each cluster comes back when the posts are resampled (Hennig 2007)."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from claimscope.encoders.similarity import Indices, Numbers

RESAMPLES = 4
_SHARE = 0.75


def stability(
    labels: Indices, recluster: Callable[[Indices, int], Indices], seed: int, most: int = 10_000
) -> Numbers:
    """For each label, the mean Jaccard overlap with its best match among resampled clusters.

    ``recluster(rows, seed)`` labels some of the rows afresh, with -1 for noise. A resample is
    three quarters of the rows, or ``most`` if that is fewer. A cluster that no resample draws
    from scores 0.
    """
    random = np.random.default_rng(seed)
    count = labels.max(initial=-1) + 1
    total, drawn = np.zeros(count), np.zeros(count)
    size = min(most, int(np.ceil(_SHARE * len(labels))))
    for _ in range(RESAMPLES):
        rows = np.sort(random.choice(len(labels), size, replace=False))
        before, after = labels[rows] + 1, recluster(rows, int(random.integers(2**31))) + 1
        shared = sparse.coo_array((np.ones(size), (before, after)))
        shared.sum_duplicates()
        sizes = np.bincount(before, minlength=count + 1)
        union = sizes[shared.row] + np.bincount(after)[shared.col] - shared.data
        best = np.zeros(count + 1)
        np.maximum.at(best, shared.row, np.where(shared.col > 0, shared.data / union, 0))
        total += best[1:]
        drawn += sizes[1:] > 0
    return total / np.maximum(drawn, 1)
