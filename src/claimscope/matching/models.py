"""A study's encoder and stance model: opening them, recording them and finding them again."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.cache.jobs import fingerprint_of
from claimscope.cache.store import text_keys
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.names import BAG_OF_WORDS, CLAIM_ENCODER, DEFAULT_ENCODER, absolute_name
from claimscope.encoders.protocol import Encoder, NamedModel, encode_checked, is_fitted
from claimscope.errors import ClaimscopeError, option
from claimscope.files import replacing, user_cache
from claimscope.matching.stance import Judge, load_judge
from claimscope.matching.stance_model import DEFAULT_NAME
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import (
    ENCODER_PROBE,
    FITTED_ENCODER,
    FRAMING,
    MATCHES,
    SPEAKERS,
    TRACED_CLAIMS,
    VECTOR_CACHE,
    ModelRecord,
    ModelSource,
)

_TRACE_FILES = (MATCHES, TRACED_CLAIMS, SPEAKERS, FRAMING)
# The user's own encoders, by revision, so that later steps in this process need not name them.
_own_encoders: dict[str, Encoder] = {}


def open_encoder(draft: Draft, spec: Any, fit_texts: Sequence[str]) -> VectorCache:
    """Make ``spec`` the study's encoder. None means the default."""
    if spec is None:
        spec = CLAIM_ENCODER
        # The default of release 0.1.0 stays with its studies, whose claims are vectors of it.
        if (recorded := draft.manifest.get("encoder")) and recorded["name"] == DEFAULT_ENCODER:
            spec = DEFAULT_ENCODER
    encoder = load_encoder(spec, fit_texts)
    record = _describe(encoder, spec, draft, fit_texts)
    if record["source"] != "object" and is_fitted(encoder):
        encoder.save(draft.new_file(FITTED_ENCODER))
    if draft.manifest.get("encoder", record)["revision"] != record["revision"]:
        draft.remove(*_TRACE_FILES)
        if draft.manifest.pop("trace", None):
            log.warning("The encoder has changed, so the news must be traced again.")
    draft.manifest["encoder"] = record
    return _cached(draft, encoder, record)


def reopen_encoder(study: StudyFolder, spec: Any = None) -> VectorCache:
    """The study's recorded encoder. A ``spec`` says where it is now, and must be the same model."""
    recorded = study.manifest["encoder"]
    if recorded["source"] == "fitted" and spec in (None, recorded["name"]):
        from claimscope.encoders.bag_of_words import BagOfWords

        return _cached(study, BagOfWords.load(study.file(FITTED_ENCODER)), recorded)
    spec = locate(recorded, "encoder") if spec is None else spec
    encoder = load_encoder(spec)
    if _has_word_weights(recorded) and is_fitted(encoder):
        encoder.restore(study.file(FITTED_ENCODER))
    record = _describe(encoder, spec, study, ())
    if record["revision"] != recorded["revision"]:
        raise ClaimscopeError(
            f"The claims were found with the encoder {recorded['name']} "
            f"({recorded['revision'][:8]}), and this is {record['name']} "
            f"({record['revision'][:8]}). Use that one, or run `claimscope discover` with this."
        )
    if isinstance(study, Draft):
        study.manifest["encoder"] = _with_precision_of(record, recorded)
    return _cached(study, encoder, record)


def open_judge(study: StudyFolder, name: Any = None) -> Judge:
    """The named stance model, or the default, with its judgements cached in the study."""
    judge = load_judge(name, study.cache)
    if isinstance(study, Draft):
        model = judge.model
        shipped = model.name == DEFAULT_NAME
        record = _identity(model, "shipped" if shipped else _source(name, model.revision))
        record["base"] = model.base
        recorded = study.manifest.get("stance_model")
        if recorded and recorded["fingerprint"] == model.fingerprint:
            record = _with_precision_of(record, recorded)
        study.manifest["stance_model"] = record
    return judge


def reopen_judge(study: StudyFolder, name: Any = None) -> Judge:
    """As ``open_judge``, but with no name it is the model that the study last used."""
    recorded = study.manifest.get("stance_model")
    if name is None and recorded and recorded["source"] != "shipped":
        name = locate(recorded, "stance_model")
    return open_judge(study, name)


