"""Mend the texts in tables of tweets, as rtweet, twarc-csv and the like flatten them."""

import polars as pl

from claimscope.corpus.cells import changed, rows_where
from claimscope.corpus.columns import find_column

_LONG_TEXTS = ("note_tweet.text", "extended_tweet.full_text")
_RETWEETED_TEXTS = ("retweet_text", "retweeted_status.full_text", "retweeted_status.text")
_TWARC_CSV = {"conversation_id", "author.username", "public_metrics.like_count"}
# rtweet writes an x before each id so that spreadsheets leave it alone.
_RTWEET = {"status_id", "screen_name", "is_retweet"}


def mend(batch: pl.DataFrame) -> pl.DataFrame:
    """Whole texts in place of cut ones, and line breaks in place of a written-out \\n."""
    columns = set(batch.columns)
    if batch.schema.get("text") != pl.String:
        return batch
    text = pl.col("text")

    def filled(*names: str) -> list[pl.Expr]:
        found = (find_column(batch.columns, name) for name in names)
        values = (pl.col(name).cast(pl.String) for name in found if name)
        return [pl.when(~value.is_in(["", "NA"])).then(value) for value in values]

    if "retweet_count" in columns or any("." in name for name in columns) or columns >= _RTWEET:
        prefix = text.str.extract(r"^(RT @\w+: )").fill_null("")
        retweeted = (prefix + whole for whole in filled(*_RETWEETED_TEXTS))
        if wholes := [*retweeted, *filled(*_LONG_TEXTS)]:
            batch = batch.with_columns(text=pl.coalesce(*wholes, text))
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
