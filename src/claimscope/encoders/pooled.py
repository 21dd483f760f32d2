"""A model's final states pooled as they are: plain BERT, and vectors that keep their length."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from claimscope.encoders.protocol import Vectors
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.devices import FLOAT32
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.network import Network
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.sentence_head import SentenceHead
from claimscope.transformer.tensors import Floats, unit_rows
from claimscope.transformer.tokenizer import ModelTokenizer, Tokens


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
        self._modes, self._steps, self.prompt = ["mean"], [], ""


class FirstTokenHead(UnscaledHead):
    def __init__(self, files: ModelFiles) -> None:
        self._modes, self._steps, self.prompt = ["cls"], [], ""


_HEADS = {"": UnscaledHead, "bert": MeanHead, "bert-cls": FirstTokenHead}


class PooledEncoder:
    """``bert`` is the mean of every token's final state, and ``bert-cls`` the first token's.

    With ``few_texts`` the model runs in float32, which spares preparing it for 8 bits.
    """

    def __init__(self, files: ModelFiles, method: str, few_texts: bool = False) -> None:
        self._arguments = files, method, few_texts
        self._head = head = _HEADS[method](files)
        checkpoint = Checkpoint(files)
        settings = {} if method else files.json("sentence_bert_config.json")
        limit = checkpoint.token_limit(settings.get("max_seq_length"))
        self._tokenizer = ModelTokenizer(files, limit, settings.get("do_lower_case", False))
        self.name, self.revision = f"{method}:{files.name}", f"{files.identity}.{method}"
        self._run: Callable[[Sequence[Tokens]], Floats]
        if few_texts:
            network = Network(checkpoint, limit, head.first_token_only)
            self._run = lambda tokens: head.finish(network.run(tokens, head.pool, {}))
            self.precision, self.fingerprint = FLOAT32, self.revision
        else:
            runtime = Runtime(checkpoint, self._tokenizer, head)
            self._run = runtime.run_tokens
            self.precision, self.fingerprint = runtime.precision, runtime.fingerprint

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker builds the model again, for its own processor."""
        return type(self), self._arguments

    def encode(self, texts: Sequence[str], /) -> Vectors:
        return self.encode_noting_cuts(texts)[0]

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        vectors, cut = self.raw_noting_cuts(texts)
        return unit_rows(vectors), cut

    def raw_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        tokens = self._tokenizer([self._head.prompt + text for text in texts])
        return self._run(tokens), np.array([text.cut for text in tokens], bool)
