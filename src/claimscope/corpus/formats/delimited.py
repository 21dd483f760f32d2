"""CSV and its relatives.

Polars reads a large file once its quoting is proven regular, because with stray quotes it can
merge rows without a word. All other files go through the csv module, which can name a bad line.
"""

import csv
import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.cells import unguard_formulas
from claimscope.corpus.decoding import as_utf8, check_whole, glimpse
from claimscope.corpus.formats.dialect import Dialect, find_dialect
from claimscope.corpus.headers import tidy, unique_names
from claimscope.corpus.inputs import BATCH_BYTES, DAMAGED, PROBLEM, Batches, InputFile, Request

_LARGE_BYTES = 2**20
# Stands in for a lone carriage return, which the csv module would take for the end of a row.
_RETURN = "\U0010fffd"
_STRAY_QUOTE = "a quotation mark is not closed, or not doubled inside a quoted cell"


def read(file: InputFile, request: Request) -> Batches:
    file.untyped = True
    # Polars checks UTF-8 as it goes, which saves a large file a pass.
    trusting = not (request.streaming or request.options.encoding) and _is_large(file, file.path)
    if trusting and "\ufffd" not in (start := glimpse(file, request))[:-1]:
        dialect = find_dialect(start, request.header_names)
        cells = next(_fast(file.path, dialect, streaming=False), None)
        if cells is not None:
            yield _finished(cells, dialect)
            return
    path = as_utf8(file, request, may_be_cut=not request.any_table)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        dialect = find_dialect(text.read(2**18), request.header_names)
    rows_done = 0
    for cells in _fast(path, dialect, request.streaming) if _is_large(file, path) else [None]:
        if cells is None:
            rows = islice(_rows(file, path, dialect, request), rows_done, None)
            yield from (_marked(_finished(batch, dialect)) for batch in _batched(rows, dialect))
            return
        rows_done += cells.height
        yield _finished(cells, dialect)


def _is_large(file: InputFile, path: Path) -> bool:
    return path.stat().st_size > _LARGE_BYTES and not file.is_cut


def _schema(dialect: Dialect) -> dict[str, type[pl.DataType]]:
    return dict.fromkeys(unique_names(dialect.header), pl.String)


def _finished(cells: pl.DataFrame, dialect: Dialect) -> pl.DataFrame:
    if len(dialect.header) > 1:  # In one column, a row of just "" is a text and no blank line.
        cells = pl.DataFrame([_empty_as_null(column) for column in cells])
    cells = tidy(cells, dialect.header)
    names = unguard_formulas(pl.Series(cells.columns, dtype=pl.String)).to_list()
    return pl.DataFrame(dict(zip(unique_names(names), map(unguard_formulas, cells), strict=True)))


def _marked(cells: pl.DataFrame) -> pl.DataFrame:
    """Give the rows that ``_rows`` could not parse their reason."""
    first = pl.first()
    if not cells.width or not (cells.to_series() == PROBLEM).any():
        return cells
    reason = pl.when(first == PROBLEM).then(pl.lit(DAMAGED)).alias(PROBLEM)
    return cells.with_columns(first.replace(PROBLEM, None), reason)


def _fast(path: Path, dialect: Dialect, streaming: bool) -> Iterator[pl.DataFrame | None]:
    """Batches of cells, and then None if the rest of the file needs the csv module."""
    if dialect.line_end != "\n" or dialect.padded:
        yield None
    elif not streaming:
        with ThreadPoolExecutor(1) as pool:
            cells = pool.submit(_parsed, path, dialect, dialect.header_lines)
            yield cells.result() if _boundaries(path, dialect) else None
    elif cuts := _boundaries(path, dialect):
        with path.open("rb") as stream:
            stream.seek(cuts[0])
            yield from (_parsed(stream.read(end - start), dialect) for start, end in pairwise(cuts))
    else:
        yield None


def _boundaries(path: Path, dialect: Dialect) -> list[int] | None:
    from claimscope.corpus.formats.quoting import row_boundaries

    return row_boundaries(path, dialect)


def _parsed(source: Path | bytes, dialect: Dialect, skip_lines: int = 0) -> pl.DataFrame | None:
    with suppress(pl.exceptions.PolarsError):
        return pl.read_csv(
            source,
            has_header=False,
            skip_lines=skip_lines,
            separator=dialect.separator,
            schema=_schema(dialect),
            glob=False,
        )
    return None


