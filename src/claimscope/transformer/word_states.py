"""A vector for each word of a sentence, in its context."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats, unit_rows
from claimscope.transformer.tokenizer import Pieces, Splitter, load_tokenizer

# A longer "word" is a link or a key, and its start says enough.
MOST_PIECES_IN_A_WORD = 12
_MOST_CHARACTERS_IN_A_WORD = 200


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


class WordPieces:
    """Cuts words that are already told apart into a model's pieces."""

    def __init__(self, files: ModelFiles) -> None:
        self._tokenizer = load_tokenizer(files)
        self.first, self.last = self._tokenizer.encode("").ids

    def __call__(self, words: Iterable[str]) -> dict[str, list[int]]:
        """The ids of each distinct word. A word that has none is read as a hyphen."""
        distinct = list(dict.fromkeys(chain(["-"], words)))
        spaced = [f" {word[:_MOST_CHARACTERS_IN_A_WORD]}" for word in distinct]
        found = self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        return {
            word: (pieces.ids or found[0].ids)[:MOST_PIECES_IN_A_WORD]
            for word, pieces in zip(distinct, found, strict=True)
        }


def piece_types(kind: int, pieces: int) -> list[int]:
    """Token types that tell a model a word's kind, and where the word starts."""
    return [1 + 2 * kind] + [2 + 2 * kind] * (pieces - 1)


class WordStates:
    """A word's vector is the mean of its pieces' final states.

    A model that was trained on `piece_types` is given ``kind_of``, from a word to its kind.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        max_tokens: int = 256,
        kind_of: Callable[[str], int] | None = None,
    ) -> None:
        self._pieces = WordPieces(checkpoint.files)
        self._kind_of = kind_of
        self._room = checkpoint.token_limit(max_tokens) - 2
        self.runtime = Runtime(checkpoint, Splitter(checkpoint.files, self._room + 2), TokenHead())

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """[words, width], one sentence after another. A long sentence is read in parts."""
        ids = self._pieces(chain.from_iterable(sentences))
        types = {
            word: piece_types(self._kind_of(word), len(found)) if self._kind_of else [0] * len(found)
            for word, found in ids.items()
        }
        states = self.runtime.run_pieces(
            [part for words in sentences for part in self._parts(words, ids, types)]
        )
        sizes = np.array([len(ids[word]) for words in sentences for word in words], np.int64)
        starts = np.cumsum(sizes) - sizes
        sums = states[starts]
        for offset in range(1, sizes.max(initial=0)):
            longer = np.flatnonzero(sizes > offset)
            sums[longer] += states[starts[longer] + offset]
        sums /= sizes[:, None].astype(np.float32)
        return sums

    def _parts(
        self, words: Sequence[str], ids: dict[str, list[int]], types: dict[str, list[int]]
    ) -> Iterator[Pieces]:
        """A sentence as inputs of about equal length within the model's limit."""
        all_ids = [piece for word in words for piece in ids[word]]
        all_types = [piece for word in words for piece in types[word]]
        count = -(-len(all_ids) // self._room)
        for number in range(count):
            start, end = len(all_ids) * number // count, len(all_ids) * (number + 1) // count
            yield Pieces(
                [self._pieces.first, *all_ids[start:end], self._pieces.last],
                [0, *all_types[start:end], 0],
                kept=list(range(1, end - start + 1)),
            )
