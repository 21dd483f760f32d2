"""Shares corrected for the matcher's errors.

A cell's corrected share is the sum, over the matcher's verdicts, of the share of its texts with
that verdict times the rate at which the codes found such texts truly to agree. For one claim and
a simple random sample this is prediction-powered inference with the best weight (Angelopoulos,
Duchi and Zrnic 2023).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import betaincinv

from claimscope.measure.intervals import LEVEL, wilson
from claimscope.measure.labels import ALL
from claimscope.measure.pooling import CLAIMS_PRIOR, OUTLETS_PRIOR, pooled_rates
from claimscope.measure.rates import Rate, article_truths, by_unit, passage_weights, weighted_rate
from claimscope.measure.sampling import FLAGGED, UNIT
from claimscope.measure.shares import Cells

COLUMNS = ("corrected_share", "corrected_low", "corrected_high")
LEAST_REACH = 0.95


@dataclass
class Correction:
    """Called on the rows of trends.csv, it adds ``COLUMNS``.

    ``candidates`` has ``row``, ``claim_id``, ``verdict`` and ``stands_for``, for every counted
    unit. ``observations`` is a sample of them, with ``weight``, ``truth`` and ``group``.
    ``claims`` and ``rows`` are the claims and articles that the sample could have drawn from.
    """

    candidates: pl.DataFrame
    observations: pl.DataFrame
    claims: pl.Series
    rows: pl.Series

    def __call__(self, rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
        keys = ["cell", "claim_id"]
        reach = cells.texts.group_by("cell").agg(
            reach=pl.col("row").is_in(self.rows.implode()).mean()
        )
        amounts = self.candidates.join(cells.texts.select("row", "cell"), on="row")
        amounts = amounts.group_by(*keys, "verdict").agg(pl.sum("stands_for"))
        amounts = amounts.join(rows.select(*keys, "group", "total"), on=keys)
        rates = self._rates(amounts.select("verdict", "claim_id", "group").unique())
        part, rate = pl.col("stands_for") / pl.col("total"), pl.col("estimate")
        sums = (
            amounts.join(rates, on=["verdict", "claim_id", "group"])
            .group_by(keys)
            .agg(
                corrected=(part * rate).sum().clip(0, 1),
                squares=(part * rate**2).sum(),
                below=((part * (rate - pl.col("low"))) ** 2).sum(),
                above=((part * (pl.col("high") - rate)) ** 2).sum(),
            )
        )
        joined = rows.join(sums, on=keys, how="left").join(reach, on="cell", how="left")
        joined = joined.with_columns(pl.col("corrected", "squares", "below", "above").fill_null(0))
        reached = (pl.col("reach") >= LEAST_REACH) & pl.col("claim_id").is_in(self.claims.implode())
        values = zip(_share_and_limits(), COLUMNS, strict=True)
        return joined.with_columns(pl.when(reached).then(value).alias(n) for value, n in values)

    @cached_property
    def _by_verdict(self) -> dict[str, tuple[pl.DataFrame, Rate]]:
        seen = {v: self.observations.filter(verdict=v) for v in self.candidates["verdict"].unique()}
        return {verdict: (rows, weighted_rate(rows)) for verdict, rows in seen.items()}

    def _rates(self, wanted: pl.DataFrame) -> pl.DataFrame:
        """The ``estimate``, ``low`` and ``high`` rate for each verdict, claim and group."""
        parts = [wanted.clear().with_columns(estimate=0.0, low=0.0, high=0.0)]
        for (verdict,), rows in wanted.group_by("verdict"):
            seen, overall = self._by_verdict[verdict]
            true, false = overall.beta
            common = true / (true + false)
            common_variance = common * (1 - common) / (true + false + 1)
            estimate, mean, variance = (
                np.full(rows.height, value) for value in (overall.estimate, common, common_variance)
            )
            if len(self.claims) > 1:
                claims = pooled_rates(seen, overall, rows["claim_id"], CLAIMS_PRIOR)
                estimate, mean, variance = claims.drop("claim_id").to_numpy().T
            if seen["group"].n_unique() > 1 and (rows["group"] != ALL).any():
                outlets = pooled_rates(seen, overall, rows["group"], OUTLETS_PRIOR)
                estimate = _shifted(estimate, overall.estimate, outlets["estimate"].to_numpy())
                mean = _shifted(mean, common, outlets["mean"].to_numpy())
                added = np.maximum(outlets["variance"].to_numpy() - common_variance, 0)
                variance = variance + added * (mean * (1 - mean) / (common * (1 - common))) ** 2
            strength = np.maximum(mean * (1 - mean) / variance - 1, 0.5)
            shape = mean * strength, (1 - mean) * strength
            parts.append(
                rows.with_columns(
                    estimate=estimate,
                    low=np.minimum(betaincinv(*shape, LEVEL / 2), estimate),
                    high=np.maximum(betaincinv(*shape, 1 - LEVEL / 2), estimate),
                )
            )
        return pl.concat(parts)


def _shifted(rates: np.ndarray, before: float, after: np.ndarray) -> np.ndarray:
    """Move ``rates`` as far in log odds as ``after`` is from ``before``."""
    if before in (0, 1):
        return rates
    true, false = rates * after / before, (1 - rates) * (1 - after) / (1 - before)
    shifted: np.ndarray = true / (true + false)
    return shifted


def _share_and_limits() -> list[pl.Expr]:
    """Join the limits for the counts with those for the rates (Zou and Donner 2008)."""
    share, squares = pl.col("corrected"), pl.col("squares")
    # The first variance is about the underlying share, the second about these very texts.
    variance = pl.max_horizontal(squares - share**2, share - squares)
    gain = pl.when((variance > 0) & (share < 1)).then(share * (1 - share) / variance).otherwise(1)
    low, high = wilson(share, pl.col("effective") * gain)
    return [
        share,
        (share - ((share - low) ** 2 + pl.col("below")).sqrt()).clip(0, 1),
        (share + ((high - share) ** 2 + pl.col("above")).sqrt()).clip(0, 1),
    ]


def uncorrected(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    """The same columns, empty, for when there are codes but none that can be used."""
    return rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in COLUMNS)


def correction_from(
    pairs: pl.DataFrame,
    drawn: pl.DataFrame,
    groups: pl.DataFrame,
    unit: str,
    claims: pl.Series,
    rows: pl.Series,
) -> Correction | None:
    """From all candidate ``pairs`` and those ``drawn``. None if nothing flagged was coded."""
    if unit == "articles":
        # An article has the verdict of its likeliest passage.
        candidates = pairs.group_by(UNIT).agg(pl.min("verdict"), pl.first("stands_for"))
        verdicts = candidates.select(*UNIT, unit_verdict="verdict")
        observations = article_truths(drawn.join(verdicts, on=UNIT))
    else:
        candidates = pairs.select(*UNIT, "verdict", "stands_for")
        observations = by_unit(passage_weights(drawn), "verdict")
    if observations.filter(verdict=FLAGGED).is_empty():
        return None
    observations = observations.join(groups, on="row", maintain_order="left")
    return Correction(candidates, observations, claims, rows)
