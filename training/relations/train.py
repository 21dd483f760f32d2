"""Fit the relation filter on CaRB's development set. It takes a few seconds.

python -m training.relations.train DATA src/claimscope/nlp/relations/weights/confidence.safetensors
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from claimscope.nlp.relations.confidence import features
from claimscope.nlp.relations.statements import statements
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.syntax.model import load_syntax_model
from claimscope.nlp.syntax.splitting import split_words
from claimscope.nlp.terms.model_files import model_bytes
from training.relations.carb import overlap, paired_precision, read_carb

INVERSE_PENALTY = 0.2


class Example(NamedTuple):
    tree: Tree
    statements: list
    overlap: np.ndarray


def examples(gold, sentences=None):
    """The sentences are read as raw text, as the command would read them."""
    found = []
    sentences = sentences or load_syntax_model().annotate(split_words(list(gold)))
    for sentence, triples in zip(sentences, gold.values(), strict=True):
        tree = Tree(sentence)
        made = statements(tree)
        predicted = [tuple(map(tree.text, statement.slots)) for statement in made]
        found.append(Example(tree, made, overlap(predicted, triples)))
    return found


def fit(chosen):
    """Logistic regression on each statement's precision, as a soft label."""
    rows = [dict.fromkeys(features(e.tree, s), 1) for e in chosen for s in e.statements]
    target = np.concatenate([paired_precision(example.overlap) for example in chosen])
    columns = DictVectorizer()
    model = LogisticRegression(C=INVERSE_PENALTY, fit_intercept=False, max_iter=500).fit(
        columns.fit_transform(rows * 2),
        np.repeat([1, 0], len(rows)),
        sample_weight=np.concatenate([target, 1 - target]),
    )
    return dict(zip(columns.feature_names_, model.coef_[0].tolist(), strict=True))


def train(data, out):
    weights = fit(examples(read_carb(data)))
    arrays = {"weights": np.array(list(weights.values()), np.float32)}
    Path(out).write_bytes(model_bytes(arrays, {"features": list(weights)}))


if __name__ == "__main__":
    train(*sys.argv[1:])
