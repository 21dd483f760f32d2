"""The default method: claims are the posts' own words that the most other posts agree with."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from claimscope.codebook.claims import Claim
from claimscope.codebook.evidence import central_texts
from claimscope.discovery.broad import Chooser, has_two_levels
from claimscope.discovery.candidates import Candidate, find_candidates
from claimscope.discovery.clustering import reduce
from claimscope.discovery.labels import labels_of, opposites_of
from claimscope.discovery.nesting import Levels
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.selection import Selector, choose_unaided, coverage, shortlist, try_out
from claimscope.discovery.stability import stability
from claimscope.discovery.themes import by_size, group_claims, subjects
from claimscope.encoders.cached import VectorCache
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, Numbers, directions, members_of
from claimscope.errors import ClaimscopeError, option
from claimscope.matching import chatter
from claimscope.matching.assignment_rule import Rule, nearest_open
from claimscope.matching.stance import Judge

MOST_DRAWN = 32_000
_MOST_FITTED = 20_000
_ROUNDS = (0.5, 0.3, 0.2)
_FEW_POSTS = 30
_AGREEMENT = 0.4  # From which a fitted post supports a candidate.
# Cosines, on a scale from unrelated texts (0) to identical ones (1).
_NEAR, _RELATED, _ALIKE = 0.3, 0.55, 0.72


class _Found(NamedTuple):
    levels: Levels
    sizes: dict[Claim, float]  # Among the fitted posts.
    subjects: Vectors  # By which the claims are grouped into themes.


@dataclass(frozen=True)
class Budget:
    """How the judgements for finding the claims are spent."""

    candidates: int  # Statements to try.
    each: int  # Posts to judge against each.
    size: int  # The fewest posts that make a claim.

    @classmethod
    def plan(cls, fitted: int, settings: DiscoverSettings) -> Budget:
        usual = np.clip(fitted / 7, 24, 300)
        candidates = max(usual * settings.effort, 2 * (settings.claims or 0), 3)
        each = min(14 * fitted + 200, 3600) / usual
        size = settings.min_size or (1 if fitted < _FEW_POSTS else round(np.log10(fitted) + 0.7))
        return cls(round(candidates), round(each), size)


def rule_for(encoder: VectorCache, settings: DiscoverSettings) -> Rule:
    """What tells, of a post that makes no claim, whether it is chatter or on a claim's subject."""
    (near,) = _cosines(encoder, _NEAR)
    return Rule(settings.keep_all, near, chatter.filter_for(encoder))


def _cosines(encoder: Encoder, *scaled: float) -> list[float]:
    unrelated = chatter.unrelated_cosine(encoder)
    return [unrelated + (1 - unrelated) * cosine for cosine in scaled]


def find_claims(
    drawn: Sample, encoder: VectorCache, judge: Judge, settings: DiscoverSettings
) -> tuple[list[Claim], Rule]:
    """Claims, clearest and best supported first, from a draw of the distinct texts."""
    rule = rule_for(encoder, settings)
    likeness = chatter.score(drawn.texts, drawn.vectors, rule.filter_weights)[0]
    rows = _claim_like(likeness, settings)
    if two_levels := has_two_levels(len(drawn), settings):
        rows = np.arange(len(drawn))
    rows = rows[draw(drawn.weights[rows], _MOST_FITTED, settings.seed)]
    sample, likeness = drawn.take(rows), likeness[rows]
    needed = draw(sample.weights, max(_FEW_POSTS, 2 * (settings.claims or 0)), settings.seed)
    if settings.keep_all and not settings.claims:
        regions = subjects(reduce(sample.vectors, settings))
        rule = replace(rule, landmarks=sample.vectors, regions=regions)
        needed = np.union1d(needed, [_central(sample, rows) for rows in members_of(regions)])
    # The rating needs the default models' downloads, which a user of other models may not have.
    rated = judge.model.base is not None and not settings.keep_all
    candidates = find_candidates(sample, likeness, encoder, rule, needed, rated=rated)
    selector = Selector(judge, *_cosines(encoder, _RELATED, _ALIKE))
    choice = _Choice(candidates, sample, rule, judge, selector, settings)
    found = (choice.two_levels(likeness) if two_levels else None) or choice.one_level()
    levels, claims = found.levels, list(found.sizes)
    _link(levels, claims, opposites_of(levels.claims, judge))
    for claim, label in zip(claims, labels_of(levels.claims, candidates, judge), strict=True):
        claim.label = label
    _give_themes(found, sample, settings)
    return claims, rule


