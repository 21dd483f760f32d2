"""Shares corrected for the matcher's errors.

A cell's corrected share is the sum, over the matcher's verdicts, of the share of its texts with
that verdict times the rate at which the codes found such texts truly to agree. For one claim and
a simple random sample this is prediction-powered inference with the best weight (Angelopoulos,
Duchi and Zrnic 2023).
"""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from claimscope.estimates.intervals import Z, wilson
from claimscope.estimates.shares import Cells
from claimscope.study.schema import ALL, CORRECTED_COLUMNS
from claimscope.validation.pooling import level_shifts
from claimscope.validation.priority_sampling import FLAGGED, UNIT
from claimscope.validation.rates import (
    Rate,
    article_truths,
    by_unit,
    passage_weights,
    weighted_rate,
)

LEAST_REACH = 0.95


@dataclass
class Correction:
    """Called on the rows of trends.csv, it adds ``CORRECTED_COLUMNS``.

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
        part, rate = pl.col("stands_for") / pl.col("total"), pl.col("rate")
        # The common rates err independently, but a claim's or outlet's shift moves all at once.
        margins = {
            side: ((part * pl.col(f"common_{side}")) ** 2).sum() + (part * pl.col(side)).sum() ** 2
            for side in ("below", "above")
        }
        sums = (
            self._with_rates(amounts)
            .group_by(keys)
            .agg(
                corrected=(part * rate).sum().clip(0, 1), squares=(part * rate**2).sum(), **margins
            )
        )
        joined = rows.join(sums, on=keys, how="left").join(reach, on="cell", how="left")
        joined = joined.with_columns(pl.col("corrected", "squares", "below", "above").fill_null(0))
        reached = (pl.col("reach") >= LEAST_REACH) & pl.col("claim_id").is_in(self.claims.implode())
        values = zip(_share_and_interval(), CORRECTED_COLUMNS, strict=True)
        return joined.with_columns(pl.when(reached).then(value).alias(n) for value, n in values)

    @cached_property
    def _common(self) -> dict[str, Rate]:
        verdicts = self.candidates["verdict"].unique().sort()
        return {name: weighted_rate(self.observations.filter(verdict=name)) for name in verdicts}

    def _with_rates(self, amounts: pl.DataFrame) -> pl.DataFrame:
        """Add each row's ``rate`` of true agreement, and its margins ``below`` and ``above``."""
        common = pl.DataFrame(
            [{"verdict": name, "mean": r.mean} | r.interval for name, r in self._common.items()],
            schema_overrides={"verdict": amounts["verdict"].dtype},
        )
        amounts = amounts.join(common, on="verdict").with_columns(moved=0.0, doubt=0.0)
        groups = amounts["group"].filter(amounts["group"] != ALL).unique()
        factors = [self.claims] if len(self.claims) > 1 else []
        factors += [groups] if len(groups) and self.observations["group"].n_unique() > 1 else []
        for levels in factors:
            shifts = level_shifts(self.observations, self._common, levels)
            amounts = amounts.join(shifts, on=[levels.name, "verdict"], how="left").select(
                pl.exclude("moved", "doubt", "shift", "variance"),
                pl.col("moved") + pl.col("shift").fill_null(0),
                pl.col("doubt") + pl.col("variance").fill_null(0),
            )

        def shifted(name: str, further: pl.Expr | int = 0) -> pl.Expr:
            odds = pl.col(name) * (pl.col("moved") + further).exp()
            return odds / (odds + 1 - pl.col(name))

        reach = Z * pl.col("doubt").sqrt()
        return amounts.with_columns(
            rate=shifted("estimate"),
            common_below=shifted("estimate") - shifted("low"),
            common_above=shifted("high") - shifted("estimate"),
            below=shifted("mean") - shifted("mean", -reach),
            above=shifted("mean", reach) - shifted("mean"),
        )


def _share_and_interval() -> list[pl.Expr]:
    """Join the interval for the counts with that for the rates (Zou and Donner 2008)."""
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
    return rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in CORRECTED_COLUMNS)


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
