"""The ``tokens`` command."""

from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.nlp.text.options import TokenOptions

Tokens = Annotated[bool, typer.Option("--pieces", help="Show a model's subword pieces instead.")]
Encoder = Annotated[str | None, typer.Option(help="The model whose pieces to show.")]


@takes(TextOptions)
@takes(TokenOptions)
def tokens(
    files: Files, output: Output, pieces: Tokens = False, encoder: Encoder = None, **options: Any
) -> None:
    """Cut texts into tokens, with their offsets and stems."""
    table = claimscope.tokens(files, output, pieces=pieces, encoder=encoder, **options)
    typer.echo(f"{table.height:,} tokens: {output}")
