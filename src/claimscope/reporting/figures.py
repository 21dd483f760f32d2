"""Which figures a study gets, with their titles and notes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from claimscope.charts.canvas import (
    BLUE,
    GREY,
    ORANGE,
    SLATE,
    Drawing,
    percent_tick,
)
from claimscope.charts.claim_map import Place, claim_map, lay_out
from claimscope.charts.figure import Figure
from claimscope.charts.row_charts import (
    Counts,
    Interval,
    Label,
    count_bars,
    intervals,
    shaded_shares,
)
from claimscope.codebook.storage import read_records
from claimscope.reporting.overview import Overview, best_share
from claimscope.study.schema import ALL, NO_GROUP, TRACED_CLAIMS
from claimscope.wording import counted, percent

ROWS = 12
COLUMNS = 6
_MAPPED = 1000
_BROAD = pl.col("parent_id").is_null()


def answer_figures(overview: Overview) -> Iterator[Figure]:
    """Broad claims first. Narrower ones are parts of those, so they have a figure apart."""
    if overview.claims.is_empty() or not (overview.has_news or overview.has_posts):
        return
    yield from _broad_figures(overview, overview.claims.filter(_BROAD))
    narrow = overview.claims.filter(~_BROAD, pl.col("traced") | (not overview.has_news))
    if not narrow.is_empty():
        title = "The most frequent of the narrower claims"
        yield Figure("claims-narrow", title, overview.correction_note(), _bars(overview, narrow))


def _broad_figures(overview: Overview, claims: pl.DataFrame) -> Iterator[Figure]:
    unit, verb = overview.unit, overview.verb
    if not overview.has_news:
        yield Figure(
            "claims", "The claims posted most", overview.correction_note(), _bars(overview, claims)
        )
        return
    traced = claims.filter("traced")
    if traced.is_empty():
        return
    repeated, ignored = traced.filter("repeated"), traced.filter(repeated=False)
    note = f"Posts and {unit} are on separate scales." if overview.has_posts else ""
    corrected = overview.correction_note(beside_denials=bool(traced["disagree"].sum()))
    note = f"{note} {corrected}".strip()
    if traced.height <= ROWS + 4:
        which = "broad claim" if overview.claims["parent_id"].count() else "claim"
        title = f"How each {which} fares in the news"
        yield Figure("claims", title, note, _bars(overview, traced, traced.height))
        return
    if not repeated.is_empty():
        title = f"The claims that most {unit} {verb}"
        yield Figure("claims", title, note, _bars(overview, repeated))
    if overview.has_posts and not ignored.is_empty():
        title = f"The most posted claims that were found in no {unit}"
        yield Figure(
            "claims-ignored",
            title,
            note if ignored["disagree"].head(6).sum() else "",
            _bars(overview, ignored, 6, "agree"),
        )
    for finding, side in (("taken up", "more"), ("passed over", "less")):
        clear = repeated.filter(finding=finding).sort("ratio", descending=side == "more")
        if not clear.is_empty():
            title = f"Claims that the news carries clearly {side} than their posts predict"
            name = f"claims-{finding.replace(' ', '-')}"
            among = " Only broad claims are shown." * bool(overview.claims["parent_id"].count())
            said = note + among + clearest_note(5, clear.height)
            yield Figure(name, title, said, _bars(overview, clear, 5))


def _bars(
    overview: Overview, claims: pl.DataFrame, most: int = ROWS, *without: str
) -> Callable[[int], Drawing]:
    shown = claims.head(most)
    hidden = [*without, *(() if overview.has_posts else ["posts"])]
    hidden += [] if shown["disagree"].sum() else ["disagree"]
    shown = shown.with_columns(**{name: pl.lit(None) for name in hidden})
    rows = [
        Counts(claim_label(claim), claim["posts"], claim["agree"], claim["disagree"])
        for claim in shown.iter_rows(named=True)
    ]
    unit = overview.unit.capitalize()
    return partial(
        count_bars, rows, ("Posts", f"{unit} that {overview.verb} it", f"{unit} that deny it")
    )


def clearest_note(shown: int, total: int) -> str:
    return f" These are the clearest {shown} of {total:,}." if shown < total else ""


def group_figure(overview: Overview, corpus: str) -> Figure | None:
    """The leading claims in the largest groups or outlets."""
    groups = overview.estimates("groups")
    if groups is None or overview.trends is None:
        return None
    named = groups.filter(~pl.col("group").is_in([ALL, NO_GROUP]), corpus=corpus)
    totals = overview.trends.filter(corpus=corpus, period=ALL)
    names = named.filter(pl.col("group").is_in(totals["group"].implode()))["group"][:COLUMNS]
    count = "posts" if corpus == "posts" else "agree"
    claims = overview.claims.filter(_BROAD, pl.col(count) > 0)
    claims = claims.sort(count, descending=True, maintain_order=True).head(ROWS)
    if len(names) < 2 or claims.is_empty():
        return None
    cells = totals.filter(pl.col("claim_id").is_in(claims["claim_id"].implode()))
    best = best_share(cells, overview.study, corpus)
    # A correction leaves a trace in every cell, which must not read as a text that was found.
    cells = cells.select("claim_id", "group", best * (best * pl.col("total") >= 0.5))
    share = {(claim, group): value for claim, group, value in cells.rows()}
    shares = [[share.get((claim, name)) for name in names] for claim in claims["claim_id"]]
    labels = [claim_label(claim) for claim in claims.iter_rows(named=True)]
    if corpus == "posts":
        kind, colour, what = "group", SLATE, "posts that make each claim"
    else:
        kind, colour, what = "outlet", BLUE, f"{overview.unit} that {overview.verb} each claim"
    note = f"The {len(names)} largest of {named.height:,} {kind}s." * (named.height > len(names))
    if overview.corrected_claims(corpus):
        note = f"{note} Corrected by a coded sample, where it covers the claim.".strip()
    draw = partial(shaded_shares, labels, names.to_list(), shares, colour)
    return Figure(f"{kind}s", f"The share of each {kind}’s {what}", note, draw)


def map_figure(overview: Overview) -> Figure | None:
    vectors = _claim_vectors(overview)
    weight = "posts" if overview.has_posts else "agree"
    claims = overview.claims.filter(pl.col("claim_id").is_in(list(vectors)))
    claims = claims.sort(weight, descending=True, nulls_last=True, maintain_order=True).head(
        _MAPPED
    )
    matrix = np.array([vectors[claim_id] for claim_id in claims["claim_id"]], np.float32)
    if claims.height < 3 or matrix.shape[1] < 2:
        return None
    layout = lay_out(matrix).tolist()
    places = [
        Place(
            claim["claim_id"],
            claim["name"],
            x,
            y,
            claim[weight] or 0,
            _colour(claim),
            claim["theme"],
        )
        for claim, (x, y) in zip(claims.iter_rows(named=True), layout, strict=True)
    ]
    meanings = {
        BLUE: "Repeated in the news" if overview.judged else "Matched in the news",
        ORANGE: "Denied more than repeated",
        GREY: "Not repeated" if overview.judged else "Not matched",
        SLATE: "Not traced",
    }
    used = {place.colour for place in places} if overview.has_news else set()
    key = [(colour, meaning) for colour, meaning in meanings.items() if colour in used]
    note = (
        f"A circle’s area shows its number of {'posts' if overview.has_posts else overview.unit}. "
        "Neighbours are alike in subject, even when they take opposite sides; longer distances "
        "and directions mean nothing."
    )
    if claims.height < overview.claims.height:
        note += f" {claims.height:,} of the {overview.claims.height:,} claims are shown."
    return Figure(
        "map", "Claims on similar subjects lie together", note, partial(claim_map, places, key)
    )


def _claim_vectors(overview: Overview) -> dict[int, Any]:
    """Stored vectors only, so that no model is loaded. Never a mix of two encoders' vectors."""
    study = overview.study
    if overview.has_news:
        traced = study.scan(TRACED_CLAIMS)
        if "vector" in traced.collect_schema():
            return dict(traced.select("claim_id", "vector").collect().rows())
    live = read_records(study).live()
    return {claim.claim_id: claim.centroid for claim in live if claim.centroid is not None}


def _colour(claim: dict[str, Any]) -> str:
    if not claim["traced"]:
        return SLATE
    if (claim["disagree"] or 0) > claim["counted"]:
        return ORANGE
    return BLUE if claim["repeated"] else GREY


def validation_figures(overview: Overview) -> Iterator[Figure]:
    matches = (overview.validation() or {}).get("matches") or {}
    for key, score in (("by_similarity", "cosine"), ("by_agreement", "stance score")):
        rows = [
            Interval(
                Label(
                    f"{band['from']:.2f} to {band['to']:.2f} ({counted(band['items'], 'passages')})"
                ),
                band["estimate"],
                band["low"],
                band["high"],
                percent(band["estimate"]),
            )
            for band in matches.get(key) or ()
            if band["estimate"] is not None
        ]
        if rows:
            yield Figure(
                f"validation-{score.replace(' ', '-')}",
                f"How often a passage truly agrees, by {score}",
                "Weighted by the chance of being sampled, with 95% intervals.",
                partial(intervals, rows, "Coded as agreeing", percent_tick, span=(0, 1)),
            )


def claim_label(claim: dict[str, Any]) -> Label:
    return Label(claim["name"], claim["claim_id"])