@dataclass(frozen=True)
class _Choice:
    """The two ways to choose claims among the candidates."""

    candidates: list[Candidate]
    sample: Sample
    rule: Rule
    judge: Judge
    selector: Selector
    settings: DiscoverSettings

    @cached_property
    def weights(self) -> Numbers:
        """A repeated post counts for more, but cannot swamp."""
        return np.asarray(1 + np.log2(self.sample.weights))

    def two_levels(self, likeness: Numbers) -> _Found | None:
        """None if the posts support no broad claim."""
        sample, rule = self.sample, self.rule
        # The filter errs more with some groups' posts than with others', so it only weighs them.
        chooser = Chooser(self.candidates, sample, self.weights * likeness.clip(0.1, 0.7))
        levels = chooser.choose(self.judge, self.selector, self.settings.effort)
        if not levels.claims:
            return None
        found = {candidate: _claim(candidate, sample, rule) for candidate in levels.claims}
        for is_broad in (True, False):
            level = [c for c in found if (c not in levels.parents) == is_broad]
            scores = chooser.stability(level, self.settings.seed, broad=is_broad)
            for candidate, score in zip(level, scores, strict=True):
                found[candidate].stability = float(score)
        sizes = {claim: _gather(sample, [c], [claim], rule)[0] for c, claim in found.items()}
        return _Found(levels, sizes, chooser.subjects(levels.claims))

    def one_level(self) -> _Found:
        candidates, sample, rule, count = (
            self.candidates,
            self.sample,
            self.rule,
            self.settings.claims,
        )
        budget = Budget.plan(len(sample), self.settings)
        chosen = _search(candidates, sample, self.weights, self.selector, self.judge, budget, count)
        if rule.regions is not None:
            chosen += _for_empty_regions(chosen, candidates, sample, rule.regions)
        claims = [_claim(candidate, sample, rule) for candidate in chosen]
        sizes = _gather(sample, chosen, claims, rule)
        least = 0 if count else budget.size if rule.regions is None else 1
        kept = np.flatnonzero(sizes >= min(least, sizes.max()))
        chosen = [chosen[n] for n in kept]
        members = _supported(chosen, len(sample))
        scores = _stability(members, len(chosen), candidates, self.weights, self.settings.seed)
        for number, score in zip(kept, scores, strict=True):
            claims[number].stability = float(score)
        centroids = np.array([claims[n].centroid for n in kept])
        return _Found(Levels(chosen), {claims[n]: sizes[n] for n in kept}, centroids)


def _link(levels: Levels, claims: list[Claim], opposites: dict[Candidate, Candidate]) -> None:
    """The ids hold only among these claims, until a codebook adopts them."""
    ids: dict[Candidate | None, int] = {each: n for n, each in enumerate(levels.claims, 1)}
    for candidate, claim in zip(levels.claims, claims, strict=True):
        claim.claim_id, claim.wordings = ids[candidate], levels.wordings.get(candidate, [])
        claim.parent_id = ids.get(levels.parents.get(candidate))
        claim.opposite_id = ids.get(opposites.get(candidate))


def _give_themes(found: _Found, sample: Sample, settings: DiscoverSettings) -> None:
    """A narrow claim has the theme of the broad one."""
    sizes = found.sizes
    families = {claim.claim_id: [claim] for claim in sizes if claim.parent_id is None}
    for claim in sizes:
        if claim.parent_id:
            families[claim.parent_id].append(claim)
    tops = [family[0] for family in families.values()]
    totals = np.array([sum(sizes[claim] for claim in each) for each in families.values()])
    centroids = found.subjects[[claim.parent_id is None for claim in sizes]]
    themes = _themes(tops, centroids, totals, sample, settings)
    for family, theme in zip(families.values(), themes, strict=True):
        for claim in family:
            claim.theme_id = int(theme) + 1


def _themes(
    claims: list[Claim],
    centroids: Vectors,
    sizes: Numbers,
    sample: Sample,
    settings: DiscoverSettings,
) -> Indices:
    if claims[0].region is not None:
        return by_size(np.array([claim.region for claim in claims]), sizes)
    if settings.reduce != "none":  # A reducer needs more rows to learn from than there are claims.
        centroids = reduce(np.vstack([centroids, sample.vectors]), settings)[: len(claims)]
    return group_claims(centroids, sizes)


def _claim_like(likeness: Numbers, settings: DiscoverSettings) -> Indices:
    rows = np.flatnonzero((likeness >= chatter.THRESHOLD) | settings.keep_all)
    if len(rows) < (settings.claims or 1):
        few = f"{settings.claims or 0:,} claims were asked for, but only {len(rows):,}"
        raise ClaimscopeError(
            f"{few if len(rows) else 'None'} of the {len(likeness):,} distinct posts read as "
            "claims rather than as chatter, such as greetings or questions. Add "
            f"{option('keep_all', True)} to group them all."
        )
    return rows


