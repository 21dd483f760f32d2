"""An entailment model on the runtime, with the adapter and calibration that it may have."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from claimscope.errors import ClaimscopeError
from claimscope.matching.pair_text import as_read, claim_as_read
from claimscope.transformer.checkpoint import Affine, Checkpoint, adapter_base
from claimscope.transformer.classifier_head import ClassifierHead
from claimscope.transformer.devices import cached_models
from claimscope.transformer.hub import ModelFiles, hash_files
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats, as_float32, map_tensors
from claimscope.transformer.tokenizer import ModelTokenizer

DEFAULT_NAME = "claimscope-stance"
_SHIPPED = Path(__file__).parent / "weights" / "stance.safetensors"
_ADAPTER_FORMAT = "3"
# Room for any two-sentence window and a claim; attention's cost grows with the square.
_MAX_TOKENS = 320
# How a label starts, for agree, disagree and neither.
_LABELS = (
    ("entail", "agree", "support"),
    ("contradict", "disagree", "refute"),
    ("neutral", "neither", "notenough", "nei"),
)


class StanceModel:
    """``calibration`` maps the logits to the three stances."""

    def __init__(self, base: ModelFiles, adapter: Path | None, languages: Sequence[str]) -> None:
        self._arguments = base, adapter, languages
        checkpoint = Checkpoint(base, adapter)
        added = map_tensors([adapter] if adapter else [])
        self.calibration = _calibration(checkpoint, added)
        self.reads_headlines = adapter is not None
        head = ClassifierHead(checkpoint)
        tokenizer = ModelTokenizer(base, min(checkpoint.token_limit(), _MAX_TOKENS))
        self._runtime = Runtime(checkpoint, tokenizer, head)
        self.fingerprint = self._runtime.fingerprint
        self.languages = frozenset(languages)
        self.base = f"{base.name}@{base.revision}" if adapter else None
        self.name = DEFAULT_NAME if adapter == _SHIPPED else adapter.name if adapter else base.name
        self.revision = hash_files([adapter]) if adapter else base.identity

    @property
    def precision(self) -> str:
        return self._runtime.precision

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker builds the model again, for its own processor."""
        return type(self), self._arguments

    def logits(self, claims: Sequence[str], texts: Sequence[str]) -> Floats:
        if self.base:
            claims, texts = list(map(claim_as_read, claims)), list(map(as_read, texts))
        return self._runtime.run(list(zip(texts, claims, strict=True)))[0]


def load_stance_model(name: str | os.PathLike[str] | None) -> StanceModel:
    """The shipped model, another adapter file, or an entailment model's hub name or folder."""
    if name is None or name == DEFAULT_NAME:
        name = _SHIPPED
    if not os.fspath(name).endswith(".safetensors"):
        return _load(ModelFiles(name), None, None, None)
    try:
        with safe_open(name, "np") as file:
            about = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise ClaimscopeError(f"Could not read the stance adapter {name}: {error}") from error
    if about.get("format_version") != _ADAPTER_FORMAT:
        raise ClaimscopeError(
            f"{name} is not a stance adapter of format {_ADAPTER_FORMAT}. For a whole model, "
            "give its folder; for a newer adapter, upgrade claimscope."
        )
    adapter = Path(name)
    return _load(adapter_base(adapter), adapter, about["languages"], hash_files([adapter]))


@cached_models(1)
def _load(
    base: ModelFiles, adapter: Path | None, languages: str | None, _adapter_hash: str | None
) -> StanceModel:
    return StanceModel(base, adapter, languages.split(",") if languages else _card_languages(base))


def _card_languages(files: ModelFiles) -> list[str]:
    """The languages on the model's card; English where it names none."""
    from huggingface_hub import metadata_load

    card = files.find("README.md")
    stated = (metadata_load(card) or {}).get("language") if card else None
    named = [stated] if isinstance(stated, str) else stated or ["en"]
    # YAML reads Norwegian's code, no, as false.
    return [code or "no" for code in named]


def _calibration(checkpoint: Checkpoint, adapter: dict[str, Floats]) -> Affine:
    if "calibration.weight" in adapter:
        return Affine(*(as_float32(adapter[f"calibration.{part}"]) for part in Affine._fields))
    labels = {
        int(number): "".join(filter(str.isalpha, label.lower()))
        for number, label in checkpoint.config.get("id2label", {}).items()
    }
    picks = [[labels[n].startswith(starts) for n in sorted(labels)] for starts in _LABELS]
    if len(labels) != 3 or any(sum(row) != 1 for row in picks):
        raise ClaimscopeError(
            f"'{checkpoint.files.name}' cannot tell agreement from denial: it needs the labels "
            f"entailment, contradiction and neutral, and has {list(labels.values())}."
        )
    return Affine(np.array(picks, np.float32), np.zeros(3, np.float32))
