"""Calendar periods: which to use, where each starts and ends, and what it is called."""

from datetime import date, timedelta

import polars as pl

_LENGTH = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_LABEL = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
# The longest span, in days, that each period is chosen for.
_SUITS = {"day": 31, "week": 183, "month": 15 * 365, "quarter": 30 * 365}
_FEWEST_SHARED = 6
_FEW_STRAYS = 3  # At each end of a small corpus; in a larger one, a tenth of the texts.
# A stray date in 1970 should not add fifty years of empty rows for every claim.
_LONGEST_LISTED_GAP = 120


def period_start(dates: pl.Expr, period: str) -> pl.Expr:
    """The first day of each date's period. Weeks start on Monday."""
    return dates.dt.date().dt.truncate(_LENGTH[period])


def period_label(starts: pl.Expr, period: str) -> pl.Expr:
    return starts.dt.to_string(_LABEL[period])


def without_strays(dates: pl.Series) -> pl.Series:
    """The days in order, less the few at each end that a long gap parts from the rest.

    A gap is long if it exceeds a quarter of a year, and the span of all but those few.
    """
    days = dates.drop_nulls().dt.date().sort()
    if not (few := max(len(days) // 10, min((len(days) + 1) // 4, _FEW_STRAYS))):
        return days
    long = max(days[-1 - few] - days[few], timedelta(DAYS["quarter"]))
    starts = (days.diff() > long).arg_true().to_list()
    first = max((start for start in starts if start <= few), default=0)
    return days[first : min((start for start in starts if start > few), default=len(days))]


def main_span(dates: pl.Series) -> tuple[date, date] | None:
    """The first and last day, without strays and the earliest and latest 1% of the other texts."""
    days = without_strays(dates)
    return (days[len(days) // 100], days[-1 - len(days) // 100]) if len(days) else None


def choose_periods(*corpora: pl.Series) -> list[str]:
    """A period for each column of dates. They share the longest unless one is far shorter."""
    spans = [(span[1] - span[0]).days + 1 if (span := main_span(d)) else 0 for d in corpora]
    own = [next((name for name, most in _SUITS.items() if n <= most), "year") for n in spans]
    longest = max(own, key=DAYS.__getitem__)
    enough = _FEWEST_SHARED * DAYS[longest]
    return [longest if days >= enough else name for name, days in zip(own, spans, strict=True)]


def calendar(days: pl.Series, period: str) -> pl.DataFrame:
    """Each ``period`` from the first of ``days`` to the last, with its start and end.

    A period is ``partial`` when it starts before the first day or ends after the last, of those
    that are not strays.
    """
    main = without_strays(days)
    first, last = main.first(), main.last()
    start, length = pl.col("period_start"), _LENGTH[period]
    held = days.unique().drop_nulls().to_frame("day")
    held = held.select(period_start=period_start(pl.col("day"), period))
    held = held.unique().sort(start)
    gap = (start.shift(-1) - start).dt.total_days() / DAYS[period]
    until = pl.when(gap <= _LONGEST_LISTED_GAP).then(start.shift(-1)).otherwise(start)
    starts = held.select(
        pl.date_ranges(start, until, length).explode().unique().sort().drop_nulls()
    )
    end = start.dt.offset_by(length).dt.offset_by("-1d")
    return starts.select(
        period_label(start, period).alias("period"),
        start,
        period_end=end,
        partial=(start < pl.lit(first, pl.Date)) | (end > pl.lit(last, pl.Date)),
    )
