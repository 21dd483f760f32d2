"""What a researcher can tell the reader."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date as Day
from typing import Annotated, Any, Literal, Protocol

from claimscope.errors import ClaimscopeError


class ArrowStream(Protocol):
    """A pandas, Polars or Arrow table, or anything else that hands its rows over as Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class Lazy(Protocol):
    """A Polars LazyFrame."""

    def collect(self) -> Any: ...


# A path, folder or glob, or several; texts; records; or a table, which a Corpus is too.
type Source = str | os.PathLike[str] | Iterable[Any] | ArrowStream | Lazy


@dataclass(frozen=True)
class TextOptions:
    """Where a file keeps its texts, and how it is written."""

    text: Annotated[str | None, "Column of texts, if it has no usual name."] = None
    id: Annotated[str | None, "Column of ids; 'none' numbers the rows."] = None
    date: Annotated[str | None, "Column of dates; 'none' reads no dates."] = None
    group: Annotated[str | None, "Column to compare by, such as outlet or party; or 'none'."] = None
    sheet: Annotated[str | None, "Worksheet to read, by name."] = None
    text_per: Annotated[
        Literal["line", "file"] | None,
        "What one text is in plain text files. Default: file in a folder or glob, else line.",
    ] = None
    encoding: Annotated[str | None, "Text encoding, such as cp1251. Detected if not given."] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, "Order in dates like 03/04/19, if no row settles it."
    ] = None
    timezone: Annotated[str, "Zone of date filters, and of times that state none."] = "UTC"

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy", "ymd"):
            raise ClaimscopeError(f"date_order is dmy, mdy or ymd, not '{self.date_order}'.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ClaimscopeError(
                f"There is no encoding '{self.encoding}'. Try utf-8 or cp1252."
            ) from None
        if self.text_per not in (None, "line", "file"):
            raise ClaimscopeError(f"text_per is 'line' or 'file', not '{self.text_per}'.")


@dataclass(frozen=True)
class ReadOptions(TextOptions):
    """The same, and which rows count."""

    since: Annotated[str | Day | None, "First day, month or year to keep.", str | None] = None
    until: Annotated[str | Day | None, "Last day, month or year to keep.", str | None] = None
    language: Annotated[
        str | Sequence[str] | None, "Keep these languages, such as en or en,de.", list[str] | None
    ] = None
    keyword: Annotated[
        str | Sequence[str] | None,
        "Keep texts with this word or phrase; climat* matches any ending. Repeat for others.",
        list[str] | None,
    ] = None
    where: Annotated[
        str | Sequence[str] | Mapping[str, Any] | None,
        "Keep rows by a column: party=D, section!=sport|film, 'likes>=10'. Repeatable.",
        list[str] | None,
    ] = None
    aliases: Annotated[
        Source | None, "Table of two columns: a group's spelling, and the name to use.", str | None
    ] = None
    copies: Annotated[
        Literal["each", "once"], "Count retweets and syndicated copies each time, or once."
    ] = "each"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.copies not in ("each", "once"):
            raise ClaimscopeError(f"copies is 'each' or 'once', not '{self.copies}'.")
