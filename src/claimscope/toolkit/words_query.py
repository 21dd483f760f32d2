"""Questions to any word vectors. ``vectors`` is whatever ``load_word_vectors`` takes."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from claimscope.corpus.writers import check_output, write_table
from claimscope.encoders.word_vectors import load_word_vectors
from claimscope.errors import ClaimscopeError
from claimscope.nlp.words.evaluation import Score, score_files
from claimscope.nlp.words.options import word_list
from claimscope.nlp.words.queries import nearest, offset_targets
from claimscope.nlp.words.vectors import WordVectors
from claimscope.options import File, with_options
from claimscope.toolkit.options import (
    BenchmarkOptions,
    NeighbourOptions,
    QueryOptions,
    VectorOptions,
)
from claimscope.transformer.tensors import unit_rows


@with_options
def nearest_words(
    words: str | Sequence[str], output: File | None = None, *, chosen: NeighbourOptions
) -> pl.DataFrame:
    """``query``, ``word`` and ``similarity`` (the cosine) of each word's ``top`` neighbours.

    ``together`` gives those of the words' mean instead, which suits growing a dictionary.
    """
    if not (asked := word_list(words)):
        raise ClaimscopeError("Give a word to find the neighbours of.")
    table = _opened(chosen, output)
    found = unit_rows(table.require(asked))
    groups = [list(range(len(asked)))] if chosen.together else [[n] for n in range(len(asked))]
    answers = []
    for group in groups:
        own = [asked[number] for number in group]
        answer = nearest(table, found[group].mean(axis=0), own, chosen.top, chosen.among)
        answers.append(answer.insert_column(0, pl.lit(", ".join(own)).alias("query")))
    return _written(pl.concat(answers), output)


@with_options
def analogy(
    a: str, b: str, c: str, output: File | None = None, *, chosen: QueryOptions
) -> pl.DataFrame:
    """``a`` is to ``b`` as ``c`` is to which ``word``? ``similarity`` is its cosine to b - a + c.

    The three vectors are first scaled to length one, and their words are no answers.
    """
    table = _opened(chosen, output)
    target = offset_targets(*table.require([a, b, c])[:, None])[0]
    return _written(nearest(table, target, [a, b, c], chosen.top, chosen.among), output)


@with_options
def evaluate_word_vectors(
    benchmarks: File | Iterable[File], output: File | None = None, *, chosen: BenchmarkOptions
) -> pl.DataFrame:
    """``benchmark``, ``section``, ``measure``, ``score``, ``covered`` and ``items``.

    Lines of two words and a rating get Spearman's correlation of the rating with the cosine.
    Lines of four words, under headings such as ``: family``, get the accuracy of ``analogy``
    ``among`` the first words. Only the ``covered`` items, whose words are all known, count.
    """
    paths = [benchmarks] if isinstance(benchmarks, str | PathLike) else list(benchmarks)
    scores = list(score_files(_opened(chosen, output), paths, chosen.among))
    kinds = (pl.String, pl.String, pl.String, pl.Float64, pl.Int64, pl.Int64)
    schema = dict(zip(Score._fields, kinds, strict=True))
    return _written(pl.DataFrame(scores, schema, orient="row"), output)


@with_options
def word_offsets(
    pairs: Iterable[Sequence[str]], output: File | None = None, *, chosen: VectorOptions
) -> pl.DataFrame:
    """How alike the steps from ``a`` to ``b`` are, for pairs such as ``("man", "woman")``.

    ``agreement`` is the cosine of a pair's offset with the mean offset of the other pairs.
    ``a_x`` to ``b_y`` place the words on their first two principal components. ``output`` is the
    plot (.svg, .png or .pdf) or this table.
    """
    from claimscope.charts.figure_files import check_figure_output, save_figure_or_table
    from claimscope.charts.offset_plot import MOST_PAIRS, offset_figure

    listed = [pair.split(":") if isinstance(pair, str) else list(pair) for pair in pairs]
    for pair in listed:
        if len(pair) != 2 or not all(pair):
            raise ClaimscopeError(f"A pair is two words, as in man:woman, not {':'.join(pair)!r}.")
    if not 2 <= len(listed) <= MOST_PAIRS:
        raise ClaimscopeError(f"Give from 2 to {MOST_PAIRS} pairs of words, not {len(listed):,}.")
    if output is not None:
        check_figure_output(Path(output))
    table = load_word_vectors(chosen.vectors)
    points = unit_rows(table.require([word for pair in listed for word in pair]))
    offsets = unit_rows(points[1::2] - points[::2])
    agreement = (offsets * unit_rows(offsets.sum(axis=0) - offsets)).sum(axis=1)
    left, sizes, _ = np.linalg.svd(np.pad(points - points.mean(axis=0), [(0, 0), (0, 1)]), False)
    places = left[:, :2] * sizes[:2]
    places *= np.where((places[1::2] - places[::2]).sum(axis=0) < 0, -1, 1)
    result = pl.DataFrame(listed, ["a", "b"], orient="row").with_columns(agreement=agreement)
    result = result.hstack(
        pl.DataFrame(places.reshape(-1, 4), ["a_x", "a_y", "b_x", "b_y"], orient="row")
    )
    if output is not None:
        shown = float((sizes[:2] ** 2).sum() / max((sizes**2).sum(), 1e-12))
        save_figure_or_table(offset_figure(result, table.name, shown), result, Path(output))
    return result


def _opened(chosen: VectorOptions, output: File | None) -> WordVectors:
    if output is not None:
        check_output(output)
    return load_word_vectors(chosen.vectors)


def _written(table: pl.DataFrame, output: File | None) -> pl.DataFrame:
    if output is not None:
        write_table(table, Path(output))
    return table
