"""Sentence vectors, following a model's sentence-transformers configuration."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from claimscope.transformer.checkpoint import Affine, Checkpoint, UnsupportedModel
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.rowwise import activate
from claimscope.transformer.tensors import Floats, as_float32, map_tensors, unit_rows
from claimscope.transformer.tokenizer import ModelTokenizer

_POOLS: dict[str, Callable[[Floats], Floats]] = {
    "cls": lambda states: states[0],
    "max": lambda states: states.max(axis=0),
    "mean": lambda states: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states: np.average(states, 0, np.arange(1, len(states) + 1)),
    "lasttoken": lambda states: states[-1],
}
# Older configurations have a flag per mode, and join the modes in this order.
_FLAGS = [
    "cls_token",
    "max_tokens",
    "mean_tokens",
    "mean_sqrt_len_tokens",
    "weightedmean_tokens",
    "lasttoken",
]
_DENSE_ACTIVATIONS = {"Tanh": "tanh", "ReLU": "relu", "GELU": "gelu", "Identity": None}
# Of a model's text settings, these are followed or change no result.
_FOLLOWED = ("max_seq_length", "do_lower_case", "unpad_inputs")
_USUAL = {  # Any other must be empty, or as here.
    "transformer_task": "feature-extraction",
    "modality_config": {"text": {"method": "forward", "method_output_name": "last_hidden_state"}},
    "module_output_name": "token_embeddings",
}


def sentence_tokenizer(checkpoint: Checkpoint) -> ModelTokenizer:
    files = checkpoint.files
    settings = files.text_settings()
    for name, value in settings.items():
        if value and name not in _FOLLOWED and value != _USUAL.get(name):
            raise UnsupportedModel(f"The model '{files.name}' has the setting {name}.")
    limit = checkpoint.token_limit(settings.get("max_seq_length"))
    return ModelTokenizer(files, limit, settings.get("do_lower_case", False))


class SentenceHead:
    """Pooling, then any dense layers. A plain checkpoint gets the mean of its tokens."""

    first_token_only = False
    prompt = query_prompt = ""
    _width: int | None = None

    def __init__(self, files: ModelFiles) -> None:
        self._files = files
        self._modes = ["mean"]
        self._steps: list[Callable[[Floats], Floats] | Affine] = []
        self._pools_prompt = True
        for module in files.json("modules.json"):
            self._add(module["type"], module["path"])
        settings = files.json("config_sentence_transformers.json")
        prompts = settings.get("prompts") or {}
        self.prompt = prompts.get(settings.get("default_prompt_name")) or ""
        self.query_prompt = prompts.get("query") or ""
        self._width = settings.get("truncate_dim")
        if self._width:
            self._steps.append(lambda rows: rows[:, : self._width])
        if not self._pools_prompt and self.query_prompt + self.prompt:
            raise self._unsupported("pooling that leaves out the prompt")

    def unusual_settings(self, tokenizer: ModelTokenizer) -> str:
        """For the fingerprint. The default model's add nothing, as studies and caches hold its."""
        dense = sum(isinstance(step, Affine) for step in self._steps)
        prompts = self.prompt, self.query_prompt
        found = self._modes, dense, self._width, prompts, tokenizer.max_tokens, tokenizer.lower_case
        return "" if found == (["mean"], 0, None, ("", ""), 256, False) else json.dumps(found)

    def pool(self, states: Floats) -> Floats:
        return np.concatenate([_POOLS[mode](states) for mode in self._modes])

    def finish(self, rows: Floats) -> Floats:
        for step in self._steps:
            rows = step(rows)
        return unit_rows(rows)

    def sample_inputs(self, texts: list[str]) -> list[str]:
        return [self.prompt + text for text in texts]

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        # The promise is a mean of 0.999 and a least of 0.99 on any text, so a sample gets a margin.
        cosines = (exact * quantized).sum(axis=1)
        return bool(cosines.mean() >= 0.9991 and cosines.min() >= 0.996)

    def _add(self, class_path: str, folder: str) -> None:
        kind = (
            class_path.rpartition(".")[2] if class_path.startswith("sentence_transformers.") else ""
        )
        if kind == "Pooling" and not self._steps:  # An earlier step would act on each token.
            self._read_pooling(folder)
        elif kind == "Dense":
            self._read_dense(folder)
        elif kind == "Normalize":
            self._steps.append(unit_rows)
        elif kind != "Dropout" and (kind, folder) != ("Transformer", ""):
            raise self._unsupported(f"the module {class_path}")

    def _read_pooling(self, folder: str) -> None:
        config = self._module_config(folder)
        flagged = zip(_POOLS, _FLAGS, strict=True)
        modes = config.get("pooling_mode") or [
            m for m, f in flagged if config.get(f"pooling_mode_{f}")
        ]
        self._modes = [modes] if isinstance(modes, str) else modes or ["mean"]
        self._pools_prompt = config.get("include_prompt", True)
        if not set(self._modes) <= set(_POOLS):
            raise self._unsupported(f"the pooling {modes}")

    def _read_dense(self, folder: str) -> None:
        config = self._module_config(folder)
        path = self._files.find(f"{folder}/model.safetensors")
        activation = config.get("activation_function", "Tanh").rpartition(".")[2]
        if (
            path is None
            or activation not in _DENSE_ACTIVATIONS
            or config.get("use_residual")
            or {config.get(f"module_{end}_name") for end in ("input", "output")}
            - {None, "sentence_embedding"}
        ):
            raise self._unsupported(f"an unusual dense layer in {folder}")
        tensors = {name: as_float32(values) for name, values in map_tensors([path]).items()}
        weight = tensors["linear.weight"]
        self._steps.append(Affine(weight, tensors.get("linear.bias", np.zeros_like(weight[:, 0]))))
        if name := _DENSE_ACTIVATIONS[activation]:
            self._steps.append(partial(activate, name=name))

    def _module_config(self, folder: str) -> Any:
        self._files.require(f"{folder}/config.json")
        return self._files.json(f"{folder}/config.json")

    def _unsupported(self, what: str) -> UnsupportedModel:
        return UnsupportedModel(f"The model '{self._files.name}' has {what}.")
