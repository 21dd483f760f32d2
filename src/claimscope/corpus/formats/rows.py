"""Rows of JSON values as tables."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.cells import strings
from claimscope.corpus.formats.shapes import Record
from claimscope.corpus.inputs import PROBLEM, Batches
from claimscope.errors import ClaimscopeError

_BATCH_ROWS, _BATCH_CHARACTERS = 20_000, 8 * 2**20


def batched(rows: Iterator[Record]) -> Batches:
    batch, size = [], 0
    while some := list(islice(rows, 100)):
        batch += some
        size += len(some) * sum(len(v) if isinstance(v, str) else 16 for v in some[-1].values())
        if len(batch) >= _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield _frame(batch)
            batch, size = [], 0
    if batch:
        yield _frame(batch)


def _frame(rows: list[Record]) -> pl.DataFrame:
    names = dict.fromkeys(name for keys in dict.fromkeys(map(tuple, rows)) for name in keys)
    if len(names) > limits.COLUMNS or len(names) * len(rows) > limits.SHEET_CELLS // 10:
        raise ClaimscopeError(
            f"The records have {len(names):,} different keys, too many for a table."
        )
    if not names:
        return pl.DataFrame({PROBLEM: ["not a record"] * len(rows)})
    return pl.DataFrame({name: _column([row.get(name) for row in rows]) for name in names})


def _column(values: list[Any]) -> pl.Series:
    """Values of one kind keep their type. Mixed ones become text, so that none is lost."""
    kinds = set(map(type, values)) - {type(None)}
    numbers = kinds <= {int, float} and all(abs(v) < 2**53 for v in values if type(v) is int)
    if numbers and kinds:
        return pl.Series(values, dtype=pl.Float64 if float in kinds else pl.Int64, strict=False)
    if len(kinds) == 1 and kinds.isdisjoint((str, int, list, dict)):
        return pl.Series(values, strict=False)
    if kinds == {int}:  # Long ids.
        values = [None if v is None else str(v) for v in values]
    elif kinds != {str}:
        encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
        values = [v if v is None or isinstance(v, str) else encode(v) for v in values]
    return strings(_as_meant(values))


def _as_meant(texts: list[str | None]) -> list[str | None]:
    """Meta's downloads write each byte of UTF-8 as a letter, so that é is Ã©, in a whole column."""
    try:
        meant = {t: t.encode("latin-1").decode() for t in texts if t and not t.isascii()}
    except UnicodeError:
        return texts
    # By chance, ATÉ or AMANHÃ before a no-break space is UTF-8 too.
    is_garbled = any(re.search("[\x80-\x9f]|(?<![A-Z]{2})[ÂÃ]", text) for text in meant)
    return [text and meant.get(text, text) for text in texts] if is_garbled else texts
