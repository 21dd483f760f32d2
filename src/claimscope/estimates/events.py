"""Whether a claim's share changed around a date by more than it does around other dates."""

from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.special import polygamma, stdtr, stdtrit

from claimscope.estimates.intervals import LEVEL, Floats, finding, q_values
from claimscope.estimates.periods import main_span, without_strays
from claimscope.estimates.tally import Tally

# How many windows of each length a corpus should hold, for there to be others to compare with.
_SHORT_WINDOWS, _LONG_WINDOWS = 13, 8
_MOST_DAYS_EACH_SIDE = 20 * 365
_MOST_BORROWED_DEGREES = 20
_WINDOWS_EACH_SIDE = 30
_DATES_PER_WINDOW = 4
_FEWEST_WINDOWS = 4
_FEWEST_TO_BORROW = 5
_FEWEST_OCCURRENCES = 5


def event_windows(*tallies: Tally) -> list[int]:
    """The days on each side to try: up to four weeks, and for a long study a lasting change."""
    spans = [span for tally in tallies if (span := main_span(tally.texts["day"]))]
    return windows_for(min(((last - first).days for first, last in spans), default=0))


def windows_for(span: int) -> list[int]:
    # Whole weeks hold each weekday equally often.
    short = min(max(span // _SHORT_WINDOWS // 7, 1), 4) * 7
    long = min(span // _LONG_WINDOWS // 7, 52) * 7
    return [short, long] if long >= 2 * short else [short]


def event_change(tally: Tally, event: date, windows: list[int]) -> pl.DataFrame:
    """Each claim's share in some days before ``event``, and in as many from it on."""
    dated, longest = without_strays(tally.texts["day"]), max(windows)
    reach = min(longest * _WINDOWS_EACH_SIDE, max(_MOST_DAYS_EACH_SIDE, longest))
    before = int(np.clip((event - dated[0]).days, longest, reach))
    after = int(np.clip((dated[-1] - event).days + 1, longest, reach))
    rows = compare_event(*tally.daily(event - timedelta(before), before + after), before, windows)
    return rows.select(
        pl.lit(event).alias("event"),
        pl.lit(tally.corpus).alias("corpus"),
        pl.lit(tally.claims).alias("claim_id"),
        pl.all(),
        finding(pl.col("change") > 0, "rose", "fell"),
    )


def compare_event(counts: Floats, totals: Floats, event: int, windows: list[int]) -> pl.DataFrame:
    """Try each window, with Bonferroni's correction. A row shows the first, or its finding's."""
    tried = pl.concat(
        compare_windows(counts, totals, event, days)
        .insert_column(0, pl.lit(days).alias("days"))
        .with_row_index("place")
        for days in windows
    )
    p_value = pl.col("p_value")
    best = tried.group_by("place").agg(
        pl.col("days").sort_by(p_value, "days", nulls_last=True).first().alias("best"),
        p_value=(p_value.min() * p_value.count()).clip(upper_bound=1),
    )
    rows = tried.drop("p_value").join(best.with_columns(q_value=q_values(p_value)), on="place")
    shown = pl.when(pl.col("q_value") <= LEVEL).then("best").otherwise(windows[0])
    return rows.filter(pl.col("days") == shown).sort("place").drop("place", "best")


def compare_windows(counts: Floats, totals: Floats, event: int, days: int) -> pl.DataFrame:
    """Test the change at day number ``event`` in daily ``counts``, [days, claims].

    The change is scaled by the claim's own changes at other dates, which carry its trend,
    bursts and autocorrelation. It must then stand out both under Student's t and among all the
    claims' scaled changes at those dates, whose tails may be far heavier.
    """
    step = max(days // _DATES_PER_WINDOW, 1)
    dates = np.arange(days + (event - days) % step, len(totals) - days + 1, step)
    dates = dates[np.abs(dates - event) <= _WINDOWS_EACH_SIDE * days]
    before, after = _window_sums(counts, dates, days)
    before_total, after_total = _window_sums(totals[:, None], dates, days)
    at = int(np.searchsorted(dates, event))
    with np.errstate(divide="ignore", invalid="ignore"):
        error = np.sqrt(1 / before_total + 1 / after_total)
        scores = _scores(before, before_total, after, after_total)
        # A date is judged only by dates whose windows hold none of the days after it.
        clear = (dates <= dates[:, None] - days) | (dates >= dates[:, None] + 2 * days)
        others = np.isfinite(error[:, 0]) & clear[at]
        apart = clear & others
        squares = np.nan_to_num(scores) ** 2
        windows = others.sum() * step / days
        variances, degrees = _moderated(apart @ squares / apart.sum(axis=1)[:, None], at, windows)
        spread = np.sqrt(np.maximum(variances, 1))
        scaled = np.abs(scores) / spread
        shares = before[at] / before_total[at], after[at] / after_total[at]
    enough = before + after >= _FEWEST_OCCURRENCES
    p_value, critical = np.full(counts.shape[1], np.nan), np.nan
    if windows >= _FEWEST_WINDOWS and np.isfinite(error[at, 0]):
        placebo = np.sort(scaled[others[:, None] & enough & np.isfinite(scaled)])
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


def _moderated(variances: Floats, at: int, degrees: float) -> tuple[Floats, float]:
    """Draw the claims' variances together as far as they are alike (Smyth 2004)."""
    known = variances[at][variances[at] > 0]
    if len(known) < _FEWEST_TO_BORROW or degrees < _FEWEST_WINDOWS:
        return variances, degrees
    unlike = np.log(known).var(ddof=1) - polygamma(1, degrees / 2)
    borrowed = min(2 / max(unlike, 1e-6), _MOST_BORROWED_DEGREES, len(known))
    pooled = (degrees * variances + borrowed * known.mean()) / (degrees + borrowed)
    return pooled, degrees + borrowed


def _window_sums(daily: Floats, dates: np.ndarray, days: int) -> tuple[Floats, Floats]:
    sums = np.concatenate([np.zeros_like(daily[:1]), daily.cumsum(axis=0)])
    return sums[dates] - sums[dates - days], sums[dates + days] - sums[dates]


def _scores(before: Floats, before_total: Floats, after: Floats, after_total: Floats) -> Floats:
    """The usual z of two shares: about standard normal if texts were independent."""
    pooled = (before + after + 1) / (before_total + after_total + 2)
    variance = pooled * (1 - pooled) * (1 / before_total + 1 / after_total)
    return (after / after_total - before / before_total) / np.sqrt(variance)
