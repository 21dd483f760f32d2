"""What a tagger of the user's own sees of each word: vectors, and cues from its spelling."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from claimscope.encoders.word_vectors import load_word_vectors
from claimscope.nlp.syntax.chain import Integers, starts_of
from claimscope.nlp.syntax.chain_classifier import Words
from claimscope.nlp.syntax.model import load_syntax_model, word_batches
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.syntax.shapes import shape, spelling
from claimscope.transformer.tensors import Floats, unit_rows

if TYPE_CHECKING:
    from claimscope.nlp.words.vectors import WordVectors

_BATCH_WORDS = 20_000


class TaggerVectors:
    """Any word vectors, with those of the two neighbours; or the shipped model's, in context."""

    def __init__(self, source: Any) -> None:
        self._table: WordVectors | None = None if source is None else load_word_vectors(source)
        self.revision = (load_syntax_model() if self._table is None else self._table).revision

    def __call__(self, sentences: Sequence[Sentence]) -> tuple[Floats, Integers]:
        """Unit vectors, and the rows that each word is shown."""
        if self._table is None:
            vectors = np.vstack(
                [
                    unit_rows(load_syntax_model().word_vectors([s.words for s in batch]))
                    for batch in word_batches(sentences, _BATCH_WORDS)
                ]
            )
            return vectors, np.arange(len(vectors))[:, None]
        distinct, rows = _numbered(sentences)
        vectors = np.pad(unit_rows(self._table.lookup(distinct)), ((1, 0), (0, 0)))
        return vectors, np.column_stack([rows, *_neighbours(rows, sentences)])


def tagger_words(
    sentences: Sequence[Sentence],
    vectors: tuple[Floats, Integers],
    number_of: Callable[[str], int],
    with_tags: bool,
) -> Words:
    """``number_of`` gives a cue's number, or 0. Names are found ``with_tags`` among the cues."""
    distinct, rows = _numbered(sentences)
    own = np.array([[number_of(cue) for cue in _cues(word)] for word in ["", *distinct]])
    before, after = _neighbours(rows, sentences)
    columns = [own[rows, :-6], own[before, -6:-3], own[after, -3:]]
    if with_tags:
        tags = [["", *sentence.tags, ""] for sentence in sentences]
        triples = chain.from_iterable(zip(t, t[1:], t[2:], strict=False) for t in tags)
        columns.append(
            np.array([[number_of(f"tag{n} {t}") for n, t in enumerate(three)] for three in triples])
        )
    return Words(*vectors, np.hstack(columns), starts_of([s.words for s in sentences]))


def _cues(word: str) -> list[str]:
    """Its own, then three for the word after it, and three for the word before."""
    lower = word.lower()
    shown = [f"word {lower}", f"shape {shape(spelling(word))}", f"end3 {lower[-3:]}"]
    return [
        *("always", *shown, f"start1 {word[:1]}", f"start3 {lower[:3]}"),
        *(f"end{size} {lower[-size:]}" for size in (1, 2, 4)),
        *(f"{side} {cue}" for side in ("after", "before") for cue in shown),
    ]


def _numbered(sentences: Sequence[Sentence]) -> tuple[list[str], Integers]:
    """The distinct words, and each word's place among them from 1."""
    places: dict[str, int] = {}
    rows = [places.setdefault(word, len(places) + 1) for s in sentences for word in s.words]
    return list(places), np.array(rows)


def _neighbours(rows: Integers, sentences: Sequence[Sentence]) -> tuple[Integers, Integers]:
    starts = starts_of([sentence.words for sentence in sentences])
    before, after = np.roll(rows, 1), np.roll(rows, -1)
    before[starts[:-1]] = after[starts[1:] - 1] = 0
    return before, after
