"""``claimscope run`` and ``claimscope demo``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import NewStudy, takes
from claimscope.cli.trace import print_matches
from claimscope.corpus.options import ReadOptions
from claimscope.discovery.options import DiscoverSettings
from claimscope.encoders.options import ClusterOptions
from claimscope.enrichment.options import EnrichSettings
from claimscope.estimates.options import EstimateSettings
from claimscope.matching.options import CodebookOptions, TraceSettings
from claimscope.reporting.options import ReportSettings
from claimscope.study.options import GrowthOptions, ResetOptions
lazy from claimscope.study import schema

_SIDE = "a file, folder or glob. Repeat for more."


@takes(ResetOptions, ClusterOptions)
@takes(ReadOptions, prefix="news_")
@takes(ReadOptions, prefix="posts_")
@takes(
    GrowthOptions,
    CodebookOptions,
    DiscoverSettings,
    TraceSettings,
    EnrichSettings,
    EstimateSettings,
    ReportSettings,
)
def run(
    posts: Annotated[list[Path], typer.Option(metavar="FILE", help=f"The posts: {_SIDE}")],
    news: Annotated[list[Path], typer.Option(metavar="FILE", help=f"The articles: {_SIDE}")],
    output: NewStudy,
    **options: Any,
) -> None:
    """Discover claims in posts, trace them in the news, and write the report."""
    _print_result(claimscope.run(posts, news, output, **options))


def demo(output: NewStudy = Path("demo-study")) -> None:
    """Run the whole job on a small invented example."""
    _print_result(claimscope.demo(output))


def _print_result(study: claimscope.Study) -> None:
    found = study.manifest["discover"]
    verb = "Looked for" if found["settings"]["method"] == "codebook" else "Found"
    typer.echo(f"{verb} {found['claims']:,} claims in {found['posts']['rows_used']:,} posts.")
    print_matches(study)
    typer.echo(f"Codebook: {study.file(schema.CODEBOOK)}\nReport: {study.file(schema.REPORT)}")
