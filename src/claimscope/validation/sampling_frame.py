"""Every pair that could be drawn for coding: the matches, and the near misses below them."""

import hashlib
import json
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
        matches = self.news.matches.filter(pl.col("similarity") >= self.floor)
        near = self._near_misses()
        pairs = pl.concat([matches.with_columns(stands_for=1.0), near], how="diagonal_relaxed")
        pairs = pairs.join(self.claims, on="claim_id", how="semi")
        return pairs.with_columns(verdict(self.news.threshold, self.news.judged))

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

    def located(self, items: pl.DataFrame) -> pl.DataFrame:
        """Each ``item`` that is still a candidate, with what the matcher makes of it now."""
        placed = items.select("item", *IDENTITY).join(self.articles, on="article")
        placed = placed.join(self.claims.select("claim_id", "statement"), on="statement")
        return placed.select("item", *_TYPES).join(self.pairs, on=list(_TYPES))

    def store(self, batches: Iterable[pl.DataFrame]) -> None:
        """Keep the near misses. If they are too many, keep a random part of their units.

        A sample takes the units with the lowest random numbers, which are the ones that are kept.
        """
        matched = self.news.matches.select(UNIT).unique().with_columns(beside_match=True)
        empty = pl.DataFrame(schema=_TYPES | {"similarity": pl.Float64})
        kept, part, thinnable = [], 1.0, 0
        stays = pl.col("beside_match").is_not_null()
        for batch in [empty] if self.floor >= self.news.threshold else batches:
            batch = self.with_random_numbers(batch.cast(empty.schema))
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

    def _near_misses(self) -> pl.DataFrame:
        try:
            made_for = pl.read_parquet_metadata(self.draft.file(NEAR_MISSES))
        except FileNotFoundError, pl.exceptions.PolarsError:
            made_for = {}
        if made_for.get("of") != self._fingerprint or float(made_for.get("floor", 1)) > self.floor:
            from claimscope.matching.passages import scan_pairs  # It loads the encoder's runtime.

            self.store(scan_pairs(self.draft, self.floor))
        return self.draft.scan(NEAR_MISSES).filter(pl.col("similarity") >= self.floor).collect()

    @cached_property
    def _fingerprint(self) -> str:
        settings = self.draft.manifest["trace"]["settings"]
        chosen = [self.seed, settings["threshold"], settings["window"]]
        digest = hashlib.sha256(json.dumps(chosen).encode())
        digest.update(self.draft.file(TRACED_CLAIMS).read_bytes())
        for column in self.articles:
            digest.update(column.to_numpy().tobytes())
        return digest.hexdigest()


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
