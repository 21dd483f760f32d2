"""The loop of sample and validate, on a simulated study."""

import json

import polars as pl
import pytest
from typer.testing import CliRunner

import claimscope
from benchmarks.simulated_study import statement, trace_again, true_codes
from benchmarks.simulated_world import FLOOR
from claimscope import ClaimscopeError
from claimscope.cli.main import app
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.estimates.inputs import posts_tally
from claimscope.reporting.overview import open_overview
from claimscope.study.folder import Draft, StudyFolder
from claimscope.validation.summary import read_validation

UNIT = ["row", "claim_id"]


def filled(study, truth, n, name="sheet.csv", **options):
    sheets = claimscope.sample(study, n, study.parent / name, **{"floor": FLOOR} | options)
    for sheet in sheets:
        write_table(true_codes(read_table(sheet, typed=False), truth), sheet)
    return sheets


def totals(study):
    return claimscope.Study(study).trends.filter(corpus="news", group="(all)", period="(all)")


def test_the_commands_give_a_blind_sheet_and_corrected_trends(simulated, truth):
    sheet, run = simulated.parent / "sheet.csv", CliRunner().invoke
    drawing = ["sample", str(simulated), "-n", "600", "-o", str(sheet), "--floor", str(FLOOR)]
    assert run(app, drawing).exit_code == 0
    blank = read_table(sheet, typed=False)
    assert blank.columns == ["item", "claim", "passage", "code"]
    assert (blank["item"].n_unique(), blank["code"].count()) == (600, 0)
    items = pl.read_parquet(simulated / "coding/items.parquet")
    placed = blank.with_row_index("place").join(items, on="item")
    assert abs(placed.select(pl.corr("place", "similarity")).item()) < 0.12
    assert placed["similarity"].min() < FLOOR

    write_table(true_codes(blank, truth).reverse(), sheet)
    result = run(app, ["validate", str(simulated), str(sheet), "--coder-kind", "model"])
    assert "model-labelled" in result.output
    scores = json.loads((simulated / "validation.json").read_text())["matches"]
    flagged = truth.pairs.filter("shortlisted", stance="agree")
    found = flagged.filter(true_code="agree").height
    assert scores["precision"]["low"] < found / flagged.height < scores["precision"]["high"]
    true = truth.pairs.filter(true_code="agree").unique(UNIT)
    recall = true.join(flagged, on=UNIT, how="semi").height / true.height
    assert scores["recall"]["low"] < recall < scores["recall"]["high"]
    assert scores["by_similarity"][0]["estimate"] < scores["by_similarity"][-2]["estimate"]
    rows = totals(simulated)
    assert (rows["corrected_low"] < rows["corrected_share"]).all()


def test_coding_every_pair_gives_the_true_number_of_articles(simulated, truth):
    trace_again(simulated, truth, articles=200)
    pairs = truth.pairs.filter(pl.col("row") < 200)
    matches = claimscope.validate(simulated, filled(simulated, truth, 100_000))["matches"]
    assert matches["used"] == 200 * 4 * 2  # Each article and claim: a passage, and the whole.
    true = pairs.filter(true_code="agree").n_unique(UNIT)
    assert totals(simulated)["corrected_share"].sum() * 200 == pytest.approx(true, rel=0.02)
    assert totals(simulated)["agree"].sum() != pytest.approx(true, rel=0.05)


def test_no_article_swamps_a_sheet(simulated):
    claimscope.sample(simulated, 400, simulated.parent / "sheet.csv")
    items = pl.read_parquet(simulated / "coding/items.parquet")
    assert items.group_by("id", "claim_id").len()["len"].max() == 2
    assert items["id"].n_unique() > 280
    assert 0.08 < items["whole"].mean() < 0.2


