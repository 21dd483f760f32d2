"""Giving every post its claims."""

import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from claimscope.codebook.claims import Codebook
from claimscope.codebook.evidence import describe
from claimscope.codebook.options import KeywordSettings
from claimscope.codebook.storage import applied_codebook
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import directions, snap
from claimscope.matching.assignment_rule import (
    FAR,
    ON_THE_SUBJECT,
    Rule,
    by_closeness,
    by_matcher,
    read_rule,
)
from claimscope.matching.earlier_places import EarlierPlaces
from claimscope.matching.fitting import fitted_matcher
from claimscope.matching.matcher import Matcher
from claimscope.matching.models import reopen_encoder, reopen_judge
from claimscope.matching.options import CUTOFF
from claimscope.matching.posts import PostBatch, Posts, PostTexts, study_posts
from claimscope.matching.retrieval import pair_products
from claimscope.matching.stance import STANCE_COLUMNS, Judge
from claimscope.matching.teaching import Teacher
from claimscope.matching.unjudged import placeable
from claimscope.matching.wordings import Wordings, wordings_of
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import ASSIGNMENTS, COLUMNS, POST_MATCHES

# By the position of a distinct text, and that of a claim among the live ones.
_PLACES = pl.Schema({"position": pl.UInt32, "live": pl.Int64, "similarity": pl.Float32})
_BEST, _MATCHES = pl.Schema(_PLACES | {"reason": pl.String}), pl.Schema(_PLACES | STANCE_COLUMNS)


class Assigned(NamedTuple):
    assignments: pl.DataFrame
    matches: pl.DataFrame


@dataclass(frozen=True)
class Assigner:
    """A study's codebook, rule and models, ready to place posts. No post's place depends on
    another's. Plain clustering has no matcher, and a codebook with no live claim no targets."""

    codebook: Codebook
    rule: Rule
    encoder: VectorCache
    targets: Wordings | None
    matcher: Matcher | None = None

    @property
    def judge(self) -> Judge | None:
        return self.matcher.judge if self.matcher else None

    def assign(
        self,
        posts: Posts,
        describing: KeywordSettings | None = None,
        earlier: EarlierPlaces | None = None,
    ) -> Assigned:
        """The posts' two tables. Can also refresh the claims' evidence."""
        live = self.codebook.live()
        best, matches, sums = self._place(posts, earlier)
        if describing is not None and live:
            made = matches.filter(stance="agree").sort("position", "live")
            rows, labels, similarity = (made[name].to_numpy() for name in _PLACES)
            texts, weights = [posts.texts[row] for row in rows], posts.weights[rows]
            describe(live, texts, weights, labels, similarity, sums, self.encoder, describing)
        claims = pl.DataFrame(
            [(number, claim.claim_id, claim.theme_id) for number, claim in enumerate(live)],
            {"live": pl.Int64, "claim_id": pl.Int32, "theme_id": pl.Int32},
            orient="row",
        )
        reason = pl.col("reason")
        assignments = (
            posts.positions.join(best, on="position", how="left", maintain_order="left")
            .join(claims, on="live", how="left", maintain_order="left")
            .select(
                "id",
                claim_id=pl.when(reason.is_null()).then("claim_id"),
                theme_id=pl.when(reason.is_null() | reason.is_in(ON_THE_SUBJECT)).then("theme_id"),
                similarity=pl.col("similarity").clip(-1, 1),
                nearest_claim_id="claim_id",
                reason=pl.coalesce(posts.rows["set_aside"], reason),
            )
        )
        matches = posts.positions.join(matches.join(claims, on="live"), on="position")
        return Assigned(assignments, matches.select(COLUMNS[POST_MATCHES]).sort("row", "claim_id"))

    def _place(
        self, posts: Posts, earlier: EarlierPlaces | None
    ) -> tuple[pl.DataFrame, pl.DataFrame, Vectors]:
        """``_BEST``, ``_MATCHES``, and the sum of the vectors that make each live claim."""
        best, matches = [pl.DataFrame(schema=_BEST)], [pl.DataFrame(schema=_MATCHES)]
        if self.targets is None:
            position = pl.int_range(len(posts.texts))
            far = pl.select(position=position, live=None, similarity=None, reason=pl.lit(FAR))
            return far.cast(_BEST), matches[0], np.empty((0, 0), np.float32)
        stated = self.targets.anchors[self.targets.statement_of]
        sums = np.zeros(stated.shape)
        at_once = len(self.targets.claims)
        for batch in PostTexts(posts, self.encoder).batches("Assigning posts", at_once):
            embedded = batch.vectors()[0]
            if earlier:
                moving = earlier.may_move(batch, embedded)
                some = replace(batch, rows=batch.rows[moving])
                anew = [self._judge(some, embedded[moving])] if len(moving) else []
                parts = zip(earlier.of_texts(np.delete(batch.rows, moving)), *anew, strict=True)
                each, found = (pl.concat(part, how="diagonal_relaxed") for part in parts)
            else:
                each, found = self._judge(batch, embedded)
            found, vectors = found.sort("position", "live"), directions(embedded)
            text = np.searchsorted(batch.rows, found["position"])
            live = found["live"].to_numpy(writable=True)
            found = found.with_columns(similarity=pair_products(vectors, stated, text, live))
            for tables, table in ((best, each), (matches, found)):
                tables.append(table.select(tables[0].columns).cast(tables[0].schema))
            made = (found["stance"] == "agree").to_numpy()
            members = (posts.weights[batch.rows[text[made]]], (live[made], text[made]))
            sums += sparse.csr_array(members, (len(sums), len(vectors))) @ vectors
        return pl.concat(best), pl.concat(matches), sums.astype(np.float32)

    def _judge(self, batch: PostBatch, embedded: Vectors) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The batch's rows of ``_BEST`` and of ``_MATCHES``."""
        assert self.targets
        targets, vectors = self.targets, directions(embedded)
        closest, reasons, found = (
            by_matcher(batch, embedded, targets, self.rule, self.matcher)
            if self.matcher
            else by_closeness(vectors, targets, self.rule)
        )
        best = pl.DataFrame({"position": batch.rows, "live": targets.counted_as[closest]})
        best = best.with_columns(
            similarity=pair_products(vectors, targets.anchors, np.arange(len(vectors)), closest),
            reason=pl.Series(reasons.tolist(), dtype=pl.String),
        )
        text, claim = (found[name].to_numpy(writable=True) for name in ("text", "claim"))
        similarity = pair_products(vectors, targets.anchors, text, claim)
        found = found.with_columns(similarity=similarity, position=batch.rows[text])
        return best, targets.by_claim(found)


