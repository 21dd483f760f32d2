"""The shipped English model: one pass of a tuned MiniLM, and a light head for each layer."""

import os
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from claimscope.nlp.syntax.chain import Decoded, Integers, decode, iob2_penalties, starts_of
from claimscope.nlp.syntax.pairs import affine, relu
from claimscope.nlp.syntax.parsers import DependencyParser, PhraseParser, in_parts
from claimscope.nlp.syntax.phrases import build_tree
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.syntax.shapes import SHAPES, shape, spelling
from claimscope.nlp.terms.model_files import opened_model
from claimscope.threads import thread_pool
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.devices import cached_models
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.tensors import Floats
from claimscope.transformer.word_states import WordStates

DEFAULT_LAYERS = ("entities", "dependencies")
_SHIPPED = Path(__file__).parent / "weights" / "syntax.safetensors"
_BATCH_WORDS = 3_000
# The trained chains are too sure of themselves. This mends the confidences, and changes no tag.
_TEMPERATURE = 1.8


class SyntaxModel:
    def __init__(self, path: Path) -> None:
        with opened_model(path, "syntax model") as (arrays, details):
            checkpoint = Checkpoint(ModelFiles(details["base"]), path)
            weights = {
                name.removeprefix("heads."): array.astype(np.float32)
                for name, array in arrays.items()
                if name.startswith("heads.")
            }
            self._names = {kind: np.array(n, object) for kind, n in details["names"].items()}
            self._dependencies = DependencyParser(weights, details["names"]["labels"])
            self._phrases = PhraseParser(weights, details["names"]["phrases"])
        self._weights = weights
        self._entity_chain = weights["entity_chain"] + iob2_penalties(
            details["names"]["entity_tags"]
        )
        self._states = WordStates(checkpoint, details["max_tokens"], shape)
        self._dependencies.project = self._states.as_fast(self._dependencies.projection)
        self.revision = checkpoint.identity
        self.fingerprint = self._states.runtime.fingerprint

    @property
    def precision(self) -> str:
        return self._states.runtime.precision

    def annotate(
        self, sentences: Iterable[Sentence], layers: Collection[str] = DEFAULT_LAYERS
    ) -> list[Sentence]:
        """Fill in the sentences, and return them.

        They always get tags. ``layers`` names any of entities, dependencies and phrases.
        """
        sentences = list(sentences)
        running: deque[Future[None]] = deque()
        # The encoder uses every core; a second batch fills them while the first is in its heads.
        with thread_pool(most=2) as threads:
            for batch in word_batches(sentences, _BATCH_WORDS):
                running.append(threads.submit(self._annotate, batch, layers))
                if len(running) > 2:  # Few wait, so that an interrupt takes effect soon.
                    running.popleft().result()
            for batch_done in running:
                batch_done.result()
        return sentences

    def word_vectors(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """Each word's vector in its context: [words, width]."""
        return self._states([part for words in _spelt(sentences) for part in in_parts(words)])

    def _annotate(self, sentences: list[Sentence], layers: Collection[str]) -> None:
        spelt = _spelt([sentence.words for sentence in sentences])
        runs = [part for words in spelt for part in in_parts(words)]
        states, starts, parts = self._states(runs), starts_of(spelt), starts_of(runs)
        tag_scores = affine(self._weights, "tags")(states)
        tags = _decode(tag_scores, starts, self._weights["tag_chain"])
        universal_tags = affine(self._weights, "universal_tags")(states).argmax(axis=1)
        columns = {
            "tags": self._names["tags"][tags.tags].tolist(),
            "tag_confidence": tags.confidence.tolist(),
            "universal_tags": self._names["universal_tags"][universal_tags].tolist(),
        }
        if "entities" in layers:
            scores = self._entity_scores(states, tag_scores, list(chain.from_iterable(spelt)))
            entities = _decode(scores, starts, self._entity_chain)
            columns["entity_tags"] = self._names["entity_tags"][entities.tags].tolist()
            columns["entity_confidence"] = entities.confidence.tolist()
        if "dependencies" in layers:
            columns["heads"], columns["labels"] = self._dependencies(states, starts, parts)
        share_out(columns, sentences, starts)
        if "phrases" in layers:
            for sentence, found in zip(
                sentences, self._phrases(states, starts, parts), strict=True
            ):
                sentence.tree = build_tree(found, sentence.words, sentence.tags)

    def _entity_scores(self, states: Floats, tag_scores: Floats, words: list[str]) -> Floats:
        """From each word's vector, the probabilities of its tags, and its capitals and digits."""
        probabilities = np.exp(np.maximum(tag_scores - tag_scores.max(axis=1, keepdims=True), -30))
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        weight, bias = affine(self._weights, "entity_hidden")
        by_state, by_tag, by_shape = np.split(weight.T, [states.shape[1], -len(SHAPES)])
        hidden = (by_shape + bias)[list(map(shape, words))]
        hidden += states @ by_state
        hidden += probabilities @ by_tag
        return affine(self._weights, "entity_tags")(relu(hidden))


def _decode(scores: Floats, starts: Integers, transitions: Floats) -> Decoded:
    return decode(scores / _TEMPERATURE, starts, transitions / _TEMPERATURE)


def _spelt(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    return [list(map(spelling, words)) for words in sentences]


def share_out(columns: dict[str, list[Any]], sentences: list[Sentence], starts: Integers) -> None:
    """Give each sentence its part of each column, as the field of that name."""
    for sentence, (start, end) in zip(sentences, pairwise(starts.tolist()), strict=True):
        for name, column in columns.items():
            setattr(sentence, name, column[start:end])


def word_batches(sentences: Iterable[Sentence], size: int) -> Iterator[list[Sentence]]:
    """The sentences that have words, about ``size`` words at a time."""
    batch, words = [], 0
    for sentence in sentences:
        if sentence.words:
            batch.append(sentence)
            words += len(sentence.words)
        if words >= size:
            yield batch
            batch, words = [], 0
    if batch:
        yield batch


def load_syntax_model() -> SyntaxModel:
    """The shipped model, or the file from ``training/syntax`` in ``CLAIMSCOPE_SYNTAX_MODEL``."""
    file = Path(os.environ.get("CLAIMSCOPE_SYNTAX_MODEL") or _SHIPPED)
    changed = file.stat().st_mtime_ns if file.exists() else None
    return _load(file, changed)


@cached_models(1)
def _load(path: Path, _changed: int | None) -> SyntaxModel:
    return SyntaxModel(path)
