"""Intervals and tests that the estimates share."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import betainc, betaincinv

Floats = NDArray[np.float64]

LEVEL = 0.05
Z = 1.959963984540054


def wilson(share: pl.Expr, size: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Wilson's 95% confidence interval for a share seen in ``size`` independent texts."""
    pull = Z**2 / size
    centre = share + pull / 2
    half = (pull * share * (1 - share) + pull**2 / 4).sqrt()
    low = pl.when(share == 0).then(0.0).otherwise((centre - half) / (1 + pull))
    high = pl.when(share == 1).then(1.0).otherwise((centre + half) / (1 + pull))
    return low, high


def interval_columns(share: pl.Expr, size: pl.Expr, name: str) -> list[pl.Expr]:
    low, high = wilson(share, size)
    return [low.alias(f"{name}_low"), high.alias(f"{name}_high")]


def compare_rates(first: Floats, first_size: Floats, second: Floats, size: Floats) -> pl.DataFrame:
    """The ``ratio`` of two shares, with an exact interval and a two-sided ``p_value``.

    Given their sum, the first of two Poisson counts is binomial. Sizes are effective sizes, so
    the counts need not be whole. Where the second share is 0 there is only a lower bound.
    """
    ours, theirs = first * first_size, second * size
    expected = first_size / (first_size + size)
    with np.errstate(divide="ignore", invalid="ignore"):
        above = np.where(ours > 0, betainc(ours, theirs + 1, expected), 1)
        below = np.where(theirs > 0, betainc(theirs, ours + 1, 1 - expected), 1)
        low = np.where(ours > 0, betaincinv(ours, theirs + 1, LEVEL / 2), 0)
        high = betaincinv(ours + 1, theirs, 1 - LEVEL / 2)
        table = pl.DataFrame(
            {
                "ratio": first / second,
                "ratio_low": low / (1 - low) * size / first_size,
                "ratio_high": high / (1 - high) * size / first_size,
                "p_value": np.minimum(1, 2 * np.minimum(above, below)),
            }
        )
    return table.select(pl.when(pl.col(name).is_finite()).then(name) for name in table.columns)


def q_values(p_value: pl.Expr, tests: int | None = None) -> pl.Expr:
    """Benjamini and Hochberg's adjustment. Nulls are no tests; unlisted ``tests`` have p = 1."""
    scaled = p_value * (p_value.count() if tests is None else tests) / p_value.rank("max")
    order = p_value.arg_sort(descending=True)
    return scaled.gather(order).cum_min().gather(order.arg_sort()).clip(upper_bound=1)


def finding(is_positive: pl.Expr, positive: str, negative: str) -> pl.Expr:
    """What a row's ``q_value`` allows one to say."""
    q_value = pl.col("q_value")
    return (
        pl.when(q_value.is_null())
        .then(pl.lit("too little data"))
        .when(q_value > LEVEL)
        .then(pl.lit("unclear"))
        .when(is_positive)
        .then(pl.lit(positive))
        .otherwise(pl.lit(negative))
        .alias("finding")
    )
