"""The posts' places as the study has them. A lesson moves few, so the others are not read again."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Indices
from claimscope.matching.assignment_rule import UNREADABLE
from claimscope.matching.matcher import Matcher, digest_of
from claimscope.matching.posts import PostBatch, Posts
from claimscope.matching.stance import STANCE_COLUMNS
from claimscope.matching.wordings import Wordings
from claimscope.study.folder import Draft
from claimscope.study.schema import ASSIGNMENTS, POST_MATCHES, POSTS

_MOST_CHANGED = 0.5  # Of the wordings. Beyond it, finding the posts that move saves nothing.


def placing_digests(targets: Wordings, matcher: Matcher, encoder_fingerprint: str) -> list[str]:
    """One of all that a lesson cannot change, and then one for each wording."""
    live = [claim.claim_id for claim in targets.codebook.live()]
    layout = [matcher.models, encoder_fingerprint, live, targets.counts_for.rows(), targets.anchors]
    wordings = map(matcher.parameters, range(len(targets.claims)))
    return [digest_of(each) for each in (layout, *wordings)]


@dataclass(frozen=True)
class EarlierPlaces:
    """The two tables go by a text's ``position`` and a ``live`` claim's."""

    best: pl.DataFrame
    matches: pl.DataFrame
    changed: Matcher  # It shortlists only for the wordings whose lessons have changed.
    held: Indices  # The texts that those may have placed.

    @classmethod
    def of(
        cls, draft: Draft, posts: Posts, targets: Wordings, matcher: Matcher, digests: list[str]
    ) -> Self | None:
        """None unless the posts and all but a few live wordings are as when last placed."""
        earlier = draft.manifest["discover"].get("digests", [])
        if earlier[:1] != digests[:1] or not draft.keeps(POSTS, ASSIGNMENTS, POST_MATCHES):
            return None
        changed = np.flatnonzero(np.array(earlier[1:]) != np.array(digests[1:]))
        claims = targets.counted_as[changed]
        if (claims < 0).any() or len(changed) > _MOST_CHANGED * len(targets.claims):
            return None
        first = posts.positions.drop_nulls("position").unique("position").select("row", "position")
        numbers = {claim.claim_id: number for number, claim in enumerate(targets.codebook.live())}
        best = draft.scan(ASSIGNMENTS).with_row_index("row").collect()
        if not best["id"].equals(posts.rows["id"]):
            return None
        best = best.join(first, on="row").select(
            "position",
            "similarity",
            "reason",
            live=pl.col("nearest_claim_id").replace_strict(numbers),
        )
        matches = draft.scan(POST_MATCHES).collect().join(first, on="row")
        matches = matches.select(
            "position", *STANCE_COLUMNS, live=pl.col("claim_id").replace_strict(numbers)
        )
        held = np.union1d(
            matches.filter(pl.col("live").is_in(claims.tolist()))["position"],
            best.filter(reason=UNREADABLE)["position"],
        )
        return cls(best, matches, matcher.only(set(changed.tolist())), held)

    def of_texts(self, positions: Indices) -> tuple[pl.DataFrame, pl.DataFrame]:
        wanted = pl.col("position").is_in(pl.Series(positions, dtype=pl.UInt32).implode())
        return self.best.filter(wanted), self.matches.filter(wanted)

    def may_move(self, batch: PostBatch, embedded: Vectors) -> Indices:
        """The texts of the batch on which a changed wording takes a side, or took one."""
        text, claim = self.changed.shortlisted(batch, embedded)
        stances = self.changed.verdicts(batch, embedded, text, claim)["stance"]
        sided = text[stances.ne_missing("neither").to_numpy()]
        return np.union1d(sided, np.flatnonzero(np.isin(batch.rows, self.held)))
