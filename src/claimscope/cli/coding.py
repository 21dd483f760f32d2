"""``claimscope sample``, ``intrusion`` and ``validate``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.cli.terminal import printable
from claimscope.estimates.options import EstimateSettings
from claimscope.validation.options import CoderOptions, IntrusionOptions, SampleOptions
lazy from claimscope.study import schema

Sheet = Annotated[
    Path, typer.Option("-o", "--output", help="The sheet: .csv, or .xlsx with a drop-down.")
]
Items = Annotated[int, typer.Option("-n", "--items", help="How many items to draw.")]


@takes(SampleOptions)
def sample(study: StudyArgument, output: Sheet, n: Items = 400, **options: Any) -> None:
    """Write a blind sheet of claims and passages to code."""
    sheets = claimscope.sample(study, n, output, **options)
    _print_sheets(
        sheets, "agree, disagree or neither", "teach" if options.get("teach") else "validate"
    )


@takes(IntrusionOptions)
def intrusion(study: StudyArgument, output: Sheet, n: Items = 50, **options: Any) -> None:
    """Write a blind sheet that tests the claims: which post does not belong?"""
    sheets = claimscope.intrusion_test(study, n, output, **options)
    _print_sheets(sheets, "the number of the post that does not belong")


def _print_sheets(sheets: list[Path], asked: str, then: str = "validate") -> None:
    typer.echo(f"Wrote {', '.join(map(str, sheets))}.")
    typer.echo(f"Fill the code column with {asked}, then run `claimscope {then}`.")


@takes(CoderOptions, EstimateSettings)
def validate(
    study: StudyArgument,
    sheets: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SHEET...", help="Filled or partly filled sheets."),
    ] = None,
    **options: Any,
) -> None:
    """Score the study against coded sheets, and correct its trends."""
    record = claimscope.validate(study, sheets or [], **options)
    if not record:
        typer.echo("No codes are left standing.")
        return
    coders = ", ".join(
        f"{printable(coder['name'])} {coder['codes']:,}" for coder in record["coders"]
    )
    typer.echo(f"Codes ({record['labelled_by']}): {coders}")
    for name, key in (("Matches", "matches"), ("Posts", "posts")):
        if record[key]:
            _print_matches(name, record[key])
    if test := record["intrusion"]:
        typer.echo(f"Intrusion test, {test['coded'] - test['stale']:,} items:")
        _print_score("intruders found", test["accuracy"], f"by chance {test['chance']:.2f}")
        _print_score("Krippendorff's alpha", test["alpha"])
    logged = claimscope.Study(study).manifest["estimates"]["notes"]
    for note in record["notes"]:
        if note not in logged:
            typer.echo(note)
    typer.echo(f"Results: {study / schema.VALIDATION}")


def _print_matches(name: str, matches: dict[str, Any]) -> None:
    typer.echo(f"{name}, from {matches['used']:,} coded passages (95% intervals):")
    _print_score("Krippendorff's alpha", matches["alpha"])
    _print_score("precision", matches["precision"])
    frame = "in the whole corpus" if matches["whole_corpus"] else "among what the draw could reach"
    _print_score("recall", matches["recall"], frame)
    varied = "cutoff" if matches["by_cutoff"] or matches["threshold"] is None else "threshold"
    setting = f"at the {varied} {matches[varied]}" if matches[varied] else ""
    _print_score("F1", matches["f1"], setting)
    if best := matches[f"best_{varied}"]:
        keep = ", which is the present one" * (best[varied] == matches[varied])
        _print_score("held-out F1", best["f1"], f"at the best {varied}, {best[varied]}{keep}")
    if name != "Posts":
        _print_score("precision of cosine", matches["cosine_precision"], "ignoring stance")


def _print_score(name: str, score: dict[str, float] | None, remark: str = "") -> None:
    if score:
        interval = f"({score['low']:.2f} to {score['high']:.2f})"
        typer.echo(f"  {name:<21}{score['estimate']:5.2f} {interval}  {remark}".rstrip())
