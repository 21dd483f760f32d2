"""From word vectors to dependency and phrase-structure trees.

The searches are cubic, so a very long sentence is parsed in parts, and their trees are joined.
``starts`` says where each sentence begins among the words, and ``parts`` where each part does.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from claimscope.nlp.syntax.chain import IMPOSSIBLE, Integers
from claimscope.nlp.syntax.charts import best_heads, best_spans
from claimscope.nlp.syntax.pairs import PairLabels, PairScores, Weights
from claimscope.nlp.syntax.sentence import ROOT
from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.network import Linear
from claimscope.transformer.tensors import Floats

MOST_WORDS_IN_A_PART = 140
# Universal Dependencies has these run from left to right only.
_RIGHTWARD = ("conj", "appos", "fixed", "flat", "goeswith")
# And it gives a word at most one subject and one object.
_ONCE_ONLY = (("nsubj", "nsubj:pass", "csubj", "csubj:pass"), ("obj",))
# A span raises the expected F1 where its probability is above about half of that F1.
_LEAST_PHRASE_PROBABILITY = 0.4


def in_parts(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """The words in runs that end, where they can, at the strongest punctuation."""
    start = 0
    while len(words) - start > MOST_WORDS_IN_A_PART:
        ends = range(start + MOST_WORDS_IN_A_PART, start + MOST_WORDS_IN_A_PART // 3, -1)
        end = max(ends, key=lambda place: ",:;!?.".find(words[place - 1]))
        yield words[start:end]
        start = end
    yield words[start:]


class DependencyParser:
    """``project`` is ``projection``, which does most of the arithmetic, or an 8-bit copy."""

    def __init__(self, weights: Weights, labels: Sequence[str]) -> None:
        self._arcs, self._scorer = PairScores(weights, "arcs"), PairLabels(weights, "labels")
        layers = self._arcs.first, self._arcs.second, self._scorer.first, self._scorer.second
        self.projection = Affine(*map(np.concatenate, zip(*layers, strict=True)))
        self.project: Linear = self.projection
        self._cuts = np.cumsum([len(layer.bias) for layer in layers[:-1]])
        self._labels = np.array(labels, object)
        self._leftward = np.array(
            [IMPOSSIBLE * (label.partition(":")[0] in _RIGHTWARD) for label in labels], np.float32
        )
        self._once_only = [np.isin(labels, group) for group in _ONCE_ONLY]

    def __call__(
        self, states: Floats, starts: Integers, parts: Integers
    ) -> tuple[list[int], list[str]]:
        """Each word's head, by its place in the sentence, and its relation."""
        places = np.arange(len(states))
        as_word, as_head, word_label, head_label = np.hsplit(self.project(states), self._cuts)
        found = np.concatenate(list(map(best_heads, self._arcs(as_word, as_head, parts))))
        roots = np.flatnonzero(found == ROOT)  # One in each part.
        heads = found + np.repeat(parts[:-1], np.diff(parts))
        first_parts = np.searchsorted(parts, starts)
        heads[roots] = np.repeat(roots[first_parts[:-1]], np.diff(first_parts))
        scores = self._scorer(word_label, head_label[heads], heads - places)
        scores[heads > places] += self._leftward
        scores[:, self._labels == "root"] = IMPOSSIBLE
        scores[roots] = np.where(self._labels == "root", 0, IMPOSSIBLE)
        for rivals in self._once_only:
            _keep_surest(scores, heads, rivals)
        labels = self._labels[scores.argmax(axis=1)]
        labels[roots] = "parataxis"
        labels[heads == places] = "root"
        within = np.where(heads == places, ROOT, heads - np.repeat(starts[:-1], np.diff(starts)))
        return within.tolist(), labels.tolist()


def _keep_surest(scores: Floats, heads: Integers, rivals: NDArray[np.bool_]) -> None:
    """Rule out the ``rivals`` labels for all but one dependent of each head."""
    margins = scores[:, rivals].max(axis=1) - scores[:, ~rivals].max(axis=1)
    surest_first = np.argsort(-margins, kind="stable")
    _, kept = np.unique(heads[surest_first], return_index=True)
    scores[np.delete(surest_first, kept)[:, None], np.flatnonzero(rivals)] = IMPOSSIBLE


class PhraseParser:
    """A span is seen through its first and last word, each with its neighbour outside."""

    def __init__(self, weights: Weights, labels: Sequence[str]) -> None:
        self._spans, self._scorer = PairScores(weights, "spans"), PairLabels(weights, "phrases")
        self._labels = [label.split("+") for label in labels]  # S+VP is an S that is all one VP.

    def __call__(
        self, states: Floats, starts: Integers, parts: Integers
    ) -> list[list[tuple[int, int, str]]]:
        """Each sentence's brackets as (start, end, label), parents first."""
        before, after = np.roll(states, 1, axis=0), np.roll(states, -1, axis=0)
        before[parts[:-1]] = after[parts[1:] - 1] = 0
        openings, closings = np.hstack([states, before]), np.hstack([states, after])
        spans = []
        tables = self._spans(self._spans.first(openings), self._spans.second(closings), parts)
        for start, scores in zip(parts, tables, strict=False):
            gains = (np.tanh(scores / 2) + 1) / 2 - _LEAST_PHRASE_PROBABILITY
            if not (gains > 0).any():
                gains[0, -1] = 1  # Even a lone word is some phrase.
            spans += [(start + first, start + last) for first, last in best_spans(gains)]
        firsts, lasts = np.array(spans).T
        ends = self._scorer.first(openings[firsts]), self._scorer.second(closings[lasts])
        labels = self._scorer(*ends, lasts - firsts).argmax(axis=1)
        found = list(zip(firsts.tolist(), lasts.tolist(), labels.tolist(), strict=True))
        bounds = pairwise(np.searchsorted(firsts, starts).tolist())
        return [
            [
                (first - start, last + 1 - start, name)
                for first, last, label in found[low:high]
                for name in self._labels[label]
            ]
            for start, (low, high) in zip(starts.tolist(), bounds, strict=False)
        ]
