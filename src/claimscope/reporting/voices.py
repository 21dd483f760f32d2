"""The report on who is speaking: the papers themselves, or people they quote."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from claimscope.charts.canvas import percent_tick
from claimscope.charts.figure import Figure
from claimscope.charts.row_charts import Interval, Label, intervals
from claimscope.enrichment.tables import own_voice_shares, speaker_counts
from claimscope.reporting.figures import ROWS, claim_label
from claimscope.reporting.findings import Finding
from claimscope.reporting.overview import Overview
from claimscope.study.schema import NO_GROUP
from claimscope.wording import count, counted, percent

_NAMES_EACH = 4
_NOTE = (
    "The rest repeat it only in a quotation or in reported speech. Columns and letters count as "
    "the paper’s own voice. Lines are 95% intervals."
)


class Voices:
    """Without ``names`` there are only counts, since speakers are words of the corpus."""

    def __init__(self, overview: Overview, matches: pl.DataFrame, *, names: bool) -> None:
        self._overview, self._matches = overview, matches
        self._by_claim = own_voice_shares(matches, "claim_id")
        self._named = speaker_counts(matches).drop_nulls("speaker").filter(names)

    def finding(self) -> Iterator[Finding]:
        whole = own_voice_shares(self._matches.with_columns(whole=True), "whole")
        for row in whole.iter_rows(named=True):
            text = (
                f"Of {counted(row['articles'], 'articles')} with a repeat, {count(row['own'])} "
                f"({percent(row['share'])}) give one in the paper’s own voice. "
            )
            rest = row["articles"] - row["own"]
            text += f"In {count(rest)} it is only quoted or reported." if rest else ""
            yield Finding("Who says it", text.strip(), "voices")

    def figures(self) -> Iterator[Figure]:
        claims = self._overview.named(self._by_claim).head(ROWS).to_dicts()
        if claims:
            title = "How often a paper that repeats a claim does so in its own voice"
            yield _figure("own-voice-claims", title, claims, [*map(claim_label, claims)])
        named = self._matches.filter(pl.col("group") != NO_GROUP)
        outlets = own_voice_shares(named, "group").head(ROWS).to_dicts()
        if len(outlets) > 1:
            title = "How often each outlet repeats claims in its own voice"
            yield _figure("own-voice-outlets", title, outlets, [Label(o["group"]) for o in outlets])

    def by_claim(self) -> dict[int, dict[str, Any]]:
        """``own`` and ``articles``; and the leading speakers under ``agree`` and ``disagree``."""
        found = {row["claim_id"]: row for row in self._by_claim.iter_rows(named=True)}
        leading = self._named.filter(
            pl.int_range(pl.len()).over("claim_id", "stance") < _NAMES_EACH
        )
        for row in leading.iter_rows(named=True):
            found.setdefault(row["claim_id"], {}).setdefault(row["stance"], []).append(row)
        return found


def _figure(name: str, title: str, rows: list[dict[str, Any]], labels: list[Label]) -> Figure:
    marks = [
        Interval(
            label,
            row["share"],
            row["share_low"],
            row["share_high"],
            f"{count(row['own'])} of {count(row['articles'])}",
        )
        for label, row in zip(labels, rows, strict=True)
    ]
    draw = partial(intervals, marks, "Share of repeating articles", percent_tick, span=(0, 1))
    return Figure(name, title, _NOTE, draw)
