"""Every pair that could be drawn for coding: the matches, and the near misses.

A claim's *closest* windows are those that a cosine threshold at the floor would match. A near miss
is one of them that shares no text with a match of the claim.
"""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from claimscope.cache.store import text_keys
from claimscope.codebook.storage import is_synced, load_codebook, read_sheet, sheet_bytes
from claimscope.estimates.inputs import TracedNews
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import ARTICLES, CODEBOOK, NEAR_MISSES, TRACED_CLAIMS
from claimscope.validation.priority_sampling import UNIT, random_numbers, verdict

# What names a pair for good, whatever the order of the articles or the ids of the claims.
IDENTITY = ("article", "start", "end", "statement")
PLACE = ("row", "start", "end", "claim_id")
MOST_NEAR_MISSES = 3_000_000
_BATCH_ARTICLES = 4096
_TYPES = {"row": pl.UInt32, "start": pl.Int64, "end": pl.Int64, "claim_id": pl.Int32}


@dataclass
class SamplingFrame:
    draft: Draft
    news: TracedNews
    floor: float
    seed: int

    @cached_property
    def claims(self) -> pl.DataFrame:
        """The traced claims that the codebook still words as they were traced."""
        traced = self.draft.scan(TRACED_CLAIMS).collect()
        current = traced.filter(pl.col("statement").is_in(current_statements(self.draft)))
        return current.unique("statement", keep="first", maintain_order=True)

    @cached_property
    def articles(self) -> pl.DataFrame:
        """Each used ``row`` and its ``article`` key, which exact copies number in turn."""
        texts, rows = self.draft.scan(ARTICLES).select("text"), self.news.articles["row"]
        keys = pl.concat(
            pl.Series("key", text_keys(texts.slice(first, _BATCH_ARTICLES).collect()["text"]))
            for first in range(0, rows[-1] + 1, _BATCH_ARTICLES)
        )
        turn = pl.int_range(pl.len(), dtype=pl.UInt64).over("key")
        return pl.DataFrame([rows, keys.gather(rows)]).select("row", article=pl.col("key") ^ turn)

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """With a ``verdict``, what each ``stands_for``, and whether it is among the ``closest``."""
        matches, closest = self.news.matches, self._closest().with_columns(closest=True)
        if self.news.threshold is None:
            matches = matches.join(closest.select(*PLACE, "closest"), on=PLACE, how="left")
            near = apart_from(closest, matches)
        else:
            matches, near = matches.with_columns(closest=True), closest
        matches = matches.with_columns(
            pl.col("closest").fill_null(False), shortlisted=True, stands_for=1.0
        )
        pairs = pl.concat([matches, near.with_columns(shortlisted=False)], how="diagonal_relaxed")
        pairs = pairs.join(self.claims, on="claim_id", how="semi")
        return pairs.with_columns(verdict(self.news.judged))

    def with_random_numbers(self, pairs: pl.DataFrame) -> pl.DataFrame:
        claims = self.news.claims
        keys = text_keys(f"{self.seed} {statement}" for statement in claims["statement"])
        claim_keys = pairs["claim_id"].replace_strict(claims["claim_id"], pl.Series(keys))
        articles = pairs["row"].replace_strict(self.articles["row"], self.articles["article"])
        keyed = (column.cast(pl.UInt64).to_numpy() for column in (articles, claim_keys))
        return pairs.with_columns(random_number=random_numbers(*keyed))

    def identified(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Add the columns of ``IDENTITY`` that ``pairs`` lacks."""
        return pairs.join(self.articles, on="row").join(self.news.claims, on="claim_id")

    def placed(self, identified: pl.DataFrame) -> pl.DataFrame:
        """Add the present ``row`` and ``claim_id``, dropping what is no longer in the study."""
        placed = identified.join(self.articles, on="article")
        return placed.join(self.claims.select("claim_id", "statement"), on="statement")

    def located(self, items: pl.DataFrame) -> pl.DataFrame:
        """Each ``item`` that is still a candidate, with what the matcher makes of it now."""
        placed = self.placed(items.select("item", *IDENTITY))
        return placed.select("item", *PLACE).join(self.pairs, on=PLACE)

    def store(self, batches: Iterable[pl.DataFrame]) -> None:
        """Keep the closest windows, less any from the threshold up, or a random part if too many.

        A sample takes the units with the lowest random numbers, which are the ones that are kept.
        """
        matched = self.news.matches.select(UNIT).unique().with_columns(beside_match=True)
        empty = pl.DataFrame(schema=_TYPES | {"similarity": pl.Float64})
        kept, part, thinnable = [], 1.0, 0
        stays = pl.col("beside_match").is_not_null()
        threshold = self.news.threshold or math.inf
        for batch in [empty] if self.floor >= threshold else batches:
            batch = batch.cast(empty.schema).filter(pl.col("similarity") < threshold)
            batch = self.with_random_numbers(batch)
            nearby = matched.filter(pl.col("row").is_in(batch["row"].unique().implode()))
            batch = batch.join(nearby, on=UNIT, how="left")
            kept.append(batch.filter(stays | (pl.col("random_number") < part)))
            thinnable += kept[-1]["beside_match"].null_count()
            while thinnable > MOST_NEAR_MISSES:
                part /= 2
                kept = [pl.concat(kept).filter(stays | (pl.col("random_number") < part))]
                thinnable = kept[0]["beside_match"].null_count()
        near = pl.concat(kept).select(
            pl.exclude("random_number", "beside_match"),
            stands_for=pl.when(stays).then(1.0).otherwise(1 / part),
        )
        made_for = {"of": self._fingerprint, "floor": str(self.floor)}
        near.write_parquet(self.draft.new_file(NEAR_MISSES), metadata=made_for)

    def _closest(self) -> pl.DataFrame:
        try:
            made_for = pl.read_parquet_metadata(self.draft.file(NEAR_MISSES))
        except FileNotFoundError, pl.exceptions.PolarsError:
            made_for = {}
        if made_for.get("of") != self._fingerprint or float(made_for.get("floor", 1)) > self.floor:
            from claimscope.validation.near_misses import scan_pairs  # It loads the runtime.

            self.store(scan_pairs(self.draft, self.floor))
        return self.draft.scan(NEAR_MISSES).filter(pl.col("similarity") >= self.floor).collect()

    @cached_property
    def _fingerprint(self) -> str:
        settings = self.news.settings
        chosen = [self.seed, settings["threshold"], settings["window"]]
        digest = hashlib.sha256(json.dumps(chosen).encode())
        digest.update(self.draft.file(TRACED_CLAIMS).read_bytes())
        # Thinning spares the units that have a match, which only a threshold would settle.
        units = self.news.matches.select(UNIT).sort(UNIT) if self.news.threshold is None else ()
        for column in (*self.articles, *units):
            digest.update(column.to_numpy().tobytes())
        return digest.hexdigest()


def apart_from(pairs: pl.DataFrame, matches: pl.DataFrame) -> pl.DataFrame:
    """The pairs that share no text with a match of the same claim."""
    beside = pairs.select(PLACE).join(matches.select(PLACE), on=UNIT)
    overlaps = (pl.col("start") < pl.col("end_right")) & (pl.col("start_right") < pl.col("end"))
    return pairs.join(beside.filter(overlaps), on=PLACE, how="anti")


def current_statements(study: StudyFolder) -> list[str]:
    """The codebook's statements, with any rewording in the spreadsheet that is not yet applied."""
    applied = load_codebook(study)["statement"].to_list()
    if not study.has(CODEBOOK) or is_synced(study, sheet_bytes(study)):
        return applied
    sheet = read_sheet(study.file(CODEBOOK))
    if "statement" not in sheet.columns:
        return applied
    typed = {" ".join(statement.split()) for statement in sheet["statement"].drop_nulls()}
    return [statement for statement in applied if " ".join(statement.split()) in typed]
