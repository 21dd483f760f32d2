"""What ``discover`` and ``trace`` need from a way of turning texts into vectors."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from claimscope.errors import ClaimscopeError
from claimscope.transformer.tensors import unit_rows as unit_rows

Vectors = NDArray[np.float32]


@runtime_checkable
class Encoder(Protocol):
    """Any object with this method, a ``SentenceTransformer`` included."""

    def encode(self, texts: Sequence[str], /) -> Vectors:
        """One row per text. A text's row must not depend on the other texts."""
        ...


def encode_checked(encoder: Encoder, texts: list[str]) -> tuple[Vectors, NDArray[np.bool_]]:
    """Unit vectors from any encoder, and whether it cut each text, where it can tell."""
    if hasattr(encoder, "encode_noting_cuts"):
        vectors, cut = encoder.encode_noting_cuts(texts)
    else:
        vectors, cut = encoder.encode(texts), np.zeros(len(texts), bool)
    return unit_rows(checked_rows(encoder, vectors, len(texts))), cut


def checked_rows(encoder: Encoder, given: Any, texts: int) -> Vectors:
    """What an encoder gave for this many texts, as an array."""
    vectors = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
    if vectors.ndim != 2 or len(vectors) != texts or not np.isfinite(vectors).all():
        raise ClaimscopeError(
            f"The encoder must give one row of finite numbers per text, but for {texts:,} "
            f"texts {type(encoder).__name__} gave an array of shape {vectors.shape}, or NaN."
        )
    return vectors
