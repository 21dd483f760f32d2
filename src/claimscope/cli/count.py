"""The ``count`` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, takes
from claimscope.corpus.options import ReadOptions
from claimscope.nlp.terms.options import MatrixOptions, SimilarityOptions, TrimOptions
from claimscope.nlp.text.options import TermOptions

MatrixFile = Annotated[
    Path,
    typer.Option("-o", "--output", help="A table such as .csv or .parquet; or .mtx or .npz."),
]


@takes(TermOptions, TrimOptions, MatrixOptions, SimilarityOptions, ReadOptions)
def count(files: Files, output: MatrixFile, **options: Any) -> None:
    """Make a document-term matrix, raw or weighted."""
    typer.echo(f"{claimscope.count(files, output, **options)}: {output}")
