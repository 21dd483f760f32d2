"""Permutation tests of mean scores, which keep the rows of one unit together.

A unit is a text or an author. Its rows are not independent, so labels are shuffled among units.
A p value is twice the smaller tail, since the scores are too skewed for a symmetric test.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
_CELLS_AT_ONCE = 2**21


def compare_groups(
    scores: pl.DataFrame,
    values: Sequence[str],
    by: str,
    unit: str,
    permutations: int = 1999,
    seed: int = 0,
) -> pl.DataFrame:
    """Each group's mean of each of ``values`` against the mean of all the other groups.

    The columns are ``category``, ``by``, ``mentions``, ``mean``, ``mean_of_rest``, ``ratio`` and
    ``p``. A unit with rows in several groups counts once in each.
    """
    units, totals = _units(scores, values, by, unit)
    starts = np.flatnonzero(units[by].is_first_distinct().to_numpy())

    def gaps(shuffled: Doubles) -> Doubles:
        inside = np.add.reduceat(shuffled, starts, axis=1)
        outside = totals.sum(axis=0) - inside
        gap: Doubles = inside[..., 1:] / inside[..., :1] - outside[..., 1:] / outside[..., :1]
        return gap

    inside = np.add.reduceat(totals, starts) if len(starts) else totals
    outside = totals.sum(axis=0) - inside
    p = np.full((len(starts), len(values)), np.nan)
    if len(starts) > 1:
        p = _p_values(gaps, totals, permutations, seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        mean, rest = inside[:, 1:] / inside[:, :1], outside[:, 1:] / outside[:, :1]
        columns = {"mean": mean, "mean_of_rest": rest, "ratio": mean / rest, "p": p}
    return pl.DataFrame(
        {
            "category": pl.Series(np.repeat(values, len(starts)), dtype=pl.String),
            by: units[by].gather(np.tile(starts, len(values))),
            "mentions": np.tile(inside[:, 0], len(values)).astype(np.int64),
            **{name: column.T.ravel() for name, column in columns.items()},
        }
    ).fill_nan(None)


def trend(
    scores: pl.DataFrame,
    values: Sequence[str],
    time: str,
    unit: str,
    permutations: int = 1999,
    seed: int = 0,
) -> pl.DataFrame:
    """``category``, ``mentions``, ``mean``, the least-squares ``slope`` on ``time``, and ``p``.

    ``time`` is a column of numbers. A unit with rows at several times counts once at each.
    """
    units, totals = _units(scores, values, time, unit)
    times = (units[time] - units[time].mean()).to_numpy()
    count, sums = totals[:, 0].sum(), totals[:, 1:].sum(axis=0)

    def slopes(shuffled: Doubles) -> Doubles:
        moments, squares = times @ shuffled, shuffled[..., 0] @ times**2
        covariance = moments[:, 1:] - moments[:, :1] * sums / count
        found: Doubles = covariance / (squares - moments[:, 0] ** 2 / count)[:, None]
        return found

    slope = p = np.full(len(values), np.nan)
    if units[time].n_unique() > 1:
        slope, p = slopes(totals[None])[0], _p_values(slopes, totals, permutations, seed)
    columns = {"mentions": int(count), "mean": sums / max(count, 1), "slope": slope, "p": p}
    return pl.DataFrame({"category": values, **columns}).fill_nan(None)


def _units(
    scores: pl.DataFrame, values: Sequence[str], by: str, unit: str
) -> tuple[pl.DataFrame, Doubles]:
    """The units in an order that ignores the input's, and their [units, (count, *sums)]."""
    sums = [pl.col(name).cast(pl.Float64).sum().alias(f"sum {n}") for n, name in enumerate(values)]
    known = scores.drop_nulls([by, *values])
    units = known.group_by(by, pl.col(unit).alias("the unit")).agg(pl.len(), *sums).drop("the unit")
    units = units.sort(units.columns)
    return units, np.ascontiguousarray(units.drop(by).cast(pl.Float64).to_numpy())


def _p_values(
    statistic: Callable[[Doubles], Doubles], totals: Doubles, permutations: int, seed: int
) -> Doubles:
    """``statistic`` takes [shuffles, units, columns] and gives a result for each shuffle."""
    random = np.random.default_rng(seed)
    observed = statistic(totals[None])[0]
    # Sums in another order differ in their last bits, and must still count as ties.
    slack = 1e-9 * np.abs(totals[:, 1:] / totals[:, :1]).max(axis=0)
    above, below = np.ones_like(observed), np.ones_like(observed)
    step = _CELLS_AT_ONCE // totals.size + 1
    for done in range(0, permutations, step):
        orders = np.tile(np.arange(len(totals)), (min(step, permutations - done), 1))
        shuffled = statistic(totals.take(random.permuted(orders, axis=1), axis=0))
        above += (shuffled >= observed - slack).sum(axis=0)
        below += (shuffled <= observed + slack).sum(axis=0)
    both_sides: Doubles = np.minimum(2 * np.minimum(above, below) / (permutations + 1), 1)
    return both_sides
