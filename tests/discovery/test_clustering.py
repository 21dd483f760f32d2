import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from claimscope.discovery.kmeans import kmeans
from claimscope.discovery.stability import stability
from claimscope.discovery.themes import group_claims, subjects
from claimscope.encoders.linkage import average_linkage, smooth
from claimscope.encoders.sample import draw
from claimscope.encoders.similarity import directions, group_means, members_of


def blobs(seed, count=6, each=30, spread=0.7):
    random = np.random.default_rng(seed)
    truth = np.repeat(np.arange(count), each)
    centres = random.normal(size=(count, 48))
    return directions(centres[truth] + spread * random.normal(size=(len(truth), 48))), truth


@pytest.mark.parametrize("seed", range(5))
def test_snapped_products_are_exact_in_any_order(seed):
    vectors, _ = blobs(seed)
    exact = vectors.astype(np.float64) @ vectors.T.astype(np.float64)
    assert np.array_equal(vectors @ vectors.T, exact)
    assert np.array_equal(vectors[:, ::-1] @ vectors[7, ::-1], exact[7])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cut", [0.05, 0.3, 0.5])
def test_average_linkage_matches_scipy(seed, cut):
    vectors, _ = blobs(seed, spread=1.0)
    expected = fcluster(linkage(vectors, "average", "cosine"), 1 - cut, "distance")
    assert adjusted_rand_score(expected, average_linkage(vectors, cut)) > 0.97


def test_linkage_ends_on_ties_and_on_one_vector():
    assert average_linkage(np.tile(np.eye(2, dtype="f4"), (9, 1)), 0.5).tolist() == [0, 1] * 9
    assert average_linkage(np.ones((1, 1), "f4"), 0.5).tolist() == [0]


def test_smoothing_leaves_a_lone_text_alone():
    vectors = directions(np.array([[1, 0.2, 0], [1, -0.2, 0], [0, 0, 1]]))
    assert smooth(vectors, 3, reach=0.3).tolist() == [[1, 0, 0], [1, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_is_as_tight_as_scikit_learn(seed):
    vectors, _ = blobs(seed, count=10, spread=1.5)
    weights = np.random.default_rng(seed).integers(1, 4, len(vectors)).astype(float)

    def cohesion(labels):
        return np.linalg.norm(group_means(vectors, labels, weights), axis=1)[labels] @ weights

    theirs = KMeans(10, random_state=seed).fit_predict(vectors, sample_weight=weights)
    assert cohesion(kmeans(vectors, weights, 10, seed)) > 0.96 * cohesion(theirs)


def test_kmeans_fills_every_cluster():
    vectors, _ = blobs(0, count=2, each=4)
    assert sorted(kmeans(vectors, np.ones(8), 8, 0)) == list(range(8))


def test_stability_tells_real_clusters_from_arbitrary_ones():
    def scores(vectors):
        def run(rows, seed):
            return kmeans(vectors[rows], np.ones(len(rows)), 6, seed)

        return stability(run(np.arange(len(vectors)), 0), run, 0)

    assert scores(blobs(0)[0]).mean() > 0.9
    assert scores(blobs(0, count=1, each=180)[0]).mean() < 0.45


@pytest.mark.parametrize("count", [3, 8, 20])
def test_subjects_need_no_count(count):
    vectors, truth = blobs(1, count=count, each=15)
    assert adjusted_rand_score(truth, subjects(vectors)) == 1


def test_themes_are_fewer_than_claims_and_numbered_by_size():
    vectors, truth = blobs(2, count=3, each=2, spread=0.2)
    themes = group_claims(vectors, np.array([1, 1, 9, 9, 5, 5]))
    assert themes.tolist() == np.array([2, 0, 1])[truth].tolist()


def test_a_much_repeated_text_is_always_drawn():
    weights = np.ones(5000)
    weights[1234] = 100_000
    assert all(1234 in draw(weights, 10, seed) for seed in range(20))


def test_members_leave_out_noise():
    assert [rows.tolist() for rows in members_of(np.array([1, -1, 1, 3]))] == [[], [0, 2], [], [3]]
