"""Telling claims from chatter.

The filter is ridge regression on the vector and on a few marks of English grammar, which sentence
vectors largely ignore. The default encoder's is shipped. Any other's is fitted afresh from invented
examples, which takes a second.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl

from claimscope.encoders.cached import VectorCache
from claimscope.encoders.names import CLAIM_ENCODER
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.similarity import Indices, Numbers, blocks, directions, snap
from claimscope.nlp.terms.model_files import opened_model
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
NEGATION = r"(?i)\b(?:not|no|never)\b|n['’]t\b"
_MARKS = (
    r"\b(?:should|must|ought|needs? to|ha(?:ve|s) to|deserves?|cannot)\b",
    r"\b(?:because|therefore|would|causes?|leads? to|means|than)\b",
    r"\b(?:is|are|was|were|has|have|will|can|do|does)(?:n['’]t)?\b",
    NEGATION,
    r"\b(?:i|my|me)\b",
    r"\b(?:you|your)\b",
    r"\b(?:today|tonight|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\d ?[ap]m)\b",
    r"\b(?:thanks?|congrat\w+|happy|grateful|proud|honou?red|excited|delighted|pleasure)\b",
    r"\b(?:join|register|apply|tune in|check out|watch|listen|read|learn|subscribe)\b",
    r"^[^.!]*\?\W*$",
    r"^\W*(?:this|that|it|here|he|she|they)\b",
)
WEIGHTS = Path(__file__).parent / "weights" / "chatter.safetensors"
THRESHOLD = 0.3
# The log odds lost for each unit of likeness to a claim that a post lacks, and at most.
_DOUBT, _MOST_DOUBT = 8.0, 3.0
_LEAST_DOUBTED, _MOST_DOUBTED = 0.45, 0.6  # The likeness under which that begins.
_MARK_WEIGHT = 0.25
_RIDGE = 1.0
_LEAST_ACCURACY = 0.85


@cache
def shipped_filter() -> Vectors:
    with opened_model(WEIGHTS, "chatter filter") as (arrays, _):
        return arrays["weights"]


def filter_for(encoder: VectorCache) -> Vectors | None:
    is_default = getattr(encoder.encoder, "name", None) == CLAIM_ENCODER
    return shipped_filter() if is_default else fit_filter(encoder)


def fit_filter(encoder: Encoder) -> Vectors | None:
    """Weights for ``score``, or None if the encoder cannot tell the examples apart."""
    texts, labels = examples()
    inputs = features(texts, directions(encoder.encode(texts))).astype(np.float64)
    kernel = inputs @ inputs.T
    inverse = np.linalg.inv(kernel + _RIDGE * np.eye(len(texts)))
    targets = np.eye(len(CLASSES))[labels]
    dual = inverse @ targets
    left_out = targets[:, 0] - dual[:, 0] / np.diag(inverse)  # Each example's score without it.
    if np.mean((left_out > 0.5) == (labels == 0)) < _LEAST_ACCURACY:
        log.warning("This encoder cannot tell claims from chatter, so none is set aside as such.")
        return None
    return snap(inputs.T @ dual)


def unrelated_cosine(encoder: Encoder) -> float:
    """The encoder's usual cosine between unrelated texts: 0.07 for the default, 0.75 for E5."""
    vectors = directions(encoder.encode(examples()[0]))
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
        scores[rows] = features(texts[rows], vectors[rows]) @ weights.astype(np.float64)
    return scores[:, 0], scores[:, 1:].argmax(axis=1) + 1


def doubted_below(likeness: Numbers) -> float:
    """From a sample of a corpus. The more chatter it has, the likelier a doubtful post is some."""
    return min(_LEAST_DOUBTED + float((likeness < THRESHOLD).mean()), _MOST_DOUBTED)


def against_claims(likeness: Numbers, below: Numbers) -> Numbers:
    """What is added to the log odds that each post takes a side on a claim.

    A notice of a climate event shares much with a broad claim on the climate, but does not make it.
    """
    return np.asarray(_DOUBT * (likeness - below)).clip(-_MOST_DOUBT, 0)


def features(texts: Sequence[str], vectors: Vectors) -> Vectors:
    text = pl.col("text").str.to_lowercase()
    marks = pl.DataFrame({"text": list(texts)}, {"text": pl.String}).select(
        *(text.str.contains(mark).alias(mark) for mark in _MARKS), constant=pl.lit(True)
    )
    return np.hstack([vectors, marks.to_numpy().astype(np.float32) * _MARK_WEIGHT])


@cache
def examples() -> tuple[list[str], Indices]:
    lines = files("claimscope.matching").joinpath("chatter_examples.txt").read_text("utf-8")
    texts, labels, label = [], [], 0
    for line in lines.splitlines():
        if line.startswith("["):
            label = CLASSES.index(line.strip("[]"))
        elif line and not line.startswith(";"):
            texts.append(line)
            labels.append(label)
    return texts, np.array(labels)
