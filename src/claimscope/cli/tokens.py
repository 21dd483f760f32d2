"""The ``tokens`` command."""

from typing import Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.nlp.text.options import TokenOptions
from claimscope.toolkit.options import SubwordOptions


@takes(SubwordOptions, TokenOptions, TextOptions)
def tokens(files: Files, output: Output, **options: Any) -> None:
    """Cut texts into tokens, with their offsets and stems."""
    table = claimscope.tokens(files, output, **options)
    typer.echo(f"{table.height:,} tokens: {output}")
