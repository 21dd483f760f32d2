"""What the matcher needs from a corpus, be it posts or the passages of articles."""

from collections.abc import Iterator
from typing import Protocol

import polars as pl

from claimscope.cache.store import Keys, Positions
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Vectors
lazy from claimscope.matching.background import Background


class TextBatch(Protocol):
    """Some of a corpus's texts. Positions count from the start of the batch."""

    @property
    def passages(self) -> pl.DataFrame:
        """Each text's ``row`` (its document), ``first_sentence`` and ``last_sentence``."""

    def vectors(self) -> tuple[Vectors, int]:
        """The texts' vectors, and how many texts were cut at the encoder's length limit."""

    def texts(self, positions: Positions) -> list[str]:
        """Cleaned, as they are embedded."""

    def headlines(self, positions: Positions) -> list[str | None]: ...


class Texts(Protocol):
    @property
    def encoder(self) -> VectorCache: ...

    @property
    def background(self) -> Background:
        """Made once, as it takes every key."""

    def keys(self) -> Keys:
        """A hash of each text with its headline, in the order of ``batches``."""

    def batches(self, activity: str) -> Iterator[TextBatch]:
        """Every text in order, never parting those of one document."""

    def at(self, ascending: Positions) -> TextBatch: ...
