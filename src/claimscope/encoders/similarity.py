"""Cosines that come out the same in any order, batch or number of threads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from claimscope.encoders.protocol import Vectors
from claimscope.transformer.tensors import unit_rows

Indices = NDArray[np.intp]
Numbers = NDArray[Any]  # Counts or weights.

_GRID = np.float32(2**11)
_CELLS_AT_ONCE = 2**23


def snap(vectors: NDArray[np.floating]) -> Vectors:
    """Round to multiples of 2^-11, which moves a cosine by about 0.0002.

    Every partial sum in the product of two such vectors, of length under 2, fits float32
    exactly. The order in which a matrix library adds therefore cannot flip a near tie.
    """
    snapped: Vectors = np.multiply(vectors, _GRID, dtype=np.float32)
    np.rint(snapped, out=snapped)
    snapped /= _GRID
    return snapped


def directions(vectors: NDArray[np.floating]) -> Vectors:
    """Snapped unit rows."""
    return snap(unit_rows(vectors))


def blocks(rows: int, columns: int) -> list[slice]:
    """Slices of rows whose products with ``columns`` vectors fit in a little memory."""
    step = max(1, _CELLS_AT_ONCE // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def nearest(queries: Vectors, targets: Vectors) -> tuple[Indices, Vectors]:
    """Each query's nearest target and their dot product. The first wins a tie."""
    found = np.empty(len(queries), np.intp)
    scores = np.empty(len(queries), np.float32)
    for rows in blocks(len(queries), len(targets)):
        products = queries[rows] @ targets.T
        found[rows] = products.argmax(axis=1)
        scores[rows] = products[np.arange(len(products)), found[rows]]
    return found, scores


def top_columns(scores: Vectors, count: int) -> tuple[Indices, Vectors]:
    """The ``count`` best columns of each row, best first, and their scores. Spoils ``scores``."""
    rows = np.arange(len(scores))
    found = np.empty((len(scores), min(count, scores.shape[1])), np.intp)
    best = np.empty(found.shape, np.float32)
    # For a dozen columns, repeated argmax beats a partition, and it breaks ties in one way.
    for rank in range(found.shape[1]):
        found[:, rank] = scores.argmax(axis=1)
        best[:, rank] = scores[rows, found[:, rank]]
        scores[rows, found[:, rank]] = -np.inf
    return found, best


def group_means(vectors: Vectors, labels: Indices, weights: Numbers) -> Vectors:
    """The weighted mean of each label's rows, from label 0 up. Negative labels are left out."""
    rows = np.flatnonzero(labels >= 0)
    totals = np.bincount(labels[rows], weights[rows])
    shares = (weights[rows] / totals[labels[rows]]).astype(np.float32)
    members = sparse.csr_array((shares, (labels[rows], rows)), shape=(len(totals), len(vectors)))
    return np.asarray(members @ vectors, dtype=np.float32)


def members_of(labels: Indices) -> list[Indices]:
    """The rows with each label, from label 0 up. Negative labels are left out."""
    order = np.argsort(labels, kind="stable")
    ends = np.searchsorted(labels[order], np.arange(labels.max(initial=-1) + 1), side="left")
    return np.split(order, ends)[1:]


def renumber(labels: Indices) -> Indices:
    """The same groups, numbered from 0 without gaps. Negative labels become -1."""
    numbered = np.full(len(labels), -1, np.intp)
    numbered[labels >= 0] = np.unique(labels[labels >= 0], return_inverse=True)[1]
    return numbered
