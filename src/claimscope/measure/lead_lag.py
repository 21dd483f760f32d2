"""Whether a claim rises in the posts before it rises in the news, or after.

Shared trends, shared shocks and autocorrelation all raise the cross-correlation equally at lag
``+l`` and lag ``-l``. So the test is of the difference between the two, whose variance comes
from blocks of time rather than from any model of the counts.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtr

from claimscope.measure.intervals import LEVEL, Floats, finding, q_values
from claimscope.measure.periods import DAYS, main_span
from claimscope.measure.tally import Tally

LONGEST_LAG = {"day": 6, "week": 4, "month": 3}
FEWEST_PERIODS = 40
_FEWEST_OCCURRENCES = 8
_TREND_PERIODS = 12
_BLOCK = 4
_SLIGHT_OVERLAP = 0.25
_LONGEST_DAYS = 20 * 365


@dataclass(frozen=True)
class Overlap:
    """The days that both corpora cover, and the share of each one's dated texts in them."""

    first: date
    days: int
    posts_share: float
    news_share: float

    @property
    def enough(self) -> bool:
        return min(self.posts_share, self.news_share) >= _SLIGHT_OVERLAP

    def record(self) -> dict[str, Any]:
        last = self.first + timedelta(self.days - 1)
        limits = {"first": self.first, "last": last}
        spelled = {name: day.isoformat() if self.days else None for name, day in limits.items()}
        return vars(self) | spelled | {"enough": self.enough}


def overlap(posts: Tally, news: Tally) -> Overlap | None:
    dated = [tally.texts["day"].drop_nulls() for tally in (posts, news)]
    ours, theirs = map(main_span, dated)
    if ours is None or theirs is None:
        return None
    first, last = max(ours[0], theirs[0]), min(ours[1], theirs[1])
    shares = (round(days.is_between(first, last).sum() / len(days), 4) for days in dated)
    return Overlap(first, max((last - first).days + 1, 0), *shares)


def lead_lag(posts: Tally, news: Tally, shared: Overlap) -> tuple[pl.DataFrame, dict[str, Any]]:
    """A row for each claim in both corpora, and the finding for all of them together."""
    claims = posts.claims.filter(posts.claims.is_in(news.claims.implode()))
    days = min(shared.days, _LONGEST_DAYS)
    series = []
    for tally in (posts, news):
        counts, totals = tally.daily(shared.first + timedelta(shared.days - days), days)
        series += [counts[:, tally.claims.is_in(claims.implode()).to_numpy()], totals]
    rows = compare_series(*series)
    together = rows.row(-1, named=True)
    each = rows.head(-1).with_columns(q_value=q_values(pl.col("p_value")))
    each = each.select(
        pl.lit(claims).alias("claim_id"),
        finding(pl.col("lag") > 0, "posts lead", "news leads"),
        pl.all(),
    )
    verdict = "too little data"
    if together["p_value"] is not None:
        leader = "posts lead" if together["lag"] > 0 else "news leads"
        verdict = leader if together["p_value"] <= LEVEL else "unclear"
    summary = {name: together[name] for name in ("lag", "lag_unit", "p_value")}
    return each, {"finding": verdict, **summary, "claims_tested": each["p_value"].count()}


def compare_series(
    posts: Floats, post_totals: Floats, news: Floats, news_totals: Floats
) -> pl.DataFrame:
    """Test daily counts, [days, claims]. The last row is for all the claims together."""
    tests = [pl.DataFrame(schema=_TEST)]
    for unit in LONGEST_LAG:
        sums = [_in_periods(daily, DAYS[unit]) for daily in (posts, post_totals, news, news_totals)]
        periods = int(((sums[1] > 0) & (sums[3] > 0)).sum())
        if periods >= FEWEST_PERIODS:
            occurrences = np.minimum((sums[0] > 0).sum(axis=0), (sums[2] > 0).sum(axis=0))
            usable = occurrences >= _FEWEST_OCCURRENCES
            x, y = (_surprises(*sums[at : at + 2], unit) * usable for at in (0, 2))
            tests += [test.with_columns(periods=periods) for test in _tests(x, y, unit)]
    tested = pl.concat(tests, how="vertical_relaxed").filter(pl.col("p_value").is_not_nan())
    # Bonferroni's correction pays for having tried every lag.
    corrected = (pl.min("p_value") * pl.len()).clip(upper_bound=1)
    best = tested.with_columns(corrected=corrected.over("place"))
    best = best.sort("p_value", maintain_order=True).unique("place", keep="first")
    places = pl.DataFrame({"place": np.arange(posts.shape[1] + 1)})
    return places.join(best, on="place", how="left", maintain_order="left").select(
        pl.exclude("place", "p_value", "corrected"), p_value="corrected"
    )


