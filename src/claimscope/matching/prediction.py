"""Verdicts on a frequent claim, without reading every text on its long shortlist.

The stance model reads a random sample of the shortlist. For each side, a ridge regression from the
vectors to those verdicts predicts the rest, and only the texts nearest to the cutoff are read.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import logit

from claimscope.cache.store import Positions
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Numbers, directions
from claimscope.matching.options import CUTOFF
from claimscope.matching.shortlist import PAIRS_PER_CLAIM, Predictor, Prior
from claimscope.matching.texts import TextBatch, Texts
from claimscope.study.schema import CorpusName

# The doubtful texts that may be read for a claim, and the share of a large corpus that this grows
# to. A vector tells less of a passage than of a post.
_DOUBTFUL = {"posts": (1000, 0.001), "news": (2000, 0.002)}
_SAMPLED, _MOST_SAMPLED = 0.2, 1000
_DOUBTS = (0.8, 0.2)  # How the doubtful texts are shared between agreeing and denying.
_PAIRS_AT_ONCE = 16_000
_PENALTY = 0.7
_RANGE = (-4.0, 2.0)  # Of log odds. Beyond it, a regression would chase what decides nothing.
_FEWEST, _MOST_STRETCH = 4, 2.0
# How many denials may be taken for repeats: as parts of those two, and of the whole sample.
_OF_REPEATS, _OF_DENIALS, _BY_CHANCE = 0.1, 0.5, 0.02
# A cutoff of the user's own must read nothing new, so doubt lies around the default.
_EVEN = float(logit(CUTOFF))
_COUNTED = _EVEN + 0.15  # Still over the cutoff once the other side has had its part.
_REFUTING = (
    r"(?i)\b(?:false(?:ly)?|untrue|myths?|lies?|hoax|debunk\w*|rubbish|nonsense|fake|wrong"
    r"|den(?:ies|ied)|baseless|(?:not|n['’]t) true|no evidence)\b"
)


class Budget(NamedTuple):
    """How many texts of a long shortlist are read: at most for doubt, and at random."""

    doubtful: int
    sampled: int

    @classmethod
    def of(cls, corpus: CorpusName, texts: int) -> Budget:
        fewest, share = _DOUBTFUL[corpus]
        doubtful = max(fewest, round(share * texts))
        return cls(doubtful, min(round(_SAMPLED * doubtful), _MOST_SAMPLED))


def pairs_to_fit(corpus: CorpusName, texts: int) -> int:
    """About what one claim's fit reads, for the estimate of time. Most claims need no sample."""
    budget = Budget.of(corpus, texts)
    return min(PAIRS_PER_CLAIM, texts) + budget.sampled // 3 * (texts > sum(budget))


def long_shortlists(
    corpus: Texts,
    shortlisted: Callable[[TextBatch, Vectors], tuple[Positions, Positions]],
    budget: Budget,
) -> Iterator[pl.DataFrame]:
    """Samples of whole claims: each ``position`` and ``claim``, and the ``part`` left to read."""
    long = sum(budget)
    if len(corpus.background.keys) <= long:
        return
    keys, parts, start = corpus.keys(), [], 0
    for batch in corpus.batches("Sampling shortlists"):
        text, claim = shortlisted(batch, batch.vectors()[0])
        pairs = {"claim": claim, "key": keys[start + text], "position": start + text}
        parts.append(pl.DataFrame(pairs, schema_overrides={"claim": pl.UInt32}))
        start += batch.passages.height
    # Keys are hashes, so the lowest are a random sample in any order of rows.
    listed = pl.concat(parts).unique(["claim", "key"]).with_columns(size=pl.len().over("claim"))
    sampled = listed.filter(
        pl.col("size") > long, pl.col("key").rank().over("claim") <= budget.sampled
    )
    sampled = sampled.sort("claim", "key").select(
        "position",
        pl.col("claim").cast(pl.Int64),
        part=budget.doubtful / pl.col("size"),
    )
    yield from sampled.iter_slices(_PAIRS_AT_ONCE // budget.sampled * budget.sampled)


def fit_predictors(
    vectors: Vectors, odds: Numbers, known: Numbers, priors: list[Prior], part: float
) -> list[Predictor]:
    """For each side, from the sample's log ``odds``, to which a ``known`` term is yet to be added.

    About that ``part`` of the shortlist will be in doubt. There are no predictors if they would
    take denials for repeats, and the whole shortlist is then read.
    """
    (agreeing, agrees), (denying, _) = (
        _predictor(vectors, side, known, prior, share * part)
        for side, prior, share in zip(odds.T, priors, _DOUBTS, strict=True)
    )
    denies = odds[:, 1] > np.maximum(odds[:, 0], _EVEN)
    borne = min(_OF_REPEATS * agrees.sum(), _OF_DENIALS * denies.sum())
    confused = (agrees & denies).sum() > max(borne, _BY_CHANCE * len(odds))
    return [] if confused else [agreeing, denying]


def _predictor(
    vectors: Vectors, odds: Numbers, known: Numbers, prior: Prior, part: float
) -> tuple[Predictor, NDArray[np.bool_]]:
    """Also which texts it would count, had each been left out of the fit."""
    from sklearn.linear_model import RidgeCV

    along = prior.scale * prior.direction.astype(np.float64)
    ridge = RidgeCV([_PENALTY], scoring="neg_mean_squared_error", store_cv_results=True)
    ridge.fit(np.column_stack([vectors, vectors @ along]), clipped := odds.clip(*_RANGE))
    left_out, stretch, shift = ridge.cv_results_[:, 0], 1.0, 0.0
    # Predictions shrink to the mean. Spread out again, they count as many texts as readings do.
    if _FEWEST <= (under := int((odds + known < _EVEN).sum())) <= len(odds) - _FEWEST:
        stretch = min(clipped.std() / max(left_out.std(), 1e-9), _MOST_STRETCH)
        shift = _EVEN - np.sort(stretch * left_out + known)[under - 1 : under + 1].mean()
    margins = stretch * left_out + shift + known - _EVEN
    weights = stretch * (ridge.coef_[:-1] + ridge.coef_[-1] * along)
    scale, offset = float(np.linalg.norm(weights)), float(stretch * ridge.intercept_ + shift)
    doubt = float(np.quantile(np.append(np.abs(margins), 0), part))
    ranked = (
        np.sort(each[margins >= doubt]).clip(_COUNTED) for each in (margins + _EVEN, odds + known)
    )
    prior = Prior(directions(weights[None])[0], scale, offset)
    return Predictor(prior, doubt, *(each.tolist() for each in ranked)), margins >= 0


def settle(
    predictors: Sequence[Predictor], odds: Numbers, refuting: NDArray[np.bool_]
) -> tuple[Numbers, NDArray[np.bool_]]:
    """One claim's predicted log odds, [texts, sides], as readings run, and which need a reading."""
    near = (np.abs(odds - _EVEN) < [each.doubt for each in predictors]).any(axis=1)
    counted, settled = odds >= _EVEN, odds.copy()
    for side, each in enumerate(predictors):
        if each.read and (rows := counted[:, side]).any():
            settled[rows, side] = np.interp(odds[rows, side], each.predicted, each.read)
    return settled, near | (refuting & counted[:, 0])


def may_refute(texts: list[str]) -> NDArray[np.bool_]:
    """A vector hardly shows that a text quotes a claim only to call it false."""
    return pl.Series(texts, dtype=pl.String).str.contains(_REFUTING).to_numpy()
