"""Invented studies whose truth is known. No model is needed to build or code one.

Run ``python -m benchmarks.simulated_study DIR [--full] [--coded]`` to write one.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.simulated_world import FLOOR, SLOTS, Plan, Truth, simulate
from claimscope import sample, validate
from claimscope.codebook.claims import Claim, Codebook
from claimscope.codebook.storage import save_codebook
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.estimates.estimate import write_estimates
from claimscope.estimates.options import EstimateSettings
from claimscope.matching.cutoff import stance_of
from claimscope.matching.options import CUTOFF
from claimscope.options import Given
from claimscope.settings import Settings, kept
from claimscope.study.folder import Draft, updating
from claimscope.study.schema import (
    ARTICLE_WINDOWS,
    ARTICLES,
    ASSIGNMENTS,
    MATCHES,
    POST_MATCHES,
    POSTS,
    TRACED_CLAIMS,
)
from claimscope.validation.population import Population
from claimscope.validation.summary import write_validation

PLANTED = Plan(lags={1: 14, 2: -14}, jumps={3: 8.0}, outlet_gaps={4: 0.2}, uptake={5: 0.0, 6: 3.0})
FULL = replace(
    PLANTED,
    claims=1000,
    posts=1_000_000,
    articles=130_000,
    days=3650,
    accounts=500,
    outlets=12,
    repeats=3,
)
_SUBJECTS = ["Quarry dust", "River sewage", "Airport noise", "Peat burning", "Diesel smoke"]
_HARMS = ["harms children", "raises bills", "drives out birds", "costs jobs", "spoils harvests"]
_PASSAGE = "Invented story {}, part {}. It stands in for two sentences. "
_WIDTH = len(_PASSAGE.format("0" * 6, "00"))
_MODEL = {"name": "simulated", "revision": "none", "precision": "none", "fingerprint": "simulated"}


def statement(claim_id: int) -> str:
    subject, harm = _SUBJECTS[claim_id % 5], _HARMS[claim_id // 5 % 5]
    return f"{subject} {harm} in invented district {claim_id}"


def build_study(path: Path, plan: Plan = PLANTED, **estimating: object) -> Truth:
    truth = simulate(plan)
    with updating(path, create=True) as draft:
        write_posts(draft, truth, _vectors(truth))
        _write_news(draft, truth, None, CUTOFF, plan.articles)
        given = Given(EstimateSettings, values={"event": plan.event} | estimating)
        write_estimates(draft, write_validation, Settings(draft, set()).settle("estimate", given))
    return truth


def trace_again(
    path: Path,
    truth: Truth,
    threshold: float | None = None,
    articles: int | None = None,
    cutoff: float = CUTOFF,
) -> None:
    """As ``trace`` would, with other options or with only the first so many articles."""
    with updating(path) as draft:
        _write_news(draft, truth, threshold, cutoff, articles or truth.plan.articles)
        write_estimates(draft, write_validation, kept(draft, "estimate", EstimateSettings), False)


@dataclass
class SimulatedRanking:
    """In place of the vectors: a text ranks by its closest candidate passage, if it has any."""

    truth: Truth
    population: Population
    statements: Sequence[str]

    def scores(self) -> Iterator[np.ndarray]:
        texts = self.population.texts
        closest = (
            self._closest().partition_by("claim", as_dict=True) if self.population.news else {}
        )
        for claim in range(len(self.statements)):
            scores = np.random.default_rng(claim).uniform(0, FLOOR, texts.height)
            if (pairs := closest.get((claim,))) is not None:
                scores[pairs["text"].to_numpy()] = pairs["similarity"]
            yield 10 * scores

    def best_passages(self, units: pl.DataFrame) -> pl.DataFrame:
        best = units.select("text", "claim").join(self._closest(), on=["text", "claim"], how="left")
        length = self.population.study.scan(ARTICLES).head(1).collect()["text"].str.len_chars()[0]
        width, slot = length // SLOTS * bool(self.population.news), pl.col("start").fill_null(0)
        end = (slot * width + width - 1).clip(0)
        return best.select(
            "text", "claim", pl.col("similarity").fill_null(0.1), start=slot * width, end=end
        )

    def judged(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.with_columns(agreement=0.1, disagreement=0.1, stance=pl.lit("neither"))

    def _closest(self) -> pl.DataFrame:
        claims = {int(text.split()[-1]): claim for claim, text in enumerate(self.statements)}
        claim = pl.col("claim_id").replace_strict(claims, default=None, return_dtype=pl.UInt32)
        pairs = self.truth.pairs.join(self.population.texts, on="row").with_columns(claim=claim)
        return pairs.sort("similarity").unique(["text", "claim"], keep="last")


def ranking_by(truth: Truth) -> AbstractContextManager:
    """Inside this block, ``sample`` works on a simulated study."""
    return patch("claimscope.validation.sample.Ranking", partial(SimulatedRanking, truth))


def true_codes(sheet: pl.DataFrame, truth: Truth) -> pl.DataFrame:
    """The sheet as a coder who makes no mistakes would fill it."""
    stories = truth.pairs.join(truth.articles.select("row", "story"), on="row")
    keys = ["story", "start", "claim_id"]
    numbers = pl.col("part").str.extract_groups(r"(\d+), part (\d+)").struct
    parts = sheet.with_columns(part=pl.col("passage").str.extract_all(r"\d+, part \d+"))
    parts = parts.explode("part").with_columns(
        story=numbers[0].cast(pl.Int64),
        start=numbers[1].cast(pl.Int64),
        claim_id=pl.col("claim").str.extract(r"(\d+)$").cast(pl.Int32),
    )
    # "agree" sorts first, so a whole article agrees if any part does.
    codes = parts.join(stories, on=keys).group_by("item").agg(code=pl.min("true_code"))
    coded = sheet.drop("code").join(codes, on="item", how="left", maintain_order="left")
    states = pl.col("passage").str.starts_with(pl.col("claim") + ",")
    code = pl.when(states).then(pl.lit("agree")).otherwise(pl.col("code").fill_null("neither"))
    return coded.with_columns(code=code).select(sheet.columns)


def code_study(path: Path, truth: Truth, n: int = 400) -> dict:
    """Draw a sample for two coders, of whom the second errs now and then, and validate it."""
    with TemporaryDirectory() as folder, ranking_by(truth):
        sheets = sample(path, n, Path(folder) / "sheet.csv", coders=2, floor=FLOOR)
        for turn, sheet in enumerate(sheets):
            coded = true_codes(read_table(sheet, typed=False), truth)
            slips = pl.int_range(pl.len()) % 25 < turn
            write_table(
                coded.with_columns(code=pl.when(slips).then(pl.lit("neither")).otherwise("code")),
                sheet,
            )
        return validate(path, sheets, coder_kind="model")


def _account(table: pl.DataFrame, name: str) -> dict:
    return {
        "files": [{"name": name, "sha256": "0" * 64, "rows": table.height, "format": "simulated"}],
        "columns": {role: role for role in ("id", "text", "date", "group")},
        "rows_read": table.height,
        "rows_used": table.height,
        "set_aside": {},
    }


def _as_corpus(table: pl.DataFrame, text: pl.Expr) -> pl.DataFrame:
    return table.select(
        (pl.col("row") + 1).cast(pl.String).alias("id"),
        text.alias("text"),
        *("date", "group", "copy_of"),
        set_aside=pl.lit(None, pl.String),
    )


def write_posts(draft: Draft, truth: Truth, vectors: np.ndarray) -> None:
    """As ``discover`` would, with ``vectors`` for the claims' centroids."""
    ids = range(1, truth.plan.claims + 1)
    said = pl.col("claim_id").replace_strict({k: statement(k) for k in ids}, default="Good morning")
    posts = _as_corpus(truth.posts, pl.format("{}, says post {}.", said, "story"))
    posts.write_parquet(draft.new_file(POSTS))
    truth.posts.select(
        posts["id"],
        "claim_id",
        theme_id=pl.col("claim_id") % 25 + 1,
        similarity=pl.lit(0.8, pl.Float32),
        nearest_claim_id=pl.col("claim_id").fill_null(1),
        reason=pl.when(pl.col("claim_id").is_null()).then(pl.lit("far from every claim")),
    ).write_parquet(draft.new_file(ASSIGNMENTS))
    truth.posts.select(
        "row",
        posts["id"],
        "claim_id",
        agreement=pl.lit(0.9, pl.Float32),
        disagreement=pl.lit(0.02, pl.Float32),
        stance=pl.lit("agree"),
    ).drop_nulls("claim_id").write_parquet(draft.new_file(POST_MATCHES))
    sizes = np.bincount(truth.posts["claim_id"].fill_null(0), minlength=len(ids) + 1)
    claims = {
        k: Claim(
            statement(k),
            k,
            found_statement=statement(k),
            centroid=vectors[k - 1],
            theme_id=k % 25 + 1,
            theme=statement(k).partition(" in ")[0],
            size=int(sizes[k]),
            density=0.8,
            stability=0.9,
            keywords=", ".join(statement(k).lower().split()[:4]),
            examples=[f"{statement(k)}, says example {turn}." for turn in (1, 2, 3)],
        )
        for k in ids
    }
    save_codebook(draft, Codebook(claims), None)
    draft.manifest["encoder"] = draft.manifest["stance_model"] = _MODEL | {"source": "object"}
    draft.manifest["discover"] = {
        "settings": {"method": "simulated", "claims": len(ids), "seed": truth.plan.seed},
        "posts": _account(posts, "invented posts"),
        "distinct_texts": posts["text"].n_unique(),
        "fitted_texts": posts.height,
        "claims": len(ids),
        "themes": min(len(ids), 25),
        "no_claim": {"far from every claim": int(sizes[0])},
    }