def _empty_as_null(column: pl.Series) -> pl.Series:
    is_empty = column == ""
    return column.set(is_empty, None) if is_empty.any() else column


def _batched(rows: Iterator[list[str]], dialect: Dialect) -> Batches:
    schema, batch, size = _schema(dialect), [], 0
    for row in rows:
        batch.append(row + [None] * (len(schema) - len(row)))
        size += sum(map(len, row)) + 50 * len(schema)
        if size > BATCH_BYTES:
            yield pl.DataFrame(batch, schema, orient="row")
            batch, size = [], 0
    yield pl.DataFrame(batch, schema, orient="row")


class _Lines:
    """The lines of a file, with a record of those in the current row so they can be read again."""

    def __init__(self, file: InputFile, text: io.TextIOBase) -> None:
        self._file, self._text = file, text
        self.again: deque[str] = deque()
        self.row: list[str] = []

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else self._text.readline(limits.RECORD_BYTES + 1)
        if not line:
            raise StopIteration
        check_whole(self._file, len(line))
        self.row.append(line)
        if "\r" not in line:
            return line
        body = line.rstrip("\r\n") if line.endswith("\r\n") else line.removesuffix("\r")
        return body.replace("\r", _RETURN) + line[len(body) :]


def _rows(file: InputFile, path: Path, dialect: Dialect, request: Request) -> Iterator[list[str]]:
    separator, width, number = dialect.separator, len(dialect.header), dialect.header_lines + 1
    with path.open(encoding="utf-8-sig", errors="replace", newline=dialect.line_end) as text:
        lines = _Lines(file, text)
        deque(islice(lines, dialect.header_lines), maxlen=0)
        reader = csv.reader(
            lines, delimiter=separator, skipinitialspace=dialect.padded, strict=True
        )
        while True:
            lines.row, problem = [], None
            try:
                row = next(reader, None)
                if _is_run_together(lines.row, dialect):
                    raise csv.Error
            except csv.Error as error:
                if row := _unquoted(lines.row[0], dialect):
                    lines.again.extendleft(reversed(lines.row[1:]))
                    del lines.row[1:]
                else:
                    row, problem = [], _STRAY_QUOTE
                    # A stray quote may have taken in the rows after it, or left part of its own.
                    if not ("end of data" in str(error) and _is_one_row(lines.row, dialect)):
                        raise file.damaged(problem, f"line {number:,}") from None
            if row is None:
                return
            is_cut = not lines.row[-1].endswith(dialect.line_end) and (
                file.is_cut or len(row) < width or lines.row[-1].endswith("\ufffd")
            )
            if "".join(row[width:]).strip() or (is_cut and _matters(row, request)):
                problem = f"the row has {len(row)} cells, and the header has {width}"
                problem = "it is cut off" if len(row) == width else problem
            if problem:
                if request.any_table:
                    raise file.damaged(problem, f"line {number:,}")
                file.faults.append((problem, f"line {number:,}"))
                row = [PROBLEM]
            number += len(lines.row)
            if any(_RETURN in cell for cell in row):
                row = [cell.replace(_RETURN, "\r") for cell in row]
            yield row[:width]


def _is_one_row(lines: list[str], dialect: Dialect) -> bool:
    return all(line.count(dialect.separator) < len(dialect.header) - 1 for line in lines[1:])


def _matters(short_row: list[str], request: Request) -> bool:
    """People type sheets and leave off the last cells; programs write corpora and do not."""
    return not request.any_table and bool("".join(short_row).strip())


def _is_run_together(lines: list[str], dialect: Dialect) -> bool:
    """Many tab-separated files quote nothing, so a text's own quote can seem to join rows."""
    tabs = len(dialect.header) - 1
    is_suspect = dialect.separator == "\t" and dialect.row_a_line and len(lines) > 1
    return is_suspect and all(line.count("\t") == tabs for line in lines)


def _unquoted(line: str, dialect: Dialect) -> list[str] | None:
    """A line whose quotes are only punctuation, as in: 7,"Never" she said."""
    row = line.rstrip("\r\n").split(dialect.separator)
    paired = all(cell.count('"') % 2 == 0 for cell in row)
    whole_tabbed = dialect.separator == "\t" and dialect.row_a_line and line[-1] == dialect.line_end
    return row if len(row) == len(dialect.header) and (paired or whole_tabbed) else None
