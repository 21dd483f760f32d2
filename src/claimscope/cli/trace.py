"""``claimscope trace``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.cli.terminal import printable
from claimscope.corpus.options import ReadOptions
from claimscope.encoders.options import ClusterOptions
from claimscope.enrichment.options import EnrichSettings
from claimscope.estimates.options import EstimateSettings
from claimscope.matching.options import CodebookOptions, TraceSettings
from claimscope.study.options import GrowthOptions, ResetOptions
lazy from claimscope.study import schema

_SHOWN = 10
News = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE...]", help="The articles. Without them, those last traced."),
]


@takes(
    GrowthOptions,
    CodebookOptions,
    TraceSettings,
    EnrichSettings,
    EstimateSettings,
    ReadOptions,
    ResetOptions,
    ClusterOptions,
)
def trace(study: StudyArgument, files: News = None, **options: Any) -> None:
    """Find the passages of the news that repeat or deny each claim."""
    traced = claimscope.trace(study, files or None, **options)
    print_matches(traced)
    typer.echo(f"Matches: {traced.file(schema.MATCHES)}\nTrends: {traced.file(schema.TRENDS)}")


def print_matches(study: claimscope.Study) -> None:
    record = study.manifest["trace"]
    articles, settings = record["articles"], record["settings"]
    stance, threshold = settings["stance"], settings["threshold"]
    found = "pairs of passage and claim shortlisted" if stance else "matches"
    floor = "" if threshold is None else f" from a cosine of {threshold}"
    typer.echo(
        f"Traced {record['windows']:,} passages of {articles['rows_used']:,} articles: "
        f"{record['candidates']:,} {found}{floor}."
    )
    for reason, count in articles["set_aside"].items():
        typer.echo(f"  Articles set aside, {reason}: {count:,}")
    statements = dict(study.claims.select("claim_id", "statement").iter_rows())
    typer.echo(f"\nArticles that\n  {'agree  deny' if stance else 'match      '}    id  claim")
    for claim in study.estimates("uptake").head(_SHOWN).iter_rows(named=True):
        denying = f"{claim['disagreeing']:,}" if stance else ""
        statement = printable(statements[claim["claim_id"]])[:100]
        typer.echo(f"{claim['articles']:>7,} {denying:>5} {claim['claim_id']:>5}  {statement}")
    typer.echo()
