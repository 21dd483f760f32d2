"""JSON records as rows. Those of the platforms that we know are put in the usual columns."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.cells import strings
from claimscope.corpus.columns import plain_name, usual_names
from claimscope.corpus.formats import platforms, twitter
from claimscope.corpus.inputs import PROBLEM, Batches
from claimscope.errors import ClaimscopeError

Row = dict[str, Any]

_PLATFORMS: dict[str, Callable[[Any], Iterable[Row] | None]] = {
    "Twitter API v2": twitter.version_2,
    "Twitter API v1.1": twitter.version_1,
    "Bluesky": platforms.bluesky,
    "Mastodon": platforms.mastodon,
    "Guardian API": platforms.guardian,
}
_TEXT_NAMES = usual_names("text") - {"description", "summary", "title", "status", "message"}
_BATCH_ROWS, _BATCH_CHARACTERS = 20_000, 8 * 2**20
# What a platform's reader raises on a record with the right keys and the wrong values.
ODD_RECORD = (AttributeError, LookupError, TypeError, ValueError)


def tabulate(records: Iterable[Mapping[Any, Any]]) -> Batches:
    """Records that are already in memory."""
    try:
        yield from batched(rows_of(({str(k): v for k, v in r.items()} for r in records), {}))
    except (*ODD_RECORD, RecursionError) as error:
        raise ClaimscopeError(f"A record in the list cannot be read: {error!r}") from error


def rows_of(values: Iterable[Any], formats: dict[str, None]) -> Iterator[Row]:
    """The rows in a file's JSON values. The platforms that are met are added to ``formats``."""
    plain_shape = None  # The keys and types of the last record that was a row just as it stood.
    for value in values:
        shape = (*value, *map(type, value.values())) if isinstance(value, dict) else ()
        if shape == plain_shape:
            yield value
            continue
        for row in _rows_in(value, formats):
            if row == value and _has_text(row):
                plain_shape = shape
            yield row


def _rows_in(value: Any, formats: dict[str, None], depth: int = 0) -> Iterator[Row]:
    """A value may be a record, a list of them or a page that holds one."""
    _check_depth(depth)
    if isinstance(value, list):
        for item in value:
            yield from _rows_in(item, formats, depth + 1)
        return
    if not isinstance(value, dict):
        yield {"text": value} if isinstance(value, str) else {PROBLEM: "not a record"}
        return
    for name, convert in _PLATFORMS.items():
        if (rows := convert(value)) is not None:
            formats[name] = None
            yield from rows
            return
    is_error = _is_error(value)
    if not (is_error and len(value) == 1) and (inner := _wrapped_records(value)) is not None:
        yield from _rows_in(inner, formats, depth + 1)
    elif is_error:
        yield {PROBLEM: "error record", "error": value}
    else:
        yield _flattened(value)


def _is_error(record: Row) -> bool:
    if _has_text(record):
        return False
    names = record.keys()
    is_problem = {"title", "detail"} <= names and ("type" in names or "status" in names)
    is_notice = len(names) == 1 and not names.isdisjoint(("limit", "delete", "warning", "info"))
    failed = record.get("errors") or record.get("error") or record.get("status") == "error"
    return bool(is_problem or is_notice or failed)


def _has_text(record: Row) -> bool:
    return any(isinstance(record[key], str) for key in _text_keys(tuple(record)))


@lru_cache(maxsize=256)
def _text_keys(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if plain_name(key) in _TEXT_NAMES]


def _wrapped_records(record: Row) -> Any:
    """The records in a wrapper like {"articles": [...]}, or in a table saved by columns."""
    if _has_text(record) or not record:
        return None
    if record.keys() >= {"columns", "data"} and isinstance(record["columns"], list):
        return [dict(zip(record["columns"], row, strict=True)) for row in record["data"]]
    values = list(record.values())
    if _text_keys(tuple(record)):
        if all(isinstance(v, list) and not any(isinstance(x, dict) for x in v) for v in values):
            return [dict(zip(record, row, strict=True)) for row in zip(*values, strict=True)]
        alike = all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values)
        if alike and all(key.isdecimal() for key in values[0]):
            return [{name: record[name][key] for name in record} for key in values[0]]
    lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
    lists = [v for v in lists if any(map(_holds_text, v[:20]))]
    if len(lists) > 1:
        raise ValueError("it holds several lists of texts; save each as a file of its own")
    if lists:
        return lists[0]
    if len(values) > 1 and all(isinstance(v, dict) and _has_text(v) for v in values):
        return [{"key": key, **inner} for key, inner in record.items()]
    if len(values) == 1 and isinstance(values[0], dict):
        return values[0]
    return None


def _holds_text(record: Any) -> bool:
    inner = (v for v in record.values() if isinstance(v, dict)) if isinstance(record, dict) else ()
    return isinstance(record, dict) and (_has_text(record) or any(map(_has_text, inner)))


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise RecursionError


def _flattened(record: Mapping[Any, Any], prefix: str = "", depth: int = 0) -> Row:
    """{"user": {"name": "Ann"}} gives a column user.name."""
    _check_depth(depth)
    row = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row.update(_flattened(value, f"{prefix}{key}.", depth + 1))
        else:
            row[f"{prefix}{key}"] = value
    return row


def batched(rows: Iterator[Row]) -> Batches:
    batch, size = [], 0
    while some := list(islice(rows, 100)):
        batch += some
        size += len(some) * sum(len(v) if isinstance(v, str) else 16 for v in some[-1].values())
        if len(batch) >= _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield _frame(batch)
            batch, size = [], 0
    if batch:
        yield _frame(batch)


def _frame(rows: list[Row]) -> pl.DataFrame:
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
    return strings(values)
