"""Find the table in a sheet that a person laid out."""

from collections.abc import Collection, Sequence

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.columns import plain_name
from claimscope.errors import ClaimscopeError

ROWS_SEARCHED = 100


def header_score(row: Sequence[str], header_names: Collection[str]) -> int:
    """How many of the names that we look for are in the row."""
    names = {plain_name(cell) for cell in row if len(cell) < 200}
    return sum(name in header_names for name in names)


def find_header(rows: Sequence[Sequence[str]], header_names: Collection[str]) -> int:
    """The position of the header, which may be under a title, notes and blank rows."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    scores = [header_score(row, header_names) for row in rows]
    filled = sorted(width for width in widths if width)
    usual_width = filled[len(filled) // 2] if filled else 0
    for place, (width, score) in enumerate(zip(widths, scores, strict=True)):
        # A title or a note such as "Date: | 3 May" can hold a usual name too.
        below = range(place + 1, min(place + 11, len(rows)))
        outdone = any(scores[i] > score or (scores[i] and widths[i] > width) for i in below)
        if score > 1 or (score and (width > 2 or not outdone)):
            return place
    return next((place for place, width in enumerate(widths) if width >= min(usual_width, 2)), 0)


def unique_names(header: Sequence[str]) -> list[str]:
    """Column names that are trimmed, never empty and never repeated."""
    if len(header) > limits.COLUMNS:
        raise ClaimscopeError(
            f"A table has {len(header):,} columns, over the limit of {limits.COLUMNS:,}."
        )
    names: dict[str, None] = {}
    for place, cell in enumerate(header, start=1):
        name = " ".join(cell.replace("\0", "").split()) or f"column_{place}"
        # Polars would take * and ^...$ for patterns.
        while name in names or name == "*" or (name[0] == "^" and name[-1] == "$"):
            name = f"{name}_{place}"
        names[name] = None
    return list(names)


def tidy(cells: pl.DataFrame, header: Sequence[str]) -> pl.DataFrame:
    """Text cells without blank rows, repeats of the header, and empty columns with no name."""
    first = cells.to_series()
    # Only a row that starts with nothing, a space, or the first heading needs a closer look.
    suspect = (first < "!") | (first == header[0]) | (first == "\ufeff" + header[0])
    rows = suspect.fill_null(True).arg_true()
    if len(rows):
        text = pl.all().fill_null("").str.strip_chars().str.strip_prefix("\ufeff")
        repeats = (pl.nth(place) == name.strip() for place, name in enumerate(header))
        unwanted = pl.all_horizontal(pl.all() == "") | pl.all_horizontal(repeats)
        # In a table of one column, "" and the heading itself may be texts.
        found = cells[rows].select(text).select(unwanted) if len(header) > 1 else None
        rows = rows.filter(first[rows].is_null() if found is None else found.to_series())
    if len(rows):
        cells = cells.filter(pl.repeat(True, cells.height, eager=True).scatter(rows, False))
    unnamed = (column for column, name in zip(cells, header, strict=True) if not name.strip())
    return cells.drop(c.name for c in unnamed if not (c.str.strip_chars() != "").any())
