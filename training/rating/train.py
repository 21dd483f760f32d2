"""Fit the rating of statements. It takes about three minutes.

python -m training.rating.train DATA
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from claimscope.discovery.rating import WEIGHTS, features
from claimscope.discovery.statements import Sentence
from claimscope.nlp.terms.model_files import model_bytes
from training.rating.examples import RATINGS, statements_in

_WORTH = np.array([0, 0.1, 0.7, 1])  # By rating.
_PENALTY = 3.0


def train(data: Path) -> None:
    ratings = pl.read_csv(RATINGS, schema_overrides={"key": pl.String})
    found = pl.concat(
        statements_in(data, corpus, rows["row"].unique().sort().to_list())
        for (corpus,), rows in ratings.group_by("corpus", maintain_order=True)
    )
    place = ["corpus", "row", "key"]
    rated = ratings.join(found, on=place).unique(place).sort(place)
    print(f"Found {rated.height:,} of the {ratings.height:,} rated statements.")
    inputs = features([Sentence(*row) for row in rated.select("flaws", "text").rows()])
    # The parser's states are far longer than the encoder's unit vectors.
    scale, states = np.ones(inputs.shape[1]), slice(384)
    scale[states] = inputs[:, states].var(axis=0).sum() ** -0.5
    inputs, rating, model = inputs * scale, rated["rating"].to_numpy(), Ridge(_PENALTY)
    unseen = cross_val_predict(model, inputs, _WORTH[rating], groups=rated["row"], cv=GroupKFold())
    for name, scores in (("Rules", -rated["flaws"].to_numpy()), ("Regression", unseen)):
        best = rating[np.argsort(-scores)[: len(scores) // 20]]
        area = roc_auc_score(rating >= 2, scores)
        print(f"{name}: AUC {area:.2f}, and {np.mean(best >= 2):.0%} claims in the best 5%.")
    model.fit(inputs, _WORTH[rating])
    weights = model.coef_ * scale
    weights[-8:] += model.intercept_  # Every statement is in one band of length.
    WEIGHTS.write_bytes(model_bytes({"weights": weights.astype(np.float32)}, {}))


if __name__ == "__main__":
    train(Path(sys.argv[1]))
