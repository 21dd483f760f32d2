"""From what a user names to an encoder."""

import os
from collections.abc import Sequence
from typing import Any

from claimscope.encoders.names import (
    BAG_OF_WORDS,
    CLAIM_ENCODER,
    DEFAULT_BERT,
    DEFAULT_ENCODER,
    WORD_METHODS,
    parse_name,
)
from claimscope.encoders.protocol import Encoder
from claimscope.errors import ClaimscopeError
from claimscope.nlp.words.options import KeyedVectors
from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.hub import ModelFiles
lazy from claimscope.encoders.bag_of_words import BagOfWords
lazy from claimscope.encoders.pooled import PooledEncoder
lazy from claimscope.encoders.sentence import load_claim_encoder, load_model
lazy from claimscope.encoders.word_average import WordAverage
lazy from claimscope.encoders.word_vectors import load_word_vectors


def load_encoder(encoder: Any = None, fit_texts: Sequence[str] = ()) -> Encoder:
    """A hub name, a folder, a bag of words, ``METHOD[:SOURCE]``, or an object with ``encode``.

    Bags of words learn their vocabulary from ``fit_texts``, and ``idf-`` methods their weights.
    """
    encoder = DEFAULT_ENCODER if encoder is None else encoder
    if encoder == CLAIM_ENCODER:
        return load_claim_encoder()
    if kind := bag_of_words(encoder):
        return BagOfWords(kind).fit(fit_texts)
    if isinstance(encoder, str | os.PathLike):
        method, source = parse_name(encoder)
        if method in WORD_METHODS:
            return load_word_average(source, method, fit_texts)
        return load_pooled(source, method) if method else load_model(ModelFiles(encoder))
    if isinstance(encoder, WordVectors | KeyedVectors):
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
    return WordAverage(load_word_vectors(vectors), method).fit(fit_texts)


def load_pooled(
    model: str | os.PathLike[str] | None, method: str, few_texts: bool = False
) -> Encoder:
    return PooledEncoder(ModelFiles(model or DEFAULT_BERT), method, few_texts)
