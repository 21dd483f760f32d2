"""Choose the column that says when each text was written, and those that complete it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from claimscope.corpus.cells import as_text
from claimscope.corpus.columns import plain_name
from claimscope.corpus.contents import DATE, Contents, sample_of
from claimscope.corpus.dates import PLACE, parse_dates
from claimscope.corpus.roles import by_name, unlike
from claimscope.corpus.vocabulary import OUTER, is_about_another, usual_names, words

# What the words of a name say of a date, from the best sign to the worst.
_SIGNS = (
    r"creat\w*|publi\w*|pub|post\w*|sent|taken|submi\w*|recorded|complet\w*",
    r"\w*(date|time|stamp)|date\w*|utc|unix|epoch|ts|dt|at|on|when|day",
)
_LATER = r"updated?|edit\w*|modifi\w*|replied|last"
_NOT_WRITTEN = (
    r"(collect|retriev|scrap|crawl|fetch|download|export|import|ingest|index|access|process|extract"
    r"|archiv|captur|harvest|insert|cod|annotat|delet|expir|join|regist|approv|bann)(ed|ion|e|y)?"
    r"|checked|saved|load\w*|birth\w*|born|dob|death|died|deadline|due|unreadable|original"
    r"|since|signup|registered|member\w*|founded|hired?|login|version|geb(urts\w*|oren|oorte\w*)"
    r"|naissance|nacimiento|nascita|nascimento"
)
_NUMBER = r"^(1\d{9}(\d{3}){0,3}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d(\d{6})?)$"
_SERIAL = r"^[34]\d{4}(\.\d+)?$"
_CLOCK = r"^([01]?\d|2[0-3]):[0-5]\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?$"
_ZONE = rf"((UTC|GMT)?[+-]\d\d:?\d\d|(UTC|GMT)[+-]\d\d?|[A-Z]{{2,4}}T|UTC|{PLACE})"
_LOCAL_TIME = r"(^|[ T])\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?$"
_TIME_NAMES = ("time", "hour", "hrs", "uhrzeit", "heure", "hora")
_HOUR = 3600


@dataclass(frozen=True)
class DateColumns:
    """A column, and any that complete it: month and day for a year, or time and zone for a day."""

    name: str
    rest: tuple[str, ...] = ()

    def joined(self, batch: pl.DataFrame) -> pl.Series:
        present = [batch[name] for name in self.rest if name in batch.columns]
        if not present:
            return batch[self.name]
        date, *rest = (as_text(c).str.strip_chars() for c in (batch[self.name], *present))
        if plain_name(self.name) == "year":
            return date + "-" + rest[0] + (("-" + rest[1]).fill_null("") if rest[1:] else "")
        for part in rest:
            is_time = part.str.contains(_CLOCK)
            is_zone = part.str.contains(f"^{_ZONE}$") & date.str.contains(_LOCAL_TIME)
            day = date.str.replace(r"[ T]00:00:00[.0]*$", "").zip_with(is_time, date)
            date = (day + " " + part).zip_with(is_time | is_zone, date)
        return date


class _Reading:
    """The times that some columns give, and how exactly."""

    def __init__(self, name: str, sample: pl.DataFrame) -> None:
        self.columns = completed(name, sample)
        self.contents = Contents(self.columns.joined(sample))
        has_zone = self.contents.share(rf"\d:\d\d.*(Z|{_ZONE})( \d{{4}})?$|^1\d{{9}}") > 0.5
        has_time = self.contents.share(r"\d:\d\d|T\d{6}|^\d{14}$|^\d{5}\.") > 0.5
        has_zone |= has_time and is_in_utc(name)
        is_midnight = self.contents.share(r"[ T]00:00:00") == 1
        self.exactness = 0 if is_midnight else 2 if has_zone else int(has_time)

    @cached_property
    def seconds(self) -> list[pl.Series]:
        readings = parse_dates(self.contents.cells)
        return [readings[order].dt.epoch("s") for order in ("dmy", "mdy")]

    def agrees_with(self, other: _Reading) -> bool:
        """Whether both tell the same moment, if on the clocks of different zones."""
        rough, fine = sorted((self, other), key=lambda reading: reading.exactness)
        for first, second in ((a, b) for a in rough.seconds for b in fine.seconds):
            gap, agree = second - first, first // (24 * _HOUR) == second // (24 * _HOUR)
            if rough.exactness:
                agree |= (gap % 900 == 0) & (gap.abs() <= 14 * _HOUR)
            elif fine.exactness == 2:
                agree |= gap.is_between(-14 * _HOUR, 36 * _HOUR)
            if gap.count() and agree.sum() >= 0.9 * gap.count():
                return True
        return False


def is_in_utc(column: str) -> bool:
    """Whether a column's name says that its times are in UTC, whatever zone the others are in."""
    return not {"utc", "gmt"}.isdisjoint(words(column))