def _vectors(truth: Truth) -> np.ndarray:
    vectors = np.random.default_rng(0).normal(size=(truth.plan.claims, 16)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _passage(slot: pl.Expr) -> pl.Expr:
    story = pl.col("story").cast(pl.String).str.zfill(6)
    return pl.format(_PASSAGE, story, slot.cast(pl.String).str.zfill(2))


def _write_news(
    draft: Draft, truth: Truth, threshold: float | None, cutoff: float, count: int
) -> None:
    held = truth.articles.head(count)
    articles = _as_corpus(held, pl.concat_str(_passage(pl.lit(slot)) for slot in range(SLOTS)))
    articles.write_parquet(draft.new_file(ARTICLES))
    held.select("row", "windows").write_parquet(draft.new_file(ARTICLE_WINDOWS))
    ids = pl.Series("claim_id", range(1, truth.plan.claims + 1), pl.Int32)
    claims = ids.to_frame().with_columns(
        statement=pl.Series(map(statement, ids)),
        vector=pl.Series(_vectors(truth)),
        parent_id=pl.lit(None, pl.Int32),
        counted=pl.Series([[statement(claim_id)] for claim_id in ids]),
    )
    claims.write_parquet(draft.new_file(TRACED_CLAIMS))
    pairs = truth.pairs.join(held.select("row", "story"), on="row", maintain_order="left").select(
        (pl.col("row") + 1).cast(pl.String).alias("id"),
        pl.col("start") * _WIDTH,
        ((pl.col("start") + 1) * _WIDTH - 1).alias("end"),
        _passage(pl.col("start")).str.strip_chars().alias("passage"),
        *("claim_id", "similarity", "agreement", "disagreement"),
        *(stance_of(cutoff), "row", "shortlisted"),
    )
    is_match = pl.col("similarity") >= threshold if threshold else pl.col("shortlisted")
    matches = pairs.filter(is_match).drop("shortlisted")
    matches.write_parquet(draft.new_file(MATCHES))
    draft.manifest["news"] = _account(articles, "invented news")
    draft.manifest["trace"] = {
        "settings": {"threshold": threshold, "cutoff": cutoff, "window": 2, "stance": True},
        "articles": draft.manifest["news"],
        "windows": int(held["windows"].sum()),
        "windows_cut": 0,
        "candidates": matches.height,
        "not_judged": 0,
    }


if __name__ == "__main__":
    study = Path(sys.argv[1])
    known = build_study(study, FULL if "--full" in sys.argv else PLANTED)
    if "--coded" in sys.argv:
        code_study(study, known)
