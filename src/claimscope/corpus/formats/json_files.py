"""JSON, JSON Lines and the X account archive, a record at a time."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from claimscope.corpus import limits
from claimscope.corpus.decoding import as_utf8, check_whole
from claimscope.corpus.formats import twitter
from claimscope.corpus.formats.records import ODD_RECORD, Row, batched, rows_of
from claimscope.corpus.inputs import Batches, InputFile, Request
from claimscope.corpus.names import X_ARCHIVE_ACCOUNT, X_ARCHIVE_LONG_POSTS
from claimscope.errors import ClaimscopeError

ARCHIVE_START = re.compile(r"\s*(?:window\.YTD\.[\w.]+|Grailbird\.data\.\w+)\s*=")
_SPACE = re.compile(r"[\s\x1e\ufeff]*")
_BLOCK = 2**20


def read(file: InputFile, request: Request) -> Batches:
    formats: dict[str, None] = {}
    yield from batched(_rows(file, as_utf8(file, request), formats))
    if formats and file.format != "X archive":
        file.format = " and ".join(formats)


def _rows(file: InputFile, path: Path, formats: dict[str, None]) -> Iterator[Row]:
    with path.open(encoding="utf-8-sig") as text:
        values = _Values(file, text)
        try:
            if file.format == "X archive":
                yield from rows_of(map(_archive_beside(file).completed, values), formats)
            else:
                yield from rows_of(values, formats)
        except RecursionError:
            raise ClaimscopeError(
                f"{file.name} is nested more than {limits.NESTING} levels deep, {values.place()}."
            ) from None
        except ODD_RECORD as error:
            problem = f"a record is not laid out like others of its kind ({error})"
            raise file.damaged(problem, values.place()) from error


def _archive_beside(file: InputFile) -> twitter.Archive:
    def records(name: str) -> list[Any]:
        if not (path := file.path.with_name(name)).is_file():
            return []
        with path.open(encoding="utf-8-sig") as text:
            return list(_Values(file, text))

    return twitter.Archive(records(X_ARCHIVE_ACCOUNT), records(X_ARCHIVE_LONG_POSTS))


class _Values:
    """The values in a stream, whether one to a line or not, and the items of any outer list.

    The json module does the parsing. This only keeps enough text before it for one value.
    """

    def __init__(self, file: InputFile, text: TextIO) -> None:
        self._file, self._text = file, text
        self._buffer = text.read(_BLOCK)
        start = ARCHIVE_START.match(self._buffer)
        self._at = start.end() if start else 0
        self._lines_before = 0
        self._decode = json.JSONDecoder(strict=False).raw_decode

    def place(self, at: int | None = None) -> str:
        line = self._lines_before + self._buffer.count("\n", 0, self._at if at is None else at)
        return f"line {line + 1:,}"

    def __iter__(self) -> Iterator[Any]:
        while sign := self._peek():
            if sign == "[":
                yield from self._items()
            elif sign in ",;":
                self._at += 1
            else:
                yield self._value()

    def _items(self) -> Iterator[Any]:
        self._at += 1
        while self._peek() != "]":
            yield self._value()
            if self._peek() == ",":
                self._at += 1
            elif self._peek() != "]":
                raise self._file.damaged("the list of records is not closed", self.place())
        self._at += 1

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
                    raise self._file.damaged(problem, place) from None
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
