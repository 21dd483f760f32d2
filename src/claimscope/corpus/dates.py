"""Dates in any usual spelling, as UTC.

A date without a time is midnight UTC of that very day. A time without a zone is in the zone that
the researcher names. Fractions of a second are dropped.
"""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import polars as pl

from claimscope.corpus.cells import MISSING, as_text, evaluated
from claimscope.errors import ClaimscopeError

# Spellings that machines write, which need no second look. True where they are already UTC.
_EXACT = {
    r"\d{4}-\d\d-\d\d$": ("%Y-%m-%d", True),
    r"\d{4}-\d\d-\d\dT[\d:]{8}Z$": ("%Y-%m-%dT%H:%M:%SZ", True),
    r"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$": ("%Y-%m-%dT%H:%M:%S.%3fZ", True),
    r"\d{4}-\d\d-\d\dT[\d:]{8}$": ("%Y-%m-%dT%H:%M:%S", False),
    r"\d{4}-\d\d-\d\d [\d:]{8}$": ("%Y-%m-%d %H:%M:%S", False),
    r"\d{4}-\d\d-\d\d [\d:]{8}\+00:00$": ("%Y-%m-%d %H:%M:%S+00:00", True),
    r"\w{3} \w{3} \d\d [\d:]{8} \+0000 \d{4}$": ("%a %b %d %H:%M:%S +0000 %Y", True),
}
PLACE = r"[A-Z][A-Za-z]+/[A-Z][\w/+-]+"  # Such as Europe/Berlin.
_TIME = (
    r"(?:T|\b)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2})(?:[.,][0-9]+)?)?"
    r"\s*(?:(?<half>[AaPp])\.?[Mm]\b\.?)?"
    r"\s*(?<zone>(?:UTC|GMT)?[+-][0-9]{1,2}(?::?[0-9]{2})?\b|Z\b|[A-Z]{1,4}T\b|UTC\b|MES?Z\b"
    f"|{PLACE}"
    r"|[A-Z]{3,4}$|(?:[A-Z][a-z]*\.? ){1,4}Time\b)?"
)
# Short names that several zones share, and the long ones that Windows writes.
UNCLEAR_ZONES = r"\b(IST|AST|GST|AMT|SST|([A-Z][a-z]*\.? )+Time)\b"
_AMERICAN = {
    f"{part} {season} Time": f"{part[0]}{season[0]}T"
    for part in ("Eastern", "Central", "Mountain", "Pacific")
    for season in ("Standard", "Daylight")
}
_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "pl", "ru"]


def _is_zone(name: str) -> bool:
    with suppress(pl.exceptions.PolarsError):
        pl.Series([0], dtype=pl.Datetime("us")).dt.replace_time_zone(name)
        return True
    return False


def check_zone(zone: str) -> None:
    if not _is_zone(zone):
        raise ClaimscopeError(
            f"'{zone}' is not a time zone. Use a name such as UTC, Europe/Berlin or Asia/Kolkata."
        )


def parse_dates(column: pl.Series, zone: str = "UTC", year_first: bool = False) -> pl.DataFrame:
    """Each value read day first (``dmy``) and month first (``mdy``), null where impossible.

    The two are the same for all but dates like 03/04/2019, which only the whole column can
    settle. ``written`` is the value itself wherever they differ or both fail.
    """
    times = _typed(column, zone)
    if times is None:
        column = as_text(column)
        times = _exact(column, zone)
    if times is None:
        return _spelled(column.str.strip_chars(), zone, year_first)
    times = times.dt.truncate("1s")
    return pl.DataFrame({"dmy": times, "mdy": times}).with_columns(written=pl.lit(None, pl.String))


def _in_zone(naive: pl.Expr, zone: str) -> pl.Expr:
    if zone == "UTC":
        return naive.dt.replace_time_zone("UTC")
    # A time that the clocks skipped in spring is read as an hour later.
    readings = (
        time.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        for time in (naive, naive + pl.duration(hours=1))
    )
    return pl.coalesce(readings).dt.convert_time_zone("UTC")


def _typed(column: pl.Series, zone: str) -> pl.Series | None:
    if isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone:
        return column.dt.convert_time_zone("UTC").dt.cast_time_unit("us")
    if column.dtype not in (pl.Date, pl.Datetime, pl.Null):
        return None
    naive = column.cast(pl.Datetime("us"))
    only_days = zone == "UTC" or (naive == naive.dt.truncate("1d")).all()
    return pl.select(_in_zone(pl.lit(naive), "UTC" if only_days else zone)).to_series()


