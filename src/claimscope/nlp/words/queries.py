"""Nearest words and analogies, by cosine."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.tensors import Floats, unit_rows

_BLOCK_ROWS = 8192


def cosine_blocks(table: Floats, queries: Floats) -> Iterator[Floats]:
    """[queries, rows] for one block of the table after another, so that it is never copied."""
    queries = unit_rows(queries)
    for start in range(0, len(table), _BLOCK_ROWS):
        block = np.asarray(table[start : start + _BLOCK_ROWS])
        lengths = np.sqrt(np.einsum("ij,ij->i", block, block))
        yield queries @ block.T / np.maximum(lengths, np.float32(1e-12))


def offset_targets(a: Floats, b: Floats, c: Floats) -> Floats:
    """Where d should be if a is to b as c is to d: b - a + c, of unit vectors (3CosAdd)."""
    return unit_rows(b) - unit_rows(a) + unit_rows(c)


def nearest(
    vectors: WordVectors, query: Floats, asked: Sequence[str], top: int, among: int | None
) -> pl.DataFrame:
    """``word`` and ``similarity`` of the ``top`` words, other than those ``asked`` in any case."""
    cosines = np.hstack(list(cosine_blocks(vectors.vectors[:among], query[None])))[0]
    own = {vectors.words[row] for row in vectors.rows(asked) if row >= 0}
    skipped = {word.lower() for word in (*asked, *own)}
    found: dict[str, float] = {}
    for row in _best_first(cosines, top + 16 * len(asked)):
        if vectors.words[row].lower() not in skipped and len(found) < top:
            found.setdefault(vectors.words[row], min(cosines[row], 1))
    schema = {"word": pl.String, "similarity": pl.Float32}
    return pl.DataFrame([list(found), list(map(float, found.values()))], schema, orient="col")


def _best_first(scores: Floats, count: int) -> NDArray[np.intp]:
    least = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    rows = np.flatnonzero(scores >= least)
    return rows[np.argsort(-scores[rows], kind="stable")]
