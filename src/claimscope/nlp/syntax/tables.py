"""Annotated documents as tidy tables. Offsets are characters in the whole text, from 0."""

from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.documents import Document
from claimscope.nlp.syntax.sentence import Sentence

_Numbered = list[tuple[str, int, Sentence]]
_PLACE = {"id": pl.String, "sentence": pl.Int32}
_OFFSETS = {"start": pl.Int32, "end": pl.Int32}


def annotation_table(documents: Sequence[Document], rows: str) -> pl.DataFrame:
    if rows not in _TABLES:
        raise ClaimscopeError(f"There is no table of '{rows}'. Choose from {', '.join(_TABLES)}.")
    return _TABLES[rows](
        [(name, n, s) for name, sentences, _ in documents for n, s in enumerate(sentences, 1)]
    )


def _words(numbered: _Numbered) -> pl.DataFrame:
    def column(field: str, kind: type[pl.DataType]) -> pl.Series:
        return pl.Series([item for *_, s in numbered for item in getattr(s, field)], dtype=kind)

    sizes = np.array([len(sentence.words) for *_, sentence in numbered], np.int64)
    owner = np.repeat(np.arange(len(sizes)), sizes)
    spans = chain.from_iterable(span for *_, sentence in numbered for span in sentence.spans)
    starts = np.array([sentence.start for *_, sentence in numbered], np.int32)
    offsets = np.fromiter(spans, np.int32).reshape(-1, 2) + starts[owner, None]
    return pl.DataFrame([row[:2] for row in numbered], _PLACE, orient="row")[owner].with_columns(
        position=(np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner] + 1).astype(np.int32),
        word=column("words", pl.String),
        start=offsets[:, 0],
        end=offsets[:, 1],
        tag=column("tags", pl.String),
        tag_confidence=column("tag_confidence", pl.Float64).round(4),
        universal_tag=column("universal_tags", pl.String),
        head=column("heads", pl.Int32) + 1,
        relation=column("labels", pl.String),
        entity=column("entity_tags", pl.String),
        entity_confidence=column("entity_confidence", pl.Float64).round(4),
    )


def _entities(numbered: _Numbered) -> pl.DataFrame:
    rows = [
        (
            *(name, number, s.quote(first, end), kind),
            *(s.start + s.spans[first][0], s.start + s.spans[end - 1][1]),
            round(min(s.entity_confidence[first:end]), 4),
        )
        for name, number, s in numbered
        for first, end, kind in s.entities
    ]
    schema = {**_PLACE, "entity": pl.String, "type": pl.String, **_OFFSETS}
    return pl.DataFrame(rows, {**schema, "confidence": pl.Float64}, orient="row")


def _sentences(numbered: _Numbered) -> pl.DataFrame:
    rows = [
        (name, number, s.text, s.start, s.start + len(s.text), str(s.tree) if s.tree else None)
        for name, number, s in numbered
    ]
    schema = {**_PLACE, "text": pl.String, **_OFFSETS, "tree": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


_TABLES: dict[str, Callable[[_Numbered], pl.DataFrame]] = {
    "words": _words,
    "entities": _entities,
    "sentences": _sentences,
}
