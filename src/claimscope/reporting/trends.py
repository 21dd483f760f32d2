"""From ``trends.csv`` to the panels of each claim's trend chart."""

import math
from typing import Any

import polars as pl

from claimscope.charts.canvas import BLUE, INK, ORANGE, SLATE
from claimscope.charts.trend_chart import Line, Panel
from claimscope.estimates.labels import ALL
from claimscope.reporting.overview import Overview
from claimscope.wording import percent

_EPOCH = 719_163  # The ordinal of 1 January 1970.
_SERIES = ("share", "share_low", "share_high", "disagree_share", "corrected_share")


def trend_panels(
    overview: Overview, *, claim_ids: list[int] | None = None, most_periods: int | None = None
) -> dict[int, list[Panel]]:
    """A panel for the posts and one for the news, where the claim has dated rows in them."""
    panels: dict[int, list[Panel]] = {}
    if overview.trends is None:
        return panels
    dated = overview.trends.filter(pl.col("period_start").is_not_null(), group=ALL)
    if claim_ids is not None:
        dated = dated.filter(pl.col("claim_id").is_in(claim_ids))
    dated = dated.with_columns(pl.col("period_start", "period_end").cast(pl.Int64) + _EPOCH)
    for corpus in ("posts", "news"):
        rows = dated.filter(corpus=corpus).sort("claim_id", "period_start")
        if rows.is_empty():
            continue
        rows, outside = _without_thin_ends(rows)
        period = overview.corpora[corpus]["period"]
        pooled = math.ceil(rows["period_start"].n_unique() / most_periods) if most_periods else 1
        if pooled > 1:
            rows, period = _pool(rows, pooled), f"{pooled} {period}s"
        title = f"Share of {'posts' if corpus == 'posts' else overview.unit}, by {period}"
        note = f"{percent(outside)} of them fall outside this span." if outside else ""
        by_claim = rows.group_by("claim_id", maintain_order=True).agg(
            "partial",
            *(name for name in _SERIES if name in rows.columns),
            "period_start",
            after=pl.col("period_end") + 1,
        )
        for claim in by_claim.iter_rows(named=True):
            periods = list(zip(claim["period_start"], claim["after"], strict=True))
            panel = Panel(title, periods, claim["partial"], _lines(overview, corpus, claim), note)
            panels.setdefault(claim["claim_id"], []).append(panel)
    return panels


def _without_thin_ends(rows: pl.DataFrame) -> tuple[pl.DataFrame, float]:
    """Leave out stray early and late texts where they would fill much of the chart.

    Also returns the share of the texts left out, which is at most 1% at each end.
    """
    periods = rows.select("period_start", "total").unique().sort("period_start")
    total, few = pl.col("total"), 0.01 * pl.col("total").sum()
    kept = periods.filter(total.cum_sum() > few, total.cum_sum(reverse=True) > few)
    if kept.height > 0.75 * periods.height or kept.height < 3:
        return rows, 0
    outside = 1 - float(kept["total"].sum()) / float(periods["total"].sum())
    return rows.filter(pl.col("period_start").is_in(kept["period_start"].implode())), outside


def _pool(rows: pl.DataFrame, periods: int) -> pl.DataFrame:
    """Add up runs of periods. Intervals cannot be added up, so they are left out."""
    total = pl.col("total").sum().replace(0, None)
    run = (pl.int_range(pl.len()).over("claim_id") // periods).alias("run")
    return rows.group_by("claim_id", run, maintain_order=True).agg(
        pl.col("period_start").min(),
        pl.col("period_end").max(),
        partial=pl.col("partial").any() | (pl.len() < periods),
        share=pl.col("agree").sum() / total,
        disagree_share=pl.col("disagree").sum() / total,
    )


def _lines(overview: Overview, corpus: str, claim: dict[str, Any]) -> list[Line]:
    shares = claim["share"], claim.get("share_low"), claim.get("share_high")
    if corpus == "posts":
        return [Line("Posts", SLATE, *shares)]
    lines = [Line(f"{overview.verb.capitalize()} it", BLUE, *shares)]
    if overview.judged and any(claim["disagree_share"]):
        lines.append(Line("Deny it", ORANGE, claim["disagree_share"]))
    if any(share is not None for share in claim.get("corrected_share", ())):
        lines.append(Line("Corrected", INK, claim["corrected_share"]))
    return lines
