"""``sample --teach`` and ``teach``, on a planted study."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

import claimscope
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.codebook.taught import standing_codes
from claimscope.matching import lessons
from claimscope.matching.passages import News
from claimscope.study.folder import StudyFolder
from tests.planted import WordEncoder
from tests.teaching.world import BEES, COAL, counted, filled, texts, true_code

RIGHT = {"stated": 1, "missed": 1, "joke": 0, "bees": 0, "other": 0}
TAUGHT = pytest.approx(RIGHT, abs=0.2)
UNTAUGHT = pytest.approx(RIGHT | {"missed": 0, "joke": 1}, abs=0.15)


def draw(study, n, name="sheet.csv", **options):
    (sheet,) = claimscope.sample(study, n, study.path.parent / name, **options)
    return filled(sheet)


def own_table(study, each=10):
    posts = study.posts.group_by("kind", maintain_order=True).head(each)
    code = pl.Series([true_code(COAL, text) for text in posts["text"]])
    return posts.select(claim=pl.lit(COAL), passage="text", code=code)


def test_a_sheet_with_only_the_agreeing_rows_marked_is_refused(study):
    table = own_table(study).reverse()
    marked = table.with_columns(code=pl.when(code="agree").then("code"))
    with pytest.raises(ClaimscopeError, match="passes over 30 rows"):
        claimscope.teach(study, marked)
    assert standing_codes(StudyFolder(study.path)).is_empty()


def test_rounds_repair_both_kinds_of_error_in_posts_news_and_a_new_month(study):
    assert [counted(study), counted(study, corpus="news")] == [UNTAUGHT] * 2
    bees, run = study.matches.filter(claim_id=2), CliRunner().invoke
    for turn in range(4):
        sheet = study.path.parent / f"{turn}.csv"
        drawing = [
            "sample",
            str(study.path),
            "--teach",
            "-n",
            "12",
            "--claims",
            "1",
            "-o",
            str(sheet),
        ]
        assert "`claimscope teach`" in run(app, drawing).output
        shown = run(app, ["teach", str(study.path), str(filled(sheet))]).output
        assert "should pay" in shown or turn > 1
    assert "adds little" in shown
    assert counted(study, corpus="news") == TAUGHT
    assert counted(study) == TAUGHT
    assert study.matches.filter(claim_id=2).equals(bees)
    totals = study.trends.filter(claim_id=1, corpus="news", group="(all)", period="(all)")
    assert totals["agree"].item() == study.matches.filter(claim_id=1, stance="agree").height

    before = study.matches
    claimscope.trace(study, pl.concat([texts(30, 1), texts(20, 2)]))
    assert study.matches.filter(pl.col("row") < 240).equals(before)
    assert counted(study, corpus="news") == TAUGHT
    assert "48 coded pairs" in claimscope.report(study, figures="none").path.read_text("utf-8")


def test_a_coded_pair_takes_its_code_and_undoing_restores_every_match(study):
    before, articles = study.matches, study.articles
    passages = [articles.filter(kind=kind)["text"][0] for kind in ("other", "stated", "joke")]
    codes = ["agree", "neither", "disagree"]
    changes = claimscope.teach(
        study, pl.DataFrame({"claim": 1, "passage": passages, "code": codes})
    )
    stances = dict(study.matches.filter(claim_id=1).select("passage", "stance").rows())
    assert [stances.get(passage, "neither") for passage in passages] == codes
    row = changes.filter(corpus="news").row(0, named=True)
    count = before.filter(claim_id=1, stance="agree").height
    assert (row["codes"], row["before"], row["after"] - row["gained"] + row["lost"]) == (
        3,
        count,
        count,
    )
    assert (
        claimscope.search(study, COAL, top=300).filter(passage=passages[0])["stance"][0] == "agree"
    )
    claimscope.teach(study, undo=True)
    assert study.matches.equals(before)
    assert pl.read_csv(study.file("teaching/codes.csv"))["undone"].count() == 3
    with pytest.raises(ClaimscopeError, match="no round"):
        claimscope.teach(study, undo=True)


def test_codes_survive_a_rewording_if_asked_and_serve_another_study(study, tmp_path, caplog):
    claimscope.teach(study, own_table(study))
    other = claimscope.discover(
        texts(20, 3), tmp_path / "b", codebook=[BEES, COAL], encoder=WordEncoder()
    )
    claimscope.teach(other, study.path)
    assert counted(other, 2) == TAUGHT
    with claimscope.edit_codebook(study) as codebook:
        codebook.reword(1, "coal end")
    claimscope.teach(study)
    assert counted(study) == UNTAUGHT and "same_meaning=1" in caplog.text
    claimscope.teach(study, same_meaning=1)
    assert counted(study) == TAUGHT


def test_typed_examples_teach_a_claim_and_its_parent(study):
    sheet, missed = pl.read_csv(study.file("claims.csv")), study.posts.filter(kind="missed")["text"]
    typed = {
        f"example_{n + 1}": pl.when(claim_id=1)
        .then(pl.lit(missed[n]))
        .otherwise(f"example_{n + 1}")
        for n in range(3)
    }
    sheet.with_columns(**typed, parent_id=pl.when(claim_id=1).then(2)).write_csv(
        study.file("claims.csv")
    )
    claimscope.trace(study)
    for claim_id in (1, 2):
        shares = counted(study, claim_id)
        assert shares["missed"] >= 3 / 40 and shares["other"] == 0
    assert counted(study)["missed"] > 3 / 40  # Beyond the examples themselves.


def test_a_broad_claims_codes_mend_a_narrow_one_but_neither_empty_nor_widen_it(study):
    with claimscope.edit_codebook(study) as codebook:
        codebook.nest(1, under=2)
    changes = claimscope.teach(study, own_table(study, 20).with_columns(claim=2))
    broad = counted(study, 2)
    assert broad["joke"] < 0.5 and broad | {"joke": 0} == TAUGHT
    assert counted(study, 1) == pytest.approx(RIGHT | {"missed": 0}, abs=0.1)
    assert changes.filter(corpus="posts").select("claim_id", "codes").rows() == [(1, 0), (2, 100)]


def test_a_narrow_claims_codes_move_its_parent_only_by_its_own_texts(study):
    with claimscope.edit_codebook(study) as codebook:
        codebook.nest(1, under=2)
    claimscope.teach(study, own_table(study))
    assert counted(study, 2) == pytest.approx(counted(study, 1) | {"bees": 1})


def test_no_code_both_teaches_and_validates(study, caplog):
    checking = draw(study, 150, "check.csv")
    claimscope.validate(study, checking)
    corrected = study.trends["corrected_share"].drop_nulls().to_list()
    teaching = draw(study, 40, teach=True)
    assert pl.read_csv(teaching).join(pl.read_csv(checking), on=["claim", "passage"]).is_empty()
    with pytest.raises(ClaimscopeError, match="is a teaching sheet"):
        claimscope.validate(study, teaching)
    with pytest.raises(ClaimscopeError, match="is a validation sheet"):
        claimscope.teach(study, checking)
    changes = claimscope.teach(study, [teaching, pl.read_csv(checking).drop("item")])
    assert (
        changes.filter(corpus="news")["codes"].sum() == 40 and "Left out 150 pairs" in caplog.text
    )
    assert study.trends["corrected_share"].drop_nulls().to_list() == pytest.approx(corrected)
    assert claimscope.validate(study)["matches"]["used"] == 150


def test_validation_finds_what_no_shortlist_holds(study):
    record = claimscope.validate(study, draw(study, 200, corpus="posts", claims=[1]))["posts"]
    assert record["recall"]["low"] < 0.5 < record["recall"]["high"] < 0.75
    row = study.trends.filter(corpus="posts", claim_id=1, group="(all)", period="(all)")
    assert row["corrected_share"].item() == pytest.approx(80 / 320, rel=0.15)


def test_a_sheet_as_a_spreadsheet_saves_it_teaches_the_same(study):
    table, path = own_table(study), study.path.parent / "mine.csv"
    typed = table.select(
        Claim=pl.lit("End coal."), CODE=pl.col("code").str.to_titlecase(), Text="passage"
    )
    path.write_text("My codes\n\n" + typed.write_csv(separator=";") + ";;\n", encoding="cp1252")
    assert claimscope.teach(study, path)["new_codes"].to_list() == [50, 50]
    assert claimscope.teach(study, table)["new_codes"].to_list() == [0, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.lit("yes").alias("code"), "has the code 'yes'"),
        (pl.lit(None, pl.String).alias("code"), "has a code yet"),
        (pl.lit("Another claim").alias("claim"), "not in the codebook"),
        (pl.lit("The same words").alias("passage"), "two different codes"),
        (pl.lit(None, pl.String).alias("passage"), "no claim or no passage"),
    ],
)
def test_a_spoiled_table_teaches_nothing(study, change, message):
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.teach(study, own_table(study).with_columns(change))
    assert not study.has("teaching/codes.csv")


def test_a_sheet_does_not_depend_on_the_order_of_the_rows(study, tmp_path):
    posts = texts(40, 0).reverse()
    other = claimscope.discover(
        posts, tmp_path / "b" / "study", codebook=[COAL, BEES], encoder=WordEncoder()
    )
    ours, theirs = (
        draw(each, 20, teach=True, corpus="posts").read_text() for each in (study, other)
    )
    assert ours == theirs


@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_scikit_learns_penalised_logistic_regression(seed, monkeypatch):
    for means in ("_MEANS", "_UNTAUGHT_MEANS"):
        monkeypatch.setattr(lessons, means, np.zeros(lessons.VECTOR))
    monkeypatch.setattr(lessons, "_LENIENCY", 0)
    random = np.random.default_rng(seed)
    features, agrees = random.normal(size=(20 + 40 * seed, 50)), random.random(20 + 40 * seed) < 0.4
    posterior = lessons.Posterior(features, agrees * 1.0)
    reference = LogisticRegression(fit_intercept=False, tol=1e-10, max_iter=5000)
    reference.fit(features * posterior._spreads, agrees)
    assert posterior.weights == pytest.approx(reference.coef_[0] * posterior._spreads, abs=1e-3)


def test_the_commonest_code_of_the_people_counts_and_all_are_recorded(study):
    pair = study.posts.head(1).select(claim=pl.lit(COAL), passage="text")
    votes = [("a", "agree"), ("b", "agree"), ("c", "neither")]
    sheets = [pair.with_columns(coder=pl.lit(name), code=pl.lit(code)) for name, code in votes]
    sheets += [
        pair.with_columns(coder=pl.lit(name), code=pl.lit("disagree"), kind=pl.lit("model"))
        for name in "xyz"
    ]
    for _ in range(2):  # The same sheets again change nothing.
        claimscope.teach(study, sheets, coder_kind="human")
        assert pl.read_csv(study.path / "teaching/codes.csv").height == 6
        assert standing_codes(StudyFolder(study.path))["code"].to_list() == ["agree"]


def test_teaching_asks_who_coded_where_a_files_name_would_decide(study, tmp_path):
    def standing():
        return standing_codes(StudyFolder(study.path)).select("code", "kind").rows()

    pair = study.posts.head(1).select(claim=pl.lit(COAL), passage="text")
    first, second = sheets = [tmp_path / "sheet.csv", tmp_path / "sheet_v2.csv"]
    for path, code in zip(sheets, ["agree", "neither"], strict=True):
        pair.with_columns(code=pl.lit(code)).write_csv(path)
    with pytest.raises(ClaimscopeError, match="Say who coded"):
        claimscope.teach(study, sheets)
    with pytest.raises(ClaimscopeError, match="must not vote"):
        claimscope.teach(study, sheets, coder=["ana", "llama"])
    claimscope.teach(study, first)
    with pytest.raises(ClaimscopeError, match="'sheet', who may be a person"):
        claimscope.teach(study, second, coder_kind="model")
    claimscope.teach(study, first, coder_kind="model")
    claimscope.teach(study, first)
    assert standing() == [("agree", "model")]
    claimscope.teach(study, first, coder="ana", coder_kind="human")
    with pytest.raises(ClaimscopeError, match="must not replace a person's"):
        claimscope.teach(study, second)
    claimscope.teach(study, sheets, coder="ana")
    assert standing() == [("neither", "human")]


def test_teaching_sheets_that_were_dealt_have_their_coders(study, tmp_path):
    sheets = claimscope.sample(study, 6, tmp_path / "s.csv", teach=True, coders="ana,ben")
    claimscope.teach(study, list(map(filled, sheets)))
    assert set(pl.read_csv(study.file("teaching/codes.csv"))["coder"]) == {"ana", "ben"}


def test_a_column_named_kind_does_not_hide_that_a_model_coded(study):
    claimscope.teach(study, own_table(study).with_columns(kind=pl.lit("tweet")), coder_kind="model")
    assert set(standing_codes(StudyFolder(study.path))["kind"]) == {"model"}


def test_a_small_new_month_in_which_a_claim_surges_leaves_that_claim_uncorrected(study):
    def corrected():
        totals = study.trends.filter(corpus="news", group="(all)", period="(all)")
        return totals.sort("claim_id")["corrected_share"].to_list()

    claimscope.validate(study, draw(study, 100))
    coal, bees = corrected()
    month = texts(10, 2).filter(kind="bees")  # 4% of the articles, and 25% of the claim's.
    claimscope.trace(study, pl.concat([texts(30, 1), month]))
    assert bees and corrected() == [pytest.approx(coal * 240 / 250, rel=0.01), None]


def test_a_round_takes_the_keys_once_and_samples_no_articles_to_choose_models(study, monkeypatch):
    keys, calls = News.keys, []
    monkeypatch.setattr(News, "keys", lambda news: calls.append(news) or keys(news))
    monkeypatch.delattr("claimscope.matching.trace.article_sample")
    claimscope.teach(study, own_table(study))
    assert len(calls) == 1
