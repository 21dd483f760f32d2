"""Words with a vector each."""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from claimscope.errors import ClaimscopeError
from claimscope.transformer.tensors import Floats


class WordVectors:
    """A table with a row for each of ``words``, which usually run from common to rare.

    A word is looked up as written, then in lower case, then in any case.
    """

    def __init__(
        self, words: Iterable[str], vectors: ArrayLike, name: str = "vectors", revision: str = ""
    ) -> None:
        self._words, self._vectors = list(words), np.asanyarray(vectors, dtype=np.float32)
        self.name, self._revision = name, revision
        if self._vectors.ndim != 2 or len(self._vectors) != len(self._words):
            raise ClaimscopeError(
                f"Word vectors need one row per word, but {len(self._words):,} words came with "
                f"an array of shape {self._vectors.shape}."
            )
        # Vectors with a revision were checked when it was made, and may now lie on disk.
        if not revision and not np.isfinite(self._vectors).all():
            raise ClaimscopeError("Word vectors must be finite numbers, and these hold NaN or inf.")

    @property
    def words(self) -> list[str]:
        return self._words

    @property
    def vectors(self) -> Floats:
        """[words, dimensions]."""
        return self._vectors

    @property
    def dimensions(self) -> int:
        return int(self.vectors.shape[1])

    @property
    def revision(self) -> str:
        """A string that changes whenever the words or their vectors do."""
        if not self._revision:
            digest = hashlib.sha256("\n".join(self.words).encode(errors="replace"))
            digest.update(np.ascontiguousarray(self.vectors).data)
            self._revision = digest.hexdigest()[:40]
        return self._revision

    def rows(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Each word's row in the table, or -1."""
        return np.array([self._row(word) for word in words], np.int64)

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """Whether ``lookup`` has a vector for each word."""
        return self.rows(words) >= 0

    def lookup(self, words: Sequence[str]) -> Floats:
        """[words, dimensions], with zeros for unknown words."""
        rows = self.rows(words)
        found = np.zeros((len(rows), self.dimensions), np.float32)
        found[rows >= 0] = self.vectors[rows[rows >= 0]]
        return found

    def require(self, words: Sequence[str]) -> Floats:
        """As ``lookup``, but an unknown word is an error."""
        unknown = [word for word, known in zip(words, self.knows(words), strict=True) if not known]
        if unknown:
            from difflib import get_close_matches

            close = get_close_matches(unknown[0].lower(), self.words[:50_000], 1, 0.8)
            raise ClaimscopeError(
                f"There is no vector for {', '.join(map(repr, dict.fromkeys(unknown)))} in "
                f"{self.name}.{''.join(f' Did you mean {word!r}?' for word in close)}"
            )
        return self.lookup(words)

    def save(self, path: str | PathLike[str]) -> None:
        """Write GloVe text (.txt), word2vec text (.vec) or binary (.bin), or a table.

        The first three may end in .gz or .zip as well.
        """
        from claimscope.nlp.words.writing import write_vectors

        write_vectors(self.words, self.vectors, Path(path).expanduser())

    def __getitem__(self, word: str) -> Floats:
        vector: Floats = self.require([word])[0]
        return vector

    def __contains__(self, word: str) -> bool:
        return bool(self.knows([word])[0])

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"{len(self):,} word vectors of {self.dimensions:,} dimensions"

    def _row(self, word: str) -> int:
        for spelling in (word, word.lower()):
            if spelling in self._row_of:
                return self._row_of[spelling]
        return self._row_of_respelled.get(_folded(word), self._row_of.get(_folded(word), -1))

    @cached_property
    def _row_of(self) -> dict[str, int]:
        """Of a word that is listed twice, the first row counts."""
        return dict(zip(reversed(self.words), range(len(self.words) - 1, -1, -1), strict=True))

    @cached_property
    def _row_of_respelled(self) -> dict[str, int]:
        rows: dict[str, int] = {}
        for row, word in enumerate(self.words):
            if (folded := _folded(word)) != word and folded not in self._row_of:
                rows.setdefault(folded, row)
        return rows


def _folded(word: str) -> str:
    """word2vec writes New York as New_York."""
    return unicodedata.normalize("NFKC", word).lower().replace("’", "'").replace("_", " ")
