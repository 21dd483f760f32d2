"""Which claims the press takes up, and which it passes over."""

import polars as pl

from claimscope.estimates.intervals import compare_rates, finding, interval_columns, q_values
from claimscope.estimates.shares import with_zeros
from claimscope.estimates.tally import Tally, broadest
from claimscope.estimates.trends import Corrector
from claimscope.study.schema import CORRECTED_COLUMNS, NO_GROUP


def overall_shares(tally: Tally, correct: Corrector | None = None) -> pl.DataFrame:
    """Each claim's ``count``, ``total``, ``share`` and ``effective`` size in a whole corpus."""
    grid = tally.whole.names.join(tally.claims.to_frame("claim_id"), how="cross")
    rows = with_zeros(grid, tally.whole.shares(tally.hits))
    return (correct(rows, tally.whole) if correct else rows).with_columns(tally.parent)


def uptake(
    news: Tally, in_posts: pl.DataFrame | None, correct: Corrector | None = None
) -> pl.DataFrame:
    """Each claim's reach in the news, set against ``overall_shares`` of the posts."""
    in_news = overall_shares(news, correct)
    in_posts = overall_shares(news).clear() if in_posts is None else in_posts
    rows = in_news.join(_reach(news), on="claim_id", how="left")
    rows = rows.with_columns(pl.col("stories", "outlets", "matched").fill_null(0))
    denials = pl.col("disagreeing", "neither")
    rows = rows.with_columns(denials.fill_null(0) if "disagree" in news.outcomes else denials)
    posted = in_posts.select("claim_id", posts="count", post_share="share")
    rows = rows.join(posted, on="claim_id", how="left")
    rows = rows.join(_against_posts(in_news, in_posts), on="claim_id", how="left")
    status = (
        pl.when(pl.col("disagreeing") > pl.col("count"))
        .then(pl.lit("disputed"))
        .when(pl.col("count") > 0)
        .then(pl.lit("repeated"))
        .when(pl.col("matched") > 0)
        .then(pl.lit("mentioned"))
        .otherwise(pl.lit("absent"))
    )
    verdict = finding(pl.col("ratio") > 1, "taken up", "passed over")
    table = rows.sort(-pl.col("count"), "claim_id").select(
        *("claim_id", "posts", "post_share"),
        pl.col("count").alias("articles"),
        *("stories", "outlets", "disagreeing", "neither"),
        pl.col("share").alias("news_share"),
        *interval_columns(pl.col("share"), pl.col("effective"), "news"),
        status.alias("status"),
        *("ratio", "ratio_low", "ratio_high", "q_value"),
        pl.when(pl.col("q_value").is_not_null()).then(verdict),
    )
    for name, shares in (("news", in_news), ("post", in_posts)):
        if "corrected_share" in shares.columns:
            renamed = {old: old.replace("_", f"_{name}_") for old in CORRECTED_COLUMNS}
            corrected = shares.select("claim_id", *renamed).rename(renamed)
            table = table.join(corrected, on="claim_id", how="left", maintain_order="left")
    return table


def _reach(news: Tally) -> pl.DataFrame:
    agrees = pl.col("agree") > 0
    hits = news.hits.join(news.texts.select("row", "story", "group"), on="row")
    counts = {
        name: pl.sum(outcome) if outcome in news.outcomes else pl.lit(None, pl.UInt32)
        for name, outcome in (("disagreeing", "disagree"), ("neither", "neither"))
    }
    return hits.group_by("claim_id").agg(
        stories=pl.col("story").filter(agrees).n_unique(),
        outlets=pl.col("group").filter(agrees & (pl.col("group") != NO_GROUP)).n_unique(),
        matched=pl.sum("bears"),
        **counts,
    )


def _best_shares(shares: pl.DataFrame) -> pl.DataFrame:
    """Corrected, if every claim's is: a ratio of parts cannot mix the two kinds."""
    if "corrected_share" in shares.columns and not shares["corrected_share"].has_nulls():
        shares = shares.with_columns(share="corrected_share", effective="corrected_size")
    return shares.select("claim_id", "parent_id", "share", "effective")


def _against_posts(in_news: pl.DataFrame, in_posts: pl.DataFrame) -> pl.DataFrame:
    """A claim's part of all repeats in the news, over its part of all claims made in posts."""
    posted = _best_shares(in_posts).rename(
        lambda name: name if name == "claim_id" else f"post_{name}"
    )
    rows = _best_shares(in_news).join(posted, on="claim_id").sort("claim_id")
    # A text that makes a narrow claim is among those of the broad one already.
    news, posts = (
        pl.col(f"{side}share").filter(broadest(pl.col(f"{side}parent_id"))).sum()
        for side in ("", "post_")
    )
    rows = rows.filter(news > 0, posts > 0)
    parts = rows.select(
        pl.col("share") / news,
        pl.col("effective") * news,
        pl.col("post_share") / posts,
        pl.col("post_effective") * posts,
    )
    compared = compare_rates(*(column.to_numpy() for column in parts))
    return compared.with_columns(rows["claim_id"], q_value=q_values(pl.col("p_value")))
