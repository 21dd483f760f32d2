"""Mend the texts in tables of tweets, as rtweet, twarc-csv and the like flatten them."""

import polars as pl

from claimscope.corpus.cells import changed, rows_where
from claimscope.corpus.columns import plain_name

_LONG_TEXTS = ("note_tweet.text", "extended_tweet.full_text")
_RETWEETED_TEXTS = (
    "retweeted_status.extended_tweet.full_text",
    "retweeted_status.full_text",
    "retweeted_status.text",
)
_TWARC_CSV = {"conversation_id", "author.username", "public_metrics.like_count"}
# rtweet writes an x before each id so that spreadsheets leave it alone.
_RTWEET = {"status_id", "screen_name", "is_retweet"}


def mend(batch: pl.DataFrame, column: str) -> pl.DataFrame:
    """In ``column``, put whole texts for cut ones, and line breaks for a written-out \\n."""
    columns = set(batch.columns)
    if plain_name(column) not in ("text", "fulltext") or batch.schema.get(column) != pl.String:
        return batch
    text = pl.col(column)

    def filled(*names: str) -> list[pl.Expr]:
        found = (c for name in names for c in batch.columns if plain_name(c) == plain_name(name))
        values = (pl.col(name).cast(pl.String) for name in found)
        return [pl.when(~value.is_in(["", "NA"])).then(value) for value in values]

    is_of_tweets = "retweet_count" in columns or columns >= _RTWEET
    # Where some tweets have a full_text, the others have only a text.
    own = filled("full_text", "text") if is_of_tweets and plain_name(column) != "text" else []
    prefix = pl.coalesce(*own, text).str.extract(r"^(RT @\w+: )").fill_null("")
    retweeted = filled(*_RETWEETED_TEXTS) + (filled("retweet_text") if is_of_tweets else [])
    if wholes := [*(prefix + whole for whole in retweeted), *filled(*_LONG_TEXTS), *own]:
        batch = batch.with_columns(pl.coalesce(*wholes, text).alias(column))
    if len(columns & _TWARC_CSV) > 1 or any(name.startswith("__twarc") for name in columns):
        batch = batch.with_columns(text.str.replace_many(["\\n", "\\r"], ["\n", "\r"]))
    if columns >= _RTWEET and batch.schema["status_id"] == pl.String:
        ids = pl.selectors.ends_with("status_id", "user_id") & pl.selectors.string()
        batch = batch.with_columns(ids.str.replace(r"^x(\d+)$", "$1"))
    return batch


def unescape(texts: pl.Series) -> pl.Series:
    """Undo the escapes that platforms leave in plain text."""
    escapes = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}
    rows = rows_where(texts, pl.first().str.contains("&", literal=True))
    return changed(texts, rows, pl.first().str.replace_many(escapes))
