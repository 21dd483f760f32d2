"""Sentence-BERT on the built-in runtime."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.torch_encoder import TorchEncoder
from claimscope.transformer.checkpoint import Checkpoint, UnsupportedModel, adapter_base
from claimscope.transformer.devices import cached_models
from claimscope.transformer.hub import ModelFiles, hash_files
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.sentence_head import SentenceHead, sentence_tokenizer

CLAIM_ADAPTER = Path(__file__).parent / "weights" / "claims.safetensors"


class SentenceEncoder:
    """Unit vectors with the model's own pooling, dense layers, prompt and length limit."""

    def __init__(self, files: ModelFiles, adapter: Path | None = None) -> None:
        self._arguments = files, adapter
        self._head = SentenceHead(files)
        checkpoint = Checkpoint(files, adapter)
        tokenizer = sentence_tokenizer(checkpoint)
        self.max_tokens = tokenizer.max_tokens
        unusual = self._head.unusual_settings(tokenizer)
        self._runtime = Runtime(checkpoint, tokenizer, self._head, unusual)
        self.name, self.revision = name_and_revision(files, adapter)
        self.fingerprint = self._runtime.fingerprint

    @property
    def precision(self) -> str:
        return self._runtime.precision

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker builds the model again, for its own processor."""
        return type(self), self._arguments

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self.encode_noting_cuts(texts)[0]

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        """The vectors, and whether each text was cut at the length limit."""
        return self._runtime.run([self._head.prompt + text for text in texts])

    def encode_query(self, texts: Sequence[str]) -> Vectors:
        """As ``encode``, with the model's prompt for questions if it has one."""
        return self._runtime.run([self._head.query_prompt + text for text in texts])[0]


def name_and_revision(files: ModelFiles, adapter: Path | None) -> tuple[str, str]:
    return (CLAIM_ENCODER, hash_files([adapter])) if adapter else (files.name, files.identity)


def model_parts(name: str | os.PathLike[str]) -> tuple[ModelFiles, Path | None]:
    """The files of a sentence encoder, and the adapter that changes them if it has one."""
    if name == CLAIM_ENCODER:
        return adapter_base(CLAIM_ADAPTER), CLAIM_ADAPTER
    return ModelFiles(name), None


@cached_models(1)
def load_claim_encoder() -> SentenceEncoder:
    return SentenceEncoder(*model_parts(CLAIM_ENCODER))


@cached_models(2)
def load_model(files: ModelFiles) -> SentenceEncoder | TorchEncoder:
    """A sentence encoder, on the built-in runtime if that can run it."""
    try:
        return SentenceEncoder(files)
    except UnsupportedModel as error:
        return TorchEncoder(files, str(error))
