"""Adding speakers, sentiment and metaphor scores to a study's matches."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from claimscope.actors.speakers import SpeakerFinder
from claimscope.corpus.writers import write_table
from claimscope.enrichment.metaphors import choose_metaphors
from claimscope.enrichment.options import EnrichSettings
from claimscope.enrichment.tables import (
    framing_means,
    speaker_counts,
    with_outlets,
)
from claimscope.errors import option
from claimscope.matching.models import reopen_judge
from claimscope.matching.stance import Judge
from claimscope.progress import log, task
from claimscope.study.folder import Draft
from claimscope.study.schema import (
    FRAMING,
    MATCHES,
    MENTIONS,
    METAPHOR_PREFIX,
    SPEAKER_COLUMNS,
    SPEAKERS,
    EnrichChoices,
)

_BATCH_ARTICLES = 2048

Scorer = Callable[[pl.DataFrame], pl.DataFrame]


class Enrichment:
    """The settings are checked when this is made, so that a mistake stops a long run early."""

    def __init__(self, draft: Draft, settings: EnrichSettings) -> None:
        self._draft = draft
        earlier = draft.manifest.get("enrich")
        self._chosen: EnrichChoices = {"speakers": True, "sentiment": False}
        if earlier:
            self._chosen |= earlier["settings"]
        if settings.speakers is not None:
            self._chosen["speakers"] = bool(settings.speakers)
        if settings.sentiment is not None:
            self._chosen["sentiment"] = bool(settings.sentiment)
        self._metaphors = choose_metaphors(settings, earlier["metaphors"] if earlier else None)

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
        draft.manifest["enrich"] = {"settings": self._chosen, "metaphors": metaphors}
        draft.remove(SPEAKERS, FRAMING)
        self._rewrite(scorers)
        matches = with_outlets(draft)
        if speakers:
            write_table(speaker_counts(matches), draft.new_file(SPEAKERS))
        if (means := framing_means(matches)) is not None:
            write_table(means, draft.new_file(FRAMING))
        if self._metaphors and not matches[MENTIONS].sum():
            log.warning(
                "No matched passage has a word of %s, so none has metaphor scores.",
                option("mentions"),
            )

    def _rewrite(self, scorers: list[Scorer]) -> None:
        added = (*SPEAKER_COLUMNS, "sentiment", f"^{METAPHOR_PREFIX}.*$", MENTIONS)
        matches = self._draft.scan(MATCHES).select(pl.exclude(added))
        blocks = matches.group_by(pl.col("row") // _BATCH_ARTICLES, maintain_order=True).len()
        sizes, start, parts = blocks.collect()["len"].to_list(), 0, list[Path]()
        with task("Describing matches", sum(sizes), "matches") as advance:
            for size in sizes or [0]:
                batch = matches.slice(start, size).collect()
                for scorer in scorers:
                    batch = batch.hstack(scorer(batch))
                parts.append(self._draft.new_file(f"{MATCHES}.{len(parts)}"))
                batch.write_parquet(parts[-1])
                start += size
                advance(size)
        self._draft.join_parts(MATCHES, parts)


def _sentiment(matches: pl.DataFrame) -> pl.DataFrame:
    from claimscope.nlp.framing.text_sentiment import text_sentiment

    scores = pl.Series("sentiment", text_sentiment(matches["passage"].to_list()), pl.Float32)
    return scores.fill_nan(None).to_frame()
