"""What the corpus itself says about where a claim lies among its vectors.

For each claim the stance model reads a hundred or two texts, from the top of a ranking downwards.
A ridge regression on those readings ranks the corpus better than the claim's own vector did. It
decides which texts are worth reading, and it corrects the stance model where the two differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, logit

from claimscope.cache.store import Positions
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Numbers, directions, snap
from claimscope.matching.stance import Judge
from claimscope.matching.texts import Texts
from claimscope.threads import one_blas_thread

PAIRS_PER_CLAIM = 150  # About what a fit reads, for the estimate of time.
_RUNG, _THINNING, _FIRST_RUNGS = 32, 3, 3
_EMPTY = 0.08  # The mean relevance of a rung's lower half below which no further one is read.
# The ridge's penalty, and how many read texts the claim itself and the whole background count as.
_PENALTY, _CLAIM_WEIGHT, _BACKGROUND_WEIGHT = 3.0, 3.0, 2000.0
_LEAST_LEVEL, _MOST_LEVEL = -2.0, -0.5


class Blend(NamedTuple):
    """The weights of a prior, in log odds. docs/tracing.md gives the formula."""

    learned: float
    cosine: float
    level: float
    constant: float
    least: float  # The prior from which a text is read.
    denial_cosine: float = 0.0  # The prior of denying has only this weight, and the next.
    denial_constant: float = 0.0


# Cosines have another scale with every encoder, so only the default's are used.
DEFAULT_BLEND = Blend(0.7, 2.5, -0.8, -0.7, -0.55, 5.0, -2.5)
OTHER_BLEND = Blend(0.54, 0.0, -0.7, 0.4, -0.45)
# The multilingual stance model was not trained by the coding rule, and agrees far too readily.
MULTILINGUAL_BLEND = Blend(0.54, 0.0, 0.0, -2.05, -1.1)


class Prior(NamedTuple):
    """Log odds that are linear in a text's vector: ``scale * (vector @ direction) + offset``."""

    direction: Vectors
    scale: float
    offset: float


class Predictor(NamedTuple):
    """One side's log odds, which stand in for a reading unless within ``doubt`` of the cutoff's.

    Above that, each of ``predicted`` stands for the ``read`` one of the same rank in a sample, so
    that a higher cutoff counts as many texts as reading would.
    """

    odds: Prior
    doubt: float
    predicted: Sequence[float]
    read: Sequence[float]


class Shortlist(NamedTuple):
    """A text is read if the product of its vector and ``direction`` reaches ``floor``.

    ``prior`` is then added to the log odds that it agrees, and ``denial`` to those that it denies.
    A long shortlist has ``predictors`` of agreeing and of denying, and is read only in part.
    """

    direction: Vectors
    floor: float
    prior: Prior | None = None
    denial: Prior | None = None
    predictors: Sequence[Predictor] = ()
    doubted_below: float = 0.0  # The likeness to a claim under which a post may be chatter.


@dataclass
class _Readings:
    """One claim's: the probabilities of agree and disagree, by the text's position."""

    stances: dict[int, NDArray[np.float32]] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)


def fit_shortlists(
    corpus: Texts,
    judge: Judge,
    statements: Sequence[str],
    vectors: Vectors,
    blend: Blend,
) -> list[Shortlist]:
    """A claim's shortlist depends neither on the other claims nor on the order of the texts."""
    distinct, background = corpus.background.distinct, corpus.background.vectors
    readings = [_Readings() for _ in statements]
    ranking = directions(vectors - background.mean(axis=0, dtype=np.float64))
    _read(corpus, judge, statements, _ladder(corpus, distinct, ranking)[:_FIRST_RUNGS], readings)

    def evidence(claim: int) -> _Evidence:
        read = readings[claim]
        unread = background[~np.isin(distinct[: len(background)], list(read.texts))]
        texts = snap(corpus.encoder.encode(list(read.texts.values())))
        stances = np.array(list(read.stances.values()), np.float64)
        return _Evidence(vectors[claim], texts, stances[:, 0], stances.sum(axis=1), unread)

    with one_blas_thread():
        ranking = np.array([evidence(claim).ranking() for claim in range(len(statements))])
    _read(corpus, judge, statements, _ladder(corpus, distinct, ranking), readings)
    # A discovered claim's vector is a centroid, whose cosines run higher than a sentence's.
    worded = corpus.encoder.encode(statements)
    with one_blas_thread():
        return [evidence(claim).shortlist(own, blend) for claim, own in enumerate(worded)]


