"""Dividing a claim's posts into finer groups."""

import numpy as np

from claimscope.claims.codebook import Claim
from claimscope.claims.kmeans import kmeans
from claimscope.claims.sample import Sample
from claimscope.claims.similarity import Indices, directions, group_means, members_of, nearest
from claimscope.claims.stability import stability
from claimscope.claims.statements import Sentence, Tidier, bare
from claimscope.encoders.protocol import Encoder
from claimscope.errors import ClaimscopeError

_CENTRAL = 12


def divide(members: Sample, parts: int, seed: int) -> Indices:
    """k-means on what is left of the vectors once all that they share is taken away."""
    residuals = directions(members.vectors - members.vectors.mean(axis=0, dtype=np.float64))
    return kmeans(residuals, members.weights, min(parts, len(members)), seed)


def split_in(members: Sample, parts: int, encoder: Encoder, seed: int) -> list[Claim]:
    """A claim for each of ``parts`` groups, stated by its clearest central sentence."""
    labels = divide(members, parts, seed)
    scores = stability(labels, lambda rows, seed: divide(members.take(rows), parts, seed), seed)
    centroids = directions(group_means(members.vectors, labels, members.weights))
    tidier = Tidier(members.texts)
    claims: list[Claim] = []
    for rows, centroid, score in zip(members_of(labels), centroids, scores, strict=True):
        central = rows[np.argsort(-(members.vectors[rows] @ centroid), kind="stable")[:_CENTRAL]]
        posts = [members.originals[row] for row in central]
        taken = {claim.statement for claim in claims}
        found = sorted({s for post in tidier.sentences(posts) for s in post if s.text not in taken})
        flaws, texts = zip(*(found or [Sentence(1, members.texts[central[0]])]), strict=True)
        statement = bare(texts[(directions(encoder.encode(texts)) @ centroid - flaws).argmax()])
        claims.append(
            Claim(statement, found_statement=statement, centroid=centroid, stability=float(score))
        )
    return claims


def split_by(members: Sample, statements: list[str], encoder: Encoder) -> list[Claim]:
    """A claim for each statement, centred on the posts that are nearest to it."""
    if len(set(statements)) < len(statements):
        raise ClaimscopeError("The statements of a split must differ from each other.")
    labels, _ = nearest(members.vectors, directions(encoder.encode(statements)))
    centroids = directions(group_means(members.vectors, labels, members.weights))
    return [
        Claim(statement, centroid=centroids[label] if label in labels else None)
        for label, statement in enumerate(statements)
    ]
