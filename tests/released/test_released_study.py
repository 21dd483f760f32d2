"""A study of an earlier release opens whole, and work on it goes on. Public names only."""

import json
from html import unescape

import polars as pl
import pytest

import claimscope
from tests.released.tables import assert_holds

CLAIM_IDS = [1, 2, 3, 4, 5, 7, 9, 10, 12, 13, 14, 15, 16]
ESTIMATES = ["denominators", "events", "group_claims", "groups", "lead_lag", "thresholds", "uptake"]
NOTE = "Ask Zoë: is this “fuel poverty”, or not?"


@pytest.fixture
def before(original):
    return original / "study"


@pytest.fixture
def study(copy):
    return claimscope.Study(copy / "study")


def as_text(path):
    return pl.read_csv(path, infer_schema=False)


def recorded_validation(folder):
    return json.loads((folder / "validation.json").read_text("utf-8"))


def assert_keeps_the_researchers_work(study, before):
    owned = ["claim_id", "statement", "theme", "my_note"]
    claims = study.claims.select(owned)
    assert claims["claim_id"].to_list() == CLAIM_IDS
    assert claims.filter(claim_id=2)["my_note"].item() == NOTE
    stored = as_text(before / "claims.csv").select(owned)
    assert claims.cast(pl.String).fill_null("").rows() == stored.fill_null("").rows()
    for log in ("edits.csv", "coding/codes.csv"):
        stored = as_text(before / log)
        assert as_text(study.path / log).select(stored.columns).rows() == stored.rows()
    for version in (before / "history").iterdir():
        assert (study.path / "history" / version.name).read_bytes() == version.read_bytes()


def assert_counts_every_code(result, before):
    """Only what the codes alone decide: the matcher's scores may change."""
    recorded = recorded_validation(before)
    assert result["labelled_by"] == "model-labelled"
    assert result["coders"] == recorded["coders"]
    matches, intrusion = result["matches"], result["intrusion"]
    assert (matches["drawn"], matches["coded"], matches["stale"]) == (40, 40, 0)
    assert matches["alpha"]["estimate"] == pytest.approx(recorded["matches"]["alpha"]["estimate"])
    assert (intrusion["drawn"], intrusion["coded"]) == (8, 8)


def test_every_table_opens_as_it_was_written(study, before):
    for name in ("posts", "assignments", "articles", "matches"):
        assert_holds(getattr(study, name), before / f"{name}.parquet")
    # The sheet shows three decimals, and has an empty column for asking to merge.
    assert_holds(study.claims, before / "claims.csv", ignoring=["merge_into"], abs_tol=1e-3)
    assert_holds(study.trends, before / "trends.csv")
    assert_holds(study.estimates("counts"), before / "estimates/counts.parquet")
    for name in ESTIMATES:
        assert_holds(study.estimates(name), before / f"estimates/{name}.csv")
    speakers = "estimates/speakers.csv"
    assert_holds(as_text(study.path / speakers), before / speakers)
    assert_keeps_the_researchers_work(study, before)
    assert recorded_validation(study.path) == recorded_validation(before)


def test_it_has_no_uncovered_groups_yet(study):
    assert study.uncovered.is_empty() and "keywords" in study.uncovered.columns
    assert not (study.path / "uncovered.csv").exists()


def test_the_stored_codes_give_the_recorded_scores(study, before):
    result, recorded = claimscope.validate(study.path), recorded_validation(before)
    assert_counts_every_code(result, before)
    assert result["matches"]["used"] == 40
    scores, then = result["matches"], recorded["matches"]
    assert scores["precision"] == pytest.approx(then["precision"], abs=1e-3)
    for score in ("recall", "f1"):  # Their estimator has changed.
        assert then[score]["low"] < scores[score]["estimate"] < then[score]["high"]
    assert result["intrusion"]["accuracy"] == pytest.approx(recorded["intrusion"]["accuracy"])
    assert_keeps_the_researchers_work(study, before)


def test_estimating_again_changes_no_number_but_the_corrected_ones(study, before):
    estimated = claimscope.estimate(study.path)
    corrected = ["corrected_share", "corrected_low", "corrected_high"]
    # That release gave no rows to a claim without posts.
    assert set(estimated.trends.filter(corpus="posts", claim_id=14)["agree"]) == {0}
    trends = estimated.trends.remove(corpus="posts", claim_id=14)
    assert_holds(trends, before / "trends.csv", ignoring=corrected)
    share, low, high = pl.read_csv(before / "trends.csv", schema=trends.schema)[corrected]
    assert trends["corrected_share"].count() == share.count()
    assert trends["corrected_share"].is_between(low, high).mean() > 0.95
    for name in ESTIMATES:
        assert_holds(estimated.estimates(name), before / f"estimates/{name}.csv")


