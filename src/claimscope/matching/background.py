"""A random sample of a corpus. Keys are hashes, so the lowest make one in any order of rows."""

from functools import cached_property

import numpy as np

from claimscope.cache.store import Positions
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import snap
lazy from claimscope.matching.texts import Texts

_TEXTS = 4096
MOST_NUMBERS = 2**24  # Bags of words are wide, so fewer of them are held.


class Background:
    """``keys`` are distinct and ascending, and ``distinct`` has the first position of each."""

    def __init__(self, corpus: Texts) -> None:
        self._corpus, every = corpus, corpus.keys()
        self.size = len(every)  # With copies.
        self.keys, self.distinct = np.unique(every, return_index=True)

    @cached_property
    def vectors(self) -> Vectors:
        """Of the first of the ``distinct`` texts."""
        return snap(first_vectors(self._corpus, self.distinct[:_TEXTS]))


def first_vectors(corpus: Texts, positions: Positions) -> Vectors:
    """Of as many of these texts as fit in a little memory."""
    width = vectors_at(corpus, positions[:1]).shape[1]
    return vectors_at(corpus, positions[: MOST_NUMBERS // width])


def vectors_at(corpus: Texts, positions: Positions) -> Vectors:
    """In any order, and with repeats."""
    ascending, back = np.unique(positions, return_inverse=True)
    return corpus.at(ascending).vectors()[0][back]
