"""The probability of each word of the vocabulary in a gap in a text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from claimscope.threads import thread_pool
from claimscope.transformer.checkpoint import Checkpoint, UnsupportedModel
from claimscope.transformer.classifier_head import softmax
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.network import Network
from claimscope.transformer.rowwise import activate, add_and_normalise, f32
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Inputs, ModelTokenizer, Tokens, load_tokenizer

# The text before a gap, and the text after it.
Gap = tuple[str, str]

_MAX_TOKENS = 256
_DECODED_AT_ONCE = 128
# 8-bit layers move a probability by a share of its size, so larger ones are redone in float32.
_REDO_FROM = 0.04


class GapTokenizer(ModelTokenizer):
    """Puts one mask in each gap, and cuts a long text on the sides furthest from it."""

    def __init__(self, files: ModelFiles, max_tokens: int) -> None:
        self.max_tokens = max_tokens
        self._tokenizer = load_tokenizer(files)
        self._first, self._last = self._tokenizer.encode("").ids
        masks = [n for n in map(self._tokenizer.token_to_id, ("[MASK]", "<mask>")) if n is not None]
        if not masks:
            raise UnsupportedModel(f"The model '{files.name}' has no mask token.")
        self._mask = masks[0]
        self._special = set(self._tokenizer.get_added_tokens_decoder())
        self._tokenizer.encode_special_tokens = True  # A "[MASK]" in a user's text is only text.

    def __call__(self, texts: Inputs) -> list[Tokens]:
        sides = [side for gap in texts for side in (gap[0].rstrip(), gap[1])]
        found = self._tokenizer.encode_batch_fast(sides, add_special_tokens=False)
        return [self._joined(a.ids, b.ids) for a, b in zip(found[::2], found[1::2], strict=True)]

    def word_id(self, word: str) -> int | None:
        """None if the word is not one whole token of the vocabulary."""
        ids = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return ids[0] if len(ids) == 1 and ids[0] not in self._special else None

    def _joined(self, before: list[int], after: list[int]) -> Tokens:
        room = self.max_tokens - 3
        left = min(len(before), max(room // 2, room - len(after)))
        ids = [self._first, *before[len(before) - left :], self._mask, *after[: room - left]]
        cut = len(before) + len(after) > room
        return Tokens([*ids, self._last], [0] * (len(ids) + 1), cut, kept=[left + 1])


class MaskedWordHead:
    """Gives the vector that ``probabilities`` turns into a distribution over the vocabulary."""

    first_token_only = False

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._hidden, self._norm, self._decoder = checkpoint.word_predictor()
        self._activation, self._epsilon = checkpoint.activation, f32(checkpoint.epsilon)

    def pool(self, states: Floats) -> Floats:
        return states

    def finish(self, rows: Floats) -> Floats:
        rows = activate(self._hidden(rows), self._activation)
        add_and_normalise(rows, np.zeros_like(rows), *self._norm, self._epsilon)
        return rows

    def probabilities(self, rows: Floats) -> Floats:
        return softmax(self._decoder(rows))

    def sample_inputs(self, texts: list[str]) -> list[Gap]:
        """Each text with a gap in place of its longest word."""
        parts = (text.partition(max(text.split(), key=len)) for text in texts)
        return [(before, after) for before, _, after in parts]

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        moved = np.abs(self.probabilities(exact) - self.probabilities(quantized)).sum(axis=1) / 2
        return bool(moved.mean() <= 0.06)


class MaskedWords:
    def __init__(self, files: ModelFiles) -> None:
        self._checkpoint = Checkpoint(files)
        self._head = MaskedWordHead(self._checkpoint)
        self.tokenizer = GapTokenizer(files, min(self._checkpoint.token_limit(), _MAX_TOKENS))

    @cached_property
    def runtime(self) -> Runtime:
        return Runtime(self._checkpoint, self.tokenizer, self._head)

    def summed(self, gaps: Sequence[Gap], word_ids: Sequence[list[int]]) -> Floats:
        """[gaps, lists]: the probability that a gap is filled by any of a list's words."""
        tokens = self.tokenizer(gaps)
        sums = self._sums(self.runtime.run_tokens(tokens), word_ids)
        large = np.flatnonzero(sums.max(axis=1) >= _REDO_FROM)
        if len(large) and self.runtime.bits < 32:
            states = self._float_network.run([tokens[n] for n in large], self._head.pool, {})
            sums[large] = self._sums(self._head.finish(states), word_ids)
        return sums

    @cached_property
    def _float_network(self) -> Network:
        return Network(self._checkpoint, self.tokenizer.max_tokens, False)

    def _sums(self, rows: Floats, word_ids: Sequence[list[int]]) -> Floats:
        def part(start: int) -> Floats:
            probabilities = self._head.probabilities(rows[start : start + _DECODED_AT_ONCE])
            return np.column_stack([probabilities[:, ids].sum(axis=1) for ids in word_ids])

        with thread_pool() as threads:
            return np.vstack(list(threads.map(part, range(0, len(rows) or 1, _DECODED_AT_ONCE))))
