import math
import subprocess
from collections import Counter

import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from claimscope import ClaimscopeError, count, read, tokens, write_table
from claimscope.corpus.tables import read_table
from claimscope.nlp.terms.matrix_files import read_matrix
from claimscope.nlp.text import batches

TEXTS = ["coal coal wind power", "wind power", "solar power jobs", "!!"]


@pytest.fixture(scope="module")
def random_texts():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdé"), 3)) for _ in range(80)]
    return [" ".join(random.choice(words, random.integers(0, 30))) for _ in range(200)]


@pytest.mark.parametrize("sizes", [(1, 1), (1, 3), (2, 2)])
def test_counts_match_scikit_learn_across_batches(random_texts, sizes, monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 2_000)
    peer = CountVectorizer(ngram_range=sizes)
    expected, found = peer.fit_transform(random_texts), count(random_texts, ngrams=sizes)
    assert found.terms == peer.get_feature_names_out().tolist()
    assert_array_equal(found.matrix.toarray(), expected.toarray())


def test_counts_agree_with_the_token_table(monkeypatch):
    monkeypatch.setattr(batches, "_BATCH_BYTES", 30)
    texts = ["Dr. Ng’s\tcafé,\r\nthe cafe\u0301 #Now🌍", "", "It's 5:30... the END;the end"] * 2
    options = {"ngrams": 2, "stem": "english", "stop_words": "english", "punctuation": False}
    cells = count(texts, **options).to_frame()
    listed = Counter(tokens(texts, **options)["id", "term"].iter_rows())
    assert {(id_, term): n for _, id_, term, n in cells.iter_rows()} == listed


def test_links_escapes_and_retweet_prefixes_are_not_counted():
    assert count(["RT @ann: oil&amp;gas\\nnow https://t.co/x"]).terms == ["gas", "now", "oil"]


def test_a_word_that_porter_would_empty_stays():
    assert count(["s ponies"], stem="porter").terms == ["poni", "s"]


def test_smooth_tfidf_matches_scikit_learn(random_texts):
    expected = TfidfVectorizer().fit_transform(random_texts).toarray()
    assert_allclose(count(random_texts, weight="smooth").matrix.toarray(), expected)


def test_tfidf_and_bm25_by_hand():
    assert count(TEXTS, weight="tfidf").matrix[0, 0] == pytest.approx(2 / 4 * math.log(4 / 1))
    rarity, damping = math.log(1 + 3.5 / 1.5), 1.5 * (1 - 0.5 + 0.5 * 4 / (9 / 4))
    bm25 = count(TEXTS, weight="bm25", k1=1.5, b=0.5).matrix[0, 0]
    assert bm25 == pytest.approx(rarity * 2 * 2.5 / (2 + damping))


@pytest.mark.parametrize("scheme", ["binary", "share", "tfidf", "smooth", "bm25"])
@pytest.mark.parametrize("texts", [["oil", "oil gas", "oil oil"], ["oil", "", "?"]])
def test_no_weight_is_negative_or_nan(scheme, texts):
    weighted = count(texts, weight=scheme)
    assert weighted.matrix.shape[0] == 3
    assert (weighted.matrix.toarray() >= 0).all() and (weighted.similarity() >= 0).all()


@pytest.mark.parametrize(
    ("limits", "terms"),
    [
        ({"min_count": 2}, ["coal", "power", "wind"]),
        ({"min_docs": 2}, ["power", "wind"]),
        ({"max_share": 0.5}, ["coal", "jobs", "solar", "wind"]),
        ({"max_terms": 2}, ["coal", "power"]),
    ],
)
def test_trimming(limits, terms):
    assert count(TEXTS, **limits).terms == terms


def test_groups_are_added_up_before_they_are_weighted():
    frame = pl.DataFrame({"text": TEXTS, "Party": ["b", "a", "b", None]})
    grouped = count(frame, by="party", weight="tfidf")
    assert grouped.documents["id", "texts"].rows() == [("a", 1), ("b", 2), ("(none)", 1)]
    joined = count([TEXTS[1], f"{TEXTS[0]} {TEXTS[2]}", ""], weight="tfidf")
    assert_allclose(grouped.matrix.toarray(), joined.matrix.toarray())
    assert (count(frame).weight().group("Party").matrix != grouped.matrix).nnz == 0
    assert count(frame, group="Party", by="Party").matrix.shape[0] == 3


