"""What the estimates and the report make of posts' matches and of the cutoff."""

import numpy as np
import polars as pl
import pytest

import claimscope
from benchmarks.simulated_study import trace_again
from claimscope.study.folder import updating
from tests.reporting.reading import claim, numbers, source, text

WHOLE = {"group": "(all)", "period": "(all)"}


def code_posts(study, seed):
    """Each of 600 posts makes or denies any of claims 1 to 3. Claim 3 is only denied."""
    random = np.random.default_rng(seed)
    row, claim_id = np.nonzero(random.random((600, 3)) < [0.9, 0.8, 0.1])
    makes = (random.random(len(row)) < 0.85) & (claim_id < 2)
    matches = pl.DataFrame(
        {
            "row": row.astype(np.uint32),
            "id": (row + 1).astype(str),
            "claim_id": claim_id.astype(np.int32) + 1,
            "agreement": np.where(makes, 0.9, 0.05),
            "disagreement": np.where(makes, 0.05, 0.9),
            "stance": np.where(makes, "agree", "disagree"),
        }
    )
    matches.write_parquet(study / "post_matches.parquet")
    return matches


@pytest.mark.parametrize("seed", range(2))
def test_a_post_counts_for_each_claim_that_it_makes_or_denies(simulated, seed):
    matches = code_posts(simulated, seed)
    study = claimscope.estimate(simulated)
    rows = study.trends.filter(corpus="posts", **WHOLE)
    assert rows["claim_id"].to_list() == [1, 2, 3, 4]
    for side in ("agree", "disagree"):
        counts = [matches.filter(claim_id=k, stance=side).height for k in rows["claim_id"]]
        assert rows[side].to_list() == counts
    assert rows["share"].sum() > 1
    assert (rows["share"] < rows["share_high"]).all()
    assert (rows["disagree_share"] < rows["disagree_high"]).all()
    assert rows["neither"].count() == 0
    silent = study.estimates("groups").filter(corpus="posts", group="(all)").row(0, named=True)
    assert silent["no_claim"] == 600 - matches.filter(stance="agree")["row"].n_unique()
    assert 0 < silent["no_claim_low"] < silent["no_claim_share"] < silent["no_claim_high"] < 1
    assert study.estimates("uptake").filter(claim_id=4)["posts"].item() == 0


def test_the_report_shows_the_posts_that_deny_a_claim(simulated):
    matches = code_posts(simulated, 0)
    claimscope.estimate(simulated)
    page = claimscope.report(simulated, figures="none")
    assert numbers(page, 2)["posts"] == matches.filter(claim_id=2, stance="agree").height
    shown = claim(page, 2)
    assert f"{matches.filter(claim_id=2, stance='disagree').height} posts" in shown
    assert shown.count('class="posts disagree"') == 3
    assert "Make it" in shown


def test_posts_that_were_never_judged_have_no_count_of_denials(simulated):
    path = simulated / "post_matches.parquet"
    pl.read_parquet(path).with_columns(agreement=pl.lit(None, pl.Float32)).write_parquet(path)
    rows = claimscope.estimate(simulated).trends.filter(corpus="posts")
    assert rows["agree"].sum() > 0 == rows["disagree"].count()


def test_each_row_of_the_sensitivity_table_is_what_its_cutoff_would_give(simulated, truth):
    table = claimscope.Study(simulated).estimates("thresholds").filter(question="uptake")
    assert set(table["varied"]) == {"cutoff"}
    assert "at other cutoffs" in text(source(claimscope.report(simulated, figures="none")))
    for cutoff in (0.15, 0.45):
        trace_again(simulated, truth, cutoff=cutoff)
        traced = claimscope.Study(simulated).estimates("uptake").sort("claim_id")
        assert table.filter(threshold=cutoff)["estimate"].equals(traced["news_share"])


@pytest.mark.parametrize("cutoff", [0.02, 0.99])
def test_an_extreme_cutoff_is_still_varied_both_ways(simulated, truth, cutoff):
    trace_again(simulated, truth, cutoff=cutoff)
    tried = claimscope.Study(simulated).estimates("thresholds")["threshold"].unique().sort()
    assert 0 < tried[0] < tried[2] == cutoff < tried[4] < 1


def test_without_stance_the_cosine_is_varied(simulated, truth):
    trace_again(simulated, truth, threshold=0.55)
    with updating(simulated) as draft:
        draft.manifest["trace"]["settings"]["stance"] = False
    table = claimscope.estimate(simulated).estimates("thresholds")
    shares = table.filter(question="uptake", claim_id=1, varied="threshold")
    assert shares["threshold"].to_list() == [0.55, 0.6, 0.65, 0.7]
    assert (shares["estimate"].diff().drop_nulls() < 0).all()


def test_a_claim_is_not_mentioned_by_passages_that_were_only_shortlisted(simulated):
    path, unrelated = simulated / "matches.parquet", pl.col("claim_id") == 4
    pl.read_parquet(path).with_columns(
        pl.col("agreement", "disagreement") * pl.when(unrelated).then(0.1).otherwise(1),
        stance=pl.lit("neither"),
    ).write_parquet(path)
    uptake = claimscope.estimate(simulated).estimates("uptake").sort("claim_id")
    assert uptake["status"].to_list() == ["mentioned"] * 3 + ["absent"]
