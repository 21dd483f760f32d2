"""What is peculiar to the tables that some tools write, in whatever format they are saved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from claimscope.corpus.columns import plain_name
from claimscope.corpus.inputs import DIRECT, FOR_FOLLOWERS, PROBLEM, SERVICE


class Cells:
    """Gives the first of some columns that is filled in each row, as text, in any spelling."""

    def __init__(self, batch: pl.DataFrame) -> None:
        flat = (name for name, kind in batch.schema.items() if not kind.is_nested())
        self.names = {plain_name(name): name for name in flat if batch.schema[name] != pl.Object}

    def has(self, names: str) -> bool:
        return any(plain_name(name) in self.names for name in names.split("|"))

    def __call__(self, *names: str) -> pl.Expr:
        found = (self.names[key] for key in map(plain_name, names) if key in self.names)
        cells = (pl.col(name).cast(pl.String) for name in found)
        filled = (pl.when(~cell.is_in(["", "NA"])).then(cell) for cell in cells)
        return pl.coalesce(*filled, pl.lit(None, pl.String))


type _Rule = Callable[[Cells], pl.Expr]


@dataclass(frozen=True)
class Export:
    """A table is known by ``marks``: columns that it has, one of ``a|b``, and not ``!c``."""

    marks: str
    columns: Mapping[str, _Rule] = field(default_factory=dict)  # To make or replace.
    roles: Mapping[str, str] = field(default_factory=dict)
    set_aside: Mapping[str, _Rule] = field(default_factory=dict)  # By reason.
    headings: _Rule | None = None  # Rows that continue the header.

    def matches(self, cells: Cells) -> bool:
        return all(cells.has(mark) != mark.startswith("!") for mark in self.marks.split())


def _whole_tweet(own: str, *others: str) -> _Rule:
    """The text of the tweet that is retweeted, or the long form of its own."""

    def whole(cells: Cells) -> pl.Expr:
        prefix = cells(own, *others).str.extract(r"^(RT @\w+: )").fill_null("")
        retweeted = cells(*_RETWEETED, *["retweet_text"] * cells.has("retweet_count|is_retweet"))
        as_given = pl.col(cells.names[plain_name(own)]).cast(pl.String)
        return pl.coalesce(prefix + retweeted, cells(*_LONG, own, *others), as_given)

    return whole


def _title_and_text(cells: Cells) -> pl.Expr:
    title, text = cells("title", "subject"), cells("selftext", "body")
    is_gone = text.is_in(["[removed]", "[deleted]"]) & title.is_not_null()
    # A title above several bodies is that of the thread that they comment on.
    is_comment = cells("body").is_not_null() & (cells("body").n_unique().over(title) > 1)
    title = pl.when(is_gone | ~is_comment).then(title)
    return pl.concat_str(title, pl.when(~is_gone).then(text), separator="\n\n", ignore_nulls=True)


def _lead_and_body(cells: Cells) -> pl.Expr:
    lead, body = cells("snippet"), cells("body")
    lead = pl.when(~body.str.starts_with(lead).fill_null(False)).then(lead)
    return pl.concat_str(lead, body, separator="\n\n", ignore_nulls=True)


def _without_x(name: str) -> _Rule:
    return lambda cells: cells(name).str.replace(r"^x(\d+)$", "$1")


_LONG = ("note_tweet.text", "note_post.text", "extended_tweet.full_text")
_RETWEETED = [f"retweeted_status.{name}" for name in (_LONG[-1], "full_text", "text")]
_WHOLE = "|".join([*_LONG, *_RETWEETED, "retweet_text"])
_TWARC_TEXT: dict[str, _Rule] = {
    "text": lambda cells: cells("text").str.replace_many(["\\n", "\\r"], ["\n", "\r"])
}
_RTWEET_IDS = [
    f"{whose}{what}_id"
    for whose in ("", "reply_to_", "quoted_", "retweet_", "mentions_")
    for what in ("status", "user")
]

EXPORTS = {
    "tweets": Export(f"text {_WHOLE}", {"text": _whole_tweet("text")}),
    "tweets in full": Export(f"full_text {_WHOLE}", {"full_text": _whole_tweet("full_text")}),
    "tweets, some in full": Export(
        "full_text text retweet_count", {"full_text": _whole_tweet("full_text", "text")}
    ),
    # It writes out line breaks.
    "twarc-csv": Export(
        "text conversation_id author.username|public_metrics.like_count|__twarc.url", _TWARC_TEXT
    ),
    # It puts an x before each id so that spreadsheets leave it alone.
    "rtweet": Export(
        "status_id screen_name is_retweet", {name: _without_x(name) for name in _RTWEET_IDS}
    ),
    "Mastodon": Export(
        "visibility reblogs_count",
        set_aside={
            DIRECT: lambda cells: cells("visibility") == "direct",
            FOR_FOLLOWERS: lambda cells: ~cells("visibility").is_in(["public", "unlisted"]),
        },
    ),
    "Reddit": Export(
        "title|subject selftext|body selftext|subreddit !text",
        {"text": _title_and_text},
        {"text": "text", "group": "author"},
    ),
    "Telegram": Export(
        "type text from_id|actor_id|date_unixtime|text_entities",
        roles={"group": "from"},
        set_aside={
            # Only among other chats, as in a whole account, does a chat pass on its type.
            DIRECT: lambda cells: cells("outer.type").str.contains("^(personal|bot)_chat|^saved"),
            SERVICE: lambda cells: cells("type") == "service",
        },
    ),
    "Slack": Export(
        "ts text subtype|user_profile.name",
        roles={"group": "user_profile.name", "date": "ts"},
        set_aside={
            SERVICE: lambda cells: cells("subtype").str.contains(
                "^(channel|group|reminder|huddle)_|pinned_item|bot_(add|remove)|tombstone"
            )
        },
    ),
    "DiscordChatExporter": Export(
        "type content timestampEdited",
        set_aside={SERVICE: lambda cells: ~cells("type").is_in(["Default", "Reply"])},
    ),
    "TikTok": Export("video_description create_time !text", roles={"text": "video_description"}),
    # It has a row for each account that a post mentions.
    "NodeXL": Export(
        "Vertex1 Vertex2 ImportedID",
        {"ID": lambda cells: cells("ImportedID")},
        {"id": "ImportedID", "group": "Vertex1"},
    ),
    "WordPress": Export(
        "post_type post_date_gmt status",
        set_aside={
            "not a post": lambda cells: cells("post_type").str.contains(
                "^(attachment|nav_menu_item|revision|custom_css|wp_.*)$"
            ),
            DIRECT: lambda cells: cells("status") != "publish",
        },
    ),
    # It gives the opening of an article, and of a post the sentence that was found.
    "Meltwater": Export(
        "OpeningText HitSentence",
        {"OpeningText": lambda cells: cells("OpeningText", "HitSentence")},
    ),
    "Factiva Snapshots": Export("an snippet body", {"body": _lead_and_body}, {"id": "an"}),
    "EBSCO": Export("longDBName source", roles={"id": "an", "group": "source"}),
    "Qualtrics and SurveyMonkey": Export(
        "StartDate EndDate ResponseId|RespondentID|RecordedDate",
        roles={"date": "RecordedDate|EndDate", "id": "ResponseId|RespondentID"},
        headings=lambda cells: (
            ~cells("StartDate", "EndDate", "ResponseId", "RespondentID")
            .str.contains(r"^[^{]*\d")
            .fill_null(False)
        ),
    ),
}


def mend(batch: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The batch as its exports declare it, and the columns that they give each role."""
    roles = {}
    cells = Cells(batch)
    for export in [export for export in EXPORTS.values() if export.matches(cells)]:
        if export.headings:
            batch = batch.filter(~export.headings(cells))
        batch = batch.with_columns(
            rule(cells).alias(cells.names.get(plain_name(name), name))
            for name, rule in export.columns.items()
            if name == "text" or cells.has(name)
        )
        cells = Cells(batch)
        for reason, rule in export.set_aside.items():
            batch = _set_aside(batch, rule(cells).fill_null(False), reason)
        for role, names in export.roles.items():
            # A researcher may have added a column for the role.
            if name := next(filter(cells.has, [role, *names.split("|")]), None):
                roles[role] = cells.names[plain_name(name)]
    return batch, roles


def _set_aside(batch: pl.DataFrame, applies: pl.Expr, reason: str) -> pl.DataFrame:
    """Nothing is kept of a row that is not public."""
    earlier = pl.col(PROBLEM) if PROBLEM in batch.columns else pl.lit(None, pl.String)
    problem = pl.coalesce(earlier, pl.when(applies).then(pl.lit(reason))).alias(PROBLEM)
    if reason not in (DIRECT, FOR_FOLLOWERS):
        return batch.with_columns(problem)
    return batch.with_columns(pl.when(~applies).then(pl.exclude(PROBLEM)).name.keep(), problem)
