"""The stages that can be swapped for scikit-learn's or a user's: reduction and clustering."""

import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from claimscope.discovery.kmeans import kmeans
from claimscope.discovery.options import DiscoverSettings
from claimscope.encoders.protocol import Vectors
from claimscope.encoders.similarity import Indices, Numbers, renumber
from claimscope.errors import ClaimscopeError, import_extra

_FEWEST_FOR_UMAP = 8
_MOST_FOR_TREES = 20  # Dimensions.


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
        umap = import_extra("umap", "umap", "--reduce umap")
        if rows < _FEWEST_FOR_UMAP:
            raise ClaimscopeError(
                f"UMAP needs {_FEWEST_FOR_UMAP} distinct posts and there are {rows}. "
                "Use --reduce none."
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
