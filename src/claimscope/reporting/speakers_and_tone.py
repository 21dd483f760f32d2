"""What the report shows of speakers, sentiment and metaphors, where the matches have them."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from claimscope.charts.figure import Figure
from claimscope.enrichment.tables import framing_means, with_outlets
from claimscope.reporting.findings import Finding
from claimscope.reporting.overview import Overview
from claimscope.reporting.tone import sentiment_by_claim, tone_figures
from claimscope.reporting.voices import Voices


@dataclass
class SpeakersAndTone:
    figures: dict[str, list[Figure]] = field(default_factory=lambda: {"voices": [], "tone": []})
    findings: list[Finding] = field(default_factory=list)
    voices: dict[int, dict[str, Any]] = field(default_factory=dict)  # By claim, as is the next.
    sentiment: dict[int, dict[str, Any]] = field(default_factory=dict)


def read_speakers_and_tone(overview: Overview) -> SpeakersAndTone:
    enriched = SpeakersAndTone()
    if not overview.has_news or "enrich" not in overview.study.manifest:
        return enriched
    current = overview.claims.filter("traced")["claim_id"].implode()
    matches = with_outlets(overview.study).filter(pl.col("claim_id").is_in(current))
    matches = overview.with_aliases(matches)
    if "voice" in matches.columns:
        voices = Voices(overview, matches, names=overview.source_text)
        enriched.figures["voices"] += voices.figures()
        enriched.findings += voices.finding()
        enriched.voices = voices.by_claim()
    if (means := framing_means(matches)) is not None:
        enriched.figures["tone"] += tone_figures(overview, means)
        enriched.sentiment = sentiment_by_claim(means)
    return enriched
