"""Work out how a delimited file is laid out from its first rows."""

import csv
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from claimscope.corpus import limits
from claimscope.corpus.headers import ROWS_SEARCHED, find_header, header_score

# Stands for the separator in a table of one column, whose texts may hold unquoted commas.
NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Dialect:
    separator: str
    line_end: str
    header: list[str]
    header_lines: int  # The header's own, and those of any title above it.
    padded: bool  # Whether a space follows each separator.
    row_a_line: bool  # Whether every line has a full row's separators, whatever its quotes.
    known_names: int
    fitting_rows: float  # The share of the rows that are as wide as the header.


def find_dialect(start: str, header_names: Collection[str]) -> Dialect:
    """The separator that brings out the most of the names we look for, in the most even rows."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))
    unquoted = re.sub(r'"[^"]*"', "", start)
    line_end = "\r" if "\r" in unquoted and "\n" not in unquoted else "\n"
    lines = [line.replace("\r", " ").rstrip(" ") + "\n" for line in start.split(line_end)]
    dialects = [_with(separator, lines, line_end, header_names) for separator in ",\t;|"]
    best = max(dialects, key=lambda d: (d.known_names, len(d.header) > 1, d.fitting_rows))
    return best if len(best.header) > 1 else _with(NO_SEPARATOR, lines, line_end, header_names)


def _with(separator: str, lines: list[str], line_end: str, names: Collection[str]) -> Dialect:
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], []
    with suppress(csv.Error):
        for row in islice(reader, ROWS_SEARCHED):
            rows.append(row)
            ends.append(reader.line_num)
    place = find_header(rows, names)
    header, body = rows[place], [row for row in rows[place + 1 :] if row]
    padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
    if padded:
        header = [cell.strip().strip('"') for cell in header]
    # R's write.table gives its row names no heading.
    is_numbered = all(len(row) == len(header) + 1 and row[0].isdecimal() for row in body[:20])
    if body and is_numbered and lines[ends[place]].startswith('"') and len(header) > 1:
        header = ["", *header]
    fitting = sum(len(row) == len(header) for row in body) / max(len(body), 1)
    score = header_score(header, names)
    counts = {line.count(separator) for line in lines[ends[place] : -1] if line.strip()}
    row_a_line = counts == {len(header) - 1}
    return Dialect(separator, line_end, header, ends[place], padded, row_a_line, score, fitting)