_TEST: dict[str, Any] = {
    "place": pl.Int64,
    "lag": pl.Int64,
    "lag_unit": pl.String,
    "lag_days": pl.Int64,
    "correlation": pl.Float64,
    "reverse_correlation": pl.Float64,
    "same_period_correlation": pl.Float64,
    "p_value": pl.Float64,
    "periods": pl.Int64,
}


def _in_periods(daily: Floats, days: int) -> Floats:
    periods = len(daily) // days
    sums: Floats = daily[: periods * days].reshape(periods, days, *daily.shape[1:]).sum(axis=1)
    return sums


def _moving_sum(values: Floats, reach: int) -> Floats:
    sums = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
    at = np.arange(len(values))
    return sums[np.minimum(at + reach + 1, len(values))] - sums[np.maximum(at - reach, 0)]


def _surprises(counts: Floats, totals: Floats, unit: str) -> Floats:
    """How far each period's count is from what its volume and its neighbours' share predict."""
    totals = totals[:, None]
    expected = totals * _moving_sum(counts, _TREND_PERIODS)
    expected /= np.maximum(_moving_sum(totals, _TREND_PERIODS), 1)
    surprises = np.sqrt(counts + 3 / 8) - np.sqrt(expected + 3 / 8)
    # The root of a small count is low on average, by an amount that follows the volume.
    surprises += expected / (8 * (expected + 3 / 8) ** 1.5 + 1)
    cycle = 7 if unit == "day" else 1
    for weekday in range(cycle):
        same, held = surprises[weekday::cycle], totals[weekday::cycle] > 0
        same -= same.sum(axis=0) / max(held.sum(), 1) * held
    spread = surprises.std(axis=0)
    scaled: Floats = surprises / np.where(spread > 1e-9, spread, np.inf)
    return scaled


def _tests(x: Floats, y: Floats, unit: str) -> list[pl.DataFrame]:
    def with_sum(products: Floats) -> Floats:
        return np.column_stack([products, products.sum(axis=1)])

    def correlation(products: Floats) -> Floats:
        sums: Floats = with_sum(products.sum(axis=0, keepdims=True))[0]
        return sums / scale

    scale = with_sum(np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0))[None])[0] + 1e-12
    same_period, tests = correlation(x * y), []
    for lag in range(1, LONGEST_LAG[unit] + 1):
        posts_first, news_first = x[:-lag] * y[lag:], y[:-lag] * x[lag:]
        blocks = with_sum(_in_periods(posts_first - news_first, max(_BLOCK, lag + 1)))
        with np.errstate(divide="ignore", invalid="ignore"):
            t = blocks.mean(axis=0) / blocks.std(axis=0, ddof=1) * np.sqrt(len(blocks))
        forward, backward = correlation(posts_first), correlation(news_first)
        ahead = np.where(t > 0, forward, backward)
        signed = np.where(t > 0, lag, -lag)
        test = {
            "place": np.arange(len(t)),
            "lag": signed,
            "lag_unit": unit,
            "lag_days": signed * DAYS[unit],
            "correlation": ahead,
            "reverse_correlation": np.where(t > 0, backward, forward),
            "same_period_correlation": same_period,
            # A lead is a rise that follows a rise, not a fall that precedes one.
            "p_value": np.where(ahead <= 0, 1, 2 * stdtr(len(blocks) - 1, -np.abs(t))) + 0 * t,
        }
        tests.append(pl.DataFrame(test))
    return tests
