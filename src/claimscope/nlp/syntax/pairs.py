"""Layers over pairs of words: a word and its head, or the two ends of a phrase.

Each is called on vectors that its ``first`` and ``second`` layers have already projected.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from claimscope.nlp.syntax.chain import Integers, compiled
from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.tensors import Floats

Weights = Mapping[str, Floats]
FARTHEST = 16  # Greater distances between words are not told apart.


def affine(weights: Weights, name: str) -> Affine:
    return Affine(weights[f"{name}.weight"], weights[f"{name}.bias"])


def relu(x: Floats) -> Floats:
    np.maximum(x, 0, out=x)
    return x


class PairScores:
    """A score for every pair: biaffine (Dozat and Manning 2017), plus one by distance."""

    def __init__(self, weights: Weights, name: str) -> None:
        self.first, self.second, self._match, self._distance = (
            affine(weights, f"{name}.{part}") for part in ("first", "second", "match", "distance")
        )

    def __call__(self, firsts: Floats, seconds: Floats, starts: Integers) -> Iterator[Floats]:
        """[first, second] for each sentence."""
        first, second = np.maximum(firsts, 0), np.maximum(seconds, 0)
        matched, by_distance = self._match(first), self._distance(first)
        for start, end in pairwise(starts.tolist()):
            yield _pair_scores(matched[start:end], second[start:end], by_distance[start:end])


@compiled
def _pair_scores(firsts: Floats, seconds: Floats, by_distance: Floats) -> Floats:
    scores = np.empty((len(firsts), len(firsts)), np.float32)
    for first in range(len(firsts)):
        for second in range(len(firsts)):
            score = by_distance[first, min(max(second - first, -FARTHEST), FARTHEST) + FARTHEST]
            for column in range(firsts.shape[1] if first != second else 0):
                score += firsts[first, column] * seconds[second, column]
            scores[first, second] = score
    return scores


class PairLabels:
    """Each label's score, for chosen pairs."""

    def __init__(self, weights: Weights, name: str) -> None:
        self.first, self.second, self._out = (
            affine(weights, f"{name}.{part}") for part in ("first", "second", "out")
        )
        self._distance = weights[f"{name}.distance"]

    def __call__(self, firsts: Floats, seconds: Floats, offsets: Integers) -> Floats:
        hidden = self._distance[offsets.clip(-FARTHEST, FARTHEST) + FARTHEST]
        hidden += firsts
        hidden += seconds
        return self._out(relu(hidden))
