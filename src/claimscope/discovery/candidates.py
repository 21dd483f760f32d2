"""Sentences that could state a claim, and the posts that lie near each."""

from dataclasses import dataclass

import numpy as np

from claimscope.discovery.rating import rate
from claimscope.discovery.statements import Sentence, Tidier, bare, with_gists
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import Indices, Numbers, blocks, directions, top_columns
from claimscope.matching import chatter
from claimscope.matching.assignment_rule import Rule

_MOST_POSTS = 8000
_MOST_SENTENCES, _MOST_RATED = 5000, 16_000
_SPELLING_POSTS = 5000
_DENSITY_PROBES = 4000
_NEIGHBOURS = 200
_TOLERATED_FLAWS = 0.45
_WITHIN = 0.15  # A cosine, on a scale from the floor of a subject (0) to identical texts (1).
_CENTRING = 0.75
_MOST_CHATTER = 0.0024  # The share of all posts that may lie within a subject, and be chatter.
# What a broad and a narrow claim are each worth, to clarity and to breadth.
_WORTH, _FLAW = np.array([[1, 1], [0.8, 0.3]]), 0.3
_USUAL_WORDS, _LONG_WORD = 8, 0.03  # Each further word costs a statement this part of its rating.


@dataclass(eq=False)
class Candidate:
    statement: str
    vector: Vectors
    direction: Vectors  # See ``centred``.
    clarity: float  # Up to 1, for a short sentence that makes a claim and stands alone.
    breadth: float  # The same, but far less for a claim about one case.
    source: int  # The post that it was taken from.
    posts: Indices  # Its neighbours, closest first.
    closeness: Numbers
    agreement: Numbers  # The probability that each neighbour agrees: judged, or predicted.
    judged: Indices  # Positions in ``posts``.
    names_subject: bool = False  # And no more, so that it would count the chatter on that too.
    names: frozenset[str] = frozenset()  # Of people, places and products, if it is English.
    support: float = 0.0  # How far the nearest that were judged agree rather than disagree.


def centred(vectors: Vectors, sample: Sample) -> Vectors:
    """Without most of what all the posts share. The cosine of two of these is their closeness.

    Within one debate the plain cosine mostly measures how much of its vocabulary a post repeats.
    """
    shared = _CENTRING * sample.vectors.sum(axis=0, dtype=np.float64) / (len(sample) + 20)
    return directions(vectors - shared)


def find_candidates(
    sample: Sample, likeness: Numbers, encoder: Encoder, rule: Rule, needed: Indices, *, rated: bool
) -> list[Candidate]:
    """The most promising statements. Each post in ``needed`` gives its best, however poor.

    ``likeness`` is each post's to a claim. English claims are cut short and ``rated``. Other
    texts are taken by whole sentences.
    """
    tidier = Tidier(sample.texts[:: max(1, len(sample) // _SPELLING_POSTS)])
    found = _sentences(sample, tidier, likeness, needed, rated=rated)
    statements, floor = list(found), rule.floor
    flaws, sources = map(np.array, zip(*found.values(), strict=True))
    if rated:
        ratings = rate(statements) @ _WORTH * (1 - _FLAW * flaws[:, None])
        ratings *= 1 - _LONG_WORD * (_lengths(statements)[:, None] - _USUAL_WORDS).clip(0, 20)
        best = np.argsort(-ratings[:, 0], kind="stable")
        best = best[(np.arange(len(best)) < _MOST_SENTENCES) | np.isin(sources[best], needed)]
        polished = {tidier.polished(statements[n]): n for n in best[::-1].tolist()}
        statements, kept = list(polished)[::-1], list(polished.values())[::-1]
        sources, (clarity, breadth) = sources[kept], ratings[kept].clip(0.02, 1).T
    vectors = directions(encoder.encode(statements))
    if not rated:
        stating = chatter.score(statements, vectors, rule.filter_weights)[0]
        clarity = breadth = np.clip((np.minimum(stating, 0.9) - flaws - 0.2) / 0.7, 0.02, 1)
    residuals, own = centred(sample.vectors, sample), centred(vectors, sample)
    candidates, is_chatter = [], likeness < chatter.THRESHOLD
    for rows in blocks(len(statements), len(sample)):
        for index, cosines in enumerate(vectors[rows] @ sample.vectors.T, rows.start):
            source = int(sources[index])
            cosines[source] = 1
            within = cosines >= floor + (1 - floor) * _WITHIN
            posts = np.flatnonzero(cosines >= floor)
            if len(posts) > _NEIGHBOURS:
                posts = posts[
                    cosines[posts] >= np.partition(cosines[posts], -_NEIGHBOURS)[-_NEIGHBOURS]
                ]
            closeness = residuals[posts] @ own[index]
            closeness[posts == source] = 1
            order = np.argsort(-closeness, kind="stable")
            posts, closeness = posts[order], closeness[order].astype(np.float64)
            candidates.append(
                Candidate(
                    statements[index],
                    vectors[index],
                    own[index],
                    float(clarity[index]),
                    float(breadth[index]),
                    source,
                    posts,
                    closeness,
                    agreement_curve(closeness),
                    judged=posts[:0],
                    names_subject=bool((within & is_chatter).mean() > _MOST_CHATTER),
                    names=tidier.names(statements[index]) if rated else frozenset(),
                )
            )
    return candidates


def _lengths(statements: list[str]) -> Numbers:
    return np.array([len(statement.split()) for statement in statements], float)


def agreement_curve(closeness: Numbers, midpoint: float | Numbers = 0.6) -> Numbers:
    """The probability that a post agrees with a statement, given only how close it lies."""
    return np.asarray(1 / (1 + np.exp(10 * (midpoint - closeness))))


def _sentences(
    sample: Sample, tidier: Tidier, likeness: Numbers, needed: Indices, *, rated: bool
) -> dict[str, tuple[float, int]]:
    """Each sentence worth embedding, with its flaws and its post."""
    probes = sample.vectors[:: max(1, len(sample) // _DENSITY_PROBES)]
    density = np.concatenate(
        [
            top_columns(sample.vectors[rows] @ probes.T, 6)[1][:, -4:].mean(axis=1)
            for rows in blocks(len(sample), len(probes))
        ]
    )
    promise = density + (1 if rated else 0.25) * likeness + 0.05 * np.log(sample.weights)
    rows = np.union1d(np.argsort(-promise, kind="stable")[:_MOST_POSTS], needed).tolist()
    whole = tidier.sentences([sample.originals[row] for row in rows])
    sentences = dict(zip(rows, with_gists(whole) if rated else whole, strict=True))
    ranked = sorted(
        (flaws - promise[row], text, flaws, row)
        for row in rows
        for flaws, text in sentences[row]
        if flaws <= _TOLERATED_FLAWS
    )
    found: dict[str, tuple[float, int]] = {}
    for _, text, flaws, row in ranked:
        if len(found) < (_MOST_RATED if rated else _MOST_SENTENCES):
            found.setdefault(text, (flaws, row))
    sources = {row for _, row in found.values()}
    for row in needed.tolist():
        if row not in sources:
            unused = [s for s in sentences[row] if bare(s.text) not in found]
            flaws, text = min(unused, default=Sentence(1, ""))
            found[bare(text) or sample.texts[row]] = flaws, row
    return found
