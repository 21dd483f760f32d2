"""Stata and SPSS files, with value labels in place of their codes."""

import polars as pl
import pyreadstat

from claimscope.corpus.cells import as_text
from claimscope.corpus.inputs import Batches, InputFile, Request, reading


def read(file: InputFile, request: Request) -> Batches:
    load = pyreadstat.read_dta if file.format == "Stata" else pyreadstat.read_sav
    with reading(file):
        encoding = request.options.encoding
        table, about = load(str(file.path), output_format="polars", encoding=encoding)
        if about.number_rows is not None and table.height < about.number_rows:
            raise file.damaged(f"it should have {about.number_rows:,} rows", f"row {table.height}")
        for name, labels in about.variable_value_labels.items():
            codes = as_text(pl.Series(list(labels), strict=False))
            table = table.with_columns(as_text(table[name]).replace(codes, list(labels.values())))
    yield table.with_columns(pl.col(pl.String).replace("", None))
