"""Precision, recall and the best cutoff or threshold, from weighted codes of passages."""

from typing import Any

import numpy as np
import polars as pl

from claimscope.estimates.intervals import LEVEL, Floats
from claimscope.validation.priority_sampling import FLAGGED, NEAR, UNIT
from claimscope.validation.rates import by_unit, weighted_rate, with_interval

_SIMULATIONS = 4000
_RESAMPLES = 1000
_FOLDS = 5
_FEWEST_TO_CHOOSE = 10
_SCORES = {"cutoff": "agreement", "threshold": "similarity"}
_TAILS = [LEVEL / 2, 1 - LEVEL / 2]


def calibrated(coded: pl.DataFrame, sizes: dict[str, float]) -> pl.DataFrame:
    """Scale the weights so that they add up to ``sizes``, the number of pairs by verdict."""
    size = pl.col("verdict").replace_strict(sizes, default=0, return_dtype=pl.Float64)
    return coded.with_columns(weight=pl.col("weight") * size / pl.sum("weight").over("verdict"))


def accuracy(coded: pl.DataFrame, sizes: dict[str, float]) -> dict[str, Any]:
    """What pairs with ``calibrated`` weights show of the matcher."""
    verdict = pl.col("verdict")
    matched = coded.filter(verdict != NEAR)
    denying = matched.filter(pl.col("stance") == "disagree").with_columns(truth="denial")
    flagged = verdict == FLAGGED
    by_claim = coded.group_by("claim_id").agg(
        items=pl.len(), flagged=flagged.sum(), flagged_correct=pl.col("truth").filter(flagged).sum()
    )
    return {
        **precision_and_recall(coded, sizes),
        "cosine_precision": weighted_rate(by_unit(matched)).record(),
        "disagree_precision": weighted_rate(by_unit(denying)).record(),
        "by_similarity": _by_score(coded, "similarity", 0.05),
        "by_agreement": _by_score(coded, "agreement", 0.2),
        "by_claim": by_claim.sort("claim_id").to_dicts(),
    }


def precision_and_recall(coded: pl.DataFrame, sizes: dict[str, float]) -> dict[str, Any]:
    """Recall and F1 combine the verdicts' rates, and take their intervals from simulating those."""
    rates = {name: weighted_rate(by_unit(coded.filter(verdict=name))) for name in sizes}
    if FLAGGED not in rates or not rates[FLAGGED].size:
        return {"precision": None, "recall": None, "f1": None}
    if sum(sizes[name] for name, rate in rates.items() if not rate.size) > sizes[FLAGGED] / 10:
        # With no codes among what the matcher left out, its misses are unknown.
        return {"precision": rates[FLAGGED].record(), "recall": None, "f1": None}
    random = np.random.default_rng(0)
    true = {
        name: sizes[name] * np.append(rate.estimate, random.beta(*rate.beta, _SIMULATIONS))
        for name, rate in sorted(rates.items())
    }
    found, all_true = true[FLAGGED], sum(true.values())
    scores = {
        "recall": found / np.maximum(all_true, 1e-12),
        "f1": 2 * found / (sizes[FLAGGED] + all_true),
    }
    return {"precision": rates[FLAGGED].record()} | {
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
    coded: pl.DataFrame, option: str, accepted: pl.Expr, lowest: float, current: float | None
) -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """Scores at each "cutoff" or "threshold" from ``lowest``, and the one with the best F1.

    Its F1 is cross-validated: each fold is scored at the value that the other folds chose.
    A pair counts as found if its score reaches the value and it is ``accepted``.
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
    chosen = np.array([_f1(sums[fold != held].sum(axis=0)).argmax() for held in range(_FOLDS)])
    held_out = sums[np.arange(len(sums)), chosen[fold]]
    repeats = random.multinomial(len(sums), np.ones(len(sums)) / len(sums), _RESAMPLES)
    estimate = float(_f1(held_out.sum(axis=0)))
    low, high = np.quantile(_f1(repeats @ held_out), _TAILS)
    if np.isclose(estimate, 1):
        # Resampling cannot show an error that was never seen; the rule of three can.
        wrong = min(3 / np.count_nonzero(held_out[:, 0]), 1)
        low = 2 * (1 - wrong) / (2 - wrong)
    score = with_interval(estimate, low, high)
    best = float(grid[_f1(total).argmax()])
    now = None if current is None else float(current_f1)
    return curve, {option: best, "f1": score, "current_f1": now, "folds": _FOLDS}


def _f1(sums: Floats) -> Floats:
    scores: Floats = 2 * sums[..., 0] / np.maximum(sums[..., 1] + sums[..., 2], 1e-12)
    return scores
