"""Two levels of claims for a large corpus: statements that between them lie close to most posts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from claimscope.discovery.candidates import Candidate, centred
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.selection import Selector, greedy, try_out
from claimscope.discovery.stability import stability
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, Numbers
from claimscope.matching.stance import Judge, with_cosine

type _Many = list[Candidate]

MOST_BROAD, MOST_CLAIMS = 50, 150
JUDGED_EACH = 9
_POSTS_FOR_EACH, _MOST_CHOSEN, _FEWEST_POSTS = 50, 42, 1000
_TRIED_FOR_EACH, _NARROW_FOR_EACH = 6, 4
_MOST_POSTS = 8000
_SHORT, _LONG_WORD = 6, 0.04  # Each further word costs a broad claim this part of its clarity.
_COUNTS = 0.25  # The closeness from which a post counts for a statement.
# The closeness of two statements that are too near to be both chosen as broad, both left at the
# top, both tried as broad, and both kept at all.
_RIVAL, _NEARLY_RIVAL, _ALIKE, _TWINS = 0.55, 0.65, 0.8, 0.88
_BROAD_COVER = 0.7  # A narrow claim gains from a post even where a broad one lies as close.
_LEAST_SUPPORT, _FULL_SUPPORT = 0.08, 0.5
_IN_SOURCE = 0.5  # Its own post must make a statement, which a cut can turn around.
# A statement that lies near so much chatter only names the subject, and would count that too.
_MOST_CHATTER = 0.02
_LEAST_CLARITY, _MOST_OFFERED = 0.15, 4000
_PARENTS_TRIED, _MOST_WORDINGS = 3, 2
_UNDER, _FOLLOWS, _BROADER = 0.3, 0.45, 0.25  # Probabilities that one statement makes another.


def has_two_levels(posts: int, settings: DiscoverSettings) -> bool:
    """A small corpus has so few claims that they need no others above them."""
    fixed = settings.claims or settings.min_size or settings.keep_all
    return posts >= _FEWEST_POSTS and not fixed


def _broad_count(posts: int) -> int:
    return min(posts // _POSTS_FOR_EACH, _MOST_CHOSEN)


def tries(posts: int, effort: float) -> int:
    """How many statements are judged for each of the two levels."""
    return max(round(_TRIED_FOR_EACH * _broad_count(posts) * effort), 1)


@dataclass
class Levels:
    """``claims`` are in the codebook's order: each broad one, then those under it."""

    claims: list[Candidate]
    parents: dict[Candidate, Candidate] = field(default_factory=dict)
    wordings: dict[Candidate, list[str]] = field(default_factory=dict)


class Chooser:
    """Greedy facility location. A post counts by its closeness to the closest statement."""

    def __init__(self, candidates: list[Candidate], sample: Sample, weights: Numbers) -> None:
        rows = draw(np.ones(len(sample)), _MOST_POSTS, 0)
        self._sample, self._weights = sample, weights[rows].astype(np.float32)
        posts = centred(sample.vectors[rows], sample)
        self._explained = {
            candidate: (posts @ candidate.direction - _COUNTS).clip(0)
            for candidate in candidates[:_MOST_OFFERED]
            if candidate.clarity >= _LEAST_CLARITY and candidate.chatter <= _MOST_CHATTER
        }

    def choose(self, judge: Judge, selector: Selector, effort: float) -> tuple[_Many, _Many]:
        """Broad and narrow claims. Closeness shows a subject, and the judge the posts' side."""
        each, weights = tries(len(self._sample), effort), self._weights
        tried = self._cover(self._worth(broad=True), weights, each, _ALIKE)
        tried += self._cover(self._worth(broad=False), weights, each, _TWINS, tried)
        readable = judge.can_read([candidate.statement for candidate in tried])
        try_out(list(compress(tried, readable)), self._sample.texts, judge, JUDGED_EACH)
        count = _broad_count(len(self._sample))
        broad = self._cover(self._supported(broad=True), weights, count, _RIVAL, [], selector)
        narrow = self._supported(broad=False)
        return broad, self._cover(narrow, weights, _NARROW_FOR_EACH * count, _TWINS, broad)

    def stability(self, chosen: _Many, seed: int, *, broad: bool) -> Numbers:
        """Choose again from a part of the statements and of the posts, judging nothing new."""

        def choose_again(rows: Indices, again: int) -> Indices:
            kept = np.random.default_rng(again).random(len(self._sample)) < len(rows) / len(labels)
            worth = {c: w for c, w in self._supported(broad=broad).items() if kept[c.source]}
            weights = self._weights * np.isin(np.arange(len(labels)), rows)
            apart = _RIVAL if broad else _ALIKE
            return self._closest(self._cover(worth, weights, len(chosen), apart))[rows]

        labels = self._closest(chosen)
        scores = stability(labels, choose_again, seed)
        return np.pad(scores, (0, len(chosen) - len(scores)))

    def _worth(self, *, broad: bool) -> dict[Candidate, float]:
        return {c: _merit(c) ** 1.5 if broad else c.clarity for c in self._explained}

    def _supported(self, *, broad: bool) -> dict[Candidate, float]:
        return {
            candidate: worth * min(candidate.support / _FULL_SUPPORT, 1) ** 0.5
            for candidate, worth in self._worth(broad=broad).items()
            if candidate.support >= _LEAST_SUPPORT and candidate.agreement[0] >= _IN_SOURCE
        }

    def _closest(self, chosen: _Many) -> Indices:
        none = np.zeros(len(self._weights), np.float32)
        return np.array([none, *map(self._explained.get, chosen)]).argmax(axis=0) - 1

    def _cover(
        self,
        worth: dict[Candidate, float],
        weights: Numbers,
        count: int,
        too_close: float,
        given: Sequence[Candidate] = (),
        selector: Selector | None = None,
    ) -> _Many:
        """With a ``selector``, opposites may lie close, and no two may say the same."""
        covered, chosen = np.zeros(len(weights), np.float32), list[Candidate]()
        directions = np.zeros((len(given) + count, self._sample.vectors.shape[1]), np.float32)

        def take(candidate: Candidate, part: float = 1) -> None:
            directions[len(chosen)] = candidate.direction
            chosen.append(candidate)
            np.maximum(covered, part * self._explained[candidate], out=covered)

        def value(candidate: Candidate) -> float:
            closeness = directions[: len(chosen)] @ candidate.direction
            rivals = [chosen[n] for n in np.flatnonzero(closeness > too_close)]
            if selector and len(rivals) <= 1:
                relations = selector.compare(candidate, chosen)
                rivals = [each for each in rivals if each is not relations.get("opposite")]
                rivals += [relations["same"]] if "same" in relations else []
            if rivals:
                return -1
            gain = ((self._explained[candidate] - covered).clip(0) * weights).sum()
            novelty = 1 - closeness.max(initial=_COUNTS)
            # The root lets a clear claim on a small subject beat a muddled one on a large.
            return float(worth[candidate] * novelty * gain**0.5) or -1

        for candidate in given:
            take(candidate, _BROAD_COVER)
        return greedy(list(worth), value, take, count)


