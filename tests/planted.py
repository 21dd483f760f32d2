"""Invented posts with known subjects, and an encoder that needs no model."""

import re
import zlib

import numpy as np
import polars as pl

from claimscope.matching.stance_model import DEFAULT_NAME

SUBJECTS = {
    "coal": "end coal subsidies mines",
    "bees": "pesticides kill bees hives",
    "buses": "free buses fares routes",
    "river": "sewage pollutes river water",
}
_FILLERS = ["today", "again", "truly", "friends", "listen", "simply", "everywhere", "clearly"]


class WordEncoder:
    """The sum of a fixed random vector for each word."""

    def __init__(self):
        self.seen = []

    def encode(self, texts):
        self.seen += texts
        return np.array([sum(map(_vector, re.findall(r"\w+", f"x {t}".lower()))) for t in texts])


def _vector(word):
    return np.random.default_rng(zlib.crc32(word.encode())).normal(size=96)


class WordStance:
    """A text makes a claim if it has all its words, and denies it if it also has "not".

    With "maybe" the probability is 0.6 and not 0.98.
    """

    name, base, languages, reads_headlines = DEFAULT_NAME, None, frozenset(["en"]), False
    revision = fingerprint = "words"
    precision = "float32"
    calibration = np.eye(3, dtype=np.float32), np.zeros(3, np.float32)

    def logits(self, claims, texts):
        rows = []
        for claim, text in zip(claims, texts, strict=True):
            asked, said = (set(re.findall(r"\w+", each.lower())) for each in (claim, text))
            side = int("not" in said) if asked <= said else 2
            sure = 0.6 if "maybe" in said else 0.98
            rows.append(np.where(np.arange(3) == side, sure, (1 - sure) / 2))
        return np.log(rows).astype(np.float32)


def planted_posts(each=12):
    random = np.random.default_rng(0)
    rows = [
        (f"{subject}{n}", f"{words} {random.choice(_FILLERS)} w{subject}{n}", subject)
        for subject, words in SUBJECTS.items()
        for n in range(each)
    ]
    return pl.DataFrame(rows, ["id", "text", "subject"], orient="row")
