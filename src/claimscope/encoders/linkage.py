"""Average-linkage clustering of vectors, in memory that grows only with their number."""

import numpy as np
from scipy import sparse

from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import (
    Indices,
    Numbers,
    blocks,
    directions,
    renumber,
    snap,
    top_columns,
)


def smooth(vectors: Vectors, neighbours: int, reach: float = 0.0, times: int = 1) -> Vectors:
    """Replace each vector by the mean of its nearest, itself included, this many ``times``.

    Neighbours with a cosine under ``reach`` are left out, so that a lone text stays alone.
    """
    size = len(vectors)
    parts = [top_columns(vectors[rows] @ vectors.T, neighbours) for rows in blocks(size, size)]
    found, cosines = (np.vstack(part) for part in zip(*parts, strict=True))
    rows, ranks = np.nonzero(cosines >= np.minimum(reach, cosines[:, :1]))
    near = sparse.csr_array((np.ones(len(rows), "f4"), (rows, found[rows, ranks])), (size, size))
    for _ in range(times):
        vectors = directions(near @ vectors)
    return vectors


def average_linkage(vectors: Vectors, cut: float, weights: Numbers | None = None) -> Indices:
    """Join groups for as long as the mean cosine between two of them reaches ``cut``.

    That mean is the dot product of the groups' means, so no table of distances is kept. Each
    round joins all pairs that are each other's nearest, which gives the same groups as joining
    one pair at a time (Bruynooghe 1977). Returns a label from 0 for each vector.
    """
    means = snap(vectors)
    sizes = np.ones(len(means)) if weights is None else np.array(weights, dtype=np.float64)
    labels = np.arange(len(means))
    partner = np.zeros(len(means), np.intp)
    active = stale = np.arange(len(means))
    while len(active) > 1:
        partner[stale], cosines = _nearest_other(means, stale, active)
        # A join never brings a group nearer, so one without a partner now is final.
        active = np.setdiff1d(active, stale[cosines < cut], assume_unique=True)
        kept = active[(partner[partner[active]] == active) & (active < partner[active])]
        kept = kept[np.isin(partner[kept], active)]
        if not len(kept):  # Ties among partners found in different rounds.
            stale = active
            continue
        gone = partner[kept]
        share = (sizes[gone] / (sizes[kept] + sizes[gone]))[:, None]
        means[kept] = snap(means[kept] * (1 - share) + means[gone] * share)
        sizes[kept] += sizes[gone]
        renamed = np.arange(len(means))
        renamed[gone] = kept
        labels = renamed[labels]
        active = np.setdiff1d(active, gone, assume_unique=True)
        unchanged = np.setdiff1d(active, kept, assume_unique=True)
        stale = active[~np.isin(partner[active], unchanged)]
    return renumber(labels)


def _nearest_other(means: Vectors, rows: Indices, among: Indices) -> tuple[Indices, Vectors]:
    targets = means[among]
    found = np.empty(len(rows), np.intp)
    cosines = np.empty(len(rows), np.float32)
    for block in blocks(len(rows), len(among)):
        products = means[rows[block]] @ targets.T
        each = np.arange(len(products))
        products[each, np.searchsorted(among, rows[block])] = -np.inf
        best = products.argmax(axis=1)
        found[block], cosines[block] = among[best], products[each, best]
    return found, cosines
