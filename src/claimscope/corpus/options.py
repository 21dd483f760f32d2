"""What a researcher can tell the reader."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date as Day
from typing import Annotated, Any, Literal, Protocol

from claimscope.errors import ClaimscopeError, option
from claimscope.options import check_choices


class ArrowStream(Protocol):
    """A pandas, Polars or Arrow table, or anything else that hands its rows over as Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class Lazy(Protocol):
    """A Polars LazyFrame."""

    def collect(self) -> Any: ...


# A path, folder or glob, or several; texts; records; or a table, which a Corpus is too.
type Source = str | os.PathLike[str] | Iterable[Any] | ArrowStream | Lazy

TextPer = Literal["line", "file"]
DateOrder = Literal["dmy", "mdy", "ymd"]
Copies = Literal["each", "once"]


class KeptEncoding(str):
    """An encoding that was given for earlier files, and so yields to a file in UTF-8."""


@dataclass(frozen=True)
class TextOptions:
    """Where a file keeps its texts, and how it is written."""

    text: Annotated[str | None, "Column of texts, if it has no usual name."] = None
    id: Annotated[str | None, "Column of ids; 'none' numbers the rows."] = None
    date: Annotated[str | None, "Column of dates; 'none' reads no dates."] = None
    group: Annotated[str | None, "Column to compare by, such as outlet or party; or 'none'."] = None
    sheet: Annotated[str | None, "Worksheet to read, or list in a JSON file, by name."] = None
    text_per: Annotated[
        TextPer | None,
        "What one text is in plain text files. Default: file in a folder or glob, else line.",
    ] = None
    encoding: Annotated[str | None, "Text encoding, such as cp1251. Detected if not given."] = None
    date_order: Annotated[
        DateOrder | None, "Order in dates like 03/04/19. By default the rows settle it."
    ] = None
    timezone: Annotated[str, "Zone of periods, date filters and times that state none."] = "UTC"

    def __post_init__(self) -> None:
        check_choices(self, date_order=DateOrder, text_per=TextPer)
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise ClaimscopeError(
                f"There is no encoding '{self.encoding}'. "
                f"Try {option('encoding', 'utf-8')} or cp1252."
            ) from None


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
        "Keep texts with this word or phrase; climat* matches any ending.",
        list[str] | None,
    ] = None
    where: Annotated[
        str | Sequence[str] | Mapping[str, Any] | None,
        "Keep rows by a column: party=D, section!=sport|film, 'likes>=10'.",
        list[str] | None,
    ] = None
    aliases: Annotated[
        Source | None, "Table of two columns: a group's spelling, and the name to use.", str | None
    ] = None
    copies: Annotated[Copies, "Count retweets and syndicated copies each time, or once."] = "each"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choices(self, copies=Copies)