def test_it_is_reported_without_tracing_again(study, before):
    (study.path / "report.html").unlink()
    report = claimscope.report(study.path)
    page = unescape(report.path.read_text("utf-8"))
    assert all(statement in page for statement in study.claims["statement"])
    assert "A demonstration on invented posts and articles" in page
    assert "similarity reached 0.5;" in page and "a probability of 0.55" in page
    assert "whose matcher misses most repeats" in page
    assert "of those that the draw could reach" in page
    assert_holds(study.matches, before / "matches.parquet")


def test_it_is_traced_validated_and_reported_again(study, before):
    traced = claimscope.trace(study.path)
    assert_holds(traced.posts, before / "posts.parquet")
    assert_holds(traced.articles, before / "articles.parquet")
    repeated = set(traced.matches.filter(stance="agree")["claim_id"])
    assert {1, 12, 13, 15} <= repeated <= set(CLAIM_IDS)  # The news states each plainly.
    assert set(traced.assignments["claim_id"].drop_nulls()) <= set(CLAIM_IDS)
    assert set(traced.trends["claim_id"].drop_nulls()) <= set(CLAIM_IDS)
    assert traced.post_matches["agreement"].null_count() == 0  # The posts moved with the news.

    result = claimscope.validate(study.path)
    assert_counts_every_code(result, before)
    assert 0 < result["matches"]["precision"]["estimate"] <= 1
    items = pl.read_parquet(before / "coding/items.parquet")
    still_matched = items.join(traced.matches, on=["id", "start", "end", "claim_id"]).height
    assert 0 < still_matched <= result["matches"]["used"]
    assert "Run `claimscope sample` again" in " ".join(result["notes"])

    (sheet,) = claimscope.sample(study.path, 200, study.path.parent / "sheet.csv")
    drawn = pl.read_parquet(study.path / "coding/items.parquet")
    assert drawn["item"].is_unique().all() and drawn.filter(whole=False)["stance"].null_count() == 0
    assert not set(as_text(sheet)["item"]) & set(items["item"])

    report = claimscope.report(study.path)
    page = unescape(report.path.read_text("utf-8"))
    assert all(statement in page for statement in traced.claims["statement"])
    assert "model-labelled" in page
    assert "a linear model" in page and "whose matcher" not in page
    assert report.figures
    assert all(figure.is_file() for figure in report.figures)
    assert_keeps_the_researchers_work(traced, before)


def test_its_edits_can_be_undone_and_no_id_is_given_twice(study):
    with claimscope.edit_codebook(study.path) as codebook:
        codebook.restore(8)
        codebook.restore(11)
        assert codebook.add("Build more cycle lanes.") == 17
    statements = dict(study.claims.select("claim_id", "statement").rows())
    assert statements[8] == "Peatland burning should be illegal."
    assert statements[11] == "Streets with mature trees are far cooler than bare ones."
    assert 8 in study.assignments["claim_id"]
    assert not study.uncovered.is_empty()


def test_new_posts_are_placed_by_its_edited_codebook(study):
    posts = ["Diesel fumes damage children's lungs.", "Street trees keep towns cool in a heatwave."]
    assert claimscope.assign(study.path, posts)["claim_id"].to_list() == [1, 13]


def test_articles_that_its_draw_never_saw_get_no_corrected_share(study):
    old = study.articles.select("id", "text", "date", "headline", outlet=pl.col("group").cast(str))
    later = (
        old.drop_nulls("date")
        .sort("date")
        .tail(1)
        .with_columns(
            pl.col("date").dt.offset_by("3mo"),
            id=pl.lit("new"),
            text=pl.lit("Diesel fumes damage children's lungs, doctors said."),
        )
    )
    trends = claimscope.trace(study.path, pl.concat([old, later]), threshold=0.5).trends
    by_period = trends.filter(pl.col("period") != "(all)", corpus="news", claim_id=1, agree=1)
    last = by_period.filter(pl.col("period") == pl.col("period").max())
    assert last.height and last["corrected_share"].count() == 0


def test_an_aimed_draw_corrects_its_claims_in_the_headline_and_no_others(study):
    (sheet,) = claimscope.sample(study.path, 40, study.path.parent / "sheet.csv", claims=[1, 13])
    subject = pl.col("claim").str.extract("(?i)(diesel|trees)").str.to_lowercase()
    agrees = pl.col("passage").str.to_lowercase().str.contains(subject, literal=True)
    code = pl.when(agrees).then(pl.lit("agree")).otherwise(pl.lit("neither"))
    result = claimscope.validate(study.path, as_text(sheet).with_columns(code=code))
    assert "drew the codes of all but claims 1 and 13" in " ".join(result["notes"])
    page = unescape(claimscope.report(study.path, figures="none").path.read_text("utf-8"))
    assert "articles (claims 1 and 13 only) is corrected" in page
    assert page.count("Repeat it, corrected") in (2, 3)  # One of the two may be featured.
    uptake = study.estimates("uptake").drop_nulls("corrected_news_share")
    assert sorted(uptake["claim_id"]) == [1, 13]
