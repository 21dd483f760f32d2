"""``claimscope annotate`` and ``claimscope train-tagger``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.nlp.syntax.options import AnnotateOptions, TaggerOptions


@takes(AnnotateOptions, TextOptions)
def annotate(files: Files, output: Output, **options: Any) -> None:
    """Find tags, entities and trees; write .conllu, a table, .ptb, .svg or .html."""
    found = claimscope.annotate(files, output, keep=False, **options)
    typer.echo(f"Wrote {output} ({found})")


@takes(TaggerOptions)
def train_tagger(
    files: Files,
    output: Annotated[Path, typer.Option("-o", "--output", help="The .safetensors file to write.")],
    **options: Any,
) -> None:
    """Train a tagger of parts of speech and names on CoNLL-U files."""
    tagger = claimscope.train_tagger(files, output, **options)
    typer.echo(f"Wrote {output}")
    for name, score in tagger.scores.items():
        typer.echo(f"{name}: {score:.1f}")
