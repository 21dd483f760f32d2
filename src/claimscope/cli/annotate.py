"""``claimscope annotate`` and ``claimscope train-tagger``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, takes
from claimscope.corpus.options import TextOptions
from claimscope.nlp.syntax.options import AnnotateOptions

_VECTORS_HELP = (
    "Word vectors: a GloVe or word2vec file, or a hub repository. "
    "Default: those of the English model, which depend on context."
)


@takes(TextOptions)
@takes(AnnotateOptions)
def annotate(files: Files, output: Output, **options: Any) -> None:
    """Find tags, entities and trees; write .conllu, a table, .ptb, .svg or .html."""
    found = claimscope.annotate(files, output, keep=False, **options)
    typer.echo(f"Wrote {output} ({found})")


def train_tagger(
    files: Files,
    output: Annotated[Path, typer.Option("-o", "--output", help="The .safetensors file to write.")],
    vectors: Annotated[str | None, typer.Option(help=_VECTORS_HELP)] = None,
    test: Annotated[Path | None, typer.Option(help="CoNLL-U to score the tagger on.")] = None,
    epochs: Annotated[int, typer.Option(help="Passes over the treebank.")] = 6,
    seed: Annotated[int, typer.Option(help="Seed for the order of the sentences.")] = 0,
) -> None:
    """Train a tagger of parts of speech and names on CoNLL-U files."""
    tagger = claimscope.train_tagger(
        files, output, vectors=vectors, test=test, epochs=epochs, seed=seed
    )
    typer.echo(f"Wrote {output}")
    for name, score in tagger.scores.items():
        typer.echo(f"{name}: {score:.1f}")
