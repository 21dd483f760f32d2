"""The study's answers in plain sentences. Every number comes from the study's estimates."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from claimscope.estimates.inputs import TracedNews
from claimscope.reporting.overview import Overview
from claimscope.study.schema import ALL
from claimscope.wording import count, counted, day, named_claims, percent, quoted

_MANY = 20


class Finding(NamedTuple):
    topic: str
    text: str
    section: str  # Where the page gives the evidence.


def lede(overview: Overview) -> str:
    """How much of each corpus the claims account for."""
    groups = overview.estimates("groups")
    whole = [] if groups is None else groups.filter(group=ALL).drop_nulls("no_claim").to_dicts()
    sentences = []
    for row in sorted(whole, key=lambda row: row["corpus"] == "news"):
        with_claim = row["total"] - row["no_claim"]
        part = f"{count(with_claim)} ({percent(with_claim / (row['total'] or 1))})"
        does = "{}s" if with_claim == 1 else "{}"
        if overview.corrected_claims(row["corpus"]):  # This number is still the matcher's.
            does = f"{'was' if with_claim == 1 else 'were'} found to {{}}"
        if row["corpus"] == "posts":
            texts = counted(row["total"], "posts")
            sentences.append(
                f"Of {texts}, {part} {does.format('make')} one or more of these claims."
            )
        elif overview.has_news and overview.is_current:
            texts = counted(row["total"], f"news {row['unit']}")
            sentences.append(f"Of {texts}, {part} {does.format(overview.verb)} at least one.")
    if note := overview.correction_note():
        sentences.append(note)
    repeats = overview.claims.filter("repeated")["agree"]
    if len(repeats) >= _MANY:  # In a large corpus nearly any claim turns up once.
        median = counted(repeats[len(repeats) // 2], overview.unit)
        sentences.append(f"The median claim that appears at all does so in {median}.")
    if "trace" not in overview.study.manifest:
        sentences.append("Nothing has been traced through the news yet.")
    return " ".join(sentences)


def findings(overview: Overview, others: list[Finding]) -> list[Finding]:
    if not overview.has_news:
        checked = [_reliability(overview, "posts")] if overview.corrected_claims("posts") else []
        return [*_most_posted(overview), *timing(overview), *checked]
    clear = [*_around_events(overview), *(_who_is_first(overview) if _lead(overview) else ())]
    return [*_uptake(overview), *others, *clear, _reliability(overview, "matches")]


def _most_posted(overview: Overview) -> Iterator[Finding]:
    if overview.has_posts and overview.claims["posts"].sum():
        top = overview.claims.row(0, named=True)
        about = "about " * top["posts_corrected"]
        yield _about(top, "Most posted", f"in {about}{counted(top['posts'], 'posts')}")
    if overview.claims["denying_posts"].sum():
        top = _first(overview.claims, "denying_posts")
        made = "about " * top["posts_corrected"] + count(top["posts"]) if top["posts"] else "none"
        where = f"denied in {counted(top['denying_posts'], 'posts')} and made in {made}"
        yield _about(top, "Most denied", where)


def _uptake(overview: Overview) -> Iterator[Finding]:
    claims, unit = overview.claims.filter("traced"), overview.unit
    top = claims.row(0, named=True)
    if top["agree"]:
        where = f"in {counted(top['agree'], unit)} ({percent(top['share'])}"
        if top["is_corrected"]:
            low, high = percent(top["corrected_low"]), percent(top["corrected_high"])
            where = (
                f"in about {counted(top['agree'], unit)} ({percent(top['corrected_share'])}; 95% "
                f"interval {low} to {high}). The matcher found {count(top['counted'])}"
            )
        elif top["corrected_share"] is not None:
            where += f"; {percent(top['corrected_share'])} after correction"
        where += "" if top["is_corrected"] else ")"
        where += f" from {top['outlets']:,} outlets" if (top["outlets"] or 0) > 1 else ""
        yield _about(top, "Most repeated" if overview.judged else "Most matched", where)
    if claims["disagree"].sum():
        top = _first(claims, "disagree")
        repeats = "about " * top["is_corrected"] + count(top["agree"]) if top["agree"] else "none"
        where = f"denied in {counted(top['disagree'], unit)} and repeated in {repeats}"
        yield _about(top, "Most denied", where)
    if not (ignored := claims.filter(repeated=False)).is_empty():
        top = _first(ignored, "posts")
        about = "about " * top["posts_corrected"]
        detail = f"made in {about}{counted(top['posts'], 'posts')} but " if top["posts"] else ""
        detail += f"not shown to be in any {unit}" if top["counted"] else f"found in no {unit}"
        if ignored.height > 1:
            detail += f". It is one of {count(ignored.height)} such claims"
        yield _about(top, "Not found", detail)
    up, over = ((claims["finding"] == name).sum() for name in ("taken up", "passed over"))
    if up or over:
        text = (
            f"Given how often they are posted, the news carries {counted(int(up), 'claims')} "
            f"clearly more than expected, and {over or 'none'} clearly less."
        )
        yield Finding("In proportion", text, "claims")


def timing(overview: Overview) -> Iterator[Finding]:
    """Changes around each event, and which corpus moves first. Both are only associations."""
    yield from _around_events(overview)
    yield from _who_is_first(overview)


def _around_events(overview: Overview) -> Iterator[Finding]:
    if (events := overview.estimates("events")) is not None:
        corpus = "news" if overview.has_news else "posts"
        events = (
            overview.named(events).filter(corpus=corpus).sort("event", "p_value", nulls_last=True)
        )
        unit = overview.unit if overview.has_news else "posts"
        for (event,), changes in events.group_by("event", maintain_order=True):
            yield Finding(f"Around {day(event)}", _change(overview, changes, unit), "timing")


def _who_is_first(overview: Overview) -> Iterator[Finding]:
    if (lags := overview.estimates("lead_lag")) is not None:
        tested = lags.filter(pl.col("finding") != "too little data")
        text = _lead(overview) or (
            "Neither the posts nor the news clearly come first."
            if tested.height
            else "There is too little data to say whether the posts or the news come first."
        )
        yield Finding("Who is first", text, "timing")


def _change(overview: Overview, changes: pl.DataFrame, unit: str) -> str:
    if (changes["finding"] == "too little data").all():
        return f"There are too few {unit} on either side of this date to test for a change."
    clear = changes.filter(pl.col("finding").is_in(["rose", "fell"]))
    if clear.is_empty():
        return f"No claim’s share of {unit} changed by more than chance would explain."
    top = clear.row(0, named=True)
    text = (
        f"{quoted(top['statement'])} {top['finding']} from {count(top['before'])} of "
        f"{counted(top['before_total'], unit)} in the {counted(top['days'], 'days')} before to "
        f"{count(top['after'])} of {count(top['after_total'])} after."
    )
    if (table := overview.estimates("thresholds")) is not None:
        again = table.filter(question="event", event=top["event"], claim_id=top["claim_id"])
        if (again["finding"] != top["finding"]).any():
            text += f" The change is not clear at every {table['varied'][0]}."
    if clear.height > 1:
        text += f" {counted(clear.height - 1, 'other claims')} also changed."
    return f"{text} This does not show that the event was the cause."


def _lead(overview: Overview) -> str:
    """A sentence or two on who comes first, or nothing when neither clearly does."""
    lags = overview.estimates("lead_lag")
    if lags is None:
        return ""
    sentences = []
    whole = overview.study.manifest["estimates"]["lead_lag"]
    if overview.is_current and whole and whole["finding"] in ("posts lead", "news leads"):
        side = "before" if whole["finding"] == "posts lead" else "after"
        lag = counted(abs(whole["lag"] or 0), f"{whole['lag_unit']}s")
        sentences.append(f"Taken together, claims rise in the posts about {lag} {side} the news.")
    posts, news = ((lags["finding"] == name).sum() for name in ("posts lead", "news leads"))
    if posts or news:
        sentences.append(
            f"The posts clearly come first for {counted(int(posts), 'claims')}, and the news "
            f"for {news or 'none'}."
        )
    return " ".join([*sentences, "Coming first is not proof of influence."]) if sentences else ""


def _reliability(overview: Overview, key: str) -> Finding:
    validation = overview.validation() or {}
    scores = validation.get(key) or {}
    texts, kind = ("posts", "posts") if key == "posts" else ("passages", "articles")
    if precision := scores.get("precision"):
        by, checked = scores.get("labelled_by", validation["labelled_by"]), scores.get("claims", [])
        some = checked and len(checked) < overview.claims.height
        text = (
            f"In a checked sample{f' for {named_claims(checked)}' if some else ''} ({by}), "
            f"{percent(precision['estimate'])} of the {texts} counted truly "
            f"{'make' if key == 'posts' else 'repeat'} their claim (95% interval "
            f"{percent(precision['low'])} to {percent(precision['high'])})."
        )
        if recall := scores.get("recall"):
            text += (
                f" The matcher finds {percent(recall['estimate'])} of the {kind} that do "
                f"({percent(recall['low'])} to {percent(recall['high'])})"
            )
            text += "." if scores.get("whole_corpus") else ", of those that the draw could reach."
    else:
        text = (
            "A model made these matches, and they have not been validated yet. It both misses "
            "repeats and counts false ones, so a claim that was not found may still be there."
        )
    if not overview.judged:
        text += " Stance was not read, so a passage that denies a claim counts as a match."
    return Finding("How sure", text, "validation")


class Sensitivity(NamedTuple):
    varied: str  # "cutoff" or "threshold".
    used: float
    values: list[float]
    answers: list[tuple[str, list[str]]]  # Each at each of the values.


def sensitivity(overview: Overview) -> Sensitivity | None:
    table = overview.estimates("thresholds")
    if table is None or not overview.has_news:
        return None
    thresholds = table["threshold"].unique().sort().to_list()

    def across(rows: pl.DataFrame, value: pl.Expr) -> list[Any]:
        found = dict(rows.group_by("threshold").agg(value).rows())
        return [found.get(threshold) for threshold in thresholds]

    def tally(name: str, rows: pl.DataFrame, holds: pl.Expr) -> None:
        if any(tallies := across(rows, holds.sum())):
            answers.append((name, [count(number or 0) for number in tallies]))

    answers: list[tuple[str, list[str]]] = []
    uptake, finding = table.filter(question="uptake"), pl.col("finding")
    tally(f"Claims that any {overview.unit} {overview.verb}", uptake, pl.col("estimate") > 0)
    tally("Claims carried more than their posts predict", uptake, finding == "taken up")
    tally("Claims carried less than their posts predict", uptake, finding == "passed over")
    tally("Claims for which the posts come first", table, finding == "posts lead")
    tally("Claims for which the news comes first", table, finding == "news leads")
    for (event,), rows in table.filter(question="event").group_by("event", maintain_order=True):
        for change in ("rose", "fell"):
            tally(f"Claims that {change} in the news around {day(event)}", rows, finding == change)
    for claim in overview.claims.filter(pl.col("agree") > 0).head(3).iter_rows(named=True):
        shares = across(uptake.filter(claim_id=claim["claim_id"]), pl.col("estimate").first())
        name = f"Share of {overview.unit}: {quoted(claim['statement'])}"
        answers.append((name, [percent(share) for share in shares]))
    return Sensitivity(*TracedNews(overview.study).deciding, thresholds, answers)


def _first(claims: pl.DataFrame, column: str) -> dict[str, Any]:
    return claims.sort(column, descending=True, nulls_last=True, maintain_order=True).row(
        0, named=True
    )


def _about(claim: dict[str, Any], topic: str, detail: str) -> Finding:
    return Finding(topic, f"{quoted(claim['statement'])}, {detail}.", f"claim-{claim['claim_id']}")
