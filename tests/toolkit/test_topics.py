import json
from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from polars.testing import assert_frame_equal
from scipy import stats
from typer.testing import CliRunner

from claimscope import ClaimscopeError, count, fit_topics, load_topics
from claimscope.cli.main import app

SUBJECTS = {
    "rivers": ["river", "sewage", "flood", "water", "spill"],
    "energy": ["wind", "solar", "grid", "power", "bills"],
}
METHODS = ["gibbs", "variational", "lsa"]


@pytest.fixture(scope="module")
def posts():
    """Invented: one group posts on rivers in January, the other on energy in March."""
    random, rows = np.random.default_rng(0), []
    for group, month, size in (("rivers", 1, 31), ("energy", 3, 12)):
        for day in range(1, size + 1):
            text = " ".join(random.choice(SUBJECTS[group], random.integers(4, 12)))
            rows.append((text, group, date(2024, month, day)))
    hostile = "=1+1 </script><img src=x> " + "river sewage " * 9
    extras = [("", "rivers", None), ("the", None, None), (hostile, "<i>rivers", None)]
    rows += [*extras, ("wind", None, None), ("wind", None, None)]
    return pl.DataFrame(rows, ["text", "group", "date"], orient="row")


@pytest.fixture(scope="module")
def model(posts):
    return fit_topics(posts, 2, iterations=50, min_docs=2, period="month")


def test_topics_are_the_subjects_largest_first(model):
    found = [set(words.split(", ")) for words in model.topics["words"]]
    assert found == [set(words) for words in SUBJECTS.values()]
    assert_allclose(model.topic_terms.sum(axis=1), 1, rtol=1e-5)


def test_every_row_has_shares_and_equal_texts_have_equal_ones(model, posts):
    shares = model.document_topics
    assert model.documents["id"].to_list() == [str(row + 1) for row in range(len(posts))]
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-6)
    assert_array_equal(shares[-1], shares[-2])
    assert model.documents[-5:-2]["main_topic"].to_list() == [None, None, 1]
    assert model.documents["reason"].drop_nulls().len() == 2


def test_shares_by_group_and_period(model):
    own = model.documents.filter(group="energy")["topic_2"].to_numpy().astype(float)
    cell = model.shares.filter(group="energy", period="(all)", topic=2)
    limits = stats.t.interval(0.95, len(own) - 1, own.mean(), stats.sem(own))
    assert_allclose(cell["share", "share_low", "share_high"].row(0), (own.mean(), *limits), 1e-5)
    months = model.shares.filter(group="(all)", topic=1).drop_nulls("period_start")
    assert months["period", "documents", "partial"].rows() == [
        ("2024-01", 31, False),
        ("2024-02", 0, False),
        ("2024-03", 12, True),
    ]
    assert months["share"][1] is None and months["share"][0] > 0.9 > 0.1 > months["share"][2]


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_gives_the_same_answers(posts, method, tmp_path):
    (tmp_path / "stop.txt").write_text("spill")
    options = {"method": method, "stem": "porter", "stop_words": tmp_path / "stop.txt"}
    fitted = fit_topics(posts, 2, tmp_path / "model", **options)
    (tmp_path / "stop.txt").unlink()
    loaded = load_topics(tmp_path / "model")
    assert_array_equal(loaded.infer(posts[::-1]).document_topics[::-1], fitted.document_topics)
    for name in ("topics", "words", "documents", "shares", "trace"):
        if getattr(fitted, name) is not None:
            assert_frame_equal(getattr(loaded, name), getattr(fitted, name), check_dtypes=False)
    assert loaded.infer(["zebra"]).documents["main_topic"].to_list() == [None]
    assert str(tmp_path) not in (tmp_path / "model/topics.json").read_text()


def test_an_own_tokenizer_must_be_given_again(posts, tmp_path):
    fitted = fit_topics(posts, 2, tmp_path, iterations=5, tokenizer=str.split)
    with pytest.raises(ClaimscopeError, match="tokenizer"):
        load_topics(tmp_path)
    again = load_topics(tmp_path, str.split).infer(posts)
    assert_array_equal(again.document_topics, fitted.document_topics)


