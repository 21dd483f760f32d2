"""Tell a JSON record from the page, envelope or table around records."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import Any, NamedTuple

from claimscope.corpus import limits
from claimscope.corpus.columns import listed, plain_name
from claimscope.corpus.formats.platforms import shape_of
from claimscope.corpus.formats.shapes import Record, at
from claimscope.corpus.inputs import DAMAGED, PROBLEM, Request
from claimscope.corpus.vocabulary import ONE_TEXT, is_about_another, is_other_thing, rank, words
from claimscope.errors import ClaimscopeError

# Keys under which a record is wrapped, and under which a page lists its records.
_ENVELOPES = {"data", "node", "_source", "attributes", "result", "response", "item", "payload"}
_LISTS = {"data", "items", "item", "results", "records", "hits", "feed", "posts", "entry"}
_LISTS |= {"articles", "messages", "docs", "entries", "children", "edges", "orderedItems"}
_LOOKED_AT = 20  # Items of a list.


class Text(IntEnum):
    """How surely an object has a text of its own."""

    NONE = 0
    SLIGHT = 1  # A title or description, which a page may have too; or prose under any name.
    LIKELY = 2  # A message, which may be the server's; or a text in an inner object.
    SURE = 3


class Found(NamedTuple):
    """A list of records with texts."""

    path: tuple[str, ...]
    items: list[Any]
    text: Text

    def outranks(self, holder: Record, own: Text) -> bool:
        """Whether the list matters more than the text of the object that has it."""
        *above, key = self.path or ("",)
        if not {"comments", "replies"}.isdisjoint(words(" ".join(self.path))):
            return own < Text.LIKELY
        if any(map(is_other_thing, above)) or (key == "children" and own):
            return False
        if key in _LISTS or (self.text == Text.SURE and _suggested(key.removesuffix("s"))):
            return True
        is_dated = any(rank(name, "date") for name in holder)
        return not is_about_another(key) and (not own or (self.text == Text.SURE and not is_dated))


class Nesting:
    """Looks inside the objects of one file."""

    def __init__(self, name: str, request: Request) -> None:
        self._name, self._request = name, request
        self._asked = request.options.text or ""

    def _kind(self, key: str) -> Text:
        is_asked = self._asked and plain_name(key) == plain_name(self._asked)
        return Text.SURE if is_asked else _suggested(key)

    def own_text(self, record: Record, depth: int) -> Text:
        check_depth(depth)
        if "." in self._asked and isinstance(at(record, self._asked), str):
            return Text.SURE
        best = Text.NONE
        for key, value in record.items():
            if key in ONE_TEXT and not isinstance(value, str | dict):
                value = "" if value is None else None if _is_columns(record) else joined(value)
            if isinstance(value, str):
                if (kind := self._kind(key)) == Text.SURE:
                    return kind
                is_prose = value.count(" ") > 3 and not is_about_another(key)
                best = max(best, kind if value else Text.NONE, Text(is_prose))
        for key, value in record.items():
            if isinstance(value, dict) and (key in _ENVELOPES or not is_about_another(key)):
                best = max(best, min(self.own_text(value, depth + 1), Text.LIKELY))
        return best

    def asked_for(self, value: Record, depth: int) -> list[Any] | None:
        """The list that the researcher has named, if the object has it."""
        sheet = self._request.options.sheet
        if not sheet:
            return None
        found = self.lists(value, depth)
        named = [some for some in found if sheet in (*some.path, ".".join(some.path))]
        return self._chosen(named) if named else None

    def inside(self, value: Record, own: Text, depth: int) -> list[Any] | None:
        """What an object with no sure text wraps, or None if it is a record itself."""
        if (table := self._table(value, own)) is not None:
            return table
        found = list(self.lists(value, depth))
        if not any(isinstance(cell, str) and self._kind(key) for key, cell in value.items()):
            inner = self._unwrapped(value, found, depth) or list(_declared(value, depth))
            if inner:
                return inner
        if wanted := [some for some in found if some.outranks(value, own)]:
            return self._chosen(wanted)
        has_id = any(plain_name(key) == "id" for key in value)
        if not (own or has_id) and (sure := [some for some in found if some.text == Text.SURE]):
            return self._chosen(sure)
        is_empty_page = any(value.get(key) == [] for key in _LISTS if key != "children" or not own)
        return [] if is_empty_page and own < Text.LIKELY and not (own and has_id) else None

    def _unwrapped(self, value: Record, found: list[Found], depth: int) -> list[Record]:
        """The object in an envelope, with the envelope's own fields."""
        keys = [key for key, inner in value.items() if isinstance(inner, dict)]
        keys = keys if len(value) == 1 else [key for key in keys if key in _ENVELOPES]
        if len(keys) != 1 or any(some.path[:1] != (keys[0],) for some in found):
            return []
        rest = dict(value)
        if shape_of(inner := rest.pop(keys[0])):
            return [inner]
        return [rest | inner] if not rest or self.own_text(inner, depth) else []

    def is_header(self, cells: list[Any]) -> bool:
        is_names = all(isinstance(cell, str) and len(cell) < 40 for cell in cells)
        return is_names and any(self._kind(cell) and " " not in cell for cell in cells)

    def _table(self, value: Record, own: Text) -> list[Record] | None:
        """The rows of a table that was saved as a grid or by columns, as pandas and R can."""
        names, columns = value.get("columns"), list(value.values())
        if isinstance(names, list) and isinstance(value.get("data"), list):
            return [named_row(names, row) for row in value["data"]]
        grids = [c for c in columns if isinstance(at(c, "0"), list) and self.is_header(c[0])]
        if len(grids) == 1 and not own:
            return [named_row(grids[0][0], row) for row in grids[0][1:]]
        if not any(map(self._kind, value)):
            return None
        if _is_columns(value) and len(set(map(len, columns))) == 1:
            return [named_row(value, list(row)) for row in zip(*columns, strict=True)]
        alike = all(isinstance(c, dict) and c.keys() == columns[0].keys() for c in columns)
        if alike and all(key.isdecimal() for key in columns[0]):
            return [{name: value[name][key] for name in value} for key in columns[0]]
        return None

    def lists(self, value: Any, depth: int, path: tuple[str, ...] = ()) -> Iterator[Found]:
        """The lists of records with texts, and the objects that hold such records by key."""
        check_depth(depth)
        if isinstance(value, list):
            if text := max((self._text_in(x, depth) for x in value[:_LOOKED_AT]), default=None):
                yield Found(path, value, text)
            elif path[-1:] in [("texts",), ("posts",), ("tweets",)] and _are_texts(value):
                yield Found(path, value, Text.SLIGHT)
        elif isinstance(value, dict) and self._is_keyed(value, depth):
            yield Found(path, [{"key": key, **inner} for key, inner in value.items()], Text.SURE)
        elif isinstance(value, dict):
            for key, inner in value.items():
                yield from self.lists(inner, depth + 1, (*path, key))

    def _is_keyed(self, value: Record, depth: int) -> bool:
        has_keys = len(value) > 1 or any(sign.isdigit() for key in value for sign in key)
        texts = (isinstance(v, dict) and self.own_text(v, depth) for v in value.values())
        return has_keys and all(text == Text.SURE for text in texts)

    def _text_in(self, item: Any, depth: int) -> Text:
        if not isinstance(item, dict):
            return Text.NONE
        if (own := self.own_text(item, depth)) >= Text.LIKELY or shape_of(item):
            return Text.SURE
        lists = self.lists(item, depth + 1)
        return max([own, *(some.text for some in lists if some.outranks(item, own))])

    def _chosen(self, found: list[Found]) -> list[Any]:
        """Lists of one kind are read together, as when a file has one for each account."""
        best = max(some.text for some in found)
        lists = {".".join(some.path): some.items for some in found if some.text == best}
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


