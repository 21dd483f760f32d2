"""``claimscope estimate``."""

from collections import Counter
from typing import Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.cli.terminal import printable
from claimscope.estimates.options import EstimateSettings
from claimscope.study.options import ResetOptions
lazy from claimscope.estimates.estimate import read_estimates
lazy from claimscope.study import schema

_SHOWN = 5
_NO_FINDING = (None, "unclear", "too little data")


@takes(EstimateSettings, ResetOptions)
def estimate(study: StudyArgument, **options: Any) -> None:
    """Estimate again with another period, unit or event. The study keeps the settings."""
    result = claimscope.estimate(study, **options)
    for name, corpus in result.manifest["estimates"]["corpora"].items():
        by = f" by {corpus['period']}" if corpus["period"] else ""
        typer.echo(f"Counted {corpus['unit']}{by} in the {name}.")
    statements = dict(result.claims.select("claim_id", "statement").iter_rows())
    for name, title in (("uptake", "Uptake"), ("lead_lag", "Timing"), ("events", "Events")):
        table = read_estimates(result, name)
        if table is not None and table["finding"].count():
            rows = table.sort("q_value", "claim_id", nulls_last=True).to_dicts()
            tallies = Counter(row["finding"] for row in rows if row["finding"])
            typer.echo(f"\n{title}: " + ", ".join(f"{n:,} {what}" for what, n in tallies.items()))
            for row in [row for row in rows if row["finding"] not in _NO_FINDING][:_SHOWN]:
                statement = printable(statements.get(row["claim_id"], ""))[:70]
                typer.echo(f"  {row['claim_id']:>5}  {_described(row)}: {statement}")
    typer.echo("\nThese are associations, not causes.")
    typer.echo(f"Tables: {result.file(schema.TRENDS)} and {result.file(schema.ESTIMATES)}")


def _described(row: dict[str, Any]) -> str:
    if "lag" in row:
        lag = abs(row["lag"])
        return f"{row['finding']} by about {lag} {row['lag_unit']}{'s' * (lag > 1)}"
    if "event" in row:
        shares = f"from {row['before_share']:.1%} to {row['after_share']:.1%}"
        return f"{row['finding']} {shares} of the {row['corpus']} around {row['event']}"
    return f"{row['finding']}, at {row['ratio']:.2g} times its part of the posts"
