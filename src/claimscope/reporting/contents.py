"""Everything that the report's template shows."""

from itertools import islice
from typing import Any

import polars as pl

from claimscope.charts.figure import Figure
from claimscope.charts.trend_chart import trend_chart
from claimscope.matching.uncovered import DENIAL
from claimscope.reporting import figures, findings
from claimscope.reporting.methods import input_accounts, methods_paragraphs, settings_rows
from claimscope.reporting.overview import Overview
from claimscope.reporting.quotes import choose_quotes
from claimscope.reporting.speakers_and_tone import SpeakersAndTone
from claimscope.reporting.timing_figures import (
    TREND_NOTE,
    event_dates,
    timing_figures,
    trend_figures,
    trend_panels,
)
from claimscope.study.schema import ALL, EXAMPLE_COLUMNS, NO_GROUP, TRENDS

# These keep the page near 10 MB however large the study; its tables hold the rest.
_DETAILED_CLAIMS = 1000
_TREND_PERIODS = 130_000
_GROUP_CARDS = 500

_UNPACKED_CLAIMS = 40  # The others' evidence is parsed only when opened.
_TREND_WIDTH = 380
_CLAIMS_PER_CARD = 3
_LINKS = ("parent_id", "opposite_id")


def page_figures(overview: Overview) -> dict[str, list[Figure]]:
    """The figures of each section of the page."""
    featured = overview.claims["claim_id"].head(1).to_list()
    sections: dict[str, list[Figure | None]] = {
        "answer": [*figures.answer_figures(overview)],
        "timing": [*trend_figures(overview, featured), *timing_figures(overview)],
        "posts": [figures.group_figure(overview, "posts")],
        "news": [figures.group_figure(overview, "news")],
        "map": [figures.map_figure(overview)],
        "validation": [*figures.validation_figures(overview)],
    }
    return {name: list(filter(None, section)) for name, section in sections.items()}


def page_contents(overview: Overview, enriched: SpeakersAndTone) -> dict[str, Any]:
    themes = _themes(overview, enriched)
    quoted = (
        claim | {"voices": voices}
        for claim in overview.claims.iter_rows(named=True)
        if {"agree", "disagree"} & set(voices := enriched.voices.get(claim["claim_id"], {}))
    )
    return {
        "overview": overview,
        "cautions": [note for note in overview.notices if note not in overview.size_notes],
        "size_notes": overview.size_notes,
        "lede": findings.lede(overview),
        "findings": findings.findings(overview, enriched.findings),
        "timing": list(findings.timing(overview)),
        "sensitivity": findings.sensitivity(overview),
        "themes": themes,
        "uncovered": _uncovered_cards(overview),
        "quoted_claims": list(islice(quoted, figures.ROWS)),
        "trend_note": TREND_NOTE,
        "groups": {corpus: _group_cards(overview, corpus) for corpus in ("posts", "news")},
        "validation": overview.validation(),
        "accounts": input_accounts(overview),
        "methods": methods_paragraphs(overview),
        "settings": settings_rows(overview),
    }


def _themes(overview: Overview, enriched: SpeakersAndTone) -> list[list[dict[str, Any]]]:
    """The claims with their quotes and trends, each before those under it, theme by theme."""
    detailed = overview.claims["claim_id"].head(_DETAILED_CLAIMS).to_list()
    quotes = choose_quotes(overview, detailed) if overview.source_text else {}
    periods = min(_TREND_WIDTH, _TREND_PERIODS // max(1, len(detailed)))
    panels = trend_panels(overview, claim_ids=detailed, most_periods=periods)
    events = event_dates(overview)
    claims = {claim["claim_id"]: claim for claim in overview.claims.iter_rows(named=True)}
    under: dict[int | None, list[dict[str, Any]]] = {}
    for rank, (claim_id, claim) in enumerate(claims.items()):
        claim["parent"], claim["opposite"] = map(claims.get, map(claim.get, _LINKS))
        claim |= {"quotes": quotes.get(claim_id, {}), "trend": None, "brief": rank >= len(detailed)}
        claim["voices"] = {} if claim["brief"] else enriched.voices.get(claim_id, {})
        claim["sentiment"] = enriched.sentiment.get(claim_id)
        claim["packed"] = rank >= _UNPACKED_CLAIMS
        if claim_id in panels:
            chart = trend_chart(panels[claim_id], events, _TREND_WIDTH)
            claim["trend"] = chart.svg(f"Claim {claim_id} over time. The numbers are in {TRENDS}.")
        under.setdefault(claim["parent_id"], []).append(claim)

    def family(claim: dict[str, Any], depth: int = 0) -> list[dict[str, Any]]:
        claim["children"], claim["depth"] = under.get(claim["claim_id"], []), depth
        return [claim, *(each for child in claim["children"] for each in family(child, depth + 1))]

    themes: dict[int | None, list[dict[str, Any]]] = {}
    for claim in under.get(None, []):
        themes.setdefault(claim["theme_id"], []).extend(family(claim))
    return list(themes.values())


def _uncovered_cards(overview: Overview) -> list[dict[str, Any]]:
    claims = {claim["claim_id"]: claim for claim in overview.claims.iter_rows(named=True)}
    return [
        group
        | {
            "claim": claims.get(group["nearest_claim_id"]),
            "denies": group["kind"] == DENIAL,
            "example": group.get(EXAMPLE_COLUMNS[0]),
        }
        for group in overview.uncovered.iter_rows(named=True)
    ]


def _group_cards(overview: Overview, corpus: str) -> list[dict[str, Any]]:
    """The largest groups, each with its top and its most distinctive claims."""
    groups, claims = overview.estimates("groups"), overview.estimates("group_claims")
    if groups is None or (corpus == "news" and not overview.has_news):
        return []
    groups = groups.filter(pl.col("group") != ALL, corpus=corpus)
    if groups.filter(pl.col("group") != NO_GROUP).is_empty():
        return []
    cards = {group["group"]: group for group in groups.head(_GROUP_CARDS).iter_rows(named=True)}
    for kind in ("top", "distinctive"):
        for card in cards.values():
            card[kind] = []
        if claims is not None:
            ranked = overview.named(claims).filter(
                pl.col("group").is_in(list(cards)),
                pl.col("parent_id").is_null(),
                pl.col(f"{kind}_rank") <= _CLAIMS_PER_CARD,
                corpus=corpus,
            )
            for claim in ranked.sort(f"{kind}_rank").iter_rows(named=True):
                if claim not in cards[claim["group"]]["top"]:
                    cards[claim["group"]][kind].append(claim)
    return list(cards.values())
