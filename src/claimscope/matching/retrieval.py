"""Finding the passages whose vectors are close to a claim's."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.encoders.protocol import Vectors
from claimscope.kernels.compiling import compiled

Indices = NDArray[np.int64]


def retrieve(
    passages: pl.DataFrame, vectors: Vectors, claims: Vectors, floors: float | NDArray[np.float64]
) -> tuple[Indices, Indices]:
    """The rows of ``passages`` and of ``claims`` whose product reaches the claim's floor.

    ``passages`` holds whole articles, with ``row``, ``first_sentence`` and ``last_sentence``.
    Where passages that share a sentence match one claim, the highest is kept. So raising
    the floor only removes pairs, and never changes which of two neighbours is kept.
    """
    floors = np.broadcast_to(floors, len(claims))
    sought = np.flatnonzero(floors < np.inf)
    near = vectors @ claims[sought].T >= (floors[sought] - 1e-3).astype(np.float32)
    passage, which = np.divmod(np.flatnonzero(near), len(sought))
    claim = sought[which]
    products = pair_products(vectors, claims, passage, claim)
    best_first = np.argsort(-products, kind="stable")
    best_first = best_first[(products >= floors[claim])[best_first]]
    kept = np.sort(best_first[apart(passages, passage[best_first], claim[best_first])])
    return passage[kept], claim[kept]


def apart(passages: pl.DataFrame, passage: Indices, claim: Indices) -> Indices:
    """The pairs whose passage shares no sentence with that of an earlier one kept for its claim."""
    first, last = _sentence_numbers(passages)
    return _without_overlaps(claim, first[passage], last[passage])


def nearby(passages: pl.DataFrame, vectors: Vectors, claims: Vectors, floor: float) -> pl.DataFrame:
    """What ``retrieve`` finds, as rows of ``passages`` with ``claim`` and ``similarity``."""
    passage, claim = retrieve(passages, vectors, claims, floor)
    similarity = pair_products(vectors, claims, passage, claim)
    return passages[passage].with_columns(claim=pl.Series(claim), similarity=pl.Series(similarity))


def _sentence_numbers(passages: pl.DataFrame) -> tuple[Indices, Indices]:
    """Each passage's first and last sentence, numbered on from one article to the next."""
    row, first, last = (
        passages[name].to_numpy().astype(np.int64)
        for name in ("row", "first_sentence", "last_sentence")
    )
    before = np.zeros_like(row)
    before[1:] = np.cumsum((last[:-1] + 1) * (row[1:] != row[:-1]))
    return first + before, last + before


@compiled(fastmath=True)
def pair_products(
    vectors: Vectors, claims: Vectors, passage: Indices, claim: Indices
) -> NDArray[np.float64]:
    """A matrix product's last digit depends on its shape and threads; this does not."""
    cosines = np.empty(len(passage))
    for pair in range(len(passage)):
        total = 0.0
        for c in range(vectors.shape[1]):
            total += vectors[passage[pair], c] * claims[claim[pair], c]
        cosines[pair] = min(total, 1.0)
    return cosines


@compiled()
def _without_overlaps(claim: Indices, first: Indices, last: Indices) -> Indices:
    kept, count = np.empty(len(claim), np.int64), 0
    if not len(claim):
        return kept
    taken = np.zeros((claim.max() + 1, last.max() + 1), np.bool_)
    for pair in range(len(claim)):
        # Windows are equally long, so one that overlaps this covers one of its ends.
        if not (taken[claim[pair], first[pair]] or taken[claim[pair], last[pair]]):
            for sentence in range(first[pair], last[pair] + 1):
                taken[claim[pair], sentence] = True
            kept[count] = pair
            count += 1
    return kept[:count]