def record_precisions(draft: Draft, encoder: VectorCache, judge: Judge | None) -> None:
    """Note the precisions of the rows that were used, wherever and whenever they were made."""
    discovered = draft.manifest.get("discover")
    of_posts = discovered.get("vector_precisions", []) if discovered else []
    _set_precisions(draft.manifest["encoder"], encoder.store.precisions.union(of_posts))
    if judge:
        _set_precisions(draft.manifest["stance_model"], judge.store.precisions)


def _set_precisions(record: ModelRecord, used: set[str]) -> None:
    if used:
        record["precision"] = "mixed" if len(used) > 1 else min(used)
        record["precisions"] = sorted(used)


def _with_precision_of(record: ModelRecord, earlier: ModelRecord) -> ModelRecord:
    record = record | {"precision": earlier["precision"]}
    if "precisions" in earlier:
        record["precisions"] = earlier["precisions"]
    return record


def _cached(study: StudyFolder, encoder: Encoder, record: ModelRecord) -> VectorCache:
    # Bags of words are wide, and quicker to count again than to read back.
    folder = None if record["source"] == "fitted" else study.cache / VECTOR_CACHE
    return VectorCache(folder, encoder, record["fingerprint"])


def _has_word_weights(record: ModelRecord) -> bool:
    """Whether the encoder is word vectors with weights that it learned from the study's texts."""
    return record["name"].startswith(("idf-mean:", "idf-sum:"))


def _identity(model: NamedModel, source: ModelSource) -> ModelRecord:
    return {
        "name": model.name,
        "revision": model.revision,
        "precision": model.precision,
        "fingerprint": model.fingerprint,
        "source": source,
    }


def _describe(encoder: Any, spec: Any, study: StudyFolder, texts: Sequence[str]) -> ModelRecord:
    named = isinstance(spec, str | os.PathLike)
    if named and encoder.name not in BAG_OF_WORDS:
        shipped = spec == CLAIM_ENCODER
        return _identity(encoder, "shipped" if shipped else _source(spec, encoder.revision))
    if named:
        name, fingerprint = encoder.name, encoder.fingerprint
    else:
        name = type(encoder).__name__
        fingerprint = fingerprint_of(encoder) or _probe(encoder, study, texts)
        _own_encoders[fingerprint] = encoder
    return {
        "name": name,
        "revision": fingerprint,
        "precision": "float32",
        "fingerprint": fingerprint,
        "source": "fitted" if named else "object",
    }


def _probe(encoder: Encoder, study: StudyFolder, texts: Sequence[str]) -> str:
    """Recognise a user's own encoder by the vectors that it gives for some of the study's texts."""
    recorded = study.manifest.get("encoder")
    if recorded and recorded["source"] == "object" and study.has(ENCODER_PROBE):
        probe = pl.read_parquet(study.file(ENCODER_PROBE))
        before, now = probe["vector"].to_numpy(), encode_checked(encoder, list(probe["text"]))[0]
        if before.shape == now.shape and np.allclose(before, now, atol=1e-4):
            return recorded["fingerprint"]
    if not len(texts) or not isinstance(study, Draft):
        return "unknown"
    chosen = [texts[n] for n in np.argsort(text_keys(texts))[:64].tolist()]
    vectors = encode_checked(encoder, chosen)[0]
    pl.DataFrame({"text": chosen, "vector": vectors}).write_parquet(study.new_file(ENCODER_PROBE))
    return hashlib.sha256(vectors.tobytes()).hexdigest()[:16]


def _source(spec: Any, revision: str) -> ModelSource:
    """Where a model came from. A path is noted on this machine only, as studies are shared."""
    if spec is None or (here := absolute_name(spec)) is None:
        return "hub"
    with suppress(OSError), replacing(_location_note(revision)) as note:
        note.write_bytes(os.fsencode(here))
    return "local"


def locate(recorded: ModelRecord, keyword: str) -> Any:
    name, revision = recorded["name"], recorded["revision"]
    if recorded["source"] in ("shipped", "fitted"):
        return name
    if recorded["source"] == "hub":
        return f"{name}@{revision}"
    if revision in _own_encoders:
        return _own_encoders[revision]
    note = _location_note(revision)
    if note.exists() and (here := absolute_name(os.fsdecode(note.read_bytes()))):
        return here
    is_object = recorded["source"] == "object"
    how = "Pass it as encoder=" if is_object else f"Give its path with {option(keyword)}"
    raise ClaimscopeError(f"This study uses the model '{name}', which it does not hold. {how}.")


def _location_note(revision: str) -> Path:
    return user_cache() / "models" / f"{revision}.path"
