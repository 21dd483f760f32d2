"""Choose the columns that hold the text, id, group and headline: by name, then by contents.

Each choice is a list: empty, the one column, or the readings that remain for the researcher.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

import polars as pl

from claimscope.corpus.columns import plain_name
from claimscope.corpus.contents import Contents, sample_of
from claimscope.corpus.vocabulary import OUTER, TIERS, is_about_another, rank, words

_APP = (
    r"(?i)^(<a |twitter |(tweetdeck|hootsuite|ifttt|dlvr\.it|sprout social|sprinklr)\b)"
    r"|^(buffer|web|android|ios|iphone|ipad|mobile|desktop|photo|video|true|false)$"
    r"| for (iphone|android|ipad|mac|windows|ios)|\bweb (app|client)$"
)
_PLATFORM = r"(?i)^(www\.)?(x|twitter|facebook|instagram|reddit|youtube|tiktok|bluesky)(\.com)?$"
_CODE = r"^(\d+|did:\S+|[\da-f-]{24,}|\p{L}{1,8}[_-]?\d{5,}|U[A-Z\d]*\d[A-Z\d]{3,}|UC[\w-]{22})$"
# The tiers of text names that mean little else, and the first of those that mean a summary.
_SURE, _SUMMARY = 1, TIERS["text"].index("description desc abstract summary snippet")


def usual_column(table: pl.DataFrame, role: str, taken: Iterable[str | None]) -> list[str]:
    """The columns that could be meant for a role, which is not the date."""
    free = [Contents(column) for column in sample_of(table).drop(filter(None, taken), strict=False)]
    is_news = any(rank(name, "headline") for name in table.columns if not name.startswith(OUTER))
    choose = {"text": _text, "id": _id, "headline": _headline}.get(role)
    chosen = choose(free) if choose else _group(free, is_news)
    # An empty or odd column with the very name of the role is still that column.
    chosen = chosen or [c for c in free if plain_name(c.name) == role and not c.is_data][:1]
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

    def prose(*but: Contents) -> list[Contents]:
        unclaimed = (c for c in own if c not in but and not is_about_another(_subject(c.name)))
        found = [c for c in unclaimed if c.is_prose and not rank(c.name, "group")]
        return unlike(found, _same)

    def fits(column: Contents, tier: int) -> bool:
        if "*" in TIERS["text"][tier]:
            return column.has_words and column.has_prose and column.variety > 0.5
        return column.has_words and (tier <= _SURE or column.has_prose or not prose(column))

    for tier, named in by_name(own, "text", fits):
        named = [column for column in named if column.has_prose] or named
        # What many records have in common is the post that they answer.
        named = [column for column in named if column.variety > 0.5] or named
        named = unlike(sorted(named, key=lambda c: c.share("<.*>")), Contents.says_the_same)
        if len(named) == 1 and (outdoes := _doubt(named[0], tier)):
            return named + [other for other in prose(*named) if outdoes(other)]
        return named
    return prose()


def _subject(name: str) -> str:
    """A survey's question may have any word in it."""
    return "" if name.count(" ") > 2 else name


def _doubt(text: Contents, tier: int) -> Callable[[Contents], bool] | None:
    """If a column is a poor text despite its name, the test for one that would be better."""
    values = len(text.values)
    is_constant = values > 2 and text.values.n_unique() <= max(1, values / 50)
    is_label = not text.has_prose and (text.variety <= 0.5 or text.share(_CODE) > 0.5)
    if is_constant or is_label:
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
    return plain_name(column.name) != "group" and column.share(_PLATFORM) > 0.5


def _group(columns: list[Contents], is_news: bool) -> list[Contents]:
    is_of_tweets = not is_news and any("retweet" in plain_name(c.name) for c in columns)

    def fits(column: Contents, _: int) -> bool:
        name = plain_name(column.name)
        if column.is_data or not column.filled or name == "group":
            return not column.is_data and column.filled > 0
        if name == "name":  # It may be a document's.
            return column.variety < 0.7
        if name.startswith(("source", "medi")) and column.share("^https?:") >= 0.5:
            return False
        return column.share(_APP) < 0.5 and not (is_of_tweets and name.startswith("source"))

    tiers = [named for _, named in by_name(columns, "news group" if is_news else "group", fits)]
    # That every post is from Twitter divides nothing.
    tiers = list(filter(None, ([c for c in t if not _is_platform(c)] for t in tiers))) or tiers
    if not tiers:
        return []
    named = unlike(sorted(tiers[0], key=lambda c: c.share(_CODE) > 0.9), Contents.divides_like)
    if len(named) == 1 and named[0].share(_CODE) > 0.9 and plain_name(named[0].name) != "group":
        others = [column for tier in tiers[1:] for column in tier]
        others += [c for c in columns if plain_name(c.name) in ("name", "displayname", "fullname")]
        names = (c for c in others if c.share(_CODE) < 0.5 and c.filled >= 0.9 * named[0].filled)
        return [next(filter(named[0].divides_like, names), named[0])]
    return named
