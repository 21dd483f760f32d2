"""What the matcher needs from a corpus, be it posts or the passages of articles."""

from collections.abc import Iterator
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from claimscope.cache.store import Keys, Positions
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import snap

_BACKGROUND_TEXTS = 4096
MOST_NUMBERS = 2**24  # Bags of words are wide, so fewer of them are held.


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


class Background:
    """A random sample of a corpus. Keys are hashes, so the lowest make one in any order of rows.

    ``keys`` are distinct and ascending, and ``distinct`` has the first position of each.
    """

    def __init__(self, corpus: Texts) -> None:
        self._corpus, every = corpus, corpus.keys()
        self.size = len(every)  # With copies.
        self.keys, self.distinct = np.unique(every, return_index=True)

    @cached_property
    def vectors(self) -> Vectors:
        """Of the first of the ``distinct`` texts."""
        return snap(first_vectors(self._corpus, self.distinct[:_BACKGROUND_TEXTS]))


def first_vectors(corpus: Texts, positions: Positions) -> Vectors:
    return vectors_at(corpus, positions[: most_held(corpus)])


def most_held(corpus: Texts) -> int:
    """How many of its vectors fit in a little memory."""
    return int(MOST_NUMBERS // vectors_at(corpus, np.arange(1)).shape[1])


def vectors_at(corpus: Texts, positions: Positions) -> Vectors:
    """In any order, and with repeats."""
    ascending, back = np.unique(positions, return_inverse=True)
    return corpus.at(ascending).vectors()[0][back]
