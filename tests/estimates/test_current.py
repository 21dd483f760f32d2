"""Every derived number is current or absent, and counts the texts that it should."""

import json
import shutil

import polars as pl
import pytest

import claimscope
from claimscope.study.folder import updating
from tests.codebook.spreadsheet import Spreadsheet
from tests.planted import SUBJECTS, WordEncoder, WordStance, planted_posts
from tests.reporting.reading import source, text

COAL, BEES, BUSES, RIVER = SUBJECTS.values()
WHOLE = {"group": "(all)", "period": "(all)"}
GERMAN = "Die Stadt hat am Montag nicht über die neue Brücke entschieden, sagte der Sprecher {}. "
TEXTS = planted_posts(6).select(
    "id",
    text=pl.format("They said that the {}", "text"),
    date=pl.format("2024-0{}-15", pl.int_range(pl.len()) % 8 + 1),
    group=pl.lit("Herald"),
)


@pytest.fixture(scope="module", autouse=True)
def _word_stance():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("claimscope.matching.stance.load_stance_model", lambda _: WordStance())
        yield


def build(path, texts):
    claimscope.discover(texts, path, codebook=[COAL, BEES, BUSES], encoder=WordEncoder())
    return claimscope.trace(path, texts, speakers=False, event="2024-04-01")


@pytest.fixture(scope="module")
def original(tmp_path_factory, _word_stance):
    study = build(tmp_path_factory.mktemp("current") / "study", TEXTS)
    (sheet,) = claimscope.sample(study, 40, study.path.parent / "sheet.csv")
    says = pl.col("passage").str.contains(pl.col("claim"))
    code = pl.when(says).then(pl.lit("agree")).otherwise(pl.lit("neither"))
    claimscope.validate(study, pl.read_csv(sheet).with_columns(code=code))
    claimscope.report(study)
    return study


@pytest.fixture
def study(original, tmp_path):
    return claimscope.Study(shutil.copytree(original.path, tmp_path / "study"))


def claims_in_news(study):
    tables = [study.matches, *map(study.estimates, ["uptake", "thresholds", "lead_lag"])]
    for name in ("trends", "counts", "events", "group_claims"):
        tables.append(study.estimates(name).filter(corpus="news"))
    scores = json.loads(study.file("validation.json").read_text("utf-8"))["matches"]
    return {*scores["claims"], *(claim for table in tables for claim in table["claim_id"])}


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        (lambda book: book.reword(1, RIVER), {2, 3}),
        (lambda book: book.merge(1, 2), {3}),
        (lambda book: book.nest(3, under=2), {1, 3}),
        (lambda book: [book.wordings(n, RIVER) for n in (1, 2, 3)], set()),
    ],
)
def test_an_edited_claim_has_no_news_until_it_is_traced(study, edit, left):
    (study.path / "figures" / "mine.svg").write_text("kept")
    with claimscope.edit_codebook(study) as book:
        edit(book)
    assert claims_in_news(study) == left
    assert study.estimates("groups").filter(corpus="news")["no_claim"].count() == 0
    assert study.estimates("uptake")["ratio"].count() == 0
    assert not study.has("report.html")
    assert [file.name for file in study.file("figures").iterdir()] == ["mine.svg"]
    assert "since the news was traced" in source(claimscope.report(study, figures="none"))
    assert claims_in_news(claimscope.trace(study)) >= left | {study.claims["claim_id"][0]}


@pytest.mark.parametrize(
    ("cells", "left"),
    [
        ({"label": "C4"}, {1, 2, 3}),
        ({"label": "Coal money", "note": "check", "theme": "Energy"}, {1, 2, 3}),
        ({"label": "mines subsidies coal end"}, {3}),
        ({"example_1": "Shut the pits."}, {3}),
    ],
)
def test_a_label_or_example_outdates_the_news_only_if_the_matcher_uses_it(study, cells, left):
    with claimscope.edit_codebook(study) as book:
        book.nest(1, under=2)
    for typed in (cells, dict.fromkeys(cells, "")):
        claimscope.trace(study)
        sheet = Spreadsheet(study)
        sheet[1].update(typed)
        sheet.save()
        with claimscope.edit_codebook(study):
            pass
        assert claims_in_news(study) == left


def test_a_claim_that_is_dropped_and_restored_is_traced_anew(study, original):
    with claimscope.edit_codebook(study) as book:
        book.drop(1)
    assert claims_in_news(study) == {2, 3}
    dropped = study.assignments.filter(reason="its claim was dropped")["id"]
    assert set(dropped) == set(original.assignments.filter(claim_id=1)["id"]) != set()
    with claimscope.edit_codebook(study) as book:
        book.restore(1)
    assert claims_in_news(study) == {2, 3}
    assert claimscope.trace(study).trends.equals(original.trends)


