"""What the estimates rest on, in sentences for the reader."""

from datetime import date
from typing import Any

import polars as pl

from claimscope.estimates.asymmetry import FEWEST_DAYS
from claimscope.estimates.labels import ALL, NO_GROUP
from claimscope.estimates.lead_lag import Overlap
from claimscope.estimates.tally import Tally
from claimscope.estimates.trends import Trends


def describe_corpus(tally: Tally, period: str, trends: Trends) -> dict[str, Any]:
    days = tally.texts["day"].drop_nulls().sort()
    groups = trends.denominators.filter(pl.col("group") != ALL)
    listed = groups.filter("in_trends")
    return {
        "unit": tally.unit,
        "period": period if len(days) else None,
        "group_period": trends.group_period if len(days) else None,
        "texts": tally.texts.height,
        "undated": tally.texts["day"].null_count(),
        "ungrouped": int((tally.texts["group"] == NO_GROUP).sum()),
        "groups": groups["group"].n_unique(),
        "groups_in_trends": listed["group"].n_unique(),
        "groups_by_period": listed.filter(pl.col("period") != ALL)["group"].n_unique(),
        "first": days[0].isoformat() if len(days) else None,
        "last": days[-1].isoformat() if len(days) else None,
    }


def corpus_notes(name: str, corpus: dict[str, Any], events: list[date], days: int) -> list[str]:
    texts, notes = "posts" if name == "posts" else "articles", []
    if corpus["period"] is None:
        notes.append(f"The {texts} have no dates, so nothing in them is followed over time.")
    elif corpus["undated"]:
        notes.append(
            f"{corpus['undated']:,} of {corpus['texts']:,} {texts} have no date. They count in "
            "the totals, under the period (undated)."
        )
    if corpus["groups"] > corpus["groups_by_period" if corpus["period"] else "groups_in_trends"]:
        notes.append(
            f"Of {corpus['groups']:,} groups in the {name}, trends.csv has totals for the largest "
            f"{corpus['groups_in_trends']:,} and periods for the largest "
            f"{corpus['groups_by_period']:,}. Raise --max-rows for more; "
            "estimates/counts.parquet has every count."
        )
    if corpus["group_period"] != corpus["period"]:
        notes.append(
            f"In trends.csv the groups of the {name} go by {corpus['group_period']}, to save "
            f"rows. Raise --max-rows to have them by {corpus['period']}."
        )
    for event in events if corpus["period"] else []:
        before = (event - date.fromisoformat(corpus["first"])).days
        after = (date.fromisoformat(corpus["last"]) - event).days + 1
        if min(before, after) < days:
            notes.append(
                f"The {texts} run from {corpus['first']} to {corpus['last']}, which does not "
                f"cover {days} days on each side of {event}."
            )
    return notes


def timing_notes(shared: Overlap | None, together: dict[str, Any] | None) -> list[str]:
    notes = []
    if shared and not shared.days:
        notes.append(
            "The posts and the news do not overlap in time, so neither can be seen to lead, and "
            "uptake compares different periods."
        )
    elif shared and not shared.enough:
        notes.append(
            f"The posts and the news barely overlap in time: the {shared.days:,} days that they "
            f"share hold {shared.posts_share:.0%} of the posts and {shared.news_share:.0%} of the "
            "articles. Uptake mostly compares different periods."
        )
    if shared and shared.days and together and not together["claims_tested"]:
        notes.append(
            f"No claim could be tested for a lead or lag. That takes {FEWEST_DAYS} days with "
            "both posts and articles, and a claim that recurs in both."
        )
    return notes


def event_notes(events: pl.DataFrame | None) -> list[str]:
    if events is None:
        return []
    untested = events.group_by("event", "corpus", "days", maintain_order=True).agg(
        lost=pl.col("change").is_not_null().any() & pl.col("change_low").is_null().all()
    )
    return [
        f"There are too few other dates in the {corpus} to tell whether a change around {event} "
        "is unusual. "
        f"Try fewer --event-days than {days}."
        for event, corpus, days, _ in untested.filter("lost").iter_rows()
    ]


def methods(unit: str | None, tables: dict[str, pl.DataFrame], windows: list[int]) -> str:
    sentences = [
        "Shares have 95% Wilson intervals on an effective sample size, from variances clustered "
        "by story (copies and retweets) and, for posts, by account."
    ]
    if unit == "articles":
        sentences.append("An article counts once for a claim, however many passages repeat it.")
    if unit == "passages":
        sentences.append("Shares of the news are non-overlapping matched passages per window.")
    if "lead_lag" in tables:
        sentences.append(
            "Leads and lags were tested as asymmetry in the cross-correlation of the detrended "
            "and whitened daily series, with a Bonferroni correction over bands of lags."
        )
    if "events" in tables:
        days = " or ".join(map(str, windows))
        sentences.append(
            f"The change between the {days} days before and after each event was compared with "
            "the same change at other dates"
            + (", with a Bonferroni correction for the two lengths." if windows[1:] else ".")
        )
    sentences.append(
        "Findings hold the false discovery rate across claims at 5% (Benjamini-Hochberg). They "
        "are associations, and do not show that one thing caused another."
    )
    return " ".join(sentences)
