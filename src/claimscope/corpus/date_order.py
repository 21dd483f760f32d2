"""Settle whether 03/04/2019 is in March or April, for whole files at a time."""

from collections.abc import Sequence

import polars as pl

from claimscope.corpus.dates import UNCLEAR_ZONES
from claimscope.corpus.inputs import Request
from claimscope.errors import ClaimscopeError
from claimscope.progress import log

_DAY_FIRST, _MONTH_FIRST = pl.col("dmy").is_not_null(), pl.col("mdy").is_not_null()


def settle_dates(
    files: Sequence[tuple[str, pl.DataFrame]], request: Request, earlier: Sequence[str] = ()
) -> tuple[list[pl.DataFrame], list[str]]:
    """From each file's name and ``parse_dates`` table: ``date``, and ``written`` where it failed.

    The option decides; else a file's own rows; else the other files, provided that they agree.
    Also returns the orders that the files show, with those of any ``earlier`` ones.
    """
    orders = [_order(name, readings, request) for name, readings in files]
    shown = sorted({*earlier, *filter(None, orders)})
    settled = []
    for (name, readings), order in zip(files, orders, strict=True):
        order = order or (shown[0] if len(shown) == 1 else None)
        if order is None and (open_case := _first(readings, _DAY_FIRST & _MONTH_FIRST)):
            day, month = (request.option("date_order", first) for first in ("dmy", "mdy"))
            raise ClaimscopeError(
                f"In {name}, {open_case} could have the day or the month first, and no row "
                f"settles it. Give {day} or {month}."
            )
        dates = readings[order or "dmy"].alias("date").to_frame()
        written = readings["written"]
        if written.null_count() < len(written):
            written = written.set(dates["date"].is_not_null(), None)
            _report_failures(name, written, dates["date"].count(), request)
        settled.append(dates.hstack([written]))
    return settled, shown


def _first(readings: pl.DataFrame, condition: pl.Expr) -> str | None:
    if readings["written"].null_count() == readings.height:
        return None
    rows = readings.with_row_index().filter(pl.col("written").is_not_null() & condition)
    return f"{rows['written'][0][:60]!r} (row {rows['index'][0] + 1:,})" if rows.height else None


def _may_be_year_first(written: pl.Series) -> bool:
    """19-04-25 is a fine day of 2025, but years do not vary more than days do."""
    if not written.count():
        return False
    days = written.drop_nulls().str.extract(r"^([0-9]{2}[-/.][0-9]{2}[-/.][0-9]{2})\b").unique()
    first, middle, last = (days.drop_nulls().str.slice(start, 2) for start in (0, 3, 6))
    return first.n_unique() < last.n_unique() and ((middle <= "12") & (last <= "31")).all()


def _order(name: str, readings: pl.DataFrame, request: Request) -> str | None:
    if (asked := request.options.date_order) in ("dmy", "mdy"):
        return asked
    if asked is None and _may_be_year_first(readings["written"]):
        raise ClaimscopeError(
            f"In {name}, dates such as {_first(readings, _DAY_FIRST | _MONTH_FIRST)} may have the "
            f"year first. Give {request.option('date_order', 'ymd')}, dmy or mdy."
        )
    proofs = {
        "dmy": _first(readings, _DAY_FIRST & ~_MONTH_FIRST),
        "mdy": _first(readings, _MONTH_FIRST & ~_DAY_FIRST),
    }
    if proofs["dmy"] and proofs["mdy"]:
        raise ClaimscopeError(
            f"In {name}, {proofs['dmy']} has the day first and {proofs['mdy']} the month. "
            f"Write the dates one way, or choose with {request.option('date_order')}."
        )
    return next((order for order, proof in proofs.items() if proof), None)


def _report_failures(name: str, written: pl.Series, parsed: int, request: Request) -> None:
    if not (example := _first(written.to_frame(), pl.lit(True))):
        return
    if zone := written.str.extract(UNCLEAR_ZONES).drop_nulls().first():
        raise ClaimscopeError(
            f"In {name}, times are in {zone!s}, which could be one of several zones. "
            f"Name it, as in {request.option('timezone', 'Asia/Kolkata')} or Europe/Dublin."
        )
    if order := request.options.date_order:
        example += f" with {request.option('date_order', order)}"
    if written.count() > parsed:
        raise ClaimscopeError(
            f"In {name}, most dates cannot be read, such as {example}. Write them as 2019-04-25, "
            f"or give {request.option('date')} another column or none."
        )
    log.warning(
        "In %s, %s of the dates cannot be read, such as %s. Those rows have no date.",
        name,
        f"{written.count():,}",
        example,
    )
