"""``claimscope sample``, ``intrusion`` and ``validate``."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import claimscope
from claimscope.cli.options import StudyArgument, takes
from claimscope.cli.terminal import plain
from claimscope.estimates.options import EstimateSettings

Sheet = Annotated[
    Path, typer.Option("-o", "--output", help="The sheet: .csv, or .xlsx with a drop-down.")
]
Items = Annotated[int, typer.Option("-n", "--items", help="How many items to draw.")]
Coders = Annotated[str, typer.Option(help="How many coders, or their names: a sheet for each.")]
Overlap = Annotated[float, typer.Option(help="The share of the items that every coder gets.")]


def sample(
    study: StudyArgument,
    output: Sheet,
    n: Items = 400,
    coders: Coders = "1",
    overlap: Overlap = 0.2,
    floor: Annotated[
        float | None, typer.Option(help="The least cosine drawn: 0.1 below the threshold.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Seed of the study's first draw.")] = None,
    uncoded: Annotated[
        bool, typer.Option("--uncoded", help="Draw nothing; list drawn items that lack a code.")
    ] = False,
) -> None:
    """Write a blind sheet of claims and passages to code."""
    sheets = claimscope.sample(
        study, n, output, coders=coders, overlap=overlap, floor=floor, seed=seed, uncoded=uncoded
    )
    _print_sheets(sheets, "agree, disagree or neither")


def intrusion(
    study: StudyArgument,
    output: Sheet,
    n: Items = 50,
    coders: Coders = "1",
    overlap: Overlap = 0.2,
    seed: Annotated[int, typer.Option(help="Seed of the draw.")] = 0,
) -> None:
    """Write a blind sheet that tests the claims: which post does not belong?"""
    sheets = claimscope.intrusion_test(study, n, output, coders=coders, overlap=overlap, seed=seed)
    _print_sheets(sheets, "the number of the post that does not belong")


def _print_sheets(sheets: list[Path], asked: str) -> None:
    typer.echo(f"Wrote {', '.join(map(str, sheets))}.")
    typer.echo(f"Fill the code column with {asked}, then run `claimscope validate`.")


@takes(EstimateSettings)
def validate(
    study: StudyArgument,
    sheets: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SHEET...", help="Filled or partly filled sheets."),
    ] = None,
    coder: Annotated[
        list[str] | None, typer.Option(help="Who coded: once, or once a sheet. Default: its name.")
    ] = None,
    coder_kind: Annotated[
        Literal["human", "model"] | None, typer.Option(help="Whether people or a model coded.")
    ] = None,
    withdraw: Annotated[str | None, typer.Option(help="Stop counting this coder's codes.")] = None,
    **options: Any,
) -> None:
    """Score the study against coded sheets, and correct its trends."""
    record = claimscope.validate(
        study, sheets or [], coder=coder, coder_kind=coder_kind, withdraw=withdraw, **options
    )
    if not record:
        typer.echo("No codes are left standing.")
        return
    coders = ", ".join(f"{plain(coder['name'])} {coder['codes']:,}" for coder in record["coders"])
    typer.echo(f"Codes ({record['labelled_by']}): {coders}")
    if matches := record["matches"]:
        _print_matches(matches)
    if test := record["intrusion"]:
        typer.echo(f"Intrusion test, {test['coded'] - test['stale']:,} items:")
        _print_score("intruders found", test["accuracy"], f"by chance {test['chance']:.2f}")
        _print_score("Krippendorff's alpha", test["alpha"])
    logged = claimscope.Study(study).manifest["estimates"]["notes"]
    for note in record["notes"]:
        if note not in logged:
            typer.echo(note)
    typer.echo(f"Results: {study / 'validation.json'}")


def _print_matches(matches: dict[str, Any]) -> None:
    typer.echo(f"Matches, from {matches['used']:,} coded passages (95% intervals):")
    _print_score("Krippendorff's alpha", matches["alpha"])
    _print_score("precision", matches["precision"])
    _print_score("recall", matches["recall"], f"above a cosine of {matches['floor']}")
    _print_score("F1", matches["f1"], f"at the threshold {matches['threshold']}")
    if best := matches["best_threshold"]:
        _print_score("held-out F1", best["f1"], f"at the best threshold, {best['threshold']}")
    _print_score("precision of cosine", matches["cosine_precision"], "ignoring stance")


def _print_score(name: str, score: dict[str, float] | None, remark: str = "") -> None:
    if score:
        limits = f"({score['low']:.2f} to {score['high']:.2f})"
        typer.echo(f"  {name:<21}{score['estimate']:5.2f} {limits}  {remark}".rstrip())
