from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from claimscope.estimates.groups import group_claims, no_claim_shares
from claimscope.estimates.intervals import compare_rates, q_values
from claimscope.estimates.periods import calendar, choose_periods
from claimscope.estimates.shares import Cells
from claimscope.estimates.tally import tally_news, tally_posts
from claimscope.estimates.trends import trends


def texts(days, groups=None, copies=None, **others):
    dates = [day and datetime.fromisoformat(day).replace(tzinfo=UTC) for day in days]
    table = pl.DataFrame(
        {
            "date": pl.Series(dates, dtype=pl.Datetime("us", "UTC")),
            "group": pl.Series(groups or [None] * len(days), dtype=pl.String),
            "copy_of": pl.Series(copies or [None] * len(days), dtype=pl.UInt32),
            **others,
        }
    )
    return table.with_row_index("row")


def news(unit="articles", stance=True):
    articles = texts(
        ["2019-01-01", "2019-01-20", "2019-03-05", "2019-04-10", None],
        ["Herald", "Post", "Herald", None, "Post"],
        windows=[10, 10, 20, 5, 5],
    )
    matches = pl.DataFrame(
        [
            *((0, 1, stance) for stance in ("agree", "agree", "disagree", "neither")),
            (1, 1, "neither"),
            (2, 1, None),
            (4, 1, "agree"),
        ],
        {"row": pl.UInt32, "claim_id": pl.Int32, "stance": pl.String},
        orient="row",
    )
    matches = matches if stance else matches.drop("stance")
    return tally_news(articles, matches, pl.Series("claim_id", [1, 2], pl.Int32), unit)


def posts(claims, groups, copies=None):
    table = texts([None] * len(claims), groups, copies, claim_id=pl.Series(claims, dtype=pl.Int32))
    return with_one_claim_each(table.with_columns(account="group"))


def with_one_claim_each(table):
    matches = table.select("row", "claim_id").drop_nulls()
    return tally_posts(table, matches, matches["claim_id"].unique())


def cell(table, claim_id=1, group="(all)", period="(all)"):
    return table.filter(claim_id=claim_id, group=group, period=period).row(named=True)


def test_an_article_counts_once_and_stances_stay_apart():
    row = cell(trends(news(), "month", 1000).table)
    counts = [row[name] for name in ("total", "agree", "disagree", "neither", "not_judged")]
    assert counts == [5, 2, 1, 1, 1]
    assert (row["unit"], row["share"], row["disagree_share"]) == ("articles", 0.4, 0.2)


def test_passages_are_counted_against_windows():
    row = cell(trends(news("passages"), "month", 1000).table)
    assert (row["unit"], row["total"], row["agree"], row["neither"]) == ("passages", 50, 3, 2)


def test_without_stance_every_match_repeats():
    row = cell(trends(news(stance=False), "month", 1000).table)
    assert (row["agree"], row["disagree"], row["disagree_share"]) == (4, None, None)


def test_an_empty_month_has_no_share_and_a_cut_month_is_marked():
    table = trends(news(), "month", 1000).table
    february = cell(table, period="2019-02")
    assert (february["total"], february["share"], february["share_high"]) == (0, None, None)
    assert table.filter("partial")["period"].unique().to_list() == ["2019-04"]


def test_undated_and_ungrouped_texts_add_up_to_the_total():
    table = trends(news(), "month", 1000).table.filter(claim_id=1)
    for whole, parts in (("group", "period"), ("period", "group")):
        rows = table.filter(pl.col(whole) == "(all)", pl.col(parts) != "(all)")
        assert rows.select(pl.sum("total", "agree")).row(0) == (5, 2)
    assert cell(table, period="(undated)")["agree"] == cell(table, group="(no group)")["total"] == 1


def test_an_absent_claim_keeps_its_zeros_and_an_interval():
    row = cell(trends(news(), "month", 1000).table, claim_id=2)
    assert (row["agree"], row["share_low"]) == (0, 0)
    assert row["share_high"] == pytest.approx(1.96**2 / (5 + 1.96**2), abs=1e-4)


@pytest.mark.parametrize("max_rows", [14, 18, 24])
def test_a_row_limit_drops_whole_series_but_no_count(max_rows):
    full, cut = (trends(news(), "month", rows) for rows in (1000, max_rows))
    assert cut.table.height <= max_rows < full.table.height
    assert cut.counts.equals(full.counts)
    kept, whole = (
        found.table.filter(pl.col("period") != "(all)").group_by("group").len()
        for found in (cut, full)
    )
    assert set(kept.rows()) <= set(whole.rows())


