"""The figures that follow claims over time."""

import math
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

import polars as pl

from claimscope.charts.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    SLATE,
    signed_tick,
)
from claimscope.charts.figure import Figure
from claimscope.charts.row_charts import (
    Interval,
    intervals,
)
from claimscope.charts.trend_chart import Line, Panel, trend_chart
from claimscope.estimates.periods import main_span
from claimscope.reporting.figures import claim_label, clearest_note
from claimscope.reporting.overview import Overview
from claimscope.study.schema import ALL, CORRECTED_COLUMNS
from claimscope.wording import counted, day, percent, quoted

_EPOCH = 719_163  # The ordinal of 1 January 1970.
_SERIES = ("share", "share_low", "share_high", "disagree_share", *CORRECTED_COLUMNS)
_LAGS = 12
TREND_NOTE = (
    "Shading shows 95% intervals, which may run off the top. A hollow point marks a period that "
    "is only partly covered, and a gap one with no texts."
)


def trend_figures(overview: Overview, claim_ids: list[int]) -> Iterator[Figure]:
    statements = dict(overview.claims.select("claim_id", "name").rows())
    panels = trend_panels(overview, claim_ids=claim_ids)
    for claim_id in filter(panels.__contains__, claim_ids):
        draw = partial(trend_chart, panels[claim_id], event_dates(overview))
        title = f"{quoted(statements[claim_id])} over time"
        yield Figure(f"trend-claim-{claim_id}", title, TREND_NOTE, draw)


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
    for corpus in ("posts", "news"):
        rows = dated.filter(corpus=corpus).sort("claim_id", "period_start")
        if rows.is_empty():
            continue
        rows, outside = _without_thin_ends(rows)
        rows = rows.with_columns(pl.col("period_start", "period_end").cast(pl.Int64) + _EPOCH)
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

    Also returns the share of the texts left out.
    """
    periods = rows.select("period_start", "total").unique().sort("period_start")
    start = pl.col("period_start")
    each_text = periods.filter(pl.col("total") > 0).select(start.repeat_by("total").explode())
    if not (span := main_span(each_text.to_series())):
        return rows, 0
    kept, whole = periods.filter(start.is_between(*span)), periods[-1, 0] - periods[0, 0]
    if span[1] - span[0] > 0.75 * whole or kept.height < 3:
        return rows, 0
    outside = 1 - float(kept["total"].sum()) / float(periods["total"].sum())
    return rows.filter(pl.col("period_start").is_in(kept["period_start"].implode())), outside


def _pool(rows: pl.DataFrame, periods: int) -> pl.DataFrame:
    """Add up runs of periods. Intervals cannot be added up, so they are left out."""
    total = pl.col("total").sum().replace(0, None)
    run = (pl.int_range(pl.len()).over("claim_id") // periods).alias("run")
    corrected = pl.col("^corrected_share$")
    return rows.group_by("claim_id", run, maintain_order=True).agg(
        pl.when(corrected.count() > 0).then((corrected * pl.col("total")).sum() / total),
        pl.col("period_start").min(),
        pl.col("period_end").max(),
        partial=pl.col("partial").any() | (pl.len() < periods),
        share=pl.col("agree").sum() / total,
        disagree_share=pl.col("disagree").sum() / total,
    )


def _lines(overview: Overview, corpus: str, claim: dict[str, Any]) -> list[Line]:
    shares = claim["share"], claim.get("share_low"), claim.get("share_high")
    is_denied, corrected = any(claim["disagree_share"]), claim.get("corrected_share", ())
    second = Line("Corrected", INK, corrected) if any(s is not None for s in corrected) else None
    if second and claim["claim_id"] in overview.corrected_claims(corpus):
        second = Line("As matched", GREY, claim["share"])
        shares = corrected, claim.get("corrected_low"), claim.get("corrected_high")
    name, colour = f"{overview.verb.capitalize()} it", BLUE
    if corpus == "posts":
        name, colour = "Make it" if is_denied or second else "Posts", SLATE
    lines = [Line(name + ", corrected" * (shares[0] is corrected), colour, *shares)]
    if is_denied:
        lines.append(Line("Deny it", ORANGE, claim["disagree_share"]))
    return [*lines, second] if second else lines


def event_dates(overview: Overview) -> list[date]:
    estimated = overview.study.manifest.get("estimates")
    return list(map(date.fromisoformat, estimated["settings"]["event"])) if estimated else []


def timing_figures(overview: Overview) -> Iterator[Figure]:
    if (events := overview.estimates("events")) is not None:
        tested = overview.named(events).filter(pl.col("finding") != "too little data")
        tested = tested.sort("event", "corpus", "p_value", "claim_id")
        for (event, corpus), rows in tested.group_by("event", "corpus", maintain_order=True):
            yield _event_figure(event, "posts" if corpus == "posts" else overview.unit, rows)
    if (lags := overview.estimates("lead_lag")) is not None:
        found = overview.named(lags).filter(pl.col("finding").is_in(["posts lead", "news leads"]))
        if not found.is_empty():
            yield _lag_figure(found)


def _event_figure(event: date, unit: str, changes: pl.DataFrame) -> Figure:
    days: int = changes["days"].sort()[0]  # A lasting change may be found in a longer window.
    rows = [
        Interval(
            claim_label(row),
            row["change"],
            row["change_low"],
            row["change_high"],
            f"{percent(row['before_share'])} → {percent(row['after_share'])}"
            + ("" if row["days"] == days else f" ({counted(row['days'], 'days')})"),
            {"rose": BLUE, "fell": ORANGE}.get(row["finding"], GREY),
        )
        for row in changes.head(6).sort("change", descending=True).iter_rows(named=True)
    ]
    return Figure(
        f"event-{event}-{unit}",
        f"Change in each claim’s share of {unit} around {day(event)}",
        f"The {counted(days, 'days')} before against as many after, with 95% "
        f"intervals. Grey changes could be chance, given how many claims were tested."
        + clearest_note(len(rows), changes.height),
        partial(
            intervals, rows, "Percentage points", lambda tick: signed_tick(round(100 * tick, 6))
        ),
    )


def _lag_figure(lags: pl.DataFrame) -> Figure:
    clearest = lags.sort("p_value", "claim_id").head(_LAGS).sort("lag_days", descending=True)
    rows = [
        Interval(
            claim_label(row),
            row["lag_days"],
            0,
            row["lag_days"],
            f"{row['finding']}, {counted(abs(row['lag']), row['lag_unit'] + 's')}",
            SLATE if row["lag"] > 0 else BLUE,
        )
        for row in clearest.iter_rows(named=True)
    ]
    return Figure(
        "lead-and-lag",
        "Claims that move earlier in one corpus than in the other",
        "The lag at which the two series are most alike, for claims that pass the test."
        + clearest_note(len(rows), lags.height),
        partial(intervals, rows, "Days by which the posts come first", signed_tick),
    )
