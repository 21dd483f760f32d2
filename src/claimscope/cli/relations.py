"""The ``relations`` command."""

from typing import Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.nlp.relations.options import RelationOptions


@takes(RelationOptions, TextOptions)
def relations(files: Files, output: Output, **options: Any) -> None:
    """Extract (subject, relation, object) statements, each with who says it."""
    found = claimscope.extract_relations(files, output, **options)
    typer.echo(f"{found.height:,} statement{'s' * (found.height != 1)}: {output}")
