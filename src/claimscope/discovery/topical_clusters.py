"""Plain clustering: each cluster is taken as a claim, and no stance is read."""

import copy
from dataclasses import replace

import numpy as np

from claimscope.codebook.claims import Claim
from claimscope.codebook.evidence import central_texts
from claimscope.discovery.clustering import cluster, reduce
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.stability import stability
from claimscope.discovery.themes import group_claims
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import Indices, directions, group_means, members_of
from claimscope.errors import ClaimscopeError
from claimscope.matching.assignment_rule import Rule


def most_texts(settings: DiscoverSettings) -> int:
    """How many distinct texts to fit on. The other methods take quadratic time or memory."""
    if settings.method == "kmeans":
        return max(100_000, 5 * (settings.claims or 0))
    return {"dbscan": 20_000, "hdbscan": 8000, "birch": 10_000}.get(str(settings.method), 50_000)


def find_clusters(sample: Sample, settings: DiscoverSettings) -> tuple[list[Claim], Rule]:
    """Claims, tightest first, each stated by the text nearest its centroid."""
    points = reduce(sample.vectors, settings)
    labels = cluster(points, sample.weights, settings, settings.seed)
    if labels.max() < 0:
        raise ClaimscopeError(
            f"The clustering took all {len(sample):,} distinct posts for noise. Try a smaller "
            "--min-size, a larger --radius or another --method."
        )
    groups = members_of(labels)
    means = group_means(sample.vectors, labels, sample.weights)
    centroids = directions(means)
    themes = group_claims(centroids, np.bincount(labels + 1, sample.weights)[1:])

    def recluster(rows: Indices, seed: int) -> Indices:
        counted = settings.method in ("kmeans", "birch")
        method = copy.deepcopy(settings.method)  # A user's own object keeps its first fit.
        same = replace(settings, method=method, claims=len(groups) if counted else None)
        try:
            return cluster(points[rows], sample.weights[rows], same, seed)
        except ValueError:  # A user's clusterer may want more texts than a resample has.
            return np.full(len(rows), -1)

    scores = stability(labels, recluster, settings.seed)
    # The length of the members' mean is their mean cosine to the centroid.
    order = np.argsort(-np.linalg.norm(means, axis=1), kind="stable")
    claims = []
    for label in order:
        rows = groups[label]
        examples = central_texts(sample, rows, centroids[label])
        statement = examples[0]
        claims.append(
            Claim(
                statement,
                region=int(label),
                found_statement=statement,
                quoted=statement,
                centroid=centroids[label],
                examples=examples,
                theme_id=int(themes[label]) + 1,
                stability=float(scores[label]),
            )
        )
    if settings.method == "kmeans" and settings.reduce == "none":
        return claims, Rule(keep_all=settings.keep_all)
    return claims, Rule(keep_all=settings.keep_all, landmarks=sample.vectors, regions=labels)
