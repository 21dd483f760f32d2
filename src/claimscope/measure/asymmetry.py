"""A test of whether one daily series runs ahead of another.

Shared trends, shared shocks and autocorrelation raise the cross-correlation equally at lags
``+l`` and ``-l``, so the test is of the difference between the two. Both series are whitened
first, by filters that shift nothing in time. The statistic is then a sum of one uncorrelated
term a day, and their squares give its variance whatever the counts' distribution.
"""

import numpy as np
import polars as pl
from scipy.special import ndtr

from claimscope.measure.intervals import Floats

# The shortest and longest lag, in days, that each test takes together.
BANDS = (
    *((1, 1), (2, 3), (3, 6), (5, 9), (8, 14), (12, 19)),
    *((17, 26), (24, 38), (35, 55), (50, 75), (70, 105)),
)
FEWEST_DAYS = 28
_FEWEST_OCCURRENCES = 8
_SPANS_PER_LAG = 5
_TREND_DAYS = 180
_NARROWEST_SPECTRAL_REACH = 10
_CORRELATIONS = ("correlation", "reverse_correlation", "same_period_correlation")


def compare_series(
    posts: Floats, post_totals: Floats, news: Floats, news_totals: Floats
) -> pl.DataFrame:
    """Test daily counts, [days, claims]. The last row is for all the claims together."""
    periods = int(min((post_totals > 0).sum(), (news_totals > 0).sum()))
    occurrences = np.minimum((posts > 0).sum(axis=0), (news > 0).sum(axis=0))
    usable = np.flatnonzero((occurrences >= _FEWEST_OCCURRENCES) & (periods >= FEWEST_DAYS))
    results = np.full((5, posts.shape[1] + 1), np.nan)
    if len(usable):
        x, y = _surprises(posts[:, usable], post_totals), _surprises(news[:, usable], news_totals)
        lags, p_values = _test(_whitened(x), _whitened(y))
        correlations = _cross_correlations(x, y)
        at = (correlations[lag, np.arange(len(lags))] for lag in (lags, -lags, 0))
        results[:, [*usable, -1]] = lags, *at, p_values
    table = pl.DataFrame(results.T, ["lag_days", *_CORRELATIONS, "p_value"], orient="row")
    return table.fill_nan(None).select(
        pl.col("lag_days").cast(int), *_CORRELATIONS, pl.lit(periods).alias("periods"), "p_value"
    )


def _range_sums(values: Floats, first: np.ndarray, last: np.ndarray) -> Floats:
    """The sums of rows ``first`` to ``last``, as far as they exist."""
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    between: Floats = sums[(last + 1).clip(0, len(values))] - sums[first.clip(0, len(values))]
    return between


def _surprises(counts: Floats, totals: Floats) -> Floats:
    """How far each day's count is from what its volume, season and weekday predict."""
    totals, day = totals[:, None], np.arange(len(totals))
    around = day - _TREND_DAYS, day + _TREND_DAYS
    expected = totals * _range_sums(counts, *around) / _range_sums(totals, *around).clip(1)
    surprises = np.sqrt(counts + 3 / 8) - np.sqrt(expected + 3 / 8)
    # The root of a small count is low on average, by an amount that follows the volume.
    surprises += expected / (8 * (expected + 3 / 8) ** 1.5 + 1)
    for weekday in range(7):
        same, held = surprises[weekday::7], totals[weekday::7] > 0
        same -= same.sum(axis=0) / max(held.sum(), 1) * held
    return surprises


def _whitened(series: Floats) -> Floats:
    """Divide by the root of the smoothed spectrum. The mirror image keeps the ends apart."""
    spectrum = np.fft.rfft(np.concatenate([series, series[::-1]]), axis=0)
    at = np.arange(len(spectrum))
    reach = np.maximum(at // 4, _NARROWEST_SPECTRAL_REACH)
    power = _range_sums(np.abs(spectrum) ** 2, at - reach, at + reach)
    power /= _range_sums(np.ones((len(at), 1)), at - reach, at + reach)
    return np.fft.irfft(spectrum / np.sqrt(power.clip(1e-9)), axis=0)[: len(series)]


def _with_sum(columns: Floats) -> Floats:
    return np.column_stack([columns, columns.sum(axis=1)])


def _cross_correlations(x: Floats, y: Floats) -> Floats:
    """Row ``l``, which may be negative, pairs ``x`` with ``y`` that many days later."""
    ours, theirs = (np.fft.rfft(series, 2 * len(x), axis=0) for series in (x, y))
    scale = np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0)).clip(1e-12)
    products = _with_sum(np.fft.irfft(ours.conj() * theirs, axis=0) / scale)
    products[:, -1] /= x.shape[1]
    return products


def _test(x: Floats, y: Floats) -> tuple[np.ndarray, Floats]:
    """Each column's likeliest lag, and its p-value with Bonferroni's correction for the bands."""
    day, correlations = np.arange(len(x)), _cross_correlations(x, y)
    bands = [band for band in BANDS if band[1] * _SPANS_PER_LAG <= len(x)]
    strengths, lags = [], []
    for first, last in bands:
        later = _range_sums(y, day + first, day + last)
        terms = _with_sum(x * (later - _range_sums(y, day - last, day - first)))
        z = terms.sum(axis=0) / np.sqrt((terms**2).sum(axis=0)).clip(1e-12)
        sign, within = np.where(z > 0, 1, -1), np.arange(first, last + 1)
        ahead = np.take_along_axis(correlations, within[:, None] * sign, axis=0)
        # A lead is a rise that follows a rise, not a fall that precedes one.
        strengths.append(np.abs(z) * (ahead.sum(axis=0) > 0))
        lags.append(
            sign * np.average(within[:, None] + 0 * ahead, 0, ahead.clip(1e-6) ** 2).round()
        )
    best, columns = np.argmax(strengths, axis=0), np.arange(x.shape[1] + 1)
    p_values = np.minimum(2 * ndtr(-np.max(strengths, axis=0)) * len(bands), 1)
    return np.array(lags, int)[best, columns], p_values
