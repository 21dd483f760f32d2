"""A study's encoder and stance model: opening them, recording them and finding them again."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.cache.store import text_keys
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import BAG_OF_WORDS, load_encoder
from claimscope.encoders.names import absolute_name
from claimscope.encoders.protocol import Encoder, encode_checked
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing, user_cache
from claimscope.matching.stance import Judge, load_judge
from claimscope.matching.stance_model import DEFAULT_NAME
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder

TRACE_FILES = (
    "matches.parquet",
    "traced_claims.parquet",
    "estimates/speakers.csv",
    "estimates/framing.csv",
)
_FITTED = "encoder.safetensors"
_PROBE = "encoder_probe.parquet"
# The user's own encoders, by revision, so that later steps in this process need not name them.
_own_encoders: dict[str, Encoder] = {}


def open_encoder(draft: Draft, spec: Any, fit_texts: Sequence[str]) -> VectorCache:
    """Make ``spec`` the study's encoder. None means the default."""
    encoder = load_encoder(spec, fit_texts)
    record = _describe(encoder, spec, draft, fit_texts)
    if record["source"] == "fitted" or _has_word_weights(record):
        encoder.save(draft.new_file(_FITTED))  # type: ignore[attr-defined]
    if draft.manifest.get("encoder", record)["revision"] != record["revision"]:
        draft.remove(*TRACE_FILES)
        if draft.manifest.pop("trace", None):
            log.warning("The encoder has changed, so the news must be traced again.")
    draft.manifest["encoder"] = record
    return _cached(draft, encoder, record)


def reopen_encoder(study: StudyFolder, spec: Any = None) -> VectorCache:
    """The study's recorded encoder. A ``spec`` says where it is now, and must be the same model."""
    recorded = study.manifest["encoder"]
    if recorded["source"] == "fitted" and spec in (None, recorded["name"]):
        from claimscope.encoders.bag_of_words import BagOfWords

        return _cached(study, BagOfWords.load(study.file(_FITTED)), recorded)
    spec = _locate(recorded, "--encoder") if spec is None else spec
    encoder = load_encoder(spec)
    if _has_word_weights(recorded) and hasattr(encoder, "restore"):
        encoder.restore(study.file(_FITTED))
    record = _describe(encoder, spec, study, ())
    if record["revision"] != recorded["revision"]:
        raise ClaimscopeError(
            f"The claims were found with the encoder {recorded['name']} "
            f"({recorded['revision'][:8]}), and this is {record['name']} "
            f"({record['revision'][:8]}). Use that one, or run `claimscope discover` with this."
        )
    if isinstance(study, Draft):
        study.manifest["encoder"] = record | _precision_of(recorded)
    return _cached(study, encoder, record)


def open_judge(study: StudyFolder, name: Any = None) -> Judge:
    """The named stance model, or the default, with its judgements cached in the study."""
    judge = load_judge(name, study.cache)
    if isinstance(study, Draft):
        model = judge.model
        source = "shipped" if model.name == DEFAULT_NAME else _source(name, model.revision)
        record = {**_identity(model), "source": source, "base": model.base}
        recorded = study.manifest.get("stance_model") or {}
        same = recorded.get("fingerprint") == model.fingerprint
        study.manifest["stance_model"] = record | _precision_of(recorded if same else {})
    return judge


def reopen_judge(study: StudyFolder, name: Any = None) -> Judge:
    """As ``open_judge``, but with no name it is the model that the study last used."""
    recorded = study.manifest.get("stance_model")
    if name is None and recorded and recorded["source"] != "shipped":
        name = _locate(recorded, "--stance-model")
    return open_judge(study, name)


