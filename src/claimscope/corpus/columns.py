"""Find the text, id, date and group columns by their usual names."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cache, lru_cache

import polars as pl

from claimscope.errors import ClaimscopeError

ROLES = ("id", "text", "date", "group")

_OUTLETS = "outlet newspaper publication publisher medianame sourcename sourcetitle medium media"
_HANDLES = "screenname userscreenname username authorusername handle authorhandle account acct"
ACCOUNT_NAMES = ("account", *_HANDLES.split(), "author", "user", "authorid", "userid", "useridstr")

# Tiers, best first. A later tier is tried only when the earlier ones have nothing that fits,
# and two different columns in one tier are a question for the researcher.
_USUAL: dict[str, tuple[str, ...]] = {
    "text": (
        "fulltext bodytext",
        "text texts tweet tweets tweettext tweetcontent post posts posttext postcontent body "
        "content rawcontent message article articles articletext articlebody maintext selftext "
        "texte texto testo tekst",
        "comment commenttext sentence sentences passage paragraph document speech transcript "
        "story review response caption argument statement claim status",
        "description abstract summary snippet",
        "headline title",
    ),
    "id": (
        "idstr",
        "id",
        "statusid tweetid postid articleid docid documentid textid messageid commentid",
        "uri guid uuid",
    ),
    "date": (
        "date createdat datetime timestamp published publishedat publisheddate publishdate "
        "publicationdate pubdate datepublished webpublicationdate created createdutc createdtime "
        "createddate creationdate datecreated postdate posted postedat postcreated tweetdate "
        "tweetcreated tweetcreatedat datum fecha",
        "day time",
        "month",
        "year",
    ),
    "group": (
        "group",
        _OUTLETS,
        _HANDLES,
        "author authorname user organisation organization speaker",
        "pagename channel subreddit",
        "source",
        "party",
        "authorid userid",
    ),
    "headline": ("headline", "title webtitle heading"),
}
# Beside a headline, `source` is the outlet and `author` a journalist. Beside a tweet, `source`
# is the app that sent it.
_NEWS_GROUP = ("group", _OUTLETS, "source", "domain site", *_USUAL["group"][2:])


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


@cache
def usual_names(*roles: str) -> frozenset[str]:
    return frozenset(name for role in roles for tier in _USUAL[role] for name in tier.split())


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for a one-line message."""
    shown = [repr(name if len(name) <= 40 else name[:39] + "…") for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")


def find_column(
    columns: Sequence[str], *names: str, required: bool = False, where: str = "The table"
) -> str | None:
    """The column called by the first of ``names`` that is there, in any case or spacing."""
    for name in names:
        if name in columns:
            return name
        found = [column for column in columns if plain_name(column) == plain_name(name)]
        if len(found) > 1:
            raise ClaimscopeError(f"{where} has the columns {listed(found)}. Rename all but one.")
        if found:
            return found[0]
    if required:
        raise ClaimscopeError(no_such_column(where, names[0], columns))
    return None


def no_such_column(where: str, name: str, columns: Sequence[str]) -> str:
    hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, columns, 1))
    return f"{where} has no column '{name}'.{hint} Its columns are {listed(columns)}."


def usual_column(sample: pl.DataFrame, role: str, taken: Iterable[str | None]) -> list[str]:
    """The columns that could be meant for a role: none, one, or several to choose from."""
    names = {column: plain_name(column) for column in sample.columns if column not in set(taken)}
    is_news = not usual_names("headline").isdisjoint(names.values())
    tiers = _NEWS_GROUP if role == "group" and is_news else _USUAL[role]
    unfit: list[str] = []
    for tier in tiers:
        named = [column for column, name in names.items() if name in tier.split()]
        if fitting := [column for column in named if _fits(sample[column], role)]:
            return _distinct(sample, fitting, role)
        unfit += named
    # An empty or odd column with the very name of the role is still that column.
    return [column for column in unfit if names[column] == role][:1]


def _values(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(dtype=pl.String)
    values = column.drop_nulls().head(200).cast(pl.String).str.strip_chars()
    return values.filter(values != "")


def _share(values: pl.Series, pattern: str) -> float:
    return int(values.str.contains(pattern).sum()) / max(len(values), 1)


def _fits(column: pl.Series, role: str) -> bool:
    values = _values(column)
    if role in ("text", "headline"):
        return _share(values, r"\p{L}") > 0 and _share(values, r"^(https?://\S+|[\d.]+)$") < 1
    if role == "date":
        return _share(values, r"\d") > 0 and _share(values, r"^\d\d?(:\d\d.*)?$") < 0.5
    if role == "group" and plain_name(column.name) in ("media", "medium", "source"):
        return len(values) > 0 and _share(values, r"(?i)^(https?:|<a |twitter |photo$|\[)") < 0.5
    return len(values) > 0


def _distinct(sample: pl.DataFrame, columns: list[str], role: str) -> list[str]:
    """Drop the columns that are no real rival: labels beside prose, and mere repeats."""
    if len(columns) > 1 and role == "text":
        prose = r"\S\s+\S+\s+\S|[^\x00-\x7f]{6}"
        columns = [name for name in columns if _share(_values(sample[name]), prose) > 0] or columns
    repeat_length = 10 if role == "date" else None  # The same day, with and without a time.
    kept: dict[tuple[str, ...], str] = {}
    for name in sorted(columns, key=lambda name: plain_name(name) != role):
        kept.setdefault(tuple(_values(sample[name]).str.slice(0, repeat_length)), name)
    return list(kept.values())
