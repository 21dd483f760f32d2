"""How often the matcher's verdicts are true, from a weighted sample of coded pairs."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betaincinv

from claimscope.estimates.intervals import LEVEL, Floats
from claimscope.validation.priority_sampling import FLAGGED, UNIT


@dataclass(frozen=True)
class Rate:
    """A weighted share, and the number of independent codes that it is worth."""

    estimate: float
    size: float

    @property
    def beta(self) -> tuple[float, float]:
        """The parameters of Jeffreys' posterior."""
        return self.estimate * self.size + 0.5, (1 - self.estimate) * self.size + 0.5

    @property
    def mean(self) -> float:
        """The posterior mean, which unlike the estimate is never 0 or 1."""
        return self.beta[0] / sum(self.beta)

    @property
    def interval(self) -> dict[str, float]:
        return with_interval(self.estimate, *betaincinv(*self.beta, [LEVEL / 2, 1 - LEVEL / 2]))

    def record(self) -> dict[str, float] | None:
        return self.interval if self.size else None


def with_interval(estimate: float, low: float, high: float) -> dict[str, float]:
    values = estimate, min(low, estimate), max(high, estimate)
    return dict(zip(("estimate", "low", "high"), map(float, values), strict=True))


def kish(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def by_unit(coded: pl.DataFrame, *others: str) -> pl.DataFrame:
    """Passages of one article and claim are drawn together, so they make one observation."""
    weight = pl.col("weight")
    mean = (weight * pl.col("truth")).sum() / weight.sum()
    return coded.group_by(*UNIT, *others, maintain_order=True).agg(weight.sum(), truth=mean)


def weighted_rate(observations: pl.DataFrame, most: int | None = None) -> Rate:
    """Hajek's mean of ``truth`` over independent rows, each with a ``weight``.

    It is worth at most Kish's number of rows or, where each row sums up many codes, ``most``.
    """
    if observations.is_empty():
        return Rate(0, 0)
    weights, truth = observations["weight"].to_numpy(), observations["truth"].to_numpy()
    weights = weights / weights.sum()
    estimate = float(np.clip(weights @ truth, 0, 1))
    variance, size = ((weights * (truth - estimate)) ** 2).sum(), kish(weights)
    if variance > 1e-12 and 0 < estimate < 1:
        size = min(most or size, estimate * (1 - estimate) / variance)
    return Rate(estimate, size)


def passage_weights(drawn: pl.DataFrame) -> pl.DataFrame:
    """The coded rows of ``drawn``, weighted by their ``probability`` and their sheet's return."""
    is_coded = pl.col("truth").is_not_null()
    weight = 1 / (pl.col("probability") * is_coded.mean().over("draw"))
    return drawn.with_columns(weight=weight).filter(is_coded)


def article_truths(drawn: pl.DataFrame) -> pl.DataFrame:
    """For each sampled article and claim, an unbiased ``truth``: does any passage agree?

    With the passages in order of probability, "any agrees" is the sum over ``j`` of "``j`` is the
    first that agrees". Term ``j`` is known whenever passage ``j`` is drawn, since those before it
    then are too, so each term takes its own passage's weight. The same sum for the matcher's
    verdicts is taken away, and its known total added, which cancels most of the noise.
    """
    drawn = drawn.sort(*UNIT, -pl.col("probability"), "start")
    is_coded, inverse = pl.col("truth").is_not_null(), 1 / pl.col("probability")
    drawn = drawn.with_columns(
        known=is_coded.cum_min().over(UNIT),
        returned=is_coded.mean().over("draw"),
    )

    def first_of(value: pl.Expr) -> pl.Expr:
        return value * (1 - value).cum_prod().shift(fill_value=1).over(UNIT)

    flagged = (pl.col("verdict") == FLAGGED).cast(pl.Float64)
    # On a partly filled sheet, a later passage is of use only if those before it were coded.
    chain = pl.col("returned").cum_prod().over(UNIT)
    terms = drawn.with_columns(
        weight=inverse / chain, error=first_of(pl.col("truth")) - first_of(flagged)
    ).filter("known")
    weight, verdict = pl.col("weight"), pl.col("unit_verdict").first()
    error = (weight * pl.col("error")).sum() / weight.first()
    return terms.group_by(UNIT, maintain_order=True).agg(
        weight.first(), verdict=verdict, truth=(verdict == FLAGGED).cast(pl.Float64) + error
    )