def test_a_claim_that_has_grown_since_it_was_coded_has_no_corrected_share(study):
    with claimscope.edit_codebook(study) as book:
        book.nest(3, under=2)
    rows = claimscope.trace(study).trends.filter(corpus="news", **WHOLE)
    assert rows["corrected_share"].is_null().to_list() == [False, True, False]


def test_the_report_goes_when_only_an_event_changes(study):
    assert claimscope.estimate(study).has("report.html")
    assert not claimscope.estimate(study, event="2024-05-01").has("report.html")


def test_clustered_claims_lose_their_stability_when_reworded_and_keep_their_zeros(tmp_path):
    options = {"method": "kmeans", "claims": 4, "encoder": WordEncoder()}
    study = claimscope.discover(planted_posts(), tmp_path, **options)
    with claimscope.edit_codebook(study) as book:
        book.reword(1, "Other words")
        book.add("Jupiter has moons")
    unmeasured = [True, False, False, False, True]
    assert study.claims["stability"].is_null().to_list() == unmeasured
    assert study.trends.filter(claim_id=5, **WHOLE).select("agree", "share").rows() == [(0, 0)]
    claimscope.discover(planted_posts(), study, **options)
    assert study.claims["stability"].is_null().to_list()[:5] == unmeasured


def test_texts_in_another_language_leave_the_denominators_and_are_counted(original, tmp_path):
    german = TEXTS.with_columns(
        id="de" + pl.col("id"),
        text=pl.format(GERMAN * 6, *["id"] * 6),
        group=pl.lit("Anzeiger"),
    )
    study = build(tmp_path / "study", pl.concat([TEXTS, german]))
    counts = ["corpus", "claim_id", "period", "total", "agree", "share"]
    both, english = (each.trends.filter(group="(all)") for each in (study, original))
    assert both.select(counts).equals(english.select(counts))
    assert both["not_judged"].to_list() == both["total"].to_list()
    foreign = study.trends.filter(group="Anzeiger", period="(all)")
    assert set(foreign.select("total", "not_judged", "share").rows()) == {(0, 24, None)}
    words = text(source(claimscope.report(study, figures="none")))
    assert "24 of 48 articles are in a language" in words and words.count("in no share") == 2
    for corpus in ("posts", "news"):
        (sheet,) = claimscope.sample(study, 50, tmp_path / f"{corpus}.csv", corpus=corpus)
        assert not pl.read_csv(sheet)["passage"].str.contains("Stadt").any()
    assert claimscope.trace(study, TEXTS).trends.filter(corpus="news")["not_judged"].sum() == 0


def with_german(count):
    german = [GERMAN.format(n) for n in range(count)]
    return pl.concat([TEXTS.select("text"), pl.DataFrame({"text": german})])


def denominators(study, corpus):
    return set(study.trends.filter(corpus=corpus, **WHOLE).select("total", "not_judged").rows())


@pytest.mark.parametrize(
    "options",
    [
        {"stance": False},
        {"stance": False, "encoder": "tfidf"},
        {"threshold": 0.01, "encoder": WordEncoder()},
        {"encoder": WordEncoder()},
    ],
)
def test_foreign_articles_are_left_out_however_many_and_however_traced(tmp_path, options):
    claims = [f"They said that the {subject}" for subject in (COAL, BEES)]
    claimscope.trace(tmp_path, TEXTS, codebook=claims, speakers=False, **options)
    assert denominators(claimscope.trace(tmp_path, with_german(90), replace=True), "news") == {
        (24, 90)
    }


@pytest.mark.parametrize(
    "options",
    [
        {"method": "kmeans", "claims": 4},
        {"keep_all": True, "codebook": [COAL, BEES], "encoder": WordEncoder()},
    ],
)
def test_closeness_gives_a_foreign_post_no_claim(tmp_path, options):
    study = claimscope.discover(posts := with_german(12), tmp_path, **options)
    with claimscope.edit_codebook(study) as book:
        assert denominators(study, "posts") == {(24, 12)}
        book.reword(1, RIVER)
    assert denominators(study, "posts") == {(24, 12)}
    assert not study.claims["statement"].str.contains("Stadt").any()
    assert study.assignments["reason"].tail(12).str.starts_with("in a language").all()
    assert claimscope.assign(study, posts)["reason"].equals(study.assignments["reason"])


def test_periods_and_events_follow_the_time_zone(study):
    times = ["2024-03-31T23:30:00Z", "2024-03-31T00:00:00Z"] * 12
    dates = pl.Series(times).str.to_datetime(time_zone="UTC")
    study.articles.with_columns(date=dates).write_parquet(study.file("articles.parquet"))
    with updating(study) as draft:
        draft.manifest["news"]["timezone"] = "Europe/Berlin"
    claimscope.estimate(study, period="month")
    rows = study.trends.filter(corpus="news", claim_id=1, group="(all)")
    assert rows.select("period", "total").rows()[1:] == [("2024-03", 12), ("2024-04", 12)]
    event = study.estimates("events").filter(corpus="news", claim_id=1)
    assert event.select("before_total", "after_total").rows() == [(12, 12)]
