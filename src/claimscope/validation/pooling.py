"""Rates for each claim or outlet, from too few codes to estimate each one alone.

Each level shifts the log odds of truly agreeing, under every verdict alike, by a normal amount.
How far levels differ is itself uncertain, so it is averaged over rather than fixed.
"""

import numpy as np
import polars as pl
from scipy.special import expit, log_expit, log_softmax, logit, logsumexp, softmax

from claimscope.validation.rates import Rate, kish

# Standard deviations of the shifts, and their prior weights.
SPREADS = np.array([0, 0.25, 0.5, 0.75, 1, 1.5, 2.5])
PRIORS = {"claim_id": [8, 1, 1, 1, 1, 1, 0.5], "group": [30, 2, 1, 1, 0.5, 0.5, 0.25]}
_STEPS = np.linspace(-3.5, 3.5, 71)
# Zeger, Liang and Albert's (1988) factor, which keeps the levels' mean rate at the common one.
_ATTENUATION = 0.346


def level_shifts(
    observations: pl.DataFrame, common: dict[str, Rate], levels: pl.Series
) -> pl.DataFrame:
    """For each level and verdict, the ``shift`` in log odds and its posterior ``variance``.

    ``levels`` is named after a column of ``observations``. Arrays are [spread, step, level].
    """
    shifts = SPREADS[:, None, None] * _STEPS[:, None]
    stretch = np.sqrt(1 + _ATTENUATION * SPREADS[:, None, None] ** 2)
    log_odds = {name: logit(rate.mean) * stretch + shifts for name, rate in common.items()}
    seen = observations[levels.name].unique().sort()
    weights = log_softmax(-(_STEPS[:, None] ** 2) / 2) + np.zeros((len(SPREADS), 1, len(seen) + 1))
    for name, rate in common.items():
        true, false = _effective_counts(observations.filter(verdict=name), rate, seen)
        weights += true * log_expit(log_odds[name]) + false * log_expit(-log_odds[name])
    spreads = softmax(np.log(PRIORS[levels.name]) + logsumexp(weights, axis=1).sum(axis=1))
    belief = softmax(weights, axis=1) * spreads[:, None, None]
    variance = (belief * shifts**2).sum(axis=(0, 1)) - (belief * shifts).sum(axis=(0, 1)) ** 2
    places = levels.replace_strict(seen, range(len(seen)), default=len(seen)).to_numpy()
    return pl.concat(
        levels.to_frame().with_columns(
            verdict=pl.lit(name, observations["verdict"].dtype),
            shift=logit((belief * expit(log_odds[name])).sum(axis=(0, 1)))[places]
            - logit(rate.mean),
            variance=variance[places],
        )
        for name, rate in common.items()
    )


def _effective_counts(observations: pl.DataFrame, rate: Rate, seen: pl.Series) -> np.ndarray:
    """True and false codes by level. A last, empty level stands for all those without codes."""
    weight = pl.col("weight")
    levels = observations.group_by(seen.name).agg(
        own=((weight * pl.col("truth")).sum() / weight.sum()).clip(0, 1),
        size=weight.sum() ** 2 / (weight**2).sum(),
    )
    levels = seen.to_frame().join(levels, on=seen.name, how="left", maintain_order="left")
    own, size = (np.append(levels[name].fill_null(0), 0) for name in ("own", "size"))
    size = size * (rate.size / kish(observations["weight"].to_numpy()) if rate.size else 0)
    return np.stack([own * size, (1 - own) * size])
