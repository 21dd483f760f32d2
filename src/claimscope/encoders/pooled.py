"""A model's final states pooled as they are: plain BERT, and vectors that keep their length."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from claimscope.encoders.protocol import Vectors
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.devices import float32_demanded
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.sentence_head import SentenceHead, sentence_tokenizer
from claimscope.transformer.tensors import Floats, unit_rows
from claimscope.transformer.tokenizer import ModelTokenizer


class UnscaledHead(SentenceHead):
    """The model's own modules, without the scaling to length one that always follows them."""

    def finish(self, rows: Floats) -> Floats:
        for step in self._steps:
            rows = step(rows)
        return rows

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        return super().faithful(unit_rows(exact), unit_rows(quantized))


class MeanHead(UnscaledHead):
    def __init__(self, files: ModelFiles) -> None:
        self._modes, self._steps = ["mean"], []


class FirstTokenHead(UnscaledHead):
    def __init__(self, files: ModelFiles) -> None:
        self._modes, self._steps = ["cls"], []


_HEADS = {"": UnscaledHead, "bert": MeanHead, "bert-cls": FirstTokenHead}


class PooledEncoder:
    """``bert`` is the mean of every token's final state, and ``bert-cls`` the first token's.

    With ``few_texts`` the model runs in float32, which spares preparing it for 8 bits.
    """

    def __init__(self, files: ModelFiles, method: str, few_texts: bool = False) -> None:
        self._arguments = files, method, few_texts
        self._head = head = _HEADS[method](files)
        checkpoint = Checkpoint(files)
        if method:
            tokenizer = ModelTokenizer(files, checkpoint.token_limit())
        else:
            tokenizer = sentence_tokenizer(checkpoint)
        self.name, self.revision = f"{method}:{files.name}", f"{files.identity}.{method}"
        unusual = head.unusual_settings(tokenizer)
        with float32_demanded.set(few_texts or float32_demanded.get()):
            self._runtime = Runtime(checkpoint, tokenizer, head, unusual)
        self.fingerprint = self._runtime.fingerprint

    @property
    def precision(self) -> str:
        return self._runtime.precision

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker builds the model again, for its own processor."""
        return type(self), self._arguments

    def encode(self, texts: Sequence[str], /) -> Vectors:
        return self.encode_noting_cuts(texts)[0]

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        vectors, cut = self.raw_noting_cuts(texts)
        return unit_rows(vectors), cut

    def raw_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        return self._runtime.run([self._head.prompt + text for text in texts])
