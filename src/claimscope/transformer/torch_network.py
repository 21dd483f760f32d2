"""The encoder stack in PyTorch, for GPUs. It has the same checkpoints and heads."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from threading import Lock

import numpy as np
import torch
from torch.nn import functional

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.network import Pool
from claimscope.transformer.positions import distance_tables
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import Tokens

_BATCH_TOKENS = 16_384  # With padding.
_PARTS = ("qkv", "attention_out", "attention_norm", "expand", "contract", "output_norm")
_TANH_GELU = partial(functional.gelu, approximate="tanh")
_ACTIVATIONS = {
    "gelu": functional.gelu,
    "gelu_new": _TANH_GELU,
    "gelu_pytorch_tanh": _TANH_GELU,
    "relu": functional.relu,
}
_using_device = Lock()  # Apple's backend cannot be called from two threads at once.


class TorchNetwork:
    """It starts in float32."""

    def __init__(
        self, checkpoint: Checkpoint, max_tokens: int, first_token_only: bool, device: str
    ) -> None:
        self._checkpoint, self._first_token_only = checkpoint, first_token_only
        self._max_tokens, self._device = max_tokens, device
        terms = 3 if checkpoint.family == "deberta-v2" else 1
        self._scale = (terms * checkpoint.width / checkpoint.heads) ** -0.5
        self.load(half=False)

    def load(self, half: bool) -> None:
        """Put the weights on the device, in float16 or float32."""
        checkpoint = self._checkpoint
        self._dtype = torch.float16 if half else torch.float32
        place = partial(torch.tensor, dtype=self._dtype, device=self._device)
        with _using_device:
            self._embedding_norm = [*map(place, checkpoint.affine("embeddings.LayerNorm"))]
            self._tables = [*map(place, distance_tables(checkpoint, self._max_tokens))]
            self._blocks = [
                {part: [*map(place, checkpoint.part(block, part))] for part in _PARTS}
                for block in range(checkpoint.depth)
            ]

    def run(self, texts: Sequence[Tokens], pool: Pool) -> Floats:
        """The pooled rows of each text, in order."""

        def run_batch(batch: list[Tokens]) -> list[Floats]:
            return [
                pool(states[: len(text.ids)] if text.kept is None else states[text.kept])
                for text, states in zip(batch, self._states(batch), strict=True)
            ]

        longest_first = np.argsort([-len(text.ids) for text in texts], kind="stable")
        # One thread looks up words and pools while the other waits for the device.
        with ThreadPoolExecutor(2) as threads:
            batches = _batches([texts[n] for n in longest_first])
            rows = list(chain.from_iterable(threads.map(run_batch, batches)))
        width = pool(np.zeros((1, self._checkpoint.width), np.float32)).shape[-1]
        in_order = (rows[n] for n in np.argsort(longest_first))
        return np.vstack([np.zeros((0, width)), *in_order], dtype=np.float32)

    def _states(self, batch: list[Tokens]) -> Floats:
        """The final states, [texts, tokens of the longest, width]."""
        lengths = np.array([len(text.ids) for text in batch])
        embedded = np.zeros((len(batch), lengths.max(), self._checkpoint.width), np.float32)
        for row, text in zip(embedded, batch, strict=True):
            row[: len(text.ids)] = self._checkpoint.embed(text.ids, text.types)
        padding = np.where(np.arange(lengths.max()) < lengths[:, None], 0, -np.inf).astype("f")
        with _using_device, torch.inference_mode():
            inputs = (torch.from_numpy(array) for array in (embedded, padding[:, None, None]))
            states = self._forward(*(x.to(self._device).to(self._dtype) for x in inputs))
            found: Floats = states.float().cpu().numpy()
        return found

    def _forward(self, states: torch.Tensor, padding: torch.Tensor) -> torch.Tensor:
        activate = _ACTIVATIONS[self._checkpoint.activation]
        states = self._normalise(states, self._embedding_norm)
        for block, tables in zip(self._blocks, self._tables, strict=True):
            mixed = self._attend(functional.linear(states, *block["qkv"]), tables, padding)
            if self._first_token_only and block is self._blocks[-1]:
                states, mixed = states[:, :1], mixed[:, :1]
            mixed = functional.linear(mixed, *block["attention_out"])
            states = self._normalise(states + mixed, block["attention_norm"])
            wide = activate(functional.linear(states, *block["expand"]))
            contracted = functional.linear(wide, *block["contract"])
            states = self._normalise(states + contracted, block["output_norm"])
        return states

    def _normalise(self, states: torch.Tensor, norm: list[torch.Tensor]) -> torch.Tensor:
        return functional.layer_norm(states, states.shape[-1:], *norm, self._checkpoint.epsilon)

    def _attend(self, qkv: torch.Tensor, tables: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        """[texts, tokens, 3 * width] to [texts, tokens, width], as ``attention.attend`` does."""
        count, length, _ = qkv.shape
        split = qkv.view(count, length, 3, self._checkpoint.heads, -1).permute(2, 0, 3, 1, 4)
        if len(tables):
            middle = tables.shape[3] // 2
            tables = tables[..., middle - length + 1 : middle + length] * self._scale
            positions = torch.arange(length, device=qkv.device)
            offsets = positions - positions[:, None] + length - 1
            if len(tables) == 1:
                bias = bias + tables[0, :, 0][:, offsets.T]
            else:
                scores = torch.einsum("kbhic,khcd->kbhid", split[:2], tables)
                by_query, by_key = scores.gather(4, offsets.expand(*scores.shape[:4], length))
                bias = bias + by_query + by_key.transpose(2, 3)
        mixed = functional.scaled_dot_product_attention(*split, bias, scale=self._scale)
        return mixed.transpose(1, 2).flatten(2)


def _batches(longest_first: list[Tokens]) -> Iterator[list[Tokens]]:
    start = 0
    while start < len(longest_first):
        end = start + max(1, _BATCH_TOKENS // len(longest_first[start].ids))
        yield longest_first[start:end]
        start = end
