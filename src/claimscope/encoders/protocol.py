"""What a study needs from a way of turning texts into vectors, and what more it can use."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol, TypeGuard, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from claimscope.cache.jobs import Fingerprinted, HasPrecision
from claimscope.errors import ClaimscopeError
from claimscope.transformer.tensors import unit_rows

Vectors = NDArray[np.float32]


@runtime_checkable
class Encoder(Protocol):
    """Any object with this method, a ``SentenceTransformer`` included.

    Nothing else is needed. An encoder may also have a ``fingerprint``, a ``precision``, or the
    members of the other protocols in ``claimscope.encoders.protocol``, and they are then used.
    """

    def encode(self, texts: Sequence[str], /) -> Vectors:
        """One row per text. A text's row must not depend on the other texts."""
        ...


@runtime_checkable
class NamedModel(Fingerprinted, HasPrecision, Protocol):
    """A model that a study records, and finds again as ``name@revision``."""

    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """A string that changes whenever the model's files do."""


@runtime_checkable
class TruncatingEncoder(Encoder, Protocol):
    """An encoder that reads only the start of a long text, and can say so."""

    def encode_noting_cuts(self, texts: Sequence[str], /) -> tuple[Vectors, NDArray[np.bool_]]:
        """As ``encode``, with whether each text was cut."""


@runtime_checkable
class RawEncoder(Encoder, Protocol):
    """An encoder whose ``encode`` scales its vectors to length one."""

    def raw_noting_cuts(self, texts: Sequence[str], /) -> tuple[Vectors, NDArray[np.bool_]]:
        """The vectors before that scaling, and whether each text was cut."""


@runtime_checkable
class QueryEncoder(Encoder, Protocol):
    """An encoder that reads questions differently from the passages that answer them."""

    def encode_query(self, texts: Sequence[str], /) -> Vectors: ...


@runtime_checkable
class FittedEncoder(Encoder, Protocol):
    """An encoder that can learn from a study's texts, which the study must then keep."""

    @property
    def fitted(self) -> bool:
        """Whether its vectors depend on what it has learned."""

    def save(self, path: Path, /) -> None: ...

    def restore(self, path: Path, /) -> None:
        """Take back what ``save`` wrote."""


@runtime_checkable
class CheapEncoder(Encoder, Protocol):
    @property
    def worth_sending(self) -> bool:
        """False if texts are quicker to encode here than to send to a cluster."""


@runtime_checkable
class _SparseRows(Protocol):
    def toarray(self) -> NDArray[Any]: ...


def is_fitted(encoder: Encoder) -> TypeGuard[FittedEncoder]:
    return isinstance(encoder, FittedEncoder) and encoder.fitted


def encode_questions(encoder: Encoder, texts: list[str]) -> Vectors:
    """Unit vectors, from the encoder's way with questions if it has one."""
    encode = encoder.encode_query if isinstance(encoder, QueryEncoder) else encoder.encode
    return unit_rows(checked_rows(encoder, encode(texts), len(texts)))


def encode_checked(encoder: Encoder, texts: list[str]) -> tuple[Vectors, NDArray[np.bool_]]:
    """Unit vectors from any encoder, and whether it cut each text, where it can tell."""
    if isinstance(encoder, TruncatingEncoder):
        vectors, cut = encoder.encode_noting_cuts(texts)
    else:
        vectors, cut = encoder.encode(texts), np.zeros(len(texts), bool)
    return unit_rows(checked_rows(encoder, vectors, len(texts))), cut


def checked_rows(encoder: Encoder, given: Any, texts: int) -> Vectors:
    """What an encoder gave for this many texts, as an array."""
    vectors = np.asarray(given.toarray() if isinstance(given, _SparseRows) else given)
    if vectors.ndim != 2 or len(vectors) != texts or not np.isfinite(vectors).all():
        raise ClaimscopeError(
            f"The encoder must give one row of finite numbers per text, but for {texts:,} "
            f"texts {type(encoder).__name__} gave an array of shape {vectors.shape}, or NaN."
        )
    return vectors
