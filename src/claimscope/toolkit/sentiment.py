"""Sentiment for any texts, and an audit of the model that gives it."""

import os
from pathlib import Path

import polars as pl

from claimscope.corpus.layout import free_name
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.nlp.framing.audit import Scorer, audit_names
from claimscope.nlp.framing.options import Lists, SentimentOptions
from claimscope.nlp.framing.word_lists import labelled_lists, shipped_lists
from claimscope.options import with_options


@with_options
def sentiment(
    source: Source,
    output: str | os.PathLike[str] | None = None,
    *,
    chosen: SentimentOptions,
    reading: TextOptions,
) -> pl.DataFrame:
    """Every row of the input, with its ``sentiment`` from -1 to 1.

    A text that is empty, or that the model cannot read, gets null.
    """
    if output is not None:
        check_output(output)
    table = read_texts(source, reading)
    scores = pl.Series("sentiment", _scorer(chosen)(table["text"].to_list()), nan_to_null=True)
    # A column of the researcher's own labels is often called sentiment.
    own = {"sentiment": free_name("sentiment", set(table.columns))}
    table = table.rename(own, strict=False).with_columns(scores)
    if output is not None:
        write_table(table, Path(output))
    return table


@with_options
def sentiment_audit(
    names: Lists | None = None,
    output: str | os.PathLike[str] | None = None,
    *,
    chosen: SentimentOptions,
) -> pl.DataFrame:
    """Mean scores of each group's names, alone and in sentences, with the ``gap`` between groups.

    ``names`` is a table of ``group`` and ``name``, or a mapping; by default, five lists of first
    names that no shipped model was trained on.
    """
    if output is not None:
        check_output(output)
    groups = (
        shipped_lists("audit_names") if names is None else labelled_lists(names, "group", "name")
    )
    table = audit_names(_scorer(chosen), groups)
    if output is not None:
        write_table(table, Path(output))
    return table


def _scorer(chosen: SentimentOptions) -> Scorer:
    if chosen.method != "words" and not chosen.learns:
        from claimscope.nlp.framing.text_sentiment import text_sentiment

        return text_sentiment

    from claimscope.encoders.word_vectors import load_word_vectors
    from claimscope.nlp.framing.lexicon import read_lexicon
    from claimscope.nlp.framing.word_sentiment import (
        default_word_model,
        fit_word_model,
        lent_lexicon,
    )

    if not chosen.learns:
        return default_word_model()
    lexicon = None if chosen.lexicon is None else read_lexicon(chosen.lexicon)
    vectors = load_word_vectors(chosen.vectors)
    return fit_word_model(
        vectors, lent_lexicon(vectors) if lexicon is None else lexicon, chosen.neutral
    )
