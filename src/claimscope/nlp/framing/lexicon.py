"""A user's sentiment lexicon, in the layouts that published ones come in."""

import csv
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from claimscope.corpus.columns import find_column, plain_name
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.framing.word_lists import lines_of

_WORD_COLUMNS = ("word", "term", "token")
_SCORE_COLUMNS = ("score", "sentiment", "polarity", "valence", "value", "label", "rating")
_LABELS = {"positive": 1.0, "pos": 1.0, "negative": -1.0, "neg": -1.0, "neutral": 0.0}


def read_lexicon(source: Mapping[str, float] | Source) -> dict[str, float]:
    """+1, -1 or 0 for each word. A word that is given different signs is left out."""
    signs: dict[str, set[float]] = {}
    for word, score in _entries(source):
        if word is not None and (word := str(word).strip()):
            signs.setdefault(word, set()).add(_sign(word, score))
    return {word: found.pop() for word, found in signs.items() if len(found) == 1}


def _entries(source: Mapping[str, float] | Source) -> Iterable[tuple[object, ...]]:
    if isinstance(source, Mapping):
        return source.items()
    where = "The lexicon"
    if isinstance(source, str | os.PathLike):
        source = Path(source).expanduser()
        where = source.name
        if source.is_dir():
            return _two_lists(source)
        if source.suffix.lower() in (".txt", ".tsv", ".csv") and (rows := _headless(source)):
            return rows
    table = read_table(source, [*_WORD_COLUMNS, *_SCORE_COLUMNS], typed=False)
    columns = (_WORD_COLUMNS, _SCORE_COLUMNS)
    words, scores = (find_column(table.columns, *c, required=True, where=where) for c in columns)
    return zip(table[str(words)], table[str(scores)], strict=True)


def _two_lists(folder: Path) -> list[tuple[str, str]]:
    entries = []
    for side in ("pos", "neg"):
        paths = [path for path in folder.iterdir() if path.name.lower().startswith(side)]
        if len(paths) != 1:
            raise ClaimscopeError(
                f"A lexicon's folder needs one file whose name starts with '{side}', "
                f"and {folder} has {len(paths)}."
            )
        entries += [(word, side) for word in lines_of(paths[0])]
    return entries


def _headless(path: Path) -> list[tuple[str, ...]]:
    """The first two fields of each line, as in AFINN and VADER; nothing if there is a header."""
    lines = lines_of(path)
    separator = next((sign for sign in "\t;," if lines and sign in lines[0]), ",")
    # Lists with tabs are not quoted, and some of their emoticons hold quotation marks.
    fields = csv.reader(lines, delimiter=separator, quotechar=None if separator == "\t" else '"')
    rows = [(*row, "")[:2] for row in fields]
    has_header = any(plain_name(cell) in _SCORE_COLUMNS for _, cell in rows[:20])
    return [] if has_header or not rows or _number(rows[0][1]) is None else rows


def _sign(word: str, score: object) -> float:
    number = _number(score)
    if number is None:
        raise ClaimscopeError(
            f"The lexicon gives '{word[:40]}' the score '{str(score or '')[:40]}'. A score is a "
            "number, or positive, negative or neutral."
        )
    return float((number > 0) - (number < 0))


def _number(score: object) -> float | None:
    text = str(score).strip().lower().lstrip("'").replace(",", ".").replace("−", "-")
    try:
        number = _LABELS[text] if text in _LABELS else float(text)
    except ValueError:
        return None
    return None if math.isnan(number) else number
