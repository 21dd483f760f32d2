"""The page for browsing a topic model."""

from typing import Any

import polars as pl
from markupsafe import Markup

from claimscope.charts.canvas import BLUE, MUTED, Drawing, Scale, percent_tick, round_ticks
from claimscope.charts.row_charts import Interval, Label, intervals
from claimscope.charts.trend_chart import Line, Panel, trend_chart
from claimscope.nlp.topics.summary import TopicTables
from claimscope.reporting.pages import render_page
from claimscope.study.schema import ALL, UNDATED
from claimscope.wording import counted, percent

_WORDS = 12
_GROUPS = 6
_LEAST_TEXTS_IN_GROUP = 10
_CHART_WIDTH = 460
_METHODS = {
    "gibbs": "LDA by collapsed Gibbs sampling",
    "variational": "LDA by variational inference",
    "lsa": "Latent semantic analysis",
}


def topic_page(tables: TopicTables) -> str:
    method = tables.record["settings"]["method"]
    size = "explained" if method == "lsa" else "share"
    words = tables.words.filter(pl.col("rank") <= _WORDS).rows_by_key(["topic", "list"], named=True)
    trends, groups = _trends(tables.shares), _groups(tables.shares)
    topics = [
        row
        | {
            "size": row[size],
            "top": words.get((row["topic"], "top"), []),
            "other": words.get(
                (row["topic"], "opposite" if method == "lsa" else "distinctive"), []
            ),
            "examples": [text for name, text in row.items() if name.startswith("example") and text],
            "trend": trends.get(row["topic"]),
            "groups": groups.get(row["topic"]),
        }
        for row in tables.topics.iter_rows(named=True)
    ]
    return render_page(
        "topics.html",
        title=f"{counted(len(topics), 'topics')} in {counted(tables.record['texts'], 'texts')}",
        script="topics.js",
        stylesheet="topics.css",
        method=_METHODS[method],
        is_lsa=method == "lsa",
        record=tables.record,
        topics=topics,
        largest=tables.topics[size].max() or 1,
        trace=_trace(tables.trace),
        comparison=[] if tables.comparison is None else tables.comparison.to_dicts(),
    )


def _trends(shares: pl.DataFrame | None) -> dict[int, Markup]:
    if shares is None:
        return {}
    dated = shares.filter(pl.col("group") == ALL, ~pl.col("period").is_in([ALL, UNDATED]))
    charts = {}
    for (topic,), rows in dated.group_by("topic", maintain_order=True):
        if rows.height > 1:
            limits = rows["period_start", "period_end"].iter_rows()
            periods = [(start.toordinal(), end.toordinal() + 1) for start, end in limits]
            share, low, high = (rows[f"share{end}"].to_list() for end in ("", "_low", "_high"))
            panel = Panel(
                "", periods, rows["partial"].to_list(), [Line("", BLUE, share, low, high)]
            )
            chart = trend_chart([panel], [], _CHART_WIDTH)
            charts[topic] = chart.svg(f"The share of topic {topic} over time")
    return charts


def _groups(shares: pl.DataFrame | None) -> dict[int, Markup]:
    if shares is None:
        return {}
    groups = shares.filter(pl.col("group") != ALL, pl.col("period") == ALL)
    if groups["group"].n_unique() > _GROUPS:
        groups = groups.filter(pl.col("documents") >= _LEAST_TEXTS_IN_GROUP)
    highest = (
        groups.sort("share", "group", descending=[True, False]).group_by("topic").head(_GROUPS)
    )
    charts = {}
    for topic, rows in highest.rows_by_key("topic", named=True).items():
        if len(rows) > 1:
            chart = intervals(list(map(_interval, rows)), "", percent_tick, _CHART_WIDTH)
            charts[topic] = chart.svg(f"The groups with the highest share of topic {topic}")
    return charts


def _interval(row: dict[str, Any]) -> Interval:
    label = Label(f"{row['group']} ({counted(row['documents'], 'texts')})")
    return Interval(label, row["share"], row["share_low"], row["share_high"], percent(row["share"]))


def _trace(trace: pl.DataFrame | None) -> Markup | None:
    if trace is None or trace.height < 3:
        return None
    # The first pass is so far below the rest that it would flatten them.
    passes, values = trace["iteration"].to_list()[1:], trace["per_token"].to_list()[1:]
    drawing = Drawing(_CHART_WIDTH, 160)
    ticks = round_ticks(min(values) - 1e-3, max(values) + 1e-3, 4)
    x, y = Scale(0, passes[-1], 50, drawing.width - 16), Scale(ticks[0], ticks[-1], 135, 10)
    for tick in ticks:
        drawing.rule((x.start, y(tick)), (x.end, y(tick)))
        drawing.text(x.start - 6, y(tick) + 4, f"{tick:g}".replace("-", "−"), "end", fill=MUTED)
    for tick in round_ticks(0, passes[-1], 5):
        if tick <= passes[-1] and tick % 1 == 0:
            drawing.text(x(tick), 153, f"{tick:,.0f}", "middle", fill=MUTED)
    points = [(x(at), y(value)) for at, value in zip(passes, values, strict=True)]
    drawing.path([points], stroke=BLUE, stroke_width=2)
    return drawing.svg("Log likelihood per token, by pass")
