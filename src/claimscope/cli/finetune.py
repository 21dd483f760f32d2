"""The ``finetune`` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import takes
from claimscope.nlp.tuning.options import ExampleOptions, TuneInputs, TuneSettings


@takes(TuneInputs, TuneSettings, ExampleOptions)
def finetune(
    pairs: Annotated[
        list[Path],
        typer.Argument(metavar="PAIRS...", help="Tables of pairs or triplets, or a coded study."),
    ],
    output: Annotated[Path, typer.Option("-o", "--output", help="A new folder for the model.")],
    **options: Any,
) -> None:
    """Fine-tune a sentence encoder on your own examples, for use with --encoder."""
    record = claimscope.finetune(pairs if len(pairs) > 1 else pairs[0], output, **options)
    if masked := record.get("masked_words"):
        before, after = masked["loss_before"], masked["loss_after"]
        typer.echo(f"Masked-word loss: {before:.2f} before, {after:.2f} after")
    for name, score in record["scores"].items():
        line = f"Held-out {name}: {score['before']:.3f} before, {score['after']:.3f} after"
        if score["gain_low"] is not None:
            line += f" (gain {score['gain_low']:+.3f} to {score['gain_high']:+.3f}, 95%)"
        typer.echo(line)
    typer.echo(f"Use the model with --encoder {output}")
