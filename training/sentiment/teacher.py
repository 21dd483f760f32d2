"""Labels for unlabelled sentences: several weak scores, blended to fit the rated ones."""

import re

import numpy as np
import polars as pl
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.classifier_head import ClassifierHead
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import ModelTokenizer

REVIEW_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_NEGATION = re.compile(r"not|no|never|without|hardly|nothing|nor|\w+n't")


def review_logits(texts: list[str]) -> Floats:
    """The log odds that each text is a favourable film review."""
    files = ModelFiles(REVIEW_MODEL)
    checkpoint = Checkpoint(files)
    logits = Runtime(checkpoint, ModelTokenizer(files, 96), ClassifierHead(checkpoint)).run(texts)[
        0
    ]
    return np.diff(logits)[:, 0]


def blended_targets(
    pool: pl.DataFrame,
    vectors: Floats,
    logits: Floats,
    others: tuple[Floats, Floats],
    lexicon: dict[str, float],
) -> Floats:
    """The pool's ``target`` where it has one, and elsewhere a blend of three scores.

    They are the review model's, a regression on sentence vectors, and counts of lexicon words.
    ``others`` holds the vectors and targets of further rated texts, for the regression.
    """
    targets = pool["target"].to_numpy().astype(np.float32)
    rated = np.flatnonzero(~np.isnan(targets))
    by_vector = _vector_scores(vectors, targets, rated, others)
    counts = np.array([_lexicon_counts(text, lexicon) for text in pool["text"]])
    strength = np.abs(by_vector) + 0.1 * counts.sum(axis=1)
    features = np.column_stack([by_vector, logits / 20, logits * strength / 5, counts / 5])
    blended = targets.copy()
    # The review model deserves more weight on reviews than on news.
    is_review = (pool["kind"] == "review").to_numpy()
    for part in (is_review, ~is_review):
        known, unknown = part & ~np.isnan(targets), part & np.isnan(targets)
        blend = Ridge(0.1).fit(features[known], targets[known])
        blended[unknown] = blend.predict(features[unknown])
        print(f"Blend: r = {blend.score(features[known], targets[known]) ** 0.5:.3f}", blend.coef_)
    return blended


def _vector_scores(
    vectors: Floats, targets: Floats, rated: np.ndarray, others: tuple[Floats, Floats]
) -> Floats:
    """A rated sentence is scored by a regression that has not seen it, so the blend is honest."""

    def fitted(rows: np.ndarray) -> KernelRidge:
        model = KernelRidge(alpha=1.0, kernel="poly", degree=2, gamma=1, coef0=1)
        return model.fit(np.vstack([vectors[rows], others[0]]), np.r_[targets[rows], others[1]])

    whole = fitted(rated)
    scores = np.concatenate([whole.predict(part) for part in np.array_split(vectors, 12)])
    for seen, unseen in KFold(4, shuffle=True, random_state=0).split(rated):
        scores[rated[unseen]] = fitted(rated[seen]).predict(vectors[rated[unseen]])
    return scores


def _lexicon_counts(text: str, lexicon: dict[str, float]) -> np.ndarray:
    """Roots of the numbers of favourable and unfavourable words, with negated ones swapped."""
    words = re.findall(r"[\w'-]+", text.lower())
    signs = [
        lexicon[word] * (-1 if any(map(_NEGATION.fullmatch, words[max(n - 3, 0) : n])) else 1)
        for n, word in enumerate(words)
        if word in lexicon
    ]
    return np.sqrt([signs.count(1), signs.count(-1)])
