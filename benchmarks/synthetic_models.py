"""A study of the reference size for the real ``trace``, with noise in place of its two models."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.simulated_study import FULL, write_posts
from benchmarks.simulated_world import simulate
from claimscope.cache.store import text_keys
from claimscope.encoders.sentence import SentenceEncoder
from claimscope.matching.models import open_encoder
from claimscope.matching.stance_model import StanceModel
from claimscope.study.folder import updating
from claimscope.transformer.runtime import calibration_texts
from claimscope.transformer.tensors import unit_rows

SENTENCES = 35  # In an article, which gives 34 windows.
_POOL = 2**18
_random = np.random.default_rng(0)
_CLAIMS, _NOISE = (unit_rows(_random.normal(size=(n, 384))) for n in (FULL.claims, 4096))
_LOGITS = _random.normal(0, 2, (4096, 3)).astype(np.float32)


def write_inputs(study: Path, news: Path, share: float) -> None:
    """A study with invented posts and 1,000 claims, and articles of random words to trace in it."""
    posts, articles = round(FULL.posts * share), round(FULL.articles * share)
    truth = simulate(replace(FULL, posts=posts, articles=articles, repeats=0.01))
    with updating(study, create=True) as draft:
        write_posts(draft, truth, _CLAIMS)
        del draft.manifest["encoder"], draft.manifest["stance_model"]
        open_encoder(draft, None, ())
    words = pl.Series(calibration_texts()).str.extract_all(r"\b[a-z]{4,}\b").explode().drop_nulls()
    pattern = "The {} {} {} and the {} {} {} that {} {} {} with {} {} {} from their {} {} {}."
    slots = (words.sample(_POOL, with_replacement=True, seed=n) for n in range(15))
    pool = pl.select(pl.format(pattern, *map(pl.lit, slots))).to_series()
    drawn = (pool.sample(articles, with_replacement=True, seed=n) for n in range(SENTENCES))
    text = pl.concat_str(map(pl.lit, drawn), separator=" ")
    truth.articles.select("date", "group", text=text).write_parquet(news, row_group_size=2048)


@contextmanager
def synthetic_models() -> Iterator[None]:
    with (
        patch.object(SentenceEncoder, "encode_noting_cuts", _vectors),
        patch.object(StanceModel, "logits", _logits),
    ):
        yield


def _vectors(_model: object, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """A text's cosine to one claim is uniform from 0.2 to 0.8, so half of all texts match."""
    first, second, third, _ = text_keys(texts).view(np.uint16).reshape(-1, 4).T
    claim = ((first / 2**16) ** 2 * len(_CLAIMS)).astype(int)
    cosine = (0.2 + 0.6 * second[:, None] / 2**16).astype(np.float32)
    noise = _NOISE[third % len(_NOISE)]
    return cosine * _CLAIMS[claim] + np.sqrt(1 - cosine**2) * noise, np.zeros(len(texts), bool)


def _logits(_model: object, claims: list[str], texts: list[str]) -> np.ndarray:
    return _LOGITS[text_keys(texts) % len(_LOGITS)]
