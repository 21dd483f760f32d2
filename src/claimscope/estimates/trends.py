"""Each claim's counts and shares by group and period."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from claimscope.estimates.intervals import interval_columns
from claimscope.estimates.periods import DAYS, calendar, period_label, period_start
from claimscope.estimates.shares import Cells, with_zeros
from claimscope.estimates.tally import OUTCOMES, Tally
from claimscope.study.schema import ALL, COLUMNS, CORRECTED_COLUMNS, ESTIMATE_FILES, TRENDS, UNDATED

# Adds ``CORRECTED_COLUMNS``, and their effective ``corrected_size``, to the rows of some cells.
Corrector = Callable[[pl.DataFrame, Cells], pl.DataFrame]

_FEWEST_PERIODS = 4
_DENIALS = ("disagree_share", "disagree_low", "disagree_high")


@dataclass(frozen=True)
class Trends:
    """The ``table`` itself, every cell's ``denominators``, and all the ``counts`` above zero."""

    table: pl.DataFrame
    denominators: pl.DataFrame
    counts: pl.DataFrame
    group_period: str


def trends(
    tally: Tally,
    period: str,
    max_rows: int,
    correct: Corrector | None = None,
    coarsen: bool = False,
) -> Trends:
    """Rows for the whole corpus, and for as many groups as fit in ``max_rows``, largest first.

    With ``coarsen``, the groups take a longer period if that lets all of them in.
    """
    days = pl.concat([tally.texts["day"], tally.unjudged["day"]])
    room = max_rows // max(len(tally.claims) + len(tally.untested), 1)
    texts, periods = _in_periods(tally.texts, period), calendar(days, period)
    levels, group_period = [(tally.whole, periods)], period
    if periods.height:
        levels.append((Cells(texts, ["period"]), periods))
    if tally.has_groups:
        levels.append((tally.by_group, periods))
    if tally.has_groups and periods.height:
        spare = room - periods.height - tally.by_group.names.height - 2
        group_period = _fitting_period(tally.texts, period, spare) if coarsen else period
        cells = Cells(_in_periods(tally.texts, group_period), ["group", "period"])
        levels.append((cells, calendar(days, group_period)))
    named = []
    for level, (cells, spans) in enumerate(levels):
        length = group_period if "group" in cells.names.columns else period
        named.append(_named(cells.names, _in_periods(tally.unjudged, length), spans, level))
    listed = _fit(pl.concat(named), room).with_columns(
        corpus=pl.lit(tally.corpus), unit=pl.lit(tally.unit)
    )
    parts = [
        _rows(tally, listed.filter("in_trends", level=level), cells, correct)
        for level, (cells, _) in enumerate(levels)
    ]
    table = pl.concat(parts).sort("claim_id", "position").drop("position")
    return Trends(
        table,
        listed.select(COLUMNS[ESTIMATE_FILES["denominators"]]),
        _counts(tally, texts),
        group_period,
    )


def _in_periods(texts: pl.DataFrame, period: str) -> pl.DataFrame:
    label = period_label(period_start(pl.col("day"), period), period).fill_null(UNDATED)
    days = texts.select(pl.col("day").unique()).with_columns(period=label)
    return texts.join(days, on="day", nulls_equal=True)


def _fitting_period(texts: pl.DataFrame, period: str, room: int) -> str:
    """The shortest period in which every group fits or, failing that, the longest of any use."""
    active = texts.select("group", "day").unique()
    for longer in [name for name, days in DAYS.items() if days > DAYS[period]]:
        fits = active.select("group", period_start(pl.col("day"), period)).n_unique() <= room
        if fits or active.select(period_start(pl.col("day"), longer)).n_unique() < _FEWEST_PERIODS:
            break
        period = longer
    return period


def _counts(tally: Tally, texts: pl.DataFrame) -> pl.DataFrame:
    keys = ["claim_id", "group", "period"]
    totals = texts.group_by("group", "period").agg(total=pl.sum("size"))
    hits = tally.hits.join(texts.select("row", "group", "period"), on="row").group_by(keys)
    counts = hits.agg(pl.sum(*tally.outcomes)).join(totals, on=["group", "period"]).sort(keys)
    return counts.insert_column(1, pl.lit(tally.corpus).alias("corpus"))


