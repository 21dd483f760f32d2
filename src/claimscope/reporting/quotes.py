"""The posts and passages that the report quotes for each claim."""

from typing import Any

import polars as pl

from claimscope.estimates.inputs import local_dates
from claimscope.nlp.text.cleaning import clean
from claimscope.reporting.overview import Overview
from claimscope.study.schema import ARTICLES, ASSIGNMENTS, MATCHES, POST_MATCHES, POSTS

Quotes = dict[int, dict[str, list[dict[str, Any]]]]  # By claim, then by kind.

_EACH = 3
_SHORTLIST = 40  # Read this many per claim, to have three left when copies are out.
_LONGEST = 700
_CONTEXT = 130
_BYTES, _MARKUP_BYTES = 5_000_000, 120  # Past this in all, each claim gets fewer quotes.
_STORY = pl.coalesce("copy_of", "row")  # The same for a text and all its copies.


def choose_quotes(overview: Overview, claim_ids: list[int]) -> Quotes:
    tables = []
    if overview.has_posts:
        tables.append(_example_posts(overview, claim_ids))
    if overview.has_news:
        traced = overview.claims.filter("traced", pl.col("claim_id").is_in(claim_ids))
        tables.append(_best_passages(overview, traced["claim_id"].to_list()))
    place = pl.int_range(pl.len()).over("claim_id", "kind")
    for each in range(_EACH, 0, -1):
        tables = [table.filter(place < each) for table in tables]
        if sum(map(_page_bytes, tables)) <= _BYTES:
            break
    quotes: Quotes = {}
    for table in tables:
        for quote in table.iter_rows(named=True):
            quotes.setdefault(quote["claim_id"], {}).setdefault(quote["kind"], []).append(quote)
    return quotes


def _page_bytes(quotes: pl.DataFrame) -> int:
    written = quotes.select(pl.col(pl.String).str.len_bytes().sum()).row(0)
    return int(sum(written)) + _MARKUP_BYTES * quotes.height


def _example_posts(overview: Overview, claim_ids: list[int]) -> pl.DataFrame:
    """The surest posts on each side, or else the nearest, as first posted and no two the same."""
    posts = overview.study.scan(POSTS).with_row_index("row")
    closeness = overview.study.scan(ASSIGNMENTS).select("similarity").with_row_index("row")
    denies = pl.col("stance") == "disagree"
    nearest = (
        overview.study.scan(POST_MATCHES)
        .filter(pl.col("claim_id").is_in(claim_ids))
        .join(closeness, on="row", maintain_order="left")
        .select(
            "row",
            "claim_id",
            score=_sureness(denies),
            kind=pl.when(denies).then(pl.lit("posts disagree")).otherwise(pl.lit("posts")),
        )
        .sort("row")
        .join(posts.select("row", story=_STORY), on="row", maintain_order="left")
        .unique(["claim_id", "story"], keep="first")
    )
    shortlist = _best(nearest, _SHORTLIST).collect()
    found = _look_up(posts.select("row", "id", "text", "date", "group", "copy_of"), shortlist)
    found = found.with_columns(text=_cut(clean(found["text"])))
    found = found.with_columns(local_dates(overview.study, "posts", found["date"]))
    return _best(_without_copies(found), _EACH).collect()


def _best_passages(overview: Overview, claim_ids: list[int]) -> pl.DataFrame:
    """The surest passages on each side, from different stories, with the words around them."""
    kind = pl.col("stance").cast(pl.String) if overview.judged else pl.lit("agree")
    matches = (
        overview.study.scan(MATCHES)
        .filter(pl.col("claim_id").is_in(claim_ids))
        .with_columns(kind=kind, score=_sureness(kind == "disagree"))
        .filter(pl.col("kind").is_in(["agree", "disagree"]))
        .select("row", "claim_id", "kind", "score", "start", "end", pl.col("^(voice|speaker)$"))
    )
    articles = overview.study.scan(ARTICLES).with_row_index("row")
    if "headline" not in articles.collect_schema():
        articles = articles.with_columns(headline=pl.lit(None, pl.String))
    start, end = pl.col("start").cast(pl.Int64), pl.col("end").cast(pl.Int64)
    text, lead_in = pl.col("text"), (start - _CONTEXT).clip(0)
    before, after = text.str.slice(lead_in, start - lead_in), text.str.slice(end, _CONTEXT)
    found = _look_up(
        articles.select("row", "id", "text", "date", "group", "copy_of", "headline"),
        _best(matches, _SHORTLIST).collect(),
        text=text.str.slice(start, end - start),
        before=pl.when(lead_in > 0)
        .then(before.str.replace(r"^\S{0,20}\s?", "…"))
        .otherwise(before),
        after=pl.when(text.str.len_chars() > end + _CONTEXT)
        .then(after.str.replace(r"\s?\S{0,20}$", "…"))
        .otherwise(after),
    )
    found = found.with_columns(pl.col("headline").cast(pl.String), text=_cut(found["text"]))
    found = found.with_columns(local_dates(overview.study, "news", found["date"]))
    return _best(_without_copies(found), _EACH).collect()


def _sureness(denies: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(denies).then("disagreement").otherwise("agreement"), "similarity")


def _best(table: pl.LazyFrame, most: int) -> pl.LazyFrame:
    ordered = table.sort("score", "row", descending=[True, False], maintain_order=True)
    return ordered.filter(pl.int_range(pl.len()).over("claim_id", "kind") < most)


def _look_up(texts: pl.LazyFrame, wanted: pl.DataFrame, **excerpts: pl.Expr) -> pl.DataFrame:
    """Streams the corpus, so that only the excerpts are ever held."""
    return (
        texts.filter(pl.col("row").is_in(wanted["row"].implode()))
        .join(wanted.lazy(), on="row")
        .with_columns(**excerpts)
        .collect(engine="streaming")
    )


def _without_copies(quotes: pl.DataFrame) -> pl.LazyFrame:
    order = [name for name in ("score", "row", "start") if name in quotes.columns]
    return (
        quotes.lazy()
        .sort(order, descending=[name == "score" for name in order])
        .with_columns(story=_STORY)
        .unique(["claim_id", "kind", "story"], keep="first", maintain_order=True)
        .unique(["claim_id", "kind", "text"], keep="first", maintain_order=True)
    )


def _cut(texts: pl.Series) -> pl.Expr:
    text = pl.lit(texts)
    return (
        pl.when(text.str.len_chars() > _LONGEST).then(text.str.head(_LONGEST) + "…").otherwise(text)
    )
