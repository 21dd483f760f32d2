"""``claimscope embed`` and ``claimscope match``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.matching.options import ENCODER_HELP, ClusterOptions, ModelOptions


@takes(TextOptions)
@takes(ClusterOptions)
def embed(
    files: Files,
    output: Output,
    encoder: Annotated[str | None, typer.Option(help=ENCODER_HELP)] = None,
    raw: Annotated[bool, typer.Option("--raw", help="Do not scale vectors to length one.")] = False,
    **options: Any,
) -> None:
    """Write one unit vector for each text, to .npy, .parquet or .csv."""
    rows, dimensions = claimscope.embed(files, output, encoder=encoder, raw=raw, **options).shape
    typer.echo(f"Wrote {rows:,} vectors of {dimensions:,} dimensions to {output}")


@takes(ClusterOptions)
@takes(ModelOptions)
def match(
    pairs: Annotated[Path, typer.Argument(metavar="FILE", help="A table of claims and texts.")],
    output: Output,
    claim: Annotated[str | None, typer.Option(help="Column of claims, if not 'claim'.")] = None,
    text: Annotated[str | None, typer.Option(help="Column of texts, if not 'text'.")] = None,
    **options: Any,
) -> None:
    """Score whether each text agrees with the claim beside it."""
    scored = claimscope.match(pairs, output, claim=claim, text=text, **options)
    counts = scored["stance"].fill_null("not judged").value_counts(sort=True).iter_rows()
    summary = ", ".join(f"{count:,} {stance}" for stance, count in counts)
    typer.echo(f"Wrote {len(scored):,} pairs to {output}: {summary}")