def test_an_aimed_draw_corrects_only_its_claims_and_a_later_one_the_rest(simulated, truth):
    (sheet,) = filled(simulated, truth, 100, claims="1, 3")
    assert set(read_table(sheet)["claim"]) == {statement(1), statement(3)}
    record = claimscope.validate(simulated, sheet)
    assert "covers 2 of the 4 claims" in record["notes"][0]
    assert totals(simulated)["corrected_share"].is_null().to_list() == [False, True, False, True]
    page = claimscope.report(simulated, figures="none").path.read_text("utf-8")
    assert "articles (claims 1 and 3 only) is corrected" in page
    assert "In a checked sample for claims 1 and 3" in page
    assert (
        claimscope.validate(simulated, filled(simulated, truth, 100, "b.csv"))["matches"]["used"]
        == 200
    )
    assert totals(simulated)["corrected_share"].count() == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claims": [9]}, "names claim 9"),
        ({"claims": "a"}, "such as 3,7"),
        ({"corpus": "x"}, "one of"),
    ],
)
def test_a_bad_aim_draws_nothing(simulated, options, message):
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.sample(simulated, 5, simulated.parent / "sheet.csv", **options)
    assert not (simulated / "coding").exists()


def test_posts_are_corrected_like_news_and_the_report_uses_both(simulated, truth):
    path = simulated / "post_matches.parquet"
    made = pl.read_parquet(path)
    made.filter((pl.col("claim_id") > 1) | (pl.col("row") % 3 == 0)).write_parquet(path)
    before = claimscope.estimate(simulated).estimates("uptake").filter(claim_id=1)
    sheets = filled(simulated, truth, 1200, "posts.csv", corpus="posts") + filled(
        simulated, truth, 300
    )
    record = claimscope.validate(simulated, sheets, coder="ana")
    assert (record["posts"]["used"], record["matches"]["used"]) == (1200, 300)
    assert (
        record["posts"]["precision"]["estimate"] == 1 and record["posts"]["recall"]["high"] < 0.95
    )
    after = claimscope.Study(simulated).estimates("uptake").filter(claim_id=1).row(0, named=True)
    true = made.filter(claim_id=1).height / 600
    assert after["corrected_post_low"] < true < after["corrected_post_high"]
    assert after["post_share"] < 0.7 * after["corrected_post_share"]
    assert after["ratio"] < before["ratio"].item() / 1.2
    page = claimscope.report(simulated, figures="none").path.read_text("utf-8")
    assert f"in about {round(totals(simulated)['corrected_share'].max() * 1500)} articles" in page
    assert "number of posts and articles is corrected" in page


def test_the_report_says_who_coded_each_corpus_and_what_is_not_corrected(simulated, truth):
    claimscope.validate(simulated, filled(simulated, truth, 150, coders=2), coder_kind="human")
    posts = filled(simulated, truth, 60, "posts.csv", corpus="posts")
    claimscope.validate(simulated, posts, coder_kind="model")
    page = claimscope.report(simulated, figures="none").path.read_text("utf-8")
    assert "(coded by people; 2 coders)" in page and "(model-labelled; 1 coder)" in page
    assert "Denials are not." in page and "These numbers are not corrected" in page
    assert page.count("These shares are the matcher’s own") == 2
    assert page.count("coded blind") == 1
    assert "<code>claimscope validate --withdraw</code>" in page


def test_a_claim_that_nobody_posted_is_given_no_posts(simulated, truth):
    path = simulated / "post_matches.parquet"
    pl.read_parquet(path).filter(pl.col("claim_id") != 4).write_parquet(path)
    (sheet,) = filled(simulated, truth, 40, corpus="posts")
    code = pl.when(claim=statement(4)).then(pl.lit("neither")).otherwise("code")
    claimscope.validate(simulated, read_table(sheet).with_columns(code=code))
    overview = open_overview(StudyFolder(simulated))
    row = overview.trends.filter(corpus="posts", claim_id=4, group="(all)", period="(all)")
    assert row["corrected_share"].item() * 600 > 0.5  # It might have been missed.
    assert overview.claims.filter(posts=0)["claim_id"].to_list() == [4]
    assert overview.headline().endswith("in the codebook")


