"""Word vectors from the user's own texts, and the counts behind them."""

from os import PathLike
from pathlib import Path

import polars as pl

from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.text.term_rules import TermRules
from claimscope.nlp.words.corpus import index_words
from claimscope.nlp.words.glove import train_glove
from claimscope.nlp.words.options import (
    GloveOptions,
    WindowOptions,
    WordOptions,
    word_list,
)
from claimscope.nlp.words.ratios import ratio_table
from claimscope.nlp.words.vectors import WordVectors
from claimscope.nlp.words.writing import check_vector_output
from claimscope.options import with_options
from claimscope.progress import log
from claimscope.toolkit.options import RatioOptions

_ENOUGH_TOKENS = 1_000_000


@with_options
def train_word_vectors(
    source: Source,
    output: str | PathLike[str] | None = None,
    *,
    training: GloveOptions,
    counting: WindowOptions,
    splitting: WordOptions,
    reading: TextOptions,
) -> WordVectors:
    """Train GloVe on the texts. A word's vector is w + w', and the most used words come first.

    With X the windowed co-occurrence counts, AdaGrad minimises the sum, over X > 0, of
    ``min((X / x_max) ** 0.75, 1) * (w . w' + b + b' - log X) ** 2`` (Pennington, Socher and
    Manning 2014). Time grows with the pairs of words that occur, times dimensions and epochs.

    ``output`` is as for ``WordVectors.save``.
    """
    rules = TermRules(splitting)
    if output is not None:
        check_vector_output(Path(output))
    corpus = index_words(read_texts(source, reading)["text"], rules, counting)
    vectors = train_glove(corpus, counting.window, training)
    if output is not None:
        vectors.save(output)
    if len(corpus.places) < _ENOUGH_TOKENS:
        log.warning("Vectors from under a million words are unreliable. Check them before use.")
    return vectors


@with_options
def cooccurrence_ratios(
    source: Source,
    a: str,
    b: str,
    output: str | PathLike[str] | None = None,
    *,
    chosen: RatioOptions,
    counting: WindowOptions,
    splitting: WordOptions,
    reading: TextOptions,
) -> pl.DataFrame:
    """P(k|a) / P(k|b) for each word k of ``probes``, or for the ``top`` on either side.

    The columns are ``word``, ``count_a``, ``count_b``, ``p_a``, ``p_b`` and ``ratio``, which is
    null where k is never near b. The counts are those of ``train_word_vectors``.
    """
    rules = TermRules(splitting)
    if output is not None:
        check_output(output)
    corpus = index_words(read_texts(source, reading)["text"], rules, counting)
    asked = [a, b, *word_list(chosen.probes)]
    number_of = {word: number for number, word in enumerate(corpus.words)}
    numbers = []
    for word, term in zip(asked, rules.terms(pl.Series(asked))["term"], strict=True):
        if term not in number_of:
            raise ClaimscopeError(
                f"{word!r} is not among the {len(number_of):,} words that the texts use "
                f"{counting.min_count:,} times or more. Check its spelling, "
                f"or lower {option('min_count')}."
            )
        numbers.append(number_of[term])
    table = ratio_table(corpus, numbers[:2], numbers[2:], counting.window, chosen.top)
    if output is not None:
        write_table(table, Path(output))
    return table
