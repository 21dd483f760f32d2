"""The ``claimscope`` command: its subcommands, and how errors reach the terminal."""

import gc
import io
import logging
import sys
from functools import partial
from typing import Annotated

import typer

from claimscope import __version__
from claimscope.cli.annotate import annotate, train_tagger
from claimscope.cli.codebook import codebook
from claimscope.cli.coding import intrusion, sample, validate
from claimscope.cli.count import count
from claimscope.cli.discover import discover
from claimscope.cli.embed import embed, match
from claimscope.cli.enrich import enrich
from claimscope.cli.estimate import estimate
from claimscope.cli.finetune import finetune
from claimscope.cli.framing import metaphors, sentiment, sentiment_audit
from claimscope.cli.read import read
from claimscope.cli.relations import relations
from claimscope.cli.report import report
from claimscope.cli.run import demo, run
from claimscope.cli.search import search
from claimscope.cli.teach import teach
from claimscope.cli.terminal import printable
from claimscope.cli.tokens import tokens
from claimscope.cli.topics import topics
from claimscope.cli.trace import trace
from claimscope.cli.words import compare, words
from claimscope.errors import ClaimscopeError, naming_flags
from claimscope.files import explaining_full_disk
lazy from claimscope.progress import bars, log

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
    context: typer.Context,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Hide progress, but not warnings.")
    ] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    context.with_resource(naming_flags())
    # A program that calls the command line gets its loggers back as they were.
    context.call_on_close(partial(setattr, log, "handlers", log.handlers))
    for logger in (log, bars):
        context.call_on_close(partial(logger.setLevel, logger.level))
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    bars.setLevel(logging.ERROR if quiet else logging.NOTSET)


app.command()(demo)
app.command()(run)
app.command()(discover)
app.command()(trace)
app.command()(report)
app.command()(search)
app.command()(sample)
app.command()(teach)
app.command()(intrusion)
app.command()(validate)
app.command()(estimate)
app.command()(read)
app.command()(embed)
app.command()(match)
app.command()(tokens)
app.command()(count)
app.command()(topics)
app.command()(finetune)
app.command()(annotate)
app.command()(train_tagger)
app.command()(metaphors)
app.command()(compare)
app.add_typer(words, name="words")
app.command()(relations)
app.command()(enrich)
app.command()(sentiment)
app.command()(sentiment_audit)
app.add_typer(codebook, name="codebook")


def main() -> None:
    # Searching modules for garbage, as they load and at exit, is a quarter of a short run.
    gc.set_threshold(200_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or pipe may get a code page, as on Windows. A folder's name need not be text.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with explaining_full_disk():
            # Typer would expand a quoted "a/*.csv", and any $, % or ? in a claim.
            app(windows_expand_args=False)
    except (ClaimscopeError, OSError) as error:
        typer.echo(f"Error: {printable(error)}", err=True)
        sys.exit(1)
    except ModuleNotFoundError as error:
        if not str(error.name).startswith(("numba", "llvmlite")):
            raise
        sys.exit("Error: This needs Numba. On an Intel Mac, see docs/platforms.md to install it.")
    finally:
        gc.freeze()
