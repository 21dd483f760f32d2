"""Texts to a document-term matrix."""

from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path

import polars as pl

from claimscope.corpus.columns import find_column, plain_name
from claimscope.corpus.corpus import Corpus
from claimscope.corpus.guard import protect
from claimscope.corpus.layout import ADDED
from claimscope.corpus.options import ReadOptions, Source, TextOptions
from claimscope.corpus.reader import read_corpus, read_texts
from claimscope.corpus.vocabulary import ROLES
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.terms.matrix import TermMatrix
from claimscope.nlp.terms.matrix_files import matrix_files, write_matrix
from claimscope.nlp.terms.options import MatrixOptions, SimilarityOptions, TrimOptions
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.term_rules import TermRules
from claimscope.options import with_options
from claimscope.progress import log


@with_options
def count(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    splitting: TermOptions,
    limits: TrimOptions,
    shape: MatrixOptions,
    pairs: SimilarityOptions,
    filters: ReadOptions,
    reading: TextOptions,
) -> TermMatrix:
    """Count the terms of each text; then trim them, add up groups, and weight, as asked.

    ``output`` is a table, ``.mtx`` or ``.npz``.
    Rows that a filter or an earlier ``read`` has set aside are left out.

    >>> counted = count(["No new coal", "New wind, new jobs"])
    >>> counted.terms, counted.matrix.toarray().tolist()
    (['coal', 'jobs', 'new', 'no', 'wind'], [[1, 0, 1, 1, 0], [0, 1, 2, 0, 1]])
    """
    rules = TermRules(splitting)
    written = [] if output is None else matrix_files(Path(output).expanduser())
    if pairs.similarity is not None:
        written.append(Path(pairs.similarity).expanduser())
        check_output(written[-1])
    elif pairs.against is not None:
        raise ClaimscopeError(
            f"{option('against')} needs {option('similarity')}, the file to write the nearest to."
        )
    for path in written:
        protect(path)
    if len({path.resolve() for path in written}) < len(written):
        raise ClaimscopeError(f"{option('similarity')} needs a file of its own.")
    table, roles = _rows_to_count(source, reading, filters)
    by = [shape.by] if isinstance(shape.by, str) else list(shape.by or ())
    by = [find_column(table.columns, name) or roles.get(plain_name(name), name) for name in by]
    for name in by:
        find_column(table.columns, name, required=True, where="The input")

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
        write_matrix(counted, written[0], wide=shape.wide)
    return counted


def _rows_to_count(
    source: Source, reading: TextOptions, filters: ReadOptions
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The rows, and the role by which each renamed column now goes.

    Only a filter needs the whole reader, which takes longer than the counting.
    """
    if filters == ReadOptions(**asdict(reading)):
        table = read_texts(source, reading)
        names = source.account["columns"] if isinstance(source, Corpus) else {}
        names = names | {role: name for role in ROLES if (name := getattr(reading, role))}
    else:
        corpus = read_corpus(source, filters)
        corpus.require_used()
        table, names = corpus.table, corpus.account["columns"]
    if set(ADDED) <= set(table.columns):
        if left_out := table["set_aside"].count():
            log.warning("%s rows are set aside, and not counted.", f"{left_out:,}")
        table = table.filter(pl.col("set_aside").is_null()).drop(ADDED)
    return table, {plain_name(name): role for role, name in names.items()}


def trimmed_counts(table: pl.DataFrame, rules: TermRules, limits: TrimOptions) -> TermMatrix:
    counts, terms = count_terms(table["text"], rules)
    if not terms:
        raise ClaimscopeError(
            f"The {table.height:,} texts have no terms to count. Check {option('text')}, and what "
            f"{option('stop_words')}, {option('drop')} and {option('min_length')} leave out."
        )
    return trimmed(TermMatrix(counts, terms, table.drop("text"), rules), limits)


def trimmed(counted: TermMatrix, limits: TrimOptions) -> TermMatrix:
    kept = counted.trim(**asdict(limits))
    if not kept.terms:
        raise ClaimscopeError(
            f"None of the {len(counted.terms):,} terms is within the limits. Lower "
            f"{option('min_docs')} or {option('min_count')}, or raise {option('max_share')}."
        )
    return kept
