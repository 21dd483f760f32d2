"""Coverage, false alarms and power of the estimates, in studies whose truth is known.

Run ``python -m benchmarks.simulations [PART...] [--runs N] [--seed S]``. No data is needed.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import claimscope
from benchmarks.harness import print_table
from benchmarks.simulated_study import build_study, ranking_by, true_codes
from benchmarks.simulated_world import Plan, Truth, daily_rates, simulate
from claimscope.estimates.asymmetry import compare_series
from claimscope.estimates.events import compare_event, windows_for
from claimscope.estimates.groups import group_claims
from claimscope.estimates.intervals import LEVEL, q_values, wilson
from claimscope.estimates.tally import Tally, tally_news, tally_posts
from claimscope.estimates.trends import trends
from claimscope.estimates.uptake import overall_shares, uptake
from claimscope.study.schema import ALL

SMALL = Plan(claims=20, posts=10_000, articles=4000, days=365, outlets=4)
_RARE = 5
Rows = Iterator[list[object]]


def posts_of(truth: Truth) -> Tally:
    matches = truth.posts.select("row", "claim_id").drop_nulls()
    posts = truth.posts.with_columns(account="group")
    return tally_posts(posts, matches, matches["claim_id"].unique())


def news_of(truth: Truth, flawless: bool = False) -> Tally:
    matches = truth.pairs.filter("shortlisted")
    if flawless:
        matches = truth.pairs.with_columns(stance="true_code")
    claims = pl.Series("claim_id", range(1, truth.plan.claims + 1), pl.Int32)
    return tally_news(truth.articles, matches, claims, "articles")


def with_truth(table: pl.DataFrame, truth: Truth) -> pl.DataFrame:
    """Add each row's underlying share. The table's period is the quarter."""
    is_news = table["corpus"][0] == "news"
    texts = truth.articles if is_news else truth.posts
    texts = texts.with_columns(period=pl.col("date").dt.to_string("%Y-Q%q"))
    parts = []
    for (group, period), rows in table.filter(pl.col("total") > 0).group_by("group", "period"):
        cell = texts.filter(
            (pl.col("group") == group) | (group == ALL),
            (pl.col("period") == period) | (period == ALL),
        )
        shares = truth.news_shares(cell) if is_news else truth.post_rates[cell["day"]].mean(axis=0)
        parts.append(rows.with_columns(truth=shares[rows["claim_id"] - 1]))
    return pl.concat(parts)


def covers(name: str) -> pl.Expr:
    return pl.col("truth").is_between(pl.col(f"{name}_low"), pl.col(f"{name}_high"))


def raw_coverage(runs: int, seed: int) -> Rows:
    yield ["Raw shares", "Covered", "Rare cells", "If texts were independent"]
    found = []
    for run in range(runs // 2):
        truth = simulate(replace(SMALL, seed=seed + run))
        for tally, room in ((posts_of(truth), 0), (news_of(truth, flawless=True), 10**6)):
            found.append(with_truth(trends(tally, "quarter", room).table, truth))
    plain = pl.col("truth").is_between(*wilson(pl.col("share"), pl.col("total")))
    for (corpus,), rows in pl.concat(found).group_by("corpus", maintain_order=True):
        rare = rows.filter(pl.col("truth") * pl.col("total") < _RARE)
        checks = (rows, covers("share")), (rare, covers("share")), (rows, plain)
        yield [corpus, *(_percent(part.select(check).to_series()) for part, check in checks)]


def corrected_run(plan: Plan, n: int, filled: float = 1) -> tuple[pl.DataFrame, list[bool]]:
    """Corrected trends beside the truth, and whether precision and recall were covered."""
    with TemporaryDirectory() as folder:
        study = Path(folder) / "study"
        truth = build_study(study, replace(plan, posts=10), period="quarter", event=None)
        with ranking_by(truth):
            (path,) = claimscope.sample(study, n, Path(folder) / "sheet.csv", seed=plan.seed)
        sheet = true_codes(pl.read_csv(path), truth).head(round(n * filled))
        scores = claimscope.validate(study, sheet)["matches"]
        table = claimscope.Study(study).trends.filter(corpus="news")
    unit, flagged = ["row", "claim_id"], truth.pairs.filter("shortlisted", stance="agree")
    true = truth.pairs.filter(true_code="agree").unique(unit)
    wanted = {
        "precision": (flagged["true_code"] == "agree").mean(),
        "recall": true.join(flagged, on=unit, how="semi").height / true.height,
    }
    hits = [scores[name]["low"] <= value <= scores[name]["high"] for name, value in wanted.items()]
    return with_truth(table, truth), hits


def corrected_coverage(runs: int, seed: int) -> Rows:
    yield [
        *("Matcher's errors", "Claim", "Claim by quarter", "By outlet too", "Rare cells"),
        *("Raw share", "Precision and recall", "Total over true"),
    ]
    by_claim = replace(SMALL, claim_bias=0.6)
    scenarios = {
        "One claim, 400 codes": (replace(SMALL, claims=1, repeats=0.1, articles=8000), 400, 1),
        "Alike for 20 claims": (SMALL, 400, 1),
        "Differ by claim": (by_claim, 400, 1),
        "Differ by claim and outlet": (replace(by_claim, outlet_bias=0.4), 400, 1),
        "Differ by claim, sheet half filled": (by_claim, 400, 0.5),
        "Rare claims": (replace(SMALL, claims=10, articles=20_000, repeats=0.02), 400, 1),
    }
    whole, overall = pl.col("group") == ALL, pl.col("period") == ALL
    rare = pl.col("truth") * pl.col("total") < _RARE
    for turn, (name, (plan, n, filled)) in enumerate(scenarios.items()):
        seeds = seed + turn * runs + np.arange(runs)
        results = [corrected_run(replace(plan, seed=int(each)), n, filled) for each in seeds]
        rows = pl.concat(table for table, _ in results).with_columns(hit=covers("corrected"))
        kinds = whole & overall, whole & ~overall, ~whole & ~overall, rare
        totals = rows.filter(whole & overall)
        yield [
            name,
            *(_percent(rows.filter(kind)["hit"]) for kind in kinds),
            _percent(totals.select(covers("share")).to_series()),
            _percent(np.array([hits for _, hits in results])),
            f"{totals['corrected_share'].sum() / totals['truth'].sum():.2f}",
        ]


def daily_counts(plan: Plan) -> list[np.ndarray]:
    """Counts and totals of posts, then of articles, without making the texts."""
    random = np.random.default_rng(plan.seed)
    days = np.arange(plan.days)
    volume = (1 + days / plan.days) * np.where(days % 7 < 5, 1, 0.5)
    series = []
    for rates, texts in zip(daily_rates(plan, random), (plan.posts, plan.articles), strict=True):
        totals = random.poisson(texts * volume / volume.sum())
        series += [random.binomial(totals[:, None], rates.clip(0, 1)), totals]
    return [values.astype(float) for values in series]


_SERIES = Plan(claims=50, posts=200_000, articles=40_000)
_NULLS = {
    "Independent texts": replace(_SERIES, bursts=0, trend=0),
    "Shared bursts and trends": _SERIES,
    "Slow shared waves": replace(_SERIES, memory=0.98, shared=0.9, trend=0.8),
    "One-day spikes": replace(_SERIES, spikes=0.01),
    "Rare claims": replace(_SERIES, posts=10_000, articles=2000),
    "Four months": replace(_SERIES, days=120, posts=30_000, articles=8000),
    "Few texts a day": replace(_SERIES, claims=10, posts=1500, articles=600),
    "300 claims": replace(_SERIES, claims=300),
}


def _tested(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(found=(q_values(pl.col("p_value")) <= LEVEL).fill_null(False))


def lag_run(plan: Plan) -> pl.DataFrame:
    return _tested(compare_series(*daily_counts(plan)).head(-1))


def event_run(plan: Plan) -> pl.DataFrame:
    return _tested(compare_event(*daily_counts(plan)[2:], plan.days // 2, windows_for(plan.days)))


def false_alarms(runs: int, seed: int) -> Rows:
    yield ["Nothing planted", "Lag: p < 0.05", "Any finding", "Event: p < 0.05", "Any finding"]
    for turn, (name, plan) in enumerate(_NULLS.items()):
        row: list[object] = [name]
        for test in (lag_run, event_run):
            tables = [test(replace(plan, seed=seed + turn * runs + run)) for run in range(runs)]
            row.append(_percent(pl.concat(tables)["p_value"].drop_nulls() < LEVEL))
            row.append(_percent([table["found"].any() for table in tables]))
        yield row


def power(runs: int, seed: int) -> Rows:
    yield ["Planted in 5 of 50 claims", "Found", "Within half of its size", "Other claims found"]
    planted = range(1, 26, 5)
    steady = replace(_SERIES, bursts=0.3)
    cases = [
        (f"Lag of {n} days", replace(_SERIES, lags=dict.fromkeys(planted, n)))
        for n in (2, -7, 14, -28, 60)
    ]
    cases += [
        (f"Jump x{n}, {name} bursts", replace(plan, jumps=dict.fromkeys(planted, n)))
        for name, plan in (
            ("no", replace(steady, bursts=0, trend=0)),
            ("mild", steady),
            ("strong", _SERIES),
        )
        for n in (2, 4)
    ]
    for name, plan in cases:
        test = lag_run if plan.lags else event_run
        tables = (test(replace(plan, seed=seed + run)) for run in range(runs // 4))
        rows = pl.concat(table.with_row_index("claim_id", 1) for table in tables)
        is_planted = pl.col("claim_id").is_in(list(planted))
        size = pl.col("after_share") / pl.col("before_share") / plan.jumps.get(1, 1)
        size = pl.col("lag_days") / plan.lags[1] if plan.lags else size
        close = rows.filter(is_planted, "found").select(size.is_between(0.5, 1.5)).to_series()
        found = (_percent(rows.filter(kind)["found"]) for kind in (is_planted, ~is_planted))
        yield [name, next(found), _percent(close), next(found)]


def differences(runs: int, seed: int) -> Rows:
    yield ["Question", "Nothing planted: any finding", "Planted: found"]
    plain = replace(SMALL, trend=0, bursts=0.3, shared=1)
    planted = replace(plain, outlet_gaps={2: 0.33}, uptake={4: 0.2, 6: 3})
    outlets, uptakes = ([], []), ([], [])
    for run in range(runs):
        for is_planted, plan in enumerate((plain, planted)[: 1 + (run < runs // 4)]):
            truth = simulate(replace(plan, seed=seed + run))
            news = news_of(truth, flawless=True)
            apart = group_claims(news).drop_nulls("distinctive_rank")
            taken = uptake(news, overall_shares(posts_of(truth))).filter(pl.col("q_value") <= LEVEL)
            if is_planted:
                outlets[1].append(apart.filter(group="outlet 1", claim_id=2).height)
                uptakes[1].append(taken.filter(claim_id=4, finding="passed over").height)
                uptakes[1].append(taken.filter(claim_id=6, finding="taken up").height)
            else:
                outlets[0].append(apart.height > 0)
                uptakes[0].append(taken.height > 0)
    yield ["One outlet repeats a claim 3 times as often", *map(_percent, outlets)]
    yield ["The press takes a claim up x3, or passes it over x0.2", *map(_percent, uptakes)]


def _percent(hits: object) -> str:
    values = np.asarray(hits, float)
    return f"{values.mean():.1%}" if values.size else "none"


PARTS = {
    "raw": raw_coverage,
    "corrected": corrected_coverage,
    "alarms": false_alarms,
    "power": power,
    "differences": differences,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=100_000)
    asked = parser.parse_args()
    for part in [part for part in PARTS if part in asked.parts] or PARTS:
        lines = PARTS[part](asked.runs, asked.seed)
        print_table(next(lines), lines)
        print()
