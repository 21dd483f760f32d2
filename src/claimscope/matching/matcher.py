"""The one matcher, for posts and news: shortlist, read, decide. Its fit stays with the study."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.cache.store import Keys, Positions
from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Numbers, snap
from claimscope.matching.chatter import against_claims, shipped_filter
from claimscope.matching.languages import MULTILINGUAL_STANCE_MODEL
from claimscope.matching.options import CUTOFF
from claimscope.matching.prediction import Budget, fit_predictors, long_shortlists, settle
from claimscope.matching.retrieval import pair_products, retrieve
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
from claimscope.matching.stance import (
    STANCE_COLUMNS,
    Judge,
    from_log_odds,
    stance_table,
    with_priors,
)
from claimscope.matching.texts import TextBatch, Texts
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import CorpusName, matcher_fit
from claimscope.threads import one_blas_thread
from claimscope.transformer.tensors import Floats

_SAMPLED_KEYS = 256
_STILL_THERE = 0.9
_MOST_GROWTH = 10
_UNRELATED = 0.02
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
        "texts": pl.Int64(),
        "sample": pl.List(pl.UInt64),
    }
)


@dataclass(frozen=True)
class Matcher:
    """Given this, a text's verdict depends on no other document."""

    statements: Sequence[str]
    vectors: Vectors  # The claims' own, for ``similarity``.
    shortlists: Sequence[Shortlist]
    judge: Judge | None
    cutoff: float = CUTOFF
    chatter_filter: Vectors | None = None

    def match(self, batch: TextBatch, vectors: Vectors) -> pl.DataFrame:
        """The shortlisted rows of ``batch.passages``, whose vectors these are, once for each claim.

        Adds their position as ``text``, that of a ``claim``, and the columns of ``verdicts``.
        """
        text, claim = self.shortlisted(batch, vectors)
        found = batch.passages[text].with_columns(text=text, claim=claim)
        found = found.hstack(self.verdicts(batch, vectors, text, claim))
        if not any(shortlist.prior for shortlist in self.shortlists):
            return found
        # A learned shortlist always holds a claim's best texts, however unrelated those are.
        relevance = pl.col("agreement") + pl.col("disagreement")
        return found.filter((relevance >= min(_UNRELATED, self.cutoff)).fill_null(True))

    def shortlisted(self, batch: TextBatch, vectors: Vectors) -> tuple[Positions, Positions]:
        return retrieve(batch.passages, vectors, *self._gates)

    def verdicts(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> pl.DataFrame:
        """``similarity`` and ``STANCE_COLUMNS``, which are empty without a judge, for any pairs."""
        similarity = pl.Series("similarity", pair_products(vectors, self.vectors, text, claim))
        if self.judge is None:
            empty = (pl.lit(None, kind).alias(name) for name, kind in STANCE_COLUMNS.items())
            return similarity.to_frame().with_columns(empty)
        if any(shortlist.prior for shortlist in self.shortlists):
            read = from_log_odds(np.add(*self.log_odds(batch, vectors, text, claim)))
        else:
            read = self._read(batch, text, claim)
        listed = self.is_listed(vectors, text, claim)
        table = stance_table(read, self.cutoff).insert_column(0, similarity)
        unlisted = pl.lit(pl.Series(~listed)) & pl.col("stance").is_not_null()
        return table.with_columns(
            stance=pl.when(unlisted).then(pl.lit("neither")).otherwise("stance")
        )

    def log_odds(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> tuple[Numbers, Numbers]:
        """Two terms: each side's, as read or predicted, and one against both if it is chatter."""
        odds, chatter, doubtful = self._predictions(batch, vectors, text, claim)
        text, claim = text[doubtful], claim[doubtful]
        denials = _log_odds([each.denial for each in self.shortlists], vectors, text, claim)
        read = self._read(batch, text, claim)
        odds[doubtful] = with_priors(read, self.priors(vectors, text, claim), denials)
        return odds, chatter

    def _predictions(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> tuple[Numbers, Numbers, NDArray[np.bool_]]:
        """The terms of ``log_odds`` before any reading, and which pairs are left to the judge."""
        odds, chatter = np.zeros((len(text), 2)), np.zeros((len(text), 1))
        if self.chatter_filter is not None:
            distinct, back = np.unique(text, return_inverse=True)
            each = against_claims(batch.texts(distinct), vectors[distinct], self.chatter_filter)
            chatter = each[back, None]
        doubtful = np.array([not each.predictors for each in self.shortlists])[claim]
        if self.judge is None or doubtful.all():
            return odds, chatter, doubtful
        pairs = np.flatnonzero(~doubtful)
        texts = pl.Series(batch.texts(text[pairs]))
        for number in np.unique(claim[pairs]):
            rows = pairs[own := claim[pairs] == number]
            predictors, only = self.shortlists[number].predictors, np.zeros_like(rows)
            sides = [_log_odds([each.odds], vectors, text[rows], only) for each in predictors]
            predicted = np.column_stack(sides) + chatter[rows]
            settled, doubtful[rows] = settle(predictors, predicted, texts.filter(own).to_list())
            odds[rows] = settled - chatter[rows]
        doubtful[pairs] |= ~self.judge.can_read(texts.to_list())
        return odds, chatter, doubtful

    def to_read(self, batch: TextBatch, vectors: Vectors) -> tuple[Positions, Positions]:
        """The shortlisted pairs that are left to the judge."""
        text, claim = self.shortlisted(batch, vectors)
        doubtful = self._predictions(batch, vectors, text, claim)[2]
        return text[doubtful], claim[doubtful]

    def _read(self, batch: TextBatch, text: Positions, claim: Positions) -> Floats:
        assert self.judge
        statements = [self.statements[number] for number in claim.tolist()]
        return self.judge.read(statements, batch.texts(text), batch.headlines(text))

    def is_listed(self, vectors: Vectors, text: Positions, claim: Positions) -> NDArray[np.bool_]:
        directions, floors = self._gates
        return pair_products(vectors, directions, text, claim) >= floors[claim]

    def priors(self, vectors: Vectors, text: Positions, claim: Positions) -> NDArray[np.float64]:
        """The pairs' prior log odds of agreeing. Only learned shortlists have any."""
        return _log_odds([each.prior for each in self.shortlists], vectors, text, claim)

    @cached_property
    def _gates(self) -> tuple[Vectors, NDArray[np.float64]]:
        directions, floors, *_ = zip(*self.shortlists, strict=True)
        return np.array(directions), np.array(floors)


def _log_odds(
    priors: list[Prior | None], vectors: Vectors, text: Positions, claim: Positions
) -> NDArray[np.float64]:
    directions, scales, offsets = map(np.array, zip(*filter(None, priors), strict=True))
    products = pair_products(vectors, directions, text, claim)
    return np.asarray(scales[claim] * products + offsets[claim])


def cosine_matcher(
    statements: Sequence[str],
    vectors: Vectors,
    threshold: float,
    judge: Judge | None,
    cutoff: float = CUTOFF,
) -> Matcher:
    """A matcher that learns nothing: it shortlists the texts from a cosine of ``threshold``."""
    shortlists = [Shortlist(vector, threshold) for vector in vectors]
    return Matcher(statements, vectors, shortlists, judge, cutoff)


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
    fits = {fit["fit"]: fit for fit in stored if fit["fit"] in names and _still_holds(fit, keys)}
    if new := [number for number, fit in enumerate(names) if fit not in fits]:
        worded = [statements[n] for n in new]
        before_fitting(worded)
        fitted = fit_shortlists(corpus, judge, worded, snap(vectors[new]), blend)
        reading = Matcher(worded, vectors[new], fitted, judge, chatter_filter=chatter_filter)
        fitted = _with_predictors(reading, corpus, Budget.of(name, len(keys)))
        about = {"texts": len(keys), "sample": keys[:_SAMPLED_KEYS].tolist()}
        for number, shortlist in zip(new, fitted, strict=True):
            fits[names[number]] = {"fit": names[number], **_as_row(shortlist), **about}
    rows = [fits[fit] for fit in names]
    if isinstance(study, Draft):
        pl.DataFrame(rows, _FIT_TYPES).write_parquet(study.new_file(file))
    return Matcher(statements, vectors, list(map(_from_row, rows)), judge, cutoff, chatter_filter)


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
        each._asdict() | each.odds._asdict() | {"direction": each.odds.direction.tolist()}
        for each in shortlist.predictors
    ]
    return row | {"predictors": [{n: each[n] for n, _ in _PREDICTOR} for each in predictors]}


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
    return Shortlist(direction, row["floor"], prior, denial, predictors)


def _digest(models: str, statement: str, vector: Vectors) -> str:
    return hashlib.sha256(json.dumps([models, statement]).encode() + vector.tobytes()).hexdigest()


def _still_holds(fit: dict[str, Any], keys: Keys) -> bool:
    there = np.isin(np.array(fit["sample"], keys.dtype), keys[: _SAMPLED_KEYS * _MOST_GROWTH * 2])
    return bool(there.mean() >= _STILL_THERE) and len(keys) <= _MOST_GROWTH * fit["texts"]
