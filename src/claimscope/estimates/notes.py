"""What the estimates rest on, in sentences for the reader."""

from datetime import date

import polars as pl

from claimscope.estimates.asymmetry import FEWEST_DAYS
from claimscope.estimates.lead_lag import Overlap
from claimscope.estimates.periods import without_strays
from claimscope.estimates.tally import Tally
from claimscope.estimates.trends import Trends
from claimscope.study.schema import (
    ALL,
    ESTIMATE_FILES,
    NO_GROUP,
    TRENDS,
    CorpusRecord,
    LeadLagRecord,
)

_TEXTS = {"posts": "posts", "news": "articles"}
_MORE_ROWS = "Raise the limit with `claimscope estimate --max-rows`"


def describe_corpus(tally: Tally, period: str, trends: Trends) -> CorpusRecord:
    days = tally.texts["day"].drop_nulls().sort()
    groups = trends.denominators.filter(pl.col("group") != ALL)
    listed = groups.filter("in_trends")
    record: CorpusRecord = {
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
    if tally.unjudged.height:
        record["not_judged"] = tally.unjudged.height
    return record


def unjudged_notes(name: str, corpus: CorpusRecord) -> list[str]:
    if not (unjudged := corpus.get("not_judged")):
        return []
    return [
        f"{unjudged:,} of {unjudged + corpus['texts']:,} {_TEXTS[name]} are in a language that the "
        f"models do not know. Shares are of the other {corpus['texts']:,}; to include "
        "them, use a multilingual stance model and encoder."
    ]


def undated_notes(name: str, corpus: CorpusRecord) -> list[str]:
    if corpus["period"] is None:
        return [f"The {_TEXTS[name]} have no dates, so nothing in them is followed over time."]
    if corpus["undated"]:
        return [
            f"{corpus['undated']:,} of {corpus['texts']:,} {_TEXTS[name]} have no date. They count "
            "in the totals, under the period (undated)."
        ]
    return []


def size_notes(name: str, corpus: CorpusRecord) -> list[str]:
    """What the trends leave out to stay within ``max_rows``."""
    notes = []
    listed = corpus["groups_by_period"] if corpus["period"] else corpus["groups_in_trends"]
    if corpus["groups"] > listed:
        notes.append(
            f"Of {corpus['groups']:,} groups in the {name}, {TRENDS} has totals for the largest "
            f"{corpus['groups_in_trends']:,} and periods for the largest "
            f"{corpus['groups_by_period']:,}. {_MORE_ROWS} for more; "
            f"{ESTIMATE_FILES['counts']} has every count."
        )
    if corpus["group_period"] != corpus["period"]:
        notes.append(
            f"In {TRENDS} the groups of the {name} go by {corpus['group_period']}, to save "
            f"rows. {_MORE_ROWS} to have them by {corpus['period']}."
        )
    return notes


def span_notes(tally: Tally, events: list[date], days: int) -> list[str]:
    if (dated := without_strays(tally.texts["day"])).is_empty():
        return []
    name, first, last = tally.corpus, dated[0], dated[-1]
    return [
        f"The {_TEXTS[name]} run from {first} to {last}, which does not cover {days} days on each "
        f"side of {event}."
        for event in events
        if min((event - first).days, (last - event).days + 1) < days
    ]


def timing_notes(shared: Overlap | None, together: LeadLagRecord | None) -> list[str]:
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
        f"is unusual. Try fewer days than {days}, with `claimscope estimate --event-days`."
        for event, corpus, days, _ in untested.filter("lost").iter_rows()
    ]


def methods(tallies: list[Tally], tables: dict[str, pl.DataFrame], windows: list[int]) -> str:
    sentences = [
        "Shares have 95% Wilson intervals on an effective sample size, from variances clustered "
        "by story (copies and retweets) and, for posts, by account."
    ]
    units = {tally.unit: tally for tally in tallies}
    if "posts" in units and "disagree" in units["posts"].outcomes:
        sentences.append(
            "A post counts for every claim that it makes, so the claims' shares can add up to more "
            "than the share of posts with a claim; denials are counted apart."
        )
    if any(tally.unjudged.height for tally in tallies):
        sentences.append("Texts in a language that the models do not know were left out.")
    if "articles" in units:
        sentences.append("An article counts once for a claim, however many passages repeat it.")
    if "passages" in units:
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
