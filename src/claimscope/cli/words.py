"""``claimscope words`` and ``claimscope compare``."""

import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import claimscope
from claimscope.cli.options import Files, Output, Table, takes
from claimscope.cli.terminal import printable
from claimscope.corpus.options import TextOptions
from claimscope.nlp.words.options import GloveOptions, WindowOptions, WordOptions
from claimscope.toolkit.options import (
    BenchmarkOptions,
    CompareOptions,
    ContextOptions,
    NeighbourOptions,
    QueryOptions,
    RatioOptions,
    SenseOptions,
    VectorOptions,
)

words = typer.Typer(
    help="Train GloVe vectors, query any word vectors, or tell a word's senses apart.",
    no_args_is_help=True,
)

VectorsFile = Annotated[
    Path,
    typer.Option(
        "-o", "--output", help=".txt (GloVe), .vec or .bin (word2vec), .zip, .csv or .parquet."
    ),
]
FigureOrTable = Annotated[
    Path | None, typer.Option("-o", "--output", help="The figure (.svg, .png, .pdf) or a table.")
]


@words.command()
@takes(GloveOptions, WindowOptions, WordOptions, TextOptions)
def train(files: Files, output: VectorsFile, **options: Any) -> None:
    """Train GloVe vectors on the texts."""
    typer.echo(f"Wrote {claimscope.train_word_vectors(files, output, **options)} to {output}")


@words.command()
@takes(NeighbourOptions)
def near(
    asked: Annotated[list[str], typer.Argument(metavar="WORD...")],
    output: Table = None,
    **options: Any,
) -> None:
    """List the words nearest to each word, by cosine."""
    found = claimscope.nearest_words(asked, output, **options)
    _show(found if found["query"].n_unique() > 1 else found.drop("query"))


@words.command()
@takes(QueryOptions)
def analogy(a: str, b: str, c: str, output: Table = None, **options: Any) -> None:
    """A is to B as C is to what? For example: man king woman."""
    _show(claimscope.analogy(a, b, c, output, **options))


@words.command()
@takes(BenchmarkOptions)
def evaluate(benchmarks: Files, output: Table = None, **options: Any) -> None:
    """Score the vectors on files of analogies, or of word pairs with ratings."""
    _show(claimscope.evaluate_word_vectors(benchmarks, output, **options))


@words.command()
@takes(VectorOptions)
def offsets(
    pairs: Annotated[list[str], typer.Argument(metavar="A:B...", help="Such as man:woman.")],
    output: FigureOrTable = None,
    **options: Any,
) -> None:
    """Plot pairs of words as arrows, and say how far their offsets agree."""
    _show(claimscope.word_offsets(pairs, output, **options).select("a", "b", "agreement"))


@words.command()
@takes(RatioOptions, WindowOptions, WordOptions, TextOptions)
def ratios(a: str, b: str, files: Files, output: Table = None, **options: Any) -> None:
    """Show which words k tell A from B in the texts, by P(k|A) / P(k|B)."""
    table = claimscope.cooccurrence_ratios(files, a, b, output, **options)
    rows = (
        (word, f"{p_a:.1e}", f"{p_b:.1e}", "-" if ratio is None else f"{ratio:.3g}")
        for word, p_a, p_b, ratio in table.select("word", "p_a", "p_b", "ratio").iter_rows()
    )
    _show_rows(["k", f"P(k|{a})", f"P(k|{b})", "ratio"], rows)


@words.command()
@takes(VectorOptions)
def convert(output: VectorsFile, **options: Any) -> None:
    """Write word vectors in another format."""
    typer.echo(f"Wrote {claimscope.load_word_vectors(options.get('vectors'), output)} to {output}")


@words.command()
@takes(ContextOptions, TextOptions)
def context(files: Files, output: Output, **options: Any) -> None:
    """Write a vector for each word of each text, in its context, with its offsets."""
    table = claimscope.contextual_vectors(files, output, **options)
    typer.echo(f"Wrote {len(table):,} vectors to {output}")


@words.command()
@takes(SenseOptions, TextOptions)
def senses(
    word: Annotated[str, typer.Argument(help="A word, or its forms with commas: bank,banks.")],
    files: Files,
    output: Table = None,
    **options: Any,
) -> None:
    """Group the uses of a word by sense, and show the most typical of each."""
    table = claimscope.word_senses(files, word, output, **options)
    for uses in table.sort("sense", "similarity", descending=[False, True]).partition_by("sense"):
        size = f"{len(uses):,} of {len(table):,} uses"
        typer.secho(
            f"Sense {uses['sense'][0]}, {size}: {printable(uses['keywords'][0])}", bold=True
        )
        typical = uses.select("before", "word", "after").unique(maintain_order=True).head(3)
        for before, use, after in typical.iter_rows():
            left = printable(before + "[[" + use)
            typer.echo(f"  {left[-48:]:>48}{printable(']]' + after)[:48]}")


@takes(CompareOptions, TextOptions)
def compare(files: Files, output: FigureOrTable = None, **options: Any) -> None:
    """Show a few texts' similarity matrices under each kind of encoder, and its anisotropy."""
    result = claimscope.compare(files, output, **options)
    numbers = [str(number) for number in range(1, len(result.texts) + 1)]
    for number, text in zip(numbers, result.texts, strict=True):
        typer.echo(f"{number:>2}  {textwrap.shorten(printable(text), 96, placeholder='…')}")
    for name, matrix in result.matrices.items():
        typer.secho(
            f"\n{printable(name)}: anisotropy {_cell(result.anisotropy[name], 2)}", bold=True
        )
        rows = (
            [n, *(_cell(x, 2) for x in row)]
            for n, row in zip(numbers, matrix.tolist(), strict=True)
        )
        _show_rows(["", *numbers], rows)
    typer.echo(f"\nWrote {output}" if output else "\nAdd -o compare.svg for the figure.")


def _show(table: Any) -> None:
    _show_rows(table.columns, ([_cell(value) for value in row] for row in table.iter_rows()))


def _show_rows(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [[printable(cell) for cell in row] for row in (header, *rows)]
    widths = [min(max(map(len, column)), 40) for column in zip(*lines, strict=True)]
    for line in lines:
        typer.echo("  ".join(map(str.ljust, line, widths, strict=False)).rstrip())


def _cell(value: object, digits: int = 3) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:z.{digits}f}" if isinstance(value, float) else str(value)
