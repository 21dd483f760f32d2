"""Dividing a claim's posts into finer groups."""

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim, Codebook
from claimscope.discovery.kmeans import kmeans
from claimscope.discovery.stability import stability
from claimscope.discovery.statements import Sentence, Tidier, bare
from claimscope.encoders.protocol import Encoder
from claimscope.encoders.sample import Sample, draw
from claimscope.encoders.similarity import Indices, directions, group_means, members_of, nearest
from claimscope.errors import ClaimscopeError
from claimscope.matching.assigning import open_assigner
from claimscope.matching.posts import study_posts
from claimscope.study.folder import Draft

_CENTRAL = 12


def divide(members: Sample, parts: int, seed: int) -> Indices:
    """k-means on what is left of the vectors once all that they share is taken away."""
    residuals = directions(members.vectors - members.vectors.mean(axis=0, dtype=np.float64))
    return kmeans(residuals, members.weights, min(parts, len(members)), seed)


_MOST_SPLIT = 20_000


def split_claim(
    draft: Draft, codebook: Codebook, claim_id: int, count: int, statements: list[str] | None
) -> list[Claim]:
    """The claims that would replace this one. Those under it stay, and keep their posts."""
    posts = study_posts(draft)
    assigner = open_assigner(draft, codebook, posts)
    under = [claim.claim_id for claim in codebook.live() if claim.parent_id == claim_id]
    made = assigner.assign(posts).matches.filter(stance="agree")
    made = made.filter(~pl.col("claim_id").is_in(under).any().over("row"), claim_id=claim_id)
    rows = np.unique(posts.positions["position"].gather(made["row"])).astype(np.intp)
    if len(rows) < count:
        raise ClaimscopeError(
            f"Claim {claim_id} has {len(rows)} distinct post(s){' of its own' * bool(under)}, too "
            f"few for {count} parts. Reword it and add another claim instead."
        )
    members = posts.sample(rows[draw(np.ones(len(rows)), _MOST_SPLIT, 0)], assigner.encoder)
    if statements is None:
        return split_in(members, count, assigner.encoder, seed=0)
    return split_by(members, statements, assigner.encoder)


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
