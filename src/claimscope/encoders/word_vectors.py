"""From what a user names to word vectors; with no name, those of the default encoder."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.encoders.names import DEFAULT_ENCODER
from claimscope.encoders.protocol import encode_checked
from claimscope.errors import ClaimscopeError
from claimscope.nlp.words.disk_cache import cached_vectors
from claimscope.nlp.words.options import KeyedVectors
from claimscope.nlp.words.sources import names_a_file, open_vectors
from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.hub import DownloadError, ModelFiles
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import load_tokenizer
lazy from claimscope.encoders.sentence import load_model


def load_word_vectors(
    source: Any = None, output: str | os.PathLike[str] | None = None
) -> WordVectors:
    """Word vectors from a file, a hub repository, a sentence encoder or a mapping.

    A file is GloVe text, word2vec text or binary, or a table, packed or not. Name a file in an
    archive or a repository as if that were a folder: ``glove.6B.zip/glove.6B.100d.txt``.
    A second load maps a cached copy into memory.

    An encoder, such as the default, has a vector for any word, through its subwords.
    ``output`` gets a copy, as from ``WordVectors.save``.
    """
    if output is not None:
        from claimscope.nlp.words.writing import check_vector_output

        check_vector_output(Path(output), source)
    vectors = _load(DEFAULT_ENCODER if source is None else source)
    if output is not None:
        vectors.save(output)
    return vectors


def _load(source: Any) -> WordVectors:
    if isinstance(source, WordVectors):
        return source
    if isinstance(source, Mapping):
        return WordVectors(source, list(source.values()))
    if isinstance(source, KeyedVectors):
        return WordVectors(source.index_to_key, source.vectors)
    if not isinstance(source, str | os.PathLike):
        raise ClaimscopeError(
            "Word vectors are a file, a hub name, a model's folder or a mapping from words to "
            f"vectors, not {type(source).__name__}."
        )
    if names_a_file(source):
        return open_vectors(source)
    try:
        files = ModelFiles(source)
    except ClaimscopeError as error:
        if Path(source).expanduser().is_dir() or type(error) is DownloadError:
            raise
        return open_vectors(source)  # A repository with no model may hold one file of vectors.
    return EncodedWords(files)


class EncodedWords(WordVectors):
    """A word's vector is that of the word alone as a text, and has length one.

    The table, which is made on first use, lists the whole words of the model's vocabulary.
    """

    def __init__(self, files: ModelFiles) -> None:
        self._files = files
        self.encoder = load_model(files)
        self.name, self._revision = files.name, files.identity

    @property
    def words(self) -> list[str]:
        return self._table.words

    @property
    def vectors(self) -> Floats:
        return self._table.vectors

    @property
    def dimensions(self) -> int:
        return int(encode_checked(self.encoder, ["a"])[0].shape[1])

    def knows(self, words: Sequence[str]) -> NDArray[np.bool_]:
        return np.array([bool(word.strip()) for word in words], bool)

    def lookup(self, words: Sequence[str]) -> Floats:
        row_of = {word: row for row, word in enumerate(dict.fromkeys(words))}
        found = encode_checked(self.encoder, list(row_of) or ["a"])[0]
        found = found[[row_of[word] for word in words]]
        found[~self.knows(words)] = 0
        return found

    @cached_property
    def _table(self) -> WordVectors:
        def make() -> WordVectors:
            words = _whole_words(self._files)
            return WordVectors(words, self.lookup(words))

        stamp = f"{self.encoder.fingerprint} {self.encoder.precision}"
        return cached_vectors(str(self._files.folder), stamp, make)


def _whole_words(files: ModelFiles) -> list[str]:
    """Entries of the vocabulary that stand for a word of two or more letters, and not a part."""
    tokenizer = load_tokenizer(files)
    ids = [[number] for number in range(tokenizer.get_vocab_size())]
    spellings = [word.strip() for word in tokenizer.decode_batch(ids)]
    again = tokenizer.encode_batch_fast([f" {w}" for w in spellings], add_special_tokens=False)
    return [
        word
        for word, tokens, own in zip(spellings, again, ids, strict=True)
        if len(word) > 1 and word.isalpha() and tokens.ids == own
    ]
