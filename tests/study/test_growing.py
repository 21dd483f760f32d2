"""Adding to a study month by month, and replacing its texts. The texts are invented."""

from itertools import pairwise

import polars as pl
import pytest

import claimscope
from claimscope import ClaimscopeError, read
from claimscope.matching import passages
from tests.planted import SUBJECTS, WordEncoder, planted_posts

ROWS = planted_posts(9).with_columns(
    pl.col("text") + " &amp;amp; more",
    date=pl.date(2020, 1 + pl.int_range(pl.len()) % 3, 5),
    outlet=pl.lit("Echo"),
    likes=pl.int_range(pl.len()),
)
MONTH = pl.col("date").dt.month()
PLAIN = {"method": "kmeans", "claims": 4, "encoder": WordEncoder(), "stance": False}


@pytest.fixture
def download(tmp_path):
    def write(*months, without=()):
        path = tmp_path / f"{months}.csv"
        ROWS.filter(MONTH.is_in(months)).drop(without).write_csv(path)
        return path

    return write


@pytest.mark.parametrize("without", [(), "id"])
@pytest.mark.parametrize("options", [{}, {"since": "2020-02", "where": "outlet=Echo"}])
def test_adding_equals_reading_all_at_once_and_needs_no_old_file(
    tmp_path, download, without, options
):
    files = [download(*months, without=without) for months in [(1, 2), (2, 3), (1, 2, 3)]]
    whole = read(files, **options)
    sides = {f"{side}_{key}": value for side in ("posts", "news") for key, value in options.items()}
    study = claimscope.run(files[0], files[0], tmp_path / "s", **PLAIN, **sides, figures="none")
    for done, file in pairwise(files):
        done.unlink()
        study = claimscope.run(file, file, study, add=True)
    assert whole.account["rows_used"] == (24 if options else 36)
    assert study.posts.equals(whole.table) and study.articles.equals(whole.table)
    assert study.manifest["news"] == study.manifest["discover"]["posts"] == whole.account


def test_earlier_verdicts_and_codes_stand(tmp_path, download, word_stance):
    options = {"codebook": list(SUBJECTS.values()), "encoder": WordEncoder(), "speakers": False}
    study = claimscope.trace(tmp_path / "s", download(1, 2), **options)
    before = study.matches
    (sheet,) = claimscope.sample(study, 20, tmp_path / "sheet.csv")
    claimscope.validate(study, pl.read_csv(sheet).with_columns(code=pl.lit("agree")), coder="Ann")
    after = claimscope.trace(study, download(2, 3), add=True).matches
    assert after.filter(pl.col("row") < 24).equals(before)
    assert after.filter(stance="agree").height == 36
    assert claimscope.validate(study)["matches"]["used"] == 20


def test_only_new_and_changed_articles_are_split(tmp_path, download, monkeypatch):
    options = {"codebook": [SUBJECTS["bees"]], "encoder": WordEncoder(), "stance": False}
    study = claimscope.trace(tmp_path / "s", download(1, 2), **options)
    windows, split = passages.windows, []
    monkeypatch.setattr(passages, "_BATCH_ARTICLES", 7)
    monkeypatch.setattr(passages, "windows", lambda t, size: split.extend(t) or windows(t, size))
    claimscope.trace(study, download(3), add=True)
    assert len(split) == 12
    longer = pl.when(id="coal0").then(pl.lit("One. Two. Three.")).otherwise("text")
    changed = ROWS.sort("date", maintain_order=True).select("id", "date", text=longer)
    claimscope.trace(study, changed, since="2020-02", replace=True)
    claimscope.trace(study, reset="since")
    afresh = claimscope.trace(tmp_path / "afresh", changed, **options)
    assert pl.read_parquet(study.file("passages.parquet")).equals(
        pl.read_parquet(afresh.file("passages.parquet"))
    )


def test_the_new_month_alone_is_refused_until_the_user_chooses(tmp_path, download):
    old, new = download(1, 2, without="id"), download(3, without="id")
    study = claimscope.run(old, old, tmp_path / "s", **PLAIN, figures="none")
    before = (study.path / "study.json").read_bytes()
    for step in (
        lambda: claimscope.discover(new, study),
        lambda: claimscope.trace(study, new),
        lambda: claimscope.run([old, new], new, study),
    ):
        with pytest.raises(ClaimscopeError, match=r"24 of the study's 24 .*add=True.*replace=True"):
            step()
    with pytest.raises(ClaimscopeError, match="not both"):
        claimscope.trace(study, new, add=True, replace=True)
    assert (study.path / "study.json").read_bytes() == before
    assert len(claimscope.trace(study, [old, new]).articles) == 36
    assert len(claimscope.trace(study, new, replace=True).articles) == 12


