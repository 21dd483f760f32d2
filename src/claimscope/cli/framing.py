"""The ``sentiment``, ``sentiment-audit`` and ``metaphors`` commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, MaybeOutput, Output, takes
from claimscope.cli.terminal import printable
from claimscope.corpus.options import ReadOptions, TextOptions
from claimscope.nlp.framing.options import ComparisonOptions, MetaphorOptions, SentimentOptions

_GROUPS_SHOWN = 6


@takes(SentimentOptions, TextOptions)
def sentiment(files: Files, output: Output, **options: Any) -> None:
    """Score each text from -1, most negative, to 1, most positive."""
    scores = claimscope.sentiment(files, output, **options)["sentiment"]
    mean = f"; the mean sentiment is {scores.mean():.2f}" if scores.count() else ""  # type: ignore[str-bytes-safe]
    empty = f", and {scores.null_count():,} have no score" if scores.has_nulls() else ""
    typer.echo(f"Wrote {len(scores):,} texts to {output}{mean}{empty}")


@takes(SentimentOptions)
def sentiment_audit(
    names: Annotated[
        Path | None, typer.Option(help="Table of group and name. Default: five built-in lists.")
    ] = None,
    output: MaybeOutput = None,
    **options: Any,
) -> None:
    """Check whether a sentiment model scores some groups' names above others'."""
    table = claimscope.sentiment_audit(names, output, **options).drop_nulls("mean")
    for tested in table.partition_by("test"):
        typer.echo(f"{tested['test'][0].capitalize()}: largest gap {max(tested['gap']):.3f}")
        for group, count, mean in tested.select("group", "names", "mean").iter_rows():
            typer.echo(f"  {mean:+.3f}  {printable(group)} ({count:,} names)")


@takes(MetaphorOptions, ComparisonOptions, ReadOptions)
def metaphors(files: Files, output: Output, **options: Any) -> None:
    """Score how far mentions of a group read as animals, cargo, disease, floods and the like."""
    found = claimscope.metaphors(files, output, **options)
    for name in found.categories:
        mean = found.mentions[name].mean()
        typer.echo(f"{printable(name)}: mean probability {mean:.5f}")  # type: ignore[str-bytes-safe]
        groups = found.groups.filter(category=name).drop_nulls("p")
        if len(groups) <= _GROUPS_SHOWN:
            for group, ratio, p in groups.select("group", "ratio", "p").iter_rows():
                typer.echo(f"  {printable(group)}: {ratio:.2f} times the rest, p = {p:.3g}")
        for passage in found.top.filter(category=name)["passage"].head(1):
            typer.echo(f"  Highest: {printable(passage)[:200]}")
    typer.echo(
        f"Wrote {len(found.mentions):,} mentions to {output}, with top passages and tests beside "
        f"it. The tests shuffle by {'text' if found.unit == 'id' else printable(found.unit)}."
    )
