"""Texts to a document-term matrix."""

from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.columns import find_column
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError
from claimscope.options import refuse_unknown, take_options
from claimscope.terms.counting import count_terms
from claimscope.terms.matrix import TermMatrix
from claimscope.terms.matrix_files import check_matrix_output, write_matrix
from claimscope.terms.options import MatrixOptions, SimilarityOptions, TrimOptions
from claimscope.text.options import TermOptions
from claimscope.text.term_rules import TermRules


def count(source: Source, output: str | PathLike[str] | None = None, **options: Any) -> TermMatrix:
    """Count the terms of each text; then trim them, add up groups, and weight, as asked.

    The options are the fields of ``TextOptions``, ``TermOptions``, ``TrimOptions``,
    ``MatrixOptions`` and ``SimilarityOptions``. ``output`` is a table, ``.mtx`` or ``.npz``.

    >>> counted = count(["No new coal", "New wind, new jobs"])
    >>> counted.terms, counted.matrix.toarray().tolist()
    (['coal', 'jobs', 'new', 'no', 'wind'], [[1, 0, 1, 1, 0], [0, 1, 2, 0, 1]])
    """
    reading = take_options(options, TextOptions)
    rules = TermRules(take_options(options, TermOptions))
    limits, shape = take_options(options, TrimOptions), take_options(options, MatrixOptions)
    pairs = take_options(options, SimilarityOptions)
    refuse_unknown(options, TextOptions, TermOptions, TrimOptions, MatrixOptions, SimilarityOptions)
    if pairs.similarity is not None:
        check_output(Path(pairs.similarity))
    elif pairs.against is not None:
        raise ClaimscopeError("--against needs --similarity, the file to write the nearest to.")
    if output is not None:
        check_matrix_output(Path(output))
    table = read_texts(source, reading)
    by = [shape.by] if isinstance(shape.by, str) else list(shape.by or ())
    # The reader renames the columns that it is told about.
    roles = {reading.group: "group", reading.date: "date", reading.id: "id"}
    by = [roles.get(name, name) if name not in table.columns else name for name in by]
    for name in by:
        find_column(table.columns, name, required=True, where="the input")

    counted = trimmed_counts(table, rules, limits)
    if by:
        counted = counted.group(*by)
    if shape.weight != "count":
        counted = counted.weight(shape.weight, k1=shape.k1, b=shape.b)
    if pairs.similarity is not None:
        alike = asdict(replace(reading, date=None, group=None))
        others = None if pairs.against is None else counted.transform(pairs.against, **alike)
        write_table(counted.nearest(others, pairs.nearest), Path(pairs.similarity))
    if output is not None:
        write_matrix(counted, Path(output), wide=shape.wide)
    return counted


def trimmed_counts(table: pl.DataFrame, rules: TermRules, limits: TrimOptions) -> TermMatrix:
    counts, terms = count_terms(table["text"], rules)
    if not terms:
        raise ClaimscopeError(
            f"The {table.height:,} texts have no terms to count. Check --text, and what "
            "--stop-words, --drop and --min-length leave out."
        )
    return trimmed(TermMatrix(counts, terms, table.drop("text"), rules), limits)


def trimmed(counted: TermMatrix, limits: TrimOptions) -> TermMatrix:
    kept = counted.trim(**asdict(limits))
    if not kept.terms:
        raise ClaimscopeError(
            f"None of the {len(counted.terms):,} terms is within the limits. Lower --min-docs or "
            "--min-count, or raise --max-share."
        )
    return kept
