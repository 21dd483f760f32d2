"""Other architectures, through sentence-transformers."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.encoders.protocol import Vectors
from claimscope.errors import ClaimscopeError, import_extra
from claimscope.transformer.devices import (
    FLOAT32,
    TRIAL_TEXTS,
    WrongResults,
    finite,
    float32_only,
    giving_way,
    half_precision,
    torch_device,
)
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import calibration_texts
from claimscope.transformer.tensors import unit_rows

_LEAST_COSINE = 0.999  # Between a text's vectors on two devices, or in two precisions.
_FEWEST_TOKENS = 10
_TOKENIZED_TOGETHER = 4096


def load_sentence_transformer(files: ModelFiles, purpose: str, device: str) -> Any:
    """The model in float32: on ``device`` if it works there, and else on the processor."""
    model = _load(files, purpose)
    if device == "cpu":
        return model
    few = calibration_texts()[:TRIAL_TEXTS]
    expected = _vectors(model.encode, few)
    with giving_way(device):
        if not _agree(expected, _vectors(model.to(device).encode, few)):
            raise WrongResults
        return model
    return _load(files, purpose)


def _load(files: ModelFiles, purpose: str) -> Any:
    library = import_extra("sentence_transformers", "torch", purpose)
    source = files.name if files.revision else str(files.folder)
    load = partial(library.SentenceTransformer, source, revision=files.revision, device="cpu")
    files.fetch_settings()
    try:
        try:
            # Left to itself the library asks the hub about every file, even when all are cached.
            model = load(local_files_only=True)
        except OSError, ValueError:
            model = load()
    except (OSError, ValueError, TypeError, KeyError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise ClaimscopeError(f"Could not load the model '{files.name}': {reason}") from error
    # Without its files a tokenizer is made of its special tokens alone, and all texts look alike.
    if getattr(getattr(model, "tokenizer", None), "vocab_size", _FEWEST_TOKENS) < _FEWEST_TOKENS:
        raise ClaimscopeError(f"The model '{files.name}' lacks its tokenizer's vocabulary file.")
    return model.float()


def default_prompt(model: Any) -> str:
    return str(model.prompts.get(model.default_prompt_name) or "")


def token_counts(model: Any, texts: Sequence[str]) -> list[int]:
    """Each text's length, counted no further than one past the model's limit."""
    prompt, counts = default_prompt(model), []
    for start in range(0, len(texts), _TOKENIZED_TOGETHER):
        some = [prompt + text for text in texts[start : start + _TOKENIZED_TOGETHER]]
        tokens = model.tokenizer(some, truncation=True, max_length=model.max_seq_length + 1)
        counts += [len(ids) for ids in tokens["input_ids"]]
    return counts


def _vectors(encode: Any, texts: Sequence[str]) -> Vectors:
    return unit_rows(encode(list(texts), show_progress_bar=False))


def _agree(expected: Vectors, found: Vectors) -> bool:
    return bool((expected * found).sum(axis=1).min() >= _LEAST_COSINE)


def _fingerprint(files: ModelFiles, model: Any) -> str:
    """The model's files, and what the library has made of them."""
    modules = [(type(part).__name__, getattr(part, "pooling_mode", None)) for part in model]
    prompts = sorted(pair for pair in model.prompts.items() if pair[1]), model.default_prompt_name
    settings = repr((files.identity, modules, prompts, model.max_seq_length, model.truncate_dim))
    return hashlib.sha256(settings.encode()).hexdigest()[:16]


class TorchEncoder:
    def __init__(self, files: ModelFiles, why: str) -> None:
        self._arguments = files, why
        self.name, self.revision = files.name, files.identity
        self._load = partial(load_sentence_transformer, files, f"{why} Running it")
        device = torch_device()
        self._model, self.precision = self._load(device or "cpu"), FLOAT32
        self.fingerprint = _fingerprint(files, self._model)
        self._device = device if device and device.startswith(self._model.device.type) else None
        if self._device and not float32_only():
            self._try_half_precision(self._device)

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker builds the model again, for its own device."""
        return type(self), self._arguments

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self._run("encode", texts)

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        model, cut = self._model, np.zeros(len(texts), bool)
        if callable(getattr(model, "tokenizer", None)):  # Static word vectors have no limit.
            cut = np.greater(token_counts(model, texts), model.max_seq_length)
        return self.encode(texts), cut

    def encode_query(self, texts: Sequence[str]) -> Vectors:
        return self._run("encode_query", texts)

    def _run(self, method: str, texts: Sequence[str]) -> Vectors:
        if self._device:
            with giving_way(self._device):
                return finite(_vectors(getattr(self._model, method), texts))
            self._use_processor()
        return _vectors(getattr(self._model, method), texts)

    def _try_half_precision(self, device: str) -> None:
        checking = calibration_texts()[1::3]
        with giving_way(device):
            exact = _vectors(self._model.encode, checking)
            if _agree(exact, _vectors(self._model.half().encode, checking)):
                self.precision = half_precision(device)
            else:
                self._model = self._load(device)
            return
        self._use_processor()

    def _use_processor(self) -> None:
        self._model, self._device, self.precision = self._load("cpu"), None, FLOAT32
