"""BERT and DeBERTa encoders in PyTorch, written for many short texts on a GPU."""

import json
import math
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from claimscope.transformer.weight_steps import as_packed_steps, stored_change

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# cuDNN plans its attention anew for each shape, and nearly every batch has another.
torch.backends.cuda.enable_cudnn_sdp(False)
STANCE_LABELS = ("entailment", "contradiction", "neutral")
_WORDS = "embeddings.word_embeddings.weight"


class Network:
    """Every weight but the word vectors is trained. Names are those of the checkpoint."""

    def __init__(self, folder: Path) -> None:
        self.config = json.loads((folder / "config.json").read_text())
        stored = load_file(folder / "model.safetensors")
        self._prefix = next(name for name in stored if name.endswith(_WORDS)).removesuffix(_WORDS)
        self.base = {name: w.float() for name, w in stored.items() if w.is_floating_point()}
        self.weights = {
            name: weight.to(DEVICE, copy=True).requires_grad_(not name.endswith(_WORDS))
            for name, weight in self.base.items()
        }
        self._relative = self.config["model_type"] == "deberta-v2"
        self._heads = self.config["num_attention_heads"]

    def stance_logits(self, ids: Tensor, mask: Tensor) -> Tensor:
        """[pairs, 3] for agree, disagree and neither."""
        first = self._states(ids, mask)[:, 0]
        logits = self._linear("classifier", F.gelu(self._linear("pooler.dense", first)))
        return logits[:, self.label_order].float()

    def vectors(self, ids: Tensor, mask: Tensor) -> Tensor:
        return F.normalize((self._states(ids, mask).float() * mask[..., None]).sum(1), dim=1)

    @property
    def label_order(self) -> list[int]:
        numbers = {label.lower(): int(n) for n, label in self.config["id2label"].items()}
        return [numbers[label] for label in STANCE_LABELS]

    def round_to_adapter(self) -> dict[str, np.ndarray]:
        """The arrays to ship. The network takes their values, so later scores are theirs."""
        arrays = {}
        for name, weight in self.weights.items():
            if torch.equal(weight.cpu(), self.base[name]):
                continue
            tuned, base = weight.detach().cpu().numpy(), self.base[name].numpy()
            if tuned.ndim == 2 and ".layer." in name:
                arrays |= as_packed_steps(name, tuned - base)
                rounded = base + stored_change(name, arrays)
            else:
                rounded = arrays[name] = tuned.astype(np.float16)
            weight.data.copy_(torch.from_numpy(rounded))
        return arrays

    def _states(self, ids: Tensor, mask: Tensor) -> Tensor:
        states, offsets = F.embedding(ids, self._weight(_WORDS)), None
        if self._relative:
            table = self._norm("encoder.LayerNorm", self._weight("encoder.rel_embeddings.weight"))
            offsets = table[self._buckets(ids.shape[1])]
        else:
            states = states + self._weight("embeddings.position_embeddings.weight")[: ids.shape[1]]
            states = states + self._weight("embeddings.token_type_embeddings.weight")[0]
        states = self._norm("embeddings.LayerNorm", states)
        padding = torch.where(mask, 0.0, -1e4)[:, None, None, :]
        for number in range(self.config["num_hidden_layers"]):
            at = f"encoder.layer.{number}"
            attended = self._attend(f"{at}.attention.self", states, padding, offsets)
            attended = self._linear(f"{at}.attention.output.dense", attended)
            states = self._norm(f"{at}.attention.output.LayerNorm", states + attended)
            wide = F.gelu(self._linear(f"{at}.intermediate.dense", states))
            states = states + self._linear(f"{at}.output.dense", wide)
            states = self._norm(f"{at}.output.LayerNorm", states)
        return states

    def _attend(self, at: str, states: Tensor, padding: Tensor, offsets: Tensor | None) -> Tensor:
        def heads(part: str, rows: Tensor) -> Tensor:
            projected = self._linear(f"{at}.{part}{'_proj' if self._relative else ''}", rows)
            return projected.unflatten(-1, (self._heads, -1)).transpose(-2, -3)

        query, key, value = (heads(part, states) for part in ("query", "key", "value"))
        scale = 1 / math.sqrt(query.shape[-1] * (3 if self._relative else 1))
        bias = padding.to(query.dtype)
        if offsets is not None:
            # Row r of `offsets` is for a query that stands r - length places after its key.
            to_position = query @ (heads("key", offsets.flip(0)) * scale).mT
            from_position = key @ (heads("query", offsets) * scale).mT
            length = states.shape[1]
            bias = bias + _skewed(to_position, length - 1) + _skewed(from_position, length).mT
            bias = bias.contiguous()
        attended = F.scaled_dot_product_attention(query, key, value, bias, scale=scale)
        return attended.transpose(1, 2).flatten(2)

    def _buckets(self, length: int) -> Tensor:
        """DeBERTa's table row for each distance from -length: exact nearby, then logarithmic."""
        span = self.config["position_buckets"]
        half, farthest = span // 2, self.config["max_position_embeddings"] - 1
        distance = torch.arange(-length, length, device=DEVICE)
        far = torch.log(distance.abs().clamp(min=half) / half) / math.log(farthest / half)
        far = (torch.ceil(far * (half - 1)).long() + half) * distance.sign()
        return (torch.where(distance.abs() <= half, distance, far) + span).clamp(0, 2 * span - 1)

    def _weight(self, name: str) -> Tensor:
        return self.weights[self._prefix + name if name not in self.weights else name]

    def _linear(self, name: str, rows: Tensor) -> Tensor:
        return F.linear(rows, self._weight(f"{name}.weight"), self._weight(f"{name}.bias"))

    def _norm(self, name: str, rows: Tensor) -> Tensor:
        weight, bias = (self._weight(f"{name}.{part}") for part in ("weight", "bias"))
        if torch.is_autocast_enabled(DEVICE):  # Which would widen every state to float32.
            rows, weight, bias = rows.bfloat16(), weight.bfloat16(), bias.bfloat16()
        with torch.autocast(DEVICE, enabled=False):
            return F.layer_norm(rows, weight.shape, weight, bias, self.config["layer_norm_eps"])


def _skewed(scores: Tensor, first: int) -> Tensor:
    """[..., L, 2L] to [..., L, L], where cell (i, j) is column ``first + j - i`` of row i."""
    length, width = scores.shape[-2:]
    shifted = scores.flatten(-2)[..., first : first + length * (width - 1)]
    return shifted.unflatten(-1, (length, width - 1))[..., :length]
