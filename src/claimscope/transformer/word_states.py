"""A vector for each word of a sentence, in its context."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from claimscope.files import user_cache
from claimscope.threads import one_blas_thread
from claimscope.transformer.checkpoint import Affine, Checkpoint
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.int8 import Int8Linear
from claimscope.transformer.network import Linear
from claimscope.transformer.precision import load_layers, save_layers
from claimscope.transformer.quantize import quantize
from claimscope.transformer.runtime import Runtime, calibration_texts
from claimscope.transformer.tensors import Floats, unit_rows
from claimscope.transformer.tokenizer import Inputs, ModelTokenizer, Tokens, load_tokenizer

# A longer "word" is a link or a key, and its start says enough.
MOST_TOKENS_IN_A_WORD = 12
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

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        cosines = (unit_rows(exact) * unit_rows(quantized)).sum(axis=1)
        return bool(cosines.mean() >= 0.998 and np.quantile(cosines, 0.01) >= 0.98)


class WordTokenizer:
    """Cuts words that are already told apart into a model's tokens."""

    def __init__(self, files: ModelFiles) -> None:
        self._tokenizer = load_tokenizer(files)
        self.first, self.last = self._tokenizer.encode("").ids

    def __call__(self, word: str) -> list[int]:
        """The word's ids. A word that has none is read as a hyphen."""
        spaced = f" {word[:_MOST_CHARACTERS_IN_A_WORD]}"
        ids: list[int] = self._tokenizer.encode(spaced, add_special_tokens=False).ids
        return ids[:MOST_TOKENS_IN_A_WORD] or self("-")


def token_types(kind: int, tokens: int) -> list[int]:
    """Token types that tell a model a word's kind, and where the word starts."""
    return [1 + 2 * kind] + [2 + 2 * kind] * (tokens - 1)


class _SentenceTokenizer(ModelTokenizer):
    """Turns sentences of words into inputs, each within the model's limit."""

    def __init__(
        self, files: ModelFiles, max_tokens: int, kind_of: Callable[[str], int] | None
    ) -> None:
        self.max_tokens = max_tokens
        self._words, self._kind_of = WordTokenizer(files), kind_of
        self._read = lru_cache(maxsize=1 << 16)(self._ids_and_types)

    def __call__(self, texts: Inputs) -> list[Tokens]:
        """The runtime's sample texts, with the token types that real input has."""
        return self.split([re.findall(r"\w+|\S", str(text)) for text in texts])[0]

    def split(self, sentences: Sequence[Sequence[str]]) -> tuple[list[Tokens], list[int]]:
        """The inputs, and how many tokens each word has."""
        inputs, sizes = [], []
        for words in sentences:
            all_ids: list[int] = []
            all_types: list[int] = []
            for ids, types in map(self._read, words):
                all_ids += ids
                all_types += types
                sizes.append(len(ids))
            count = -(-len(all_ids) // (self.max_tokens - 2))
            for number in range(count):
                start, end = len(all_ids) * number // count, len(all_ids) * (number + 1) // count
                part = [self._words.first, *all_ids[start:end], self._words.last]
                kept = list(range(1, end - start + 1))
                inputs.append(Tokens(part, [0, *all_types[start:end], 0], kept=kept))
        return inputs, sizes

    def _ids_and_types(self, word: str) -> tuple[list[int], list[int]]:
        ids = self._words(word)
        return ids, token_types(self._kind_of(word), len(ids)) if self._kind_of else [0] * len(ids)


class WordStates:
    """A word's vector is the mean of its tokens' final states.

    A model that was trained on `token_types` is given ``kind_of``, from a word to its kind.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        max_tokens: int = 256,
        kind_of: Callable[[str], int] | None = None,
    ) -> None:
        self._tokenizer = _SentenceTokenizer(
            checkpoint.files, checkpoint.token_limit(max_tokens), kind_of
        )
        self.runtime = Runtime(checkpoint, self._tokenizer, TokenHead())

    def as_fast(self, layer: Affine) -> Linear:
        """A layer over these vectors, in 8 bits if the encoder is."""
        if not (self.runtime.bits == 8 and Int8Linear.fits(*layer.weight.shape)):
            return layer
        key = f"{self.runtime.fingerprint} {self.runtime.precision}".encode()
        digest = hashlib.sha256(key + layer.weight.tobytes() + layer.bias.tobytes()).hexdigest()
        prepared = user_cache() / "models" / f"{digest[:16]}.npz"
        if not (kept := load_layers(prepared)):
            with one_blas_thread():
                kept = {"head": quantize(layer, self.runtime.run(calibration_texts())[0])}
            save_layers(kept, prepared)
        return kept["head"]

    def __call__(self, sentences: Sequence[Sequence[str]]) -> Floats:
        """[words, width], one sentence after another. A long sentence is read in equal parts."""
        inputs, counts = self._tokenizer.split(sentences)
        states = self.runtime.run_tokens(inputs)
        sizes = np.array(counts, np.int64)
        starts = np.cumsum(sizes) - sizes
        means: Floats = states[starts]
        for size in np.unique(sizes[sizes > 1]):
            words = np.flatnonzero(sizes == size)
            means[words] = states[starts[words, None] + np.arange(size)].mean(axis=1)
        return means
