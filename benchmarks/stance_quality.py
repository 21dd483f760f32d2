"""How well `claimscope.match` tells agreement from denial, beside the cosine that it also reports.

python -m benchmarks.stance_quality DATA [STANCE_MODEL]
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, roc_auc_score

import claimscope
from training.matcher.examples import argkp_pairs

GWSD_CLAIM = "Global warming is a serious concern"
SIDE = ("topic", "stance_of_text")


def climate_fever_pairs(data: Path) -> pl.DataFrame:
    claims = pl.read_ndjson(data / "agreement" / "climate_fever.jsonl")
    pairs = claims.select("claim", "evidences").explode("evidences").unnest("evidences")
    pairs = pairs.filter(pl.col("evidence_label").is_in(["SUPPORTS", "REFUTES"]))
    return pairs.select("claim", text="evidence", agrees=pl.col("evidence_label") == "SUPPORTS")


def gwsd_pairs(data: Path) -> pl.DataFrame:
    sentences = pl.read_csv(data / "agreement" / "gwsd.csv")
    largest = pl.concat_list("agree", "disagree", "neutral").list.arg_max()
    return sentences.filter(largest < 2).select(
        claim=pl.lit(GWSD_CLAIM), text="sentence", agrees=largest == 0
    )


def best_key_points(pairs: pl.DataFrame, score: str) -> pl.DataFrame:
    ranked = pairs.sort(score, descending=True, maintain_order=True)
    return ranked.filter(pl.col("arg_id").is_first_distinct())


def mean_average_precision(pairs: pl.DataFrame, score: str, uncoded: int) -> float:
    """ArgKP's measure, with pairs that nobody coded counted as `uncoded`: 0 strict, 1 relaxed."""
    precisions = []
    for _, side in best_key_points(pairs.filter("same_side"), score).group_by(SIDE):
        half = side.head(len(side) // 2)
        matches = half["label"].fill_null(uncoded).to_numpy()
        precisions.append(average_precision_score(matches, half[score]) * matches.mean())
    return float(np.mean(precisions))


def argkp_figures(pairs: pl.DataFrame, score: str) -> dict[str, float]:
    return {
        "ArgKP mAP, strict": mean_average_precision(pairs, score, uncoded=0),
        "ArgKP mAP, relaxed": mean_average_precision(pairs, score, uncoded=1),
        "ArgKP wrong side": 1 - best_key_points(pairs, score)["same_side"].to_numpy().mean(),
    }


def calibration_error(probabilities: np.ndarray, outcomes: np.ndarray) -> float:
    """The mean gap between probability and frequency, over ten bins of equal width."""
    bins = np.minimum(probabilities * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - outcomes)).sum() / len(outcomes))


def figures(data: Path, match: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
    """One row per measure, for the cosine and for the stance scores that `match` adds."""
    arguments = match(argkp_pairs(data, "dev"))
    cosine, stance = (argkp_figures(arguments, score) for score in ("similarity", "agreement"))
    for name, load in (("CLIMATE-FEVER AUC", climate_fever_pairs), ("GWSD AUC", gwsd_pairs)):
        pairs = match(load(data))
        cosine[name] = roc_auc_score(pairs["agrees"], pairs["similarity"])
        stance[name] = roc_auc_score(pairs["agrees"], pairs["agreement"] - pairs["disagreement"])
    coded = arguments.drop_nulls("label")
    for column, score in ((cosine, "similarity"), (stance, "agreement")):
        column["ArgKP calibration error"] = calibration_error(
            coded[score].clip(0, 1).to_numpy(), coded["label"].to_numpy()
        )
    rows = [(measure, cosine[measure], stance[measure]) for measure in stance]
    return pl.DataFrame(rows, schema=["measure", "cosine", "stance"], orient="row")


def main(data: str, stance_model: str | None = None) -> None:
    options = {"stance_model": stance_model} if stance_model else {}
    table = figures(Path(data), lambda pairs: claimscope.match(pairs, **options))
    print("| Measure | Cosine | Stance |\n|---|--:|--:|")
    for measure, cosine, stance in table.iter_rows():
        print(f"| {measure} | {cosine:.3f} | {stance:.3f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