def test_coders_share_an_overlap_and_excel_has_a_drop_down(simulated, truth):
    import zipfile

    sheets = claimscope.sample(simulated, 150, simulated.parent / "s.xlsx", coders="ana,ben")
    with zipfile.ZipFile(sheets[0]) as book:
        assert b"agree,disagree,neither" in book.read("xl/worksheets/sheet1.xml")
    ana, ben = (true_codes(read_table(s, expected=["item"], typed=False), truth) for s in sheets)
    assert (ana.height, ben.height, len(set(ana["item"]) & set(ben["item"]))) == (90, 90, 30)
    write_table(ana, sheets[0])
    write_table(ben, sheets[1])
    record = claimscope.validate(simulated, str(simulated.parent / "s-*.xlsx"))
    assert [coder["name"] for coder in record["coders"]] == ["ana", "ben"]
    assert (record["matches"]["alpha"]["estimate"], record["matches"]["coded"]) == (1, 150)
    assert claimscope.validate(simulated, withdraw="ben")["matches"]["coded"] == 90


def test_codes_are_never_lost(simulated, truth):
    (sheet,) = filled(simulated, truth, 40)
    whole = read_table(sheet, typed=False)
    with pytest.raises(ClaimscopeError, match="may hold codes"):
        claimscope.sample(simulated, 40, sheet)
    typed = whole.head(25).select(Code=" " + pl.col("code").str.to_titlecase(), ITEM="item")
    sheet.write_text("My coding\n\n" + typed.write_csv(separator=";"), encoding="cp1252")
    assert claimscope.validate(simulated, sheet)["matches"]["coded"] == 25
    (rest,) = claimscope.sample(simulated, 99, sheet.with_name("rest.csv"), uncoded=True)
    assert set(read_table(rest)["item"]) == set(whole["item"][25:])

    (later,) = filled(simulated, truth, 30, "later.csv")
    assert not set(read_table(later)["item"]) & set(whole["item"])
    write_table(whole.slice(24).with_columns(code=pl.lit("skip")).head(1).vstack(whole[25:]), sheet)
    assert claimscope.validate(simulated, [sheet, later])["matches"]["coded"] == 69
    assert read_table(simulated / "coding/codes.csv").height == 71


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.lit("yes").alias("code"), "has the code 'yes'"),
        (pl.lit(None, pl.String).alias("code"), "No row has a code"),
        (pl.col("item") + "x", "never drew"),
        (pl.col("item").reverse(), "only some columns are sorted"),
    ],
)
def test_a_spoiled_sheet_is_refused_whole(simulated, truth, change, message):
    (sheet,) = filled(simulated, truth, 10)
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.validate(simulated, read_table(sheet).with_columns(change))
    assert not (simulated / "coding/codes.csv").exists()


def test_a_second_coder_with_the_same_file_name_replaces_nobody(simulated, truth):
    (sheet,) = filled(simulated, truth, 30)
    claimscope.validate(simulated, sheet, coder_kind="human")
    other = sheet.parent / "ben" / sheet.name
    write_table(read_table(sheet).with_columns(code=pl.lit("agree")), other)
    with pytest.raises(ClaimscopeError, match="in another folder"):
        claimscope.validate(simulated, other)
    matches = claimscope.validate(simulated, other, coder="ben", coder_kind="human")["matches"]
    assert matches["alpha"]["estimate"] < 0.3
    assert matches["unresolved"] == read_table(sheet).filter(pl.col("code") != "agree").height


def test_codes_outlive_a_new_threshold_and_new_articles(simulated, truth):
    trace_again(simulated, truth, threshold=0.55, articles=800)
    claimscope.validate(simulated, filled(simulated, truth, 150))
    trace_again(simulated, truth, threshold=0.65, articles=800)
    matches = read_validation(simulated)["matches"]
    assert (matches["used"], matches["threshold"], matches["reach"]) == (150, 0.65, 1)
    assert totals(simulated)["corrected_share"].count() == 4

    trace_again(simulated, truth)
    assert read_validation(simulated)["matches"]["used"] == 150
    assert "could reach only" in " ".join(read_validation(simulated)["notes"])
    assert totals(simulated)["corrected_share"].count() == 0
    matches = claimscope.validate(simulated, filled(simulated, truth, 150, "more.csv"))["matches"]
    assert (matches["used"], matches["reach"]) == (300, 1)
    assert totals(simulated)["corrected_share"].count() == 4