def date_columns(table: pl.DataFrame, taken: Iterable[str | None]) -> list[DateColumns]:
    """No reading, the one, or those that remain for the researcher to choose from."""
    sample = sample_of(table).drop(filter(None, taken), strict=False)
    columns = [Contents(column) for column in sample if not column.dtype.is_nested()]
    # One date around all the records is that of the export.
    columns = [c for c in columns if not c.name.startswith(OUTER) or c.values.n_unique() > 1]
    signs = {column: _sign(column.name) for column in columns}
    dated = [c for c in columns if signs[c] is not None and _holds_dates(c, signs[c] or 0)]

    def fits(column: Contents, _: int) -> bool:
        if dated and column.share(r"(?i) ago\b|^\d+ ?(mo|yr|[hdwmy])$") > 0.5:
            return False
        is_nested = "." in column.name and plain_name(column.name) not in usual_names("date")
        if is_nested and not column.is_dates:
            return column in dated
        return column.share(r"\d") > 0 and column.share(r"^\d\d?(:\d\d.*)?$") < 0.5

    tier, named = next(by_name(columns, "date", fits), (0, []))
    own = [column for column in dated if (signs[column] or 0) < 3]
    if not named or (own and named[0].name.startswith(OUTER)):
        best = min((signs[column] or 0 for column in dated), default=0)
        named = [column for column in dated if signs[column] == best]
    elif tier > 1:  # A year or month gives way to the day that lies in it.
        has_it = pl.first().str.contains(pl.lit(named[0].cells), literal=True).all()
        days = [c for c in own if c.cells.to_frame().select(has_it).item()]
        named = days[:1] or named
    if not named:
        return [DateColumns(c.name) for c in columns if plain_name(c.name) == "date"][:1]

    fullest = max(column.filled for column in named)
    rivals = named + [c for c in own if c not in named and c.filled > 2 * fullest]
    timed = [column for column in own if signs[column] != 2]
    readings = {column: _Reading(column.name, sample) for column in dict.fromkeys(rivals + timed)}
    if rivals[1:]:
        rivals = [
            column for column in rivals if any(map(pl.Series.count, readings[column].seconds))
        ] or rivals
    choices = []
    for first in unlike([readings[column] for column in rivals], _Reading.agrees_with):
        better = (r for r in readings.values() if _merit(r, fullest) > _merit(first, fullest))
        same = [first, *filter(first.agrees_with, better)]
        choices.append(max(same, key=lambda reading: _merit(reading, fullest)).columns)
    return list(dict.fromkeys(choices))


def _merit(reading: _Reading, fullest: float) -> tuple[bool, int]:
    return reading.contents.filled >= fullest, reading.exactness


def dates_another(name: str) -> bool:
    """In `publication date`, the first word is an act and no outlet."""
    bare = name.removeprefix(OUTER)
    return is_about_another(bare if "." in bare else re.sub("(?i)publication", "", bare))


def _sign(name: str) -> int | None:
    """0 to 2 for what may be the time of writing, 3 to 5 for a last resort, else None."""
    bare = name.removeprefix(OUTER)
    said = words(bare)
    if any(re.fullmatch(_NOT_WRITTEN, word) for word in said):
        return None
    if dates_another(name):  # But `reply_date` is the text's own in a table of replies.
        return None if re.search(r"(?i)[./]|account|user|profile", name) else 5
    signs = (n for n, sign in enumerate(_SIGNS) if any(re.fullmatch(sign, word) for word in said))
    is_later = any(re.fullmatch(_LATER, word) for word in said)
    return 4 if bare != name else 3 if is_later else next(signs, 2)


def _holds_dates(column: Contents, sign: int) -> bool:
    """A number needs a name that speaks of time, or it may as well be an id."""
    said = words(column.name)
    is_timed = sign not in (2, 5) and said[-1] not in ("number", "no")
    is_timed &= {"id", "count", "ids"}.isdisjoint(said)
    is_number = is_timed and column.share(_NUMBER + ("|" + _SERIAL) * ("date" in said)) > 0.9
    # 1.2.10 may be a version.
    return is_number or (column.is_dates and (is_timed or column.share(r"\d{4}|/") > 0.8))


def completed(name: str, sample: pl.DataFrame) -> DateColumns:
    return DateColumns(name, _completing(Contents(sample[name]), sample))


def _completing(date: Contents, sample: pl.DataFrame) -> tuple[str, ...]:
    def holding(pattern: str, *names: str) -> list[str]:
        name = next((c for name in names for c in sample.columns if plain_name(c) == name), None)
        return [name] if name and Contents(sample[name]).share(pattern) > 0.5 else []

    name = plain_name(date.name)
    if name == "year":  # A column called day may hold weekdays.
        return (*month, *holding(r"\d", "day")) if (month := holding(".", "month")) else ()
    is_day = date.share(DATE + r"([ T]00:00:00[.0]*)?$") > 0.5
    is_second = name != "date" and holding(DATE, "date")  # Then a bare `time` goes with that.
    times = (name.replace("date", "time"), *(() if is_second else _TIME_NAMES))
    time = holding(_CLOCK, *times) if is_day else []
    is_local = (time or (not is_day and date.share(_LOCAL_TIME) > 0.5)) and not is_in_utc(date.name)
    zones = (f"{name}timezone", f"{name}tz", "timezone", "tz")
    return (*time, *(holding(f"^{_ZONE}$", *zones) if is_local else ()))