def _ladder(corpus: Texts, distinct: Positions, ranking: Vectors) -> list[Positions]:
    """Rungs of [claims, texts]: the best of all texts, of a third of them, of a ninth, and so on.

    The texts with the lowest keys are a random sample in any order of rows.
    """
    count = len(distinct)
    sizes = [count]
    while sizes[-1] > _RUNG:
        sizes.append(-(-sizes[-1] // _THINNING))
    place = np.full(distinct.max() + 1, count)
    place[distinct] = np.arange(count)
    best, start = [np.empty((len(ranking), 0), np.int64) for _ in sizes], 0
    for batch in corpus.batches("Shortlisting"):
        vectors = snap(batch.vectors()[0])
        places = place[start : start + len(vectors)]
        start += len(vectors)
        # Products of snapped vectors are whole multiples of 2^-22. The place breaks ties.
        ranks = (ranking @ vectors[: len(places)].T * -(2**22)).astype(np.int64) << 32 | places
        for rung, size in enumerate(sizes):
            joined = np.hstack([best[rung], ranks[:, places < size]])
            crowded = joined.shape[1] > _RUNG
            best[rung] = np.partition(joined, _RUNG, axis=1)[:, :_RUNG] if crowded else joined
    return [distinct[np.sort(rung, axis=1) & 0xFFFFFFFF] for rung in best]


def _read(
    corpus: Texts,
    judge: Judge,
    statements: Sequence[str],
    rungs: list[Positions],
    readings: list[_Readings],
) -> None:
    """Read each claim's rungs from the top, until the lower half of one holds next to nothing."""
    ascending = np.unique(np.hstack(rungs))
    batch = corpus.at(ascending)
    going = list(range(len(statements)))
    for rung in rungs:
        pairs = [(claim, position) for claim in going for position in rung[claim].tolist()]
        inside = np.searchsorted(ascending, [position for _, position in pairs])
        texts, claims = batch.texts(inside), [statements[claim] for claim, _ in pairs]
        found = np.nan_to_num(judge.read(claims, texts, batch.headlines(inside))[:, :2])
        for (claim, position), text, stances in zip(pairs, texts, found, strict=True):
            readings[claim].stances[position], readings[claim].texts[position] = stances, text
        lower = found.sum(axis=1).reshape(len(going), -1)[:, rung.shape[1] // 2 :].mean(axis=1)
        going = [claim for claim, relevance in zip(going, lower, strict=True) if relevance > _EMPTY]
        if not going:
            break


@dataclass(frozen=True)
class _Evidence:
    """The texts that were read for a claim, and a sample of those that were not."""

    claim: Vectors
    read: Vectors
    agreement: Numbers
    relevance: Numbers  # The probability of agreeing or disagreeing.
    unread: Vectors

    def ranking(self) -> Vectors:
        return self._regress(self.relevance)

    def shortlist(self, statement: Vectors, blend: Blend) -> Shortlist:
        relevant = self._prior(self.relevance, statement, blend)
        # The best texts are always read, or a claim that arrives in a later month would be missed.
        best = np.sort(self.read @ relevant.direction)[-_RUNG:]
        floor = min((blend.least - relevant.offset) / relevant.scale, float(best[0]) - 1e-3)
        agreeing = self._prior(self.agreement, statement, blend)
        # Denials are too few to learn from, but the false ones mostly lie far from the claim.
        denying = Prior(directions(statement[None])[0], blend.denial_cosine, blend.denial_constant)
        return Shortlist(relevant.direction, floor, agreeing, denying)

    def _regress(self, targets: Numbers) -> Vectors:
        """Few unread texts make any one claim, so they stand as examples of those that do not."""
        from sklearn.linear_model import Ridge

        unread = len(self.unread)
        each = min(1.0, _BACKGROUND_WEIGHT / max(unread, 1))
        ridge = Ridge(_PENALTY).fit(
            np.vstack([self.read, self.claim, self.unread], dtype=np.float64),
            np.r_[targets, 1, np.zeros(unread)],
            np.r_[np.ones(len(targets)), _CLAIM_WEIGHT, np.full(unread, each)],
        )
        direction: Vectors = directions(ridge.coef_[None])[0]
        return direction

    def _prior(self, targets: Numbers, statement: Vectors, blend: Blend) -> Prior:
        direction = self._regress(targets)
        scores = (self.read @ direction).astype(np.float64)
        spread = np.std(np.r_[scores, self.unread @ direction], dtype=np.float64)
        slope, intercept = _logistic(scores, targets, max(float(spread), 1e-3))
        # The stance model is stricter with some claims than with others, even on their best texts.
        best = targets[np.argsort(-scores, kind="stable")[:_RUNG]].mean()
        level = np.clip(logit(np.clip(best, 1e-3, 1 - 1e-3)), _LEAST_LEVEL, _MOST_LEVEL)
        weights = blend.learned * slope * direction + blend.cosine * statement
        offset = blend.learned * intercept + blend.level * level + blend.constant
        scale = max(float(np.linalg.norm(weights)), 1e-6)
        return Prior(directions(weights[None])[0], scale, float(offset))


def _logistic(scores: Numbers, targets: Numbers, spread: float) -> tuple[float, float]:
    """Slope and intercept, with a prior that the odds rise by a good step with each ``spread``."""
    inputs = np.column_stack([(scores - scores.mean()) / spread, np.ones(len(scores))])
    expected, firmness = np.array([1.5, 0.0]), np.array([1.0, 0.05])

    def loss(weights: Numbers) -> tuple[float, Numbers]:
        odds, away = inputs @ weights, weights - expected
        value = (np.logaddexp(0, odds) - targets * odds).sum() + (firmness * away**2).sum() / 2
        return value, inputs.T @ (expit(odds) - targets) + firmness * away

    step, middle = minimize(loss, expected, jac=True, bounds=[(0.3, None), (None, None)]).x
    return step / spread, middle - step / spread * scores.mean()
