"""Distinct texts with their vectors and the number of posts that each stands for."""

from dataclasses import dataclass

import numpy as np

from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Indices, Numbers


@dataclass(frozen=True)
class Sample:
    texts: list[str]  # Cleaned.
    originals: list[str]  # As written, since line breaks and links often end a sentence.
    vectors: Vectors  # Snapped unit rows.
    weights: Numbers

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Indices) -> Sample:
        texts, originals = ([each[row] for row in rows] for each in (self.texts, self.originals))
        return Sample(texts, originals, self.vectors[rows], self.weights[rows])


def draw(weights: Numbers, most: int, seed: int) -> Indices:
    """Up to ``most`` rows, in order, each drawn in proportion to its weight and at most once."""
    keys = np.random.default_rng(seed).exponential(size=len(weights)) / weights
    return np.sort(np.argsort(keys, kind="stable")[:most])
