"""From what a user names to an encoder."""

import os
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from claimscope.encoders.protocol import Encoder
from claimscope.errors import ClaimscopeError
from claimscope.transformer.checkpoint import UnsupportedModel
from claimscope.transformer.hub import ModelFiles

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BAG_OF_WORDS = ("counts", "tfidf", "lsa")


def load_encoder(encoder: Any = None, fit_texts: Sequence[str] = ()) -> Encoder:
    """A hub name, a folder, ``counts``, ``tfidf`` or ``lsa``, or an object with ``encode``.

    The three bag-of-words encoders learn their vocabulary from ``fit_texts``.
    """
    encoder = DEFAULT_ENCODER if encoder is None else encoder
    if isinstance(encoder, str) and encoder.lower().replace("-", "") in BAG_OF_WORDS:
        from claimscope.encoders.bag_of_words import BagOfWords

        return BagOfWords(encoder.lower().replace("-", "")).fit(fit_texts)
    if isinstance(encoder, str | os.PathLike):
        return load_model(ModelFiles(encoder))
    if not isinstance(encoder, Encoder):
        raise ClaimscopeError(
            f"An encoder is a hub name, a folder or an object with encode(texts), "
            f"not {type(encoder).__name__}."
        )
    return encoder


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