@pytest.mark.parametrize(("first", "then"), [(0.55, None), (None, 0.55), (None, None)])
def test_another_matcher_is_scored_anew_and_moves_no_corrected_share(simulated, truth, first, then):
    trace_again(simulated, truth, first)
    claimscope.validate(simulated, filled(simulated, truth, 500))
    corrected = totals(simulated)["corrected_share"].to_list()
    trace_again(simulated, truth, then, cutoff=0.7)
    assert totals(simulated)["corrected_share"].to_list() == pytest.approx(corrected)
    matches = read_validation(simulated)["matches"]
    assert (matches["used"], matches["reach"], matches["cutoff"]) == (500, 1, 0.7)
    coded = claimscope.Study(simulated).matches.filter(stance="agree")
    assert coded["agreement"].min() >= 0.7
    is_match = pl.col("similarity") >= then if then else pl.col("shortlisted")
    flagged = truth.pairs.filter(is_match, pl.col("agreement") >= 0.7)
    precision = (flagged["true_code"] == "agree").mean()
    assert matches["precision"]["low"] < precision < matches["precision"]["high"]


def test_the_scores_at_a_cutoff_are_those_of_tracing_with_it(simulated, truth):
    before = claimscope.validate(simulated, filled(simulated, truth, 300))["matches"]
    curve = {point["cutoff"]: point for point in before["by_cutoff"]}
    assert curve[before["cutoff"]]["precision"] == pytest.approx(
        before["precision"]["estimate"], abs=1e-3
    )
    assert curve[0.2]["recall"] > curve[0.8]["recall"]
    assert curve[before["best_cutoff"]["cutoff"]]["f1"] == max(p["f1"] for p in curve.values())
    assert before["best_threshold"]["threshold"] >= FLOOR
    page = claimscope.report(simulated, figures="none").path.read_text("utf-8")
    assert f"The best cutoff is {before['best_cutoff']['cutoff']:.2f}" in page
    trace_again(simulated, truth, cutoff=0.7)
    after = read_validation(simulated)["matches"]
    assert curve[0.7]["precision"] == pytest.approx(after["precision"]["estimate"], abs=1e-3)


def test_an_intruder_never_makes_the_claim_as_well(simulated):
    path = simulated / "post_matches.parquet"
    matches = pl.read_parquet(path)
    also = matches.filter(pl.col("claim_id") > 2).with_columns(claim_id=pl.lit(1, pl.Int32))
    pl.concat([matches, also]).write_parquet(path)
    claimscope.intrusion_test(simulated, 40, simulated.parent / "odd.csv")
    items = pl.read_parquet(simulated / "coding/intrusion.parquet")
    assert set(items.filter(claim_id=1)["intruder_claim_id"]) == {2}


def test_codes_of_a_reworded_claim_are_stale_until_the_wording_returns(simulated, truth):
    (sheet,) = filled(simulated, truth, 80)
    codebook = (simulated / "claims.csv").read_bytes()
    (simulated / "claims.csv").write_bytes(codebook.replace(statement(2).encode(), b"Other words"))
    matches = claimscope.validate(simulated, sheet)["matches"]
    assert matches["stale"] == read_table(sheet).filter(claim=statement(2)).height > 0
    assert matches["used"] == 80 - matches["stale"]
    assert totals(simulated)["corrected_share"].is_null().to_list() == [False, True, False, False]
    with pytest.raises(ClaimscopeError, match="codebook has changed"):
        claimscope.sample(simulated, 5, sheet.with_name("more.csv"))
    (simulated / "claims.csv").write_bytes(codebook)
    assert claimscope.validate(simulated)["matches"]["used"] == 80


def test_the_intrusion_test_scores_against_the_hidden_answers(simulated):
    (sheet,) = claimscope.intrusion_test(simulated, 20, simulated.parent / "odd.csv")
    blank = read_table(sheet, typed=False)
    codes = []
    for posts in blank.select("^post_.*$").rows():
        claims = [post.partition(",")[0] for post in posts]
        assert (len(set(posts)), len(set(claims))) == (5, 2)
        codes.append(1 + claims.index(min(claims, key=claims.count)))
    assert len(set(codes)) > 2
    codes[:5] = [code % 5 + 1 for code in codes[:5]]
    test = claimscope.validate(simulated, blank.with_columns(code=pl.Series(codes)))["intrusion"]
    assert (test["accuracy"]["estimate"], test["chance"], test["stale"]) == (0.75, 0.2, 0)
    assignments = pl.read_parquet(simulated / "assignments.parquet")
    merged = assignments.with_columns(pl.col("claim_id").clip(upper_bound=1))
    merged.write_parquet(simulated / "assignments.parquet")
    assert claimscope.validate(simulated)["intrusion"]["stale"] == 20


