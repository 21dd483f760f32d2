"""Read GloVe text and word2vec text and binary, told apart by their content, and tables."""

import codecs
import mmap
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from claimscope.corpus import limits
from claimscope.corpus.decoding import as_utf8
from claimscope.corpus.inputs import InputFile, Request
from claimscope.corpus.options import TextOptions
from claimscope.corpus.tables import read_table
from claimscope.errors import ClaimscopeError
from claimscope.progress import task
from claimscope.transformer.tensors import Floats

_TYPED_TABLES = (".parquet", ".arrow", ".feather")
_TABLES = (".csv", ".xlsx", *_TYPED_TABLES)

_BLOCK_BYTES = 4 * 2**20
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,10})[ \t]+(\d{1,6})[ \t\r]*\n")
_NUMBERS_AT_END = re.compile(rb"[ \t][-+]?[\d.]+(?:[eE][-+]?\d+)?[ \t\r]*$")
_FOREIGN = {
    b"\x80": "a Python pickle, which could run code. In gensim, use save_word2vec_format",
    b"\xba\x16\x4f\x2f": "a fastText model. Give its .vec file",
    b"\x93NUMPY": "an array with no words. In Python, make WordVectors(words, array)",
    b"version https://git-lfs": "a Git LFS pointer. Download the file that it points to",
}

Table = tuple[list[str], Floats]


def read_vectors(file: InputFile) -> Table:
    """The words and vectors of an unpacked file."""
    if file.suffix in _TABLES or re.match(rb"(\xef\xbb\xbf)?word\tv1\b", file.head(16)):
        words, vectors = _read_table(file)
    else:
        words, vectors = _read_plain(file)
    if not words:
        raise ClaimscopeError(f"{file.name} holds no word vectors.")
    if not (finite := np.isfinite(vectors.sum(axis=1, dtype=np.float64))).all():
        raise file.damaged(f"the vector of {words[finite.argmin()]!r} is not finite")
    return words, vectors


def _read_plain(file: InputFile) -> Table:
    head = file.head(2**20)
    for magic, what in _FOREIGN.items():
        if head.startswith(magic):
            raise ClaimscopeError(f"{file.name} is {what}.")
    path = file.path
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        path = as_utf8(file, Request(TextOptions(), (), any_table=True))
        with path.open("rb") as stream:
            head = stream.read(len(head))
    header = _HEADER.match(head)
    if header is None or not int(header[2]):
        start = len(codecs.BOM_UTF8) * head.startswith(codecs.BOM_UTF8)
        return _read_text(file, path, start, _usual_width(file, head))
    count, width = int(header[1]), int(header[2])
    first = head[header.end() :].lstrip(b"\r\n").partition(b"\n")[0]
    if len(first.split()) > width and _NUMBERS_AT_END.search(first):
        words, vectors = _read_text(file, path, header.end(), width)
    else:
        words, vectors = _read_binary(file, header.end(), width)
    if len(words) != count:
        raise file.damaged(f"its first line promises {count:,} words, and {len(words):,} follow")
    return words, vectors


def _usual_width(file: InputFile, head: bytes) -> int:
    """A key may hold spaces or be a number, so one line cannot tell."""
    lines = [line for line in head.split(b"\n")[:100] if _NUMBERS_AT_END.search(line)]
    if not lines:
        raise ClaimscopeError(
            f"{file.name} holds no word vectors. Each line should be a word and its numbers, "
            "with spaces between them."
        )
    widths = Counter(len(line.split()) - 1 for line in lines)
    return max(max(widths, key=lambda width: (widths[width], -width)), 1)


