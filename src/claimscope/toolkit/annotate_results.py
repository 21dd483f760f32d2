"""What ``annotate`` found."""

import os
from collections import Counter
from dataclasses import dataclass, field
from html import escape
from itertools import islice
from pathlib import Path

import polars as pl

from claimscope.errors import ClaimscopeError
from claimscope.nlp.syntax.documents import Document
from claimscope.nlp.syntax.pictures import MOST_SENTENCES, Picture, draw
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.syntax.tables import annotation_table
from claimscope.toolkit.annotate_files import output_format, write_annotations

_PREVIEW_SENTENCES = 5


@dataclass(repr=False)
class Annotations:
    """``counts`` has the numbers of texts, sentences, words and entities."""

    _kept: list[Document] | None
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, documents: list[Document]) -> list[Document]:
        """Count these, keep them if any are kept, and return them."""
        sentences = [sentence for document in documents for sentence in document.sentences]
        self.counts.update(
            texts=len(documents),
            texts_without_words=sum(not document.sentences for document in documents),
            sentences=len(sentences),
            words=sum(len(sentence.words) for sentence in sentences),
            entities=sum(tag[0] == "B" for sentence in sentences for tag in sentence.entity_tags),
        )
        if self._kept is not None:
            self._kept += documents
        return documents

    @property
    def documents(self) -> list[Document]:
        """The ``id``, ``sentences`` and ``text`` for each input row, in order."""
        if self._kept is None:
            raise ClaimscopeError("With keep=False the annotations are only in the output file.")
        return self._kept

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for document in self.documents for sentence in document.sentences]

    def table(self, rows: str = "words") -> pl.DataFrame:
        """A row for each of the ``words``, ``entities`` or ``sentences``."""
        return annotation_table(self.documents, rows)

    def draw(self, kind: str = "dependencies", sentences: int = MOST_SENTENCES) -> Picture:
        """The ``dependencies``, ``phrases`` or ``entities`` of the first sentences, as SVG."""
        self._require_phrases(kind == "phrases")
        return draw(islice((s for d in self.documents for s in d.sentences), sentences), kind)

    def save(
        self, path: str | os.PathLike[str], rows: str = "words", draw: str = "dependencies"
    ) -> None:
        """Write any format that ``annotate`` does."""
        self._require_phrases(output_format(Path(path)) == ".ptb" or draw == "phrases")
        write_annotations([self.documents], Path(path), rows, draw)

    def _require_phrases(self, needed: bool) -> None:
        if needed and self.sentences and not any(sentence.tree for sentence in self.sentences):
            raise ClaimscopeError("There are no phrase trees. Call annotate with phrases=True.")

    def __str__(self) -> str:
        counted = (f"{name}: {self.counts[name]:,}" for name in self.counts if self.counts[name])
        return ", ".join(counted).replace("_", " ")

    def __repr__(self) -> str:
        return f"Annotations({self})"

    def _repr_html_(self) -> str:
        kinds = ("entities", "dependencies") if self._kept else ()
        pictures = (self.draw(kind, _PREVIEW_SENTENCES).svg for kind in kinds)
        shown = "".join(f'<div style="overflow-x: auto">{svg}</div>' for svg in pictures)
        return f"<p>{escape(repr(self))}</p>{shown}"
