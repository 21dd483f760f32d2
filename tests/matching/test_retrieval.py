import numpy as np
import polars as pl
import pytest

from claimscope.matching.retrieval import nearby
from claimscope.transformer.tensors import unit_rows


def one_by_one(passages, scores, floor):
    kept = []
    for flat in np.argsort(-scores, axis=None):
        passage, claim = divmod(int(flat), scores.shape[1])
        row, first, last = passages[passage]
        sentences = {(claim, row, sentence) for sentence in range(first, last + 1)}
        if scores[passage, claim] >= floor and not any(sentences & taken for _, taken in kept):
            kept.append(((row, first, claim), sentences))
    return sorted(pair for pair, _ in kept)


@pytest.mark.parametrize("size", [1, 2, 3, 5])
@pytest.mark.parametrize("floor", [-1, 0.3, 0.8, 1])
def test_the_best_of_overlapping_windows_is_kept(size, floor):
    random = np.random.default_rng(size)
    passages = [
        (3 * row, first, min(first + size, length) - 1)
        for row, length in enumerate(random.integers(1, 12, 8).tolist())
        for first in range(max(length - size + 1, 1))
    ]
    vectors, claims = (unit_rows(random.normal(size=(n, 4))) for n in (len(passages), 3))
    table = pl.DataFrame(passages, ["row", "first_sentence", "last_sentence"], orient="row")
    found = nearby(table, vectors, claims, floor)
    expected = one_by_one(passages, vectors @ claims.T, floor)
    assert found.select("row", "first_sentence", "claim").rows() == expected
    everything = nearby(table, vectors, claims, -1)
    assert found.equals(everything.filter(pl.col("similarity") >= floor))
