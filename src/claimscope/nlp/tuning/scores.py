"""How well vectors fit held-out examples, and how sure a change is."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score

from claimscope.encoders.protocol import Vectors
from claimscope.nlp.tuning.examples import Kind, text_columns
from claimscope.nlp.tuning.split import key, most_varied
from claimscope.transformer.tensors import unit_rows

Floats = NDArray[np.floating[Any]]

_RESAMPLES = 400
_LEAST_FOR_INTERVAL = 20
_BLOCK = 512


def row_values(kind: Kind, held: pl.DataFrame, encode: Callable[[list[str]], Vectors]) -> Floats:
    """What each example is scored by: a cosine, a triplet's gap, or its partner's rank."""
    columns = text_columns(held)
    texts = pl.concat([held[name] for name in columns]).unique().sort()
    vectors = unit_rows(encode(texts.to_list()))
    first, second, *negative = (texts.search_sorted(held[name]).to_numpy() for name in columns)
    if kind == "matching pairs":
        return _ranks(vectors, first, second)
    other = vectors[second] - vectors[negative[0]] if negative else vectors[second]
    values: Floats = np.sum(vectors[first] * other, axis=1)
    return values


def _ranks(vectors: Vectors, first: NDArray[Any], second: NDArray[Any]) -> Floats:
    """The partner's rank among the second texts. The first's other partners are no rivals."""
    candidates, partner = np.unique(second, return_inverse=True)
    partners: dict[int, list[int]] = {}
    for text, place in zip(first.tolist(), partner.tolist(), strict=True):
        partners.setdefault(text, []).append(place)
    ranks = np.empty(len(first))
    for start in range(0, len(first), _BLOCK):
        cosines = vectors[first[start : start + _BLOCK]] @ vectors[candidates].T
        for row, to_each in enumerate(cosines, start):
            rivals = (to_each >= to_each[partner[row]]) & (candidates != first[row])
            rivals[partners[first[row]]] = False
            ranks[row] = 1 + rivals.sum()
    return ranks


def _pearson(values: Floats, labels: Floats) -> float:
    return float(np.corrcoef(values, labels)[0, 1]) if np.ptp(values) else 0.0


def _auc(values: Floats, labels: Floats) -> float:
    matches = labels.sum()
    return float((rankdata(values) @ labels / matches - (matches + 1) / 2) / (labels == 0).sum())


# The first measure of each kind is its headline.
_MEASURES: dict[Kind, dict[str, Callable[[Floats, Floats], Any]]] = {
    "scored pairs": {
        "spearman": lambda values, labels: _pearson(rankdata(values), rankdata(labels)),
        "pearson": _pearson,
    },
    "labelled pairs": {
        "auc": _auc,
        "average_precision": lambda values, labels: average_precision_score(labels, values),
    },
    "matching pairs": {
        "reciprocal_rank": lambda ranks, _: np.mean(1 / ranks),
        "ranked_first": lambda ranks, _: np.mean(ranks == 1),
    },
    "triplets": {"accuracy": lambda gaps, _: np.mean(gaps > 0)},
}


def compare(
    kind: Kind, held: pl.DataFrame, before: Floats, after: Floats
) -> dict[str, dict[str, float | None]]:
    """Each measure before and after, with the gain's 95% confidence interval by paired bootstrap.

    Examples that share their most varied text are resampled together.
    """
    labelled = "label" in held.columns
    labels = held["label"].to_numpy() if labelled else np.zeros(held.height)
    units = held.select(key(pl.col(most_varied(held))).rank("dense") - 1).to_series().to_numpy()
    count = int(units.max()) + 1
    random = np.random.default_rng(0)
    gains: dict[str, list[float]] = {name: [] for name in _MEASURES[kind]}
    for _ in range(_RESAMPLES if count >= _LEAST_FOR_INTERVAL else 0):
        times = np.bincount(random.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(held.height), times[units])
        if not labelled or np.ptp(labels[rows]):
            for name, measure in _MEASURES[kind].items():
                gains[name].append(
                    measure(after[rows], labels[rows]) - measure(before[rows], labels[rows])
                )
    scores = {}
    for name, measure in _MEASURES[kind].items():
        low, high = np.quantile(gains[name], [0.025, 0.975]) if gains[name] else (None, None)
        figures = {"before": measure(before, labels), "after": measure(after, labels)}
        figures |= {"gain_low": low, "gain_high": high}
        scores[name] = {k: None if v is None else round(float(v), 4) for k, v in figures.items()}
    return scores
