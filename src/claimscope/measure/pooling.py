"""Rates for each claim or outlet, from too few codes to estimate each one alone.

The levels' rates are taken to vary around a common one (a beta-binomial model). How far they
vary is itself uncertain, so it is averaged over rather than fixed at an estimate.
"""

import numpy as np
import polars as pl
from scipy.special import betaincinv, betaln, expit, softmax

from claimscope.measure.rates import Rate, kish

# Intraclass correlations, from "every level alike" to "many always or never right".
_CORRELATIONS = np.array([1e-6, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35])
CLAIMS_PRIOR = np.array([4.0, 1, 1, 1, 1, 1, 1])
OUTLETS_PRIOR = np.array([20.0, 1, 1, 1, 1, 1, 1])
_GRID = 60


def pooled_rates(
    observations: pl.DataFrame, overall: Rate, levels: pl.Series, prior: np.ndarray
) -> pl.DataFrame:
    """For each level: an ``estimate``, and the posterior's ``mean`` and ``variance``."""
    weight = pl.col("weight")
    seen = observations.group_by(levels.name).agg(
        own=((weight * pl.col("truth")).sum() / weight.sum()).clip(0, 1),
        size=weight.sum() ** 2 / (weight**2).sum(),
    )
    seen = seen.sort(levels.name)
    scale = overall.size / kish(observations["weight"].to_numpy()) if seen.height else 1
    # The last entry stands for every level that has no codes.
    size = np.append(seen["size"].to_numpy() * scale, 0)
    own = np.append(seen["own"].to_numpy(), 0)
    ends = betaincinv(*Rate(overall.estimate, overall.size / 8).beta, [1e-4, 1 - 1e-4])
    ends = ends.clip(1e-6, 1 - 1e-6)
    common = expit(np.linspace(*np.log(ends / (1 - ends)), _GRID))[:, None, None]
    strength = (1 / _CORRELATIONS - 1)[None, :, None]
    true, false = common * strength, (1 - common) * strength
    after = true + own * size, false + (1 - own) * size
    likelihood = (betaln(*after) - betaln(true, false)).sum(axis=2, keepdims=True)
    # Jeffreys' prior for the common rate, on a grid that is even in its log odds.
    belief = softmax(likelihood + np.log(prior)[:, None] + np.log(common * (1 - common)) / 2)
    means = after[0] / (strength + size)
    mean = (belief * means).sum(axis=(0, 1))
    spread = means * (1 - means) / (strength + size + 1) + (means - mean) ** 2
    trust = (belief * size / (strength + size)).sum(axis=(0, 1))
    table = pl.DataFrame(
        {
            "estimate": overall.estimate + trust * (own - overall.estimate),
            "mean": mean,
            "variance": (belief * spread).sum(axis=(0, 1)),
        }
    )
    places = levels.replace_strict(seen[levels.name], range(seen.height), default=seen.height)
    return table[places].with_columns(levels)
