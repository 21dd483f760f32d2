"""Parquet and Arrow files, and tables already in memory."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from claimscope.corpus.cells import strings
from claimscope.corpus.headers import unique_names
from claimscope.corpus.inputs import BATCH_BYTES, Batches, InputFile, Request, reading
from claimscope.errors import ClaimscopeError


def read(file: InputFile, request: Request) -> Batches:
    scan = pl.scan_parquet if file.format == "Parquet" else pl.scan_ipc
    with reading(file):
        table = scan(file.path, glob=False, hive_partitioning=False)
        if not request.streaming:
            yield table.collect()
            return
        sample = table.head(1000).collect()
        rows = max(int(BATCH_BYTES * sample.height // max(sample.estimated_size(), 1)), 100)
        for start in range(0, max(table.select(pl.len()).collect().item(), 1), rows):
            yield table.slice(start, rows).collect()


def as_frame(source: Any) -> pl.DataFrame | None:
    """A pandas, Polars or Arrow object, or a dict of columns, as a Polars frame; else None."""
    library = type(source).__module__.partition(".")[0]
    try:
        if isinstance(source, pl.LazyFrame):
            return source.collect()
        if isinstance(source, pl.DataFrame):
            return source
        if library == "pandas" and hasattr(source, "columns"):
            return _from_pandas(source)
        if library == "pandas":
            return _pandas_column(source).to_frame("text")
        if isinstance(source, pl.Series) or (
            library == "pyarrow" and not hasattr(source, "schema")
        ):
            return pl.Series(source).to_frame("text")
        if isinstance(source, Mapping):
            return pl.DataFrame(dict(source), strict=False)
        if hasattr(source, "__arrow_c_stream__"):
            return pl.DataFrame(source)
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise ClaimscopeError(f"Cannot read the {type(source).__name__}: {cause}") from error
    return None


def _from_pandas(frame: Any) -> pl.DataFrame:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    names = unique_names([str(name) for name in frame.columns])
    return pl.DataFrame({name: _pandas_column(frame.iloc[:, i]) for i, name in enumerate(names)})


def _pandas_column(column: Any) -> pl.Series:
    """Convert without pyarrow, which pandas users need not have."""
    if zone := getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind != "O":
        values = column.to_numpy()
        values = values.astype("datetime64[us]") if values.dtype.kind == "M" else values
        series = pl.Series(values, nan_to_null=True)
        return series.dt.replace_time_zone("UTC") if zone else series
    values = column.astype(object).where(column.notna(), None).tolist()
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 and str not in kinds:
        series = pl.Series(values, strict=False)
        if series.dtype != pl.Object and series.null_count() == values.count(None):
            return series
    return strings([None if value is None else str(value) for value in values])
