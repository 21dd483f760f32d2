"""Writes the file that the package ships."""

from pathlib import Path

import numpy as np

from claimscope.nlp.terms.model_files import model_bytes
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.weight_steps import as_steps
from training.syntax.batches import GUM_TYPE, MOST_TOKENS
from training.syntax.network import BASE, REVISION, Encoder, Heads

# The base checkpoint's names for each part of a block.
_BASE_NAMES = {
    "qkv": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attention_out": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}


def save_model(
    base: Checkpoint, encoder: Encoder, heads: Heads, names: dict[str, list[str]], path: Path
) -> None:
    whole = {f"heads.{name}": tensor for name, tensor in heads.state_dict().items()}
    whole["embeddings.position_embeddings.weight"] = encoder.positions
    whole["embeddings.token_type_embeddings.weight"] = encoder.types[:GUM_TYPE]
    whole["embeddings.LayerNorm.weight"], whole["embeddings.LayerNorm.bias"] = encoder.norm
    arrays = {}
    for number, block in enumerate(encoder.blocks):
        for part, base_names in _BASE_NAMES.items():
            weights, biases = (tensor.detach().chunk(len(base_names)) for tensor in block[part])
            for base_name, weight, bias in zip(base_names, weights, biases, strict=True):
                name = f"encoder.layer.{number}.{base_name}"
                whole[f"{name}.bias"] = bias
                if weight.ndim == 1:
                    whole[f"{name}.weight"] = weight
                else:
                    change = weight.numpy() - base.tensor(f"{name}.weight")
                    arrays |= as_steps(f"{name}.weight", change)
    arrays |= {name: tensor.detach().numpy().astype(np.float16) for name, tensor in whole.items()}
    details = {"base": f"{BASE}@{REVISION}", "max_tokens": MOST_TOKENS, "names": names}
    path.write_bytes(model_bytes(arrays, details))
