"""``claimscope search``."""

import textwrap
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, Table, takes
from claimscope.cli.terminal import printable
from claimscope.corpus.options import ReadOptions
from claimscope.matching.options import SearchOptions


@takes(SearchOptions, ReadOptions)
def search(
    study: StudyArgument,
    wording: Annotated[str, typer.Argument(metavar="TEXT", help="A claim, or a question.")],
    output: Table = None,
    **options: Any,
) -> None:
    """Show the study's best passages or posts for any wording, with context and stance."""
    found = claimscope.search(study, wording, output, **options)
    for rank, hit in enumerate(found.iter_rows(named=True), 1):
        scores = f"cosine {hit['similarity']:.2f}"
        if hit["stance"]:
            sides = f"agree {hit['agreement']:.2f}, disagree {hit['disagreement']:.2f}"
            scores = f"{hit['stance'].upper()} ({sides}), {scores}"
        about = (hit["date"] and hit["date"].date(), hit["group"], hit.get("headline") or hit["id"])
        typer.secho(f"{rank}. {scores}", bold=True)
        typer.secho("   " + " | ".join(printable(part) for part in about if part), dim=True)
        quoted = printable(f"{hit['before']} [[ {hit['passage']} ]] {hit['after']}".strip())
        typer.echo(textwrap.fill(quoted, 100, initial_indent="   ", subsequent_indent="   ") + "\n")
