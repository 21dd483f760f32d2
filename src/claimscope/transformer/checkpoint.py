"""Hugging Face checkpoints of the BERT family, under one set of names."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from claimscope.errors import ClaimscopeError
from claimscope.transformer.hub import ModelFiles, hash_files
from claimscope.transformer.tensors import Floats, as_float32, map_tensors
from claimscope.transformer.weight_steps import stored_change


class UnsupportedModel(ClaimscopeError):
    """The runtime cannot run this model, though PyTorch may."""


class Affine(NamedTuple):
    """A linear layer (``weight`` is [out, in]) or a layer norm (``weight`` is [width])."""

    weight: Floats
    bias: Floats

    def __call__(self, x: Floats) -> Floats:
        out = x @ self.weight.T
        out += self.bias
        return out


_PARTS = "query key value attention_out attention_norm expand contract output_norm"
_BERT_TAIL = "attention.output.dense attention.output.LayerNorm"
_FEED_FORWARD = "intermediate.dense output.dense output.LayerNorm"
_BERT = (
    "encoder.layer",
    f"attention.self.query attention.self.key attention.self.value {_BERT_TAIL} {_FEED_FORWARD}",
)
# Per family: where the layers are, and its names for the parts of a block, in order.
_LAYER_NAMES = {
    "bert": _BERT,
    "roberta": _BERT,
    "xlm-roberta": _BERT,
    "camembert": _BERT,
    "distilbert": (
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
        "ffn.lin1 ffn.lin2 output_layer_norm",
    ),
    "mpnet": (
        "encoder.layer",
        "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
        f"attention.LayerNorm {_FEED_FORWARD}",
    ),
    "deberta-v2": (
        "encoder.layer",
        "attention.self.query_proj attention.self.key_proj attention.self.value_proj "
        f"{_BERT_TAIL} {_FEED_FORWARD}",
    ),
}
# These families number positions from one past the padding token.
_OFFSET_POSITIONS = {"roberta", "xlm-roberta", "camembert", "mpnet"}
_WORDS = "embeddings.word_embeddings.weight"
# BERT's, RoBERTa's and DistilBERT's names for the hidden layer, norm, decoder and its bias.
_WORD_PREDICTORS = (
    (
        "cls.predictions.transform.dense",
        "cls.predictions.transform.LayerNorm",
        "cls.predictions.decoder",
        "cls.predictions.bias",
    ),
    ("lm_head.dense", "lm_head.layer_norm", "lm_head.decoder", "lm_head.bias"),
    ("vocab_transform", "vocab_layer_norm", "vocab_projector", "vocab_projector.bias"),
)
ACTIVATIONS = {"gelu", "gelu_new", "gelu_pytorch_tanh", "relu"}


def adapter_base(adapter: Path) -> ModelFiles:
    """The model that the adapter changes, as its file records it."""
    with safe_open(adapter, "np") as file:
        return ModelFiles("{base}@{base_revision}".format_map(file.metadata()))


def _weight_files(files: ModelFiles) -> list[str]:
    """The safetensors files that a model should have; none if it may have PyTorch's instead."""
    whole = "model.safetensors"
    if not files.find(whole):
        if parts := files.json(f"{whole}.index.json").get("weight_map"):
            return sorted(set(parts.values()))
        if files.revision or any(files.folder.glob("*.bin")):
            return []
    return [whole]