def _brevity(candidate: Candidate) -> float:
    return 1 - _LONG_WORD * min(max(len(candidate.statement.split()) - _SHORT, 0), 12)


def _merit(candidate: Candidate) -> float:
    return candidate.clarity * _brevity(candidate)


def nest(broad: _Many, narrow: _Many, judge: Judge, selector: Selector) -> Levels:
    """Put each narrow claim under a broad one that it makes. If there is none, it stands alone."""
    levels, tops = Levels([]), list(broad)
    fit = np.quantile(list(map(_merit, broad)), 0.25)  # To stand at the top.
    for claim in narrow:
        if len(tops) + len(levels.parents) >= MOST_CLAIMS:
            break
        closeness = np.array([top.direction for top in tops]) @ claim.direction
        nearest = [tops[n] for n in np.argsort(-closeness, kind="stable")[:_PARENTS_TRIED]]
        makes, rival = _makes(judge, [claim] * len(nearest), nearest), nearest[0]
        follows = _makes(judge, nearest, [claim] * len(nearest))
        if closeness.max() >= _ALIKE and "same" in selector.compare(claim, [rival]):
            if len(others := levels.wordings.setdefault(rival, [])) < _MOST_WORDINGS:
                others.append(claim.statement)
        elif closeness.max() >= _RIVAL and _is_broader(claim, rival, follows[0] - makes[0]):
            tops[tops.index(rival)] = claim
            under = [rival, *(c for c, parent in levels.parents.items() if parent is rival)]
            levels.parents |= dict.fromkeys(under, claim)
        elif makes.max() >= _UNDER:
            # A claim that follows from a broad one is no narrower, and would only swell it.
            if follows.max() < _FOLLOWS:
                levels.parents[claim] = nearest[makes.argmax()]
        elif len(tops) < MOST_BROAD and closeness.max() < _NEARLY_RIVAL and _merit(claim) >= fit:
            tops.append(claim)
    for top in tops:
        levels.claims += [top, *(c for c, parent in levels.parents.items() if parent is top)]
    return levels


def _makes(judge: Judge, saying: _Many, claims: _Many) -> Numbers:
    """For each pair, the probability that the first statement makes the second."""
    read = judge.judge([c.statement for c in claims], [c.statement for c in saying])
    cosines = np.array([a.vector @ b.vector for a, b in zip(saying, claims, strict=True)])
    return with_cosine(read, cosines)[:, 0].astype(np.float64)


def _is_broader(claim: Candidate, top: Candidate, lead: float) -> bool:
    """Closeness cannot tell "Cut emissions" from "Cut emissions to zero", but the judge can.

    ``lead`` is how much likelier ``top`` is to make the claim than the claim to make it.
    """
    return _merit(claim) >= 0.9 * _merit(top) and lead >= _BROADER
