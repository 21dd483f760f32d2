from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks.simulations import SMALL, corrected_run, covers
from claimscope.estimates.tally import tally_news
from claimscope.estimates.trends import trends
from claimscope.validation.accuracy import best_value
from claimscope.validation.correction import Correction, TrueCounts
from claimscope.validation.priority_sampling import Design, bands_of, random_numbers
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


def test_every_pair_is_drawn_as_often_as_its_probability_says_over_two_draws():
    """The second draw has other bands. One text has 50 copies, and half are long."""
    random, texts = np.random.default_rng(0), 40
    sizes, long = np.r_[50.0, np.ones(texts - 1)], np.arange(texts) % 2 == 0
    designs = [
        [bands_of(scores, scores > 1) for scores in random.normal(size=(2, texts))]
        for _ in range(2)
    ]
    row, weights, runs = ["text", "claim", "whole"], [], 300
    for _ in range(runs):
        articles, claims = (random.integers(0, 2**63, n).astype(np.uint64) for n in (texts, 2))
        held = pl.DataFrame(schema={"text": pl.Int64, "claim": pl.Int32, "whole": pl.Boolean})
        for bands in designs:
            drawn = Design(articles, sizes, long, claims, bands, [np.arange(0)] * 2).draw(20, held)
            assert drawn["is_new"].sum() == 20
            held = (
                pl.concat([held, drawn], how="diagonal_relaxed")
                .group_by(row)
                .agg(pl.max("probability"))
            )
        weights.append(held)
    means = pl.concat(weights).group_by(row).agg(weight=(1 / pl.col("probability")).sum() / runs)
    assert means.height == 2 * (texts + texts // 2)
    for whole in (False, True):
        assert means.filter(whole=whole)["weight"].mean() == pytest.approx(1, abs=0.1)
    assert means.filter(whole=False)["weight"].to_numpy() == pytest.approx(1, abs=0.6)


def test_corrected_intervals_cover_what_raw_ones_miss():
    plan = replace(SMALL, claims=5, articles=1500, claim_bias=0.4)
    rows = pl.concat(corrected_run(replace(plan, seed=seed), 400)[0] for seed in range(3))
    totals = rows.filter(group="(all)", period="(all)")
    assert totals.select(covers("share").mean()).item() < 0.6
    assert rows.select(covers("corrected").mean()).item() > 0.92
    assert (rows["corrected_high"] > rows["corrected_low"]).all()


def simple_case():
    """One claim, one passage an article, and 600 of 60,000 articles coded at random."""
    random = np.random.default_rng(0)
    true = random.random(60_000) < 0.2
    flagged = random.random(60_000) < np.where(true, 0.85, 0.15)
    pairs = pl.DataFrame({"passage": true * 1.0, "stance": np.where(flagged, "agree", "neither")})
    pairs = pairs.with_row_index("row").with_columns(claim_id=1, text="row", size=1, long=False)
    articles = pairs.select("row", date=pl.lit(None, pl.Datetime), group=None, copy_of=None)
    news = tally_news(articles, pairs, pl.Series("claim_id", [1], pl.Int32), "articles")
    none = pl.lit(None, pl.Float64)
    coded = pairs[:600].select(
        "text", "passage", claim=0, passage_weight=100.0, whole=none, whole_weight=none
    )
    counts = TrueCounts(
        pairs.select("text", "row", "size", "long"),
        [np.where(flagged, 0, 3).astype(np.uint8)],
        coded,
    )
    extra = pairs.clear().select("row", "claim_id", passages="passage")
    correct = Correction(counts, [1], news.texts.with_columns(text="row"), extra, [True])
    return trends(news, "month", 10, correct).table.row(0, named=True), true * 1.0, flagged * 1.0


def test_a_few_whole_articles_that_add_nothing_leave_little_for_the_rest():
    """Half of 200 coded passages agree, and none of the 8 others that were also read whole."""
    texts = pl.DataFrame({"size": [1] * 3000, "long": True}).with_row_index("text")
    whole = pl.when(pl.col("text") < 16).then(pl.col("text") % 2 * 1.0)
    coded = texts.head(200).select(
        "text", claim=0, passage=pl.col("text") % 2 * 1.0, passage_weight=15.0, whole=whole
    )
    bands = (np.arange(3000) % 3).astype(np.uint8)
    counts = TrueCounts(texts, [bands], coded.with_columns(whole_weight=pl.lit(190.0)))
    assert 1500 < counts.total().mean() < 1590


def test_the_simple_case_is_post_stratification():
    row, true, flagged = simple_case()
    rates = [true[:600][flagged[:600] == said].mean() for said in (0, 1)]
    assert row["corrected_share"] == pytest.approx(
        np.interp(flagged.mean(), [0, 1], rates), abs=0.003
    )


@pytest.mark.external
def test_the_simple_case_agrees_with_ppi_python():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    row, true, flagged = simple_case()
    data = true[:600], flagged[:600], flagged[600:]
    assert row["corrected_share"] == pytest.approx(ppi_mean_pointestimate(*data)[0], abs=0.003)
    limits = np.ravel(ppi_mean_ci(*data, alpha=0.05))
    assert [row["corrected_low"], row["corrected_high"]] == pytest.approx(limits, abs=0.003)


def test_the_best_threshold_is_scored_on_codes_that_did_not_choose_it():
    random = np.random.default_rng(0)
    coded = pl.DataFrame({"similarity": random.uniform(0.5, 0.9, 200)}).with_row_index("row")
    coded = coded.with_columns(article="row", statement=1, weight=1.0, flagged=True)
    clean = coded.with_columns(truth=(pl.col("similarity") >= 0.72).cast(float))
    assert best_value(clean, "threshold", pl.lit(True), 0.5, 0.6, 1)[1]["threshold"] == 0.72
    flawless = best_value(clean, "threshold", pl.col("truth") == 1, 0.5, 0.6, 1)[1]["f1"]
    assert flawless["estimate"] == pytest.approx(1)
    assert 0.95 < flawless["low"] < 0.99
    noise = coded.with_columns(
        truth=(random.random(200) < 0.1 + 0.8 * (coded["similarity"].to_numpy() - 0.5)) * 1.0
    )
    curve, best = best_value(noise, "threshold", pl.lit(True), 0.5, 0.6, 1)
    assert best["f1"]["estimate"] < max(point["f1"] for point in curve)
