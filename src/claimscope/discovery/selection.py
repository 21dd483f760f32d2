"""Choosing the statements that the most posts agree with, on a budget of judgements."""

import heapq
from collections.abc import Callable

import numpy as np

from claimscope.discovery.candidates import Candidate, agreement_curve
from claimscope.encoders.similarity import Indices, Numbers
from claimscope.matching.stance import Judge

_MIDPOINTS = np.linspace(0, 1.2, 49)[:, None]
_USUAL_MIDPOINT = 0.65
_RIVALS, _SUPPORTING = 3, 8
_NEW_SHARE = 0.2  # Low, since a statement of a whole side takes in the posts that give its reasons.


def shortlist(
    candidates: list[Candidate], weights: Numbers, covered: Numbers, count: int, least: float
) -> list[Candidate]:
    """Untried candidates that promise the most, going by closeness, for posts not yet covered."""
    expected = covered.copy()
    for tried in (candidate for candidate in candidates if len(candidate.judged)):
        _cover(expected, tried.posts, 0.4 * agreement_curve(tried.closeness))

    def promise(candidate: Candidate) -> float:
        gain = _gain(candidate.agreement, expected[candidate.posts], weights[candidate.posts])
        # A post that agrees with no claim so far is where an opposite side is to be found.
        novelty = 1 - 0.6 * covered[candidate.source]
        return novelty * _worth(candidate, gain) if gain >= least else -1

    def take(candidate: Candidate) -> None:
        _cover(expected, candidate.posts, np.minimum(1.2 * candidate.agreement, 1))

    return greedy([c for c in candidates if not len(c.judged)], promise, take, count)


def try_out(candidates: list[Candidate], texts: list[str], judge: Judge, each: int) -> None:
    """Judge up to ``each`` neighbours of every candidate, and predict the rest from those."""
    for candidate in candidates:
        count = min(each, len(candidate.posts))
        spread = (len(candidate.posts) - count) * np.linspace(0, 1, count) ** 3
        candidate.judged = np.arange(count) + spread.astype(np.intp)
    pairs = [(c.statement, texts[post]) for c in candidates for post in c.posts[c.judged]]
    scores = judge.judge([claim for claim, _ in pairs], [text for _, text in pairs])
    ends = np.cumsum([len(candidate.judged) for candidate in candidates])
    for candidate, stances in zip(candidates, np.split(scores, ends), strict=False):
        agreement, nearest = stances[:, 0], stances[1 : 1 + _SUPPORTING]
        candidate.support = float((nearest[:, 0] - nearest[:, 1] / 2).sum() / (len(nearest) + 0.5))
        curves = agreement_curve(candidate.closeness[candidate.judged[1:]], _MIDPOINTS)
        misfit = ((curves - agreement[1:]) ** 2).sum(axis=1)
        midpoint = _MIDPOINTS[(misfit + 2 * (_MIDPOINTS[:, 0] - _USUAL_MIDPOINT) ** 2).argmin(), 0]
        candidate.agreement = agreement_curve(candidate.closeness, midpoint)
        candidate.agreement[candidate.judged] = agreement