def test_settings_persist_until_changed(simulated):
    arguments = ["estimate", str(simulated), "--period", "month", "--event", "31 January 2015"]
    assert "associations" in CliRunner().invoke(app, arguments).output
    study = claimscope.estimate(simulated, unit="passages")
    assert set(study.trends["period"]) == {"(all)", "2015-01", "2015-02", "2015-03"}
    assert set(study.trends["unit"]) == {"posts", "passages"}
    assert study.estimates("events").height == 8
    shares = study.estimates("thresholds").filter(question="uptake", claim_id=1)
    assert shares["threshold"].to_list() == [0.15, 0.225, 0.3, 0.375, 0.45]
    assert shares["estimate"].is_sorted(descending=True)
    assert not claimscope.estimate(simulated, event="none").has("estimates/events.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": "03/04/2019"}, "could be 2019-03-04 or 2019-04-03"),
        ({"event": "2019-03"}, "is not a day"),
        ({"event": "soon"}, "is not a day"),
        ({"period": "fortnight"}, "one of auto, day"),
        ({"account": "nobody"}, "nobody"),
        ({"event_days": -1}, "whole number"),
    ],
)
def test_a_bad_setting_names_itself(simulated, options, message):
    with pytest.raises(ClaimscopeError, match=message):
        claimscope.estimate(simulated, **options)


def test_one_code_gives_no_recall_and_claims_with_no_posts_zeros(simulated, truth):
    matches = simulated / "post_matches.parquet"
    pl.read_parquet(matches).clear().write_parquet(matches)
    record = claimscope.validate(simulated, filled(simulated, truth, 1), event=truth.plan.event)
    assert record["matches"]["recall"] is None
    posted = claimscope.Study(simulated).trends.filter(
        corpus="posts", group="(all)", period="(all)"
    )
    assert posted["agree"].to_list() == [0] * 4


def test_a_sheet_saved_under_a_new_name_is_no_second_coder(simulated, truth, caplog):
    (sheet,) = filled(simulated, truth, 30)
    whole, done = read_table(sheet), sheet.with_name("sheet (done).csv")
    write_table(whole.head(12), sheet)
    write_table(whole, done)
    with pytest.raises(ClaimscopeError, match="codes 12 items that 'sheet' has coded"):
        claimscope.validate(simulated, [sheet, done])
    write_table(whole.with_columns(code=None), sheet)
    record = claimscope.validate(simulated, [sheet, done], coder="ana")
    assert [(coder["name"], coder["codes"]) for coder in record["coders"]] == [("ana", 30)]
    assert "sheet.csv has nothing in its code column" in caplog.text


def test_no_sheet_is_left_of_a_draw_that_was_not_recorded(simulated, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Draft, "_commit", fail)
    with pytest.raises(ClaimscopeError, match="is full"):
        claimscope.intrusion_test(simulated, 5, simulated.parent / "odd.csv", coders=2)
    assert not list(simulated.parent.glob("odd*"))


def test_accounts_are_found_by_any_usual_name_or_as_the_group(simulated):
    def clusters(account=None):
        return posts_tally(study, account, required=True).texts["source"].n_unique()

    study = StudyFolder(simulated)
    posts = pl.read_parquet(study.file("posts.parquet"))
    posts = posts.select("date", "copy_of", "set_aside", group=pl.int_range(pl.len()) % 12)
    posts.with_columns(**{"user.screen_name": pl.int_range(pl.len()) % 40}).write_parquet(
        study.file("posts.parquet")
    )
    study.manifest["discover"]["posts"]["columns"] = {"group": "Page Name"}
    assert (clusters(), clusters("page_name")) == (40, 12)