def plain_assigner(codebook: Codebook, rule: Rule, encoder: VectorCache) -> Assigner:
    return Assigner(codebook, rule, encoder, _targets(codebook, encoder, None))


def fitted_assigner(
    study: StudyFolder, codebook: Codebook, rule: Rule, own: PostTexts, judge: Judge
) -> Assigner:
    """The matcher is fitted on the study's ``own`` posts, for the claims with no stored fit."""
    targets = _targets(codebook, own.encoder, judge)
    if targets is None:
        return Assigner(codebook, rule, own.encoder, None)
    statements = targets.statements
    for number in np.flatnonzero(~judge.can_read(statements) & (targets.counted_as >= 0)):
        unread = judge.language_error(f"Claim {targets.claims[number].claim_id} is")
        log.warning("%s Until then, no post is judged against it.", unread)
    cutoff = posts_cutoff(study)
    matcher = fitted_matcher(study, "posts", own, statements, targets.anchors, judge, cutoff)
    matcher = Teacher(study, "posts", own, matcher, codebook).taught_matcher()
    return Assigner(codebook, rule, own.encoder, targets, matcher)


def _targets(codebook: Codebook, encoder: VectorCache, judge: Judge | None) -> Wordings | None:
    """Dropped claims too, to say why a post has none."""
    if not codebook.live():
        return None
    claims = [claim for claim in codebook.claims.values() if claim.status != "retired"]
    wordings = wordings_of(codebook, encoder, judge, claims, by_words=judge is not None)
    return replace(wordings, anchors=snap(wordings.anchors))


def posts_cutoff(study: StudyFolder) -> float:
    return study.manifest["discover"]["settings"].get("cutoff", CUTOFF)


def posts_judge(study: StudyFolder) -> Judge | None:
    """The stance model that placed the posts, even if ``trace`` has used another since."""
    record = study.manifest["discover"]
    if record["stance_model"] is None:
        return None
    as_fitted = copy.copy(study)
    as_fitted.manifest = {"stance_model": record["stance_model"]}
    judge = reopen_judge(as_fitted)
    record["stance_model"] = as_fitted.manifest["stance_model"]  # The shipped one may be newer.
    return judge


def open_assigner(study: StudyFolder, codebook: Codebook, own: Posts | None = None) -> Assigner:
    """``own`` saves reading the study's posts again."""
    rule, judge, encoder = read_rule(study), posts_judge(study), reopen_encoder(study)
    if judge is None:
        return plain_assigner(codebook, rule, encoder)
    texts = PostTexts(own or study_posts(study), encoder)
    return fitted_assigner(study, codebook, rule, texts, judge)


def assign_new_posts(study: StudyFolder, posts: Source, reading: ReadOptions) -> pl.DataFrame:
    """The assignments of posts that the study was not fitted on, with text and statement."""
    study.scan(ASSIGNMENTS)
    codebook = applied_codebook(study)
    table = read_corpus(posts, reading).table
    statements = {claim.claim_id: claim.statement for claim in codebook.live()}
    assigner = open_assigner(study, codebook)
    new = placeable(study, Posts(table), assigner.judge, assigner.rule.keep_all, own=False)
    placed = assigner.assign(new).assignments
    return placed.insert_column(1, table["text"]).with_columns(
        statement=pl.col("claim_id").replace_strict(
            statements, default=None, return_dtype=pl.String
        )
    )
