"""The ``report`` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.estimates.options import EstimateSettings
from claimscope.reporting.options import ReportSettings
from claimscope.study.options import ResetOptions

Copy = Annotated[
    Path | None,
    typer.Option("-o", "--output", help="Write this HTML file, not the study's own report."),
]


@takes(ReportSettings, EstimateSettings, ResetOptions)
def report(study: StudyArgument, output: Copy = None, **options: Any) -> None:
    """Write the study's report as one offline page, and its figures as files."""
    written = claimscope.report(study, output, **options)
    typer.echo(f"{written.headline}.\nReport: {written.path}")
    if written.figures:
        typer.echo(f"Figures: {len(written.figures)} in {written.figures[0].parent}")
