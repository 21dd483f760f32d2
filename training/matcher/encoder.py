"""Tune the encoder for claims. It needs the torch extra, and about 30 minutes of two cores.

python -m training.matcher.prepare DATA PREPARED
python -m training.matcher.encoder PREPARED src/claimscope/encoders/weights/claims.safetensors

A text that was coded against a whole codebook gives some twenty labels for one pass of the model.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from scipy.linalg import block_diag

import claimscope
from training.matcher.fitting import Tokens, fit_encoder, on_device
from training.matcher.network import Network
from training.matcher.prepared import BASES, Prepared, save

_STEPS, _RATE = 900, 1e-4
_BOOKS_A_STEP, _TEXTS_A_BOOK = 2, 20


class Book(NamedTuple):
    """Texts that were all coded against the same claims."""

    claims: np.ndarray
    texts: np.ndarray
    relevance: np.ndarray  # [texts, claims]


def codebooks(data: Prepared) -> list[Book]:
    """Opposites and near misses are left to the stance model."""
    pairs = data.pairs[(data.rate > 0) & (data.mined_share[data.pairs.claim] >= 0.6)]
    table = pl.DataFrame({"claim": pairs.claim, "text": pairs.text, "relevance": pairs.relevance})
    table = table.unique(["claim", "text"], maintain_order=True).sort("claim")
    by_text = table.group_by("text").agg("claim", "relevance").sort("text")
    by_text = by_text.filter(pl.col("claim").list.len().is_between(3, 30))
    books = by_text.group_by("claim").agg("text", "relevance").sort(pl.col("text").list.first())
    return [
        Book(np.array(claims), np.array(texts), np.array(relevance, np.float32))
        for claims, texts, relevance in books.rows()
        if len(texts) >= 8
    ]


def tune(data: Prepared, out: Path, steps: int = _STEPS) -> None:
    torch.set_flush_denormal(True)
    books, folder = codebooks(data), data.folder / "encoder"
    sizes = np.array([len(book.texts) ** 0.75 * len(book.claims) ** 0.5 for book in books])
    used = np.unique(np.concatenate([book.texts for book in books]))
    passages = [data.passages[row] for row in used]

    def some_of(book: Book) -> Book:
        odds = (book.relevance.max(axis=1) + 0.5).astype(float)
        count = min(_TEXTS_A_BOOK, len(odds))
        rows = data.random.choice(len(odds), count, replace=False, p=odds / odds.sum())
        return Book(book.claims, book.texts[rows], book.relevance[rows])

    def draw() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        chosen = data.random.choice(len(books), _BOOKS_A_STEP, False, sizes / sizes.sum())
        claims, texts, relevance = zip(*(some_of(books[n]) for n in chosen), strict=True)
        wordings = data.any_wording(np.concatenate(claims))
        return np.searchsorted(used, np.concatenate(texts)), wordings, block_diag(*relevance)

    network = Network(folder)
    tokens = Tokens(folder, passages, 80), Tokens(folder, data.wordings, 40)
    untuned = on_device(claimscope.embed(passages, encoder=BASES["encoder"]))
    fit_encoder(network, tokens, untuned, draw, steps, _RATE)
    save(network.round_to_adapter(), "encoder", out)


if __name__ == "__main__":
    prepared, out = map(Path, sys.argv[1:])
    tune(Prepared(prepared), out)
