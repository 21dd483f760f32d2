"""CSV and its relatives."""

import polars as pl

from claimscope.corpus.cells import unguard_formulas
from claimscope.corpus.inputs import Batches, InputFile, Request


def read(file: InputFile, request: Request) -> Batches:
    file.untyped = True
    separator = "\t" if file.suffix == ".tsv" else ","
    table = pl.read_csv(file.path, infer_schema=False, separator=separator, glob=False)
    yield pl.DataFrame([unguard_formulas(column) for column in table])