def test_similarity_between_sets_with_different_terms(random_texts):
    left, right = random_texts[:6], random_texts[6:15]
    together = CountVectorizer().fit_transform(left + right)
    expected = cosine_similarity(together[:6], together[6:])
    assert_allclose(count(left).similarity(count(right)), expected)
    best = count(left).nearest(count(right), 2).filter(id="1")
    assert_allclose(best["similarity"], np.sort(expected[0])[::-1][:2])


def test_other_texts_get_the_same_columns_and_weights(random_texts):
    expected = TfidfVectorizer().fit(random_texts[:9]).transform(random_texts[9:])
    found = count(random_texts[:9], weight="smooth").transform(random_texts[9:])
    assert_allclose(found.matrix.toarray(), expected.toarray())


def test_nearest_leaves_out_the_text_itself(tmp_path):
    count(TEXTS, similarity=tmp_path / "near.parquet", nearest=1)
    found = pl.read_parquet(tmp_path / "near.parquet")
    assert found["id", "other_id"].rows() == [("1", "2"), ("2", "1"), ("3", "2")]


@pytest.mark.parametrize(
    ("name", "load"), [("m.mtx", scipy.io.mmread), ("m.npz", scipy.sparse.load_npz)]
)
def test_scipy_and_claimscope_read_the_exports(tmp_path, name, load):
    counted = count([*TEXTS, "007 #a @b null NA"], tmp_path / name)
    assert_array_equal(load(tmp_path / name).toarray(), counted.matrix.toarray())
    again = read_matrix(tmp_path / name)
    assert again.terms == counted.terms and again.documents["id"].equals(counted.documents["id"])


def test_a_wide_table_has_a_row_for_every_text(tmp_path):
    count(["id oil", ""], tmp_path / "wide.csv", wide=True)
    assert read_table(tmp_path / "wide.csv").rows() == [("1", 1, 1), ("2", 0, 0)]


@pytest.mark.external
def test_r_reads_the_export(tmp_path):
    count(TEXTS, tmp_path / "m.mtx")
    script = (
        'm <- Matrix::readMM("m.mtx"); '
        'colnames(m) <- read.csv("m.terms.csv", fileEncoding = "UTF-8-BOM")$term; '
        'cat(dim(m), m[1, "coal"])'
    )
    assert subprocess.check_output(["Rscript", "-e", script], cwd=tmp_path, text=True) == "4 5 2"


def test_lda_c_files(tmp_path):
    (tmp_path / "c.ldac").write_text("2 0:3 2:1\n0\n1 1:4\n")
    (tmp_path / "c.vocab").write_text("oil\ngas\nwind\nunused\n")
    found = read_matrix(tmp_path / "c.ldac")
    assert found.matrix.toarray().tolist() == [[3, 0, 1, 0], [0, 0, 0, 0], [0, 4, 0, 0]]
    (tmp_path / "c.ldac").write_text("1 9:1\n")
    with pytest.raises(ClaimscopeError, match="Cannot read"):
        read_matrix(tmp_path / "c.ldac")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_docs": 9}, "None of the 5 terms"),
        ({"drop": "words"}, "no terms"),
        ({"max_share": 50}, "at most 1"),
        ({"weight": "idf"}, "bm25"),
        ({"by": "party"}, "party"),
        ({"output": "m.rds"}, ".mtx"),
        ({"against": TEXTS}, "`similarity`"),
    ],
)
def test_bad_options_name_the_choices(options, message):
    with pytest.raises(ClaimscopeError, match=message):
        count(TEXTS, **options)


def test_rows_that_are_set_aside_are_not_counted(tmp_path):
    posts = {
        "text": ["coal", "wind", "coal coal"],
        "Party": list("ABB"),
        "year": [2018, 2019, 2019],
    }
    corpus = read(posts, since="2019")
    write_table(corpus.table, tmp_path / "kept.csv")
    for counted in (
        count(posts, since="2019", by="party"),
        count(corpus, by="party"),
        count(tmp_path / "kept.csv", by="group"),
    ):
        assert counted.documents.select("id", "texts").rows() == [("B", 2)]
        assert counted.matrix.toarray().tolist() == [[2, 1]]
