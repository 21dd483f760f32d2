"""Telling claims from chatter.

The filter is fitted afresh from invented examples under the study's own encoder, which takes a
second and so works with any encoder. It is ridge regression on the vector and on a few marks of
English grammar, which sentence vectors largely ignore.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
import polars as pl

from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.similarity import Indices, Numbers, blocks, directions, snap
from claimscope.progress import log

CLASSES = (
    "claim",
    "thanks or greetings",
    "event notice",
    "job advert",
    "promotion",
    "personal",
    "question",
    "says too little",
)
_MARKS = (
    r"\b(?:should|must|ought|needs? to|ha(?:ve|s) to|deserves?|cannot)\b",
    r"\b(?:because|therefore|would|causes?|leads? to|means|than)\b",
    r"\b(?:is|are|was|were|has|have|will|can|do|does)(?:n['’]t)?\b",
    r"\b(?:not|no|never)\b|n['’]t\b",
    r"\b(?:i|my|me)\b",
    r"\b(?:you|your)\b",
    r"\b(?:today|tonight|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d ?[ap]m)\b",
    r"\b(?:thanks?|congrat\w+|happy|grateful|proud|honou?red|excited|delighted|pleasure)\b",
    r"\b(?:join|register|apply|tune in|check out|watch|listen|read|learn|subscribe)\b",
    r"^[^.!]*\?\W*$",
    r"^\W*(?:this|that|it|here|he|she|they)\b",
)
THRESHOLD = 0.3
_MARK_WEIGHT = 0.25
_RIDGE = 1.0
_LEAST_ACCURACY = 0.85


def fit_filter(encoder: Encoder) -> Vectors | None:
    """Weights for ``score``, or None if the encoder cannot tell the examples apart."""
    texts, labels = _examples()
    features = _features(texts, directions(encoder.encode(texts))).astype(np.float64)
    kernel = features @ features.T
    inverse = np.linalg.inv(kernel + _RIDGE * np.eye(len(texts)))
    targets = np.eye(len(CLASSES))[labels]
    dual = inverse @ targets
    left_out = targets[:, 0] - dual[:, 0] / np.diag(inverse)  # Each example's score without it.
    if np.mean((left_out > 0.5) == (labels == 0)) < _LEAST_ACCURACY:
        log.warning("This encoder cannot tell claims from chatter, so none is set aside as such.")
        return None
    return snap(features.T @ dual)


def unrelated_cosine(encoder: Encoder) -> float:
    """The encoder's usual cosine between unrelated texts: 0.07 for the default, 0.75 for E5."""
    vectors = directions(encoder.encode(_examples()[0]))
    return float(np.median(vectors @ vectors.T))


def score(
    texts: Sequence[str], vectors: Vectors, weights: Vectors | None
) -> tuple[Numbers, Indices]:
    """How like a claim each text is, from about 0 to 1, and its likeliest class of chatter."""
    if weights is None:
        return np.ones(len(texts)), np.zeros(len(texts), np.intp)
    scores = np.empty((len(texts), len(CLASSES)))
    for rows in blocks(len(texts), len(weights)):
        # Double precision holds these sums of snapped numbers exactly.
        scores[rows] = _features(texts[rows], vectors[rows]) @ weights.astype(np.float64)
    return scores[:, 0], scores[:, 1:].argmax(axis=1) + 1


def _features(texts: Sequence[str], vectors: Vectors) -> Vectors:
    text = pl.col("text").str.to_lowercase()
    marks = pl.DataFrame({"text": list(texts)}, {"text": pl.String}).select(
        *(text.str.contains(mark).alias(mark) for mark in _MARKS), constant=pl.lit(True)
    )
    return np.hstack([vectors, marks.to_numpy().astype(np.float32) * _MARK_WEIGHT])


@cache
def _examples() -> tuple[list[str], Indices]:
    lines = files("claimscope.matching").joinpath("chatter_examples.txt").read_text("utf-8")
    texts, labels, label = [], [], 0
    for line in lines.splitlines():
        if line.startswith("["):
            label = CLASSES.index(line.strip("[]"))
        elif line and not line.startswith(";"):
            texts.append(line)
            labels.append(label)
    return texts, np.array(labels)
