"""Prove that a delimited file is quoted by the book, at the speed of a memory scan."""

import csv
from pathlib import Path

import numpy as np

from claimscope.corpus.formats.dialect import Dialect
from claimscope.corpus.inputs import BATCH_BYTES

_BLOCK = 2**19  # Small enough to stay in the processor's cache.


def row_boundaries(path: Path, dialect: Dialect) -> list[int] | None:
    """Offsets that cut the rows into batches, or None if anything is irregular.

    Quotes alternate between opening and closing (a doubled quote is one of each). The file is
    regular if every opening one follows a separator, line end or quote, and every closing one
    comes before such a byte.
    """
    may_follow = np.zeros(256, bool)
    may_follow[list(f'{dialect.separator}"\n'.encode())] = True
    with path.open("rb") as stream:
        for _ in range(dialect.header_lines):
            stream.readline()
        cuts, inside, last = [stream.tell()], 0, b""
        while block := stream.read(_BLOCK) + stream.readline(BATCH_BYTES):
            last = block
            # Blocks are whole lines, so the first quote's left neighbour may wrap to the last byte.
            data = np.frombuffer(block if block.endswith(b"\n") else block + b"\n", np.uint8)
            quotes = np.flatnonzero(data == ord('"'))
            opening, after = quotes[inside::2], quotes[1 - inside :: 2] + 1
            after += data[after] == ord("\r")
            if not (may_follow[data[opening - 1]].all() and may_follow[data[after]].all()):
                return None
            if (data[after[data[after - 1] == ord("\r")]] != ord("\n")).any():
                return None
            if dialect.separator == "\t" and dialect.row_a_line and len(quotes):
                tabs_before = np.searchsorted(quotes, np.flatnonzero(data == ord("\t")))
                if ((tabs_before + inside) % 2).any():
                    return None
            inside = (inside + len(quotes)) % 2
            if not inside and block.endswith(b"\n") and stream.tell() - cuts[-1] > BATCH_BYTES:
                cuts.append(stream.tell())
        if inside or not _ends_whole(last, dialect):
            return None
        return sorted({*cuts, stream.tell()}) if last else None


def _ends_whole(block: bytes, dialect: Dialect) -> bool:
    last_line = block.rpartition(b"\n")[2].decode(errors="replace").replace("\r", " ")
    cells = next(csv.reader([last_line], delimiter=dialect.separator))
    return not last_line or len(cells) == len(dialect.header)
