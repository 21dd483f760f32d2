"""Giving every post its claim."""

import copy
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from claimscope.codebook.claims import Claim, Codebook
from claimscope.codebook.evidence import describe
from claimscope.codebook.options import KeywordSettings
from claimscope.codebook.storage import applied_codebook
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import Indices, Numbers, directions, nearest
from claimscope.matching.assignment_rule import (
    DROPPED,
    FAR,
    NO_WORDS,
    ON_THE_SUBJECT,
    Flags,
    Placement,
    Rule,
    place,
    read_rule,
)
from claimscope.matching.models import reopen_encoder, reopen_judge
from claimscope.matching.stance import Judge
from claimscope.nlp.text.cleaning import clean
from claimscope.progress import task
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ASSIGNMENTS, POSTS

_TEXTS_AT_ONCE = 20_000
_NUMBERS_AT_ONCE = 2**24


class Posts:
    """A table of posts as its distinct cleaned texts, sorted so that row order cannot matter."""

    def __init__(self, table: pl.DataFrame) -> None:
        cleaned = clean(table["text"])
        wordless = ~cleaned.str.contains(r"[\p{L}\p{N}]")
        self.rows = table.select(
            "id",
            original="text",
            text=cleaned,
            set_aside=pl.col("set_aside").fill_null(pl.when(wordless).then(pl.lit(NO_WORDS))),
        )
        used = self.rows.filter(pl.col("set_aside").is_null())
        distinct = used.group_by("text").agg(pl.len(), pl.col("original").min()).sort("text")
        self.distinct, self._originals = distinct["text"], distinct["original"]
        self.texts: list[str] = self.distinct.to_list()
        self.weights: Numbers = distinct["len"].to_numpy().astype(np.float64)
        self.cut = np.zeros(len(self.texts), bool)  # Too long for the encoder, once embedded.

    def sample(self, rows: Indices, encoder: VectorCache) -> Sample:
        texts = [self.texts[row] for row in rows]
        vectors, self.cut[rows] = encoder.encode_noting_cuts(texts)
        originals = self._originals.gather(rows).to_list()
        return Sample(texts, originals, directions(vectors), self.weights[rows])

    def texts_where(self, chosen: pl.DataFrame) -> Indices:
        """The positions of the distinct texts of the posts that a one-column table marks true."""
        texts = self.rows["text"].filter(chosen.to_series().fill_null(False))
        return np.flatnonzero(self.distinct.is_in(texts.implode()).to_numpy())


