"""Whether a claim rises in the posts before it rises in the news, or after."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from claimscope.estimates.asymmetry import compare_series
from claimscope.estimates.intervals import LEVEL, Floats, finding, q_values
from claimscope.estimates.periods import main_span
from claimscope.estimates.tally import Tally, broadest
from claimscope.study.schema import LeadLagRecord, OverlapRecord

_SLIGHT_OVERLAP = 1 / 3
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

    def record(self) -> OverlapRecord:
        last = self.first + timedelta(self.days - 1)
        return {
            "first": self.first.isoformat() if self.days else None,
            "days": self.days,
            "posts_share": self.posts_share,
            "news_share": self.news_share,
            "last": last.isoformat() if self.days else None,
            "enough": self.enough,
        }


def overlap(posts: Tally, news: Tally) -> Overlap | None:
    dated = [tally.texts["day"].drop_nulls() for tally in (posts, news)]
    ours, theirs = map(main_span, dated)
    if ours is None or theirs is None:
        return None
    first, last = max(ours[0], theirs[0]), min(ours[1], theirs[1])
    shares = (round(int(days.is_between(first, last).sum()) / len(days), 4) for days in dated)
    return Overlap(first, max((last - first).days + 1, 0), *shares)


def lead_lag(posts: Tally, news: Tally, shared: Overlap) -> tuple[pl.DataFrame, LeadLagRecord]:
    """A row for each claim in both corpora, and the finding for all of them together."""
    claims = posts.claims.filter(posts.claims.is_in(news.claims.implode()))
    days = min(shared.days, _LONGEST_DAYS)

    def series(tally: Tally) -> tuple[Floats, Floats]:
        counts, totals = tally.daily(shared.first + timedelta(shared.days - days), days)
        return counts[:, tally.claims.is_in(claims.implode()).to_numpy()], totals

    in_weeks = pl.col("lag_days").abs() >= 14
    pooled = claims.to_frame("claim_id").select(broadest(posts.parent) & broadest(news.parent))
    rows = compare_series(*series(posts), *series(news), pooled.to_series().to_numpy()).select(
        pl.when(in_weeks)
        .then(pl.col("lag_days") / 7)
        .otherwise("lag_days")
        .round()
        .cast(int)
        .alias("lag"),
        pl.when(in_weeks)
        .then(pl.lit("week"))
        .when(~in_weeks)
        .then(pl.lit("day"))
        .alias("lag_unit"),
        pl.all(),
    )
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
    return each, {
        "finding": verdict,
        "lag": together["lag"],
        "lag_unit": together["lag_unit"],
        "p_value": together["p_value"],
        "claims_tested": each["p_value"].count(),
    }
