"""Find the records in JSON values, wherever they lie, and make a row of each."""

from collections.abc import Iterable, Iterator, Mapping, Set
from enum import IntEnum
from functools import lru_cache
from typing import Any

from claimscope.corpus import limits
from claimscope.corpus.columns import listed, plain_name
from claimscope.corpus.formats.platforms import shape_of
from claimscope.corpus.formats.rows import Row, batched
from claimscope.corpus.formats.shapes import at
from claimscope.corpus.inputs import DAMAGED, ERROR, PROBLEM, Batches, Request
from claimscope.corpus.vocabulary import OUTER, is_about_another, is_other_thing, rank, words
from claimscope.errors import ClaimscopeError

# Keys under which a record is wrapped, and under which a page lists its records.
_ENVELOPES = {"data", "node", "_source", "attributes", "result", "response", "item", "payload"}
_LISTS = {"data", "items", "item", "results", "records", "hits", "feed", "posts", "entry"}
_LISTS |= {"articles", "messages", "docs", "entries", "children", "edges", "orderedItems"}
_REPLIES = ("replies", "children")
_LOOKED_AT = 20  # Items of a list.
# What a shape raises on a record with the right keys and the wrong values.
ODD_RECORD = (AttributeError, LookupError, TypeError, ValueError)

type _Found = tuple[tuple[str, ...], list[Any], _Text]  # A list's path, items and best text.


class _Text(IntEnum):
    """How surely an object has a text of its own."""

    NONE = 0
    SLIGHT = 1  # A title or description, which a page may have too; or prose under any name.
    LIKELY = 2  # A message, which may be the server's; or a text in an inner object.
    SURE = 3


def tabulate(records: Iterable[Mapping[Any, Any]], request: Request) -> Batches:
    """Records that are already in memory."""
    plain = ({str(key): value for key, value in record.items()} for record in records)
    try:
        yield from batched(Finder("The list", request).rows(plain))
    except RecursionError:
        raise ClaimscopeError(f"The list is nested more than {limits.NESTING} levels.") from None


