"""An output file that is a figure or the table behind it, by its extension."""

from pathlib import Path

import polars as pl

from claimscope.charts.exporting import export
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError
from claimscope.files import replacing
from claimscope.reporting.figures import Figure
from claimscope.reporting.options import FORMATS


def is_figure(path: Path) -> bool:
    return path.suffix[1:].lower() in FORMATS


def check_figure_output(path: Path, inputs: object = ()) -> None:
    if path.is_dir() or not is_figure(path):
        try:
            check_output(path, inputs)
        except ClaimscopeError as error:
            raise ClaimscopeError(
                str(error).replace(" in .csv", " in .svg, .png, .pdf, .csv")
            ) from None


def save_figure_or_table(figure: Figure, table: pl.DataFrame, path: Path) -> None:
    if is_figure(path):
        (content,) = export(figure, [path.suffix[1:].lower()]).values()
        with replacing(path.expanduser()) as temporary:
            temporary.write_bytes(content)
    else:
        write_table(table, path)
