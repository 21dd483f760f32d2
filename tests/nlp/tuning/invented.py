"""Invented examples that a tiny model can learn: texts match if they share their first letter."""

import numpy as np
import polars as pl

SUBJECTS, FILLERS = list("abcd"), list("efghijklmnopqrstuvwxyz")


def text(subject, random):
    return " ".join([subject, *random.choice(FILLERS, random.integers(4, 7))])


def triplets(count, seed=0):
    random = np.random.default_rng(seed)
    subjects = (random.choice(SUBJECTS, 2, replace=False) for _ in range(count))
    rows = [[text(subject, random) for subject in (own, own, other)] for own, other in subjects]
    return pl.DataFrame(rows, ["anchor", "positive", "negative"], orient="row")


def pairs(count, match, other, seed=0):
    rows = triplets(count, seed).rows()
    return pl.DataFrame(
        [(a, p, match) if n % 2 else (a, q, other) for n, (a, p, q) in enumerate(rows)],
        ["text1", "text2", "label"],
        orient="row",
    )
