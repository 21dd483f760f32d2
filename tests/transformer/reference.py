"""A small random BERT on disk, and the same model in plain float64 NumPy."""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from scipy.special import erf, softmax

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase, *".,!?"]
VOCABULARY += [f"##{letter}" for letter in string.ascii_lowercase]


def write_bert(folder, seed=0, width=64, heads=4, depth=2, max_tokens=48):
    """Returns the weights by name."""
    random = np.random.default_rng(seed)
    shapes = {
        "embeddings.word_embeddings": (len(VOCABULARY), width),
        "embeddings.position_embeddings": (max_tokens, width),
        "embeddings.token_type_embeddings": (2, width),
        "embeddings.LayerNorm": (width,),
    }
    for layer in range(depth):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"encoder.layer.{layer}.attention.{name}"] = (width, width)
        shapes[f"encoder.layer.{layer}.intermediate.dense"] = (2 * width, width)
        shapes[f"encoder.layer.{layer}.output.dense"] = (width, 2 * width)
        for name in ("attention.output", "output"):
            shapes[f"encoder.layer.{layer}.{name}.LayerNorm"] = (width,)
    weights = {}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.12, shape).astype("f")
        weights[f"{name}.bias"] = random.normal(0, 0.05, shape[0]).astype("f")
    config = {
        "model_type": "bert",
        "hidden_act": "gelu",
        "num_attention_heads": heads,
        "num_hidden_layers": depth,
        "max_position_embeddings": max_tokens,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    save_file(weights, folder / "model.safetensors")
    return weights


def bert_states(weights, ids, heads=4, depth=2):
    def linear(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][ids].astype(float)
    x += weights["embeddings.position_embeddings.weight"][: len(ids)]
    x = norm(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(depth)):
        q, k, v = (
            linear(x, f"{layer}.attention.self.{name}").reshape(len(ids), heads, -1)
            for name in ("query", "key", "value")
        )
        shares = softmax(np.einsum("ihd,jhd->hij", q, k) / np.sqrt(q.shape[2]), axis=2)
        mixed = np.einsum("hij,jhd->ihd", shares, v).reshape(x.shape)
        x = norm(x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        wide = linear(x, f"{layer}.intermediate.dense")
        wide = wide * (1 + erf(wide / np.sqrt(2))) / 2
        x = norm(x + linear(wide, f"{layer}.output.dense"), f"{layer}.output")
    return x
