"""A DeBERTa-v3 pair classifier with low-rank updates, written to train quickly on a CPU.

It computes what the `transformers` model does in evaluation mode, but projects only the relative
positions that a batch can reach, and runs the last layer for the first token alone.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from claimscope.matching.stance_model import unstopped

BASE = "cross-encoder/nli-deberta-v3-xsmall"
REVISION = "a150876415327c80daeff35ca6f68f5ed8cf5c24"
AGREE_DISAGREE_NEITHER = [1, 0, 2]  # The base's outputs are contradiction, entailment, neutral.
MAX_TOKENS = 128  # Up to here every relative position has a bucket of its own.
FROZEN_LAYERS = 3
RANK = 16
UPDATE_SCALE = 2.0
PROJECTIONS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


def base_file(name: str) -> Path:
    return Path(hf_hub_download(BASE, name, revision=REVISION))


class Network:
    """The frozen base, and in `learned` the float32 tensors that training changes."""

    def __init__(self, precision: torch.dtype = torch.bfloat16) -> None:
        self.precision = precision
        self.config = json.loads(base_file("config.json").read_text())
        self.layers = self.config["num_hidden_layers"]
        self.base = load_file(base_file("model.safetensors"))
        self.tokenizer = Tokenizer.from_file(str(base_file("tokenizer.json")))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.learned = {
            name: self.base[name][AGREE_DISAGREE_NEITHER].float()
            for name in ("classifier.weight", "classifier.bias")
        }
        tuned = [
            f"deberta.encoder.layer.{layer}.{projection}.weight"
            for layer in range(FROZEN_LAYERS, self.layers)
            for projection in PROJECTIONS
        ]
        for name in [*tuned, "pooler.dense.weight"]:
            outputs, inputs = self.base[name].shape
            self.learned[f"{name}.lora_a"] = torch.randn(RANK, inputs) / (3 * inputs) ** 0.5
            self.learned[f"{name}.lora_b"] = torch.zeros(outputs, RANK)
        for tensor in self.learned.values():
            tensor.requires_grad_()
        self.base = {name: tensor.to(precision) for name, tensor in self.base.items()}

    def tokenize(self, claims: Sequence[str], texts: Sequence[str]) -> list[list[int]]:
        pairs = list(zip(texts, map(unstopped, claims), strict=True))
        return [encoding.ids for encoding in self.tokenizer.encode_batch(pairs)]

    def logits(self, pairs: Sequence[list[int]]) -> Tensor:
        """[pairs, 3] for agree, disagree and neither."""
        length = -(-max(map(len, pairs)) // 4) * 4  # Each new shape compiles its own kernels.
        ids = torch.tensor([pair + [0] * (length - len(pair)) for pair in pairs])
        padding = torch.where(ids == 0, -1e4, 0.0)[:, None, :].to(self.precision)
        words = self.base["deberta.embeddings.word_embeddings.weight"][ids]
        hidden = self._norm("deberta.embeddings", words)
        centre = self.config["position_buckets"]
        table = self.base["deberta.encoder.rel_embeddings.weight"]
        positions = self._norm("deberta.encoder", table[centre - length + 1 : centre + length])
        for layer in range(self.layers):
            name = f"deberta.encoder.layer.{layer}"
            kept = hidden[:, :1] if layer == self.layers - 1 else hidden
            mixed = self._attend(f"{name}.attention.self", kept, hidden, positions, padding)
            mixed = self._linear(f"{name}.attention.output.dense", mixed)
            hidden = self._norm(f"{name}.attention.output", kept + mixed)
            wide = functional.gelu(self._linear(f"{name}.intermediate.dense", hidden))
            narrow = self._linear(f"{name}.output.dense", wide)
            hidden = self._norm(f"{name}.output", hidden + narrow)
        pooled = functional.gelu(self._linear("pooler.dense", hidden[:, 0])).float()
        return pooled @ self.learned["classifier.weight"].T + self.learned["classifier.bias"]

    @torch.no_grad()
    def predict(self, claims: Sequence[str], texts: Sequence[str]) -> NDArray[np.float32]:
        """The logits of any number of pairs."""
        pairs = self.tokenize(claims, texts)
        order = np.argsort([len(pair) for pair in pairs], kind="stable")
        logits = np.empty((len(pairs), 3), np.float32)
        for rows in np.split(order, range(16, len(pairs), 16)):
            logits[rows] = self.logits([pairs[row] for row in rows]).numpy()
        return logits

    def _linear(self, name: str, inputs: Tensor) -> Tensor:
        rows = inputs.reshape(-1, inputs.shape[-1])
        outputs = functional.linear(rows, self.base[f"{name}.weight"], self.base[f"{name}.bias"])
        if (down := self.learned.get(f"{name}.weight.lora_a")) is not None:
            up = self.learned[f"{name}.weight.lora_b"].to(self.precision)
            outputs.addmm_(rows @ down.to(self.precision).T, up.T, alpha=UPDATE_SCALE)
        return outputs.view(*inputs.shape[:-1], -1)

    def _norm(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = (self.base[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self.config["layer_norm_eps"]
        return functional.layer_norm(inputs, weight.shape, weight, bias, epsilon)

    def _attend(
        self, name: str, asking: Tensor, hidden: Tensor, positions: Tensor, padding: Tensor
    ) -> Tensor:
        """Disentangled attention of `asking` [batch, askers, width] over all of `hidden`."""
        batch, length, width = hidden.shape
        askers = asking.shape[1]

        def heads(projection: str, inputs: Tensor) -> Tensor:  # [heads, ..., head width]
            outputs = self._linear(f"{name}.{projection}_proj", inputs)
            split = outputs.unflatten(-1, (self.config["num_attention_heads"], -1))
            return split.movedim(-2, 0).contiguous()

        def by_distance(vectors: Tensor, table: Tensor) -> Tensor:
            """[heads, batch, a, b]: token a's vector times the table's row `length - 1 + b - a`."""
            scores = (vectors.flatten(1, 2) @ table.mT).unflatten(1, (batch, -1))
            if vectors.shape[2] == 1:
                return scores[..., length - 1 :]
            # Reading rows one place shorter than they were written shifts each by one more.
            shifted = scores.flatten(2)[..., length - 1 : -1].unflatten(2, (length, -1))
            return shifted[..., :length]

        query, key = heads("query", asking), heads("key", hidden)
        to_position = by_distance(query, heads("key", positions).flip(1))
        from_position = by_distance(key, heads("query", positions)).mT[:, :, :askers]
        scores = (query @ key.mT + to_position + from_position) * (3 * key.shape[-1]) ** -0.5
        mixed = (scores + padding).softmax(-1) @ heads("value", hidden)
        return mixed.movedim(0, -2).reshape(batch, askers, width)
