"""A test of whether one daily series runs ahead of another.

Shared trends, shared shocks and autocorrelation raise the cross-correlation equally at lags
``+l`` and ``-l``, so the test is of the difference between the two. Both series are whitened
first, by filters that shift nothing in time. The statistic is then a sum of one uncorrelated
term a day, and their squares give its variance whatever the counts' distribution.
"""

import numpy as np
import polars as pl
from scipy import fft
from scipy.special import ndtr

from claimscope.estimates.intervals import Floats

# The shortest and longest lag, in days, that each test takes together.
BANDS = (
    *((1, 1), (2, 3), (3, 6), (5, 9), (8, 14), (12, 19)),
    *((17, 26), (24, 38), (35, 55), (50, 75), (70, 105)),
)
FEWEST_DAYS = 28
_LONGEST = BANDS[-1][1]
_FEWEST_OCCURRENCES = 8
_SPANS_PER_LAG = 5
_TREND_DAYS = 180
_NARROWEST_SPECTRAL_REACH = 10
_CORRELATIONS = ("correlation", "reverse_correlation", "same_period_correlation")


def compare_series(
    posts: Floats,
    post_totals: Floats,
    news: Floats,
    news_totals: Floats,
    pooled: np.ndarray | bool = True,
) -> pl.DataFrame:
    """Test daily counts, [days, claims]. The last row is for the ``pooled`` claims together."""
    periods = int(min((post_totals > 0).sum(), (news_totals > 0).sum()))
    occurrences = np.minimum((posts > 0).sum(axis=0), (news > 0).sum(axis=0))
    usable = np.flatnonzero((occurrences >= _FEWEST_OCCURRENCES) & (periods >= FEWEST_DAYS))
    results = np.full((5, posts.shape[1] + 1), np.nan)
    if len(usable):
        x, y = _surprises(posts[:, usable], post_totals), _surprises(news[:, usable], news_totals)
        chosen = np.broadcast_to(pooled, posts.shape[1])[usable]
        lags, p_values = _test(_whitened(x, post_totals > 0), _whitened(y, news_totals > 0), chosen)
        correlations = _cross_correlations(x, y, chosen)
        at = (correlations[np.arange(len(lags)), lag] for lag in (lags, -lags, 0))
        results[:, [*usable, -1]] = lags, *at, p_values
    table = pl.DataFrame(results.T, ["lag_days", *_CORRELATIONS, "p_value"], orient="row")
    return table.fill_nan(None).select(
        pl.col("lag_days").cast(int), *_CORRELATIONS, pl.lit(periods).alias("periods"), "p_value"
    )


def _running(values: Floats, reach: int) -> Floats:
    """Running sums along rows, padded so that any range within ``reach`` of a day is a slice."""
    padded = np.pad(values, ((0, 0), (reach + 1, reach)))
    return np.cumsum(padded, axis=1, out=padded)


def _surprises(counts: Floats, totals: Floats) -> Floats:
    """How far each day's count is from what its volume, season and weekday predict.

    It takes [days, claims]. From here on arrays are [claims, days], in single precision.
    """
    counts, totals = (np.ascontiguousarray(a.T, "float32") for a in (counts, totals[:, None]))
    nearby = [_running(values, _TREND_DAYS) for values in (counts, totals)]
    nearby = [sums[:, 2 * _TREND_DAYS + 1 :] - sums[:, : totals.size] for sums in nearby]
    expected = nearby[0] * (totals / nearby[1].clip(1))
    root = np.sqrt(expected + 3 / 8)
    # The root of a small count is low on average, by an amount that follows the volume.
    surprises: Floats = np.sqrt(counts + 3 / 8) - root + expected / (8 * root * root * root + 1)
    for weekday in range(7):
        same, held = surprises[:, weekday::7], totals[:, weekday::7] > 0
        same -= same.sum(axis=1, keepdims=True) / max(int(held.sum()), 1) * held
    return surprises


def _whitened(series: Floats, held: np.ndarray) -> Floats:
    """Divide by the root of the smoothed spectrum. A cosine transform keeps the ends apart.

    Only the days that ``held`` texts take part, or gaps would echo in the result.
    """
    spectrum, at = fft.dct(series[:, held], norm="ortho"), np.arange(held.sum())
    reach = np.maximum(at // 4, _NARROWEST_SPECTRAL_REACH)
    first, end = (at - reach).clip(0), (at + reach + 1).clip(max=len(at))
    sums = _running(np.square(spectrum, dtype=float), 0)
    spectrum /= np.sqrt(((sums[:, end] - sums[:, first]) / (end - first)).clip(1e-9))
    whitened = np.zeros_like(series)
    whitened[:, held] = fft.idct(spectrum, norm="ortho")
    return whitened


def _cross_correlations(x: Floats, y: Floats, pooled: np.ndarray) -> Floats:
    """Column ``l``, which may be negative, pairs ``x`` with ``y`` that many days later.

    The last row is the mean of the ``pooled`` ones.
    """
    size = fft.next_fast_len(x.shape[1] + _LONGEST, real=True)
    products = fft.irfft(fft.rfft(x, size).conj() * fft.rfft(y, size), size)
    scale = np.sqrt(np.vecdot(x, x) * np.vecdot(y, y)).clip(1e-12)
    each = products[:, np.r_[: _LONGEST + 1, -_LONGEST:0]] / scale[:, None]
    return np.vstack([each, each[pooled].sum(axis=0) / max(int(pooled.sum()), 1)])


def _test(x: Floats, y: Floats, pooled: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Each row's likeliest lag, and its p-value with Bonferroni's correction for the bands."""
    days, correlations, sums = x.shape[1], _cross_correlations(x, y, pooled), _running(y, _LONGEST)

    def summed(first: int, last: int) -> Floats:
        return sums[:, _LONGEST + last + 1 :][:, :days] - sums[:, _LONGEST + first :][:, :days]

    bands = [band for band in BANDS if band[1] * _SPANS_PER_LAG <= days]
    strengths, lags = [], []
    for first, last in bands:
        terms = x * (summed(first, last) - summed(-last, -first))
        terms = np.vstack([terms, terms[pooled].sum(axis=0)])
        z = terms.sum(axis=1) / np.sqrt(np.vecdot(terms, terms)).clip(1e-12)
        within = np.where(z > 0, 1, -1)[:, None] * np.arange(first, last + 1)
        ahead = np.take_along_axis(correlations, within, axis=1)
        # A lead is a rise that follows a rise, not a fall that precedes one.
        strengths.append(np.abs(z, dtype=float) * (ahead.sum(axis=1) > 0))
        lags.append(np.average(within, axis=1, weights=ahead.clip(1e-6) ** 2).round())
    best, rows = np.argmax(strengths, axis=0), np.arange(len(x) + 1)
    p_values = np.minimum(2 * ndtr(-np.max(strengths, axis=0)) * len(bands), 1)
    return np.array(lags, int)[best, rows], p_values
