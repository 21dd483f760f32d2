"""The figures that follow claims over time."""

from collections.abc import Iterator
from datetime import date
from functools import partial

import polars as pl

from claimscope.charts.canvas import (
    BLUE,
    GREY,
    ORANGE,
    SLATE,
    signed_tick,
)
from claimscope.charts.row_charts import (
    Interval,
    intervals,
)
from claimscope.charts.trend_chart import trend_chart
from claimscope.reporting.figures import Figure, claim_label, clearest_note
from claimscope.reporting.overview import Overview
from claimscope.reporting.trends import trend_panels
from claimscope.wording import counted, day, percent, quoted

_LAGS = 12
TREND_NOTE = (
    "Shading shows 95% intervals, which may run off the top. A hollow point marks a period that "
    "is only partly covered, and a gap one with no texts."
)


def trend_figures(overview: Overview, claim_ids: list[int]) -> Iterator[Figure]:
    statements = dict(overview.claims.select("claim_id", "statement").rows())
    panels = trend_panels(overview, claim_ids=claim_ids)
    for claim_id in filter(panels.__contains__, claim_ids):
        draw = partial(trend_chart, panels[claim_id], event_dates(overview))
        title = f"{quoted(statements[claim_id])} over time"
        yield Figure(f"trend-claim-{claim_id}", title, TREND_NOTE, draw)


def event_dates(overview: Overview) -> list[date]:
    settings = overview.study.manifest.get("estimates", {}).get("settings", {})
    return [date.fromisoformat(event) for event in settings.get("event") or ()]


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
