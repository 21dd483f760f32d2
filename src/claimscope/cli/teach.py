"""``claimscope teach``."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.cli.terminal import printable
from claimscope.teaching.options import TeachOptions
from claimscope.wording import shortened
lazy from claimscope.chat import is_this_machine, server_address
lazy from claimscope.teaching.model_coder import notice

_ROW = "{:>5}  {:>5}  {:<6} {:>7} {:>7} {:>7} {:>7}  {:<11}  {}"


@takes(TeachOptions)
def teach(
    study: StudyArgument,
    sheets: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SHEET...",
            help="Filled sheets, your own tables of claim, passage and code, or other studies.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Teach the matcher from codes, and match again."""
    chosen = TeachOptions(**options)
    address = chosen.model_url and server_address(chosen.model_url, "model_url")
    if address and not is_this_machine(address) and sys.stdin.isatty():
        typer.confirm(f"{notice(chosen)} Send them?", abort=True)
    changes = claimscope.teach(study, sheets or [], **options)
    if changes.is_empty():
        typer.echo("No claim has codes. Draw a sheet with `claimscope sample --teach`.")
        return
    typer.echo(
        _ROW.format(
            "Claim", "Codes", "In", "Before", "After", "Gained", "Lost", "More coding", ""
        ).rstrip()
    )
    advice = {"likely": "should pay", "unlikely": "adds little", None: ""}
    for row in changes.iter_rows(named=True):
        counts = (f"{row[name]:,}" for name in ("before", "after", "gained", "lost"))
        statement = printable(shortened(row["statement"], 44))
        typer.echo(
            _ROW.format(
                row["claim_id"],
                row["codes"],
                row["corpus"],
                *counts,
                advice[row["more_coding_pays"]],
                statement,
            )
        )
    typer.echo(
        "These count the posts or articles that make each claim. To measure their errors, draw a"
    )
    typer.echo("sheet with `claimscope sample` and read it with `claimscope validate`.")