def _read_text(file: InputFile, path: Path, start: int, width: int) -> Table:
    words: list[str] = []
    values = bytearray()  # It grows in place, where joining arrays would double the memory.
    fields = pl.col("line").str.replace_all("\t", " ", literal=True).str.split(" ")
    for lines in _line_blocks(file, path, start):
        if "  " in lines["line"][0].lstrip()[-20 * width :].partition(" ")[2]:  # Aligned columns.
            lines = lines.with_columns(pl.col("line").str.replace_all(" +", " "))
        parts = lines.lazy().select("number", fields=fields)
        size = pl.col("fields").list.len().cast(pl.Int64)
        block = parts.select(
            "number",
            word=pl.col("fields").list.head((size - width).clip(0)).list.join(" "),
            short=size <= width,
            values=pl.col("fields").list.tail(width).cast(pl.List(pl.Float32), strict=False),
        ).collect()
        numbers = block["values"].explode(empty_as_null=False)
        # A key may be "web 2.0", but one that ends like a coordinate is a line with too many.
        wrong = block["short"] | block["word"].str.contains(r" -?\d\.\d{4,}(e-?\d+)?$")
        if wrong.any() or numbers.has_nulls():
            wrong |= block["values"].list.drop_nulls().list.len() != width
            place = f"line {block['number'].filter(wrong)[0]:,}"
            raise file.damaged(f"it is not a word and {width:,} numbers, as the others are", place)
        words += block["word"].to_list()
        values += numbers.to_numpy().data
    return words, np.frombuffer(values, np.float32).reshape(-1, width)


def _line_blocks(file: InputFile, path: Path, start: int) -> Iterator[pl.DataFrame]:
    """Lines that are not blank, with their numbers. Only a line feed ends one."""
    with path.open("rb") as stream, task("Reading vectors", path.stat().st_size, "bytes") as done:
        number = stream.read(start).count(b"\n") + 1
        while block := stream.read(_BLOCK_BYTES) + stream.readline(limits.TEXT_BYTES):
            if not block.endswith(b"\n") and stream.peek(1):
                raise file.damaged("a line is far too long for a word vector")
            lines = pl.DataFrame({"line": _decoded_lines(block)}).with_row_index("number", number)
            number += block.count(b"\n")
            lines = lines.with_columns(pl.col("line").str.strip_chars_end(" \t\r"))
            if (lines := lines.filter(pl.col("line") != "")).height:
                yield lines
            done(len(block))


def _decoded_lines(block: bytes) -> list[str]:
    try:
        return block.decode().split("\n")
    except UnicodeDecodeError:
        return [_decoded(line) for line in block.split(b"\n")]


def _decoded(key: bytes) -> str:
    """The word2vec program cuts long words inside a letter, and old files are Windows-1252."""
    try:
        return key.decode()
    except UnicodeDecodeError:
        mended = key.decode(errors="ignore")
        return key.decode("cp1252", errors="replace") if mended.isascii() else mended


def _read_binary(file: InputFile, start: int, width: int) -> Table:
    words: list[str] = []
    values = bytearray()
    with (
        file.path.open("rb") as stream,
        mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        size = len(data)
        while (space := data.find(b" ", start)) >= 0 and (end := space + 1 + 4 * width) <= size:
            words.append(_decoded(data[start:space].lstrip(b"\n")))
            values += data[space + 1 : end]
            start = end
        if data[start : start + 100].strip():
            raise file.damaged(f"word {len(words) + 1:,} does not have {width:,} numbers")
    return words, np.frombuffer(values, "<f4").reshape(-1, width)


def _read_table(file: InputFile) -> Table:
    """A column of words, then a column per dimension or one of lists."""
    path = file.path
    if path != file.origin:
        path = path.rename(path.with_suffix(file.suffix))
    # Guessing a sheet's types would make the word 007 a number.
    table = read_table(path, ("word",), typed=file.suffix in _TYPED_TABLES)
    keys = table["word" if "word" in table.columns else table.columns[0]]
    try:
        rest = table.drop(keys.name).with_columns(pl.col(pl.String).str.replace(",", "."))
        vectors = rest.select(pl.concat_list(pl.all()).cast(pl.List(pl.Float32))).to_series()
        return keys.cast(pl.String).fill_null("").to_list(), vectors.list.to_array(
            len(vectors[0])
        ).to_numpy()
    except pl.exceptions.PolarsError, IndexError, TypeError:
        raise ClaimscopeError(
            f"{file.name} holds no word vectors: a table of them has a column of words, and "
            "numbers in all the others."
        ) from None
