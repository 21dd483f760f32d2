"""An output file that is a figure or the table behind it, by its extension."""

from pathlib import Path

import polars as pl

from claimscope.charts.exporting import export
from claimscope.charts.figure import FORMATS, Figure
from claimscope.corpus.writers import check_output, write_table
from claimscope.files import replacing


def is_figure(path: Path) -> bool:
    return path.suffix[1:].lower() in FORMATS


def check_figure_output(path: Path) -> None:
    check_output(path, also=[f".{name}" for name in FORMATS])


def save_figure_or_table(figure: Figure, table: pl.DataFrame, path: Path) -> None:
    if is_figure(path):
        (content,) = export(figure, [path.suffix[1:].lower()]).values()
        with replacing(path.expanduser()) as temporary:
            temporary.write_bytes(content)
    else:
        write_table(table, path)
