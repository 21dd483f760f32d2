"""What names an article for good, whatever the order of the rows."""

import polars as pl

from claimscope.cache.store import text_keys

_BATCH_ARTICLES = 4096


def article_keys(articles: pl.LazyFrame) -> pl.DataFrame:
    """Each used ``row`` and its ``article`` key, which exact copies number in turn."""
    texts, total = articles.select("text"), articles.select(pl.len()).collect().item()
    keys = pl.concat(
        pl.Series("key", text_keys(texts.slice(first, _BATCH_ARTICLES).collect()["text"]))
        for first in range(0, total, _BATCH_ARTICLES)
    )
    rows = articles.select("set_aside").with_row_index("row").collect().with_columns(keys)
    turn = pl.int_range(pl.len(), dtype=pl.UInt64).over("key")
    return rows.filter(pl.col("set_aside").is_null()).select("row", article=pl.col("key") ^ turn)
