"""``claimscope embed`` and ``claimscope match``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.toolkit.options import EmbedOptions, PairOptions


@takes(EmbedOptions, TextOptions)
def embed(files: Files, output: Output, **options: Any) -> None:
    """Write one unit vector for each text, to .npy, .parquet or .csv."""
    rows, dimensions = claimscope.embed(files, output, **options).shape
    typer.echo(f"Wrote {rows:,} vectors of {dimensions:,} dimensions to {output}")


@takes(PairOptions)
def match(
    pairs: Annotated[Path, typer.Argument(metavar="FILE", help="A table of claims and texts.")],
    output: Output,
    **options: Any,
) -> None:
    """Score whether each text agrees with the claim beside it."""
    scored = claimscope.match(pairs, output, **options)
    counts = scored["stance"].fill_null("not judged").value_counts(sort=True).iter_rows()
    summary = ", ".join(f"{count:,} {stance}" for stance, count in counts)
    typer.echo(f"Wrote {len(scored):,} pairs to {output}: {summary}")
