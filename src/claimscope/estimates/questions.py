"""The questions that a study asks of the news, and how the answers move with the matcher."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from claimscope.estimates.events import event_change
from claimscope.estimates.lead_lag import Overlap, lead_lag
from claimscope.estimates.tally import Tally
from claimscope.estimates.trends import Corrector
from claimscope.estimates.uptake import overall_shares, uptake
from claimscope.study.schema import CorpusName, LeadLagRecord

_STRICTER = (0.05, 0.1, 0.15)
_CUTOFF_STEP = 0.1

# For each table: its question, and its columns for the estimate and its interval.
_SUMMARY = {
    "uptake": ("uptake", "news_share", "news_low", "news_high"),
    "lead_lag": ("lead_lag", "lag_days", None, None),
    "events": ("event", "change", "change_low", "change_high"),
}


@dataclass(frozen=True)
class Answers:
    tables: dict[str, pl.DataFrame]
    lead_of_all_claims: LeadLagRecord | None


@dataclass
class Questions:
    """What stays the same when the news is counted at another cutoff or threshold."""

    posts: Tally | None
    overlap: Overlap | None
    events: list[date]
    windows: list[int]
    correct: dict[CorpusName, Corrector]

    @cached_property
    def _in_posts(self) -> pl.DataFrame | None:
        return overall_shares(self.posts) if self.posts else None

    def changes(self, tally: Tally | None) -> list[pl.DataFrame]:
        if tally is None or not tally.texts["day"].count() or tally.claims.is_empty():
            return []
        return [event_change(tally, event, self.windows) for event in self.events]

    def corrected_uptake(self, news: Tally) -> pl.DataFrame:
        in_posts = overall_shares(self.posts, self.correct.get("posts")) if self.posts else None
        return uptake(news, in_posts, self.correct.get("news"))

    def ask(self, news: Tally) -> Answers:
        tables, together = {"uptake": uptake(news, self._in_posts)}, None
        if self.posts and self.overlap:
            tables["lead_lag"], together = lead_lag(self.posts, news, self.overlap)
        if changes := self.changes(news):
            tables["events"] = pl.concat(changes)
        return Answers(tables, together)


def other_values(varied: str, used: float) -> list[float]:
    """Cutoffs on both sides of the one used. Thresholds only above, as no match lies below."""
    if varied == "threshold":
        return [value for step in _STRICTER if (value := round(used + step, 4)) < 1]
    step = min(_CUTOFF_STEP, used / 4, (1 - used) / 4)
    return [round(used + steps * step, 6) for steps in (-2, -1, 1, 2)]


def sensitivity(varied: str, answers: dict[float, Answers]) -> pl.DataFrame:
    """Every answer at every value of the ``varied`` option, in one long table."""
    parts = []
    for threshold, answer in answers.items():
        for name, table in answer.tables.items():
            question, *columns = _SUMMARY[name]
            values = (pl.col(column) if column else pl.lit(None) for column in columns)
            named = zip(values, ("estimate", "low", "high"), strict=True)
            parts.append(
                table.select(
                    pl.lit(question).alias("question"),
                    pl.lit(threshold).alias("threshold"),
                    "claim_id",
                    pl.col("event") if name == "events" else pl.lit(None, pl.Date).alias("event"),
                    *(value.cast(pl.Float64).alias(name) for value, name in named),
                    "q_value",
                    "finding",
                    varied=pl.lit(varied),
                )
            )
    return pl.concat(parts).sort("question", "event", "claim_id", "threshold")
