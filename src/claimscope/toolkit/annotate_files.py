"""Write annotated documents as they come, so that a large corpus need not be held."""

import gzip
import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from claimscope.corpus.writers import check_output, write_table
from claimscope.files import replacing
from claimscope.nlp.syntax.conllu import conllu_text
from claimscope.nlp.syntax.documents import Document
from claimscope.nlp.syntax.pictures import MOST_SENTENCES, draw
from claimscope.nlp.syntax.tables import annotation_table
from claimscope.progress import log

Batches = Iterable[list[Document]]

PICTURES = (".svg", ".html")
_OWN_FORMATS = (".conllu", ".conllu.gz", ".ptb", *PICTURES)


def output_format(path: Path) -> str:
    """The extension that picks the format; an error if nothing can be written there."""
    return check_output(path, also=_OWN_FORMATS)


def write_annotations(batches: Batches, path: Path, rows: str, drawn: str) -> None:
    """The file is whole or left as it was. A picture reads only the batches that it shows."""
    extension = output_format(path)
    if extension not in _OWN_FORMATS:
        _write_table(batches, path, rows)
        return
    documents = chain.from_iterable(batches)
    if extension in PICTURES:
        chunks: Iterable[str] = [_picture(_first_sentences(documents), extension, drawn)]
    elif extension == ".ptb":
        chunks = (
            f"{sentence.tree or '()'}\n"
            for document in documents
            for sentence in document.sentences
        )
    else:
        chunks = _conllu(documents)
    with replacing(path) as temporary, temporary.open("wb") as file:
        packed = extension.endswith(".gz")
        with gzip.GzipFile("", "wb", 4, file, mtime=0) if packed else nullcontext(file) as stream:
            stream.writelines(map(str.encode, chunks))


def _conllu(documents: Iterable[Document]) -> Iterator[str]:
    numbers = count(1)
    for name, sentences, _ in documents:
        if sentences and not sentences[0].conllu:
            yield "# newdoc id = " + re.sub(r"\s+", "_", str(name)) + "\n"
        for sentence in sentences:
            yield conllu_text(sentence, next(numbers))


def _write_table(batches: Batches, path: Path, rows: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path.parent) as held:
        parts: list[Path] = []
        for batch in batches:
            parts.append(Path(held) / f"{len(parts)}.parquet")
            annotation_table(batch, rows).write_parquet(parts[-1], compression="lz4")
        write_table(pl.scan_parquet(parts, glob=False, hive_partitioning=False), path)


def _first_sentences(documents: Iterable[Document]) -> list[Document]:
    shown, room = [], MOST_SENTENCES
    for name, sentences, text in documents:
        if sentences[:room]:
            shown.append(Document(name, sentences[:room], text))
        room -= len(sentences)
        if room < 0:
            log.warning("Only the first %d sentences are drawn.", MOST_SENTENCES)
            break
    return shown


def _picture(documents: list[Document], extension: str, drawn: str) -> str:
    if extension == ".svg":
        return draw(
            [sentence for document in documents for sentence in document.sentences], drawn
        ).svg
    from claimscope.reporting.pages import render_page

    pictures = [(name, draw(sentences, drawn)) for name, sentences, _ in documents]
    return render_page("annotations.html", title=drawn.capitalize(), pictures=pictures)
