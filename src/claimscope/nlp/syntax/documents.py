"""The rows of a corpus as sentences that wait to be annotated."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from claimscope.corpus.formats.conllu import COLUMN
from claimscope.corpus.language import detect_languages
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.syntax.conllu import parse_sentence
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.syntax.splitting import split_texts
from claimscope.progress import log

_BATCH_CHARACTERS = 400_000
_LANGUAGE_SAMPLE = 40


class Document(NamedTuple):
    """One input row. A text with no words has no sentences."""

    id: str
    sentences: list[Sentence]
    text: str


def document_batches(table: pl.DataFrame) -> Iterator[list[Document]]:
    """The rows that ``read_texts`` gave, a few at a time. CoNLL-U keeps its own words."""
    _note_other_languages(table["text"])
    given = pl.col(COLUMN) if COLUMN in table.columns else pl.lit(None)
    table = table.select("id", pl.col("text").fill_null(""), given.cast(pl.String).alias(COLUMN))
    sizes = table["text"].str.len_chars().cast(pl.Int64) + 1
    first = 0
    for count in ((sizes.cum_sum() - sizes) // _BATCH_CHARACTERS).rle().struct.field("len"):
        rows = table.slice(first, count).rows()
        first += count
        split = split_texts("" if lines else text for _, text, lines in rows)
        yield [
            _treebank_document(name, lines) if lines else Document(name, sentences, text)
            for (name, text, lines), sentences in zip(rows, split, strict=True)
        ]


def _treebank_document(name: str, lines: str) -> Document:
    try:
        sentence = parse_sentence(lines.split("\n"))
    except IndexError, ValueError:
        raise ClaimscopeError(
            f"The column '{COLUMN}' of row {name} is not CoNLL-U. Mend it, or rename the column."
        ) from None
    return Document(name, [sentence], sentence.text)


def _note_other_languages(texts: pl.Series) -> None:
    """Short texts are joined, as plain English is then known without loading a language model."""
    sample = texts.gather_every(len(texts) // _LANGUAGE_SAMPLE + 1).fill_null("").str.slice(0, 100)
    joined = [" ".join(sample[start : start + 4]) for start in range(0, len(sample), 4)]
    others = [code for code in detect_languages(joined) if code not in (None, "en")]
    if 4 * len(others) > len(joined):
        log.warning(
            "Many of the texts seem to be in another language (%s), and this model knows only "
            "English. To keep the English ones, first `read` them with %s.",
            ", ".join(sorted(set(others))),
            option("language", "en"),
        )
