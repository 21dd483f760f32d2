"""Invented posts with known subjects, and an encoder that needs no model."""

import re
import zlib

import numpy as np
import polars as pl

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


def planted_posts(each=12):
    random = np.random.default_rng(0)
    rows = [
        (f"{subject}{n}", f"{words} {random.choice(_FILLERS)} w{subject}{n}", subject)
        for subject, words in SUBJECTS.items()
        for n in range(each)
    ]
    return pl.DataFrame(rows, ["id", "text", "subject"], orient="row")
