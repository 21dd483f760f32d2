"""Broad claims: short statements that between them lie close to the most posts, and differ."""

from dataclasses import dataclass, field

import numpy as np

from claimscope.discovery.candidates import Candidate, centred
from claimscope.discovery.selection import Selector, greedy, try_out
from claimscope.discovery.stability import stability
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, Numbers
from claimscope.matching.stance import Judge, with_cosine

MOST_BROAD, MOST_CLAIMS = 50, 150
TRIED_FOR_EACH, JUDGED_EACH = 6, 12
_CHOSEN, _POSTS_FOR_EACH, _FEWEST_POSTS = 40, 80, 1000
_MOST_POSTS = 8000
_SHORT, _LONG_WORD = 6, 0.04  # Each further word costs this part of a statement's worth.
# Closeness: from which a post counts, and two statements are one to try, or one to choose.
_COUNTS, _ALIKE, _RIVAL = 0.25, 0.8, 0.55
_LEAST_SUPPORT, _FULL_SUPPORT = 0.25, 0.5
_LEAST_CLARITY = 0.45
_PARENTS_TRIED, _UNDER, _MOST_WORDINGS = 3, 0.4, 2


def broad_count(posts: int) -> int:
    """A small corpus has so few claims that they need no others above them."""
    return min(posts // _POSTS_FOR_EACH, _CHOSEN) if posts >= _FEWEST_POSTS else 0


@dataclass
class Levels:
    """``claims`` are in the codebook's order: each broad one, then those under it."""

    claims: list[Candidate]
    parents: dict[Candidate, Candidate] = field(default_factory=dict)
    wordings: dict[Candidate, list[str]] = field(default_factory=dict)


class BroadChooser:
    """Greedy facility location. A post counts by its closeness to the closest statement."""

    def __init__(self, candidates: list[Candidate], sample: Sample, weights: Numbers) -> None:
        rows = draw(np.ones(len(sample)), _MOST_POSTS, 0)
        self._sample, self._rows, self._weights = sample, rows, weights[rows]
        clear = [candidate for candidate in candidates if candidate.clarity >= _LEAST_CLARITY]
        posts = centred(sample.vectors[rows], sample)
        self._explained = {c: (posts @ c.direction - _COUNTS).clip(0) for c in clear}

    def choose(self, judge: Judge, selector: Selector, count: int) -> list[Candidate]:
        """Closeness shows a subject, so the stance model says whether posts take this side."""
        worth = {c: _brevity(c) ** 2 * c.clarity**2 for c in self._explained}
        tried = self._cover(worth, self._weights, TRIED_FOR_EACH * count, _ALIKE)
        try_out([c for c in tried if not len(c.judged)], self._sample.texts, judge, JUDGED_EACH)
        self._worth = {
            c: value * min(c.support / _FULL_SUPPORT, 1)
            for c, value in worth.items()
            if c.support >= _LEAST_SUPPORT
        }
        return self._cover(self._worth, self._weights, count, _RIVAL, selector)

    def stability(self, chosen: list[Candidate], seed: int) -> Numbers:
        """Choose again from each resample's own sentences, judging nothing new."""

        def choose_again(rows: Indices, again: int) -> Indices:
            kept = np.random.default_rng(again).random(len(self._sample)) < len(rows) / len(labels)
            worth = {c: value for c, value in self._worth.items() if kept[c.source]}
            weights = self._weights * np.isin(np.arange(len(labels)), rows)
            return self._closest(self._cover(worth, weights, len(chosen), _RIVAL))[rows]

        labels = self._closest(chosen)
        scores = stability(labels, choose_again, seed)
        return np.pad(scores, (0, len(chosen) - len(scores)))

    def _closest(self, chosen: list[Candidate]) -> Indices:
        none = np.zeros(len(self._weights), np.float32)
        return np.array([none, *map(self._explained.get, chosen)]).argmax(axis=0) - 1

    def _cover(
        self,
        worth: dict[Candidate, float],
        weights: Numbers,
        count: int,
        too_close: float,
        selector: Selector | None = None,
    ) -> list[Candidate]:
        covered, chosen = np.zeros(len(weights), np.float32), list[Candidate]()

        def value(candidate: Candidate) -> float:
            gain = ((self._explained[candidate] - covered).clip(0) * weights).sum()
            if not chosen:
                return float(worth[candidate] * gain**0.5)
            closeness = np.array([other.direction for other in chosen]) @ candidate.direction
            rivals = [chosen[n] for n in np.flatnonzero(closeness > too_close)]
            if selector and len(rivals) <= 1:
                relations = selector.compare(candidate, chosen)
                rivals = [each for each in rivals if each is not relations.get("opposite")]
                rivals += [relations["same"]] if "same" in relations else []
            return -1 if rivals or not gain else float(worth[candidate] * gain**0.5)

        def take(candidate: Candidate) -> None:
            chosen.append(candidate)
            np.maximum(covered, self._explained[candidate], out=covered)

        return greedy(list(worth), value, take, count)


def _brevity(candidate: Candidate) -> float:
    return 1 - _LONG_WORD * min(max(len(candidate.statement.split()) - _SHORT, 0), 12)


def nest(
    broad: list[Candidate], narrow: list[Candidate], judge: Judge, selector: Selector
) -> Levels:
    """Put each narrow claim under a broad one that it makes. If there is none, it stands alone."""
    if not broad:
        return Levels(narrow)
    levels, tops = Levels([]), list(broad)
    for claim in narrow:
        if claim in broad or len(tops) + len(levels.parents) >= MOST_CLAIMS:
            continue
        closeness = np.array([top.direction for top in tops]) @ claim.direction
        nearest = [tops[n] for n in np.argsort(-closeness, kind="stable")[:_PARENTS_TRIED]]
        read = judge.judge([top.statement for top in nearest], [claim.statement] * len(nearest))
        makes = with_cosine(read, np.array([top.vector @ claim.vector for top in nearest]))[:, 0]
        if closeness.max() >= _ALIKE and "same" in selector.compare(claim, nearest[:1]):
            others = levels.wordings.setdefault(nearest[0], [])
            others += [claim.statement][: _MOST_WORDINGS - len(others)]
        elif makes.max() >= _UNDER:
            levels.parents[claim] = nearest[makes.argmax()]
        elif len(tops) < MOST_BROAD and claim.clarity >= _LEAST_CLARITY:
            tops.append(claim)
    for top in tops:
        levels.claims += [top, *(c for c, parent in levels.parents.items() if parent is top)]
    return levels
