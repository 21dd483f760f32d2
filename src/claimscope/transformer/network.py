"""The encoder stack, run over batches of texts on every core."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np

from claimscope.threads import thread_pool
from claimscope.transformer.attention import attend
from claimscope.transformer.checkpoint import Affine, Checkpoint
from claimscope.transformer.int8 import Int8Linear
from claimscope.transformer.positions import distance_tables
from claimscope.transformer.rowwise import activate, add_and_normalise, f32
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Tokens

Linear = Callable[[Floats], Floats] | Affine | Int8Linear
# From one text's final states, [tokens, width], to its row or rows of the result.
Pool = Callable[[Floats], Floats]

# Small enough for a block's activations to stay in the processor's cache.
BATCH_TOKENS = 128
_LINEAR_PARTS = ("qkv", "attention_out", "expand", "contract")


class Network:
    """With ``first_token_only`` the last block computes only what a classifier reads."""

    def __init__(self, checkpoint: Checkpoint, max_tokens: int, first_token_only: bool) -> None:
        self.checkpoint = checkpoint
        self._first_token_only = first_token_only
        terms = 3 if checkpoint.family == "deberta-v2" else 1
        self._scale = f32((terms * checkpoint.width / checkpoint.heads) ** -0.5)
        self._embedding_norm = checkpoint.affine("embeddings.LayerNorm")
        self._tables = distance_tables(checkpoint, max_tokens)
        blocks = range(checkpoint.depth)
        self.linear_names = [f"{block}.{part}" for block in blocks for part in _LINEAR_PARTS]
        self._floats: dict[str, Affine] = {}

    def float_layer(self, name: str) -> Affine:
        """A part such as "0.qkv". It is read on first use, as 8-bit layers never need it."""
        if name not in self._floats:
            block, _, part = name.partition(".")
            self._floats[name] = self.checkpoint.part(int(block), part)
        return self._floats[name]

    def run(self, texts: Sequence[Tokens], pool: Pool, replaced: Mapping[str, Linear]) -> Floats:
        """The pooled rows, with the ``replaced`` linear layers standing in for the float ones."""
        linears = {name: replaced.get(name) or self.float_layer(name) for name in self.linear_names}

        def run_batch(batch: Sequence[Tokens]) -> list[Floats]:
            return [
                pool(states if text.kept is None else states[text.kept])
                for text, states in zip(batch, self.forward(batch, linears), strict=True)
            ]

        # One batch to a core, so the arithmetic is the same on any number of cores.
        with thread_pool() as threads:
            rows = list(chain.from_iterable(threads.map(run_batch, _batches(texts))))
        width = pool(np.zeros((1, self.checkpoint.width), f32)).shape[-1]
        return np.vstack([np.zeros((0, width)), *rows], dtype=f32)

    def forward(self, texts: Sequence[Tokens], linears: Mapping[str, Linear]) -> list[Floats]:
        """Each text's final states, [tokens, width]."""
        checkpoint = self.checkpoint
        starts = np.cumsum([0, *(len(text.ids) for text in texts)], dtype=np.int64)
        states = np.concatenate([checkpoint.embed(text.ids, text.types) for text in texts])
        states = self._add_norm(states, np.zeros_like(states), self._embedding_norm)
        for number in range(checkpoint.depth):
            narrow = self._first_token_only and number == checkpoint.depth - 1
            qkv = linears[f"{number}.qkv"](states)
            mixed = attend(qkv, starts, checkpoint.heads, self._scale, self._tables[number], narrow)
            if narrow:
                states, starts = states[starts[:-1]], np.arange(len(starts))
            mixed = linears[f"{number}.attention_out"](mixed)
            states = self._add_norm(mixed, states, self.float_layer(f"{number}.attention_norm"))
            wide = activate(linears[f"{number}.expand"](states), checkpoint.activation)
            contracted = linears[f"{number}.contract"](wide)
            states = self._add_norm(contracted, states, self.float_layer(f"{number}.output_norm"))
        return np.split(states, starts[1:-1])

    def _add_norm(self, x: Floats, residual: Floats, norm: Affine) -> Floats:
        add_and_normalise(x, residual, norm.weight, norm.bias, f32(self.checkpoint.epsilon))
        return x


def _batches(texts: Sequence[Tokens]) -> Iterator[Sequence[Tokens]]:
    start = tokens = 0
    for end, text in enumerate(texts, 1):
        tokens += len(text.ids)
        if tokens >= BATCH_TOKENS or end == len(texts):
            yield texts[start:end]
            start, tokens = end, 0
