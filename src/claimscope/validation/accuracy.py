"""Precision, recall and the best cutoff or threshold, from weighted codes of passages."""

from typing import Any

import numpy as np
import polars as pl
from scipy.special import betaincinv

from claimscope.estimates.intervals import LEVEL, Floats
from claimscope.validation.population import UNIT
from claimscope.validation.rates import Rate, by_unit, weighted_rate, with_interval

_RESAMPLES = 1000
_FOLDS = 5
_TIE = 1e-9
_FEWEST_TO_CHOOSE = 10
_SCORES = {"cutoff": "agreement", "threshold": "similarity"}
_TAILS = [LEVEL / 2, 1 - LEVEL / 2]


def accuracy(coded: pl.DataFrame) -> dict[str, Any]:
    """What coded passages, each with a ``weight``, show of those that the matcher took."""
    flagged = pl.col("flagged")
    denying = coded.filter(pl.col("stance") == "disagree").with_columns(truth="denial")
    by_claim = coded.group_by("claim_id").agg(
        items=pl.len(), flagged=flagged.sum(), flagged_correct=pl.col("truth").filter(flagged).sum()
    )
    return {
        "precision": weighted_rate(by_unit(coded.filter(flagged))).record(),
        "cosine_precision": weighted_rate(by_unit(coded.filter("matched"))).record(),
        "disagree_precision": weighted_rate(by_unit(denying)).record(),
        "by_similarity": _by_score(coded, "similarity", 0.1),
        "by_agreement": _by_score(coded, "agreement", 0.2),
        "by_claim": by_claim.sort("claim_id").to_dicts(),
    }


def recall_and_f1(precision: Rate, found: Rate, flagged: float, missed: Floats) -> dict[str, Any]:
    """``found`` is the true part of the ``flagged`` texts, and ``missed`` simulates the others."""
    # The two rates come from the same codes, so they err together.
    quantiles = np.random.default_rng(0).random(len(missed))
    right, hits = (
        np.append(rate.estimate, betaincinv(*rate.beta, quantiles)) for rate in (precision, found)
    )
    recall = hits * flagged / np.maximum(hits * flagged + np.append(missed.mean(), missed), 1e-12)
    scores = {"recall": recall, "f1": 2 * right * recall / np.maximum(right + recall, 1e-12)}
    return {
        name: with_interval(score[0], *np.quantile(score[1:], _TAILS))
        for name, score in scores.items()
    }


def _by_score(coded: pl.DataFrame, score: str, width: float) -> list[dict[str, Any]]:
    band = (pl.col(score) / width + 1e-9).floor().clip(upper_bound=round(1 / width) - 1)
    bands = coded.drop_nulls(score).with_columns(band=band).sort("band")
    return [
        {"from": round(at * width, 2), "to": round((at + 1) * width, 2), "items": rows.height}
        | (weighted_rate(by_unit(rows)).record() or {})
        for (at,), rows in bands.group_by("band", maintain_order=True)
    ]


def best_value(
    coded: pl.DataFrame,
    option: str,
    accepted: pl.Expr,
    lowest: float,
    current: float | None,
    recall: float,
) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """Scores at each "cutoff" or "threshold" from ``lowest``, and the one with the best F1.

    Its F1 is cross-validated: each fold is scored at the value that the other folds chose.
    A pair counts as found if its score reaches the value and it is ``accepted``. Those that are
    ``flagged`` have the given ``recall``, which says how many true pairs lie beyond ``coded``.
    """
    grid = np.arange(np.ceil(lowest * 100 - 1e-6), 100) / 100
    coded = coded.with_columns(
        accepted=accepted.fill_null(False), unit=pl.struct(UNIT).rank("dense")
    )
    weight, truth = coded["weight"].to_numpy(), coded["truth"].to_numpy()
    found = coded[_SCORES[option]].to_numpy()[:, None] >= np.append(grid, current or 0)
    found &= coded["accepted"].to_numpy()[:, None]
    unit = coded["unit"].to_numpy().astype(int) - 1
    # [units, values, 3]: the weight that is found and true, that is found, and that is true.
    sums = np.zeros((unit.max() + 1, found.shape[1], 3))
    parts = np.broadcast_arrays(found * truth[:, None], found, truth[:, None])
    np.add.at(sums, unit, np.stack(parts, axis=2) * weight[:, None, None])
    all_true = (weight * truth)[coded["flagged"].to_numpy()].sum() / max(recall, 1e-6)
    sums[:, :, 2] += max(all_true - weight @ truth, 0) / len(sums)
    total, current_f1, sums = sums.sum(axis=0)[:-1], _f1(sums.sum(axis=0)[-1]), sums[:, :-1]
    curve = [
        {option: t, "precision": both / kept, "recall": both / true, "f1": f1}
        for t, (both, kept, true), f1 in zip(
            grid.tolist(), total.tolist(), _f1(total).tolist(), strict=True
        )
        if kept and true
    ]
    if min(truth.sum(), (1 - truth).sum()) < _FEWEST_TO_CHOOSE or not curve:
        return curve, None
    random = np.random.default_rng(0)
    fold = random.permutation(len(sums)) % _FOLDS
    chosen = np.array([_best(sums[fold != n].sum(axis=0), grid, current) for n in range(_FOLDS)])
    held_out = sums[np.arange(len(sums)), chosen[fold]]
    repeats = random.multinomial(len(sums), np.ones(len(sums)) / len(sums), _RESAMPLES)
    estimate = float(_f1(held_out.sum(axis=0)))
    low, high = np.quantile(_f1(repeats @ held_out), _TAILS)
    if np.isclose(estimate, 1):
        # Resampling cannot show an error that was never seen; the rule of three can.
        wrong = min(3 / np.count_nonzero(held_out[:, 0]), 1)
        low = 2 * (1 - wrong) / (2 - wrong)
    score = with_interval(estimate, low, high)
    is_best = current_f1 >= _f1(total).max() - _TIE
    best = current if current and is_best else float(grid[_best(total, grid, current)])
    now = None if current is None else float(current_f1)
    return curve, {option: best, "f1": score, "current_f1": now, "folds": _FOLDS}


def _best(sums: Floats, grid: Floats, current: float | None) -> int:
    """Of the values with the best F1, the nearest to the ``current`` one, or else the middle."""
    scores = _f1(sums)
    tied = np.flatnonzero(scores >= scores.max() - _TIE)
    return int(tied[np.abs(grid[tied] - (current or np.median(grid[tied]))).argmin()])


def _f1(sums: Floats) -> Floats:
    scores: Floats = 2 * sums[..., 0] / np.maximum(sums[..., 1] + sums[..., 2], 1e-12)
    return scores