def _named(
    names: pl.DataFrame, unjudged: pl.DataFrame, periods: pl.DataFrame, level: int
) -> pl.DataFrame:
    """Name every cell's group and period. The whole corpus also lists its empty periods."""
    lists_all = "period" in names.columns and "group" not in names.columns
    keys = ["group", "period"]
    absent = [pl.lit(ALL).alias(name) for name in keys if name not in names.columns]
    unjudged = unjudged.with_columns(absent).group_by(keys).agg(unjudged=pl.sum("size"))
    names = names.with_columns(absent).join(unjudged, on=keys, how="full", coalesce=True)
    return names.join(
        periods, on="period", how="full" if lists_all else "left", coalesce=True
    ).select(
        "cell",
        pl.col("group").fill_null(ALL),
        *periods.columns[:-1],
        pl.col("partial").fill_null(False),
        pl.col("total", "unjudged").fill_null(0),
        "ceiling",
        level=pl.lit(level),
    )


def _fit(cells: pl.DataFrame, room: int) -> pl.DataFrame:
    """Order the cells, and mark those ``in_trends``. A group's periods go in all or not at all."""
    whole, overall = pl.col("group") == ALL, pl.col("period") == ALL
    cells = cells.sort(
        ~whole,
        -pl.col("total").max().over("group"),
        "group",
        ~overall,
        "period_start",
        nulls_last=True,
    ).with_row_index("position")
    room -= cells.filter(whole).height
    # Totals come first, but leave half the room for the largest groups' periods.
    wanted_by_periods = cells.filter(~whole & ~overall).height
    totals = min(cells.filter(~whole & overall).height, room - min(wanted_by_periods, room // 2))
    total_fits = (~whole & overall).cum_sum() <= totals
    periods_fit = (~whole & ~overall).cum_sum() <= room - totals
    cells = cells.with_columns(total_fits=total_fits, periods_fit=periods_fit)
    fits = pl.col("total_fits") & (overall | pl.col("periods_fit").all().over("group"))
    return cells.with_columns(in_trends=whole | fits)


def _rows(
    tally: Tally, listed: pl.DataFrame, cells: Cells, correct: Corrector | None
) -> pl.DataFrame:
    claims = pl.Series("claim_id", [*tally.claims, *tally.untested], tally.claims.dtype)
    grid = listed.join(claims.to_frame(), how="cross")
    hits = tally.hits.join(cells.texts.join(listed, on="cell", how="semi"), on="row")
    share, effective = pl.col("share"), pl.col("effective")
    rows = with_zeros(grid, cells.shares(hits)).rename({"count": "agree"})
    rows = rows.with_columns(interval_columns(share, effective, "share"))
    if "disagree" in tally.outcomes:
        denying = with_zeros(grid, cells.shares(hits, "disagree"))
        rows = rows.hstack(
            denying.select(
                *interval_columns(share, effective, "disagree"),
                disagree="count",
                disagree_share=share,
            )
        )
    if "neither" in tally.outcomes:
        rest = hits.group_by("cell", "claim_id")
        rows = rows.join(
            rest.agg(pl.sum("neither", "not_judged")), on=["cell", "claim_id"], how="left"
        ).with_columns(pl.col("neither", "not_judged").fill_null(0).cast(pl.Int64))
    unknown = dict.fromkeys(OUTCOMES, pl.Int64) | dict.fromkeys(_DENIALS, pl.Float64)
    rows = rows.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in unknown.items() if name not in rows.columns
    )
    if "disagree" in tally.outcomes or tally.unjudged.height:
        rows = rows.with_columns(pl.col("not_judged").fill_null(0) + pl.col("unjudged"))
    if correct:
        rows = correct(rows, cells)
    return rows.select("position", *COLUMNS[TRENDS], *(CORRECTED_COLUMNS if correct else ()))
