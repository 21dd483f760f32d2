"""Fits the last layer, which turns the logits and the pair's likeness into probabilities."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.matching.stance import likeness
from training.stance.arguments import HELD_OUT_TOPICS, MATCH, NO_MATCH, OTHER_SIDE, argkp_pairs
from training.stance.network import Network
from training.stance.passages import TARGETS, labelled_passages, real_examples, written_examples

FEATURES = ["logit_agree", "logit_disagree", "logit_neither", "similarity", "coverage"]
# Trends count "agree" as repeating the claim, which a passage that only leans its way does not.
STRICT_TARGETS = {**TARGETS, "partly agree": TARGETS["neither"]}
# News windows retrieved by cosine are what `trace` judges, so they count most.
SOURCE_WEIGHTS = {
    "retrieved": 2.0,
    "traced": 2.0,
    "mined": 1.0,
    "real": 1.0,
    "written": 0.5,
    "argkp": 1.0,
}


def held_out_pairs(data: Path) -> pl.DataFrame:
    """Pairs whose claim or topic training never saw, with their source and target."""
    rows = [
        (source, example.claim.statement, example.text, STRICT_TARGETS[example.label])
        for source, examples in (
            ("real", real_examples(data, "labels.csv")),
            ("mined", real_examples(data, "mined.csv")),
            ("written", written_examples()),
        )
        for example in examples
        if example.held_out
    ]
    for source in ("retrieved", "traced"):
        found = labelled_passages(data, f"{source}.csv").select("statement", "text", "label")
        rows += [(source, *pair, STRICT_TARGETS[label]) for *pair, label in found.iter_rows()]
    labelled = pl.DataFrame(rows, schema=["source", "claim", "text", "target"], orient="row")
    arguments = argkp_pairs(data, "train").filter(pl.col("topic").is_in(HELD_OUT_TOPICS))
    half = arguments["arg_id"].unique(maintain_order=True).gather_every(2)
    arguments = arguments.filter(pl.col("arg_id").is_in(half.implode())).with_columns(
        source=pl.lit("argkp"),
        target=pl.when(~pl.col("same_side")).then(OTHER_SIDE)
        .when(label=1).then(MATCH)
        .when(label=0).then(NO_MATCH),
    )  # fmt: skip
    return pl.concat([labelled, arguments], how="diagonal")


def with_likeness(pairs: pl.DataFrame) -> pl.DataFrame:
    claims, texts = pairs["claim"].to_list(), pairs["text"].to_list()
    features = likeness(VectorCache(None, load_encoder()), claims, texts)
    return pairs.with_columns(pl.from_numpy(features, schema=FEATURES[3:]))


def with_logits(pairs: pl.DataFrame, network: Network) -> pl.DataFrame:
    logits = network.predict(pairs["claim"].to_list(), pairs["text"].to_list())
    return pairs.with_columns(pl.from_numpy(logits, schema=FEATURES[:3]))


def calibrate(pairs: pl.DataFrame) -> NDArray[np.float32]:
    """A multinomial regression on FEATURES and 1, fitted to the pairs' soft targets."""
    pairs = pairs.drop_nulls("target")
    features = np.repeat(pairs[FEATURES].to_numpy(), 3, axis=0)
    shares = pairs["source"].replace_strict(SOURCE_WEIGHTS).to_numpy()
    weights = (np.array(pairs["target"].to_list()) * shares[:, None]).ravel()
    model = LogisticRegression(C=10, max_iter=1000)
    model.fit(features, np.tile(np.arange(3), len(pairs)), sample_weight=weights)
    return np.column_stack([model.coef_, model.intercept_]).astype(np.float32)
