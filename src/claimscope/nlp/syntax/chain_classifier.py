"""A linear classifier of words joined to a tag chain, and its training in NumPy."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from claimscope.nlp.syntax.chain import Integers, gradients
from claimscope.progress import task
from claimscope.transformer.tensors import Floats

_BATCH_SENTENCES = 32
_LEAST_STEPS = 200  # A small treebank gets more passes.
_VECTOR_RATE, _CUE_RATE, _CHAIN_RATE = 0.3, 0.15, 0.15
_CUE_DROPOUT = 0.25  # Unseen words have few cues, so the vectors must learn to manage without.


class Words(NamedTuple):
    """Sentences one after another, as the classifier reads them."""

    vectors: Floats  # Of about unit length.
    vector_rows: Integers  # [words, slots]: the vectors of each word, and perhaps its neighbours.
    cues: Integers  # [words, slots]: which indicator features are on; 0 is none.
    starts: Integers

    def of_sentences(self, numbers: Integers) -> Words:
        sizes = self.starts[numbers + 1] - self.starts[numbers]
        places = self.places(numbers)
        starts = np.concatenate([[0], np.cumsum(sizes)])
        return Words(self.vectors, self.vector_rows[places], self.cues[places], starts)

    def places(self, numbers: Integers) -> Integers:
        return np.concatenate([np.arange(*self.starts[n : n + 2]) for n in numbers])

    def dense(self) -> Floats:
        return self.vectors[self.vector_rows].reshape(len(self.cues), -1)


class ChainClassifier(NamedTuple):
    vector_weights: Floats
    cue_weights: Floats
    transitions: Floats

    def scores(self, words: Words) -> Floats:
        """[words, tags]. Their softmax is each word's tag probabilities, before the chain."""
        scores = words.dense() @ self.vector_weights
        for slot in words.cues.T:
            scores += self.cue_weights[slot]
        return scores


def fit_classifier(
    words: Words, tags: Integers, penalties: Floats, cue_count: int, epochs: int, seed: int
) -> ChainClassifier:
    """Maximise the likelihood of whole sequences, with AdaGrad. A tag of -1 is unknown.

    ``penalties`` is where the transitions start from, so it can forbid some for good.
    """
    count = len(penalties) - 1
    width = words.vectors.shape[1] * words.vector_rows.shape[1]
    model = ChainClassifier(
        np.zeros((width, count), np.float32),
        np.zeros((cue_count, count), np.float32),
        penalties.copy(),
    )
    squares = ChainClassifier(*(np.full_like(part, 0.1) for part in model))
    random = np.random.default_rng(seed)
    batches = list(_batches(len(words.starts) - 1, epochs, random))
    with task("Training", len(batches), "steps") as advance:
        for step, numbers in enumerate(batches):
            batch, true = words.of_sentences(numbers), tags[words.places(numbers), None]
            batch.cues[random.random(batch.cues.shape) < _CUE_DROPOUT] = 0
            allowed = (true == np.arange(count)) | (true < 0)
            _, by_score, by_step = gradients(
                model.scores(batch), allowed, batch.starts, model.transitions
            )
            used, by_cue = _cue_gradients(batch.cues, by_score)
            slopes = (batch.dense().T @ by_score, by_cue, by_step)
            touched: list[slice | Integers] = [slice(None), used, slice(None)]
            rates = np.multiply((_VECTOR_RATE, _CUE_RATE, _CHAIN_RATE), 2 - 2 * step / len(batches))
            for part, seen, rows, slope, rate in zip(
                model, squares, touched, slopes, rates.tolist(), strict=True
            ):
                seen[rows] += slope**2
                part[rows] -= rate * slope / np.sqrt(seen[rows])
            model.cue_weights[0] = 0
            advance(1)
    return model


def _batches(sentences: int, epochs: int, random: np.random.Generator) -> Iterator[Integers]:
    steps = -(-sentences // _BATCH_SENTENCES)
    for _ in range(max(epochs, -(-_LEAST_STEPS // steps))):
        yield from np.array_split(random.permutation(sentences), steps)


def _cue_gradients(cues: Integers, by_score: Floats) -> tuple[Integers, Floats]:
    used, columns = np.unique(cues.ravel(), return_inverse=True)
    row_starts = np.arange(0, cues.size + 1, cues.shape[1])
    on = csr_array((np.ones(cues.size, np.float32), columns, row_starts))
    return used, on.T @ by_score
