"""How far coders agree, and what their codes come to."""

from typing import Any

import numpy as np
import polars as pl

from claimscope.estimates.intervals import LEVEL, Floats

_RESAMPLES = 1000


def krippendorff_alpha(codes: pl.DataFrame) -> dict[str, Any] | None:
    """Nominal alpha over the items that have two codes or more, with a bootstrap interval.

    None if there are no such items, or if all their codes are the same.
    """
    shared = codes.filter(pl.len().over("item") > 1)
    if shared["code"].n_unique() < 2:
        return None
    table = shared.group_by("item", "code").len().sort("item", "code")
    counts = table.pivot("code", index="item").drop("item").fill_null(0).to_numpy().astype(float)
    items = len(counts)
    resamples = np.random.default_rng(0).multinomial(items, np.ones(items) / items, _RESAMPLES)
    estimate = float(_alphas(counts, np.ones((1, items)))[0])
    low, high = np.nanquantile(_alphas(counts, resamples), [LEVEL / 2, 1 - LEVEL / 2])
    if estimate == 1:
        # Resampling cannot show a disagreement that was never seen; the rule of three can.
        by_chance = 1 - ((counts.sum(axis=0) / counts.sum()) ** 2).sum()
        low = max(1 - 3 / items / by_chance, -1)
    return {"estimate": estimate, "low": float(low), "high": float(high), "items": items}


def _alphas(counts: Floats, repeats: np.ndarray) -> Floats:
    """Alpha for each row of ``repeats``, which says how often each item is taken."""
    coded = counts.sum(axis=1)
    observed = repeats @ ((coded**2 - (counts**2).sum(axis=1)) / (coded - 1))
    margins = repeats @ counts
    total = margins.sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        alphas: Floats = 1 - observed * (total - 1) / (total**2 - (margins**2).sum(axis=1))
    return alphas


def consensus(codes: pl.DataFrame, by_majority: bool = True) -> pl.DataFrame:
    """Each item's most common ``code``, with a ``vote`` that tied codes share.

    Without ``by_majority``, every code has its share of the vote.
    A model's code counts only for an item that nobody else has coded.
    """
    by_model = pl.col("kind") == "model"
    votes = codes.filter(~by_model | by_model.all().over("item")).group_by("item", "code").len()
    if by_majority:
        votes = votes.filter(pl.col("len") == pl.max("len").over("item"))
    share = pl.col("len") / pl.sum("len").over("item")
    return votes.select("item", "code", vote=share).sort("item", "code")
