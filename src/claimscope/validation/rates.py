"""How often the matcher's verdicts are true, from a weighted sample of coded pairs."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.special import betaincinv

from claimscope.estimates.intervals import LEVEL, Floats
from claimscope.validation.population import UNIT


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
    def interval(self) -> dict[str, float]:
        return with_interval(self.estimate, *betaincinv(*self.beta, [LEVEL / 2, 1 - LEVEL / 2]))

    def record(self) -> dict[str, float] | None:
        return self.interval if self.size else None


def with_interval(estimate: float, low: float, high: float) -> dict[str, float]:
    values = estimate, min(low, estimate), max(high, estimate)
    return dict(zip(("estimate", "low", "high"), map(float, values), strict=True))


def kish(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights**2).sum())


def by_unit(coded: pl.DataFrame) -> pl.DataFrame:
    """Older versions drew passages of an article together, so they make one observation."""
    weight = pl.col("weight")
    mean = (weight * pl.col("truth")).sum() / weight.sum()
    return coded.group_by(*UNIT, maintain_order=True).agg(weight.sum(), truth=mean)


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
