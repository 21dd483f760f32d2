"""The report on sentiment and metaphors in the matched passages, by claim and outlet."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import polars as pl

from claimscope.charts.canvas import BLUE, ORANGE, SLATE, signed_tick
from claimscope.charts.figure import Figure
from claimscope.charts.row_charts import Interval, Label, intervals, shaded_shares
from claimscope.reporting.figures import COLUMNS, ROWS, claim_label
from claimscope.reporting.overview import Overview
from claimscope.study.schema import ALL, FRAMING, METAPHOR_PREFIX, NO_GROUP
from claimscope.wording import MISSING, counted, decimal, quoted, shortened

_MOST_CATEGORIES = 8
_BASIS = "All matched passages count, whatever their stance, and each article counts once."
_ANY_CLAIM, _ANY_OUTLET = pl.col("claim_id").is_null(), pl.col("group") == ALL
_NAMED_OUTLET = ~pl.col("group").is_in([ALL, NO_GROUP])


def tone_figures(overview: Overview, means: pl.DataFrame) -> Iterator[Figure]:
    sentiment = means.filter(measure="sentiment")
    for kind, rows in _leading(overview, sentiment).items():
        title = f"Sentiment of the passages, by {kind}"
        note = f"From −1 to 1, with 95% intervals. {_BASIS} Bad news scores low on either side."
        marks = [_sentiment_mark(label, row) for label, row in rows]
        draw = partial(intervals, marks, "Mean sentiment", signed_tick, span=(-0.1, 0.1))
        yield Figure(f"sentiment-{kind}s", title, note, draw)
    yield from _sentiment_table(overview, sentiment)
    yield from _metaphor_tables(overview, means.filter(pl.col("measure") != "sentiment"))


def sentiment_by_claim(means: pl.DataFrame) -> dict[int, dict[str, Any]]:
    rows = means.filter(~_ANY_CLAIM, _ANY_OUTLET, measure="sentiment")
    return {row["claim_id"]: row for row in rows.iter_rows(named=True)}


def _leading(
    overview: Overview, means: pl.DataFrame
) -> dict[str, list[tuple[Label, dict[str, Any]]]]:
    """For one measure, the claims and the outlets with the most articles."""
    ranked = means.sort("articles", descending=True, maintain_order=True)
    claims = overview.named(ranked.filter(_ANY_OUTLET)).head(ROWS).to_dicts()
    outlets = ranked.filter(_ANY_CLAIM, _NAMED_OUTLET).head(ROWS).to_dicts()
    found = {
        "claim": [(claim_label(row), row) for row in claims],
        "outlet": [(Label(row["group"]), row) for row in outlets if len(outlets) > 1],
    }
    return {kind: rows for kind, rows in found.items() if rows}


def _sentiment_mark(label: Label, row: dict[str, Any]) -> Interval:
    low, high = row["mean_low"], row["mean_high"]
    colour = SLATE if low is None or low <= 0 <= high else BLUE if low > 0 else ORANGE
    shown = f"{decimal(row['mean'])} in {counted(row['articles'], 'articles')}"
    return Interval(label, row["mean"], low, high, shown, colour)


def _sentiment_table(overview: Overview, sentiment: pl.DataFrame) -> Iterator[Figure]:
    leading = _leading(overview, sentiment)
    if len(leading) == 2:
        names = [row["group"] for _, row in leading["outlet"][:COLUMNS]]
        cells = {
            (c, g): mean for c, g, mean in sentiment.select("claim_id", "group", "mean").rows()
        }
        labels = [label for label, _ in leading["claim"]]
        values = [[cells.get((label.claim_id, name)) for name in names] for label in labels]
        yield Figure(
            "sentiment-claims-by-outlet",
            "Mean sentiment of each claim’s passages in each outlet",
            f"A cell may rest on one article; {FRAMING} has the counts and intervals.",
            partial(shaded_shares, labels, names, values, BLUE, shown=decimal),
        )


def _metaphor_tables(overview: Overview, means: pl.DataFrame) -> Iterator[Figure]:
    """Categories differ greatly in how likely their words are, so each is set against its mean."""
    overall = dict(means.filter(_ANY_CLAIM, _ANY_OUTLET).select("measure", "mean").rows())
    measures = list(overall)[:_MOST_CATEGORIES]
    record = overview.study.manifest["enrich"]["metaphors"]
    if not measures or not record:
        return
    cells = {row[:3]: row[3] for row in means.select("claim_id", "group", "measure", "mean").rows()}
    words = quoted(shortened(overview.shown(record["mentions"], "the group"), 50))
    for kind, rows in _leading(overview, means.filter(measure=measures[0])).items():
        labels = [
            label._replace(text=f"{counted(row['articles'], 'articles')}: {label.text}")
            for label, row in rows
        ]
        ratios = [
            [
                cells[row["claim_id"], row["group"], m] / overall[m] if overall[m] else None
                for m in measures
            ]
            for _, row in rows
        ]
        names = [measure.removeprefix(METAPHOR_PREFIX) for measure in measures]
        yield Figure(
            f"metaphors-{kind}s",
            f"Metaphors around {words}, by {kind}",
            "How well each category’s words fit in the place of a mention, as a multiple of the "
            f"mean for all matches. One passage can dominate; {FRAMING} has intervals.",
            partial(shaded_shares, labels, names, ratios, SLATE, shown=_times),
        )


def _times(ratio: float | None) -> str:
    return MISSING if ratio is None else f"{ratio:.1f}×"
