"""Decide which rows count, and give each of the others its reason."""

import polars as pl

from claimscope.corpus.corpus import Account
from claimscope.corpus.inputs import PROBLEM
from claimscope.corpus.intake import Intake
from claimscope.corpus.options import ReadOptions


class Review:
    def __init__(self, options: ReadOptions, intake: Intake) -> None:
        self._intake = intake
        self._notes: list[pl.DataFrame] = []

    def note(self, batch: pl.DataFrame) -> pl.DataFrame:
        words = pl.col("text").str.replace_all(r"https?://\S+", "").str.contains(r"[\p{L}\p{N}]")
        self._notes.append(batch.select(set_aside=pl.when(~words).then(pl.lit("no words"))))
        return batch.drop(PROBLEM, strict=False)

    def conclude(self) -> tuple[pl.DataFrame, Account]:
        intake = self._intake
        verdicts = pl.concat(self._notes).select(
            intake.dates()["date"], pl.lit(None, pl.UInt32).alias("copy_of"), "set_aside"
        )
        reasons = verdicts["set_aside"].drop_nulls().value_counts().sort("set_aside")
        return verdicts, {
            "files": intake.files,
            "columns": {role: ", ".join(names) for role, names in intake.columns.items()},
            "rows_read": intake.rows,
            "rows_used": verdicts["set_aside"].null_count(),
            "set_aside": dict(reasons.iter_rows()),
        }