def test_a_file_is_added_once_and_filters_reach_the_rows_already_there(tmp_path, download):
    options = {"codebook": [SUBJECTS["bees"]], "encoder": WordEncoder(), "stance": False}
    study = claimscope.trace(tmp_path / "s", download(1), until="2020-01", **options)
    for _ in range(2):
        articles = claimscope.trace(study, [download(1), download(2)], add=True).articles
        assert (len(articles), articles["set_aside"].count()) == (24, 12)
    assert claimscope.trace(study, reset="until").manifest["news"]["rows_used"] == 24
    assert claimscope.trace(study, where="likes<6").manifest["news"]["rows_used"] == 4
    with pytest.raises(ClaimscopeError, match="Name the file"):
        claimscope.trace(study, timezone="Asia/Tokyo")


def test_a_month_may_come_in_another_shape(tmp_path):
    first = pl.DataFrame(
        {"text": ["Bees die", "", "Bees fly"], "date": ["2020-01-01", "2020-01-02", "soon"], "n": 1}
    )
    options = {"codebook": ["Bees die"], "encoder": WordEncoder(), "stance": False}
    study = claimscope.trace(tmp_path, first, **options)
    second = pl.DataFrame({"body": ["Bees hum"], "title": ["Hum"], "n": ["007"]})
    articles = claimscope.trace(study, second, add=True).articles
    assert articles.select("id", "n", "headline", "unreadable_date", "set_aside").rows() == [
        ("1", "1", None, None, None),
        ("2", "1", None, None, "empty text"),
        ("3", "1", None, "soon", None),
        ("4", "007", "Hum", None, None),
    ]


def test_running_the_first_command_again_drops_no_added_month(tmp_path, download):
    old, new = download(1, 2), download(3)
    study = claimscope.run(old, old, tmp_path / "s", **PLAIN, figures="none")
    claimscope.run(new, new, study, add=True)
    for step in (lambda: claimscope.discover(old, study), lambda: claimscope.trace(study, old)):
        with pytest.raises(ClaimscopeError, match=r"12 of the .* added .*add=True.*replace=True"):
            step()
    assert len(claimscope.trace(study, download(1, 2, 3)).articles) == 36
    assert len(claimscope.discover(old, study, replace=True).posts) == 24


def test_a_search_never_replaces_articles_that_await_a_new_trace(tmp_path, download):
    options = PLAIN | {"encoder": "tfidf", "figures": "none"}
    study = claimscope.run(download(1), download(1), tmp_path / "s", **options)
    assert "trace" not in claimscope.discover(download(2), study, add=True).manifest
    with pytest.raises(ClaimscopeError, match="already has traced articles"):
        claimscope.search(study, "Coal?", news=download(3))


@pytest.mark.parametrize(("first", "second"), [((), ()), ("id", "id"), ("id", ())])
def test_filtering_again_counts_a_repeat_whose_first_row_fails(tmp_path, first, second):
    files = [tmp_path / "early.csv", tmp_path / "late.csv"]
    ROWS.head(24).drop(first).with_columns(likes=1).write_csv(files[0])
    ROWS.drop(second).with_columns(likes=20).write_csv(files[1])
    options = {"codebook": [SUBJECTS["bees"]], "encoder": WordEncoder(), "stance": False}
    study = claimscope.trace(tmp_path / "s", files, **options)
    for where in ("likes>=1", "likes>=10"):
        assert claimscope.trace(study, where=where).articles.equals(read(files, where=where).table)


def test_earlier_rows_settle_the_order_of_an_added_date(tmp_path):
    first, second = (
        pl.DataFrame({"text": "Bees die", "date": [day]}) for day in ("25/04/2020", "02/05/2020")
    )
    options = {"codebook": ["Bees die"], "encoder": WordEncoder(), "stance": False}
    study = claimscope.trace(tmp_path, first, **options)
    assert claimscope.trace(study, second, add=True).articles["date"].dt.month().to_list() == [4, 5]


@pytest.mark.parametrize("kept", ["cp1250", "utf-16"])
def test_a_kept_encoding_yields_to_utf_8(tmp_path, kept):
    options = {"codebook": ["Bees die"], "encoder": WordEncoder(), "stance": False}
    for month, encoding in enumerate([kept, "utf-8", kept], 1):
        file = tmp_path / f"{month}.csv"
        file.write_text(f"text,date\nBees die in Łódź,2020-0{month}-01\n", encoding)
        first = options | {"encoding": kept} if month == 1 else {"add": True}
        study = claimscope.trace(tmp_path / "s", file, **first)
    assert study.articles["text"].to_list() == ["Bees die in Łódź"] * 3