class Finder:
    """Tells records from the pages, envelopes and threads around them."""

    def __init__(self, name: str, request: Request) -> None:
        self._name, self._request = name, request
        self._asked = request.options.text or ""
        self.formats: dict[str, None] = {}  # The platforms that were met.
        self._keys: dict[int, Set[str]] = {}  # Of the last record at each depth.
        self._header: list[str] | None = None

    def rows(self, values: Iterable[Any]) -> Iterator[Row]:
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

    def _is_flat(self, row: Row) -> bool:
        has_replies = any(type(row.get(key)) is list for key in _REPLIES)
        return (
            not has_replies
            and not self._request.options.sheet
            and self._own_text(row) == _Text.SURE
        )

    def _rows_in(self, value: Any, outer: Row, depth: int) -> Iterator[Row]:
        _check_depth(depth)
        if isinstance(value, list):
            yield from self._items(value, outer, depth + 1)
        elif not isinstance(value, dict):
            yield {"text": value} | outer if isinstance(value, str) else {PROBLEM: "not a record"}
        elif shape := shape_of(value):
            self.formats[shape.name] = None
            try:
                yield from [row if PROBLEM in row else row | outer for row in shape.rows(value)]
            except ODD_RECORD:
                yield {PROBLEM: DAMAGED}
        elif PROBLEM in value:
            yield value
        else:
            yield from self._object(value, outer, depth + 1)

    def _items(self, items: list[Any], outer: Row, depth: int) -> Iterator[Row]:
        """A list of plain values is a row of a table, if the first such list was its header."""
        is_plain = bool(items) and not any(isinstance(item, dict | list) for item in items)
        if is_plain and self._header is None:
            is_header = any(self._kind(str(item)) and len(str(item)) < 30 for item in items)
            if is_header and depth == 1:
                self._header = list(map(str, items))
                return
        if is_plain and self._header and len(items) == len(self._header):
            yield dict(zip(self._header, items, strict=True))
        elif is_plain and depth == 1 and not all(" " in str(item) for item in items):
            yield {f"column_{place}": item for place, item in enumerate(items, start=1)}
        else:
            for item in items:
                yield from self._rows_in(item, outer, depth)

    def _object(self, value: Row, outer: Row, depth: int) -> Iterator[Row]:
        own = self._own_text(value)
        if own < _Text.SURE or self._request.options.sheet:
            inner = self._inside(value, own, depth)
            if inner is not None:
                outer = outer | _context(value)
                for item in inner:
                    yield from self._rows_in(item, outer, depth)
                return
            if own < _Text.SURE and _is_error(value):
                yield {PROBLEM: ERROR, "error": value}
                return
        replies = [
            items
            for key in _REPLIES
            for _, items, text in self._lists(value.get(key), (), depth)
            if text == _Text.SURE and own
        ]
        if replies:
            value = {key: inner for key, inner in value.items() if key not in _REPLIES}
        if own:
            self._keys[depth] = value.keys()
        yield _flattened(value, "", depth) | outer
        for some in replies:
            yield from self._items(some, outer, depth)

    def _kind(self, key: str) -> _Text:
        is_asked = self._asked and plain_name(key) == plain_name(self._asked)
        return _Text.SURE if is_asked else _kind_of_key(key)

    def _own_text(self, record: Row, depth: int = 0) -> _Text:
        _check_depth(depth)
        if "." in self._asked and isinstance(at(record, self._asked), str):
            return _Text.SURE
        best = _Text.NONE
        for key, value in record.items():
            if isinstance(value, str) or value is None or (_holds(key) and _joined(value, record)):
                kind = self._kind(key)
                if kind == _Text.SURE and (value is not None or _holds(key)):
                    return kind
                if value:
                    is_prose = value.count(" ") > 3 and not is_about_another(key)
                    best = max(best, min(kind, _Text.LIKELY), _Text(is_prose))
        for key, value in record.items():
            if isinstance(value, dict) and not is_about_another(key):
                best = max(best, min(self._own_text(value, depth + 1), _Text.LIKELY))
        return best

    def _inside(self, value: Row, own: _Text, depth: int) -> list[Any] | None:
        """What an object wraps, or None if it is a record itself."""
        if (table := self._table(value)) is not None:
            return table
        sheet = self._request.options.sheet
        found = list(self._lists(value, (), depth))
        if sheet and (named := [some for some in found if sheet in (*some[0], ".".join(some[0]))]):
            return self._chosen(named)
        is_like_last = len(value.keys() & self._keys.get(depth, set())) > max(len(value) / 2, 2)
        if own == _Text.SURE or is_like_last:
            return None
        objects = [key for key, inner in value.items() if isinstance(inner, dict)]
        envelopes = objects if len(value) == 1 else [key for key in objects if key in _ENVELOPES]
        if len(envelopes) == 1 and self._own_text(inner := value[envelopes[0]]) == _Text.SURE:
            rest = {key: other for key, other in value.items() if key != envelopes[0]}
            return [inner if shape_of(inner) else rest | inner]
        has_title = any(isinstance(v, str) and self._kind(key) for key, v in value.items())
        if not has_title and (declared := list(_declared(value, depth))):
            return declared
        has_id = any(plain_name(key) == "id" for key in value)
        if wanted := [some for some in found if _is_wanted(some, own)]:
            return self._chosen(wanted)
        if not (own or has_id) and (sure := [some for some in found if some[2] == _Text.SURE]):
            return self._chosen(sure)
        if len(envelopes) == 1 and (own or len(value) == 1) and not has_title:
            return [{k: v for k, v in value.items() if k != envelopes[0]} | value[envelopes[0]]]
        is_empty_page = any(value.get(key) == [] for key in _LISTS) and not _is_error(value)
        return [] if is_empty_page and own < _Text.LIKELY and not (own and has_id) else None

    def _table(self, value: Row) -> list[Any] | None:
        """The rows of a table that was saved by columns, as pandas and R can."""
        names, columns = value.get("columns"), list(value.values())
        if isinstance(names, list) and isinstance(rows := value.get("data"), list):
            return [_row(names, row) for row in rows]
        if not any(map(self._kind, value)):
            return None
        if all(isinstance(c, list) and not any(isinstance(x, dict) for x in c) for c in columns):
            is_even = len(set(map(len, columns))) == 1
            return [_row(value, row) for row in zip(*columns, strict=True)] if is_even else None
        alike = all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns)
        if alike and all(str(key).isdecimal() for key in columns[0]):
            return [{name: value[name][key] for name in value} for key in columns[0]]
        return None

    def _lists(self, value: Any, path: tuple[str, ...], depth: int) -> Iterator[_Found]:
        """The lists of records with texts, and the objects that hold such records by key."""
        _check_depth(depth)
        if isinstance(value, list):
            if text := max((self._text_in(x, depth) for x in value[:_LOOKED_AT]), default=0):
                yield path, value, _Text(text)
            elif path and plain_name(path[-1]) in ("texts", "posts", "tweets", "sentences"):
                yield from [(path, value, _Text.SLIGHT)] * isinstance(at(value, "0"), str)
        elif isinstance(value, dict):
            if self._is_keyed(value):
                yield path, [{"key": key, **inner} for key, inner in value.items()], _Text.SURE
                return
            for key, inner in value.items():
                yield from self._lists(inner, (*path, str(key)), depth + 1)

    def _is_keyed(self, value: Row) -> bool:
        if not value or not all(isinstance(inner, dict) for inner in value.values()):
            return False
        has_keys = len(value) > 1 or any(sign.isdigit() for sign in str(next(iter(value))))
        return has_keys and all(self._own_text(inner) == _Text.SURE for inner in value.values())

    def _text_in(self, item: Any, depth: int) -> _Text:
        if not isinstance(item, dict):
            return _Text.NONE
        if (own := self._own_text(item)) >= _Text.LIKELY or shape_of(item):
            return _Text.SURE
        lists = self._lists(item, (), depth + 1)
        return max([own, *(some[2] for some in lists if _is_wanted(some, own))])

    def _chosen(self, found: list[_Found]) -> list[Any]:
        """Lists of one kind are read together, as when a file has one for each account."""
        best = max(text for _, _, text in found)
        lists = {".".join(path): items for path, items, text in found if text == best}
        if len(lists) == 1:
            return next(iter(lists.values()))
        keys = [set(items[0]) if isinstance(items[0], dict) else set() for items in lists.values()]
        is_named = any(self._kind(name) or name in _LISTS for name in lists)
        if is_named or len(set.intersection(*keys)) <= min(map(len, keys)) / 2:
            raise ClaimscopeError(
                f"{self._name} has texts in the lists {listed(lists)}. "
                f"Choose one with {self._request.option('sheet')}."
            )
        return [
            {"key": name, **item} if isinstance(item, dict) else item
            for name, items in lists.items()
            for item in items
        ]


