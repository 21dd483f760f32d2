"""Giving every post its claim."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from claimscope.claims.codebook import Codebook
from claimscope.claims.evidence import describe
from claimscope.claims.rule import DROPPED, FAR, NO_WORDS, Rule, place
from claimscope.claims.sample import Sample
from claimscope.claims.settings import DiscoverSettings
from claimscope.claims.similarity import Indices, Numbers, directions
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.progress import task
from claimscope.study.folder import StudyFolder
from claimscope.study.models import reopen_encoder, reopen_judge
from claimscope.study.records import read_rule
from claimscope.text.cleaning import clean

_TEXTS_AT_ONCE = 20_000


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

    def sample(self, rows: Indices, encoder: Encoder) -> Sample:
        texts = [self.texts[row] for row in rows]
        vectors = directions(encoder.encode(texts))
        return Sample(texts, self._originals.gather(rows).to_list(), vectors, self.weights[rows])

    def texts_where(self, chosen: pl.DataFrame) -> Indices:
        """The positions of the distinct texts of the posts that a one-column table marks true."""
        texts = self.rows["text"].filter(chosen.to_series().fill_null(False))
        return np.flatnonzero(self.distinct.is_in(texts.implode()).to_numpy())


@dataclass(frozen=True)
class Assigner:
    """A study's codebook, rule and models, ready to place posts."""

    codebook: Codebook
    rule: Rule
    encoder: Encoder
    judge: Any = None

    def assign(self, posts: Posts, describing: DiscoverSettings | None = None) -> pl.DataFrame:
        """A row of ``assignments.parquet`` for each post. Can also refresh the claims' evidence."""
        live = self.codebook.live()
        labels, nearest, similarity, reasons, sums = self._place(posts)
        if describing is not None and live:
            describe(
                live, posts.texts, posts.weights, labels, similarity, sums, self.encoder, describing
            )
        # Position -1, which stands for no claim, reads the null at the end.
        ids = pl.Series([*(claim.claim_id for claim in live), None], dtype=pl.Int32)
        themes = pl.Series([*(claim.theme_id for claim in live), None], dtype=pl.Int32)
        by_text = pl.DataFrame(
            {
                "text": posts.distinct,
                "set_aside": pl.Series([None] * len(labels), dtype=pl.String),
                "claim_id": ids[labels],
                "theme_id": themes[labels],
                "similarity": pl.Series(similarity).clip(-1, 1).fill_nan(None),
                "nearest_claim_id": ids[nearest],
                "reason": pl.Series(reasons.tolist(), dtype=pl.String),
            }
        )
        return (
            posts.rows.join(
                by_text,
                on=["text", "set_aside"],
                how="left",
                nulls_equal=True,
                maintain_order="left",
            )
            .with_columns(reason=pl.coalesce("set_aside", "reason"))
            .drop("text", "original", "set_aside")
        )

    def _place(self, posts: Posts) -> tuple[Indices, Indices, Vectors, Any, Vectors]:
        live = {claim.claim_id: label for label, claim in enumerate(self.codebook.live())}
        count = len(posts.texts)
        labels, nearest = np.full(count, -1), np.full(count, -1)
        similarity = np.full(count, np.nan, np.float32)
        reasons = np.full(count, FAR, dtype=object)
        if not live:
            return labels, nearest, similarity, reasons, np.empty((0, 0), np.float32)
        claims = [claim for claim in self.codebook.claims.values() if claim.status != "retired"]
        counted_as = np.array([live.get(self.codebook.survivor(c).claim_id, -1) for c in claims])
        written = [claim.statement for claim in claims if claim.centroid is None]
        vectors = iter(directions(self.encoder.encode(written)) if written else [])
        anchors = np.array([next(vectors) if c.centroid is None else c.centroid for c in claims])
        sums = np.zeros((len(live), anchors.shape[1]))
        with task("Assigning posts", count, "posts") as advance:
            for start in range(0, count, _TEXTS_AT_ONCE):
                rows = np.arange(start, min(count, start + _TEXTS_AT_ONCE))
                sample = posts.sample(rows, self.encoder)
                best, similarity[rows], reason = place(
                    sample.texts, sample.vectors, claims, anchors, self.rule, self.judge
                )
                nearest[rows] = counted_as[best]
                if (orphans := np.flatnonzero(counted_as[best] < 0)).size:
                    reason[orphans] = [why or DROPPED for why in reason[orphans]]
                    cosines = sample.vectors[orphans] @ anchors[counted_as >= 0].T
                    nearest[rows[orphans]] = counted_as[counted_as >= 0][cosines.argmax(axis=1)]
                    similarity[rows[orphans]] = cosines.max(axis=1)
                reasons[rows] = reason
                placed = np.flatnonzero(~reason.astype(bool))
                labels[rows[placed]] = counted_as[best[placed]]
                members = (sample.weights[placed], (labels[rows[placed]], placed))
                sums += sparse.csr_array(members, (len(live), len(rows))) @ sample.vectors
                advance(len(rows))
        return labels, nearest, similarity, reasons, sums.astype(np.float32)


def study_posts(study: StudyFolder) -> Posts:
    return Posts(study.scan("posts.parquet").select("id", "text", "set_aside").collect())


def open_assigner(study: StudyFolder, codebook: Codebook) -> Assigner:
    rule = read_rule(study)
    judge = reopen_judge(study) if rule.shortlist else None
    return Assigner(codebook, rule, reopen_encoder(study), judge)
