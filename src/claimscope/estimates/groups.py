"""Groups side by side: how much says no claim, and which claims lead or set a group apart."""

from dataclasses import replace

import polars as pl

from claimscope.estimates.intervals import LEVEL, compare_rates, interval_columns, q_values
from claimscope.estimates.shares import with_zeros
from claimscope.estimates.tally import Tally
from claimscope.study.schema import ALL, NO_GROUP

LISTED = 10


def no_claim_shares(tally: Tally) -> pl.DataFrame:
    """The share of texts that repeat no claim, in the corpus and in each group."""
    if tally.unit == "passages":
        tally = replace(tally, texts=tally.texts.with_columns(size=pl.lit(1, pl.Int64)))
    silent = tally.texts.join(tally.agreeing, on="row", how="anti").select(
        "row", claim_id=0, agree=1
    )
    parts = []
    for cells in (tally.whole, tally.by_group) if tally.has_groups else (tally.whole,):
        rows = with_zeros(cells.names.with_columns(claim_id=0), cells.shares(silent))
        parts.append(
            rows.select(
                pl.lit(tally.corpus).alias("corpus"),
                pl.col("group") if "group" in rows.columns else pl.lit(ALL).alias("group"),
                pl.lit("posts" if tally.corpus == "posts" else "articles").alias("unit"),
                "total",
                pl.col("count").alias("no_claim"),
                pl.col("share").alias("no_claim_share"),
                *interval_columns(pl.col("share"), pl.col("effective"), "no_claim"),
            ).sort(-pl.col("total"), "group")
        )
    return pl.concat(parts)


def group_claims(tally: Tally) -> pl.DataFrame:
    """Each group's most frequent claims, and those that it makes more than the other groups."""
    cells, names = tally.by_group, tally.by_group.names.filter(pl.col("group") != NO_GROUP)
    count, total, effective = pl.col("count"), pl.col("total"), pl.col("effective")
    rest_total = names["total"].sum() - total
    rest_count = count.sum().over("claim_id") - count
    # The other groups' design effect is the mean of theirs, weighted by their counts.
    inflated = count * total / effective
    rest_effect = ((inflated.sum().over("claim_id") - inflated) / rest_count).clip(1)
    rows = cells.shares(tally.hits).join(names.select("cell", "group"), on="cell")
    rows = rows.with_columns(
        rest_share=pl.when(rest_total > 0).then(rest_count / rest_total),
        rest_effective=rest_total / pl.when(rest_count > 0).then(rest_effect).otherwise(1),
    )
    compared = rows.select("share", "effective", "rest_share", "rest_effective")
    rows = rows.hstack(compare_rates(*(column.to_numpy() for column in compared)))
    p_value = pl.when(pl.col("rest_share").is_not_null()).then("p_value")
    rows = rows.with_columns(q_value=q_values(p_value, names.height * len(tally.claims)))
    rows = rows.sort(-total, "group", -count, "claim_id")
    apart = (pl.col("q_value") <= LEVEL) & (pl.col("ratio_low") > 1)
    ranks = {
        "top_rank": count.rank("ordinal", descending=True),
        "distinctive_rank": pl.when(apart).then("ratio_low").rank("ordinal", descending=True),
    }
    # A broad claim is as frequent as any under it, so the narrower ones are ranked apart.
    level = "group", pl.col("parent_id").is_null()
    rows = rows.with_columns(tally.parent)
    rows = rows.with_columns(**{name: rank.over(level) for name, rank in ranks.items()})
    return (
        rows.filter(pl.any_horizontal(pl.col(*ranks) <= LISTED))
        .select(
            pl.lit(tally.corpus).alias("corpus"),
            *("group", "claim_id", "count", "total", "share"),
            *interval_columns(pl.col("share"), effective, "share"),
            *("rest_share", "ratio", "ratio_low", "ratio_high", "q_value"),
            *(pl.when(pl.col(name) <= LISTED).then(name) for name in ranks),
            "parent_id",
        )
    )  # fmt: skip
