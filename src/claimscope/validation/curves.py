"""How often the texts of each claim and band truly agree, from a few codes in each.

With many codes a band's rate is its own weighted mean, which makes the total the stratified
prediction-powered estimate (Fisch et al. 2024). With few, it leans on a logistic curve over the
claim's bands, and that curve on the other claims' (Fay and Herriot 1979; Gelman and Little 1997):

    rate[claim, band] ~ Beta, around expit(level[claim] - slope[claim] * depth[claim, band])
    level[claim], log slope[claim] ~ normal, with means and spreads that are themselves unknown

All the curves bend alike, and drop alike after the flagged texts.
Levels and slopes lie on a grid, so the posterior is summed exactly, and no chain has to converge.
"""

from itertools import product

import numpy as np
from scipy.special import betaln, expit, softmax

from claimscope.estimates.intervals import Floats

SIMULATIONS = 1000
FLAGGED_BANDS = 3
# The curve that is expected before any codes, which also spreads a draw over the bands.
LEVEL, SLOPE = -1.0, 1.2
_LEVELS = np.arange(-8, 5.01, 0.25)
_LOG_SLOPES = np.log(SLOPE) + np.arange(-1.5, 1.51, 0.125)
_LEVEL_DOUBT, _SLOPE_DOUBT = 1.5, 0.5
_SPREADS = list(product((0.5, 1.0), (0.25, 0.5)))  # Of levels and log slopes, over claims.
_SHAPES = list(product((0.15, 0.35), (0.0, 1.5, 4.0)))  # A bend, and a drop in log odds.
_FIRMNESS = 3.0  # One over the variance of a band's log odds about its curve.
_MOST_WORTH = 30.0  # In codes, so that a band's own can overrule a curve that is near zero.


def simulate_rates(
    depths: Floats, true: Floats, coded: Floats, seed: int = 0, level: float = LEVEL
) -> Floats:
    """Posterior draws, [claims, bands, SIMULATIONS], from three arrays of [claims, bands].

    ``true`` of ``coded`` texts agreed. These are effective numbers, and need not be whole.
    ``level`` is the log odds that are expected at a depth of 0, before any codes.
    """
    random = np.random.default_rng(seed)
    bent = np.array([bend(depths, by) for by, _ in _SHAPES]).transpose(1, 0, 2)
    drops = np.outer([drop for _, drop in _SHAPES], np.arange(depths.shape[1]) >= FLAGGED_BANDS)
    fits = np.array([_likelihood(drops, *claim) for claim in zip(bent, true, coded, strict=True)])
    over_levels = np.array([_normal(_LEVELS, _LEVELS, spread) for spread, _ in _SPREADS])
    over_slopes = np.array([_normal(_LOG_SLOPES, _LOG_SLOPES, spread) for _, spread in _SPREADS])
    belief = np.zeros((len(_SHAPES), len(_SPREADS), 1, 1)) + np.log(
        _normal(np.array([level]), _LEVELS, _LEVEL_DOUBT).T
        * _normal(np.log([SLOPE]), _LOG_SLOPES, _SLOPE_DOUBT)
    )
    for fit in fits[coded.any(axis=1)]:
        belief += np.log(over_levels @ fit[:, None] @ over_slopes.transpose(0, 2, 1) + 1e-300)
    common = random.choice(belief.size, SIMULATIONS, p=softmax(belief.ravel()))
    shape, spread, mean_level, mean_slope = np.unravel_index(common, belief.shape)
    levels, slopes = over_levels[spread, mean_level], over_slopes[spread, mean_slope]
    rates = np.empty((*depths.shape, SIMULATIONS))
    for claim, fit in enumerate(fits):
        own_level = _choose(levels * (fit @ slopes.T)[shape, :, np.arange(SIMULATIONS)], random)
        own_slope = _choose(slopes * fit[shape, own_level], random)
        odds = _LEVELS[own_level] - np.exp(_LOG_SLOPES[own_slope]) * bent[claim, shape].T
        agree, others = _beta_around(odds - drops[shape].T)
        false = coded[claim] - true[claim]
        rates[claim] = random.beta(agree + true[claim, :, None], others + false[:, None])
    return rates


def bend(depths: Floats, by: float) -> Floats:
    """Box and Cox's transformation. Most of a large corpus is on other subjects altogether."""
    return np.asarray(np.expm1(by * depths) / by)


def _likelihood(drops: Floats, depths: Floats, true: Floats, coded: Floats) -> Floats:
    """Of one claim's codes, as [shapes, levels, slopes], up to a factor."""
    drops, depths, true, coded = (each[..., coded > 0] for each in (drops, depths, true, coded))
    falls = np.exp(_LOG_SLOPES)[:, None] * depths[:, None, None] + drops[:, None, None]
    agree, others = _beta_around(_LEVELS[:, None, None] - falls)
    logs = (betaln(agree + true, others + coded - true) - betaln(agree, others)).sum(axis=3)
    return np.asarray(np.exp(logs - logs.max()))


def _beta_around(log_odds: Floats) -> tuple[Floats, Floats]:
    rate = expit(log_odds.clip(-18, 18))
    worth = np.minimum(_FIRMNESS / (rate * (1 - rate)), _MOST_WORTH)
    return worth * rate, worth * (1 - rate)


def _normal(means: Floats, grid: Floats, spread: float) -> Floats:
    """[means, grid], with rows that sum to 1."""
    return np.asarray(softmax(-(((grid - means[:, None]) / spread) ** 2) / 2, axis=1))


def _choose(weights: Floats, random: np.random.Generator) -> np.ndarray:
    """A column for each row, in proportion to its weight."""
    sums = weights.cumsum(axis=1)
    return np.asarray((sums < random.random((len(sums), 1)) * sums[:, -1:]).sum(axis=1))