def _exact(text: pl.Series, zone: str) -> pl.Series | None:
    first = text.head(1000).drop_nulls().first()
    for pattern, (spelling, is_utc) in _EXACT.items():
        if re.match(pattern, str(first)):
            repeats = len(spelling) < 10
            parse = pl.first().str.to_datetime(
                spelling, time_unit="us", strict=False, cache=repeats
            )
            naive = evaluated(text, parse)
            # %Y would also take the 03 of 03-04-19.
            if naive.null_count() == text.null_count() and naive.min() >= datetime(1000, 1, 1):  # type: ignore[operator]
                return _typed(naive, "UTC" if is_utc else zone)
    return None


def _spelled(text: pl.Series, zone: str, year_first: bool) -> pl.DataFrame:
    """Take the time of day out; then few distinct days are left, which Python can afford."""
    written = pl.col("written")
    number = written.str.replace(",", ".").cast(pl.Float64, strict=False)
    is_compact = written.str.contains(r"^[12][0-9]{3}[01][0-9]([0-3][0-9])?(\.0)?$")
    cells = text.to_frame("written").select(
        pl.when(~written.str.to_lowercase().is_in(MISSING)).then(written)
    )
    spaced = written.str.replace(r"^([0-9]{8})T(..)(..)([0-9]{2})", "$1 $2:$3:$4")
    cells = cells.with_columns(
        spaced.str.extract_groups(_TIME).struct.unnest(),
        day=pl.when(number.is_null() | number.is_between(1000, 2999) | is_compact).then(
            spaced.str.replace(_TIME, " ").str.strip_chars(" ,;-@")
        ),
        number=number,
    )
    days = cells["day"].drop_nulls().unique(maintain_order=True).to_list()
    zones = cells["zone"].drop_nulls().unique().to_list()
    readings = _read_days(days, year_first)
    offsets = [None if "/" in name else _offset_seconds(name, zone) for name in zones]
    places = [name for name in zones if "/" in name and _is_zone(name)]

    hour, minute, second = (pl.col(unit).cast(pl.Int64) for unit in ("hour", "minute", "second"))
    afternoon = pl.col("half").str.to_lowercase() == "p"
    hour = pl.when(afternoon.is_null()).then(hour).otherwise(hour % 12 + 12 * afternoon)
    clock = pl.when((hour <= 24) & (minute < 60)).then(
        pl.duration(hours=hour, minutes=minute, seconds=second.fill_null(0))
    )
    offset = pl.col("zone").replace_strict(zones, offsets, default=None, return_dtype=pl.Int64)

    def reading(order: int) -> pl.Expr:
        day = pl.col("day").replace_strict(
            days, [pair[order] for pair in readings], default=None, return_dtype=pl.Date
        )
        start = day.cast(pl.Datetime("us"))
        local = (
            pl.when(pl.col("zone") == name).then(_in_zone(start + clock, name)) for name in places
        )
        shifted = _in_zone(start + clock - pl.duration(seconds=offset), "UTC")
        return (
            pl.when(pl.col("day").is_null())
            .then(_from_number(pl.col("number"), zone))
            .when(hour.is_null())
            .then(_in_zone(start, "UTC"))
            .when(pl.col("zone").is_null())
            .then(_in_zone(start + clock, zone))
            .otherwise(pl.coalesce(shifted, *local))
        )

    both = cells.lazy().select("written", dmy=reading(0), mdy=reading(1))
    settled = (pl.col("dmy") == pl.col("mdy")).fill_null(False)
    return both.select("dmy", "mdy", pl.when(~settled).then(written)).collect()


def _from_number(number: pl.Expr, zone: str) -> pl.Expr:
    """Spreadsheet days since 1899, or Unix time in any unit. Their ranges do not meet."""

    def at(seconds: pl.Expr) -> pl.Expr:
        return (seconds.cast(pl.Int64, strict=False) * 10**6).cast(pl.Datetime("us"))

    serial = at(((number - 25_569) * 86_400).round().clip(-(10**10), 10**10))
    compact = number.cast(pl.Int64, strict=False).cast(pl.String)
    choice = (
        pl.when(number.is_between(3000, 80_000) & (number == number.floor()))
        .then(_in_zone(serial, "UTC"))
        .when(number.is_between(3000, 80_000))
        .then(_in_zone(serial, zone))
        .when(number.is_between(1.9e13, 2.2e13))
        .then(_in_zone(compact.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False), zone))
    )
    for unit in (1, 1e3, 1e6, 1e9):
        seconds = (number / unit).floor()
        choice = choice.when(seconds.is_between(1e8, 5e9)).then(
            _in_zone(at(seconds.clip(0, 10**10)), "UTC")
        )
    return choice