class Checkpoint:
    """A model's configuration and weights, with an optional adapter merged in.

    An adapter holds, for a tensor NAME, NAME itself, its ``weight_steps``, or the low-rank factors
    ``NAME.lora_b`` [out, r] and ``NAME.lora_a`` [r, in], whose product is added.
    ``depth`` keeps only that many blocks, from the first.
    """

    def __init__(self, files: ModelFiles, adapter: Path | None = None, depth: int = 0) -> None:
        self.files = files
        self.config: dict[str, Any] = files.json("config.json")
        self.family: str = self.config.get("model_type", "unknown")
        self.activation: str = self.config.get("hidden_act") or self.config.get("activation", "")
        self._refuse_unsupported()
        self.heads: int = self.config.get("num_attention_heads") or self.config["n_heads"]
        self.depth: int = depth or self.config.get("num_hidden_layers") or self.config["n_layers"]
        self.epsilon: float = self.config.get("layer_norm_eps", 1e-12)
        offset = self.family in _OFFSET_POSITIONS
        self.first_position: int = self.config.get("pad_token_id", 1) + 1 if offset else 0
        self.max_tokens: int = self.config["max_position_embeddings"] - self.first_position
        self._adapter_path = adapter
        self._adapter = map_tensors([adapter] if adapter else [])

    @property
    def identity(self) -> str:
        return self.files.identity + (
            hash_files([self._adapter_path]) if self._adapter_path else ""
        )

    def token_limit(self, stated: int | None = None) -> int:
        """The ``stated`` limit or else the tokenizer's, within what the positions allow."""
        limit = stated or self.files.json("tokenizer_config.json").get("model_max_length")
        return int(min(limit or self.max_tokens, self.max_tokens))

    def has(self, name: str) -> bool:
        return self._stored_name(name) in self._tensors

    def tensor(self, name: str) -> Floats:
        stored = self._stored_name(name)
        if stored not in self._tensors:
            # Not one for PyTorch, which would fill the gap with random numbers.
            raise ClaimscopeError(f"The model '{self.files.name}' has no tensor '{name}'.")
        values = as_float32(self._adapter.get(stored, self._tensors[stored]))
        if f"{stored}.lora_a" in self._adapter:
            up, down = (as_float32(self._adapter[f"{stored}.lora_{part}"]) for part in "ba")
            values = values + up @ down
        if (change := stored_change(stored, self._adapter)) is not None:
            values = values + change
        # Numba compiles again for read-only or unaligned arrays, so vectors are copied.
        return values.copy() if values.ndim == 1 else values

    def affine(self, name: str) -> Affine:
        weight, bias = ("gamma", "beta") if self.has(f"{name}.gamma") else ("weight", "bias")
        return Affine(self.tensor(f"{name}.{weight}"), self.tensor(f"{name}.{bias}"))

    def part(self, block: int, part: str) -> Affine:
        """One of ``_PARTS`` of a block, or "qkv" for its query, key and value joined."""
        if part == "qkv":
            parts = (self.part(block, name) for name in ("query", "key", "value"))
            return Affine(*map(np.concatenate, zip(*parts, strict=True)))
        stem, names = _LAYER_NAMES[self.family]
        return self.affine(f"{stem}.{block}.{names.split()[_PARTS.split().index(part)]}")

    @property
    def width(self) -> int:
        return int(self._words.shape[1])

    def embed(self, ids: list[int], types: list[int]) -> Floats:
        """Word, position and type vectors summed: [tokens, width]."""
        summed = as_float32(self._words[ids])
        if self._positions is not None:
            summed += self._positions[: len(ids)]
        if self._types is not None:
            summed += self._types[np.minimum(types, len(self._types) - 1)]
        return summed

    def classifier(self) -> tuple[Affine, str, Affine]:
        """A sequence classifier's hidden layer, its activation, and its output layer."""
        if self.has("classifier.out_proj.weight"):
            return self.affine("classifier.dense"), "tanh", self.affine("classifier.out_proj")
        if self.family == "distilbert":
            return self.affine("pre_classifier"), "relu", self.affine("classifier")
        activation = self.config.get("pooler_hidden_act", "tanh")
        return self.affine("pooler.dense"), activation, self.affine("classifier")

    def word_predictor(self) -> tuple[Affine, Affine, Affine]:
        """A masked language model's hidden layer, its layer norm, and its layer of word logits."""
        for hidden, norm, decoder, bias in _WORD_PREDICTORS:
            if self.has(f"{hidden}.weight"):
                untied = self.has(f"{decoder}.weight")
                words = self.tensor(f"{decoder}.weight" if untied else _WORDS)
                offsets = self.tensor(bias if self.has(bias) else f"{decoder}.bias")
                return self.affine(hidden), self.affine(norm), Affine(words, offsets)
        raise UnsupportedModel(
            f"The model '{self.files.name}' cannot predict masked words. Name a masked language "
            "model, such as google-bert/bert-base-uncased or FacebookAI/roberta-base."
        )

    @cached_property
    def _words(self) -> NDArray[Any]:
        return self._tensors[self._stored_name(_WORDS)]

    @cached_property
    def _positions(self) -> Floats | None:
        if not self.config.get("position_biased_input", True):
            return None
        return self.tensor("embeddings.position_embeddings.weight")[self.first_position :]

    @cached_property
    def _types(self) -> Floats | None:
        name = "embeddings.token_type_embeddings.weight"
        if not self.has(name):
            return None
        # A tokenizer that gives no types leaves every token of the first.
        given = self.files.json("tokenizer_config.json").get("model_input_names")
        return self.tensor(name)[: 1 if given and "token_type_ids" not in given else None]

    @cached_property
    def _tensors(self) -> dict[str, NDArray[Any]]:
        tensors = map_tensors(map(self.files.require, _weight_files(self.files)))
        if not any(name.endswith(_WORDS) for name in tensors):
            raise UnsupportedModel(f"The model '{self.files.name}' has no safetensors weights.")
        return tensors

    @cached_property
    def _prefix(self) -> str:
        return next(name for name in self._tensors if name.endswith(_WORDS)).removesuffix(_WORDS)

    def _stored_name(self, name: str) -> str:
        return self._prefix + name if self._prefix + name in self._tensors else name

    def _refuse_unsupported(self) -> None:
        config = self.config
        supported = (
            self.family in _LAYER_NAMES
            and self.activation in ACTIVATIONS
            and config.get("position_embedding_type") in (None, "absolute")
            and not config.get("is_decoder")
            and not config.get("auto_map")
            and not config.get("quantization_config")
        )
        if self.family == "deberta-v2":
            supported = supported and (
                config.get("relative_attention", False)
                and config.get("share_att_key", False)
                and all(term in config.get("pos_att_type", "") for term in ("c2p", "p2c"))
                and config.get("norm_rel_ebd") == "layer_norm"
                and config.get("position_buckets", 0) > 0
                and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
                and not config.get("conv_kernel_size")
            )
        if not supported:
            raise UnsupportedModel(
                f"The model '{self.files.name}' has an architecture ({self.family}) that the "
                "built-in runtime does not run."
            )
