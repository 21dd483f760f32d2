"""Put a file's rows into the corpus's columns: id, text, date, group, then the rest."""

from dataclasses import dataclass

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.cells import as_text
from claimscope.corpus.columns import find_column, listed, no_such_column, plain_name, usual_column
from claimscope.corpus.inputs import PROBLEM, Request
from claimscope.errors import ClaimscopeError

ADDED = ("copy_of", "set_aside")
# With group="file", where no column has that name.
_FILE_NAME = "\0file"


@dataclass(frozen=True)
class Layout:
    """Which of a file's columns plays each role. A role that is left out is not made."""

    name: str
    roles: dict[str, str | None]
    whole: bool
    month_and_day: tuple[str, ...] = ()  # The columns that complete a column of years.

    @property
    def found(self) -> dict[str, str]:
        return {role: column.lstrip("\0") for role, column in self.roles.items() if column}

    def arrange(self, batch: pl.DataFrame, first_row: int) -> pl.DataFrame:
        """The batch in our columns, with ``date`` as yet unparsed."""
        made = [
            self._role(batch, role, column, first_row).alias(role)
            for role, column in self.roles.items()
            if column or role != "headline"
        ]
        taken = {column.name for column in made} | set(ADDED if self.whole else ())
        rest = batch.drop([column for column in self.roles.values() if column], strict=False)
        if self.whole and set(ADDED) <= set(rest.columns):
            # Our own output: what was set aside stays so, and copies are grouped afresh.
            rest = rest.drop(ADDED).with_columns(as_text(rest["set_aside"]).alias(PROBLEM))
        renames = {}
        for name in rest.columns:
            if name in taken:
                renames[name] = free_name(name, taken | set(rest.columns))
        return pl.DataFrame([*made, *rest.rename(renames)])

    def _role(self, batch: pl.DataFrame, role: str, name: str | None, first_row: int) -> pl.Series:
        if name == _FILE_NAME:
            column = pl.repeat(self.name, batch.height, eager=True)
        elif name in batch.columns:
            column = batch[name]
        elif role == "id":
            rows = pl.int_range(first_row + 1, first_row + batch.height + 1, eager=True)
            return rows.cast(pl.String)
        else:
            column = pl.Series(dtype=pl.String).extend_constant(None, batch.height)
        if role == "date":
            parts = [batch[part] for part in self.month_and_day if part in batch.columns]
            return _joined_date(column, *parts) if parts else column
        column = as_text(column)
        if role == "text":
            self._check_length(column)
            return column.fill_null("")
        if role == "id" and column.head(100).str.contains(r"^\s|\s$|^\d+\.0$").any():
            column = column.str.strip_chars().str.replace(r"^(\d+)\.0$", "$1")
        if role == "id" and column.has_nulls():
            rows = self._role(batch, role, None, first_row)
            return column.zip_with(column.is_not_null(), "row-" + rows)
        return column

    def _check_length(self, texts: pl.Series) -> None:
        if len(too_long := (texts.str.len_bytes() > limits.TEXT_BYTES).arg_true()):
            raise ClaimscopeError(
                f"In {self.name}, the text that starts {texts[too_long[0]][:40]!r} is over the "
                f"limit of {limits.TEXT_BYTES // 10**6} MB. Split it into shorter texts."
            )


def _joined_date(*parts: pl.Series) -> pl.Series:
    """From the year, the month and perhaps the day."""
    year, month, *days = (as_text(part).str.strip_chars() for part in parts)
    return year + "-" + month + (("-" + days[0]).fill_null("") if days else "")


def _month_and_day(sample: pl.DataFrame) -> tuple[str, ...]:
    month, day = (find_column(sample.columns, name) for name in ("month", "day"))
    if not (month and sample[month].count()):
        return ()
    # A column called day may hold weekdays.
    return (month, day) if day and as_text(sample[day]).str.contains(r"\d").any() else (month,)


def free_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_original"
    return name


def find_layout(
    name: str, sample: pl.DataFrame, request: Request, whole: bool, among_others: bool = False
) -> Layout:
    """Unless the ``whole`` corpus is wanted, only the text and id are looked for unasked."""
    roles: dict[str, str | None] = {}
    asked = {role: getattr(request.options, role) for role in ("id", "text", "date", "group")}
    for role, column in asked.items():
        if column is not None:
            roles[role] = _named(name, sample, role, str(column), request, among_others)
    sample = sample.head(1000).drop(PROBLEM, strict=False)
    for role in ("text", "id", "date", "group", "headline") if whole else ("text", "id"):
        if role not in roles:
            choices = usual_column(sample, role, roles.values())
            if len(choices) > 1 and role != "headline" and (whole or role == "text"):
                raise ClaimscopeError(
                    f"In {name}, the {role} could be any of the columns {listed(choices)}. "
                    f"Choose one with {request.option(role)}."
                )
            roles[role] = choices[0] if len(choices) == 1 else None
    if roles["text"] is None:
        raise ClaimscopeError(
            f"Found no column of texts in {name}, which has {listed(sample.columns)}. "
            f"Name one with {request.option('text')}."
        )
    order = ("id", "text", "date", "group", "headline")
    by_year = asked["date"] is None and plain_name(roles.get("date") or "") == "year"
    ordered = {role: roles[role] for role in order if role in roles}
    return Layout(name, ordered, whole, _month_and_day(sample) if by_year else ())


def _named(
    name: str, sample: pl.DataFrame, role: str, column: str, request: Request, among_others: bool
) -> str | None:
    columns = [column for column in sample.columns if column != PROBLEM]
    if found := find_column(columns, column, where=name):
        return found
    if plain_name(column) == "none" and role != "text":
        return None
    if plain_name(column) == "file" and role == "group":
        return _FILE_NAME
    if {*ADDED, role} <= set(columns) and among_others:
        return role  # In our own output, that column has gone by this name since it was read.
    raise ClaimscopeError(f"{request.option(role)}: {no_such_column(name, column, columns)}")
