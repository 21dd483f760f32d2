"""Plain clustering: each cluster is taken as a claim, and no stance is read.

Its two stages, reduction and clustering, can be swapped for scikit-learn's or a user's.
"""

import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from claimscope.codebook.claims import Claim
from claimscope.codebook.evidence import central_texts
from claimscope.discovery.kmeans import kmeans
from claimscope.discovery.options import DiscoverSettings
from claimscope.discovery.stability import stability
from claimscope.discovery.themes import group_claims
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.sample import Sample
from claimscope.encoders.similarity import (
    Indices,
    Numbers,
    directions,
    group_means,
    members_of,
    renumber,
)
from claimscope.errors import ClaimscopeError, import_extra, option
from claimscope.matching.assignment_rule import Rule

_FEWEST_FOR_UMAP = 8
_MOST_FOR_TREES = 20  # Dimensions.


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
            f"{option('min_size')}, a larger {option('radius')} or another {option('method')}."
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


def reduce(vectors: Vectors, settings: DiscoverSettings) -> Vectors:
    """The vectors in the space where they are clustered."""
    if settings.reduce == "none" or len(vectors) < 3:
        return vectors
    reducer = settings.reduce
    if isinstance(reducer, str):
        reducer = _reducer(settings, *vectors.shape)
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "n_jobs value")  # UMAP's note on being given a seed.
        reduced = np.asarray(reducer.fit_transform(vectors), dtype=np.float32)
    if reduced.ndim != 2 or len(reduced) != len(vectors) or not np.isfinite(reduced).all():
        raise ClaimscopeError(
            f"The reducer must give a row of numbers for each of {len(vectors):,} texts; it gave "
            f"an array of shape {reduced.shape}, or one with missing values."
        )
    return reduced


def cluster(points: Vectors, weights: Numbers, settings: DiscoverSettings, seed: int) -> Indices:
    """A label from 0 for each point, or -1 for noise."""
    count = min(settings.claims or max(1, round((len(points) / 2) ** 0.5)), len(points))
    if len(points) == 1:
        return np.zeros(1, np.intp)
    if settings.method == "kmeans" and settings.reduce == "none":
        return kmeans(points, weights, count, seed)
    model = settings.method
    if isinstance(model, str):
        model = _clusterer(settings, points, count, seed)
    repeats = {"sample_weight": weights} if settings.method in ("kmeans", "dbscan") else {}
    with threadpool_limits(1):
        if hasattr(model, "fit_predict"):
            labels = np.asarray(model.fit_predict(points, **repeats))
        else:
            model.fit(points)
            labels = np.asarray(
                model.labels_ if hasattr(model, "labels_") else model.predict(points)
            )
    if labels.shape != (len(points),) or labels.dtype.kind not in "iu":
        raise ClaimscopeError(
            f"The clusterer must give one whole number for each of {len(points):,} texts, with "
            f"-1 for noise; it gave {labels.dtype} values of shape {labels.shape}."
        )
    return renumber(labels.astype(np.intp))


def _reducer(settings: DiscoverSettings, rows: int, width: int) -> Any:
    if settings.reduce == "umap":
        umap = import_extra("umap", "umap", option("reduce", "umap"))
        if rows < _FEWEST_FOR_UMAP:
            raise ClaimscopeError(
                f"UMAP needs {_FEWEST_FOR_UMAP} distinct posts and there are {rows}. "
                f"Use {option('reduce', 'none')}."
            )
        return umap.UMAP(
            n_components=min(settings.dimensions or 5, rows - 2),
            n_neighbors=min(15, rows - 1),
            min_dist=0.0,
            metric="cosine",
            random_state=settings.seed,
        )
    from sklearn.decomposition import PCA, TruncatedSVD

    reducer = PCA if settings.reduce == "pca" else TruncatedSVD
    return reducer(min(settings.dimensions or 50, rows - 1, width), random_state=settings.seed)


def _clusterer(settings: DiscoverSettings, points: Vectors, count: int, seed: int) -> Any:
    from sklearn.cluster import DBSCAN, HDBSCAN, Birch, KMeans

    least = min(settings.min_size or (10 if len(points) >= 1000 else 3), len(points))
    if settings.method == "kmeans":
        return KMeans(count, random_state=seed)
    if settings.method == "hdbscan":
        search = "brute" if points.shape[1] > _MOST_FOR_TREES else "auto"
        return HDBSCAN(min_cluster_size=max(least, 2), algorithm=search, copy=True)
    radius = settings.radius or _usual_radius(points, least)
    if settings.method == "dbscan":
        return DBSCAN(eps=radius, min_samples=least)
    # BIRCH's last step needs at least as many subclusters as claims.
    while not settings.radius and radius > 1e-3:
        radius *= 0.65
        if len(Birch(threshold=radius, n_clusters=None).fit(points).subcluster_centers_) >= count:
            break
    return Birch(threshold=radius, n_clusters=count)


def _usual_radius(points: Vectors, neighbours: int) -> float:
    """The distance within which the densest 15% of the points have enough neighbours."""
    from sklearn.neighbors import NearestNeighbors

    probes = points[:: max(1, len(points) // 1000)]
    distances, _ = NearestNeighbors(n_neighbors=neighbours).fit(points).kneighbors(probes)
    return max(float(np.quantile(distances[:, -1], 0.15)), 1e-3)
