"""What a claim's codes teach: a logistic regression that starts from the untaught matcher.

A few dozen codes cannot fit hundreds of weights, so each has a normal prior. The fit is done over
the codes rather than the weights, as in Gaussian process classification (Rasmussen and Williams
2006, section 3.4), which also says how much another code would tell.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from claimscope.encoders.similarity import Numbers

# The log odds of a text that the stance model does not read, and the least of any that it does.
UNREAD = -4.0
# A text's features are these, and then its centred vector. ``APART`` marks codes whose share of
# agreement says nothing of this corpus: mere examples, and codes of the other corpus.
CONSTANT, UNTAUGHT, PRIOR, DENIAL, APART, VECTOR = range(6)
_UNTAUGHT_MEANS = np.array([0, 1, 0, 0, 0])
_MEANS = np.array([-1.2, 0.35, 0.7, -2.0, 0])
_SPREADS, _VECTOR_SPREAD = np.array([1.0, 0.2, 0.2, 1.5, 2.0]), 2.5
# Codes chosen for doubt say little of the many unlikely texts, and so count too few.
_LENIENCY = 0.6
_HALF_TRUSTED = 4  # The number of codes at which the prior is half way from the untaught matcher.
_MOST_STEPS = 30


class Lesson(NamedTuple):
    """Log odds of ``untaught * u + denial * d + vector @ weights + offset``."""

    untaught: float
    denial: float
    weights: Numbers
    offset: float


@dataclass
class Posterior:
    """From the ``features`` of coded texts, and whether each ``agrees``."""

    features: Numbers
    agrees: Numbers

    @cached_property
    def weights(self) -> Numbers:
        """For the features, at the level from which texts are counted."""
        weights = self._mode.copy()
        weights[CONSTANT] += self._trust * _LENIENCY
        return weights

    def most_telling(self, candidates: Numbers, count: int) -> list[int]:
        """In turn, the candidate whose code would most reduce doubt about them all (Cohn 1996)."""
        scaled, coded = candidates * self._spreads, self.features * self._spreads
        across = scaled @ coded.T
        noise = np.diag(1 / _curvature(self.features @ self._mode))
        covariance = scaled @ scaled.T - across @ np.linalg.solve(coded @ coded.T + noise, across.T)
        curvature, chosen = _curvature(candidates @ self._mode), list[int]()
        for _ in range(min(count, len(candidates))):
            variances = covariance.diagonal() + 1 / curvature
            gains = curvature @ covariance**2 / variances
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            covariance = covariance - np.outer(covariance[best], covariance[best]) / variances[best]
        return chosen

    @property
    def _trust(self) -> float:
        return len(self.agrees) / (len(self.agrees) + _HALF_TRUSTED)

    @cached_property
    def _spreads(self) -> Numbers:
        return np.append(_SPREADS, np.full(self.features.shape[1] - VECTOR, _VECTOR_SPREAD))

    @cached_property
    def _mode(self) -> Numbers:
        """By Newton's method, in the span of the coded texts."""
        means = np.zeros(self.features.shape[1])
        means[:VECTOR] = _UNTAUGHT_MEANS + self._trust * (_MEANS - _UNTAUGHT_MEANS)
        basis, inputs = np.linalg.qr((self.features * self._spreads).T)
        start, moved = self.features @ means, np.zeros(len(inputs))

        def loss(moved: Numbers) -> float:
            odds = start + moved @ inputs
            return float((np.logaddexp(0, odds) - self.agrees * odds).sum() + moved @ moved / 2)

        for _ in range(_MOST_STEPS):
            odds, before = start + moved @ inputs, loss(moved)
            hessian = (inputs * _curvature(odds)) @ inputs.T + np.eye(len(inputs))
            step = np.linalg.solve(hessian, inputs @ (self.agrees - expit(odds)) - moved)
            while loss(moved + step) > before:
                step /= 2
            moved = moved + step
            if before - loss(moved) < 1e-7:
                break
        return np.asarray(means + self._spreads * (basis @ moved))


def _curvature(log_odds: Numbers) -> Numbers:
    return np.asarray(expit(log_odds) * expit(-log_odds) + 1e-6)
