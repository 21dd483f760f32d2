"""A vector for each word of a sentence, in its context."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats, unit_rows
from claimscope.transformer.tokenizer import Pieces, Splitter, load_tokenizer

# A longer "word" is a link or a key, and its start says enough.
MOST_PIECES_IN_A_WORD = 12


class TokenHead:
    """Gives the final states themselves."""

    first_token_only = False

    def pool(self, states: Floats) -> Floats:
        return states

    def finish(self, rows: Floats) -> Floats:
        return rows

    def sample_inputs(self, texts: list[str]) -> list[str]:
        return texts

    def faithful(self, exact: Floats, rounded: Floats) -> bool:
        cosines = (unit_rows(exact) * unit_rows(rounded)).sum(axis=1)
        return bool(cosines.mean() >= 0.998 and np.quantile(cosines, 0.01) >= 0.98)


class WordStates:
    """A word's vector is the mean of its pieces' final states."""

    def __init__(self, checkpoint: Checkpoint, max_tokens: int = 256) -> None:
        self._tokenizer = load_tokenizer(checkpoint.files)
        self._first, self._last = self._tokenizer.encode("").ids
        self._room = checkpoint.token_limit(max_tokens) - 2
        self.runtime = Runtime(checkpoint, Splitter(checkpoint.files, self._room + 2), TokenHead())

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """[words, width], one sentence after another. A long sentence is read in parts."""
        words = self.pieces(sentences)
        states = self.runtime.run_pieces([part for found in words for part in self.parts(found)])
        sizes = np.array([len(word) for sentence in words for word in sentence], np.int64)
        starts = np.cumsum(sizes) - sizes
        sums = states[starts]
        for offset in range(1, sizes.max(initial=0)):
            longer = np.flatnonzero(sizes > offset)
            sums[longer] += states[starts[longer] + offset]
        sums /= sizes[:, None].astype(np.float32)
        return sums

    def pieces(self, sentences: Sequence[Sequence[str]]) -> list[list[list[int]]]:
        """The ids of each word of each sentence. A word that has none is read as a hyphen."""
        distinct = list(dict.fromkeys(chain(["-"], *sentences)))
        spaced = [f" {word}" for word in distinct]
        found = self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        ids = {
            word: (pieces.ids or found[0].ids)[:MOST_PIECES_IN_A_WORD]
            for word, pieces in zip(distinct, found, strict=True)
        }
        return [[ids[word] for word in sentence] for sentence in sentences]

    def parts(self, words: Sequence[list[int]]) -> Iterator[Pieces]:
        """A sentence as inputs of about equal length within the model's limit."""
        ids = list(chain.from_iterable(words))
        count = -(-len(ids) // self._room)
        for number in range(count):
            part = ids[len(ids) * number // count : len(ids) * (number + 1) // count]
            kept = list(range(1, len(part) + 1))
            yield Pieces([self._first, *part, self._last], [0] * (len(part) + 2), kept=kept)
