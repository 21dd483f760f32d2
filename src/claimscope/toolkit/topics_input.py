"""What a topic model can be given: texts, or terms that are already counted."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.sparse import csr_array, issparse, sparray, spmatrix

from claimscope.corpus.columns import find_column
from claimscope.corpus.options import ReadOptions, Source
from claimscope.corpus.reader import read_corpus
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.terms.matrix import TermMatrix, with_terms
from claimscope.nlp.terms.matrix_files import READ, named_counts, read_matrix
from claimscope.nlp.terms.options import TrimOptions
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.topics.options import TopicTermOptions
from claimscope.toolkit.count import trimmed, trimmed_counts

# Texts, or counts: the result of `count`, an array, or a matrix file.
type TopicSource = Source | TermMatrix | sparray | spmatrix


class Documents(NamedTuple):
    """``counts`` has a row for each row of ``table``; one that is set aside is empty."""

    table: pl.DataFrame
    counts: csr_array
    terms: list[str]
    rules: TermRules | None
    account: dict[str, Any]
    limits: TrimOptions = TrimOptions()


def all_terms(
    source: TopicSource, reading: ReadOptions, splitting: TermOptions, limits: TrimOptions
) -> Documents:
    """Count and trim the terms to fit on."""
    rules = TermRules(splitting)
    if (given := _counted(source, reading)) is not None:
        if rules.record() != TermRules(TopicTermOptions()).record():
            raise ClaimscopeError("These terms are already counted, so only trimming applies.")
        return _documents(trimmed(given, limits))._replace(limits=limits)
    corpus = read_corpus(cast(Source, source), reading)
    corpus.require_used()
    used = corpus.used.select("id", "text")
    if limits.min_docs is None:
        limits = replace(limits, min_docs=1 if len(used) < 200 else 2 if len(used) < 5_000 else 5)
    counted = trimmed_counts(used, rules, limits)
    counts = _in_every_row(counted.counts, corpus.table)
    return Documents(corpus.table, counts, counted.terms, rules, corpus.account, limits)


def known_terms(
    source: TopicSource, reading: ReadOptions, terms: list[str], rules: TermRules | None
) -> Documents:
    """Count the terms that a fitted model has."""
    if (given := _counted(source, reading)) is not None:
        counts = with_terms(given.counts, given.terms, terms)
        return _documents(replace(given, counts=counts, terms=terms, rules=rules))
    corpus = read_corpus(cast(Source, source), reading)
    counts = _in_every_row(count_terms(corpus.used["text"], rules, terms).matrix, corpus.table)
    return Documents(corpus.table, counts, terms, rules, corpus.account)


def _counted(source: Any, reading: ReadOptions) -> TermMatrix | None:
    if isinstance(source, Sequence) and not isinstance(source, str) and len(source) == 1:
        source = source[0]
    if issparse(source) or (isinstance(source, np.ndarray) and source.dtype.kind in "iuf"):
        source = named_counts(source)
    elif isinstance(source, str | PathLike) and str(source).lower().endswith(READ):
        source = read_matrix(Path(source).expanduser())
    if not isinstance(source, TermMatrix):
        return None
    if replace(reading, group=None) != ReadOptions():
        raise ClaimscopeError(
            f"Of the options for reading, only {option('group')} applies to counted terms."
        )
    if not source.counts.nnz:
        raise ClaimscopeError("The matrix has no counts.")
    if reading.group is None:
        return source
    column = find_column(source.documents.columns, reading.group, required=True, where="The matrix")
    return replace(source, documents=source.documents.with_columns(group=pl.col(str(column))))


def _documents(counted: TermMatrix) -> Documents:
    texts = cs.by_name("id", "text", "group", require_all=False).cast(pl.String)
    table = counted.documents.select(texts, cs.by_name("date", require_all=False) & cs.datetime())
    account = {"files": [], "rows_read": len(table), "rows_used": len(table), "set_aside": {}}
    return Documents(table, counted.counts, counted.terms, counted.rules, account)


def _in_every_row(counts: csr_array, table: pl.DataFrame) -> csr_array:
    """Put empty rows back for the texts that were set aside."""
    used_so_far = np.concatenate([[0], np.cumsum(table["set_aside"].is_null().to_numpy())])
    arrays = (counts.data, counts.indices, counts.indptr[used_so_far])
    return csr_array(arrays, (table.height, counts.shape[1]))
