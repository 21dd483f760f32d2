"""Fitting the matcher to a corpus. The fit stays with the study."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import directions, snap
from claimscope.matching.chatter import doubted_below, score, shipped_filter
from claimscope.matching.languages import MULTILINGUAL_STANCE_MODEL
from claimscope.matching.matcher import Matcher
from claimscope.matching.options import CUTOFF
from claimscope.matching.prediction import Budget, fit_predictors, long_shortlists
from claimscope.matching.shortlist import (
    DEFAULT_BLEND,
    MULTILINGUAL_BLEND,
    OTHER_BLEND,
    Blend,
    Predictor,
    Prior,
    Shortlist,
    fit_shortlists,
)
from claimscope.matching.stance import Judge
from claimscope.matching.texts import Texts
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import CorpusName, matcher_fit
from claimscope.threads import one_blas_thread

_SAMPLED_KEYS = 256
_STILL_THERE = 0.9
_MOST_GROWTH = 10
_PRIORS = ("prior", "denial")
_PREDICTOR = pl.Struct(
    {"direction": pl.List(pl.Float32)}
    | dict.fromkeys(["scale", "offset", "doubt"], pl.Float64)
    | dict.fromkeys(["predicted", "read"], pl.List(pl.Float64))
)
_FIT_TYPES = pl.Schema(
    {
        "fit": pl.String(),
        "direction": pl.List(pl.Float32),
        "floor": pl.Float64(),
        "prior": pl.List(pl.Float32),
        "prior_scale": pl.Float64(),
        "prior_offset": pl.Float64(),
        "denial": pl.List(pl.Float32),
        "denial_scale": pl.Float64(),
        "denial_offset": pl.Float64(),
        "predictors": pl.List(_PREDICTOR),
        "doubted_below": pl.Float64(),
        "texts": pl.Int64(),
        "sample": pl.List(pl.UInt64),
    }
)


def fitted_matcher(
    study: StudyFolder,
    name: CorpusName,
    corpus: Texts,
    statements: Sequence[str],
    vectors: Vectors,
    judge: Judge,
    cutoff: float = CUTOFF,
    before_fitting: Callable[[list[str]], object] = lambda _: None,
) -> Matcher:
    """The matcher for one of the study's corpora. A draft stores what is fitted.

    A claim keeps its stored fit while the texts that it was fitted on are still there, so that a
    new month leaves old verdicts alone. ``before_fitting`` gets the other statements, if any.
    """
    keys = corpus.background.keys
    blend = _blend(study, judge)
    chatter_filter = shipped_filter() if name == "posts" and blend is DEFAULT_BLEND else None
    models = f"{corpus.encoder.fingerprint} {judge.model.fingerprint} {tuple(blend)}"
    names = [_digest(models, *claim) for claim in zip(statements, snap(vectors), strict=True)]
    file = matcher_fit(name)
    whole = study.has_whole(file) and study.scan(file).collect_schema() == _FIT_TYPES
    stored = study.scan(file).collect().to_dicts() if whole else []
    lowest = set(keys[: _SAMPLED_KEYS * _MOST_GROWTH * 2].tolist())
    fits = {
        fit["fit"]: fit
        for fit in stored
        if len(lowest.intersection(fit["sample"])) / len(fit["sample"]) >= _STILL_THERE
        and len(keys) <= _MOST_GROWTH * fit["texts"]
    }
    if new := [number for number, fit in enumerate(names) if fit not in fits]:
        worded = [statements[n] for n in new]
        before_fitting(worded)
        fitted = fit_shortlists(corpus, judge, worded, snap(vectors[new]), blend)
        if chatter_filter is not None:
            below = _doubted_below(corpus, chatter_filter)
            fitted = [each._replace(doubted_below=below) for each in fitted]
        reading = Matcher(worded, vectors[new], fitted, judge, chatter_filter=chatter_filter)
        fitted = _with_predictors(reading, corpus, Budget.of(name, len(keys)))
        about = {"texts": len(keys), "sample": keys[:_SAMPLED_KEYS].tolist()}
        for number, shortlist in zip(new, fitted, strict=True):
            fits[names[number]] = {"fit": names[number], **_as_row(shortlist), **about}
    rows = [fits[fit] for fit in names]
    if isinstance(study, Draft):
        pl.DataFrame(rows, _FIT_TYPES).write_parquet(study.new_file(file))
    return Matcher(statements, vectors, list(map(_from_row, rows)), judge, cutoff, chatter_filter)


def _doubted_below(corpus: Texts, chatter_filter: Vectors) -> float:
    background = corpus.background
    sample = corpus.at(np.sort(background.distinct[: len(background.vectors)]))
    vectors = directions(sample.vectors()[0])
    return doubted_below(score(sample.texts(np.arange(len(vectors))), vectors, chatter_filter)[0])


def _with_predictors(reading: Matcher, corpus: Texts, budget: Budget) -> list[Shortlist]:
    """The shortlists of a matcher that reads them whole, with predictors for the long ones."""
    shortlists = list(reading.shortlists)
    for sample in long_shortlists(corpus, reading.shortlisted, budget):
        ascending, text = np.unique(sample["position"], return_inverse=True)
        batch, claims = corpus.at(ascending), sample["claim"].to_numpy(writable=True)
        vectors = batch.vectors()[0]
        odds, chatter = reading.log_odds(batch, vectors, text, claims)
        for claim, part in sample.select("claim", "part").unique().rows():
            rows, own = (claims == claim) & ~np.isnan(odds[:, 0]), shortlists[claim]
            if rows.sum() >= budget.sampled / 2:  # Else the judge knows too few of the languages.
                known = vectors[text[rows]], odds[rows], chatter[rows, 0]
                priors = list(filter(None, [own.prior, own.denial]))
                with one_blas_thread():
                    predictors = fit_predictors(*known, priors, part)
                shortlists[claim] = own._replace(predictors=predictors)
    return shortlists


def _blend(study: StudyFolder, judge: Judge) -> Blend:
    if judge.model.name == MULTILINGUAL_STANCE_MODEL:
        return MULTILINGUAL_BLEND
    encoder = study.manifest.get("encoder")
    return DEFAULT_BLEND if encoder and encoder["name"] == CLAIM_ENCODER else OTHER_BLEND


def _as_row(shortlist: Shortlist) -> dict[str, Any]:
    row = {"direction": shortlist.direction.tolist(), "floor": shortlist.floor}
    for name in _PRIORS:
        direction, scale, offset = getattr(shortlist, name)
        row |= {name: direction.tolist(), f"{name}_scale": scale, f"{name}_offset": offset}
    predictors = [
        dict(zip(_PREDICTOR.to_schema(), (odds.direction.tolist(), *odds[1:], *rest), strict=True))
        for odds, *rest in shortlist.predictors
    ]
    return row | {"predictors": predictors, "doubted_below": shortlist.doubted_below}


def _from_row(row: dict[str, Any]) -> Shortlist:
    prior, denial = (
        Prior(np.array(row[name], np.float32), row[f"{name}_scale"], row[f"{name}_offset"])
        for name in _PRIORS
    )
    predictors = [
        Predictor(Prior(np.array(direction, np.float32), scale, offset), *rest)
        for direction, scale, offset, *rest in map(dict.values, row["predictors"])
    ]
    direction = np.array(row["direction"], np.float32)
    return Shortlist(direction, row["floor"], prior, denial, predictors, row["doubted_below"])


def _digest(models: str, statement: str, vector: Vectors) -> str:
    return hashlib.sha256(json.dumps([models, statement]).encode() + vector.tobytes()).hexdigest()
