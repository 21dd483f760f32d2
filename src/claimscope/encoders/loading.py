"""From what a user names to an encoder."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from claimscope.encoders.names import WORD_METHODS, parse_name
from claimscope.encoders.protocol import Encoder
from claimscope.errors import ClaimscopeError
from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_BERT = "google-bert/bert-base-uncased"
BAG_OF_WORDS = ("counts", "tfidf", "lsa")


def load_encoder(encoder: Any = None, fit_texts: Sequence[str] = ()) -> Encoder:
    """A hub name, a folder, a bag of words, ``METHOD[:SOURCE]``, or an object with ``encode``.

    Bags of words learn their vocabulary from ``fit_texts``, and ``idf-`` methods their weights.
    """
    encoder = DEFAULT_ENCODER if encoder is None else encoder
    if kind := bag_of_words(encoder):
        from claimscope.encoders.bag_of_words import BagOfWords

        return BagOfWords(kind).fit(fit_texts)
    if isinstance(encoder, str | os.PathLike):
        method, source = parse_name(encoder)
        if method in WORD_METHODS:
            return load_word_average(source, method, fit_texts)
        return load_pooled(source, method) if method else load_model(ModelFiles(encoder))
    if isinstance(encoder, WordVectors) or hasattr(encoder, "index_to_key"):
        return load_word_average(encoder, "mean", fit_texts)
    if not isinstance(encoder, Encoder):
        raise ClaimscopeError(
            f"An encoder is a hub name, a folder, word vectors or an object with encode(texts), "
            f"not {type(encoder).__name__}."
        )
    return encoder


def bag_of_words(encoder: object) -> str | None:
    """Which of ``BAG_OF_WORDS`` this names, if any."""
    kind = encoder.lower().replace("-", "") if isinstance(encoder, str) else None
    return kind if kind in BAG_OF_WORDS else None


def load_word_average(vectors: Any, method: str, fit_texts: Sequence[str]) -> Encoder:
    from claimscope.encoders.word_average import WordAverage
    from claimscope.encoders.word_vectors import load_word_vectors

    return WordAverage(load_word_vectors(vectors), method).fit(fit_texts)


def load_pooled(
    model: str | os.PathLike[str] | None, method: str, few_texts: bool = False
) -> Encoder:
    from claimscope.encoders.pooled import PooledEncoder

    return PooledEncoder(ModelFiles(model or DEFAULT_BERT), method, few_texts)


def load_model(files: ModelFiles) -> Encoder:
    """A sentence encoder, on the built-in runtime if that can run it."""
    return _load_model(files, os.environ.get("CLAIMSCOPE_PRECISION"))


@lru_cache(maxsize=2)
def _load_model(files: ModelFiles, _precision: str | None) -> Encoder:
    from claimscope.encoders.sentence import SentenceEncoder
    from claimscope.encoders.torch_encoder import TorchEncoder

    try:
        return SentenceEncoder(files)
    except UnsupportedModel as error:
        return TorchEncoder(files, str(error))
