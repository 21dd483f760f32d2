"""Texts as a table with a row for each token, which says where in its text the token stands."""

from collections.abc import Callable, Iterable
from itertools import accumulate

import numpy as np
import polars as pl
from numpy.typing import NDArray

from claimscope.nlp.text.batches import text_batches
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.text.tokens import split_tokens
from claimscope.threads import in_parallel

_SPANS = {"row": pl.UInt32, "token": pl.String, "start": pl.UInt32, "end": pl.UInt32}


def token_table(texts: pl.Series, rules: TermRules) -> pl.DataFrame:
    """Columns ``row``, ``token``, ``start``, ``end``, ``kind`` and ``term``, in reading order."""
    batches = text_batches(texts)
    first_rows = list(accumulate(map(len, batches), initial=0))

    def table(batch: int) -> pl.DataFrame:
        part = batches[batch]
        if rules.tokenizer:
            spans = _own_spans(part, rules.tokenizer)
        else:
            spans = _built_in_spans(part, rules.options.split_contractions)
        return _with_terms(spans, part, rules).with_columns(pl.col("row") + first_rows[batch])

    numbers = range(len(batches))
    # A user's function may not be safe to call from several threads.
    return pl.concat(map(table, numbers) if rules.tokenizer else in_parallel(table, numbers))


def ngram_starts(
    rows: NDArray[np.integer], breaks: NDArray[np.bool], size: int
) -> NDArray[np.intp]:
    """The positions that start ``size`` items of one document with no break among them."""
    count = max(len(rows) - size + 1, 0)
    whole = rows[:count] == rows[size - 1 :]
    for step in range(size):
        whole &= ~breaks[step : step + count]
    return np.flatnonzero(whole)


def _built_in_spans(texts: pl.Series, split_contractions: bool) -> pl.DataFrame:
    runs = (
        pl.DataFrame({"run": texts.str.extract_all(r"\S+\s*|\s+")})
        .with_row_index("row")
        .explode("run", empty_as_null=False)
    )
    tokens = split_tokens(runs["run"].str.strip_chars_end(), split_contractions=split_contractions)
    run_starts = _starts(runs["run"], runs["row"]).gather(tokens["run"])
    return tokens.select(
        row=runs["row"].gather(tokens["run"]),
        token="token",
        start=run_starts + _starts(tokens["token"], tokens["run"]),
    ).with_columns(end=pl.col("start") + pl.col("token").str.len_chars())


def _starts(pieces: pl.Series, wholes: pl.Series) -> pl.Series:
    """Where each piece starts within the whole that it and its neighbours make up."""
    lengths = pieces.str.len_chars().to_numpy()
    starts = np.cumsum(lengths, dtype=np.uint32) - lengths
    is_first = np.diff(wholes.to_numpy(), prepend=-1) != 0
    return pl.Series(starts - np.maximum.accumulate(starts * is_first))


def _own_spans(texts: pl.Series, tokenizer: Callable[[str], Iterable[str]]) -> pl.DataFrame:
    """A token that the function has respelled has no offsets."""
    spans: list[tuple[int, str, int | None, int | None]] = []
    for row, text in enumerate(texts):
        end = 0
        for token in map(str, tokenizer(text)):
            start = text.find(token, end)
            if start < 0:
                spans.append((row, token, None, None))
            else:
                end = start + len(token)
                spans.append((row, token, start, end))
    return pl.DataFrame(spans, _SPANS, orient="row")


def _with_terms(spans: pl.DataFrame, texts: pl.Series, rules: TermRules) -> pl.DataFrame:
    distinct = spans["token"].unique()
    described = rules.terms(distinct).with_columns(token=distinct)
    tokens = spans.join(described, on="token", how="left", maintain_order="left")
    tokens = tokens.filter(pl.col("term").is_not_null() | pl.col("ends_ngram"))
    rows, breaks = tokens["row"].to_numpy(), tokens["ends_ngram"].to_numpy()
    tokens = tokens.drop("ends_ngram").with_row_index("place")
    tables = []
    for size in rules.ngram_sizes:
        starts = ngram_starts(rows, breaks, size)
        table = tokens[starts]
        if size > 1:
            terms = [tokens["term"].gather(starts + step) for step in range(size)]
            table = table.with_columns(
                end=tokens["end"].gather(starts + size - 1),
                kind=pl.lit("ngram"),
                term=pl.concat_str(terms, separator=" "),
            )
            table = table.with_columns(token=_slices(texts, table))
        tables.append(table)
    return pl.concat(tables).sort("place", maintain_order=True).drop("place")


def _slices(texts: pl.Series, spans: pl.DataFrame) -> pl.Series:
    # Polars would count characters from the start of the text for every span.
    whole = texts.to_list()
    slices = [
        term if start is None or end is None else whole[row][start:end]
        for row, start, end, term in spans.select("row", "start", "end", "term").iter_rows()
    ]
    return pl.Series(slices, dtype=pl.String)
