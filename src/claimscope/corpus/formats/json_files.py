"""JSON, JSON Lines and the X account archive, a record at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from claimscope.corpus import limits
from claimscope.corpus.decoding import as_utf8, check_whole
from claimscope.corpus.formats import twitter
from claimscope.corpus.formats.records import ODD_RECORD, Records
from claimscope.corpus.formats.rows import batched
from claimscope.corpus.formats.shapes import Record
from claimscope.corpus.inputs import CUT, DAMAGED, PROBLEM, Batches, InputFile, Request, reading
from claimscope.corpus.names import companions
from claimscope.corpus.vocabulary import ONE_TEXT
from claimscope.errors import ClaimscopeError

ARCHIVE_START = re.compile(r"\s*(?:window\.YTD\.[\w.]+|Grailbird\.data\.\w+)\s*=")
_SPACE = re.compile(r"[\s\x1e\ufeff]*")
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]')
_BLOCK = 2**20


def read(file: InputFile, request: Request) -> Batches:
    records = Records(file.name, request)
    yield from batched(_rows(file, as_utf8(file, request, may_be_cut=True), records, request))
    if records.formats and file.format != "X archive":
        file.format = " and ".join(records.formats)


def _rows(file: InputFile, path: Path, records: Records, request: Request) -> Iterator[Record]:
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        values = _Values(file, text, forgiving=not request.any_table)
        try:
            yield from records.rows(_completed(file, values))
        except RecursionError:
            raise ClaimscopeError(
                f"{file.name} is nested more than {limits.NESTING} levels deep, {values.place()}."
            ) from None


def _completed(file: InputFile, values: Iterable[Any]) -> Iterator[Any]:
    """Tweets with what their export keeps in the files beside them."""

    def records(path: Path) -> list[Any]:
        if not path.is_file():
            return []
        with path.open(encoding="utf-8-sig") as text:
            return list(_Values(replace(file, name=path.name), text, forgiving=False))

    complete: Callable[[Record], Record] | None = None
    with reading(file, "with the files beside it"):
        beside = [records(file.path.with_name(name)) for name in companions(file.name)]
        if file.format == "X archive":
            complete = twitter.Archive(*beside or ([], [])).completed
        elif any(beside):
            complete = twitter.Included(*beside[0]).completed
    for value in values:
        try:
            yield complete(value) if complete else value
        except ODD_RECORD:
            yield {PROBLEM: DAMAGED}


def _before_cut(text: str) -> Any:
    """An object that is cut off, up to the last whole record in one of its outermost lists."""
    closing, key, end, ending = "", "", 0, ""
    for token in _TOKEN.finditer(text):
        if (sign := token[0]) in "[{":
            closing = ("]" if sign == "[" else "}") + closing
        elif sign in "]}":
            closing = closing[1:]
            # Under a name such as `content`, the list would be the pieces of one text.
            if sign == "}" and closing.rfind("]") == 0 and key not in ONE_TEXT:
                end, ending = token.end(), closing
        elif "]" not in closing:
            key = sign.strip('"')
    with suppress(json.JSONDecodeError):
        return json.loads(text[:end] + ending, strict=False)
    return None


class _NotJson(Exception):
    """With the problem, its place, and whether it is for want of more text."""


class _Values:
    """The values in a stream, whether one to a line or not, and the items of any outer list.

    The json module does the parsing. This only keeps enough text before it for one value.
    """

    def __init__(self, file: InputFile, text: TextIO, forgiving: bool) -> None:
        self._file, self._text, self._forgiving = file, text, forgiving
        self._buffer = text.read(_BLOCK)
        start = ARCHIVE_START.match(self._buffer)
        self._at = start.end() if start else 0
        self._lines_before = 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def place(self, at: int | None = None) -> str:
        line = self._lines_before + self._buffer.count("\n", 0, self._at if at is None else at)
        return f"line {line + 1:,}"

    def __iter__(self) -> Iterator[Any]:
        is_first = True
        while sign := self._peek():
            if sign == "[":
                yield from self._items()
            elif sign in ",;":
                self._at += 1
            else:
                yield from self._line(is_first)
            is_first = False

    def _line(self, is_first: bool) -> list[Any]:
        """A value outside any list. If it is broken, the next starts a line with a brace."""
        try:
            return [self._value()]
        except _NotJson as error:
            problem, place, is_at_end = error.args
            if not self._forgiving:
                raise self._file.damaged(problem, place) from None
        if is_first and is_at_end and (page := _before_cut(self._buffer[self._at :])):
            return [page, self._cut(place)]
        self._file.faults.append((problem, self.place()))
        while (end := self._buffer.find("\n{", self._at)) < 0:
            self._at = max(len(self._buffer) - 1, self._at)
            if not self._read_more():
                end = len(self._buffer)
                break
        self._at = end
        return [{PROBLEM: DAMAGED}]

    def _items(self) -> Iterator[Any]:
        self._at += 1
        try:
            while self._peek() != "]":
                yield self._value()
                if (sign := self._peek()) not in (",", "]"):
                    raise _NotJson("the list of records is not closed", self.place(), not sign)
                self._at += sign == ","
            self._at += 1
        except _NotJson as error:
            problem, place, is_at_end = error.args
            if not (is_at_end and self._forgiving):
                raise self._file.damaged(problem, place) from None
            yield self._cut(place)

    def _cut(self, place: str) -> Record:
        self._file.faults.append((CUT, place))
        self._at = len(self._buffer)
        return {PROBLEM: DAMAGED}

    def _peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._buffer, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._read_more():
                return self._buffer[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                # Only an error at the end of the text in hand can be for want of more.
                wants_more = error.pos > len(self._buffer) - 16 or "Unterminated" in error.msg
                place = self.place(error.pos)
                if not (wants_more and self._read_more()):
                    problem = f"it is not JSON ({error.msg.removesuffix(' starting at').lower()})"
                    raise _NotJson(problem, place, wants_more) from None
            else:
                if end < len(self._buffer) or not self._read_more():
                    self._at = end
                    return value

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._at
        check_whole(self._file, held)
        if not (more := self._text.read(max(_BLOCK, held))):
            return False
        self._lines_before += self._buffer.count("\n", 0, self._at)
        self._buffer, self._at = self._buffer[self._at :] + more, 0
        return True
