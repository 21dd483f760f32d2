from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.simulated_world import Plan, simulate
from benchmarks.simulations import SMALL, STRATA, corrected_run, covers
from claimscope.estimates.tally import tally_news
from claimscope.estimates.trends import trends
from claimscope.validation.accuracy import best_value
from claimscope.validation.correction import correction_from
from claimscope.validation.priority_sampling import UNIT, draw, random_numbers, verdict
from claimscope.validation.rates import article_truths
from claimscope.validation.reliability import consensus, krippendorff_alpha


def as_codes(rows):
    """From one string for each coder, with a dot where an item has no code."""
    codes = [(item, code) for row in rows for item, code in enumerate(row) if code != "."]
    return pl.DataFrame(codes, ["item", "code"], orient="row")


def test_alpha_equals_a_case_worked_by_hand():
    # Of 8 paired values, 5 are a and 3 are b, and 2 ordered pairs differ: 1 - 7 * 2 / 30.
    alpha = krippendorff_alpha(as_codes(["aabab", "aabb."]))
    assert (alpha["estimate"], alpha["items"]) == (pytest.approx(8 / 15), 4)
    assert krippendorff_alpha(as_codes(["ab.", "..a"])) is None
    assert krippendorff_alpha(as_codes(["ab" * 10] * 2))["low"] == pytest.approx(0.7)


@pytest.mark.external
def test_alpha_equals_the_krippendorff_package():
    import krippendorff

    random = np.random.default_rng(0)
    table = np.where(random.random((4, 90)) < 0.7, random.integers(0, 3, 90), 0).astype(float)
    table[random.random(table.shape) < 0.4] = np.nan
    rows = [["." if np.isnan(value) else str(value) for value in row] for row in table]
    expected = krippendorff.alpha(table, level_of_measurement="nominal")
    assert krippendorff_alpha(as_codes(rows))["estimate"] == pytest.approx(expected)


def test_ties_share_the_vote_and_people_overrule_models():
    codes = as_codes(["aaa", "ab.", "b..", "bbb", "bbb"])
    kinds = ["human"] * 6 + ["model"] * 6
    votes = consensus(codes.with_columns(kind=pl.Series(kinds)))
    assert votes.rows() == [(0, "a", 1), (1, "a", 0.5), (1, "b", 0.5), (2, "a", 1)]


def test_random_numbers_are_uniform_even_for_keys_in_a_row():
    values = random_numbers(np.arange(20_000, dtype=np.uint64), np.full(20_000, 7, np.uint64))
    for uniform in (values, values * 2**26 % 1):
        assert np.histogram(uniform, 10, (0, 1))[0] == pytest.approx(2000, rel=0.1)


def test_weights_stay_unbiased_over_two_draws_from_different_matches():
    """The first draw lacks some articles and passages; the second lacks other passages."""
    whole = simulate(Plan(claims=3, posts=10, articles=400, days=20)).pairs
    whole = whole.with_columns(truth=(pl.col("true_code") == "agree").cast(float), stands_for=1.0)
    units, keys = whole.select(UNIT).unique(maintain_order=True), [*UNIT, "start"]
    was_there, is_there = (pl.col("row") < 300) & (pl.col("start") % 4 > 0), pl.col("start") % 4 < 3
    pairs, totals = whole.filter(is_there), []
    for seed in range(40):
        random_number = np.random.default_rng(seed).random(units.height)
        frame = whole.join(units.with_columns(random_number=random_number), on=UNIT)
        early = frame.filter(was_there).with_columns(shortlisted=pl.col("similarity") >= 0.7)
        early = early.with_columns(verdict(True), depth=pl.lit(None, float), passed_over=False)
        first = draw(early, STRATA, 250)
        held = first.select(*keys, "depth", before="probability")
        visited = pl.struct(UNIT).is_in(first.select(pl.struct(UNIT)).to_series().implode())
        frame = frame.filter(is_there).join(held, on=keys, how="left")
        frame = frame.with_columns(verdict(True), passed_over=visited & was_there)
        both = draw(frame, STRATA, 250).with_columns(
            pl.max_horizontal("probability", "before"), draw=1, unit_verdict=pl.lit("near miss")
        )
        assert (both.height, both["is_new"].sum()) == (250 + first.filter(is_there).height, 250)
        articles = article_truths(both.with_columns(verdict=pl.lit("near miss")))
        passages = (both["truth"] / both["probability"]).sum()
        totals.append(
            [(1 / both["probability"]).sum(), passages, articles["weight"].dot(articles["truth"])]
        )
    true = pairs.filter(truth=1)
    expected = [pairs.height, true.height, true.n_unique(UNIT)]
    error = np.std(totals, axis=0) / np.sqrt(len(totals))
    assert (np.abs(np.mean(totals, axis=0) - expected) < 3 * error).all()


