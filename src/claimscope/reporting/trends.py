"""From ``trends.csv`` to the panels of each claim's trend chart."""

import math
from typing import Any

import polars as pl

from claimscope.measure.labels import ALL
from claimscope.reporting.drawing import BLUE, INK, ORANGE, SLATE
from claimscope.reporting.trend_chart import Line, Panel
from claimscope.study.overview import Overview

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
        period = overview.corpora[corpus]["period"]
        pooled = math.ceil(rows["period_start"].n_unique() / most_periods) if most_periods else 1
        if pooled > 1:
            rows, period = _pool(rows, pooled), f"{pooled} {period}s"
        title = f"Share of {'posts' if corpus == 'posts' else overview.unit}, by {period}"
        by_claim = rows.group_by("claim_id", maintain_order=True).agg(
            "partial",
            *(name for name in _SERIES if name in rows.columns),
            "period_start",
            end=pl.col("period_end").max() + 1,
        )
        for claim in by_claim.iter_rows(named=True):
            edges = [*claim["period_start"], claim["end"]]
            panel = Panel(title, edges, claim["partial"], _lines(overview, corpus, claim))
            panels.setdefault(claim["claim_id"], []).append(panel)
    return panels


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
