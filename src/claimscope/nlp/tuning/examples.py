"""Examples to train on, in one form whatever table they came from."""

import hashlib
import os
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from claimscope.corpus.options import Source
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.cleaning import clean
from claimscope.nlp.tuning.labels import read_targets
from claimscope.nlp.tuning.layout import TEXTS, read_layout
from claimscope.nlp.tuning.options import ExampleOptions
from claimscope.progress import log

Kind = Literal["scored pairs", "labelled pairs", "matching pairs", "triplets"]


@dataclass(frozen=True)
class Examples:
    """Distinct examples in a fixed order.

    ``table`` has the ``texts`` columns, then ``label`` (the target cosine, or 1 and 0) for scored
    and labelled pairs, and ``groups``, a list of the things that must not span the split.
    """

    kind: Kind
    table: pl.DataFrame
    account: dict[str, Any]

    @property
    def texts(self) -> list[str]:
        return text_columns(self.table)


def text_columns(table: pl.DataFrame) -> list[str]:
    return [name for name in TEXTS if name in table.columns]


def read_examples(source: Source, options: ExampleOptions) -> Examples:
    where = os.fspath(source) if isinstance(source, str | os.PathLike) else "The table"
    table = read_layout(source, options, where)
    if table.is_empty():
        raise ClaimscopeError(f"{where} has no rows.")
    texts = text_columns(table)
    kind: Kind = "triplets" if len(texts) == 3 else "matching pairs"
    account: dict[str, Any] = {"rows_read": table.height, "set_aside": {}}

    def keep(rows: pl.DataFrame, wanted: pl.Expr, reason: str) -> pl.DataFrame:
        kept = rows.filter(wanted)
        if count := rows.height - kept.height:
            account["set_aside"][reason] = count
            log.warning("Left out %s of %s rows: %s.", f"{count:,}", f"{rows.height:,}", reason)
        if kept.is_empty():
            raise ClaimscopeError(f"{where} has no example that can be used: {reason}.")
        return kept

    table = table.with_columns(clean(table[name]) for name in texts)
    table = keep(table, pl.all_horizontal(pl.col(texts) != ""), "an empty text")
    if kind == "triplets":
        differs = (pl.col("negative") != pl.col("first")) & (pl.col("negative") != pl.col("second"))
        table = keep(table, differs, "the negative is the anchor or the positive")
    if "label" in table.columns:
        targets, account["scale"] = read_targets(table["label"], options)
        table = keep(table.with_columns(label=targets), pl.col("label").is_not_null(), "no label")
        kind = "scored pairs" if account["scale"] else "labelled pairs"

    table = _merged(table, texts)
    if kind == "labelled pairs":
        table = keep(table, pl.col("label") != 0.5, "its labels are tied")
        table = table.with_columns(pl.col("label").round())
        if (table["label"] == 1).all():
            kind, table = "matching pairs", table.drop("label")
    account["sha256"] = hashlib.sha256(table.drop("groups").write_csv().encode()).hexdigest()
    return Examples(kind, table, account)


def _merged(table: pl.DataFrame, texts: list[str]) -> pl.DataFrame:
    """Rows with the same texts, as from two coders, become one with their mean label."""
    group = pl.col("group") if "group" in table.columns else pl.lit(None, pl.String)
    label = [pl.col("label").mean().round(6)] if "label" in table.columns else []
    return (
        table.with_columns(groups=group.str.strip_chars().str.to_lowercase().replace("", None))
        .group_by(texts)
        .agg(*label, pl.col("groups").drop_nulls().unique().sort())
        .sort(texts)
    )
