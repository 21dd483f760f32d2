"""The matcher on a planted corpus, with a judge that knows the truth."""

import zlib
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from claimscope.cache.store import text_keys
from claimscope.encoders.cached import VectorCache
from claimscope.matching.fitting import fitted_matcher
from claimscope.matching.prediction import Budget
from claimscope.matching.texts import Background
from claimscope.study.folder import updating
from claimscope.transformer.tensors import unit_rows

WIDTH = 48
CLAIMS = ["common", "rare", "absent"]


@cache
def direction(word):
    return unit_rows(np.random.default_rng(zlib.crc32(word.encode())).normal(size=(1, WIDTH)))[0]


class Encoder:
    """A text that makes a claim is mostly in other words than the claim's own."""

    fingerprint = "planted"

    def encode(self, texts):
        return unit_rows(np.array([self._vector(*text.split()) for text in texts]))

    def _vector(self, claim, side=None, number=None, *_):
        if side is None:
            return direction(claim)
        said = 0.45 * direction(claim) + 0.7 * direction(f"{claim} as said")
        return said + direction(number) + 0.6 * direction(side) * (side == "mentioned")


class Judge:
    model = SimpleNamespace(name="oracle", fingerprint="oracle")

    def __init__(self):
        self.pairs = set()

    def can_read(self, texts):
        return np.ones(len(texts), bool)

    def read(self, claims, texts, headlines):
        self.pairs |= set(zip(claims, texts, strict=True))
        sides = [
            [text.startswith(f"{claim} {side}") for side in ("agree", "disagree")]
            for claim, text in zip(claims, texts, strict=True)
        ]
        sides = np.array(sides, np.float32).reshape(-1, 2) * 0.96 + 0.002
        return np.column_stack([sides, 1 - sides.sum(axis=1)])


@dataclass
class Corpus:
    rows: list[str]
    batch_size: int = 1000
    encoder = VectorCache(None, Encoder())

    @property
    def passages(self):
        return pl.DataFrame({"row": range(len(self.rows)), "first_sentence": 0, "last_sentence": 0})

    @property
    def background(self):
        return Background(self)

    def keys(self):
        return text_keys(self.rows)

    def batches(self, activity):
        for first in range(0, len(self.rows), self.batch_size):
            yield Corpus(self.rows[first : first + self.batch_size])

    def at(self, ascending):
        return Corpus(self.texts(ascending))

    def vectors(self):
        return self.encoder.encode(self.rows), 0

    def texts(self, positions):
        return [self.rows[n] for n in positions]

    def headlines(self, positions):
        return [None] * len(positions)


def planted(others=3000, month=1):
    kinds = {"common agree": 300, "common disagree": 60, "rare agree": 8}
    texts = [f"{kind} {month}-{count}-{n}" for kind, count in kinds.items() for n in range(count)]
    return texts + [f"other{n % 40} agree {month}-o{n}" for n in range(others)]


def match(folder, corpus, claims=CLAIMS, judge=None):
    with updating(folder, create=True) as draft:
        vectors = corpus.encoder.encode(claims)
        matcher = fitted_matcher(draft, "posts", corpus, claims, vectors, judge or Judge())
    found = matcher.match(corpus, corpus.vectors()[0])
    return {
        (corpus.rows[row], claims[claim]): (stance, agreement)
        for row, claim, stance, agreement in found["row", "claim", "stance", "agreement"].rows()
        if stance != "neither"
    }


@pytest.mark.parametrize("others", [3000, 20_000])
def test_repeats_in_other_words_are_found_by_reading_a_small_part(tmp_path, others):
    corpus, judge = Corpus(planted(others)), Judge()
    found = match(tmp_path, corpus, judge=judge)
    assert all(text.startswith(f"{claim} {stance}") for (text, claim), (stance, _) in found.items())
    assert len(found) > 0.93 * 368
    assert sum(claim == "rare" for _, claim in found) >= 6
    assert len(judge.pairs) < 2500
    assert sum(claim == "absent" for claim, _ in judge.pairs) < 200


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_ignore_row_order_copies_batches_and_other_claims(tmp_path, seed):
    rows, random = planted(800), np.random.default_rng(seed)
    expected = match(tmp_path / "first", Corpus(rows))
    shuffled = Corpus(random.permutation(rows + rows[::3]).tolist(), int(random.integers(5, 400)))
    assert match(tmp_path / "shuffled", shuffled, CLAIMS[::-1]) == expected
    alone = match(tmp_path / "alone", replace(shuffled, batch_size=5000), ["rare"])
    assert alone == {pair: verdict for pair, verdict in expected.items() if pair[1] == "rare"}


def test_a_new_month_leaves_old_verdicts_alone_and_another_corpus_is_fitted_afresh(tmp_path):
    january, february = planted(), planted(month=2)
    before = match(tmp_path / "study", Corpus(january))
    after = match(tmp_path / "study", Corpus(january + february))
    assert {pair: after[pair] for pair in after if pair[0] in set(january)} == before
    assert len(after) > 1.8 * len(before)
    afresh = match(tmp_path / "other", Corpus(february))
    assert match(tmp_path / "study", Corpus(february)) == afresh


def frequent(month=1):
    """A vector shows only roughly which texts on the claim's subject make it."""
    kinds = {"common agree": 2500, "common mentioned": 1500}
    texts = [f"{kind} {month}-{count}-{n}" for kind, count in kinds.items() for n in range(count)]
    return texts + [f"other{n % 40} agree {month}-o{n}" for n in range(5000)]


def counted(found):
    return [text for (text, _), (stance, _) in found.items() if stance == "agree"]


def test_a_few_readings_count_a_frequent_claim_as_all_would(tmp_path, monkeypatch):
    refuted = [f"common disagree r{n} is a myth" for n in range(5)]
    corpus, judge = Corpus(frequent() + refuted), Judge()
    found = match(tmp_path / "part", corpus, ["common"], judge)
    monkeypatch.setattr(Budget, "of", lambda *_: Budget(10**6, 10**6))
    every = match(tmp_path / "whole", corpus, ["common"])
    assert len(judge.pairs) < 1600 < len(every)
    assert len(counted(found)) == pytest.approx(len(counted(every)), rel=0.1)
    assert np.mean([text.startswith("common agree") for text in counted(found)]) > 0.9
    assert {stance for (text, _), (stance, _) in found.items() if text in refuted} == {"disagree"}


@pytest.mark.parametrize("count", [250, 1200])
def test_sides_that_the_vectors_cannot_tell_apart_are_all_read(tmp_path, count):
    denials = [f"common disagree d{n}" for n in range(count)]
    found = match(tmp_path, Corpus(frequent() + denials), ["common"])
    assert all(text.startswith(f"common {stance}") for (text, _), (stance, _) in found.items())
    assert len(found) > 0.6 * (2500 + count)


def test_predicted_verdicts_ignore_row_order_and_a_new_month(tmp_path):
    january = frequent()
    before = match(tmp_path / "study", Corpus(january))
    shuffled = np.random.default_rng(0).permutation(january + january[::3]).tolist()
    assert match(tmp_path / "shuffled", Corpus(shuffled, 777), CLAIMS[::-1]) == before
    after = match(tmp_path / "study", Corpus(january + frequent(2)))
    assert {pair: after[pair] for pair in before} == before
