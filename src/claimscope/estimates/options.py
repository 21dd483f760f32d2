"""The options of the estimates."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from claimscope.errors import ClaimscopeError, option
from claimscope.options import check_choices

Period = Literal["auto", "day", "week", "month", "quarter", "year"]
Unit = Literal["articles", "passages"]

MAX_ROWS = 750_000
_MOST_ROWS = 20_000_000
_LONGEST_EVENT_WINDOW = 3650


@dataclass(frozen=True)
class EstimateSettings:
    period: Annotated[Period, "Calendar period of the trends."] = "auto"
    unit: Annotated[Unit, "What is counted in the news."] = "articles"
    account: Annotated[
        str | None, "Column of the posts that names the account, if it has no usual name."
    ] = None
    event: Annotated[
        str | date | Sequence[str | date] | None,
        "Compare before and after this date, such as 2019-04-15. 'none' clears.",
        list[str] | None,
    ] = None
    event_days: Annotated[int, "Days on each side of an event. With 0, chosen from the dates."] = 0
    max_rows: Annotated[int, "Rows of the trends past which small groups are left out."] = MAX_ROWS

    def __post_init__(self) -> None:
        check_choices(self, period=Period, unit=Unit)
        for name, most in (("event_days", _LONGEST_EVENT_WINDOW), ("max_rows", _MOST_ROWS)):
            if (value := getattr(self, name)) not in range(most + 1):
                raise ClaimscopeError(
                    f"{option(name)} is a whole number from 0 to {most:,}, not {value}."
                )
        if self.event is not None:
            one = isinstance(self.event, str | date)
            object.__setattr__(self, "event", _iso_days([self.event] if one else self.event))


def _iso_days(events: object) -> list[str]:
    import polars as pl

    from claimscope.corpus.dates import parse_dates

    days = set()
    for event in events if isinstance(events, Sequence) else [events]:
        written = str(event).strip()
        if written.lower() in ("none", ""):
            continue
        readings = parse_dates(pl.Series([written])).row(0, named=True)
        found = {readings[order].date().isoformat() for order in ("dmy", "mdy") if readings[order]}
        if len(found) != 1 or len(written) < len("1/1/2019") or min(found) < "1000":
            problem = f"could be {' or '.join(sorted(found))}" if len(found) > 1 else "is not a day"
            raise ClaimscopeError(
                f"{option('event')} '{written}' {problem}. Write it like 2019-04-15."
            )
        days |= found
    return sorted(days)
