"""Sliding windows of sentences: the passages that are matched to claims."""

from collections.abc import Iterator, Sequence

import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.sentences import Span, sentence_spans

# About 130 tokens of English or 200 of Chinese, so that an encoder sees all of a sentence.
LONGEST_SENTENCE_BYTES = 600

_SCHEMA = {
    "document": pl.UInt32,
    "first_sentence": pl.UInt32,
    "last_sentence": pl.UInt32,
    "start": pl.Int64,
    "end": pl.Int64,
    "passage": pl.String,
}


def windows(texts: Sequence[str], size: int = 2) -> pl.DataFrame:
    """Every run of ``size`` consecutive sentences, with ``passage == text[start:end]``.

    Documents and sentences are numbered from 0, and ``last_sentence`` is included. A document
    with fewer sentences gives one window, and an empty one gives none.
    """
    if size < 1:
        raise ClaimscopeError(f"A window must hold at least 1 sentence, not {size}.")
    rows = []
    for document, text in enumerate(texts):
        spans = [piece for span in sentence_spans(text) for piece in _pieces(text, *span)]
        reach = min(size, len(spans)) - 1
        for first in range(len(spans) - reach if spans else 0):
            start, end = spans[first][0], spans[first + reach][1]
            rows.append((document, first, first + reach, start, end, text[start:end]))
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    """Cut an overlong sentence, such as a transcript with no punctuation, into even parts."""
    size = len(text[start:end].encode())
    longest = (end - start) * LONGEST_SENTENCE_BYTES // size
    while end - start > longest:
        parts_left = -(-(end - start) // longest)
        share = (end - start) // parts_left
        cut = _natural_break(text, start + share * 3 // 4, start + share)
        if piece := text[start:cut].rstrip():
            yield start, start + len(piece)
        start = cut
        while text[start].isspace():
            start += 1
    yield start, end


def _natural_break(text: str, earliest: int, latest: int) -> int:
    for mark in ("; ", ", ", "，", " "):
        found = text.rfind(mark, earliest, latest)
        if found >= 0:
            return found + len(mark)
    return latest
