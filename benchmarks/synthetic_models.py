"""Inputs of the reference size for the real commands, with noise in place of the two models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.simulated_study import FULL, statement
from benchmarks.simulated_world import simulate
from claimscope.cache.store import text_keys
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.matching.stance_model import StanceModel
from claimscope.transformer.runtime import calibration_texts
from claimscope.transformer.tensors import unit_rows

SENTENCES = 35  # In an article, which gives 34 windows.
_POOL = 2**18
_NUMBERS = {statement(number + 1): number for number in range(100)}
_random = np.random.default_rng(0)
_CLAIMS, _NOISE = (unit_rows(_random.normal(size=(n, 384))) for n in (len(_NUMBERS), 4096))


def write_inputs(folder: Path, share: float) -> None:
    """A codebook of 100 claims, and posts and articles of random words."""
    sizes = {"posts": round(FULL.posts * share), "articles": round(FULL.articles * share)}
    truth = simulate(replace(FULL, repeats=0.01, **sizes))
    pl.DataFrame({"statement": list(_NUMBERS)}).write_csv(folder / "codebook.csv")
    words = pl.Series(calibration_texts()).str.extract_all(r"\b[a-z]{4,}\b").explode().drop_nulls()
    pattern = "The {} {} {} and the {} {} {} that {} {} {} with {} {} {} from their {} {} {}."
    slots = (words.sample(_POOL, with_replacement=True, seed=n) for n in range(15))
    pool = pl.select(pl.format(pattern, *map(pl.lit, slots))).to_series()
    for name, table, sentences in (("posts", truth.posts, 2), ("news", truth.articles, SENTENCES)):
        drawn = (pool.sample(table.height, with_replacement=True, seed=n) for n in range(sentences))
        table = table.select("date", "group", text=pl.concat_str(map(pl.lit, drawn), separator=" "))
        table.write_parquet(folder / f"{name}.parquet", row_group_size=2048)


@contextmanager
def synthetic_models() -> Iterator[None]:
    with (
        patch.object(SentenceEncoder, "encode_noting_cuts", _vectors),
        patch.object(StanceModel, "logits", _logits),
    ):
        yield


def _drawn(texts: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each text's claim, its cosine to that, from 0 to 0.8, and a number that picks its noise."""
    first, second, third, _ = text_keys(texts).view(np.uint16).reshape(-1, 4).T
    claim, cosine = ((first / 2**16) ** 2 * len(_CLAIMS)).astype(int), 0.8 * second / 2**16
    for row, text in enumerate(texts):
        if text in _NUMBERS:
            claim[row], cosine[row] = _NUMBERS[text], 1
    return claim, cosine.astype(np.float32), third


def _vectors(_model: object, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    claim, cosine, noise = _drawn(texts)
    rest = np.sqrt(1 - cosine**2)[:, None] * _NOISE[noise % len(_NOISE)]
    return cosine[:, None] * _CLAIMS[claim] + rest, np.zeros(len(texts), bool)


def _logits(model: StanceModel, claims: list[str], texts: list[str]) -> np.ndarray:
    """About a quarter of all texts agree with a claim, and twice as many are near enough to."""
    claim, cosine, noise = _drawn(texts)
    own = claim == [_NUMBERS.get(each, -1) for each in claims]
    agree = np.where(own, 10 * (cosine - 0.75) + 4 * (noise / 2**16 - 0.5), -7)
    wanted = np.column_stack([agree, np.full(len(texts), -5), np.zeros(len(texts))])
    weight, bias = model.calibration
    return np.linalg.solve(weight, (wanted - bias).T).T.astype(np.float32)