def record_precisions(draft: Draft, encoder: VectorCache, judge: Judge | None) -> None:
    """Note the precisions of the rows that were used, wherever and whenever they were made."""
    of_posts = draft.manifest.get("discover", {}).get("vector_precisions", ())
    used = {"encoder": encoder.store.precisions.union(of_posts)}
    used["stance_model"] = judge.store.precisions if judge else set()
    for model, precisions in used.items():
        if precisions:
            label = "mixed" if len(precisions) > 1 else min(precisions)
            draft.manifest[model].update(precision=label, precisions=sorted(precisions))


def _precision_of(record: dict[str, Any]) -> dict[str, Any]:
    return {key: record[key] for key in ("precision", "precisions") if key in record}


def _cached(study: StudyFolder, encoder: Encoder, record: dict[str, Any]) -> VectorCache:
    # Bags of words are wide, and quicker to count again than to read back.
    folder = None if record["source"] == "fitted" else study.cache / "vectors"
    return VectorCache(folder, encoder, record["fingerprint"])


def _has_word_weights(record: dict[str, Any]) -> bool:
    """Whether the encoder is word vectors with weights that it learned from the study's texts."""
    return bool(record["name"].startswith(("idf-mean:", "idf-sum:")))


def _identity(model: Any) -> dict[str, Any]:
    return {key: getattr(model, key) for key in ("name", "revision", "precision", "fingerprint")}


def _describe(encoder: Any, spec: Any, study: StudyFolder, texts: Sequence[str]) -> dict[str, Any]:
    named = spec is None or isinstance(spec, str | os.PathLike)
    if named and encoder.name not in BAG_OF_WORDS:
        return {**_identity(encoder), "source": _source(spec, encoder.revision)}
    if not named:
        name, source = type(encoder).__name__, "object"
        fingerprint = str(getattr(encoder, "fingerprint", "") or _probe(encoder, study, texts))
        _own_encoders[fingerprint] = encoder
    else:
        name, source, fingerprint = encoder.name, "fitted", encoder.fingerprint
    identity = {"revision": fingerprint, "precision": "float32", "fingerprint": fingerprint}
    return {"name": name, **identity, "source": source}


def _probe(encoder: Encoder, study: StudyFolder, texts: Sequence[str]) -> str:
    """Recognise a user's own encoder by the vectors that it gives for some of the study's texts."""
    recorded = study.manifest.get("encoder", {})
    if recorded.get("source") == "object" and study.has(_PROBE):
        probe = pl.read_parquet(study.file(_PROBE))
        before, now = probe["vector"].to_numpy(), encode_checked(encoder, list(probe["text"]))[0]
        if before.shape == now.shape and np.allclose(before, now, atol=1e-4):
            return str(recorded["fingerprint"])
    if not len(texts) or not isinstance(study, Draft):
        return "unknown"
    chosen = [texts[n] for n in np.argsort(text_keys(texts))[:64].tolist()]
    vectors = encode_checked(encoder, chosen)[0]
    pl.DataFrame({"text": chosen, "vector": vectors}).write_parquet(study.new_file(_PROBE))
    return hashlib.sha256(vectors.tobytes()).hexdigest()[:16]


def _source(spec: Any, revision: str) -> str:
    """Where a model came from. A path is noted on this machine only, as studies are shared."""
    if spec is None or (here := absolute_name(spec)) is None:
        return "hub"
    with suppress(OSError), replacing(_location_note(revision)) as note:
        note.write_bytes(os.fsencode(here))
    return "local"


def _locate(recorded: dict[str, Any], option: str) -> Any:
    name, revision = recorded["name"], recorded["revision"]
    if recorded["source"] == "hub":
        return f"{name}@{revision}"
    if revision in _own_encoders:
        return _own_encoders[revision]
    note = _location_note(revision)
    if note.exists() and (here := absolute_name(os.fsdecode(note.read_bytes()))):
        return here
    how = (
        "Pass it as encoder=" if recorded["source"] == "object" else f"Give its path with {option}"
    )
    raise ClaimscopeError(f"This study uses the model '{name}', which it does not hold. {how}.")


def _location_note(revision: str) -> Path:
    return user_cache() / "models" / f"{revision}.path"
