"""``claimscope discover``."""

from typing import Any

import typer

import claimscope
from claimscope.cli.options import Files, NewStudy, takes
from claimscope.corpus.options import ReadOptions
from claimscope.discovery.options import DiscoverSettings
from claimscope.encoders.options import ClusterOptions
from claimscope.matching.options import CodebookOptions
from claimscope.study.options import GrowthOptions, ResetOptions
lazy from claimscope.study import schema

_SHOWN, _GROUPS_SHOWN = 10, 5


@takes(GrowthOptions, CodebookOptions, DiscoverSettings, ReadOptions, ResetOptions, ClusterOptions)
def discover(files: Files, output: NewStudy, **options: Any) -> None:
    """Find the claims in posts, or code them with your own codebook."""
    study = claimscope.discover(files, output, **options)
    record = study.manifest["discover"]
    rows = record["posts"]["rows_read"]
    placed = rows - sum(record["no_claim"].values())
    themes = f" under {record['themes']:,} themes" if record["themes"] else ""
    typer.echo(f"{record['claims']:,} claims{themes}; {placed:,} of {rows:,} posts make one.")
    for reason, count in record["no_claim"].items():
        typer.echo(f"  No claim for {count:,}: {reason}")
    typer.echo("\n   id    posts  statement")
    broad = [claim for claim in study.claims.to_dicts() if claim["parent_id"] is None]
    for claim in broad[:_SHOWN]:
        typer.echo(f"{claim['claim_id']:>5} {claim['size']:>8,}  {claim['statement'][:120]}")
    if groups := study.uncovered.head(_GROUPS_SHOWN).to_dicts():
        typer.echo(f"\nGroups of posts that no claim covers, from {output / schema.UNCOVERED}:")
        for group in groups:
            typer.echo(f"{group['posts']:>14,}  {(group['keywords'] or '')[:90]} ({group['kind']})")
    typer.echo(f"\nRead and edit the codebook: {output / schema.CODEBOOK}")
