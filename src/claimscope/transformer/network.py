"""The encoder stack, run over batches of texts on every core."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np

from claimscope.threads import cores, one_blas_thread
from claimscope.transformer.attention import attend
from claimscope.transformer.checkpoint import Affine, Checkpoint
from claimscope.transformer.positions import distance_tables
from claimscope.transformer.rowwise import activate, add_and_normalise, f32
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Pieces

Linear = Callable[[Floats], Floats]
# From one text's final states, [tokens, width], to its row of the result.
Pool = Callable[[Floats], Floats]

# Small enough for a block's activations to stay in the processor's cache.
BATCH_TOKENS = 256


class Network:
    """With ``first_token_only`` the last block computes only what a classifier reads."""

    def __init__(self, checkpoint: Checkpoint, max_tokens: int, first_token_only: bool) -> None:
        self.checkpoint = checkpoint
        self._first_token_only = first_token_only
        self._tables = [distance_tables(checkpoint, x, max_tokens) for x in checkpoint.layers]
        terms = 3 if checkpoint.family == "deberta-v2" else 1
        self._scale = f32((terms * checkpoint.width / checkpoint.heads) ** -0.5)
        self._embedding_norm = checkpoint.affine("embeddings.LayerNorm")
        self.float_layers: dict[str, Affine] = {}
        for number, layer in enumerate(checkpoint.layers):
            parts = zip(layer.query, layer.key, layer.value, strict=True)
            self.float_layers |= {
                f"{number}.qkv": Affine(*(np.concatenate(part) for part in parts)),
                f"{number}.attention_out": layer.attention_out,
                f"{number}.expand": layer.expand,
                f"{number}.contract": layer.contract,
            }

    def run(self, texts: Sequence[Pieces], pool: Pool, replaced: Mapping[str, Linear]) -> Floats:
        """A row per text, with the ``replaced`` linear layers standing in for the float ones."""
        linears = {**self.float_layers, **replaced}

        def run_batch(batch: Sequence[Pieces]) -> list[Floats]:
            return [pool(states) for states in self.forward(batch, linears)]

        # One batch to a core, so the arithmetic is the same on any number of cores.
        with one_blas_thread(), ThreadPoolExecutor(cores()) as threads:
            rows = list(chain.from_iterable(threads.map(run_batch, _batches(texts))))
        width = len(pool(np.zeros((1, self.checkpoint.width), f32)))
        return np.array(rows, dtype=f32).reshape(len(texts), width)

    def forward(self, texts: Sequence[Pieces], linears: Mapping[str, Linear]) -> list[Floats]:
        """Each text's final states, [tokens, width]."""
        checkpoint = self.checkpoint
        starts = np.cumsum([0, *(len(text.ids) for text in texts)], dtype=np.int64)
        states = np.concatenate([checkpoint.embed(text.ids, text.types) for text in texts])
        states = self._add_norm(states, np.zeros_like(states), self._embedding_norm)
        for number, layer in enumerate(checkpoint.layers):
            narrow = self._first_token_only and number == len(checkpoint.layers) - 1
            qkv = linears[f"{number}.qkv"](states)
            mixed = attend(qkv, starts, checkpoint.heads, self._scale, self._tables[number], narrow)
            if narrow:
                states, starts = states[starts[:-1]], np.arange(len(starts))
            mixed = linears[f"{number}.attention_out"](mixed)
            states = self._add_norm(mixed, states, layer.attention_norm)
            wide = activate(linears[f"{number}.expand"](states), checkpoint.activation)
            states = self._add_norm(linears[f"{number}.contract"](wide), states, layer.output_norm)
        return np.split(states, starts[1:-1])

    def _add_norm(self, x: Floats, residual: Floats, norm: Affine) -> Floats:
        add_and_normalise(x, residual, norm.weight, norm.bias, f32(self.checkpoint.epsilon))
        return x


def _batches(texts: Sequence[Pieces]) -> Iterator[Sequence[Pieces]]:
    start = tokens = 0
    for end, text in enumerate(texts, 1):
        tokens += len(text.ids)
        if tokens >= BATCH_TOKENS or end == len(texts):
            yield texts[start:end]
            start, tokens = end, 0
