import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from claimscope import ClaimscopeError
from claimscope.encoders.bag_of_words import BagOfWords
from claimscope.encoders.protocol import Encoder

TEXTS = ["coal coal wind power", "wind power", "solar power jobs", "sewage rivers", "rivers flood"]
KINDS = ["counts", "tfidf", "lsa"]


@pytest.mark.parametrize(
    ("kind", "peer"),
    [("counts", CountVectorizer), ("tfidf", TfidfVectorizer), ("lsa", TfidfVectorizer)],
)
def test_cosines_match_scikit_learn(kind, peer):
    vectors = BagOfWords(kind).fit(TEXTS).encode(TEXTS)
    assert_allclose(vectors @ vectors.T, cosine_similarity(peer().fit_transform(TEXTS)), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_vector_depends_on_neither_company_nor_fitting_order_nor_saving(kind, tmp_path):
    encoder = BagOfWords(kind).fit(TEXTS)
    BagOfWords(kind).fit(TEXTS[::-1] * 2).save(tmp_path / "encoder")
    loaded = BagOfWords.load(tmp_path / "encoder")
    assert isinstance(loaded, Encoder)
    assert loaded.fingerprint == encoder.fingerprint != BagOfWords(kind).fit(TEXTS[1:]).fingerprint
    together = encoder.encode(["new wind farms", "", *TEXTS])
    assert_array_equal(loaded.encode(["new wind farms"])[0], together[0])
    assert together.dtype == np.float32 and not together[1].any()


def test_words_that_the_fit_never_saw_still_lower_a_cosine():
    short, long = BagOfWords("counts").fit(TEXTS).encode(["wind", "wind rattled old windows"])
    assert short @ long == pytest.approx(0.5)


def test_terms_beyond_the_width_move_cosines_little():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.zipf(1.1, 60) % 50_000) for _ in range(200)]
    encoder = BagOfWords("tfidf").fit(texts)
    vectors = encoder.encode(texts)
    errors = vectors @ vectors.T - cosine_similarity(TfidfVectorizer().fit_transform(texts))
    assert len(encoder.terms) > 2 * vectors.shape[1] and errors.std() < 0.025


def test_errors(tmp_path):
    with pytest.raises(ClaimscopeError, match="fitted"):
        BagOfWords("lsa").encode(TEXTS)
    with pytest.raises(ClaimscopeError, match="no words"):
        BagOfWords("lsa").fit(["the", ""])
    (tmp_path / "encoder").write_bytes(b"cut short")
    with pytest.raises(ClaimscopeError, match="damaged"):
        BagOfWords.load(tmp_path / "encoder")
