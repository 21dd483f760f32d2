"""What the codes say about the matches as they are now."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from claimscope.estimates.inputs import TracedNews
from claimscope.study.folder import Draft
from claimscope.study.schema import DRAW_PROBABILITIES, DRAWN_ITEMS, DrawRecord
from claimscope.validation.accuracy import accuracy, best_threshold, calibrated
from claimscope.validation.correction import LEAST_REACH, Correction, correction_from
from claimscope.validation.draw_log import (
    Reach,
    reach_of,
    read_coding,
    read_draws,
)
from claimscope.validation.priority_sampling import FLAGGED, NEAR
from claimscope.validation.rates import passage_weights
from claimscope.validation.reliability import consensus, krippendorff_alpha
from claimscope.validation.sampling_frame import SamplingFrame


@dataclass
class CodedMatches:
    draft: Draft
    news: TracedNews
    codes: pl.DataFrame

    @cached_property
    def items(self) -> pl.DataFrame:
        """Every drawn item, with the share of its deciding codes that agree and disagree."""
        code, vote = pl.col("code"), pl.col("vote")
        decided = (
            consensus(self.codes)
            .group_by("item")
            .agg(
                truth=vote.filter(code == "agree").sum(),
                denial=vote.filter(code == "disagree").sum(),
                code=pl.when(pl.len() == 1).then(code.first()),
            )
        )
        items = read_coding(self.draft, DRAWN_ITEMS)
        return items.join(decided, on="item", how="left", maintain_order="left")

    @cached_property
    def coded(self) -> pl.DataFrame:
        return self.items.drop_nulls("truth")

    @cached_property
    def draws(self) -> list[DrawRecord]:
        """A sheet that has not come back reaches nothing."""
        return [record for record in read_draws(self.draft) if record["draw"] in self.coded["draw"]]

    @cached_property
    def frame(self) -> SamplingFrame:
        last = self.draws[-1]
        return SamplingFrame(self.draft, self.news, last["floor"], last["seed"])

    @cached_property
    def reach(self) -> Reach:
        return reach_of(self.draws, self.frame)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        return self.frame.pairs.filter(self.reach.holds())

    @cached_property
    def drawn(self) -> pl.DataFrame:
        """The items that the sample's design still covers, coded or not."""
        last = self.draws[-1]["draw"]
        probabilities = read_coding(self.draft, DRAW_PROBABILITIES).filter(pl.col("draw") <= last)
        probabilities = probabilities.group_by("item").agg(pl.max("probability"))
        then = self.items.select("item", "draw", "truth", "denial", "code", "agreement", "stance")
        now = self.frame.located(self.items).filter(self.reach.holds())
        drawn = now.join(then, on="item", suffix="_then").join(probabilities, on="item")
        scores = (pl.coalesce(name, f"{name}_then") for name in ("agreement", "stance"))
        return drawn.with_columns(scores).sort("item")

    @cached_property
    def reached_matches(self) -> float:
        """The share of today's matches that could have been drawn."""
        matches = self.news.matches
        reached = self.reach.holds() & (pl.col("similarity") >= self.frame.floor)
        return matches.filter(reached).height / matches.height if matches.height else 1

    def record(self) -> dict[str, Any]:
        current = pl.col("statement").is_in(self.frame.claims["statement"].implode())
        fresh = self.coded.filter(current)
        sizes = dict(self.pairs.group_by("verdict").agg(pl.sum("stands_for")).rows())
        used = calibrated(passage_weights(self.drawn), sizes)
        near = pl.when(pl.col("verdict") == NEAR).then(pl.lit(NEAR))
        matcher = near.when(pl.col("verdict") == FLAGGED).then(pl.lit("agree"))
        confusion = used.drop_nulls("code").group_by(
            matcher.otherwise(pl.col("stance").fill_null("not judged")).alias("matcher"), "code"
        )
        return {
            "drawn": self.items.height,
            "coded": self.coded.height,
            "used": used.height,
            "stale": self.coded.height - fresh.height,
            "unresolved": fresh["code"].null_count(),
            "threshold": self.news.threshold,
            "floor": self.frame.floor,
            "reach": self.reached_matches,
            "alpha": krippendorff_alpha(self.codes.join(fresh, on="item", how="semi")),
            **accuracy(used, sizes),
            "confusion": confusion.len("items").sort("matcher", "code").to_dicts(),
            **self._thresholds(used),
        }

    def _thresholds(self, used: pl.DataFrame) -> dict[str, Any]:
        if used.is_empty():
            return {"by_threshold": [], "best_threshold": None, "best_plain_threshold": None}
        floor, threshold = self.frame.floor, self.news.threshold
        curve, best = plain = best_threshold(used, pl.lit(True), floor, threshold)
        if self.news.judged:
            near = used.filter(verdict=NEAR)
            lowest = floor if near["stance"].count() > near.height / 2 else max(threshold, floor)
            curve, best = best_threshold(used, pl.col("stance") == "agree", lowest, threshold)
        return {"by_threshold": curve, "best_threshold": best, "best_plain_threshold": plain[1]}

    def correction(self, unit: str) -> Correction | None:
        matches = self.news.matches.filter(self.reach.holds())
        if matches.height * LEAST_REACH > self.pairs.filter(pl.col("verdict") != NEAR).height:
            return None
        groups = self.news.tally(unit).texts.select("row", "group")
        everywhere = self.frame.pairs.filter(pl.col("claim_id").is_in(self.reach.claims.implode()))
        return correction_from(
            everywhere, self.drawn, groups, unit, self.reach.claims, self.reach.rows
        )