class Selector:
    """Greedy maximum coverage, in which the stance model keeps out repeats and lets in denials."""

    def __init__(self, judge: Judge, related: float, alike: float) -> None:
        """Statements are compared from a cosine of ``related``. From ``alike``, it is enough for
        a repeat that one follows from the other."""
        self._judge, self._related, self._alike = judge, related, alike
        self._relations: dict[tuple[str, str], str] = {}

    def select(
        self, tried: list[Candidate], weights: Numbers, least: float, count: int | None = None
    ) -> list[Candidate]:
        """Statements that each win over ``least`` posts more, clearest and largest first."""
        covered, known = np.zeros(len(weights)), np.zeros(len(weights))
        chosen: list[Candidate] = []

        def worth(candidate: Candidate) -> float:
            posts = candidate.posts
            alone = _gain(candidate.agreement, np.zeros(len(posts)), weights[posts])
            # A statement whose posts mostly agree with earlier ones says nothing new.
            needed = max(least, _NEW_SHARE * alone) if least else 0
            if _gain(candidate.agreement, known[posts], weights[posts]) < needed:
                return -1
            relations = self.compare(candidate, chosen)
            # Closeness predicts that a post agrees with either side, so it cannot rule one out.
            before = known if "opposite" in relations else covered
            gain = _gain(candidate.agreement, before[posts], weights[posts])
            return -1 if "same" in relations or gain < needed else _worth(candidate, gain)

        def take(candidate: Candidate) -> None:
            chosen.append(candidate)
            _cover(covered, candidate.posts, candidate.agreement)
            _cover(known, candidate.posts[candidate.judged], candidate.agreement[candidate.judged])

        return greedy(tried, worth, take, count or len(tried))

    def compare(self, candidate: Candidate, chosen: list[Candidate]) -> dict[str, Candidate]:
        """The nearest of ``chosen`` that says the "same", the "opposite" and something "other"."""
        if not chosen:
            return {}
        cosines = np.array([other.vector for other in chosen]) @ candidate.vector
        rivals = {
            (min(pair), max(pair)): index
            for index in np.argsort(-cosines, kind="stable")[:_RIVALS]
            if cosines[index] >= self._related
            for pair in [(candidate.statement, chosen[index].statement)]
        }
        if new := [pair for pair in rivals if pair not in self._relations]:
            first, second = (list(side) for side in zip(*new, strict=True))
            scores = self._judge.judge(first + second, second + first).reshape(2, len(new), 3)
            for pair, both_ways in zip(new, scores.swapaxes(0, 1), strict=True):
                agree, disagree = both_ways[:, 0], both_ways[:, 1]
                same = (agree.max() if cosines[rivals[pair]] >= self._alike else agree.min()) >= 0.5
                opposite = disagree.mean() >= 0.4
                self._relations[pair] = "opposite" if opposite else "same" if same else "other"
        return {self._relations[pair]: chosen[rivals[pair]] for pair in reversed(rivals)}


def choose_unaided(candidates: list[Candidate], weights: Numbers, count: int) -> list[Candidate]:
    """Greedy coverage on the agreement known or predicted so far."""
    covered = np.zeros(len(weights))

    def worth(candidate: Candidate) -> float:
        gain = _gain(candidate.agreement, covered[candidate.posts], weights[candidate.posts])
        return _worth(candidate, gain)

    return greedy(candidates, worth, lambda c: _cover(covered, c.posts, c.agreement), count)


def coverage(chosen: list[Candidate], count: int) -> tuple[Indices, Numbers]:
    """For each of ``count`` posts, the candidate that it most agrees with, and how much."""
    labels, covered = np.full(count, -1), np.zeros(count)
    for label, candidate in enumerate(chosen):
        labels[candidate.posts[candidate.agreement > covered[candidate.posts]]] = label
        _cover(covered, candidate.posts, candidate.agreement)
    return labels, covered


def _gain(agreement: Numbers, before: Numbers, weights: Numbers) -> float:
    """Roughly how many posts are won over. Many low probabilities must not add up to a claim."""
    return float((np.maximum(agreement - np.maximum(before, 0.1), 0) * weights).sum() / 0.9)


def _worth(candidate: Candidate, gain: float) -> float:
    """A clear statement with some support beats a muddled one with much."""
    return float(candidate.clarity**2 * gain**0.5)


def _cover(covered: Numbers, posts: Indices, agreement: Numbers) -> None:
    covered[posts] = np.maximum(covered[posts], agreement)


def greedy(
    candidates: list[Candidate],
    worth: Callable[[Candidate], float],
    take: Callable[[Candidate], None],
    count: int,
) -> list[Candidate]:
    """Take the worthiest, up to ``count``; a negative worth rules one out (Minoux 1978).

    Worth only falls as others are taken, so only the front of the queue is valued again.
    """
    queue = [(-worth(candidate), index) for index, candidate in enumerate(candidates)]
    heapq.heapify(queue)
    taken: list[Candidate] = []
    while queue and len(taken) < count:
        _, index = heapq.heappop(queue)
        if (value := worth(candidates[index])) < 0:
            continue
        if queue and value < -queue[0][0]:
            heapq.heappush(queue, (-value, index))
        else:
            taken.append(candidates[index])
            take(taken[-1])
    return taken
