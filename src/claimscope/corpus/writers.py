"""Write a table so that Excel, R and claimscope all read what was meant."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, cast

import polars as pl

from claimscope.corpus.cells import as_text, guard_formulas
from claimscope.corpus.guard import protect
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.options import File

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS, _EXCEL_INTEGER = 1_048_575, 16_384, 32_767, 10**15


def write_table(frame: pl.DataFrame | pl.LazyFrame, path: str | Path) -> None:
    """Write the format that the extension names. The file is whole or left as it was."""
    path = Path(path).expanduser()
    write = _WRITERS[extension_of(path)]
    with replacing(path) as temporary:
        write(frame.lazy(), temporary)


def check_output(path: File, *sources: object, also: Sequence[str] = ()) -> str:
    """Before any work: ``extension_of`` a command's output, which must pass ``protect``."""
    protect(Path(path), *sources)
    return extension_of(Path(path).expanduser(), also)


def extension_of(path: Path, also: Sequence[str] = ()) -> str:
    """The extension that picks the format; an error if no table can be written there.

    ``also`` has the extensions of other formats, which the caller writes itself.
    """
    if path.is_dir():
        raise ClaimscopeError(f"{path} is a folder. Name a file, such as {path / 'out.csv'}.")
    extensions = (*also, *_WRITERS)
    for extension in extensions:
        if path.name.lower().endswith(extension):
            return extension
    raise ClaimscopeError(f"Cannot write {path.name}. End its name in {', '.join(extensions)}.")


def csv_text(frame: pl.DataFrame) -> str:
    """The table as CSV that is safe to open in a spreadsheet."""
    return _for_delimited(frame.lazy()).collect().write_csv()


def _flat(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Make every cell a plain value: lists are joined, records are JSON and times are UTC."""
    changes = []
    for name, kind in frame.collect_schema().items():
        column = pl.selectors.by_name(name).as_expr()
        if isinstance(kind, pl.List | pl.Array) and not kind.inner.is_nested():
            changes.append(column.cast(pl.List(pl.String)).list.join(", "))
        elif kind.is_nested():
            changes.append(column.map_batches(as_text, pl.String, is_elementwise=True))
        elif isinstance(kind, pl.Datetime) and kind.time_zone:
            changes.append(column.dt.convert_time_zone("UTC"))
        elif kind == pl.Duration:
            changes.append(column.dt.to_string())
        elif kind == pl.Binary:
            changes.append(column.bin.encode("base64"))
        elif kind in (pl.Categorical, pl.Enum, pl.Null):
            changes.append(column.cast(pl.String))
    return frame.with_columns(changes)


def _for_delimited(frame: pl.LazyFrame) -> pl.LazyFrame:
    frame = _flat(frame)
    names = frame.collect_schema().names()
    headers = pl.select(guard_formulas(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()
    return frame.with_columns(
        guard_formulas(pl.col(pl.String)),
        # With a space and no zone, both Excel and R's as.POSIXct see the time of day.
        pl.selectors.datetime().dt.to_string("%Y-%m-%d %H:%M:%S%.f"),
    ).rename(dict(zip(names, headers, strict=True)))


def _delimited(separator: str, packed: bool = False) -> Callable[[pl.LazyFrame, Path], None]:
    def write(frame: pl.LazyFrame, path: Path) -> None:
        with path.open("wb") as file, _packing(file) if packed else file as stream:
            # Without the byte-order mark, Excel reads UTF-8 as a local code page.
            _for_delimited(frame).sink_csv(stream, separator=separator, include_bom=True)

    return write


def _packing(file: IO[bytes]) -> IO[bytes]:
    """With no name or time in the header, equal tables are equal files."""
    return cast(IO[bytes], gzip.GzipFile("", "wb", 4, file, mtime=0))


@contextmanager
def new_workbook(path: Path) -> Iterator[Any]:
    """A workbook to fill row by row. It is zipped in memory, to fail cleanly on a full disk."""
    from xlsxwriter import Workbook

    packed = BytesIO()
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as rows:
        options = {"constant_memory": True, "tmpdir": rows, "nan_inf_to_errors": True}
        with Workbook(packed, options) as book:
            yield book
    path.write_bytes(packed.getbuffer())


def _excel(lazy: pl.LazyFrame, path: Path) -> None:
    frame = _flat(lazy).with_columns(pl.selectors.datetime().dt.replace_time_zone(None)).collect()
    _check_fits_excel(frame)
    with new_workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        writers = []
        for place, column in enumerate(frame):
            sheet.write_string(0, place, column.name, bold)
            writers.append(_excel_column(book, sheet, place, column))
        for row, values in enumerate(frame.iter_rows(), start=1):
            for place, value in enumerate(values):
                if value is not None:
                    writers[place](row, place, value)


def _json(frame: pl.LazyFrame, path: Path) -> None:
    # Given the path, Polars would not report a failure to write the end of the file.
    path.write_text(frame.collect().write_json(), encoding="utf-8")


def _check_fits_excel(frame: pl.DataFrame) -> None:
    advice = "Write .csv or .parquet instead."
    if frame.height > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
        raise ClaimscopeError(
            f"An Excel sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns, and this "
            f"table has {frame.height:,} of {frame.width:,}. {advice}"
        )
    for column in frame.select(pl.col(pl.String)):
        if len(rows := (column.str.len_chars() > _EXCEL_CHARACTERS).arg_true()):
            raise ClaimscopeError(
                f"An Excel cell holds {_EXCEL_CHARACTERS:,} characters, and '{column.name}' in "
                f"row {rows[0] + 1:,} has more. {advice}"
            )


def _excel_column(book: Any, sheet: Any, place: int, column: pl.Series) -> Callable[..., object]:
    """Set up a column, and return the function that writes its cells."""
    kind = column.dtype
    too_long = kind.is_integer() and (column.cast(pl.Float64).abs() >= _EXCEL_INTEGER).any()
    if kind == pl.String or too_long:
        longest = cast(int, column.head(1000).cast(pl.String).str.len_chars().max() or 0)
        width = min(max(longest, len(column.name), 8) + 2, 70)
        sheet.set_column(place, place, width, book.add_format({"num_format": "@"}))
        return lambda row, place, value: sheet.write_string(row, place, str(value))
    if kind.is_temporal():
        pattern = {"Date": "yyyy-mm-dd", "Time": "hh:mm:ss"}.get(str(kind))
        style = book.add_format({"num_format": pattern or "yyyy-mm-dd hh:mm:ss"})
        sheet.set_column(place, place, 20)
        # Excel has no dates before 1900.
        return lambda row, place, value: (
            sheet.write_datetime(row, place, value, style)
            if getattr(value, "year", 1901) > 1900
            else sheet.write_string(row, place, str(value))
        )
    sheet.set_column(place, place, max(len(column.name), 8) + 2)
    return cast(Callable[..., object], sheet.write)


_WRITERS: dict[str, Callable[[pl.LazyFrame, Path], None]] = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".csv.gz": _delimited(",", packed=True),
    ".tsv.gz": _delimited("\t", packed=True),
    ".xlsx": _excel,
    ".parquet": lambda frame, path: frame.sink_parquet(path),
    ".jsonl": lambda frame, path: frame.sink_ndjson(path),
    ".json": _json,
    ".arrow": lambda frame, path: frame.sink_ipc(path),
    ".feather": lambda frame, path: frame.sink_ipc(path),
}
