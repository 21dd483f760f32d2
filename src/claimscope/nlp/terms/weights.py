"""Weights for term counts. None is negative, and a document with no terms stays all zeros."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from claimscope.errors import ClaimscopeError
from claimscope.nlp.terms.model_files import Arrays
from claimscope.nlp.terms.options import Scheme


@dataclass(frozen=True, eq=False)
class Weighting:
    """A scheme, and what it needs to know about the corpus.

    With c a term's count in a document of length L, and n of the N documents holding the term:

    - ``share``: c / L
    - ``tfidf``: (c / L) * ln(N / n)
    - ``smooth``: c * (ln((1 + N) / (1 + n)) + 1), each row scaled to length one, as in scikit-learn
    - ``bm25``: ln(1 + (N - n + 0.5) / (n + 0.5)) * c * (k1 + 1) / (c + k1 * B),
      where B = 1 - b + b * L / mean L
    """

    scheme: Scheme
    documents: int
    documents_with_term: NDArray[np.int64]
    mean_length: float = 1.0
    k1: float = 1.2
    b: float = 0.75

    def __post_init__(self) -> None:
        if self.scheme not in get_args(Scheme):
            choices = ", ".join(get_args(Scheme))
            raise ClaimscopeError(f"There is no weight '{self.scheme}'. Choose from: {choices}.")
        if not (0 <= self.k1 < np.inf and 0 <= self.b <= 1):
            raise ClaimscopeError(f"BM25 needs k1 >= 0 and b from 0 to 1, not {self.k1}, {self.b}.")

    @classmethod
    def fit(cls, counts: csr_array, scheme: Scheme, **bm25: float) -> Weighting:
        documents = counts.shape[0]
        mean_length = float(counts.data.sum()) / max(documents, 1)
        return cls(scheme, documents, document_frequencies(counts), mean_length, **bm25)

    def to_arrays(self) -> Arrays:
        """What every scheme but BM25 needs."""
        documents = np.array([self.documents], dtype=np.int64)
        return {"documents": documents, "documents_with_term": self.documents_with_term}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scheme: Scheme) -> Weighting:
        return cls(scheme, int(arrays["documents"][0]), arrays["documents_with_term"])

    def apply(self, counts: csr_array) -> csr_array:
        if self.scheme == "count":
            return counts
        values = self._values(counts)
        weights = csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)
        weights.eliminate_zeros()
        return unit_length(weights) if self.scheme == "smooth" else weights

    def _values(self, counts: csr_array) -> Any:
        total, having, count = self.documents, self.documents_with_term, counts.data
        if self.scheme == "binary":
            return np.ones_like(count)
        if self.scheme == "smooth":
            return count * (np.log((1 + total) / (1 + having)) + 1)[counts.indices]
        length = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))
        if self.scheme == "share":
            return count / length
        if self.scheme == "tfidf":
            return count / length * np.log(total / np.maximum(having, 1))[counts.indices]
        rarity = np.log1p((total - having + 0.5) / (having + 0.5))[counts.indices]
        damping = self.k1 * (1 - self.b + self.b * length / self.mean_length)
        return rarity * count * (self.k1 + 1) / (count + damping)


def document_frequencies(counts: csr_array) -> NDArray[np.int64]:
    return np.bincount(counts.indices, minlength=counts.shape[1])


def unit_length(matrix: csr_array) -> csr_array:
    """Scale each row to Euclidean length one."""
    values, layout = matrix.data.astype(np.float64), (matrix.indices, matrix.indptr)
    lengths = np.sqrt(csr_array((values * values, *layout), matrix.shape).sum(axis=1))
    values /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(matrix.indptr))
    return csr_array((values, *layout), matrix.shape)
