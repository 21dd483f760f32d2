"""Texts to (subject, relation, object) statements."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.columns import find_column
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.relations.options import RelationOptions
from claimscope.nlp.relations.patterns import by_seeds
from claimscope.nlp.relations.table import statement_table
from claimscope.nlp.syntax.documents import document_batches
from claimscope.nlp.syntax.model import load_syntax_model
from claimscope.options import with_options
from claimscope.progress import task


@with_options
def extract_relations(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    chosen: RelationOptions,
    reading: TextOptions,
) -> pl.DataFrame:
    """A row for each simple statement in English texts, with who says it and on what condition.

    >>> found = extract_relations(["Officials once believed that the river was safe."])
    >>> found.select("subject", "relation", "object", "source", "source_verb").row(-1)
    ('the river', 'was', 'safe', 'Officials', 'believed')
    """
    if output is not None:
        check_output(output)
    seeds = None if chosen.seeds is None else _read_seeds(chosen.seeds)
    table = pl.concat(_batches(read_texts(source, reading), chosen))
    if seeds is not None:
        table = by_seeds(table, seeds)
    if output is not None:
        write_table(table, Path(output))
    return table


def _batches(texts: pl.DataFrame, chosen: RelationOptions) -> Iterator[pl.DataFrame]:
    as_pairs = bool(chosen.types) or chosen.seeds is not None
    allowed = [pl.col(column).is_in(types) for column, types in chosen.types.items()]
    yield statement_table([], chosen.min_confidence, as_pairs)
    with task("Reading statements", texts.height, "texts") as advance:
        for documents in document_batches(texts):
            load_syntax_model().annotate(s for document in documents for s in document.sentences)
            parsed = ((document.id, document.sentences) for document in documents)
            yield statement_table(parsed, chosen.min_confidence, as_pairs).filter(True, *allowed)
            advance(len(documents))


def _read_seeds(seeds: Any) -> list[tuple[str, str]]:
    if isinstance(seeds, dict):
        seeds = list(seeds.items())
    if isinstance(seeds, list | tuple):
        if not all(isinstance(pair, list | tuple) and len(pair) == 2 for pair in seeds):
            raise ClaimscopeError("Give seeds as a list of pairs, such as [('Shell', 'London')].")
        rows = seeds
    else:
        table = read_table(seeds, ("subject", "object"), typed=False)
        where = os.fspath(seeds) if isinstance(seeds, str | os.PathLike) else "The table of seeds"
        columns = (
            find_column(table.columns, name, required=True, where=where)
            for name in ("subject", "object")
        )
        rows = table.select(columns).rows()
    pairs = [(str(first), str(second)) for first, second in rows if first and second]
    if not pairs:
        raise ClaimscopeError("There are no seeds. Give at least one subject with its object.")
    return pairs
