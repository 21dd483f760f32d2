"""What ``discover`` and ``trace`` need from a way of turning texts into vectors."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


@runtime_checkable
class Encoder(Protocol):
    """Any object with this method, a ``SentenceTransformer`` included."""

    def encode(self, texts: Sequence[str], /) -> Vectors:
        """One row per text. A text's row must not depend on the other texts."""
        ...


def unit_rows(vectors: NDArray[np.floating]) -> Vectors:
    """Scale each row to length one; a row of zeros stays zero."""
    vectors = np.asarray(vectors, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Vectors = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled
