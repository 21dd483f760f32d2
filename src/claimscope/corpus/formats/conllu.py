"""CoNLL-U: a row for each sentence, with its lines in the column ``conllu``."""

import re
from collections.abc import Iterator
from itertools import groupby, islice

import polars as pl

from claimscope.corpus.decoding import as_utf8
from claimscope.corpus.inputs import Batches, InputFile, Request

COLUMN = "conllu"
_ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]{1,9})?")
_BATCH_SENTENCES = 5_000
_MOST_WORDS = 100_000


def read(file: InputFile, request: Request) -> Batches:
    rows = (
        (_comment(lines, "sent_id") or str(number), _text(lines), "\n".join(lines))
        for number, lines in enumerate(sentence_lines(file, request), 1)
    )
    while some := list(islice(rows, _BATCH_SENTENCES)):
        yield pl.DataFrame(some, dict.fromkeys(("id", "text", COLUMN), pl.String), orient="row")


def sentence_lines(file: InputFile, request: Request) -> Iterator[list[str]]:
    """Each sentence's comments and words. Comments that stand alone go with the next sentence."""
    lines: list[str] = []
    with as_utf8(file, request).open(encoding="utf-8-sig") as text:
        for blank, block in groupby(enumerate(text, 1), lambda line: not line[1].strip()):
            words = 0
            for number, line in () if blank else block:
                lines.append(line.rstrip().lstrip("\ufeff"))
                if not lines[-1].startswith("#"):
                    cells = lines[-1].split("\t")
                    words += cells[0].isdecimal()
                    if fault := _fault(cells, words):
                        raise file.damaged(fault, f"line {number:,}")
            if words:
                yield lines
                lines = []


def _fault(cells: list[str], word: int) -> str | None:
    if len(cells) != 10:
        return f"CoNLL-U has 10 columns between tabs, and this line has {len(cells)}"
    if not _ID.fullmatch(cells[0]) or (cells[0].isdecimal() and int(cells[0]) != word):
        return f"the ID '{cells[0][:20]}' is out of order; a blank line must end each sentence"
    if word > _MOST_WORDS:
        return f"a sentence is over the limit of {_MOST_WORDS:,} words"
    if not cells[1].strip():
        return "the word is missing"
    return None


def _comment(lines: list[str], name: str) -> str | None:
    found = (re.match(rf"#\s*{name}\s*=\s*(.*)", line) for line in lines if line[0] == "#")
    return next((match[1] for match in found if match), None)


def _text(lines: list[str]) -> str:
    words = (line.split("\t")[1] for line in lines if line.partition("\t")[0].isdecimal())
    return _comment(lines, "text") or " ".join(words)
