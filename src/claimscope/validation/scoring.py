"""What the codes say about one corpus's matches as they are now."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.estimates.tally import Tally
from claimscope.study.schema import DRAW_PROBABILITIES, DRAWN_ITEMS, DrawRecord
from claimscope.validation.accuracy import accuracy, best_value, recall_and_f1
from claimscope.validation.correction import Correction, TrueCounts
from claimscope.validation.draw_log import latest_bands, read_coding, read_draws, stance_fingerprint
from claimscope.validation.population import IDENTITY, Population
from claimscope.validation.priority_sampling import UNREACHED, Bands
from claimscope.validation.rates import by_unit, weighted_rate
from claimscope.validation.reliability import consensus, krippendorff_alpha

FEWEST_TO_CORRECT = 20
_LOWEST_CUTOFF = 0.05


@dataclass
class CodedMatches:
    population: Population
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
        items = read_coding(self.population.study, DRAWN_ITEMS).filter(
            corpus=self.population.corpus
        )
        return items.join(decided, on="item", how="left", maintain_order="left")

    @cached_property
    def coded(self) -> pl.DataFrame:
        return self.items.drop_nulls("truth")

    @cached_property
    def draws(self) -> list[DrawRecord]:
        """A sheet that has not come back reaches nothing."""
        draws = read_draws(self.population.study)
        return [record for record in draws if record["draw"] in self.coded["draw"]]

    @cached_property
    def bands(self) -> dict[str, Bands]:
        """As they were drawn, so that nothing taught or traced since can bias the correction."""
        return latest_bands(self.population, self.draws)

    @cached_property
    def claims(self) -> pl.DataFrame:
        """Those with ``bands``, by their position there: their ``claim``."""
        claims = self.population.claims.filter(pl.col("statement").is_in(list(self.bands)))
        whole = {name for draw in self.draws if draw["whole_corpus"] for name in draw["statements"]}
        claims = claims.with_columns(whole_corpus=pl.col("statement").is_in(list(whole)))
        return claims.with_row_index("claim")

    @cached_property
    def used(self) -> pl.DataFrame:
        """The coded items that are still in the study, with a ``weight`` and today's scores."""
        study, population = self.population.study, self.population
        returned = pl.col("draw").is_in([record["draw"] for record in self.draws])
        probabilities = read_coding(study, DRAW_PROBABILITIES).filter(returned)
        items = self.items.join(
            probabilities.group_by("item").agg(pl.max("probability")), on="item"
        )
        response = pl.col("truth").is_not_null().mean().over("draw", "whole")
        items = items.with_columns(weight=1 / (pl.col("probability") * response)).drop_nulls(
            "truth"
        )
        # A passage that is no match has the scores that it was drawn with, if from today's model.
        alike = [r["draw"] for r in self.draws if r["stance_model"] == stance_fingerprint(study)]
        items = items.with_columns(pl.when(pl.col("draw").is_in(alike)).then("agreement"))
        scores = ("similarity", "agreement")
        now = population.matches.select(*IDENTITY, *scores, "disagreement", "stance", "flagged")
        return (
            items.drop("claim_id", "stance")
            .join(population.texts.select("article", "text", "size"), on="article")
            .join(self.claims, on="statement")
            .join(now, on=IDENTITY, how="left", suffix="_now")
            .with_columns(pl.coalesce(f"{name}_now", name).alias(name) for name in scores)
            .with_columns(
                pl.col("flagged").fill_null(False), matched=pl.col("flagged").is_not_null()
            )
            .sort("item")
        )

    @cached_property
    def counts(self) -> TrueCounts:
        whole, truth = pl.col("whole"), pl.col("truth")
        weight = pl.col("weight") * pl.col("depth")
        coded = self.used.group_by("text", "claim").agg(
            passage=truth.filter(~whole).max(),
            whole=truth.filter(whole).max(),
            passage_weight=weight.filter(~whole).min(),
            whole_weight=weight.filter(whole).min(),
        )
        texts = self.population.texts
        if not self.claims["whole_corpus"].any():  # No article was there to be read whole.
            texts = texts.with_columns(long=False)
        return TrueCounts(texts, list(self.bands.values()), coded.sort("claim", "text"))

    @property
    def _floor(self) -> float | None:
        """That of an older version's draw, for as long as it limits any claim."""
        limiting = [draw for draw in self.draws if not draw["whole_corpus"]]
        return (self.draws if self.claims["whole_corpus"].all() else limiting)[-1]["floor"]

    @cached_property
    def redefined(self) -> list[int]:
        """The claims that include other things than their latest coders were shown."""
        now = read_records(self.population.study).includes()
        shown = {
            name: draw.get("includes", {}).get(name)
            for draw in self.draws
            for name in draw["statements"]
        }
        claims = self.claims.select("claim_id", "statement").rows()
        return [claim_id for claim_id, name in claims if shown[name] != now.get(name)]

    @property
    def can_correct(self) -> bool:
        return self.used.height >= FEWEST_TO_CORRECT

    def record(self) -> dict[str, Any]:
        population, news = self.population, self.population.news
        fresh = self.coded.join(population.claims, on="statement", how="semi")
        passages = self.used.filter(~pl.col("whole")).with_columns(
            pl.col("weight") * pl.col("size")
        )
        stance = pl.when("matched").then(pl.col("stance").fill_null("not judged"))
        matcher = (
            pl.when("flagged").then(pl.lit("agree")).otherwise(stance).fill_null("not matched")
        )
        confusion = passages.drop_nulls("code").group_by(matcher.alias("matcher"), "code")
        scores = accuracy(passages) | self._recall_and_f1(passages)
        return {
            "drawn": self.items.height,
            "coded": self.coded.height,
            "used": self.used.height,
            "stale": self.coded.height - fresh.height,
            "unresolved": fresh["code"].null_count(),
            "threshold": news.threshold if news else None,
            "cutoff": news.settings["cutoff"] if news and news.judged else None,
            "floor": self._floor,
            "claims": self.claims["claim_id"].to_list(),
            "whole_corpus": bool(self.claims["whole_corpus"].all()),
            "whole_corpus_claims": self.claims.filter("whole_corpus")["claim_id"].to_list(),
            "reach": float(self._flagged["reached"].sum()) / self._flagged.height
            if self._flagged.height
            else 1,
            "alpha": krippendorff_alpha(self.codes.join(fresh, on="item", how="semi")),
            **scores,
            "confusion": confusion.len("items").sort("matcher", "code").to_dicts(),
            **self._cutoffs(passages, scores["recall"]),
            **self._thresholds(passages, scores["recall"]),
        }

    @cached_property
    def _flagged(self) -> pl.DataFrame:
        """Each ``text`` and ``claim`` that is counted, and whether a draw could have taken it."""
        units = self.population.matches.filter("flagged").join(self.claims, on="statement")
        units = units.select("text", "claim").unique().join(self.population.texts, on="text")
        bands, reached = list(self.bands.values()), []
        for (claim,), rows in units.group_by("claim"):
            reached.append(rows.with_columns(reached=bands[claim][rows["text"]] != UNREACHED))
        return pl.concat(reached or [units.with_columns(reached=True)])

    def _recall_and_f1(self, passages: pl.DataFrame) -> dict[str, Any]:
        precision = weighted_rate(by_unit(passages.filter("flagged")))
        if not (self.can_correct and precision.size):
            return {"recall": None, "f1": None}
        flagged = self._flagged.filter("reached")
        others = [np.ones(self.population.texts.height, bool) for _ in self.bands]
        for (claim,), rows in flagged.group_by("claim"):
            others[claim][rows["text"]] = False
        coded = self.counts.expected().join(flagged, on=["text", "claim"], how="semi")
        known = pl.max_horizontal("passage", "whole")
        elsewhere = (1 - known) * pl.col("rest") * (pl.col("long") & pl.col("whole").is_null())
        found = weighted_rate(
            coded.select(truth=known + elsewhere, weight=pl.col("size") * pl.col("passage_weight"))
        )
        missed = replace(self.counts, among=others).total()
        return recall_and_f1(precision, found, float(flagged["size"].sum()), missed)

    def _cutoffs(self, passages: pl.DataFrame, recall: dict[str, float] | None) -> dict[str, Any]:
        """What tracing with each cutoff would score. No cutoff finds what is not a match."""
        news = self.population.news
        if not (news and recall) or news.deciding[0] != "cutoff":
            return {"by_cutoff": [], "best_cutoff": None}
        accepted = pl.col("agreement") >= pl.col("disagreement")
        curve, best = best_value(
            passages.filter("matched"),
            "cutoff",
            accepted,
            _LOWEST_CUTOFF,
            news.deciding[1],
            recall["estimate"],
        )
        return {"by_cutoff": curve, "best_cutoff": best}

    def _thresholds(
        self, passages: pl.DataFrame, recall: dict[str, float] | None
    ) -> dict[str, Any]:
        """What tracing with each cosine threshold would score, with stance and without."""
        news, floor = self.population.news, self.draws[-1]["floor"]
        if not (news and recall and floor):
            return {"by_threshold": [], "best_threshold": None, "best_plain_threshold": None}
        near = passages.filter(pl.col("matched") | (pl.col("similarity") >= floor))
        now = news.threshold, recall["estimate"]
        curve, best = plain = best_value(near, "threshold", pl.lit(True), floor, *now)
        if news.judged:
            others = near.filter(~pl.col("matched"))
            # If those were not judged, nothing is known below the threshold.
            is_known = others["agreement"].count() >= others.height / 2
            lowest = floor if is_known else max(news.threshold or 1, floor)
            would_agree = pl.col("agreement") >= news.settings["cutoff"]
            accepted = pl.when("matched").then("flagged").otherwise(would_agree)
            curve, best = best_value(near, "threshold", accepted, lowest, *now)
        return {"by_threshold": curve, "best_threshold": best, "best_plain_threshold": plain[1]}

    def correction(self, tally: Tally) -> Correction:
        population = self.population
        rows = population.rows.join(population.texts.select("article", "text"), on="article")
        rows = rows.join(tally.texts, on="row").select("row", "text", "group")
        agreeing = tally.agreeing.filter(pl.col("agree") > 0)
        agreeing = agreeing.select("row", "claim_id", passages=pl.col("agree") - 1)
        claim_ids, whole = (self.claims[name].to_list() for name in ("claim_id", "whole_corpus"))
        # An older version's sheets showed only the statement, whatever else counted.
        withheld = [claim for claim in compress(claim_ids, whole) if claim in self.redefined]
        return Correction(self.counts, claim_ids, rows, agreeing, whole, withheld)
