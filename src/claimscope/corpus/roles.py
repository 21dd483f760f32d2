"""Choose the columns that hold the text, id, group and headline: by name, then by contents.

Each choice is a list: empty, the one column, or the readings that remain for the researcher.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import polars as pl

from claimscope.corpus.columns import plain_name
from claimscope.corpus.contents import Contents, sample_of
from claimscope.corpus.vocabulary import (
    ONE_TEXT,
    OUTER,
    SUMMARIES,
    TIERS,
    is_about_another,
    is_aside,
    rank,
    usual_names,
    words,
)

_APP = (
    r"(?i)^(<a |twitter |(tweetdeck|hootsuite|ifttt|dlvr\.it|sprout social|sprinklr)\b)"
    r"| for (iphone|android|ipad|mac|windows|ios)|\bweb (app|client)$"
    r"|^(buffer|android|ios|iphone|ipad|photo|true|false)$"
)
_DEVICE = r"|^(web|mobile|desktop|video)$"  # Or one kind of outlet, beside print and radio.
_PLATFORM = r"(?i)^(www\.)?(x|twitter|facebook|instagram|reddit|youtube|tiktok|bluesky)(\.com)?$"
_CODE = (
    r"^(-?\d+|did:\S+|[\da-f-]{24,}|\p{L}{1,8}[_:-]? ?\d{5,}|U[A-Z\d]*\d[A-Z\d]{3,}|UC[\w-]{22})$"
)
_SAID = {*ONE_TEXT, *TIERS["text"][2].split(), "comments", "quote", "quotes", "reply", "replies"}
_NAME = ("name", "displayname", "fullname", "nickname")
# The last tiers of text names that mean little else and that usually mean it; that of summaries.
_SURE, _LIKELY, _SUMMARY = 1, 2, TIERS["text"].index(SUMMARIES)


def usual_column(table: pl.DataFrame, role: str, taken: Iterable[str | None]) -> list[str]:
    """The columns that could be meant for a role, which is not the date."""
    free = [Contents(column) for column in sample_of(table).drop(filter(None, taken), strict=False)]
    is_news = any(rank(name, "headline") for name in table.columns if not name.startswith(OUTER))
    choose = {"text": _text, "id": _id, "headline": _headline}.get(role)
    chosen = choose(free) if choose else _group(free, is_news)
    # An empty or odd column with the very name of the role is still that column.
    namesakes = (c for c in free if plain_name(c.name) == role)
    chosen = chosen or [c for c in namesakes if role == "text" or not c.is_data][:1]
    return [column.name for column in chosen]


def by_name(
    columns: list[Contents], role: str, fits: Callable[[Contents, int], bool]
) -> Iterator[tuple[int, list[Contents]]]:
    """Each tier's number and the columns in it that fit, best first and the least nested first."""
    ranks = {column: found for column in columns if (found := rank(column.name, role))}
    for (tier, _), named in groupby(sorted(ranks, key=ranks.__getitem__), lambda c: ranks[c][:2]):
        if fitting := [column for column in named if fits(column, tier)]:
            yield tier, fitting


def unlike[T](columns: list[T], is_alike: Callable[[T, T], bool]) -> list[T]:
    """The first of each set of columns that come to the same."""
    kept: list[T] = []
    for column in columns:
        if not any(is_alike(earlier, column) for earlier in kept):
            kept.append(column)
    return kept


def _same(first: Contents, second: Contents) -> bool:
    return first.values.equals(second.values)


def _text(columns: list[Contents]) -> list[Contents]:
    own = [column for column in columns if not column.name.startswith(OUTER)]
    usual = [c for c in own if (found := rank(c.name, "text")) and found[:2] <= (_LIKELY, 0)]
    usual = [c for c in usual if plain_name(c.name) != "status" and not c.column.dtype.is_nested()]
    if usual or any(rank(c.name, "text") and not is_aside(c.name) and c.has_prose for c in own):
        own = [column for column in own if not is_aside(column.name)]

    def prose(*but: Contents) -> list[Contents]:
        unclaimed = (c for c in own if c not in but and _may_be_own(c.name, not usual))
        found = [c for c in unclaimed if c.is_prose and not rank(c.name, "group")]
        return unlike(found, _same)

    def fits(column: Contents, tier: int) -> bool:
        if "*" in TIERS["text"][tier]:
            return column.has_words and column.has_prose and column.variety > 0.5
        return column.has_words and (column in usual or column.has_prose or not prose(column))

    for tier, named in by_name(own, "text", fits):
        named = [column for column in named if column.has_prose] or named
        # What many records have in common is the post that they answer.
        named = [column for column in named if column.variety > 0.5] or named
        named = unlike(sorted(named, key=lambda c: c.share("<.*>")), Contents.says_the_same)
        if len(named) == 1 and (outdoes := _doubt(named[0], tier)):
            return named + [other for other in prose(*named) if outdoes(other)]
        return named
    # A column with a usual name is not passed over in silence, even if it has no words.
    return (others := prose()) and [c for c in usual if not c.is_data][:1] + others


