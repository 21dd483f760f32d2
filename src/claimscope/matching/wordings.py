"""The matcher reads wordings. A text makes a claim if it makes any that counts for it.

Those are the claim's own, and those of the claims that were merged into it or lie under it. Each
keeps its own fit, so merging and nesting lose no match.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim, Codebook
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.similarity import Indices
from claimscope.matching.retrieval import apart
from claimscope.matching.stance import Judge
from claimscope.nlp.text.cleaning import clean
from claimscope.transformer.tensors import unit_rows

_SAME_MEANING = 0.5


@dataclass(frozen=True)
class Wordings:
    """``claims`` has a copy of a claim for each of its wordings, with that as its statement."""

    codebook: Codebook
    claims: list[Claim]
    anchors: Vectors

    @cached_property
    def statements(self) -> list[str]:
        return _cleaned([claim.statement for claim in self.claims])

    @cached_property
    def counted_as(self) -> Indices:
        """The position among the live claims of each one's own, or -1 if that was dropped."""
        survivors = map(self.codebook.survivor, self.claims)
        return np.array([self._live.get(claim.claim_id, -1) for claim in survivors])

    @cached_property
    def counts_for(self) -> pl.DataFrame:
        """Each ``claim``, a position here, with every ``live`` one that it counts for."""
        rows = [
            (number, self._live[each.claim_id], bool(height))
            for number in np.flatnonzero(self.counted_as >= 0).tolist()
            for own in [self.codebook.survivor(self.claims[number])]
            for height, each in enumerate([own, *self.codebook.broader(own)])
        ]
        schema = {"claim": pl.Int64, "live": pl.Int64, "inherited": pl.Boolean}
        return pl.DataFrame(rows, schema, orient="row")

    @cached_property
    def statement_of(self) -> Indices:
        """For each live claim, the position here of its statement."""
        first = {each.claim_id: number for number, each in reversed(list(enumerate(self.claims)))}
        return np.array([first[claim_id] for claim_id in self._live])

    @cached_property
    def depths(self) -> Indices:
        """How many claims lie above each one's own."""
        return np.bincount(self.counts_for.filter("inherited")["claim"], None, len(self.claims))

    def by_claim(self, verdicts: pl.DataFrame) -> pl.DataFrame:
        """For each ``text`` and ``live`` claim, the surest verdict on a wording: surest first.

        Agreeing with any wording prevails. To deny a narrower claim is not to deny a broader one.
        """
        stance, agreement, denial = map(pl.col, ("stance", "agreement", "disagreement"))
        rows = verdicts.join(self.counts_for, on="claim")
        rows = rows.filter(~(pl.col("inherited") & (denial > agreement).fill_null(False)))
        return rows.sort(
            stance.eq_missing("agree"),
            stance.eq_missing("disagree"),
            pl.when(stance == "disagree").then(denial).otherwise(agreement).fill_null(0),
            "similarity",
            -pl.col("text"),
            -pl.col("claim"),
            descending=True,
        ).unique(["text", "live"], keep="first", maintain_order=True)

    def by_passage(self, found: pl.DataFrame, passages: pl.DataFrame) -> pl.DataFrame:
        """As ``by_claim``. Where two wordings match passages that overlap, the surer one stands."""
        rows = self.by_claim(found)
        text, live = (rows[name].to_numpy(writable=True) for name in ("text", "live"))
        kept = np.bincount(self.counts_for["live"])[live] == 1
        kept[apart(passages, text, live)] = True
        return rows.filter(kept).sort("text", "live")

    @cached_property
    def _live(self) -> dict[int, int]:
        return {claim.claim_id: number for number, claim in enumerate(self.codebook.live())}


def wordings_of(
    codebook: Codebook,
    encoder: Encoder,
    judge: Judge | None,
    claims: Sequence[Claim],
    *,
    by_words: bool = True,
) -> Wordings:
    """The wordings of some of the codebook's ``claims``, which go by their centroids as found."""
    # In the order of their ids, so that sorting the spreadsheet cannot change a tie.
    claims = sorted(claims, key=lambda claim: claim.claim_id)
    labels = labels_that_state(claims, judge)
    worded = claims + [
        replace(claim, statement=wording, centroid=claim.centroid if as_found else None)
        for claim in claims
        for wording in claim.all_wordings[1:]
        if wording in claim.wordings or claim.claim_id in labels
        for as_found in [wording == claim.found_statement]
    ]
    return Wordings(codebook, worded, anchors_of(worded, encoder, by_words=by_words))


def counted_claims(codebook: Codebook, under: Claim | None = None) -> list[Claim]:
    """Those whose texts count for a live claim, or for this one."""
    counted = [c for c in codebook.claims.values() if codebook.survivor(c).status == "live"]
    return [c for c in counted if not under or any(under is e for e in (c, *codebook.broader(c)))]


def anchors_of(claims: Sequence[Claim], encoder: Encoder, *, by_words: bool = True) -> Vectors:
    """Each claim's centroid, or else its statement's vector.

    Where texts follow a claim ``by_words``, rewording it leaves the centroid behind.
    """
    centroids = [c.centroid if c.as_found or not by_words else None for c in claims]
    written = [c.statement for c, own in zip(claims, centroids, strict=True) if own is None]
    vectors = list(unit_rows(encoder.encode(written))) if written else []
    return np.array([vectors.pop(0) if own is None else own for own in centroids])


def labels_that_state(claims: list[Claim], judge: Judge | None) -> set[int]:
    """The claims whose label says what the statement does, and is no mere name such as "C4"."""
    labelled = [claim for claim in claims if claim.label and len(claim.label.split()) > 1]
    if judge is None or not labelled:
        return set()
    labels = _cleaned([claim.label or "" for claim in labelled])
    statements = _cleaned([claim.statement for claim in labelled])
    both_ways = judge.read(labels + statements, statements + labels)[:, 0].reshape(2, -1)
    same = both_ways.min(axis=0) >= _SAME_MEANING
    return {claim.claim_id for claim, fits in zip(labelled, same, strict=True) if fits}


def _cleaned(texts: list[str]) -> list[str]:
    return clean(pl.Series(texts, dtype=pl.String)).to_list()
