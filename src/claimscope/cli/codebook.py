"""``claimscope codebook``: edit a study's claims, list their levels, and assign new posts."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, StudyArgument, takes
from claimscope.corpus.options import ReadOptions
lazy from claimscope.study import schema

codebook = typer.Typer(
    help="Edit a study's claims, list their levels, or assign new posts.", no_args_is_help=True
)

ClaimId = Annotated[int, typer.Argument(metavar="ID", help="A claim_id from the codebook.")]
ClaimIds = Annotated[
    list[int], typer.Argument(metavar="ID...", help="claim_ids from the codebook.")
]
Statement = Annotated[str, typer.Argument(help="The claim, as one short sentence.")]


@codebook.command()
def apply(study: StudyArgument) -> None:
    """Apply the edits saved in the codebook to the posts. `trace` does this by itself."""
    with claimscope.edit_codebook(study):
        pass
    typer.echo(f"The study follows {schema.CODEBOOK}.")


@codebook.command()
def reword(study: StudyArgument, claim_id: ClaimId, statement: Statement) -> None:
    """Give a claim another statement."""
    with claimscope.edit_codebook(study) as editor:
        editor.reword(claim_id, statement)
    typer.echo(f"Reworded claim {claim_id}.")


@codebook.command()
def add(
    study: StudyArgument,
    statement: Statement,
    theme: Annotated[str | None, typer.Option(help="The name of its theme.")] = None,
) -> None:
    """Add a claim in your own words."""
    with claimscope.edit_codebook(study) as editor:
        claim_id = editor.add(statement, theme)
    typer.echo(f"The codebook has it as claim {claim_id}.")


@codebook.command()
def label(
    study: StudyArgument,
    claim_id: ClaimId,
    label: Annotated[str, typer.Argument(help="A few words that take a side.")],
) -> None:
    """Give a claim the short name by which figures show it."""
    with claimscope.edit_codebook(study) as editor:
        editor.label(claim_id, label)
    typer.echo(f"Labelled claim {claim_id}.")


@codebook.command()
def wordings(
    study: StudyArgument,
    claim_id: ClaimId,
    wordings: Annotated[
        list[str] | None, typer.Argument(metavar="[WORDING]...", help="Other ways to put it.")
    ] = None,
) -> None:
    """Replace a claim's other wordings. A text that makes any of them makes the claim."""
    with claimscope.edit_codebook(study) as editor:
        editor.wordings(claim_id, *wordings or ())
    typer.echo(f"Claim {claim_id} has {len(set(wordings or ()))} other wording(s).")


@codebook.command()
def nest(
    study: StudyArgument,
    claim_ids: ClaimIds,
    under: Annotated[
        int | None, typer.Option(help="The broader claim. Without it, they stand alone again.")
    ] = None,
) -> None:
    """Put claims under a broader one, which then counts their texts too."""
    with claimscope.edit_codebook(study) as editor:
        editor.nest(*claim_ids, under=under)
    typer.echo(f"Put {_listed(claim_ids)} under {f'claim {under}' if under else 'no claim'}.")


@codebook.command()
def drop(study: StudyArgument, claim_ids: ClaimIds) -> None:
    """Take claims out. Their posts keep any other claims that they make."""
    with claimscope.edit_codebook(study) as editor:
        editor.drop(*claim_ids)
    typer.echo(f"Dropped {_listed(claim_ids)}.")


@codebook.command()
def merge(
    study: StudyArgument,
    claim_ids: ClaimIds,
    statement: Annotated[str | None, typer.Option(help="New words for the merged claim.")] = None,
) -> None:
    """Merge claims into the first one named."""
    with claimscope.edit_codebook(study) as editor:
        editor.merge(*claim_ids, statement=statement)
    typer.echo(f"Merged {_listed(claim_ids[1:])} into claim {claim_ids[0]}.")


@codebook.command()
def split(
    study: StudyArgument,
    claim_id: ClaimId,
    statements: Annotated[
        list[str] | None, typer.Argument(metavar="[STATEMENT]...", help="The parts, in your words.")
    ] = None,
    parts: Annotated[int, typer.Option(help="How many parts, if no statements are given.")] = 2,
) -> None:
    """Replace a claim by several finer ones."""
    with claimscope.edit_codebook(study) as editor:
        claim_ids = editor.split(claim_id, statements or parts)
    typer.echo(f"Split claim {claim_id} into {_listed(claim_ids)}.")


@codebook.command()
def restore(study: StudyArgument, claim_id: ClaimId) -> None:
    """Bring back a claim that was dropped, merged or split."""
    with claimscope.edit_codebook(study) as editor:
        editor.restore(claim_id)
    typer.echo(f"Restored claim {claim_id}.")


@codebook.command()
def levels(
    study: StudyArgument,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="File for each post's group at each level."),
    ] = None,
) -> None:
    """Show the same fit as areas, themes, claims and variants, from coarse to fine."""
    table = claimscope.claim_levels(study, output)
    for level in ("area", "theme", "claim", "variant"):
        typer.echo(f"{table[f'{level}_id'].drop_nulls().n_unique():>7,} {level}s")
    typer.echo(f"Wrote {output}." if output else "Add -o FILE for each post's groups.")


@codebook.command()
@takes(ReadOptions)
def assign(study: StudyArgument, files: Files, output: Output, **options: Any) -> None:
    """Give new posts their claims, by the rule that placed the study's own."""
    table = claimscope.assign(study, files, output, **options)
    typer.echo(
        f"{table['claim_id'].count():,} of {len(table):,} posts make a claim. Wrote {output}."
    )


def _listed(claim_ids: list[int]) -> str:
    return f"claim{'s' * (len(claim_ids) > 1)} {', '.join(map(str, claim_ids))}"
