"""Planted effects are found, and little else. benchmarks/simulations.py measures the rates."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

from benchmarks.simulated_world import Plan, simulate
from benchmarks.simulations import daily_counts, event_run, lag_run, news_of, posts_of
from claimscope.estimates.asymmetry import compare_series
from claimscope.estimates.events import event_change
from claimscope.estimates.groups import group_claims
from claimscope.estimates.lead_lag import lead_lag, overlap
from claimscope.estimates.uptake import overall_shares, uptake

BUSY = Plan(claims=8, posts=200_000, articles=60_000, days=1000)


def test_planted_lags_are_found_with_their_sign_and_size():
    rows = lag_run(replace(BUSY, lags={1: 3, 2: -7, 3: 21}))
    assert rows["found"].to_list() == [True] * 3 + [False] * 5
    assert rows["lag_days"][:3].to_list() == pytest.approx([3, -7, 21], rel=0.35)


def test_a_lag_is_found_in_data_dated_by_week():
    series = daily_counts(replace(BUSY, days=1400, lags={1: 14}))
    for daily in series:
        weekly = daily.reshape(200, 7, *daily.shape[1:]).sum(axis=1)
        daily[:] = 0
        daily[::7] = weekly
    row = compare_series(*series).row(0, named=True)
    assert row["p_value"] < 0.001
    assert row["lag_days"] == 14


@pytest.mark.parametrize("test", [lag_run, event_run])
def test_shared_waves_trends_and_spikes_raise_few_alarms(test):
    plan = replace(BUSY, claims=100, days=500, memory=0.95, shared=0.9, trend=0.8, spikes=0.005)
    rows = pl.concat(test(replace(plan, seed=seed)) for seed in range(4))
    assert rows["p_value"].count() > 350
    assert (rows["p_value"] < 0.05).mean() < 0.075
    assert rows["found"].sum() <= 1


@pytest.fixture(scope="module")
def planted():
    plan = Plan(claims=10, posts=10_000, articles=12_000, days=400, bursts=0.1, trend=0)
    effects = {"jumps": {1: 0.2}, "outlet_gaps": {2: 0.3}, "uptake": {3: 0, 4: 4}}
    truth = simulate(replace(plan, **effects))
    return truth, posts_of(truth), news_of(truth, flawless=True)


def test_a_planted_fall_is_found_at_its_date_only(planted):
    truth, _, news = planted
    rows = event_change(news, truth.plan.event, [28])
    assert rows["finding"].to_list() == ["fell", "unclear", "too little data", *["unclear"] * 7]
    assert rows["change_low"][0] < rows["change"][0] < rows["change_high"][0] < 0
    elsewhere = event_change(news, truth.plan.event - timedelta(90), [28])
    assert not {"rose", "fell"} & set(elsewhere["finding"])


def test_an_event_outside_the_data_gives_no_change(planted):
    truth, _, news = planted
    rows = event_change(news, truth.plan.event + timedelta(5000), [28, 91])
    assert rows["change"].count() == 0
    assert set(rows["finding"]) == {"too little data"}


def test_planted_uptake_and_outlet_differences_are_found(planted):
    _, posts, news = planted
    rows = uptake(news, overall_shares(posts)).sort("claim_id")
    assert rows["finding"][2:4].to_list() == ["passed over", "taken up"]
    assert rows["articles"][2] == 0 < rows["news_high"][2]
    distinctive = group_claims(news).drop_nulls("distinctive_rank")
    assert distinctive.select("group", "claim_id").rows() == [("outlet 1", 2)]


@pytest.mark.parametrize("shift", [380, 2000])
def test_corpora_that_barely_overlap_are_not_tested(planted, shift):
    _, posts, news = planted
    later = replace(news, texts=news.texts.with_columns(pl.col("day") + timedelta(shift)))
    shared = overlap(posts, later)
    assert overlap(posts, news).enough
    assert not shared.enough
    rows, together = lead_lag(posts, later, shared)
    assert {together["finding"], *rows["finding"]} == {"too little data"}


def test_sums_over_claims_leave_out_those_that_a_broader_one_holds():
    truth = simulate(Plan(claims=4, posts=20_000, articles=6000, days=300, lags={1: 3}))
    posts, news = posts_of(truth), news_of(truth)

    def with_child(tally):
        hits = pl.concat(
            [tally.hits, tally.hits.filter(claim_id=1).with_columns(claim_id=99)],
            how="vertical_relaxed",
        )
        claims = pl.concat([tally.claims, pl.Series([99], dtype=tally.claims.dtype)])
        return replace(tally, hits=hits, claims=claims, parents={99: 1})

    def answers(posts, news):
        together = lead_lag(posts, news, overlap(posts, news))[1]
        ratios = uptake(news, overall_shares(posts)).sort("claim_id")["ratio"]
        return [together["p_value"], *ratios[:4]]

    assert answers(with_child(posts), with_child(news)) == pytest.approx(
        answers(posts, news), rel=1e-4, abs=0
    )