def _declared(value: Any, depth: int) -> Iterator[Any]:
    """The records of known platforms, at any depth, with whatever else is in their lists."""
    check_depth(depth)
    if shape_of(value):
        yield value
    elif isinstance(value, dict):
        for key, inner in value.items():
            if not key.startswith(("quoted", "include")):
                yield from _declared(inner, depth + 1)
    elif isinstance(value, list) and any(map(shape_of, value[:_LOOKED_AT])):
        yield from value
    elif isinstance(value, list):
        found: list[Any] = []
        for place, item in enumerate(value):
            if place == _LOOKED_AT and not found:
                break
            found += _declared(item, depth + 1)
        yield from found


@lru_cache(maxsize=4096)
def _suggested(key: str) -> Text:
    name, found = plain_name(key), rank(key, "text")
    if found is None or name in ("status", "response"):
        return Text.NONE
    if name == "message" or found[0] == 3:
        return Text.LIKELY
    return Text.SURE if found[0] < 3 else Text.SLIGHT


def _are_texts(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, str) for item in items)


def _is_columns(value: Record) -> bool:
    return all(type(c) is list and not any(type(x) is dict for x in c) for c in value.values())


def joined(pieces: Any) -> str | None:
    """A text that comes as paragraphs, or as spans such as {"type": "bold", "text": "No"}."""
    if not isinstance(pieces, list):
        return None
    spans = [piece for piece in pieces if not isinstance(piece, str)]
    if not all(isinstance(at(span, "text"), str) and not at(span, "id|date") for span in spans):
        return None
    gap = "\n\n" if not spans or any(span.get("type") == "paragraph" for span in spans) else ""
    return gap.join(piece if isinstance(piece, str) else piece["text"] for piece in pieces)


def named_row(names: Iterable[Any], cells: Any) -> Record:
    """A spreadsheet leaves off a row's last empty cells."""
    row = dict(zip(map(str, names), cells, strict=False)) if isinstance(cells, list) else {}
    return row if row and len(row) == len(cells) else {PROBLEM: DAMAGED}


def check_depth(depth: int) -> None:
    if depth > limits.NESTING:
        raise RecursionError
