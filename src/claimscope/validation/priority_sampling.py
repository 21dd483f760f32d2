"""Drawing claim and passage pairs to code, with known probabilities.

An article and a claim together make a unit, with one permanent random number (``random_number``).
A unit is in the sample exactly when that number is below its probability. So after several draws,
even from different matches, its probability is just the largest that it has had.

A drawn unit gives its likeliest passage, and its next ones with probability 1/2, 1/3 and so on,
never a later one without those before it. That lets codes of passages say whether the article
repeats the claim, while few rows are spent on any one article.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.estimates.intervals import Floats
from claimscope.study.schema import TraceChoices

UNIT = ("row", "claim_id")
FLAGGED, REJECTED, NEAR = "flagged", "rejected", "near miss"

# Each stratum's intended part of a sheet. A unit's stratum is that of its likeliest passage.
_PARTS = {
    "agree, high score": 0.14,
    "agree, middle score": 0.14,
    "agree, low score": 0.16,
    "disagree": 0.08,
    "neither, some agreement": 0.11,
    "neither": 0.14,
    "near miss, closer": 0.13,
    "near miss, further": 0.10,
}
_SOME_AGREEMENT = 0.3  # Of the cutoff.
_BAND = 0.05


def random_numbers(articles: NDArray[np.uint64], claims: NDArray[np.uint64]) -> Floats:
    """A number between 0 and 1 for each pair of keys, by the SplitMix64 mixer."""
    mixed = articles ^ claims
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray((((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(12)) + 0.5) / 2**52)


def verdict(judged: bool) -> pl.Expr:
    """What the matcher made of a pair."""
    agrees = pl.col("stance") == "agree" if judged else pl.lit(True)
    return (
        pl.when(~pl.col("shortlisted"))
        .then(pl.lit(NEAR))
        .when(agrees)
        .then(pl.lit(FLAGGED))
        .otherwise(pl.lit(REJECTED))
        .cast(pl.Enum([FLAGGED, REJECTED, NEAR]))
        .alias("verdict")
    )


def draw(pairs: pl.DataFrame, stratum: pl.Expr, n: int) -> pl.DataFrame:
    """The pairs drawn before and ``n`` more, with their ``stratum``, ``depth`` and ``probability``.

    This is priority sampling (Duffield, Lund and Thorup 2007). ``pairs`` has a ``verdict``, its
    unit's ``random_number``, ``stands_for`` (above 1 where near misses were thinned) and, if it was
    drawn before, ``depth``: the least probability of the passage, given its unit. A pair is
    ``passed_over`` if an earlier draw took from its unit, and could have taken it.
    """
    likeliest = (-pl.col(score) for score in ("agreement", "similarity"))
    pairs = pairs.sort(*UNIT, "verdict", *likeliest, "start", nulls_last=True)
    place, depth, first = pl.int_range(pl.len()), pl.col("depth"), pl.col("random_number")
    opens = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in UNIT)
    pairs = pairs.with_columns(
        rank=1 + place - pl.when(opens).then(place).forward_fill(),
        stratum=pl.when(opens).then(stratum).forward_fill(),
        is_new=depth.is_null(),
    )
    part = pl.col("stratum").replace_strict(_PARTS, return_dtype=pl.Float64)
    pairs = pairs.with_columns(
        # A passage has one chance by its rank, whatever is traced later.
        depth.fill_null(pl.when("passed_over").then(0).otherwise(1 / pl.col("rank"))),
        rate=part / (pl.col("stands_for") / pl.col("rank")).sum().over("stratum"),
    )
    # The first's last digits are a second random number, for how deep the unit is read.
    second = first * 2**26 % 1
    needed = pl.when(second < depth).then(first).otherwise(pl.max_horizontal(first, second))
    pairs = pairs.with_columns(priority=needed / pl.col("rate"))
    order = ["priority", "rank"]
    waiting = pairs.filter("is_new").bottom_k(n + 1, by=order).sort(order)
    cut = waiting["priority"][n] if waiting.height > n else np.inf
    of_unit = pl.min_horizontal(pl.col("rate") * cut, 1 / pl.col("stands_for"))
    return pl.concat([pairs.filter(~pl.col("is_new")), waiting.head(n)]).select(
        pl.exclude("rank", "rate", "priority"),
        probability=of_unit * pl.max_horizontal(depth, of_unit * pl.col("stands_for")),
    )


def strata(traced: TraceChoices, floor: float) -> pl.Expr:
    """A pair's stratum, by its probability of agreeing where it has one, and else by its cosine."""
    similarity, agreement, cutoff = pl.col("similarity"), pl.col("agreement"), traced["cutoff"]
    above = similarity - (traced["threshold"] or floor + 3 * _BAND)
    sureness = (agreement - cutoff) / (1 - cutoff)
    flagged, rejected = pl.col("verdict") == FLAGGED, pl.col("verdict") == REJECTED
    conditions = (
        flagged & pl.coalesce(sureness >= 2 / 3, above >= 3 * _BAND),
        flagged & pl.coalesce(sureness >= 1 / 3, above >= _BAND),
        flagged,
        rejected & (pl.col("stance") == "disagree"),
        rejected & (agreement >= _SOME_AGREEMENT * cutoff),
        rejected,
        above >= -_BAND,
        pl.lit(True),
    )
    names = pl.Enum(list(_PARTS))
    choices = zip(conditions, _PARTS, strict=True)
    return pl.coalesce(pl.when(holds).then(pl.lit(name, names)) for holds, name in choices)