def _read_days(days: list[str], year_first: bool) -> list[tuple[date | None, date | None]]:
    """Give up on a column of things that are no dates, because each failure is slow."""
    readings: list[tuple[date | None, date | None]] = []
    failures = 0
    for text in days:
        hopeless = failures > 50 + len(readings) // 2
        first, second = (None, None) if hopeless else _read_day(text, year_first)
        readings.append((_in_the_past(first, text), _in_the_past(second, text)))
        failures += readings[-1] == (None, None)
    return readings


def _in_the_past(day: date | None, text: str) -> date | None:
    """The libraries take 20/01/61 for 2061."""
    if day and day.year > date.today().year + 1 and not re.search(r"\d{4}", text):
        return day.replace(year=day.year - 100)
    return day


@lru_cache(maxsize=100_000)
def _read_day(text: str, year_first: bool) -> tuple[date | None, date | None]:
    """The day-first and the month-first reading."""
    text = text.removesuffix(".0")
    text = re.sub(r"^[^\W\d]+\.?,? (?=\d+[-/.]\d+[-/.]\d+$)", "", text)  # A weekday.
    if match := re.fullmatch(r"(\d{4})(?:[-/.年]?(\d\d?)(?:[-/.月]?(\d\d?)日?)?)?", text):
        year, month, day = match.groups("1")
        return (_day(year, month, day),) * 2
    if match := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
        return (_day(match[2], match[1], "1"),) * 2
    if match := re.fullmatch(r"(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(\d\d|\d{4})\.?", text):
        first, second, last = match.groups()
        if year_first and len(last) == 2:
            return (_day(first, second, last),) * 2
        return _day(last, second, first), _day(last, first, second)
    return (worded_day(text),) * 2


def _day(year: str, month: str, day: str) -> date | None:
    with suppress(ValueError):
        return datetime.strptime(f"{year} {month} {day}", f"%{'yY'[len(year) > 2]} %m %d").date()
    return None


def day_in(line: str) -> str | None:
    """The day with which a line starts, as 2019-04-25. A time or an edition may follow it."""
    if match := re.match(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)", line):
        day = _day(*match.groups())
    else:
        match = re.match(r"[^\d\n]{0,30}(?:\d\d?\D{1,20})?\b\d{4}\b", line[:200])
        day = worded_day(match[0]) if match and len(line) < 200 else None
    return day.isoformat() if day else None


def day_among(text: str) -> str | None:
    """The same for a day anywhere in a line, as after an outlet's name or a section."""
    starts = re.finditer(r"\b(\d\d?(er|\.)? (de )?\w+\.? (de )?|[^\W\d]+\.? \d\d?, )\d{4}", text)
    return next(filter(None, (day_in(start[0]) for start in starts)), None) or day_in(text)


@lru_cache(maxsize=10_000)
def worded_day(text: str) -> date | None:
    """The day in a date that names its month, in any of the main European languages."""
    numbers = re.findall(r"\d+", text)
    # Without a year, the library would supply this one.
    has_year = len(numbers) > 1 or any(len(number) == 4 for number in numbers)
    if len(text) > 60 or not has_year or not re.search(r"[^\W\d]{3}", text):
        return None
    from dateparser import parse

    settings = {
        "PARSERS": ["absolute-time"],
        "REQUIRE_PARTS": ["month", "year"],
        "PREFER_DAY_OF_MONTH": "first",
        "DATE_ORDER": "YMD" if len(numbers[0]) == 4 else "DMY",
    }
    with suppress(ValueError, OverflowError):
        if found := parse(text, languages=_LANGUAGES, settings=settings):
            return date(found.year, found.month, found.day)
    return None


@lru_cache
def _offset_seconds(zone: str, given: str) -> int | None:
    """The zone that the researcher has given settles what a short name means."""
    if zone in ("Z", "UT", "UTC", "GMT", "Coordinated Universal Time", "Greenwich Mean Time"):
        return 0
    if match := re.search(r"([+-])(\d\d??):?(\d\d)?$", zone):
        return int(f"{match[1]}1") * (int(match[2]) * 3600 + int(match[3] or 0) * 60)
    zone = _AMERICAN.get(zone, zone)
    for local in (datetime(2020, month, 15, tzinfo=ZoneInfo(given)) for month in (1, 7)):
        is_season = bool(re.search("Daylight|Summer", zone)) == bool(local.dst())
        if local.tzname() == zone or (" " in zone and is_season and given != "UTC"):
            return int((local.utcoffset() or timedelta()).total_seconds())
    if re.match(UNCLEAR_ZONES, zone):
        return None
    from dateparser import parse

    found = parse(f"2020-01-15 12:00 {zone}", languages=["en"])
    offset = found.utcoffset() if found else None
    return None if offset is None else int(offset.total_seconds())
