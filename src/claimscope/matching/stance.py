"""Whether a text agrees with a claim, disagrees with it, or does neither."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.cache.jobs import Job
from claimscope.cache.store import Positions, RowStore, text_keys
from claimscope.corpus.language import detect_languages
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.loading import load_encoder
from claimscope.encoders.protocol import Encoder
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.stance_model import StanceModel, load_stance_model
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.text.stop_words import STOP_WORDS
from claimscope.study.schema import STANCE_CACHE, VECTOR_CACHE
from claimscope.transformer.classifier_head import softmax
from claimscope.transformer.tensors import Floats

STANCES = ("agree", "disagree", "neither")
STANCE_COLUMNS = {"agreement": pl.Float32, "disagreement": pl.Float32, "stance": pl.String}
SHARD_PAIRS = 512
_CHUNK = 16_384
_WORD = re.compile(r"\w{3,}")


class Judge:
    """A stance model whose judgements are kept under ``cache``, each keyed by its two texts."""

    def __init__(self, model: StanceModel, cache: Path | None = None) -> None:
        self.model = model
        shards = cache / STANCE_CACHE / model.fingerprint if cache else None
        self.store = RowStore(shards, SHARD_PAIRS, "Judging", "pairs", Job(model, _logits))
        # The calibration was fitted on the default encoder's cosine, whatever the study uses.
        reads_cosine = model.calibration.weight.shape[1] > len(STANCES)
        vectors = cache / VECTOR_CACHE if cache else None
        self._encoder = VectorCache(vectors, load_encoder()) if reads_cosine else None

    @property
    def judged(self) -> int:
        """How many pairs the model has had to read so far."""
        return self.store.computed

    def judge(self, claims: Sequence[str], texts: Sequence[str]) -> Floats:
        """[pairs, 3] probabilities in the order of ``STANCES``, whatever the language."""
        if not len(texts):
            return np.zeros((0, 3), np.float32)

        def read(positions: Positions) -> list[tuple[str, str]]:
            return [(claims[n], texts[n]) for n in positions.tolist()]

        pairs = zip(claims, texts, strict=True)
        features = self.store.get(text_keys(f"{len(c)} {c}{text}" for c, text in pairs), read)
        if self._encoder:
            features = np.column_stack([features, likeness(self._encoder, claims, texts)])
        weight, bias = self.model.calibration
        return softmax((features[:, None, :] * weight).sum(axis=2) + bias)

    def can_read(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """False for each text that is empty or clearly in a language the model does not know."""
        if "multilingual" in self.model.languages:
            return np.array([bool(text) for text in texts], bool)
        distinct = list(dict.fromkeys(texts))
        found = dict(zip(distinct, detect_languages(distinct), strict=True))
        known = {None, *self.model.languages}
        return np.array([bool(text) and found[text] in known for text in texts], bool)

    def require_readable(self, claims: Sequence[str]) -> None:
        for claim, readable in zip(claims, self.can_read(claims), strict=True):
            if not readable:
                raise self.language_error(f'The claim "{claim[:60]}" is')

    def language_error(self, subject: str) -> ClaimscopeError:
        return ClaimscopeError(
            f"{subject} in a language that the stance model does not know (it knows "
            f"{', '.join(sorted(self.model.languages))}). Name one that does with "
            f"{option('stance_model')}, such as MoritzLaurer/mDeBERTa-v3-base-mnli-xnli, and a "
            f"multilingual {option('encoder')}."
        )

    def stance_columns(self, claims: Sequence[str], texts: Sequence[str]) -> pl.DataFrame:
        """``STANCE_COLUMNS`` for each pair, null where the model cannot read it."""
        readable = np.flatnonzero(self.can_read(texts) & self.can_read(claims)).tolist()
        scores = np.full((len(texts), 3), np.nan, np.float32)
        scores[readable] = self.judge([claims[n] for n in readable], [texts[n] for n in readable])
        sure = scores[:, :2] >= self.model.cutoffs
        stance = pl.Series(STANCES).gather(np.select(list(sure.T), [0, 1], default=2))
        table = pl.DataFrame([scores[:, 0], scores[:, 1], stance], STANCE_COLUMNS, orient="col")
        return table.select(pl.when(pl.col("agreement").is_not_nan()).then(pl.all()))


def _logits(model: StanceModel, pairs: list[tuple[str, str]]) -> Floats:
    return model.logits(*zip(*pairs, strict=True))


def load_judge(name: str | os.PathLike[str] | None = None, cache: Path | None = None) -> Judge:
    return Judge(load_stance_model(name), cache and Path(cache))


def with_stance(found: pl.DataFrame, claims: list[str], judge: Judge | None) -> pl.DataFrame:
    """Add each ``passage``'s stance towards its claim; with no judge the columns are empty."""
    if judge is None:
        return found.with_columns(pl.lit(None, t).alias(n) for n, t in STANCE_COLUMNS.items())
    return found.hstack(judge.stance_columns(claims, clean(found["passage"]).to_list()))


def likeness(encoder: Encoder, claims: Sequence[str], texts: Sequence[str]) -> Floats:
    """[pairs, 2]: the cosine, and the share of the claim's content words that the text has."""
    wanted = {claim: _word_starts(claim) for claim in set(claims)}
    covered = [
        len(wanted[claim] & _word_starts(text)) / max(len(wanted[claim]), 1)
        for claim, text in zip(claims, texts, strict=True)
    ]
    return np.column_stack([pair_cosines(encoder, claims, texts), covered]).astype(np.float32)


def _word_starts(text: str) -> set[str]:
    """Five letters unite more than stems do, such as Australia and Australian."""
    return {word[:5].removesuffix("s") for word in set(_WORD.findall(text.lower())) - STOP_WORDS}


def pair_cosines(encoder: Encoder, left: Sequence[str], right: Sequence[str]) -> Floats:
    cosines = np.zeros(len(left), np.float32)
    for start in range(0, len(left), _CHUNK):
        part = slice(start, start + _CHUNK)
        one, other = np.split(encoder.encode([*left[part], *right[part]]), 2)
        cosines[part] = (one * other).sum(axis=1).clip(-1, 1)
    return cosines