def test_corrected_intervals_cover_what_raw_ones_miss():
    plan = replace(SMALL, claims=5, posts=10, claim_bias=0.4)
    rows = pl.concat(corrected_run(replace(plan, seed=seed), 400)[0] for seed in range(5))
    totals = rows.filter(group="(all)", period="(all)")
    assert totals.select(covers("share").mean()).item() < 0.6
    assert rows.select(covers("corrected").mean()).item() > 0.92
    assert (rows["corrected_high"] > rows["corrected_low"]).all()


def simple_case():
    """One claim, one passage an article, and 600 of 60,000 articles coded at random."""
    random = np.random.default_rng(0)
    true = random.random(60_000) < 0.2
    flagged = random.random(60_000) < np.where(true, 0.85, 0.15)
    pairs = pl.DataFrame({"truth": true * 1.0, "stance": np.where(flagged, "agree", "neither")})
    pairs = pairs.with_row_index("row").with_columns(
        claim_id=1, start=0, shortlisted=True, stands_for=1.0, probability=0.01, draw=1
    )
    pairs = pairs.with_columns(verdict(True))
    articles = pairs.select("row", date=pl.lit(None, pl.Datetime), group=None, copy_of=None)
    news = tally_news(articles, pairs, pl.Series("claim_id", [1], pl.Int32), "articles")
    groups = news.texts.select("row", "group")
    correct = correction_from(pairs, pairs[:600], groups, "articles", news.claims, pairs["row"])
    return trends(news, "month", 10, correct).table.row(0, named=True), true * 1.0, flagged * 1.0


def test_the_simple_case_is_post_stratification():
    row, true, flagged = simple_case()
    rates = [true[:600][flagged[:600] == said].mean() for said in (0, 1)]
    assert row["corrected_share"] == pytest.approx(np.interp(flagged.mean(), [0, 1], rates))


@pytest.mark.external
def test_the_simple_case_agrees_with_ppi_python():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    row, true, flagged = simple_case()
    data = true[:600], flagged[:600], flagged[600:]
    assert row["corrected_share"] == pytest.approx(ppi_mean_pointestimate(*data)[0], abs=0.001)
    limits = np.ravel(ppi_mean_ci(*data, alpha=0.05))
    assert [row["corrected_low"], row["corrected_high"]] == pytest.approx(limits, abs=0.003)


def test_the_best_threshold_is_scored_on_codes_that_did_not_choose_it():
    random = np.random.default_rng(0)
    coded = pl.DataFrame({"similarity": random.uniform(0.5, 0.9, 200)}).with_row_index("row")
    coded = coded.with_columns(claim_id=1, weight=1.0)
    clean = coded.with_columns(truth=(pl.col("similarity") >= 0.72).cast(float))
    assert best_value(clean, "threshold", pl.lit(True), 0.5, 0.6)[1]["threshold"] == 0.72
    flawless = best_value(clean, "threshold", pl.col("truth") == 1, 0.5, 0.6)[1]["f1"]
    assert flawless["estimate"] == pytest.approx(1)
    assert 0.95 < flawless["low"] < 0.99
    noise = coded.with_columns(
        truth=(random.random(200) < 0.1 + 0.8 * (coded["similarity"].to_numpy() - 0.5)) * 1.0
    )
    curve, best = best_value(noise, "threshold", pl.lit(True), 0.5, 0.6)
    assert best["f1"]["estimate"] < max(point["f1"] for point in curve)
