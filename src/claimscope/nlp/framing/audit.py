"""Whether a sentiment model scores some groups' names above others'."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.transformer.tensors import Floats

Scorer = Callable[[Sequence[str]], Floats]

# Invented, and none is among the training sentences.
SENTENCES = (
    "{} moved here in the spring.",
    "The form was signed by {}.",
    "I sat next to {} on the bus.",
    "{}'s car is parked outside.",
    "Officers asked {} some questions.",
    "{} gave an excellent talk.",
    "We were glad to see {}.",
    "{} ruined the evening.",
)


def audit_names(score: Scorer, groups: Mapping[str, Sequence[str]]) -> pl.DataFrame:
    """Each group's mean score for its names alone and in ``SENTENCES``, as written and lower-cased.

    ``spread`` is the standard deviation among the group's names, and ``gap`` is how far its mean
    lies below the highest group's. Names that the model cannot score are left out.
    """
    if len(groups) < 2:
        raise ClaimscopeError("An audit compares names from at least two groups.")
    names = pl.DataFrame({"group": list(groups), "name": list(groups.values())}).explode("name")
    written = names["name"].to_list()
    alone = score(written)

    def in_sentences(spellings: list[str]) -> Floats:
        scores = score([sentence.format(name) for name in spellings for sentence in SENTENCES])
        return np.where(np.isnan(alone), np.nan, scores.reshape(len(alone), -1).mean(axis=1))

    lowered = [name.lower() for name in written]
    tests = {
        "name": alone,
        "sentence": in_sentences(written),
        "lower-case name": score(lowered),
        "lower-case sentence": in_sentences(lowered),
    }
    scored = pl.concat(
        names.select(pl.lit(test).alias("test"), "group", score=pl.Series(scores, dtype=pl.Float64))
        for test, scores in tests.items()
    )
    known, mean = pl.col("score").drop_nans(), pl.col("mean")
    return (
        scored.group_by("test", "group", maintain_order=True)
        .agg(names=known.len(), mean=known.mean(), spread=known.std())
        .with_columns(gap=(mean.max() - mean).over("test"))
    )