def _search(
    candidates: list[Candidate],
    sample: Sample,
    weights: Numbers,
    selector: Selector,
    judge: Judge,
    budget: Budget,
    count: int | None,
) -> list[Candidate]:
    """Try candidates and choose among them. Each round aims at the posts still left."""
    least = 0.0 if count else 0.65 * budget.size  # Even a post that agrees counts for under 1.
    chosen: list[Candidate] = []
    tried: list[Candidate] = []
    for share in _ROUNDS:
        covered = coverage(chosen, len(sample))[1]
        batch = shortlist(candidates, weights, covered, round(share * budget.candidates), least / 4)
        readable = judge.can_read([candidate.statement for candidate in batch])
        batch = [candidate for candidate, fit in zip(batch, readable, strict=True) if fit]
        try_out(batch, sample.texts, judge, budget.each)
        tried += batch
        chosen = selector.select(tried, weights, least, count)
    if not chosen:  # No two posts agree, so the clearest stand alone.
        chosen = selector.select(tried, weights, 0, _FEW_POSTS)
    # Repeats and untried sentences make up a number that the posts do not bear out.
    spare = [c for c in dict.fromkeys(tried + candidates) if c not in chosen]
    return chosen + spare[: max((count or 1) - len(chosen), 0)]


def _central(sample: Sample, rows: Indices) -> int:
    centre = directions(sample.vectors[rows].sum(axis=0, dtype=np.float64, keepdims=True))[0]
    return int(rows[(sample.vectors[rows] @ centre).argmax()])


def _for_empty_regions(
    chosen: list[Candidate], candidates: list[Candidate], sample: Sample, regions: Indices
) -> list[Candidate]:
    """The most typical clear sentence of each subject that has no claim yet, largest first."""
    best: dict[int, tuple[float, Candidate]] = {}
    taken = {regions[candidate.source] for candidate in chosen}
    for candidate in candidates:
        if (region := regions[candidate.source]) not in taken:
            merit = (
                candidate.clarity * candidate.agreement[regions[candidate.posts] == region].sum()
            )
            if region not in best or merit > best[region][0]:
                best[region] = merit, candidate
    sizes = np.bincount(regions, sample.weights)
    return [best[region][1] for region in sorted(best, key=lambda region: -sizes[region])]


def _claim(candidate: Candidate, sample: Sample, rule: Rule) -> Claim:
    """Its centroid is the mean of the statement and of the posts judged to agree with it."""
    agreeing = candidate.posts[candidate.judged][candidate.agreement[candidate.judged] >= 0.5]
    members = sample.vectors[np.union1d(agreeing, [candidate.source])]
    centroid = directions(members.mean(axis=0, dtype=np.float64, keepdims=True) + candidate.vector)
    return Claim(
        candidate.statement,
        found_statement=candidate.statement,
        quoted=candidate.statement,
        centroid=centroid[0],
        region=None if rule.regions is None else int(rule.regions[candidate.source]),
    )


def _supported(chosen: list[Candidate], count: int) -> Indices:
    """The candidate that each text supports, as judged or predicted so far, or -1."""
    labels, covered = coverage(chosen, count)
    return np.where(covered >= _AGREEMENT, labels, -1)


def _gather(sample: Sample, chosen: list[Candidate], claims: list[Claim], rule: Rule) -> Numbers:
    """Share out the fitted posts. Gives each claim its examples, and returns the claims' sizes."""
    anchors = np.array([claim.centroid for claim in claims])
    labels = _supported(chosen, len(sample))
    if rule.keep_all:
        rest = labels < 0
        labels[rest] = nearest_open(sample.vectors[rest], claims, anchors, rule)[0]
    for claim, anchor, rows in zip(claims, anchors, members_of(labels), strict=False):
        claim.examples = central_texts(sample, rows, anchor)
    return np.bincount(labels + 1, sample.weights, len(claims) + 1)[1:]


def _stability(
    labels: Indices, count: int, candidates: list[Candidate], weights: Numbers, seed: int
) -> Numbers:
    """Choose as many statements again from each resample's own sentences, judging nothing new."""

    def choose_again(rows: Indices, _seed: int) -> Indices:
        drawn = np.isin(np.arange(len(weights)), rows)
        offered = [candidate for candidate in candidates if drawn[candidate.source]]
        return _supported(choose_unaided(offered, weights * drawn, count), len(weights))[rows]

    scores = stability(labels, choose_again, seed, most=len(weights))
    return np.pad(scores, (0, count - len(scores)))