@dataclass(frozen=True)
class Assigner:
    """A study's codebook, rule and models, ready to place posts."""

    codebook: Codebook
    rule: Rule
    encoder: VectorCache
    judge: Judge | None

    def assign(self, posts: Posts, describing: KeywordSettings | None = None) -> pl.DataFrame:
        """A row of ``assignments.parquet`` for each post. Can also refresh the claims' evidence."""
        live = self.codebook.live()
        (closest, similarity, reasons), sums = self._place(posts, live)
        if describing is not None and live:
            labels = np.where(reasons.astype(bool), -1, closest)
            describe(
                live, posts.texts, posts.weights, labels, similarity, sums, self.encoder, describing
            )
        # Position -1, when the codebook is empty, reads the null at the end.
        ids = pl.Series([*(claim.claim_id for claim in live), None], dtype=pl.Int32)
        themes = pl.Series([*(claim.theme_id for claim in live), None], dtype=pl.Int32)
        reason = pl.Series("reason", reasons.tolist(), dtype=pl.String)
        by_text = pl.select(
            text=posts.distinct,
            claim_id=pl.when(reason.is_null()).then(ids[closest]),
            theme_id=pl.when(reason.is_null() | reason.is_in(ON_THE_SUBJECT)).then(themes[closest]),
            similarity=pl.Series(similarity).clip(-1, 1).fill_nan(None),
            nearest_claim_id=ids[closest],
            reason=reason,
        )
        used = pl.when(pl.col("set_aside").is_null()).then("text")
        return (
            posts.rows.select("id", "set_aside", text=used)
            .join(by_text, on="text", how="left", maintain_order="left")
            .with_columns(reason=pl.coalesce("set_aside", "reason"))
            .drop("text", "set_aside")
        )

    def _place(self, posts: Posts, live: list[Claim]) -> tuple[Placement, Vectors]:
        """Each distinct text's place among the live claims, and the sum of each claim's vectors."""
        count = len(posts.texts)
        closest, similarity = np.full(count, -1), np.full(count, np.nan, np.float32)
        reasons = np.full(count, FAR, dtype=object)
        if not live:
            return Placement(closest, similarity, reasons), np.empty((0, 0), np.float32)
        # In the order of their ids, so that sorting the spreadsheet cannot change a tie.
        claims = [c for _, c in sorted(self.codebook.claims.items()) if c.status != "retired"]
        labels = {claim.claim_id: label for label, claim in enumerate(live)}
        counted_as = np.array([labels.get(self.codebook.survivor(c).claim_id, -1) for c in claims])
        anchors = self._anchors(claims)
        sums = np.zeros((len(live), anchors.shape[1]))
        step = min(_TEXTS_AT_ONCE, _NUMBERS_AT_ONCE // max(anchors.shape))
        with task("Assigning posts", count, "posts") as advance:
            for start in range(0, count, step):
                rows = np.arange(start, min(count, start + step))
                sample = posts.sample(rows, self.encoder)
                placement = place(sample, claims, anchors, self.rule, self.judge)
                self._rehome(placement, sample, claims, anchors, counted_as >= 0)
                best, similarity[rows], reasons[rows] = placement
                closest[rows] = counted_as[best]
                placed = np.flatnonzero(~placement.reason.astype(bool))
                members = (sample.weights[placed], (closest[rows[placed]], placed))
                sums += sparse.csr_array(members, (len(live), len(rows))) @ sample.vectors
                advance(len(rows))
        return Placement(closest, similarity, reasons), sums.astype(np.float32)

    def _anchors(self, claims: list[Claim]) -> Vectors:
        written = [claim.statement for claim in claims if claim.centroid is None]
        vectors = list(directions(self.encoder.encode(written))) if written else []
        return np.array([vectors.pop(0) if c.centroid is None else c.centroid for c in claims])

    def _rehome(
        self,
        placement: Placement,
        sample: Sample,
        claims: list[Claim],
        anchors: Vectors,
        kept: Flags,
    ) -> None:
        """Texts that fell to a dropped claim have none, unless one written in its place suits."""
        best, similarity, reason = placement
        rows = np.flatnonzero(~kept[best])
        if not len(rows):
            return
        reason[rows] = [
            why if why and why not in ON_THE_SUBJECT else DROPPED for why in reason[rows]
        ]
        found, similarity[rows] = nearest(sample.vectors[rows], anchors[kept])
        best[rows] = np.flatnonzero(kept)[found]
        written = np.flatnonzero(kept & [claim.centroid is None for claim in claims])
        if len(written):
            strict = replace(self.rule, keep_all=False)
            offered = [claims[index] for index in written]
            again = place(sample.take(rows), offered, anchors[written], strict, self.judge)
            suited = ~again.reason.astype(bool)
            rows = rows[suited]
            best[rows], similarity[rows] = written[again.claim[suited]], again.similarity[suited]
            reason[rows] = None


def study_posts(study: StudyFolder) -> Posts:
    return Posts(study.scan(POSTS).select("id", "text", "set_aside").collect())


def open_assigner(study: StudyFolder, codebook: Codebook) -> Assigner:
    rule, judge = read_rule(study), None
    if rule.shortlist:  # With the stance model of the fit, even if `trace` has used another since.
        as_fitted = copy.copy(study)
        model = study.manifest["discover"]["stance_model"]
        as_fitted.manifest = {"stance_model": model} if model else {}
        judge = reopen_judge(as_fitted)
    return Assigner(codebook, rule, reopen_encoder(study), judge)


def assign_new_posts(study: StudyFolder, posts: Source, reading: ReadOptions) -> pl.DataFrame:
    """The assignments of posts that the study was not fitted on, with text and statement."""
    study.scan(ASSIGNMENTS)
    codebook = applied_codebook(study)
    table = read_corpus(posts, reading).table
    statements = {claim.claim_id: claim.statement for claim in codebook.live()}
    placed = open_assigner(study, codebook).assign(Posts(table))
    return placed.insert_column(1, table["text"]).with_columns(
        statement=pl.col("claim_id").replace_strict(
            statements, default=None, return_dtype=pl.String
        )
    )