def _is_wanted(found: _Found, own: _Text) -> bool:
    """Whether a list matters more than the text of the object that has it."""
    path, _, text = found
    said = words(".".join(path))
    if "comments" in said or "replies" in said:
        return own < _Text.LIKELY
    if is_other_thing(" ".join(path)) and not _LISTS.intersection(path[-1:]):
        return False
    if any(is_about_another(key) for key in path[-1:]) or (said[:1] == ("includes",)):
        return False
    return text == _Text.SURE or not own or bool(_LISTS.intersection(path[-1:]))


def _declared(value: Any, depth: int) -> Iterator[Any]:
    """The records of known platforms, at any depth, with whatever else is in their lists."""
    _check_depth(depth)
    if shape_of(value):
        yield value
    elif isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, dict | list) and not str(key).startswith(("quoted", "include")):
                yield from _declared(inner, depth + 1)
    elif isinstance(value, list):
        if any(map(shape_of, value[:_LOOKED_AT])):
            yield from value
        elif any(next(_declared(item, depth + 1), None) for item in value[:_LOOKED_AT]):
            for item in value:
                yield from _declared(item, depth + 1)


@lru_cache(maxsize=4096)
def _kind_of_key(key: str) -> _Text:
    name, found = plain_name(str(key)), rank(str(key), "text")
    if found is None or name in ("status", "response"):
        return _Text.NONE
    return _Text.LIKELY if name == "message" else _Text.SURE if found[0] < 3 else _Text.SLIGHT


def _holds(key: str) -> bool:
    """Whether a key is for one text, so that a list under it can only be that text's pieces."""
    return key in ("text", "full_text", "body", "content", "message")


def _joined(pieces: Any, record: Row) -> str | None:
    """A text that comes as paragraphs, or as spans such as {"type": "bold", "text": "No"}."""
    if not isinstance(pieces, list) or all(isinstance(v, list) for v in record.values()):
        return None
    if all(isinstance(piece, str) for piece in pieces):
        return "\n\n".join(pieces)
    spans = [piece for piece in pieces if not isinstance(piece, str)]
    if all(isinstance(at(span, "text"), str) and not at(span, "id|date") for span in spans):
        is_prose = any("paragraph" in str(span.get("type")) for span in spans)
        return ("\n\n" * is_prose).join(p if isinstance(p, str) else p["text"] for p in pieces)
    return None


def _row(names: Iterable[Any], cells: Any) -> Row:
    try:
        return dict(zip(map(str, names), cells, strict=True))
    except TypeError, ValueError:
        return {PROBLEM: DAMAGED}


def _context(page: Row) -> Row:
    """Who and when, as far as the object around some records says."""
    fields = {
        f"{key}.{inner}" if inner else str(key): cell
        for key, value in page.items()
        for inner, cell in (value.items() if isinstance(value, dict) else [("", value)])
        if isinstance(cell, str | int)
    }
    return {
        OUTER + name: cell
        for name, cell in fields.items()
        if name in ("name", "type") or rank(name, "group") or rank(name, "date")
    }


def _is_error(record: Row) -> bool:
    names = record.keys()
    is_problem = {"title", "detail"} <= names and ("type" in names or "status" in names)
    is_notice = len(names) == 1 and not names.isdisjoint(("limit", "delete", "warning", "info"))
    failed = record.get("errors") or record.get("error") or record.get("status") == "error"
    return bool(is_problem or is_notice or failed)


def _check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise RecursionError


def _flattened(record: Mapping[Any, Any], prefix: str, depth: int) -> Row:
    """{"user": {"name": "Ann"}} gives a column user.name."""
    _check_depth(depth)
    row = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row.update(_flattened(value, f"{prefix}{key}.", depth + 1))
        elif isinstance(value, list) and _holds(key):
            text = _joined(value, {"": None})
            row.update({f"{prefix}{key}.list": value} if text is None else {prefix + key: text})
        else:
            row[f"{prefix}{key}"] = value
    return row
