"""Adding speakers, sentiment and metaphor scores to a study's matches."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimscope import __version__
from claimscope.actors.speakers import SpeakerFinder
from claimscope.enrichment.metaphors import choose_metaphors
from claimscope.enrichment.options import EnrichSettings
from claimscope.enrichment.tables import write_match_tables
from claimscope.errors import option
from claimscope.matching.models import reopen_judge
from claimscope.matching.stance import Judge
from claimscope.matching.trace import has_last_trace
from claimscope.progress import log, task
from claimscope.study.folder import Draft
from claimscope.study.schema import (
    ARTICLES,
    COLUMNS,
    MATCHES,
    MENTIONS,
    TRACED_CLAIMS,
    EnrichChoices,
    EnrichRecord,
)
from claimscope.transformer.devices import float32_only

_BATCH_ARTICLES = 2048
_MATCH = ("row", "start", "end", "claim_id", "stance")

Scorer = Callable[[pl.DataFrame], pl.DataFrame]


class Enrichment:
    """The settings are checked when this is made, so that a mistake stops a long run early."""

    def __init__(self, draft: Draft, settings: EnrichSettings) -> None:
        self._draft = draft
        self._chosen = EnrichChoices(
            speakers=bool(settings.speakers), sentiment=bool(settings.sentiment)
        )
        self._metaphors = choose_metaphors(settings)
        self._before = _Before.of(draft)

    def apply(self, judge: Judge | None = None) -> None:
        draft, scorers = self._draft, list[Scorer]()
        speakers = self._chosen["speakers"] and draft.manifest["trace"]["settings"]["stance"]
        if speakers:
            scorers.append(SpeakerFinder(draft, lambda: judge or reopen_judge(draft)).columns)
        if self._chosen["sentiment"]:
            scorers.append(_sentiment)
        if self._metaphors:
            scorers.append(self._metaphors.columns)
        metaphors = self._metaphors.record if self._metaphors else None
        reader = draft.manifest["stance_model"]["revision"] if speakers else None
        draft.manifest["enrich"] = {
            "settings": self._chosen,
            "metaphors": metaphors,
            "made_with": [__version__, float32_only(), reader],
        }
        self._rewrite(scorers)
        matches = write_match_tables(draft)
        if self._metaphors and not matches[MENTIONS].sum():
            log.warning(
                "No matched passage has a word of %s, so none has metaphor scores.",
                option("mentions"),
            )

    def _rewrite(self, scorers: list[Scorer]) -> None:
        matches = self._draft.scan(MATCHES).select(COLUMNS[MATCHES])
        known = self._before.still_right(self._draft) if self._before and scorers else None
        blocks = matches.group_by(pl.col("row") // _BATCH_ARTICLES, maintain_order=True).len()
        sizes, start, parts = blocks.collect()["len"].to_list(), 0, list[Path]()
        with task("Describing matches", sum(sizes), "matches") as advance:
            for size in sizes or [0]:
                batch = _scored(matches.slice(start, size).collect(), scorers, known)
                parts.append(self._draft.new_file(f"{MATCHES}.{len(parts)}"))
                batch.write_parquet(parts[-1], compression="lz4")
                start += size
                advance(size)
        self._draft.join_parts(MATCHES, parts)


@dataclass(frozen=True)
class _Before:
    """The study's matches before this change, and what their added columns came from."""

    matches: pl.LazyFrame
    claims: pl.LazyFrame
    record: EnrichRecord

    @classmethod
    def of(cls, draft: Draft) -> _Before | None:
        if "enrich" not in draft.manifest or not has_last_trace(draft):
            return None
        return cls(draft.scan(MATCHES), draft.scan(TRACED_CLAIMS), draft.manifest["enrich"])

    def still_right(self, draft: Draft) -> pl.LazyFrame | None:
        """Wordings decide between a passage's speakers, and a local model may be retrained."""
        metaphors = self.record["metaphors"]
        changed = self.record != draft.manifest["enrich"] or not draft.keeps(ARTICLES)
        if changed or (metaphors and metaphors["local"]):
            return None
        same = self.claims.join(draft.scan(TRACED_CLAIMS), on=["claim_id", "counted"])
        matches = self.matches.select(*_MATCH, pl.exclude(COLUMNS[MATCHES]))
        return matches.filter(pl.col("claim_id").is_in(same.collect()["claim_id"].implode()))


def _scored(
    matches: pl.DataFrame, scorers: list[Scorer], known: pl.LazyFrame | None
) -> pl.DataFrame:
    """With the scorers' columns, which are computed only for the matches that are not ``known``."""
    if known is None or matches.is_empty():
        for scorer in scorers:
            matches = matches.hstack(scorer(matches))
        return matches
    near = known.filter(pl.col("row").is_between(*matches["row"][[0, -1]])).collect()
    new = matches.join(near, on=_MATCH, how="anti", nulls_equal=True, maintain_order="left")
    if new.height:
        near = near.vstack(_scored(new, scorers, None).select(near.columns))
    return matches.join(near, on=_MATCH, nulls_equal=True, maintain_order="left")


def _sentiment(matches: pl.DataFrame) -> pl.DataFrame:
    from claimscope.nlp.framing.text_sentiment import text_sentiment

    scores = pl.Series("sentiment", text_sentiment(matches["passage"].to_list()), pl.Float32)
    return scores.fill_nan(None).to_frame()