def test_groups_take_a_longer_period_to_fit():
    days = [f"2019-{month:02}-15" for month in range(1, 13)] * 3
    table = texts(days, [*"a" * 12, *"b" * 12, *"c" * 12], claim_id=[1] * 36, account=[None] * 36)
    found = trends(with_one_claim_each(table), "month", 30, coarsen=True)
    assert found.group_period == "quarter"
    assert cell(found.table, group="c", period="2019-Q2")["total"] == 3


def test_periods_suit_the_span_and_a_stray_date_adds_one_row():
    decade = pl.date_range(date(2010, 1, 1), date(2019, 12, 31), eager=True)
    assert choose_periods(decade, decade.tail(60)) == ["month", "week"]
    assert choose_periods(decade, decade.tail(400)) == ["month", "month"]
    days = pl.Series([date(1970, 1, 1), date(2018, 12, 31), date(2019, 1, 14)])
    assert calendar(days, "week")["period"].to_list()[1:] == ["2019-W01", "2019-W02", "2019-W03"]


@pytest.mark.parametrize("texts", [5, 20, 79])
@pytest.mark.parametrize("strays", [[1970], [1900, 2099], [1970, 1970, 2004]])
def test_stray_dates_change_neither_the_period_nor_which_are_partial(texts, strays):
    days = [date(2024, 1, 10) + timedelta(n * 220 // texts + 30 * bool(n)) for n in range(texts)]
    strays = [date(year, 1, 1) for year in strays[: texts // 4]]
    dated = pl.Series(days + strays)
    assert choose_periods(dated) == ["month"]
    assert calendar(dated, "month").filter(period="2024-01")["partial"].item()


def test_clustered_variance_equals_the_sum_over_clusters():
    random = np.random.default_rng(0)
    story = random.integers(0, 60, 400)
    sizes = np.bincount(story)
    # The claim is in the largest stories, so its own variance outweighs the general allowance.
    said = np.isin(story, np.argsort(sizes)[-15:])
    table = pl.DataFrame({"story": story, "size": 1}).with_row_index("row")
    found = Cells(table, []).shares(table.filter(said).select("row", claim_id=1, agree=1))
    share = said.mean()
    variance = ((np.bincount(story, said) - share * sizes) ** 2 / (1 - sizes / 400)).sum() / 400**2
    assert found["effective"].item() == pytest.approx(share * (1 - share) / variance)


def test_copies_and_prolific_accounts_widen_the_interval():
    def width(tally):
        row = cell(trends(tally, "month", 0).table)
        return row["share_high"] - row["share_low"]

    claims = [1] * 40 + [None] * 360
    spread = width(posts(claims, [str(n % 20) for n in range(400)]))
    assert width(posts(claims, [str(n // 20) for n in range(400)])) > 3 * spread
    assert width(posts(claims, None, [0] * 40 + [None] * 360)) > 3 * spread


def test_a_groups_top_claim_need_not_be_its_distinctive_one():
    claims = [1] * 50 + [2] * 30 + [None] * 20 + [1] * 50 + [2] + [None] * 49
    tally = posts(claims, ["a"] * 100 + ["b"] * 100)
    rows = group_claims(tally).select("group", "claim_id", "top_rank", "distinctive_rank")
    assert rows.rows() == [("a", 1, 1, None), ("a", 2, 2, 1), ("b", 1, 1, None), ("b", 2, 2, None)]
    assert no_claim_shares(tally)["no_claim_share"].to_list() == pytest.approx([0.345, 0.2, 0.49])


def test_adjusted_p_values_and_ratio_limits_match_scipy():
    from scipy import stats

    p_values = [0.04, None, 0.001, 0.3, 0.04, 0.9]
    ours = pl.DataFrame({"p": p_values}).select(q_values(pl.col("p"))).to_series()
    assert ours[1] is None
    expected = stats.false_discovery_control([p for p in p_values if p])
    assert ours.drop_nulls().to_list() == pytest.approx(expected)
    row = compare_rates(*np.array([[0.03], [1000], [0.005], [2000]])).row(named=True)
    low, high = stats.binomtest(30, 40).proportion_ci()
    assert (row["ratio_low"], row["ratio_high"]) == pytest.approx(
        (2 * low / (1 - low), 2 * high / (1 - high))
    )
