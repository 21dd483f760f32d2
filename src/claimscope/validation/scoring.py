"""What the codes say about the matches as they are now."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from claimscope.estimates.inputs import TracedNews
from claimscope.study.folder import Draft
from claimscope.study.schema import DRAW_PROBABILITIES, DRAWN_ITEMS, DrawRecord
from claimscope.validation.accuracy import accuracy, best_value, calibrated
from claimscope.validation.correction import LEAST_REACH, Correction, correction_from
from claimscope.validation.draw_log import (
    Reach,
    is_within,
    reach_of,
    read_coding,
    read_draws,
    stance_fingerprint,
)
from claimscope.validation.priority_sampling import FLAGGED, NEAR
from claimscope.validation.rates import passage_weights
from claimscope.validation.reliability import consensus, krippendorff_alpha
from claimscope.validation.sampling_frame import PLACE, SamplingFrame

_LOWEST_CUTOFF = 0.05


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
    def drawn(self) -> pl.DataFrame:
        """The items that the sample's design still covers, coded or not."""
        last = self.draws[-1]["draw"]
        probabilities = read_coding(self.draft, DRAW_PROBABILITIES).filter(pl.col("draw") <= last)
        probabilities = probabilities.group_by("item").agg(pl.max("probability"))
        # A near miss has the scores that it was drawn with, unless another model gave them.
        model = stance_fingerprint(self.draft)
        alike = [r["draw"] for r in read_draws(self.draft) if r["stance_model"] == model]
        scored = pl.when(pl.col("draw").is_in(alike)).then(pl.col("agreement", "stance"))
        then = self.items.select("item", "draw", "truth", "denial", "code", scored)
        now = self.frame.located(self.items).join(self.reach.pairs, on=PLACE, how="semi")
        drawn = now.join(then, on="item", suffix="_then").join(probabilities, on="item")
        scores = (
            pl.when("shortlisted").then(name).otherwise(f"{name}_then")
            for name in ("agreement", "stance")
        )
        return drawn.with_columns(scores).sort("item")

    @cached_property
    def reached_matches(self) -> int:
        """How many of today's matches could have been drawn."""
        return int(self.reach.pairs["shortlisted"].sum())

    def record(self) -> dict[str, Any]:
        current = pl.col("statement").is_in(self.frame.claims["statement"].implode())
        fresh = self.coded.filter(current)
        sizes = dict(self.reach.pairs.group_by("verdict").agg(pl.sum("stands_for")).rows())
        used = calibrated(passage_weights(self.drawn), sizes)
        near = pl.when(pl.col("verdict") == NEAR).then(pl.lit(NEAR))
        matcher = near.when(pl.col("verdict") == FLAGGED).then(pl.lit("agree"))
        confusion = used.drop_nulls("code").group_by(
            matcher.otherwise(pl.col("stance").fill_null("not judged")).alias("matcher"), "code"
        )
        matches = self.news.matches.height
        return {
            "drawn": self.items.height,
            "coded": self.coded.height,
            "used": used.height,
            "stale": self.coded.height - fresh.height,
            "unresolved": fresh["code"].null_count(),
            "threshold": self.news.threshold,
            "cutoff": self.news.settings["cutoff"] if self.news.judged else None,
            "floor": self.frame.floor,
            "reach": self.reached_matches / matches if matches else 1,
            "alpha": krippendorff_alpha(self.codes.join(fresh, on="item", how="semi")),
            **accuracy(used, sizes),
            "confusion": confusion.len("items").sort("matcher", "code").to_dicts(),
            **self._cutoffs(used),
            **self._thresholds(used),
        }

    def _cutoffs(self, used: pl.DataFrame) -> dict[str, Any]:
        """What tracing with each cutoff would score. No cutoff finds a near miss."""
        option, cutoff = self.news.deciding
        if used.is_empty() or option != "cutoff":
            return {"by_cutoff": [], "best_cutoff": None}
        accepted = pl.col("shortlisted") & (pl.col("agreement") >= pl.col("disagreement"))
        curve, best = best_value(used, option, accepted, _LOWEST_CUTOFF, cutoff)
        return {"by_cutoff": curve, "best_cutoff": best}

    def _thresholds(self, used: pl.DataFrame) -> dict[str, Any]:
        """What tracing with each cosine threshold would score, with stance and without."""
        if used.is_empty():
            return {"by_threshold": [], "best_threshold": None, "best_plain_threshold": None}
        floor, threshold = self.frame.floor, self.news.threshold
        curve, best = plain = best_value(used, "threshold", pl.lit(True), floor, threshold)
        if self.news.judged:
            near = used.filter(verdict=NEAR)
            # If the near misses were not judged, nothing is known below the threshold.
            is_known = near["stance"].count() >= near.height / 2
            lowest = floor if is_known else max(threshold or 1, floor)
            would_agree = pl.col("agreement") >= self.news.settings["cutoff"]
            agrees = pl.when("shortlisted").then(pl.col("verdict") == FLAGGED)
            accepted = agrees.otherwise(would_agree)
            curve, best = best_value(used, "threshold", accepted, lowest, threshold)
        return {"by_threshold": curve, "best_threshold": best, "best_plain_threshold": plain[1]}

    def correction(self, unit: str) -> Correction | None:
        matches = self.news.matches.filter(is_within(self.reach.rows, self.reach.claims))
        if matches.height * LEAST_REACH > self.reached_matches:
            return None
        groups = self.news.tally(unit).texts.select("row", "group")
        everywhere = self.frame.pairs.filter(pl.col("claim_id").is_in(self.reach.claims.implode()))
        return correction_from(
            everywhere, self.drawn, groups, unit, self.reach.claims, self.reach.rows
        )
