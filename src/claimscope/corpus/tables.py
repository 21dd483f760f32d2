"""Read any table as people save it: codebooks, coding sheets, pairs."""

from collections.abc import Sequence

import polars as pl

from claimscope.corpus.cells import as_text, number_type
from claimscope.corpus.columns import find_column, plain_name
from claimscope.corpus.inputs import PROBLEM, Request
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.parts import parts_of
from claimscope.corpus.vocabulary import usual_names
from claimscope.errors import ClaimscopeError
from claimscope.progress import log

_ALWAYS_TEXT = ("id", "text", "claim", "passage", "statement")


def read_table(
    source: Source,
    expected: Sequence[str] = (),
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    typed: bool = True,
) -> pl.DataFrame:
    """The table in a file or frame.

    ``expected`` names columns that help to find the header and the worksheet. Those that are
    there, in any letter case or spacing, come back under these very names. With ``typed``,
    columns that hold only numbers are numbers; without it, every column is text.
    """
    names = {plain_name(name) for name in expected} or usual_names("id", "text", "date")
    request = Request(TextOptions(sheet=sheet, encoding=encoding), names, any_table=True)
    batches = []
    skipped: dict[str, str] = {}
    for part in parts_of(source, request, skipped):
        for batch in part.batches:
            found = {find_column(batch.columns, name, where=part.name): name for name in expected}
            renames = {column: name for column, name in found.items() if column}
            batches.append(batch.drop(PROBLEM, strict=False).rename(renames))
    for reason in skipped.values():
        log.warning("Skipped: %s", reason)
    if not batches:
        raise ClaimscopeError("None of the files holds a table.")
    table = pl.concat(batches, how="diagonal_relaxed")
    if not typed:
        return pl.DataFrame([as_text(column) for column in table])
    untyped = table.select(pl.col(pl.String)).drop(_ALWAYS_TEXT, strict=False)
    return table.with_columns(column.cast(number_type(column)) for column in untyped)
