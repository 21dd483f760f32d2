"""Word vectors from the user's own texts, and the counts behind them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.words.corpus import index_words
from claimscope.nlp.words.glove import train_glove
from claimscope.nlp.words.options import (
    GloveOptions,
    WindowOptions,
    WordOptions,
    check_range,
    word_list,
)
from claimscope.nlp.words.ratios import ratio_table
from claimscope.nlp.words.vectors import WordVectors
from claimscope.nlp.words.writing import check_vector_output
from claimscope.options import refuse_unknown, take_options
from claimscope.progress import log

_ENOUGH_TOKENS = 1_000_000


def train_word_vectors(
    source: Source, output: str | PathLike[str] | None = None, **options: Any
) -> WordVectors:
    """Train GloVe on the texts. A word's vector is w + w', and the most used words come first.

    With X the windowed co-occurrence counts, AdaGrad minimises the sum, over X > 0, of
    ``min((X / x_max) ** 0.75, 1) * (w . w' + b + b' - log X) ** 2`` (Pennington, Socher and
    Manning 2014). Time grows with the pairs of words that occur, times dimensions and epochs.

    The options are the fields of ``TextOptions``, ``WordOptions``, ``WindowOptions`` and
    ``GloveOptions``. ``output`` is as for ``WordVectors.save``.
    """
    reading, rules = (
        take_options(options, TextOptions),
        TermRules(take_options(options, WordOptions)),
    )
    counting, training = take_options(options, WindowOptions), take_options(options, GloveOptions)
    refuse_unknown(options, TextOptions, WordOptions, WindowOptions, GloveOptions)
    if output is not None:
        check_vector_output(Path(output), source)
    corpus = index_words(read_texts(source, reading)["text"], rules, counting)
    vectors = train_glove(corpus, counting.window, training)
    if output is not None:
        vectors.save(output)
    if len(corpus.places) < _ENOUGH_TOKENS:
        log.warning("Vectors from under a million words are unreliable. Check them before use.")
    return vectors


def cooccurrence_ratios(
    source: Source,
    a: str,
    b: str,
    output: str | PathLike[str] | None = None,
    *,
    probes: str | Sequence[str] | None = None,
    top: int = 10,
    **options: Any,
) -> pl.DataFrame:
    """P(k|a) / P(k|b) for each word k of ``probes``, or for the ``top`` on either side.

    The columns are ``word``, ``count_a``, ``count_b``, ``p_a``, ``p_b`` and ``ratio``, which is
    null where k is never near b. Counts and options are those of ``train_word_vectors``.
    """
    reading, rules = (
        take_options(options, TextOptions),
        TermRules(take_options(options, WordOptions)),
    )
    counting = take_options(options, WindowOptions)
    refuse_unknown(options, TextOptions, WordOptions, WindowOptions)
    check_range("top", top, 1)
    if output is not None:
        check_output(Path(output), source)
    corpus = index_words(read_texts(source, reading)["text"], rules, counting)
    asked = [a, b, *word_list(probes)]
    number_of = {word: number for number, word in enumerate(corpus.words)}
    numbers = []
    for word, term in zip(asked, rules.terms(pl.Series(asked))["term"], strict=True):
        if term not in number_of:
            raise ClaimscopeError(
                f"{word!r} is not among the {len(number_of):,} words that the texts use "
                f"{counting.min_count:,} times or more. Check its spelling, or lower --min-count."
            )
        numbers.append(number_of[term])
    table = ratio_table(corpus, numbers[:2], numbers[2:], counting.window, top)
    if output is not None:
        write_table(table, Path(output))
    return table
