"""A text as the sum or mean of its words' vectors."""

import hashlib
import math
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from claimscope.encoders.protocol import Vectors
from claimscope.files import replacing
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.terms.model_files import model_bytes, opened_model
from claimscope.nlp.terms.weights import document_frequencies
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.tokens import split_tokens
from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.devices import FLOAT32
from claimscope.transformer.tensors import unit_rows

_TOKENS = TermOptions(lowercase=False, drop="link,email")
_SIF_SMOOTHING = 1e-3
_MOST_REMEMBERED = 50_000


class WordAverage:
    """``method`` is ``sum`` or ``mean``, with equal weights or after one of these:

    - ``idf-``: ln((1 + N) / (1 + n)) + 1, where n of the N fitted texts hold the word
    - ``sif-``: 0.001 / (0.001 + p), as in Arora, Liang and Ma (2017). The word's probability p
      comes from its rank in the table, by Zipf's law.

    A token with no vector counts as its parts: coal-fired, Ann's, #coal. Other unknown words are
    left out, and a text with no known word is all zeros.
    """

    precision, worth_sending = FLOAT32, False

    def __init__(self, vectors: WordVectors, method: str = "mean") -> None:
        self._vectors, self._method = vectors, method
        self.name = f"{method}:{vectors.name}"
        self.fitted = method.startswith("idf")
        self._texts, self._texts_with = 0, dict[str, int]()
        self._remembered: dict[str, Vectors] = {}  # An encoder's word vectors are dear to make.

    @property
    def revision(self) -> str:
        weights = f".{hashlib.sha256(self._bytes()).hexdigest()[:8]}" if self.fitted else ""
        return f"{self._vectors.revision}.{self._method}{weights}"

    @property
    def fingerprint(self) -> str:
        return self.revision

    def fit(self, texts: Sequence[str]) -> WordAverage:
        if self.fitted:
            counts, words = self._count(sorted(set(texts)))
            counts, words = _recount(counts, [[word.lower()] for word in words])
            self._texts = counts.shape[0]
            self._texts_with = dict(zip(words, document_frequencies(counts).tolist(), strict=True))
        return self

    def encode(self, texts: Sequence[str], /) -> Vectors:
        return unit_rows(self.raw_noting_cuts(texts)[0])

    def raw_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        """The weighted sums; for a mean, divided by the sum of the weights. No text is cut."""
        counts, words = self._count(texts)
        weights = csr_array(counts @ diags_array(self._weights(words)), dtype=np.float32)
        weights.sort_indices()  # A text's words are then added in one order, whatever its batch.
        sums: Vectors = weights @ self._lookup(words)
        if self._method.endswith("mean"):
            sums /= np.maximum(weights.sum(axis=1), 1e-12)[:, None]
        return sums, np.zeros(len(texts), bool)

    def save(self, path: str | PathLike[str]) -> None:
        """Write what ``fit`` has learned, without the vectors."""
        with replacing(Path(path)) as temporary:
            temporary.write_bytes(self._bytes())

    def restore(self, path: Path) -> None:
        with opened_model(path, "table of word weights") as (arrays, details):
            self._texts = details["texts"]
            self._texts_with = dict(zip(details["words"], arrays["with"].tolist(), strict=True))

    def _count(self, texts: Sequence[str]) -> tuple[csr_array, list[str]]:
        """Texts by known words."""
        counts, tokens = count_terms(texts, _TOKENS)
        known = self._vectors.knows(tokens)
        parts = [[token] if has else [] for token, has in zip(tokens, known, strict=True)]
        unknown = np.flatnonzero(~known)
        subwords = _subwords(pl.Series([tokens[number] for number in unknown], dtype=pl.String))
        for run, subword in subwords.filter(
            self._vectors.knows(subwords["token"].to_list())
        ).iter_rows():
            parts[unknown[run]].append(subword)
        return _recount(counts, parts)

    def _weights(self, words: list[str]) -> NDArray[np.float64]:
        if self.fitted:
            having = np.array([self._texts_with.get(word.lower(), 0) for word in words])
            return np.asarray(np.log((1 + self._texts) / (1 + having)) + 1)
        if self._method.startswith("sif"):
            rows, size = self._vectors.rows(words), len(self._vectors)
            # The vocabulary of an encoder's whole words starts at two letters.
            rows[(rows < 0) & np.array([len(word) == 1 for word in words], bool)] = 10
            ranks = np.where(rows < 0, size, rows + 1)
            return _SIF_SMOOTHING / (
                _SIF_SMOOTHING + 1 / (ranks * (math.log(size) + np.euler_gamma))
            )
        return np.ones(len(words))

    def _lookup(self, words: list[str]) -> Vectors:
        if not words:
            return np.zeros((0, self._vectors.dimensions), np.float32)
        kept = self._remembered
        new = [word for word in words if word not in kept]
        made = dict(zip(new, self._vectors.lookup(new), strict=True))
        if len(kept) < _MOST_REMEMBERED:
            kept.update(made)
        return np.array([made[word] if word in made else kept[word] for word in words])

    def _bytes(self) -> bytes:
        having = np.array(list(self._texts_with.values()), np.int64)
        return model_bytes(
            {"with": having}, {"texts": self._texts, "words": list(self._texts_with)}
        )


def _subwords(tokens: pl.Series) -> pl.DataFrame:
    """Each token's position as ``run``, and a row for each part of it."""
    words = tokens.str.strip_chars_start("#@").str.extract_all(r"[^-_]+")
    spread = (
        pl.DataFrame({"word": words}).with_row_index("run").explode("word", empty_as_null=False)
    )
    subwords = split_tokens(spread["word"], split_contractions=True)
    subwords = subwords.with_columns(run=spread["run"].gather(subwords["run"]))
    return subwords.filter(pl.col("token").str.contains(r"\w"))


def _recount(counts: csr_array, parts: list[list[str]]) -> tuple[csr_array, list[str]]:
    """Count each column as its parts, which become the columns, in alphabetical order."""
    words = sorted({word for some in parts for word in some})
    column_of = {word: column for column, word in enumerate(words)}
    columns = [column_of[word] for some in parts for word in some]
    starts = np.cumsum([0, *map(len, parts)])
    spelling = csr_array(
        (np.ones(len(columns), np.int32), columns, starts), (len(parts), len(words))
    )
    return csr_array(counts @ spelling), words
