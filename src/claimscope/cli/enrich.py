"""The ``enrich`` command."""

from typing import Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.enrichment.options import EnrichSettings
from claimscope.study.options import ResetOptions
lazy from claimscope.study import schema


@takes(EnrichSettings, ResetOptions)
def enrich(study: StudyArgument, **options: Any) -> None:
    """Add speakers, sentiment or metaphor scores to a study's matches."""
    enriched = claimscope.enrich(study, **options)
    typer.echo(f"Matches: {enriched.file(schema.MATCHES)}")
