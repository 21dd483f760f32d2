import json
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.random_projection import GaussianRandomProjection
from threadpoolctl import threadpool_limits

import claimscope
from claimscope import ClaimscopeError
from claimscope.transformer.tensors import unit_rows
from tests.planted import WordEncoder, planted_posts

POSTS = planted_posts()


def discover(posts, path, **options):
    return claimscope.discover(
        posts, path, **{"method": "kmeans", "encoder": WordEncoder()} | options
    )


def recovery(study):
    return adjusted_rand_score(POSTS["subject"], study.assignments["claim_id"].fill_null(0))


def test_kmeans_evidence_is_as_defined(tmp_path):
    posts = pl.concat([POSTS, POSTS.head(1), POSTS.head(1)]).drop("id")
    study = discover(posts, tmp_path, claims=4)
    vectors = unit_rows(WordEncoder().encode(posts["text"].to_list()))
    assert study.claims["density"].is_sorted(descending=True)
    for claim in study.claims.iter_rows(named=True):
        rows = (study.assignments["claim_id"] == claim["claim_id"]).to_numpy()
        cosines = vectors[rows] @ unit_rows(vectors[rows].mean(axis=0, keepdims=True))[0]
        assert claim["size"] == rows.sum()
        assert claim["density"] == pytest.approx(cosines.mean(), abs=2e-3)
        assert study.assignments["similarity"].to_numpy()[rows] == pytest.approx(cosines, abs=2e-3)
        assert (
            claim["statement"]
            == claim["example_1"]
            == posts.filter(rows)["text"][int(cosines.argmax())]
        )
        assert posts.filter(rows)["subject"][0] in claim["keywords"].split(", ")[:4]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "hdbscan"},
        {"method": "dbscan", "radius": 0.9},
        {"method": "birch", "claims": 4},
        {"method": "K-Means", "claims": 4, "reduce": "PCA", "dimensions": 5},
        {"claims": 4, "reduce": "svd", "weighting": "bm25", "refine": "mmr"},
        {
            "method": AgglomerativeClustering(4),
            "reduce": GaussianRandomProjection(64, random_state=0),
        },
        {"method": GaussianMixture(4, covariance_type="spherical", n_init=3, random_state=0)},
        pytest.param({"claims": 4, "reduce": "umap"}, marks=pytest.mark.external),
    ],
)
def test_each_stage_can_be_swapped(tmp_path, options):
    study = discover(POSTS, tmp_path, **options)
    assert recovery(study) == 1
    assert claimscope.assign(tmp_path, POSTS)["claim_id"].equals(study.assignments["claim_id"])


def test_a_users_own_labels_are_kept_noise_and_all(tmp_path):
    class EveryThird:
        def fit_predict(self, points):
            return np.arange(len(points)) % 3 - 1

    study = discover(POSTS.sort("text"), tmp_path, method=EveryThird())
    assert adjusted_rand_score(np.arange(48) % 3, study.assignments["claim_id"].fill_null(0)) == 1
    assert study.manifest["discover"]["no_claim"] == {"noise to the clustering": 16}
    assert study.assignments["nearest_claim_id"].null_count() == 0


def test_order_and_threads_do_not_matter(tmp_path):
    first = discover(POSTS, tmp_path / "a", claims=7)
    with threadpool_limits(1):
        second = discover(POSTS.sample(fraction=1, shuffle=True, seed=1), tmp_path / "b", claims=7)
    assert first.file("claims.csv").read_bytes() == second.file("claims.csv").read_bytes()
    assert_frame_equal(first.assignments, second.assignments, check_row_order=False)


def test_texts_without_words_keep_their_rows(tmp_path):
    texts = ["", "end coal now", "https://example.org/a", "🌍🌍", "save the bees"]
    assignments = discover(texts, tmp_path).assignments
    assert assignments["id"].to_list() == ["1", "2", "3", "4", "5"]
    assert assignments["claim_id"].is_null().to_list() == [True, False, True, True, False]
    assert assignments["reason"].is_null().equals(assignments["claim_id"].is_not_null())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claims": 49}, "49 claims were asked for, but there are only 48 distinct"),
        ({"claims": 0}, "`claims` must be a whole number from 1"),
        ({"method": "kmean"}, "Choose from claims, kmeans"),
        ({"method": "dbscan", "claims": 3}, "chooses its own number"),
        ({"method": "dbscan", "radius": 0.001}, "all 48 distinct posts for noise"),
        ({"clams": 3}, "Did you mean 'claims'"),
    ],
)
def test_bad_options_leave_the_study_alone(tmp_path, options, message):
    before = discover(POSTS, tmp_path, claims=4).file("study.json").read_text()
    with pytest.raises(ClaimscopeError, match=message):
        discover(POSTS, tmp_path, **options)
    assert json.loads(before) == json.loads((tmp_path / "study.json").read_text())


def test_levels_nest(tmp_path):
    study = discover(POSTS, tmp_path, claims=8)
    levels = claimscope.claim_levels(tmp_path)
    assert levels["claim_id"].equals(study.assignments["claim_id"])
    names = ["area_id", "theme_id", "claim_id", "variant_id"]
    for coarse, fine in pairwise(names):
        assert (
            levels.n_unique([coarse, fine]) == levels[fine].n_unique() > levels[coarse].n_unique()
        )
    assert adjusted_rand_score(POSTS["subject"], levels["theme_id"]) == 1