def _may_be_own(name: str, lacks_text: bool) -> bool:
    """A question may have any word in it. `page_text` is another's only beside a usual text."""
    if name.count(" ") > 2 or not is_about_another(name):
        return True
    return lacks_text and not re.search("[./]", name) and words(name)[-1] in _SAID


def _doubt(text: Contents, tier: int) -> Callable[[Contents], bool] | None:
    """If a column is a poor text despite its name, the test for one that would be better."""
    values = len(text.values)
    is_constant = values > 2 and text.values.n_unique() <= max(1, values / 50)
    is_label = tier > _SURE or text.variety <= 0.5 or text.share(_CODE) > 0.5
    if is_constant or (is_label and not text.has_prose):
        return lambda other: other.filled >= 0.5
    if text.filled < 0.5:
        return lambda other: other.filled > 2 * text.filled
    if tier >= _SUMMARY:
        return lambda other: other.filled >= 0.5 and other.length > 3 * text.length
    return None


def _headline(columns: list[Contents]) -> list[Contents]:
    own = [column for column in columns if not column.name.startswith(OUTER)]
    _, named = next(by_name(own, "headline", lambda column, _: column.has_words), (0, []))
    return unlike(named, _same)


def _id(columns: list[Contents]) -> list[Contents]:
    def fits(column: Contents, tier: int) -> bool:
        is_loose = tier > 3 or len(words(column.name)) > 2 or "." in column.name
        return not column.is_data and column.variety > (0.9 if is_loose else 0)

    # The id of something inside a record never goes before the record's own.
    for some in ([column for column in columns if "." not in column.name], columns):
        for _, named in by_name(some, "id", fits):
            unique = [column for column in named if column.variety > 0.9] or named
            return [column for column in unique if column.name == "id"] or unlike(unique, _same)
    return []


def _is_platform(column: Contents) -> bool:
    is_constant = column.values.n_unique() == 1
    return is_constant and plain_name(column.name) != "group" and column.share(_PLATFORM) > 0


def _group(columns: list[Contents], is_news: bool) -> list[Contents]:
    role = "news group" if is_news else "group"
    is_of_tweets = not is_news and any("retweet" in plain_name(c.name) for c in columns)

    def fits(column: Contents, tier: int) -> bool:
        name = plain_name(column.name)
        if column.is_data or not column.filled or name == "group":
            return not column.is_data and column.filled > 0
        if (tier + 1) % len(TIERS[role]) == 0:  # The last tier's may be one for each document.
            return column.variety < 0.7
        if name.startswith(("source", "medi")) and column.share("^https?:") >= 0.5:
            return False
        if is_of_tweets and name.startswith("source"):
            return not column.share(_APP + _DEVICE)
        return column.share(_APP) < 0.5 and column.share(_APP + _DEVICE) < 0.9

    # What is inferred from a bare `from` or `profile` is a last resort, as is any beside `party`.
    has_party = any(plain_name(column.name) == "party" for column in columns)
    whole = usual_names(role) - {"speakername", "name", "key"}
    own = [column for column in columns if not column.name.startswith(OUTER)]
    first = [c for c in own if plain_name(c.name) in whole or (words(c.name)[1:] and not has_party)]
    tiers = [named for some in (first, columns) for _, named in by_name(some, role, fits)]
    # That every post is from Twitter divides nothing.
    tiers = list(filter(None, ([c for c in t if not _is_platform(c)] for t in tiers))) or tiers
    if not tiers:
        return []
    named = unlike(sorted(tiers[0], key=lambda c: c.share(_CODE) > 0.9), Contents.divides_like)
    if len(named) == 1 and named[0].share(_CODE) > 0.9 and plain_name(named[0].name) != "group":
        others = [c for tier in tiers[1:] for c in tier if plain_name(c.name) != "party"]
        others += [c for c in columns if plain_name(c.name.partition("(")[0]) in _NAME]
        names = (c for c in others if c.share(_CODE) < 0.5 and c.filled >= 0.9 * named[0].filled)
        return [next(filter(named[0].divides_like, names), named[0])]
    return named
