"""Latent semantic analysis (Deerwester et al. 1990): a truncated SVD of tf-idf weights."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from claimscope.nlp.terms.model_files import Arrays
from claimscope.nlp.terms.weights import Weighting

_MOST_CELLS_FOR_FULL_SVD = 250_000


@dataclass(frozen=True, eq=False)
class LsaModel:
    """``loadings`` is terms by dimensions: the right singular vectors, strongest first."""

    loadings: NDArray[np.float32]
    singular_values: NDArray[np.float32]
    weighting: Weighting

    @classmethod
    def fit(cls, counts: csr_array, dimensions: int) -> LsaModel:
        """There are fewer dimensions than asked where the matrix has lower rank."""
        weighting = Weighting.fit(counts, "smooth")
        values, vectors = _truncated_svd(weighting.apply(counts).astype(np.float32), dimensions)
        order = np.argsort(-values)[:dimensions]
        order = order[values[order] > 1e-3 * values.max()]
        values, vectors = values[order], vectors[order]
        # A singular vector's sign is arbitrary. Here its strongest term is positive.
        signs = np.sign(vectors[np.arange(len(order)), np.abs(vectors).argmax(axis=1)])
        return cls(np.ascontiguousarray(vectors.T * signs), values, weighting)

    def infer(self, counts: csr_array) -> NDArray[np.float32]:
        """Each document's coordinates, which are U times S for the fitted documents."""
        scores: NDArray[np.float32] = self.weighting.apply(counts).astype("f4") @ self.loadings
        return scores

    def to_arrays(self) -> Arrays:
        return {
            "loadings": self.loadings,
            "singular_values": self.singular_values,
            **self.weighting.to_arrays(),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> LsaModel:
        weighting = Weighting.from_arrays(arrays, "smooth")
        return cls(arrays["loadings"], arrays["singular_values"], weighting)


def _truncated_svd(
    matrix: csr_array, dimensions: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    rows, columns = matrix.shape
    if rows * columns <= _MOST_CELLS_FOR_FULL_SVD or dimensions >= min(rows, columns):
        _, values, vectors = np.linalg.svd(matrix.toarray(), full_matrices=False)
    else:
        from scipy.sparse.linalg import svds

        _, values, vectors = svds(matrix, dimensions, return_singular_vectors="vh", rng=0)
    return values, vectors
