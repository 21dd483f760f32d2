"""The ``claimscope`` command: its subcommands, and how errors reach the terminal."""

import logging
import sys
from typing import Annotated

import typer

from claimscope import __version__
from claimscope.cli.codebook import codebook
from claimscope.cli.discover import discover
from claimscope.errors import ClaimscopeError

app = typer.Typer(
    help="Find the claims in posts and trace them through the news.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def configure(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Hide progress and notes.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    log = logging.getLogger("claimscope")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.ERROR if quiet else logging.INFO)


app.command()(discover)
app.add_typer(codebook, name="codebook")


def main() -> None:
    try:
        app()
    except (ClaimscopeError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