def test_text_stays_text(model, tmp_path):
    page = model.save(tmp_path).read_text(encoding="utf-8")
    assert "&lt;img src=x&gt;" in page and "&lt;i&gt;rivers" in page
    assert "<img" not in page and "<i>" not in page
    assert "'=1+1" in (tmp_path / "topics.csv").read_text(encoding="utf-8")


def test_counts_in_any_form_give_the_same_model(posts, tmp_path):
    counted = count(posts, tmp_path / "counts.mtx")
    sources = (counted, counted.matrix, counted.matrix.toarray(), [tmp_path / "counts.mtx"])
    first, *others = (fit_topics(source, 2, iterations=5).topic_terms for source in sources)
    assert all(np.array_equal(first, other) for other in others)
    with pytest.raises(ClaimscopeError, match="whole numbers"):
        fit_topics(counted.weight().matrix, 2)


def test_vector_priors_keep_their_order(posts):
    fitted = fit_topics(posts, 2, alpha="0.1,0.2", beta={"wind": 50}, iterations=20)
    assert fitted.topics["alpha"].to_list() == [0.1, 0.2]
    assert fitted.model.beta[fitted.terms.index("wind")] == 50


@pytest.mark.parametrize("method", METHODS)
def test_one_word_is_a_corpus(method, tmp_path):
    fitted = fit_topics(["peat"], 1 if method == "lsa" else 3, tmp_path, method=method)
    assert fitted.document_topics.sum() == pytest.approx(1)


def test_the_commands(posts, tmp_path):
    posts.write_csv(source := tmp_path / "posts.csv")

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output

    out = tmp_path / "topics"
    assert "sewage" in run("topics", source, "-k", "1,2", "--iterations", 20, "-o", out)
    assert load_topics(out).comparison.filter("chosen")["topics"].item() == 2
    run("topics", source, "-k", 2, "--alpha", 0.5, "--beta", 0.1, "--held-out", 0.2, "-o", out)
    assert 4 < json.loads((out / "topics.json").read_text())["perplexity"] < 8
    assert not (out / "comparison.csv").exists()
    run("topics", source, "--model", out, "-o", tmp_path / "again")
    assert_frame_equal(load_topics(tmp_path / "again").documents, load_topics(out).documents)
    with pytest.raises(ClaimscopeError, match="--stem"):
        run("topics", source, "--model", out, "--stem", "porter", "-o", tmp_path / "again")
    assert "tokens" in run("tokens", source, "--stem", "porter", "-o", tmp_path / "tokens.csv")
    assert "4 documents" in run("count", source, "--by", "group", "-o", tmp_path / "c.npz")
    assert pl.read_csv(tmp_path / "c.documents.csv")["texts"].sum() == len(posts)


def test_other_files_are_never_replaced(model, tmp_path):
    (tmp_path / "words.csv").write_text("mine")
    with pytest.raises(ClaimscopeError, match="another folder"):
        model.save(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_damaged_model_is_named(model, tmp_path):
    file = model.save(tmp_path).with_name("model.safetensors")
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(ClaimscopeError, match="damaged"):
        load_topics(tmp_path)


@pytest.mark.parametrize(
    ("k", "options", "message"),
    [
        (0, {}, "from 1 to 5,000"),
        ("many", {}, "number of topics"),
        (2, {"alpha": [1, 2, 3]}, "3 values"),
        (2, {"beta": 0}, "between"),
        (2, {"alpha": "nan"}, "between"),
        (2, {"alpha": "auto"}, "must be a number"),
        (2, {"iterations": 0}, "1 or more"),
        (2, {"method": "nmf"}, "gibbs"),
        (40, {"method": "lsa"}, "only 1. dimensions, not 40"),
    ],
)
def test_bad_options_name_the_choices(posts, k, options, message):
    with pytest.raises(ClaimscopeError, match=message):
        fit_topics(posts, k, **options)
