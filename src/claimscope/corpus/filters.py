"""The researcher's filters, each of which gives its reason for setting a row aside."""

import operator
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from claimscope.corpus.cells import MISSING, as_text
from claimscope.corpus.columns import find_column, listed
from claimscope.corpus.dates import parse_dates
from claimscope.corpus.inputs import Request
from claimscope.errors import ClaimscopeError

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_PERIOD = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-(0[1-9]|[12]\d|3[01]))?)?")
_LANGUAGE_NAMES = {
    "en": "english anglais englisch",
    "de": "german deutsch allemand",
    "fr": "french français francais französisch",
    "es": "spanish español",
    "it": "italian italiano",
    "pt": "portuguese português",
    "nl": "dutch nederlands",
}
_CODES = {name: code for code, names in _LANGUAGE_NAMES.items() for name in names.split()}
# Scripts that put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")


def as_list(values: str | Sequence[str] | None) -> list[str]:
    return [values] if isinstance(values, str) else list(values or ())


def period(value: str | date, option: str, request: Request) -> tuple[datetime, datetime]:
    """The start of the day, month or year, and the start of the next, on the local clock."""
    text, order = str(value).strip(), request.options.date_order
    zone = request.options.timezone if ":" in text else "UTC"
    readings = parse_dates(pl.Series([text]), zone, order == "ymd").row(0, named=True)
    starts = {readings[key] for key in ([order] if order in readings else ["dmy", "mdy"])} - {None}
    if len(starts) != 1:
        raise ClaimscopeError(
            f"{request.option(option)} '{text}' is unclear. Write 2019-04-25, 2019-04 or 2019."
        )
    start = starts.pop().astimezone(ZoneInfo(zone)).replace(tzinfo=None)
    start = start.replace(year=9998) if start.year == 9999 else start  # Leave room for a next.
    numbers = re.findall(r"\d+", text)
    if ":" in text:
        return start, start + timedelta(seconds=1)
    if re.fullmatch(r"\d{4}", text):
        return start, start.replace(year=start.year + 1)
    if len(numbers) + bool(re.search(r"[^\W\d]", text)) == 2:
        return start, (start + timedelta(days=31)).replace(day=1)
    return start, start + timedelta(days=1)


def local_clock(dates: pl.Series, zone: str) -> pl.Series:
    """Times as a clock in ``zone`` shows them. Midnight UTC stands for a whole day, which stays."""
    local = dates.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    is_day = (dates == dates.dt.truncate("1d")).fill_null(True)
    return dates.dt.replace_time_zone(None).zip_with(is_day, local)


def keyword_pattern(keywords: Sequence[str]) -> str:
    """Any of the words or phrases, whole and in any letter case."""
    patterns = []
    for keyword in filter(None, (k.strip() for given in keywords for k in given.split("|"))):
        words = (r"\w*".join(map(pl.escape_regex, word.split("*"))) for word in keyword.split())
        start, end = (
            r"\b" if re.match(r"\w", sign) and not _UNSPACED.match(sign) else ""
            for sign in (keyword[0], keyword[-1])
        )
        patterns.append(start + r"\s+".join(words).replace("'", "['’]") + end)
    if not patterns:
        raise ClaimscopeError("The keyword is empty.")
    return f"(?i){'|'.join(patterns)}"


def language_codes(languages: Sequence[str], request: Request) -> list[str]:
    names = [name.strip().lower() for given in languages for name in given.split(",")]
    for name in names:
        if not re.fullmatch(r"[a-z]{2}([-_]\w+)?", _CODES.get(name, name)):
            named = request.option("language")
            raise ClaimscopeError(f"{named} takes two-letter codes such as en or de, not '{name}'.")
    return [_CODES.get(name, name)[:2] for name in names]


