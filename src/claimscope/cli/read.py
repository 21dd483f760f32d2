"""The ``read`` command."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import typer

import claimscope
from claimscope.cli.options import Files, MaybeOutput, takes
from claimscope.cli.terminal import printable
from claimscope.corpus.options import ReadOptions
lazy from claimscope.corpus.writers import check_output


@takes(ReadOptions)
def read(files: Files, output: MaybeOutput = None, **options: Any) -> None:
    """Show how files are understood, and write them as one table."""
    if output:
        check_output(output, files, options.get("aliases"))
    corpus = claimscope.read(files, **options)
    if output:
        claimscope.write_table(corpus.table, output)
    for label, fact in _facts(corpus):
        typer.echo(f"{label:<10}{printable(fact)}")
    if output:
        typer.echo(f"{'Wrote':<10}{output}")


def _facts(corpus: claimscope.Corpus) -> Iterator[tuple[str, str]]:
    account = corpus.account
    # With no row left, all are described, since that shows what the filters missed.
    table = corpus.used if account["rows_used"] else corpus.table
    formats = Counter(file["format"] for file in account["files"])
    yield "Files", ", ".join(f"{count:,} {name}" for name, count in formats.items())
    found = {"id": "row number", "text": "", "date": "none", "group": "none"} | account["columns"]
    yield "Columns", "; ".join(f"{role}: {name}" for role, name in found.items())
    yield "Rows", f"{account['rows_read']:,} read, {account['rows_used']:,} used"
    for reason, rows in account["set_aside"].items():
        yield "Set aside", f"{rows:,}: {reason}"
    if (copies := account["copies"])["rows"]:
        yield "Copies", f"{copies['rows']:,} rows are versions of {copies['groups']:,} texts"
    dates = table["date"]
    if dates.count():
        undated = f"; {dates.null_count():,} rows have none" if dates.has_nulls() else ""
        yield "Dates", f"{dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}, UTC{undated}"  # type: ignore[str-bytes-safe]
    if (groups := table["group"].drop_nulls().value_counts()).height:
        largest = groups.sort("count", "group", descending=[True, False]).head(4).rows()
        more = f" and {groups.height - 4:,} more" if groups.height > 4 else ""
        yield "Groups", ", ".join(f"{name} ({rows:,})" for name, rows in largest) + more
    for text in table["text"].head(3):
        yield "Text", text if len(text) <= 88 else f"{text[:87]}…"
