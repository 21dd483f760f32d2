"""Whether a claim's share changed around a date by more than it does around other dates."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from claimscope.measure.intervals import LEVEL, Floats, finding, q_values
from claimscope.measure.periods import main_span
from claimscope.measure.tally import Tally

_USUAL_DAYS = 28
_WINDOWS_WANTED = 16
_WINDOWS_EACH_SIDE = 30
_DATES_PER_WINDOW = 4
_FEWEST_WINDOWS = 4
_FEWEST_OCCURRENCES = 5


def event_days(*tallies: Tally) -> int:
    """Four weeks, or less if a corpus would then hold too few other windows to compare with."""
    spans = [span for tally in tallies if (span := main_span(tally.texts["day"]))]
    days = min(((last - first).days // _WINDOWS_WANTED for first, last in spans), default=0)
    # Whole weeks hold each weekday equally often.
    return min(max(days // 7 * 7, 7), _USUAL_DAYS)


def event_change(tally: Tally, event: date, days: int) -> pl.DataFrame:
    """Each claim's share in the ``days`` before ``event``, and in as many from it on."""
    dated = tally.texts["day"].drop_nulls().sort()
    reach = days * _WINDOWS_EACH_SIDE
    before = int(np.clip((event - dated[0]).days, days, reach))
    after = int(np.clip((dated[-1] - event).days + 1, days, reach))
    rows = compare_windows(*tally.daily(event - timedelta(before), before + after), before, days)
    rows = rows.with_columns(q_value=q_values(pl.col("p_value")))
    return rows.select(
        pl.lit(event).alias("event"),
        pl.lit(tally.corpus).alias("corpus"),
        pl.lit(tally.claims).alias("claim_id"),
        pl.lit(days).alias("days"),
        pl.all(),
        finding(pl.col("change") > 0, "rose", "fell"),
    )


def compare_windows(counts: Floats, totals: Floats, event: int, days: int) -> pl.DataFrame:
    """Test the change at day number ``event`` in daily ``counts``, [days, claims].

    The change is scaled by the claim's own changes at other dates, which carry its trend,
    bursts and autocorrelation. It must then stand out both under Student's t and among all the
    claims' scaled changes at those dates, whose tails may be far heavier.
    """
    step = max(days // _DATES_PER_WINDOW, 1)
    dates = np.arange(days + (event - days) % step, len(totals) - days + 1, step)
    before, after = _window_sums(counts, dates, days)
    before_total, after_total = _window_sums(totals[:, None], dates, days)
    at = int(np.searchsorted(dates, event))
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(1 / before_total + 1 / after_total)
        scores = _scores(before, before_total, after, after_total)
        others = np.isfinite(error[:, 0]) & (np.abs(dates - event) >= days)
        # A date is judged only by dates whose windows do not reach across it.
        apart = (np.abs(dates[:, None] - dates) >= days) & others
        squares = np.nan_to_num(scores) ** 2
        spread = np.sqrt(np.maximum(apart @ squares / apart.sum(axis=1, keepdims=True), 1))
        scaled = np.abs(scores) / spread
        shares = before[at] / before_total[at], after[at] / after_total[at]
    degrees = others.sum() * step / days
    enough = before + after >= _FEWEST_OCCURRENCES
    p_value, critical = np.full(counts.shape[1], np.nan), np.nan
    if degrees >= _FEWEST_WINDOWS and np.isfinite(error[at, 0]):
        placebo = np.sort(scaled[others][enough[others]])
        rank = (len(placebo) - np.searchsorted(placebo, scaled[at])) / max(len(placebo), 1)
        p_value = np.where(enough[at], np.maximum(rank, 2 * stdtr(degrees, -scaled[at])), np.nan)
        critical = stdtrit(degrees, 1 - LEVEL / 2)
    change = shares[1] - shares[0]
    pooled = (before[at] + after[at] + 1) / (before_total[at] + after_total[at] + 2)
    margin = critical * spread[at] * np.sqrt(pooled * (1 - pooled)) * error[at]
    return pl.DataFrame(
        {
            "before": before[at].astype(int),
            "before_total": int(before_total[at, 0]),
            "after": after[at].astype(int),
            "after_total": int(after_total[at, 0]),
            "before_share": shares[0],
            "after_share": shares[1],
            "change": change,
            "change_low": np.maximum(change - margin, -1),
            "change_high": np.minimum(change + margin, 1),
            "p_value": p_value,
        },
        nan_to_null=True,
    )


def _window_sums(daily: Floats, dates: np.ndarray, days: int) -> tuple[Floats, Floats]:
    sums = np.concatenate([np.zeros_like(daily[:1]), daily.cumsum(axis=0)])
    return sums[dates] - sums[dates - days], sums[dates + days] - sums[dates]


def _scores(before: Floats, before_total: Floats, after: Floats, after_total: Floats) -> Floats:
    """The usual z of two shares: about standard normal if texts were independent."""
    pooled = (before + after + 1) / (before_total + after_total + 2)
    variance = pooled * (1 - pooled) * (1 / before_total + 1 / after_total)
    return (after / after_total - before / before_total) / np.sqrt(variance)
