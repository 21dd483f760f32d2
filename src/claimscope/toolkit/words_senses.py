"""Words in their contexts: a vector for each use, and one word's uses grouped by sense."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from claimscope.codebook.keywords import class_weights, top_terms
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.reader import read_texts
from claimscope.corpus.writers import check_output, write_table
from claimscope.encoders.contexts import find_uses, use_vectors
from claimscope.encoders.loading import bag_of_words
from claimscope.encoders.names import DEFAULT_BERT, DEFAULT_ENCODER, WORD_METHODS, parse_name
from claimscope.encoders.similarity import Indices
from claimscope.errors import ClaimscopeError
from claimscope.nlp.terms.counting import count_terms
from claimscope.nlp.text.options import TermOptions
from claimscope.nlp.text.stop_words import STOP_WORDS
from claimscope.nlp.words.options import check_range, word_list
from claimscope.options import File, with_options
from claimscope.toolkit.embed import write_vector_table
from claimscope.toolkit.options import ContextOptions, SenseOptions
from claimscope.toolkit.words_sense_groups import MOST_SENSES, group_senses
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.word_states import WordStates

_KEYWORDS = 6


@with_options
def contextual_vectors(
    source: Source, output: File | None = None, *, chosen: ContextOptions, reading: TextOptions
) -> pl.DataFrame:
    """``id``, ``word``, ``start``, ``end`` and ``vector`` for every word, or each use of ``words``.

    ``word`` is ``text[start:end]``. Its vector is the mean of its tokens' states in the last
    layer of ``encoder``, scaled to length one.
    """
    texts, uses = _read_uses(source, output, word_list(chosen.words), reading)
    vectors = use_vectors(uses, _states(chosen.encoder))
    table = uses.select(texts["id"].gather(uses["row"]), "word", "start", "end")
    if output is not None:
        write_vector_table(table, vectors, Path(output))
    return table.with_columns(vector=vectors)


@with_options
def word_senses(
    source: Source,
    word: str | Sequence[str],
    output: File | None = None,
    *,
    chosen: SenseOptions,
    reading: TextOptions,
) -> pl.DataFrame:
    """A row for each use of ``word``, or of its forms (``"bank,banks"``), with its ``sense``.

    Senses are numbered from 1, the commonest; ``senses`` fixes how many. ``similarity`` is a use's
    cosine to its sense's centre, and ``keywords`` are the words that mark the sense's contexts.
    ``id``, ``word``, ``start``, ``end``, ``before`` and ``after`` place the use, and the
    input's ``date`` and ``group`` follow if the options name them.
    """
    if not (forms := word_list(word)):
        raise ClaimscopeError("Give the word whose senses you want.")
    if chosen.senses is not None:
        check_range("senses", chosen.senses, 1, MOST_SENSES)
    check_range("seed", chosen.seed, 0)
    texts, uses = _read_uses(source, output, forms, reading)
    # All forms are read as the first, or singular and plural would pass for two senses.
    respelled = pl.element().replace(uses["word"].unique().to_list(), forms[0])
    alike = uses.with_columns(pl.col("context").str.split(" ").list.eval(respelled).list.join(" "))
    vectors = use_vectors(alike, _states(chosen.encoder))
    labels, cosines = group_senses(vectors, chosen.senses, chosen.seed)
    whole = {row: texts["text"][row] for row in uses["row"].unique()}
    spans = uses.select("row", "context_start", "start", "end", "context_end").iter_rows()
    sides = [(whole[row][a:b], whole[row][c:d]) for row, a, b, c, d in spans]
    table = uses.select(
        texts["id"].gather(uses["row"]),
        "word",
        "start",
        "end",
        sense=pl.Series(labels + 1),
        similarity=pl.Series(cosines),
        keywords=_keywords(uses["context"], labels, forms).gather(labels),
    ).hstack(pl.DataFrame(sides, ["before", "after"], orient="row"))
    table = table.with_columns(
        texts[c].gather(uses["row"]) for c in ("date", "group") if c in texts
    )
    if output is not None:
        write_table(table, Path(output))
    return table


def _read_uses(
    source: Source, output: File | None, words: list[str], reading: TextOptions
) -> tuple[pl.DataFrame, pl.DataFrame]:
    if output is not None:
        check_output(output)
    texts = read_texts(source, reading)
    uses = find_uses(texts["text"], words)
    if uses.is_empty():
        wanted = " or ".join(map(repr, words)) or "a word"
        raise ClaimscopeError(f"None of the {texts.height:,} texts has {wanted}.")
    return texts, uses


def _states(encoder: File | None) -> WordStates:
    method, model = parse_name(encoder or DEFAULT_ENCODER)
    if method in WORD_METHODS or bag_of_words(encoder):
        raise ClaimscopeError(f"{encoder} ignores a word's context. Give a model such as bert.")
    return WordStates(Checkpoint(ModelFiles(model or DEFAULT_BERT)))


def _keywords(contexts: pl.Series, labels: Indices, forms: list[str]) -> pl.Series:
    distinct = pl.DataFrame({"label": labels, "context": contexts}).unique(maintain_order=True)
    joined = distinct.group_by("label").agg(pl.col("context").str.join(" ")).sort("label")
    options = TermOptions(
        stop_words=[*STOP_WORDS, "not", *forms],
        min_length=3,
        drop="number,mention,link,email,emoticon",
    )
    counts, terms = count_terms(joined["context"], options)
    if not terms:
        return pl.repeat("", joined.height, eager=True)
    return pl.Series([", ".join(top) for top in top_terms(class_weights(counts), terms, _KEYWORDS)])
