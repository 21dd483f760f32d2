"""Two levels of claims for a large corpus: statements that between them lie close to most posts.

Narrow claims are chosen first. Broad ones are then chosen for the posts that they cover together
with the narrow claims that make them.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress

import numpy as np

from claimscope.discovery.candidates import Candidate, centred
from claimscope.discovery.nesting import PARENTS_TRIED, POSTS_TRIED, RIVAL, Levels, Nesting
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.selection import Selector, greedy, try_out
from claimscope.discovery.stability import stability
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, Numbers, directions
from claimscope.matching.stance import Judge

type _Many = list[Candidate]
# Whether a statement repeats one of those chosen, given its closeness to each.
type Repeats = Callable[[Candidate, _Many, Vectors], bool]

MOST_BROAD, MOST_CLAIMS = 50, 150
_JUDGED_EACH = 9
_POSTS_FOR_EACH, _FEWEST_POSTS = 50, 1000
_TRIED_FOR_EACH, _NARROW_FOR_EACH = 10, 4
_ROUNDS = (0.45, 0.25, 0.15, 0.15)  # The first tries broad statements.
_MOST_POSTS = 8000
_SHORT, _LONG_WORD = 6, 0.04  # Each further word costs a broad claim this part of its breadth.
_COUNTS = 0.25  # The closeness from which a post counts for a statement.
# The closeness of two statements that are too near to be both tried as broad, and both kept at all.
_ALIKE, _TWINS = 0.8, 0.88
_THROUGH_NARROW, _LARGEST_FAMILY = 0.8, 8
_LEAST_GAIN = 0.004  # Of all that could be covered: what a further broad claim must add.
_LEAST_SUPPORT, _FULL_SUPPORT = 0.06, 0.5
_IN_SOURCE = 0.5  # Its own post must make a statement, which a cut can turn around.
_LEAST_CLARITY, _MOST_OFFERED = 0.2, 4000
_SIZE = 0.7  # This power lets a clear claim on a small subject beat a muddled one on a large.
_CLEAR = 0.55  # A broad claim must be this clear, or else among the clearer half.


def has_two_levels(posts: int, settings: DiscoverSettings) -> bool:
    """A small corpus has so few claims that they need no others above them."""
    fixed = settings.claims or settings.min_size or settings.keep_all
    return posts >= _FEWEST_POSTS and not fixed


def _broad_count(posts: int) -> int:
    return min(posts // _POSTS_FOR_EACH, MOST_BROAD)


def _tries(posts: int, effort: float) -> int:
    """How many statements are judged."""
    return max(round(_TRIED_FOR_EACH * _broad_count(posts) * effort), 1)


def readings(posts: int, effort: float) -> int:
    """About how many pairs the choice takes."""
    narrow = _NARROW_FOR_EACH * _broad_count(posts)
    return _tries(posts, effort) * _JUDGED_EACH + narrow * (PARENTS_TRIED + 2 * POSTS_TRIED)


class Chooser:
    """Greedy facility location. A post counts by its closeness to the closest statement."""

    def __init__(self, candidates: _Many, sample: Sample, weights: Numbers) -> None:
        rows = draw(np.ones(len(sample)), _MOST_POSTS, 0)
        self._sample, self._weights = sample, weights[rows].astype(np.float32)
        self._posts = centred(sample.vectors[rows], sample)
        self._mean = self._posts.mean(axis=0, dtype=np.float64)
        self._explained = {
            candidate: (self._posts @ candidate.direction - _COUNTS).clip(0)
            for candidate in candidates[:_MOST_OFFERED]
            if candidate.clarity >= _LEAST_CLARITY and not candidate.names_subject
        }
        self._with_family: dict[Candidate, Vectors] = {}
        self._subjects: dict[Candidate, Vectors] = {}

    def choose(self, judge: Judge, selector: Selector, effort: float) -> Levels:
        """Closeness shows a subject, and the judge the posts' side."""
        weights, tried = self._weights, set[Candidate]()
        for number, share in enumerate(_ROUNDS):
            untried = {c: w for c, w in self._worth(broad=not number).items() if c not in tried}
            each = max(round(share * _tries(len(self._sample), effort)), 1)
            # Where the posts took the other side, their subject is open again.
            held = list(self._supported(broad=False))
            batch = self._cover(
                untried, weights, each, _closer_than(_TWINS if number else _ALIKE), held
            )
            readable = judge.can_read([candidate.statement for candidate in batch])
            try_out(list(compress(batch, readable)), self._sample.texts, judge, _JUDGED_EACH)
            tried.update(batch)
        count, narrow = _broad_count(len(self._sample)), self._supported(broad=False)
        chosen = self._cover(narrow, weights, _NARROW_FOR_EACH * count, _closer_than(_TWINS))
        if not chosen:
            return Levels([])
        nesting = Nesting(judge, selector, self.subjects, self._sample.texts)
        offered = self._supported(broad=True)
        under = nesting.families(chosen, list(offered))
        for parent, children in under.items():
            theirs = [self._explained[child] for child in list(children)[:_LARGEST_FAMILY]]
            through = _THROUGH_NARROW * np.max(theirs, axis=0)
            self._with_family[parent] = np.maximum(self._explained[parent], through)
        whole = float(np.max([self._explained[each] for each in chosen], axis=0) @ weights)
        broad = self._cover(
            offered, weights, count, nesting.repeats, [], self._with_family, _LEAST_GAIN * whole
        )
        return nesting.nest(broad, chosen, under, MOST_CLAIMS)

    def subjects(self, candidates: Sequence[Candidate]) -> Vectors:
        """The mean of the posts near each, which shows its subject better than its own words do."""
        if new := [each for each in candidates if each not in self._subjects]:
            near = np.array([self._explained[each] for each in new], np.float64)
            shared = near.sum(axis=1, keepdims=True) * self._mean
            means = directions(near @ self._posts - shared + [each.direction for each in new])
            self._subjects.update(zip(new, means, strict=True))
        return np.array([self._subjects[each] for each in candidates])

    def stability(self, chosen: _Many, seed: int, *, broad: bool) -> Numbers:
        """Choose again from a part of the statements and of the posts, judging nothing new."""

        def choose_again(rows: Indices, again: int) -> Indices:
            kept = np.random.default_rng(again).random(len(self._sample)) < len(rows) / len(labels)
            worth = {c: w for c, w in self._supported(broad=broad).items() if kept[c.source]}
            weights = self._weights * np.isin(np.arange(len(labels)), rows)
            apart, wider = (RIVAL, self._with_family) if broad else (_ALIKE, {})
            anew = self._cover(worth, weights, len(chosen), _closer_than(apart), [], wider)
            return self._closest(anew)[rows]

        labels = self._closest(chosen)
        scores = stability(labels, choose_again, seed)
        return np.pad(scores, (0, len(chosen) - len(scores)))

    def _worth(self, *, broad: bool) -> dict[Candidate, float]:
        return {c: _merit(c) ** 1.5 if broad else c.clarity for c in self._explained}

    def _supported(self, *, broad: bool) -> dict[Candidate, float]:
        held = {
            candidate: worth * min(candidate.support / _FULL_SUPPORT, 1) ** 0.5
            for candidate, worth in self._worth(broad=broad).items()
            if candidate.support >= _LEAST_SUPPORT and candidate.agreement[0] >= _IN_SOURCE
        }
        if not broad or not held:
            return held
        clear = min(_CLEAR, float(np.median([candidate.clarity for candidate in held])))
        return {candidate: worth for candidate, worth in held.items() if candidate.clarity >= clear}

    def _closest(self, chosen: _Many) -> Indices:
        none = np.zeros(len(self._weights), np.float32)
        return np.array([none, *map(self._explained.get, chosen)]).argmax(axis=0) - 1

    def _cover(
        self,
        worth: dict[Candidate, float],
        weights: Numbers,
        count: int,
        repeats: Repeats,
        given: Sequence[Candidate] = (),
        wider: Mapping[Candidate, Vectors] = {},
        least: float = 0,
    ) -> _Many:
        """Each must add more than ``least``. Some cover ``wider`` than their own posts."""
        covered, chosen = np.zeros(len(weights), np.float32), list[Candidate]()
        directions = np.zeros((len(given) + count, self._sample.vectors.shape[1]), np.float32)
        explained = self._explained | dict(wider)

        def take(candidate: Candidate) -> None:
            directions[len(chosen)] = candidate.direction
            chosen.append(candidate)
            np.maximum(covered, explained[candidate], out=covered)

        def value(candidate: Candidate) -> float:
            gain = ((explained[candidate] - covered).clip(0) * weights).sum()
            closeness = directions[: len(chosen)] @ candidate.direction
            if gain <= least or (chosen and repeats(candidate, chosen, closeness)):
                return -1
            return float(worth[candidate] * (1 - closeness.max(initial=_COUNTS)) * gain**_SIZE)

        for candidate in given:
            take(candidate)
        return greedy(list(worth), value, take, count)


def _closer_than(limit: float) -> Repeats:
    return lambda _candidate, _chosen, closeness: bool(closeness.max() > limit)


def _merit(candidate: Candidate) -> float:
    extra_words = min(max(len(candidate.statement.split()) - _SHORT, 0), 12)
    return candidate.breadth * (1 - _LONG_WORD * extra_words)
