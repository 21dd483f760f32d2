"""The one matcher, for posts and news: shortlist, read, decide."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope import __version__
from claimscope.cache.store import Positions
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Numbers, directions
from claimscope.matching.chatter import against_claims, score
from claimscope.matching.options import CUTOFF
from claimscope.matching.prediction import may_refute, settle
from claimscope.matching.retrieval import pair_products, retrieve
from claimscope.matching.shortlist import (
    Prior,
    Shortlist,
)
from claimscope.matching.stance import (
    STANCE_COLUMNS,
    Judge,
    from_log_odds,
    stance_table,
    with_priors,
)
from claimscope.matching.texts import TextBatch
from claimscope.transformer.devices import float32_only
from claimscope.transformer.tensors import Floats

_UNRELATED = 0.02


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

    def only(self, claims: Collection[int]) -> Self:
        """A matcher that shortlists nothing for the claims at any other position."""
        shortlists = [
            each if claim in claims else each._replace(floor=np.inf)
            for claim, each in enumerate(self.shortlists)
        ]
        return replace(self, shortlists=shortlists)

    @property
    def models(self) -> list[object]:
        """What tells this release and this judge from others."""
        return [__version__, float32_only(), self.judge and self.judge.model.fingerprint]

    def parameters(self, claim: int) -> list[object]:
        """All that decides one claim's verdicts, besides the texts and the models."""
        return [self.statements[claim], self.vectors[claim], self.shortlists[claim], self.cutoff]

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
            units = directions(vectors[distinct])
            likeness = score(batch.texts(distinct), units, self.chatter_filter)[0]
            below = np.array([each.doubted_below for each in self.shortlists])
            chatter = against_claims(likeness[back], below[claim])[:, None]
        doubtful = np.array([not each.predictors for each in self.shortlists])[claim]
        if self.judge is None or doubtful.all():
            return odds, chatter, doubtful
        pairs = np.flatnonzero(~doubtful)
        distinct, back = np.unique(text[pairs], return_inverse=True)
        texts = batch.texts(distinct)
        refuting = may_refute(texts)[back]
        for number in np.unique(claim[pairs]):
            rows = pairs[own := claim[pairs] == number]
            predictors, only = self.shortlists[number].predictors, np.zeros_like(rows)
            sides = [_log_odds([each.odds], vectors, text[rows], only) for each in predictors]
            predicted = np.column_stack(sides) + chatter[rows]
            settled, doubtful[rows] = settle(predictors, predicted, refuting[own])
            odds[rows] = settled - chatter[rows]
        doubtful[pairs] |= ~self.judge.can_read(texts)[back]
        return odds, chatter, doubtful

    def to_read(
        self, batch: TextBatch, vectors: Vectors, text: Positions, claim: Positions
    ) -> tuple[Positions, Positions]:
        """Those of the pairs that are left to the judge."""
        doubtful = self._predictions(batch, vectors, text, claim)[2]
        return text[doubtful], claim[doubtful]

    def _read(self, batch: TextBatch, text: Positions, claim: Positions) -> Floats:
        assert self.judge
        statements = [self.statements[number] for number in claim.tolist()]
        return self.judge.read(statements, batch.texts(text), batch.headlines(text))

    def is_listed(self, vectors: Vectors, text: Positions, claim: Positions) -> NDArray[np.bool_]:
        units, floors = self._gates
        return pair_products(vectors, units, text, claim) >= floors[claim]

    def priors(self, vectors: Vectors, text: Positions, claim: Positions) -> NDArray[np.float64]:
        """The pairs' prior log odds of agreeing. Only learned shortlists have any."""
        return _log_odds([each.prior for each in self.shortlists], vectors, text, claim)

    @cached_property
    def _gates(self) -> tuple[Vectors, NDArray[np.float64]]:
        units, floors, *_ = zip(*self.shortlists, strict=True)
        return np.array(units), np.array(floors)


def digest_of(parameters: object) -> str:
    text = json.dumps(parameters, default=lambda array: array.tobytes().hex())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _log_odds(
    priors: list[Prior | None], vectors: Vectors, text: Positions, claim: Positions
) -> NDArray[np.float64]:
    units, scales, offsets = map(np.array, zip(*filter(None, priors), strict=True))
    products = pair_products(vectors, units, text, claim)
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
