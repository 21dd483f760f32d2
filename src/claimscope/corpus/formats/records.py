"""Make a row of each record in some JSON values, wherever it lies."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

from claimscope.corpus.formats.nesting import Nesting, Text, check_depth, joined, named_row
from claimscope.corpus.formats.platforms import shape_of
from claimscope.corpus.formats.rows import batched
from claimscope.corpus.formats.shapes import Record
from claimscope.corpus.inputs import DAMAGED, ERROR, PROBLEM, Batches, Request
from claimscope.corpus.vocabulary import ONE_TEXT, OUTER, rank
from claimscope.errors import ClaimscopeError

_REPLIES = ("replies", "children")
# What is raised on a record with the right keys and the wrong values.
ODD_RECORD = (AttributeError, LookupError, TypeError, ValueError)


def tabulate(records: Iterable[Mapping[Any, Any]], request: Request) -> Batches:
    """Records that are already in memory."""
    try:
        yield from batched(Records("The list", request).rows(map(_with_named_keys, records)))
    except (*ODD_RECORD, RecursionError) as error:
        raise ClaimscopeError(f"A record in the list cannot be read: {error!r}") from error


def _with_named_keys(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _with_named_keys(inner) for key, inner in value.items()}
    return list(map(_with_named_keys, value)) if isinstance(value, list) else value


class Records:
    """The rows of one file."""

    def __init__(self, name: str, request: Request) -> None:
        self.formats: dict[str, None] = {}  # The platforms that were met.
        self._nesting = Nesting(name, request)
        self._has_sheet = request.options.sheet is not None
        self._keys: dict[int, Set[str]] = {}  # Of the last record with a text, at each depth.
        self._header: list[str] | None = None

    def rows(self, values: Iterable[Any]) -> Iterator[Record]:
        plain = None  # The keys and types of the last record that was a row just as it stood.
        for value in values:
            kind = (*value, *map(type, value.values())) if isinstance(value, dict) else ()
            if kind == plain:
                yield value
                continue
            for row in self._rows_in(value, {}, 0):
                if row == value and self._is_flat(row):
                    plain = kind
                yield row

    def _is_flat(self, row: Record) -> bool:
        """Whether any record with these keys and types is a row, whatever its lists hold."""
        lists = {key for key, value in row.items() if type(value) is list}
        is_sure = self._nesting.own_text(row, 0) == Text.SURE and not self._has_sheet
        return lists.isdisjoint(_REPLIES) if is_sure else not (lists or "error" in row)

    def _rows_in(self, value: Any, outer: Record, depth: int) -> Iterator[Record]:
        check_depth(depth)
        if isinstance(value, list):
            yield from self._items(value, outer, depth + 1)
        elif not isinstance(value, dict):
            yield {"text": value} | outer if isinstance(value, str) else {PROBLEM: "not a record"}
        elif shape := shape_of(value):
            self.formats[shape.name] = None
            try:
                rows = [row if PROBLEM in row else row | outer for row in shape.rows(value)]
            except ODD_RECORD:
                rows = [{PROBLEM: DAMAGED}]
            yield from rows
        else:
            yield from self._object(value, outer, depth + 1)

    def _items(self, items: list[Any], outer: Record, depth: int) -> Iterator[Record]:
        """A list of plain values, unless all are texts, is a table's row or its header."""
        is_row = depth == 1 and items and not any(isinstance(x, dict | list) for x in items)
        if is_row and self._header:
            yield named_row(self._header, items)
        elif is_row and self._nesting.is_header(items):
            self._header = items
        elif is_row and not all(" " in str(item) for item in items):
            yield named_row((f"column_{place + 1}" for place in range(len(items))), items)
        else:
            for item in items:
                yield from self._rows_in(item, outer, depth)

    def _object(self, value: Record, outer: Record, depth: int) -> Iterator[Record]:
        own = self._nesting.own_text(value, depth)
        inner = self._nesting.asked_for(value, depth)
        is_error = own < Text.SURE and _is_error(value)
        # A post with only a picture has no text, but its keys are those of the others.
        is_record = own == Text.SURE or (
            len(value.keys() & self._keys.get(depth, ())) > max(len(value) / 2, 2)
        )
        if not (inner or is_record or (is_error and len(value) == 1)):
            inner = self._nesting.inside(value, own, depth)
        if is_error and not inner:
            yield {PROBLEM: ERROR, "error": value}
        elif inner is None:
            if own:
                self._keys[depth] = value.keys()
            yield from self._with_replies(value, outer, depth)
        else:
            outer = outer | _context(value, is_inner=depth > 1)
            for item in inner:
                yield from self._rows_in(item, outer, depth)

    def _with_replies(self, record: Record, outer: Record, depth: int) -> Iterator[Record]:
        under = [record[key] for key in _REPLIES if key in record]
        lists = [some for inner in under for some in self._nesting.lists(inner, depth)]
        if replies := [item for some in lists if some.text == Text.SURE for item in some.items]:
            record = {key: inner for key, inner in record.items() if key not in _REPLIES}
        yield _flattened(record, {}, "", depth) | outer
        for reply in replies:
            yield from self._rows_in(reply, outer, depth)


def _context(page: Record, is_inner: bool) -> Record:
    """Who and when, as far as the object around some records says."""
    fields = {
        f"{key}.{inner}" if inner else key: cell
        for key, value in page.items()
        for inner, cell in (value.items() if isinstance(value, dict) else [("", value)])
        if isinstance(cell, str | int)
    }
    return {
        OUTER + name: cell
        for name, cell in fields.items()
        if (name == "type" and is_inner) or rank(name, "group") or rank(name, "date")
    }


def _is_error(record: Record) -> bool:
    names = record.keys()
    is_problem = {"title", "detail"} <= names and ("type" in names or "status" in names)
    is_notice = len(names) == 1 and not names.isdisjoint(("limit", "delete", "warning", "info"))
    failed = record.get("errors") or record.get("error") or record.get("status") == "error"
    return bool(is_problem or is_notice or failed)


def _flattened(record: Mapping[Any, Any], row: Record, prefix: str, depth: int) -> Record:
    """{"user": {"name": "Ann"}} gives a column user.name."""
    check_depth(depth)
    for key, value in record.items():
        if isinstance(value, dict):
            _flattened(value, row, f"{prefix}{key}.", depth + 1)
        elif isinstance(value, list) and key in ONE_TEXT:
            text = joined(value)
            row.update({f"{prefix}{key}.list": value} if text is None else {prefix + key: text})
        else:
            row[f"{prefix}{key}"] = value
    return row
