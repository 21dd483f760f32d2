"""``claimscope read``: show what the reader understood."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, takes
from claimscope.corpus.options import ReadOptions


@takes(ReadOptions)
def read(
    files: Files,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="File to write; its extension picks the format."),
    ] = None,
    **options: Any,
) -> None:
    """Show how files are understood, and write them as one table."""
    corpus = claimscope.read(files, **options)
    if output:
        claimscope.write_table(corpus.table, output)
    typer.echo(repr(corpus))
