"""Which statements make which others, and so can lie under them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from claimscope.discovery.candidates import Candidate
from claimscope.discovery.selection import Selector
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Numbers
from claimscope.matching.options import CUTOFF
from claimscope.matching.stance import Judge, with_cosine

# For each statement, those that make it with how well each fits there, the best first.
type Families = dict[Candidate, dict[Candidate, float]]
type _Pair = tuple[Candidate, Candidate]

PARENTS_TRIED, POSTS_TRIED = 10, 4
_RELATED, RIVAL, _SAME = 0.3, 0.55, 0.8  # The closeness of two statements.
_SAME_SUBJECT = 0.75
_MAKES, _BROADER = 0.48, 0.15  # A probability, and how much greater that of the reverse may be.
_BORNE_OUT = 0.17
_MOST_WORDINGS = 2


@dataclass
class Levels:
    """``claims`` are in the codebook's order: each broad one, then those under it."""

    claims: list[Candidate]
    parents: dict[Candidate, Candidate] = field(default_factory=dict)
    wordings: dict[Candidate, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Nesting:
    judge: Judge
    selector: Selector
    subjects: Callable[[Sequence[Candidate]], Vectors]
    texts: Sequence[str]  # Of the fitted posts.

    def families(self, narrow: list[Candidate], general: list[Candidate]) -> Families:
        """Each ``narrow`` statement is read against the ``general`` ones that lie closest."""
        own, others = (np.array([c.direction for c in each]) for each in (narrow, general))
        closeness = (own @ others.T + self.subjects(narrow) @ self.subjects(general).T) / 2
        pairs: dict[_Pair, float] = {}
        for child, row in zip(narrow, closeness, strict=True):
            near = [n for n in np.argsort(-row, kind="stable").tolist() if row[n] >= _RELATED]
            # The judge takes what is said of one company or country to be said of another.
            near = [n for n in near if general[n] is not child and general[n].names <= child.names]
            pairs |= {(child, general[n]): float(row[n]) for n in near[:PARENTS_TRIED]}
        makes = dict(zip(pairs, self._makes(list(pairs)), strict=True))
        linked = [pair for pair in pairs if makes[pair] >= _MAKES]
        follows = self._makes([(parent, child) for child, parent in linked])
        linked = [p for p, back in zip(linked, follows, strict=True) if back - makes[p] < _BROADER]
        fits = {
            pair: pairs[pair] * borne_out
            for pair, borne_out in zip(linked, self._borne_out(linked), strict=True)
            if borne_out >= _BORNE_OUT
        }
        found: Families = {}
        for child, parent in sorted(fits, key=lambda pair: -fits[pair]):
            found.setdefault(parent, {})[child] = fits[child, parent]
        return found

    def repeats(self, candidate: Candidate, broad: list[Candidate], closeness: Vectors) -> bool:
        """Whether it is not distinct from those ``broad`` claims. Opposites may lie close."""
        rivals = [broad[n] for n in np.flatnonzero(closeness > RIVAL)]
        if len(rivals) > 1:
            return True
        relations = self.selector.compare(candidate, broad)
        if "same" in relations or any(each is not relations.get("opposite") for each in rivals):
            return True
        shared = self.subjects(broad) @ self.subjects([candidate])[0]
        pairs = [(candidate, broad[n]) for n in np.flatnonzero(shared >= _SAME_SUBJECT)]
        return bool((self._makes(pairs + [pair[::-1] for pair in pairs]) >= _MAKES).any())

    def nest(
        self, broad: list[Candidate], narrow: list[Candidate], under: Families, most: int
    ) -> Levels:
        """Put each narrow claim under the broad one that it fits best, or among its wordings."""
        levels = Levels([])
        for claim in narrow:
            fits = {top: under[top][claim] for top in broad if claim in under.get(top, ())}
            if claim in broad or not fits or len(broad) + len(levels.parents) >= most:
                continue
            top = max(fits, key=fits.__getitem__)
            alike = top.direction @ claim.direction >= _SAME
            if not (alike and "same" in self.selector.compare(claim, [top])):
                levels.parents[claim] = top
            elif len(others := levels.wordings.setdefault(top, [])) < _MOST_WORDINGS:
                others.append(claim.statement)
        for top in broad:
            levels.claims += [top, *(c for c, parent in levels.parents.items() if parent is top)]
        return levels

    def _borne_out(self, pairs: list[_Pair]) -> Numbers:
        """For each pair, how far the posts that make the first statement make the second.

        Two slogans that open alike can seem to agree, however different their subjects.
        """
        posts = [
            child.posts[child.judged[child.agreement[child.judged] >= CUTOFF]][:POSTS_TRIED]
            for child, _ in pairs
        ]
        counts = np.array([len(each) for each in posts], int)
        pair = np.repeat(np.arange(len(pairs)), counts)
        texts = [self.texts[post] for each in posts for post in each]
        read = self.judge.judge([pairs[number][1].statement for number in pair], texts)
        return np.asarray(np.bincount(pair, read[:, 0], len(pairs)) / counts.clip(1))

    def _makes(self, pairs: list[_Pair]) -> Numbers:
        """For each pair, the probability that the first statement makes the second."""
        read = self.judge.judge([b.statement for _, b in pairs], [a.statement for a, _ in pairs])
        cosines = np.array([a.vector @ b.vector for a, b in pairs], np.float32)
        return with_cosine(read, cosines)[:, 0].astype(np.float64)
