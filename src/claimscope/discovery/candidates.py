"""Sentences that could state a claim, and the posts that lie near each."""

from dataclasses import dataclass

import numpy as np

from claimscope.discovery.statements import Sentence, Tidier, bare
from claimscope.encoders.protocol import Encoder, Vectors
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import Indices, Numbers, blocks, directions, top_columns
from claimscope.matching import chatter

_MOST_POSTS = 10_000
_MOST_SENTENCES = 5000
_SPELLING_POSTS = 5000
_DENSITY_PROBES = 4000
_NEIGHBOURS = 200
_TOLERATED_FLAWS = 0.45
_CENTRING = 0.75


@dataclass(eq=False)
class Candidate:
    statement: str
    vector: Vectors
    clarity: float  # Up to 1, for a short sentence that makes a claim and stands alone.
    source: int  # The post that it was taken from.
    posts: Indices  # Its neighbours, closest first.
    closeness: Numbers
    agreement: Numbers  # The probability that each neighbour agrees: judged, or predicted.
    judged: Indices  # Positions in ``posts``.


def find_candidates(
    sample: Sample, encoder: Encoder, filter_weights: Vectors | None, floor: float, needed: Indices
) -> list[Candidate]:
    """The most promising sentences. Each post in ``needed`` gives its best, however poor."""
    found = _sentences(sample, filter_weights, needed)
    statements = list(found)
    vectors = directions(encoder.encode(statements))
    likeness = chatter.score(statements, vectors, filter_weights)[0]
    flaws = np.array([flaws for flaws, _ in found.values()])
    clarity = np.clip((np.minimum(likeness, 0.9) - flaws - 0.2) / 0.7, 0.02, 1)
    # Closeness is the cosine once most of what all the posts share is taken away. Within one
    # debate the plain cosine mostly measures how much of its vocabulary a post repeats.
    shared = _CENTRING * sample.vectors.sum(axis=0, dtype=np.float64) / (len(sample) + 20)
    residuals, own = directions(sample.vectors - shared), directions(vectors - shared)
    candidates = []
    for rows in blocks(len(statements), len(sample)):
        for index, cosines in enumerate(vectors[rows] @ sample.vectors.T, rows.start):
            source = found[statements[index]][1]
            cosines[source] = 1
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
                    float(clarity[index]),
                    source,
                    posts,
                    closeness,
                    agreement_curve(closeness),
                    judged=posts[:0],
                )
            )
    return candidates


def agreement_curve(closeness: Numbers, midpoint: float | Numbers = 0.6) -> Numbers:
    """The probability that a post agrees with a statement, given only how close it lies."""
    return np.asarray(1 / (1 + np.exp(10 * (midpoint - closeness))))


def _sentences(
    sample: Sample, filter_weights: Vectors | None, needed: Indices
) -> dict[str, tuple[float, int]]:
    """Each sentence worth embedding, with its flaws and its post."""
    probes = sample.vectors[:: max(1, len(sample) // _DENSITY_PROBES)]
    density = np.concatenate(
        [
            top_columns(sample.vectors[rows] @ probes.T, 6)[1][:, -4:].mean(axis=1)
            for rows in blocks(len(sample), len(probes))
        ]
    )
    likeness = chatter.score(sample.texts, sample.vectors, filter_weights)[0]
    promise = density + 0.25 * likeness + 0.05 * np.log(sample.weights)
    rows = np.union1d(np.argsort(-promise, kind="stable")[:_MOST_POSTS], needed).tolist()
    tidier = Tidier(sample.texts[:: max(1, len(sample) // _SPELLING_POSTS)])
    sentences = dict(zip(rows, tidier.sentences([sample.originals[r] for r in rows]), strict=True))
    ranked = sorted(
        (flaws - promise[row], text, flaws, row)
        for row in rows
        for flaws, text in sentences[row]
        if flaws <= _TOLERATED_FLAWS
    )
    found: dict[str, tuple[float, int]] = {}
    for _, text, flaws, row in ranked:
        if len(found) < _MOST_SENTENCES:
            found.setdefault(text, (flaws, row))
    sources = {row for _, row in found.values()}
    for row in needed.tolist():
        if row not in sources:
            unused = [s for s in sentences[row] if bare(s.text) not in found]
            flaws, text = min(unused, default=Sentence(1, ""))
            found[bare(text) or sample.texts[row]] = flaws, row
    return found
