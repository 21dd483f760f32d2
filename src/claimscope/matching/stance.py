"""Whether a text agrees with a claim, disagrees with it, or does neither."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logit

from claimscope.cache.jobs import Job
from claimscope.cache.store import Keys, Positions, RowStore, text_keys
from claimscope.encoders.protocol import Encoder
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.cutoff import stance_of
from claimscope.matching.languages import MULTILINGUAL_STANCE_MODEL, in_languages
from claimscope.matching.pair_text import in_context
from claimscope.matching.stance_model import StanceModel, load_stance_model
from claimscope.study.schema import STANCE_CACHE
from claimscope.transformer.classifier_head import softmax
from claimscope.transformer.tensors import Floats

STANCES = ("agree", "disagree", "neither")
STANCE_COLUMNS = {"agreement": pl.Float32, "disagreement": pl.Float32, "stance": pl.String}
SHARD_PAIRS = 512
_CHUNK = 16_384
_REMEMBERED = 50_000
_READING_WEIGHT = 0.6  # A reading and a prior say much the same, so neither counts in full.
_DENIAL = -1.0  # The log odds from which a reading that leans that way is taken for one.
_UNRELATED = -4.4  # Below these log odds of agreeing, a prior that says otherwise has strayed.
_COSINE_WEIGHT, _USUAL_COSINE = 2.5, 0.58


class Judge:
    """A stance model whose judgements are kept under ``cache``, each keyed by its two texts."""

    def __init__(self, model: StanceModel, cache: Path | None = None) -> None:
        self.model = model
        shards = cache / STANCE_CACHE / model.fingerprint if cache else None
        self.store = RowStore(shards, SHARD_PAIRS, "Judging", "pairs", Job(model, _logits))
        self._readable: dict[str, bool] = {}  # Each step of matching asks of the same texts.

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

        logits = self.store.get(self.keys(claims, texts), read)
        weight, bias = self.model.calibration
        return softmax((logits[:, None, :] * weight).sum(axis=2) + bias)

    def keys(self, claims: Sequence[str], texts: Sequence[str]) -> Keys:
        return text_keys(f"{len(c)} {c}{text}" for c, text in zip(claims, texts, strict=True))

    def can_read(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """False for each text that is empty or clearly in a language the model does not know."""
        if len(self._readable) > _REMEMBERED:
            self._readable.clear()
        if new := list(set(texts).difference(self._readable)):
            self._readable.update(zip(new, in_languages(new, self.model.languages), strict=True))
        return np.fromiter(map(self._readable.get, texts), bool, len(texts))

    def require_readable(self, claims: Sequence[str]) -> None:
        for claim, readable in zip(claims, self.can_read(claims), strict=True):
            if not readable:
                raise self.language_error(f'The claim "{claim[:60]}" is')

    def language_error(self, subject: str) -> ClaimscopeError:
        return ClaimscopeError(
            f"{subject} in a language that the stance model does not know (it knows "
            f"{', '.join(sorted(self.model.languages))}). Name one that does with "
            f"{option('stance_model')}, such as {MULTILINGUAL_STANCE_MODEL}, and a "
            f"multilingual {option('encoder')}."
        )

    def read(
        self, claims: Sequence[str], texts: Sequence[str], headlines: Sequence[str | None] = ()
    ) -> Floats:
        """As ``judge``, with each text's headline if given, and NaN where it cannot read a pair."""
        readable = np.flatnonzero(self.can_read(texts) & self.can_read(claims)).tolist()
        texts = self.with_headlines(texts, headlines)
        scores = np.full((len(texts), 3), np.nan, np.float32)
        scores[readable] = self.judge([claims[n] for n in readable], [texts[n] for n in readable])
        return scores

    def with_headlines(
        self, texts: Sequence[str], headlines: Sequence[str | None]
    ) -> Sequence[str]:
        if headlines and self.model.reads_headlines:
            return list(map(in_context, texts, headlines, strict=True))
        return texts


def with_priors(
    probabilities: Floats, agreeing: NDArray[np.floating], denying: NDArray[np.floating]
) -> NDArray[np.float64]:
    """[pairs, 2] log odds. A vector hardly shows a "not", so cannot overrule a denial."""
    agree, disagree = _log_odds(probabilities)
    denies = disagree > np.maximum(agree, _DENIAL)
    prior = np.where(denies | (agree < _UNRELATED), agreeing.clip(max=0), agreeing)
    return np.column_stack([_READING_WEIGHT * agree + prior, disagree + denying])


def with_cosine(probabilities: Floats, cosines: Floats) -> Floats:
    """With no corpus to learn a prior from, nearness to the claim speaks for either side."""
    prior = _COSINE_WEIGHT * (cosines - _USUAL_COSINE)
    return from_log_odds((_READING_WEIGHT * _log_odds(probabilities) + prior).T)


def _log_odds(probabilities: Floats) -> NDArray[np.float64]:
    return np.asarray(logit(probabilities[:, :2].astype(np.float64).clip(1e-7, 1 - 1e-7)).T)


def from_log_odds(sides: NDArray[np.floating]) -> Floats:
    """The three probabilities, from each side's log odds against neither."""
    return softmax(np.column_stack([sides, np.zeros(len(sides))]).astype(np.float32))


def stance_table(probabilities: Floats, cutoff: float) -> pl.DataFrame:
    """``STANCE_COLUMNS``, null where the probabilities are NaN."""
    sides = pl.DataFrame({"agreement": probabilities[:, 0], "disagreement": probabilities[:, 1]})
    return sides.cast(pl.Float32).fill_nan(None).with_columns(stance_of(cutoff))


def _logits(model: StanceModel, pairs: list[tuple[str, str]]) -> Floats:
    return model.logits(*zip(*pairs, strict=True))


def load_judge(name: str | os.PathLike[str] | None = None, cache: Path | None = None) -> Judge:
    return Judge(load_stance_model(name), cache and Path(cache))


def pair_cosines(encoder: Encoder, left: Sequence[str], right: Sequence[str]) -> Floats:
    cosines = np.zeros(len(left), np.float32)
    for start in range(0, len(left), _CHUNK):
        part = slice(start, start + _CHUNK)
        one, other = np.split(encoder.encode([*left[part], *right[part]]), 2)
        cosines[part] = (one * other).sum(axis=1).clip(-1, 1)
    return cosines