def languages_of(batch: pl.DataFrame) -> pl.Series:
    """The language that the file gives for each row, else the one that is detected, else null."""
    from claimscope.corpus.language import detect_languages

    codes = pl.repeat(None, batch.height, dtype=pl.String, eager=True)
    if column := find_column(batch.columns, "lang", "language"):
        given = as_text(batch[column]).str.to_lowercase().str.strip_chars().replace(_CODES)
        codes = given.str.extract(r"^([a-z]{2})(?:[-_]|$)").replace("na", None)
    unknown = codes.is_null().arg_true()
    found = pl.Series(detect_languages(batch["text"].gather(unknown)), dtype=pl.String)
    return codes.scatter(unknown, found)


class Condition:
    """A test on one column, such as party=D|I or likes>=10."""

    def __init__(self, column: str, sign: str, values: Sequence[Any]) -> None:
        self.column, self._sign = column.strip(), sign
        self._values = [str(value).strip() for value in values]
        self.reason = f"fails {self.column}{sign}{'|'.join(self._values)}"

    def holds(self, column: pl.Series) -> pl.Series:
        is_dated = column.dtype in (pl.Date, pl.Datetime)
        cells = as_text(column.dt.date() if is_dated else column).str.strip_chars()
        if self._sign in _COMPARISONS:
            cells, bound = self._days(column) if is_dated else self._comparable(cells)
            result: pl.Series = _COMPARISONS[self._sign](cells, bound)
            return result.fill_null(False)
        cells = cells.fill_null("").str.to_lowercase()
        wanted = [value.lower() for value in self._values]
        if self._sign == "~":
            return cells.str.contains_any(wanted)
        found = cells.is_in(wanted)
        for value in filter(None, wanted) if is_dated else ():
            found |= cells.str.starts_with(self._period(value))
        return found == (self._sign == "=")

    def _comparable(self, cells: pl.Series) -> tuple[pl.Series, Any]:
        cells = cells.set(cells.str.to_lowercase().is_in(MISSING).fill_null(False), None)
        if (number := pl.Series(self._values[:1]).cast(pl.Float64, strict=False)[0]) is None:
            if not _PERIOD.fullmatch(self._values[0]):
                wanted = "a number or a day like 2019-04-25"
                raise ClaimscopeError(f"{self._sign} needs {wanted}, not '{self._values[0]}'.")
            readings = parse_dates(cells)
            self._refuse_unread(readings["written"].drop_nulls(), "dates like 2019-04-25")
            return self._days(readings["dmy"])
        numbers = cells.cast(pl.Float64, strict=False)
        self._refuse_unread(cells.filter(numbers.is_null()).drop_nulls(), "numbers like 1200.5")
        return numbers, number

    def _days(self, dates: pl.Series) -> tuple[pl.Series, str]:
        """Dates cut to the year, month or day that they are compared with."""
        bound = self._period(self._values[0])
        return dates.dt.date().cast(pl.String).str.head(len(bound)), bound

    def _period(self, value: str) -> str:
        if not _PERIOD.fullmatch(value):
            raise ClaimscopeError(
                f"{self.column} holds dates. Write 2019-04-25, 2019-04 or 2019, not '{value}'."
            )
        return value

    def _refuse_unread(self, cells: pl.Series, wanted: str) -> None:
        """1,200 may be above 10 or below it, so its row can be neither kept nor set aside."""
        if len(cells):
            raise ClaimscopeError(
                f"Cannot tell whether {listed(cells[:1])} in the column {self.column} is "
                f"{self._sign}{self._values[0]}. Save that column as {wanted}."
            )


def conditions(
    where: str | Sequence[str] | Mapping[str, Any] | None, named: str
) -> list[Condition]:
    if isinstance(where, Mapping):
        return [
            Condition(
                column, "=", list(value) if isinstance(value, list | tuple | set) else [value]
            )
            for column, value in where.items()
        ]
    found = []
    for text in as_list(where):
        if not (match := re.fullmatch(r"([^=!<>~]+)(!=|>=|<=|==?|>|<|~)(.*)", text, re.DOTALL)):
            raise ClaimscopeError(
                f"{named} '{text}' is not a condition. Write a column, one of = != > >= < <= ~, "
                "and a value, such as party=D."
            )
        values = [value.strip().strip("'\"") for value in match[3].split("|")]
        found.append(Condition(match[1], match[2].replace("==", "="), values))
    return found
