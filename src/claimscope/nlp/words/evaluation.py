"""Benchmarks of word vectors: pairs rated by people, and analogies."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from os import PathLike
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimscope.corpus.decoding import whole_text
from claimscope.corpus.inputs import Request
from claimscope.corpus.options import TextOptions
from claimscope.corpus.sources import input_files
from claimscope.errors import ClaimscopeError
from claimscope.nlp.words.queries import offset_targets
from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.tensors import unit_rows

ALL = "all"
_QUESTIONS_AT_ONCE = 2**24  # Questions times candidates.


class Score(NamedTuple):
    benchmark: str
    section: str
    measure: str
    score: float | None
    covered: int
    """Items whose words all have vectors. Only these are scored."""
    items: int


def score_files(
    vectors: WordVectors, paths: Iterable[str | PathLike[str]], among: int
) -> Iterator[Score]:
    """The scores on each benchmark in the files, folders, globs and archives."""
    for file in input_files(paths):
        lines = _fields(whole_text(file, Request(TextOptions(), (), any_table=True)))
        rated = sum(_rating(fields) is not None for _, fields in lines)
        if 2 * rated >= len(lines) and rated:
            yield _score_pairs(vectors, file.name, lines)
        else:
            yield from _score_analogies(vectors, file.name, lines, among)


Lines = list[tuple[int, list[str]]]


def _fields(text: str) -> Lines:
    """Each line's number and fields, cut at the first of tab, semicolon, comma or space in use."""
    lines = [(n, line.strip()) for n, line in enumerate(text.splitlines(), 1)]
    lines = [(n, line) for n, line in lines if line.strip(",;") and not re.match(r"#\s|sep=", line)]
    sample = [line for _, line in lines[:50] if not line.startswith(":")]
    mark = next((m for m in "\t;," if 2 * sum(m in line for line in sample) > len(sample)), " ")
    cut = ((n, next(csv.reader([line[:10_000]], delimiter=mark))) for n, line in lines)
    return [(n, [field.strip() for field in fields if field.strip()]) for n, fields in cut]


def _rating(fields: list[str]) -> float | None:
    """The first number after the two words. SimLex-999 has a part of speech before it."""
    for field in fields[2:4]:
        if re.fullmatch(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d{1,2})?", field):
            return float(field.replace(",", "."))
    return None


def _score_pairs(vectors: WordVectors, name: str, lines: Lines) -> Score:
    from scipy.stats import rankdata

    first = next(n for n, (_, fields) in enumerate(lines) if len(fields) > 2)  # After any title.
    has_header = _rating(lines[first][1]) is None
    lines = lines[first + has_header :]
    for number, fields in lines:
        if _rating(fields) is None:
            raise ClaimscopeError(f"Line {number:,} of {name} is not two words and a rating.")
    left, right = ([fields[side] for _, fields in lines] for side in (0, 1))
    known = vectors.knows(left) & vectors.knows(right)
    cosines = (unit_rows(vectors.lookup(left)) * unit_rows(vectors.lookup(right))).sum(axis=1)
    ratings = np.array([_rating(fields) for _, fields in lines])
    ranks = [rankdata(values[known]) for values in (cosines, ratings)]
    varied = all(len(np.unique(values)) > 1 for values in ranks)
    score = float(np.corrcoef(*ranks)[0, 1]) if varied else None
    return Score(name, ALL, "spearman", score, int(known.sum()), len(lines))


def _score_analogies(vectors: WordVectors, name: str, lines: Lines, among: int) -> Iterator[Score]:
    section, sections, questions = ALL, [], []
    for number, fields in lines:
        if fields and fields[0].startswith(":"):
            section = " ".join(fields).lstrip(": ")
        elif len(fields) == 4:
            sections.append(section)
            questions.append(fields)
        else:
            raise ClaimscopeError(
                f"Line {number:,} of {name} is neither two words and a rating, nor the four "
                "words of an analogy."
            )
    if not questions:
        raise ClaimscopeError(f"{name} holds no pairs of words and no analogies.")
    covered, right = _answer(vectors, questions, among)
    of_section = np.array(sections)
    for section in dict.fromkeys([ALL, *sections]):
        chosen = (of_section == section) | (section == ALL)
        count = int(covered[chosen].sum())
        score = float(right[chosen].sum() / count) if count else None
        yield Score(name, section, "accuracy", score, count, int(chosen.sum()))


def _answer(
    vectors: WordVectors, questions: list[list[str]], among: int
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Whether each question's words are among the first, and whether its best answer is right.

    As in word2vec's own test, case is ignored and the three given words are no answers.
    """
    first_rows: dict[str, int] = {}
    for row, word in enumerate(vectors.words[:among]):
        first_rows.setdefault(word.lower(), row)
    table = unit_rows(vectors.vectors[list(first_rows.values())])
    place = {word: number for number, word in enumerate(first_rows)}
    asked = np.array([[place.get(word.lower(), -1) for word in words] for words in questions])
    covered, right = asked.min(axis=1) >= 0, np.zeros(len(asked), bool)
    parts = math.ceil(covered.sum() * len(table) / _QUESTIONS_AT_ONCE)
    for part in np.array_split(np.flatnonzero(covered), parts) if parts else ():
        scores = offset_targets(*table[asked[part, :3].T]) @ table.T
        np.put_along_axis(scores, asked[part, :3], -np.inf, axis=1)
        right[part] = scores.argmax(axis=1) == asked[part, 3]
    return covered, right
