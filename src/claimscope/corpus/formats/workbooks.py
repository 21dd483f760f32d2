"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any
from zipfile import ZipFile, is_zipfile

import polars as pl
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from claimscope.corpus import limits
from claimscope.corpus.columns import find_column, listed, plain_name
from claimscope.corpus.headers import ROWS_SEARCHED, find_header, header_score, tidy, unique_names
from claimscope.corpus.inputs import Batches, InputFile, Request, reading
from claimscope.corpus.vocabulary import usual_names
from claimscope.errors import ClaimscopeError


def read(file: InputFile, request: Request) -> Batches:
    file.untyped = True
    with reading(file), file.path.open("rb") as stream:
        _check_extent(file)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {name: _Sheet(book, name, request) for name in _candidates(file, book, request)}
        sheet = sheets[_choose(file, sheets, request)] if sheets else None
        if sheet is None or not sheet.header:
            return
        schema = dict.fromkeys(unique_names(sheet.header), pl.String)
        while rows := list(islice(sheet.rows, 50_000)):
            cells = pl.DataFrame(rows, schema, orient="row").select(pl.all().replace("", None))
            yield tidy(cells, sheet.header)
        yield pl.DataFrame(schema=schema).select(
            pl.nth([place for place, name in enumerate(sheet.header) if name.strip()])
        )


class _Sheet:
    def __init__(self, book: CalamineWorkbook, name: str, request: Request) -> None:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        rows = (list(map(_spell, row)) for row in (sheet.iter_rows() if sheet.height else ()))
        first = list(islice((row for row in rows if any(row)), ROWS_SEARCHED))
        place = find_header(first, request.header_names)
        self.header = first[place] if first else []
        self.has_rows = len(first) > place + 1
        self.rows: Iterator[list[str]] = chain(first[place + 1 :], rows)


def _spell(cell: Any) -> str:
    """A cell as the CSV of the same table would have it."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e20:
        # Past 15 digits a spreadsheet keeps only zeros, and so does this.
        digits = f"{cell:.0f}"
        return digits if len(digits) < 16 else str(round(int(digits), 15 - len(digits)))
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _candidates(file: InputFile, book: CalamineWorkbook, request: Request) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if (asked := request.options.sheet) is None:
        return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
    if found := find_column(names, asked, where=file.name):
        return [found]
    raise ClaimscopeError(f"{file.name} has no sheet '{asked}'. Its sheets are {listed(names)}.")


def _choose(file: InputFile, sheets: dict[str, _Sheet], request: Request) -> str:
    """The sheet with the columns that are wanted. Several such are a question for the user."""
    asked = request.options.text
    texts = {plain_name(asked)} if asked else usual_names("text") - {"description", "title"}

    def merit(sheet: _Sheet) -> tuple[int, bool]:
        if request.any_table:
            return header_score(sheet.header, request.header_names), sheet.has_rows
        return min(header_score(sheet.header, texts), 1), sheet.has_rows

    best = max(map(merit, sheets.values()))
    names = [name for name, sheet in sheets.items() if merit(sheet) == best]
    if len(names) > 1 and all(best):
        advice = "Keep one" if request.any_table else f"Choose one with {request.option('sheet')}"
        raise ClaimscopeError(f"{file.name} has such a table on sheets {listed(names)}. {advice}.")
    return names[0]


def _check_extent(file: InputFile) -> None:
    """Refuse a workbook whose few cells lie so far apart that their grid would fill the memory."""
    if not is_zipfile(file.path):
        return
    with ZipFile(file.path) as archive:
        for name in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                continue
            with archive.open(name) as sheet:
                corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,8})"', sheet.read(4096))
            if not corner:
                continue
            columns = sum((letter - 64) * 26**i for i, letter in enumerate(corner[1][::-1]))
            if columns * int(corner[2]) > limits.SHEET_CELLS:
                raise ClaimscopeError(
                    f"A sheet in {file.name} reaches to cell {(corner[1] + corner[2]).decode()}, "
                    f"over the limit of {limits.SHEET_CELLS:,} cells. Delete the stray cells, or "
                    "save the table as CSV."
                )
