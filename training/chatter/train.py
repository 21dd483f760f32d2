"""Fit the chatter filter of the default encoder. It takes under a minute.

python -m training.chatter.train DATA
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import Ridge

import claimscope
from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.similarity import directions, snap
from claimscope.matching import chatter
from claimscope.nlp.terms.model_files import model_bytes
from claimscope.nlp.text.cleaning import clean
from training.matcher.corpora import documents

LABELS = Path(__file__).parent / "labels.csv"
_PENALTY = 4.0
_CHATTER_WEIGHT = 3.0  # Most of these posts make a claim, and most posts in general do not.


def train(data: Path) -> None:
    labels = pl.read_csv(LABELS).filter(pl.col("label") != "borderline")
    posts = [documents(data, corpus)["text"][row] for corpus, row, _ in labels.rows()]
    invented, classes = chatter.examples()
    classes = np.append(classes, list(map(chatter.CLASSES.index, labels["label"])))
    texts = invented + clean(pl.Series(posts)).to_list()
    vectors = directions(claimscope.embed(texts, encoder=CLAIM_ENCODER))
    model = Ridge(_PENALTY, fit_intercept=False).fit(
        chatter.features(texts, vectors).astype(np.float64),
        np.eye(len(chatter.CLASSES))[classes],
        np.where(classes == 0, 1, _CHATTER_WEIGHT),
    )
    chatter.WEIGHTS.write_bytes(model_bytes({"weights": snap(model.coef_.T)}, {}))


if __name__ == "__main__":
    train(Path(sys.argv[1]))
