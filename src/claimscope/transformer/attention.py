"""Self-attention over texts laid end to end, so that there is no padding and no mask."""

import numpy as np
from numpy.typing import NDArray

from claimscope.transformer.instructions import larger
from claimscope.transformer.rowwise import exp, f32, inlined, kernel
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tiles import FLOAT_TILE_COLUMNS as COLUMNS
from claimscope.transformer.tiles import FLOAT_TILE_ROWS as ROWS
from claimscope.transformer.tiles import float_tile

# Tables by distance reach this far past the longest text, since tiles read past its end.
TABLE_MARGIN = 2 * COLUMNS


@inlined
def _whole_tiles(size: int) -> int:
    return (size + COLUMNS - 1) // COLUMNS * COLUMNS


@inlined
def _multiply_rows(
    a: Floats, row: int, b: Floats, column: int, out: Floats, depth: int, columns: int
) -> None:
    """``out[:ROWS, :columns] = a[row:row + ROWS, :depth] @ b[:depth, column:column + columns]``."""
    left = np.int64(a.ctypes.data) + 4 * row * a.shape[1]
    right, target = np.int64(b.ctypes.data) + 4 * column, np.int64(out.ctypes.data)
    for byte in range(0, 4 * columns, 4 * COLUMNS):
        float_tile((left, a.shape[1], right + byte, b.shape[1], target + byte, out.shape[1], depth))


@inlined
def _distance_scores(
    content: Floats, table: Floats, length: int, band: Floats, out: Floats
) -> None:
    """``out[i, j] = content[i] . table[:, middle + j - i]``."""
    middle = table.shape[1] // 2
    for top in range(0, length, ROWS):
        _multiply_rows(
            content, top, table, middle - top - ROWS + 1, band, len(table), length + ROWS
        )
        for row in range(ROWS):
            source, target = band[row, ROWS - 1 - row :], out[top + row]
            for j in range(length):
                target[j] = source[j]


@inlined
def _exponentiate(scores: Floats, length: int, scale: f32) -> f32:
    """Replace a row of scores by its softmax's numerators, and return the denominator."""
    padded = _whole_tiles(length)
    for j in range(length, padded):
        scores[j] = f32(-1e30)
    highest = f32(-1e30)
    for j in range(padded):
        highest = larger(highest, scores[j])
    total = f32(0)
    for j in range(padded):
        scores[j] = exp(max((scores[j] - highest) * scale, f32(-40)))
        total += scores[j]
    return total


@kernel
def attend(
    qkv: Floats, starts: NDArray[np.int64], heads: int, scale: f32, tables: Floats,
    first_token_only: bool,
) -> Floats:  # fmt: skip
    """Mix each text's values: [tokens, 3 * width] to [tokens, width].

    Text n is rows ``starts[n]:starts[n + 1]``. ``tables`` is [0, ...] without relative
    positions, MPNet's score by distance as [1, heads, 1, distances], or DeBERTa's position keys
    and queries as [2, heads, head size, distances].
    """
    width = qkv.shape[1] // 3
    size = width // heads
    longest = 0
    for text in range(len(starts) - 1):
        longest = max(longest, starts[text + 1] - starts[text])
    room = _whole_tiles(longest)
    queries, keys = np.zeros((room, size), f32), np.zeros((room, size), f32)
    key_columns, values = np.zeros((size, room), f32), np.zeros((room, _whole_tiles(size)), f32)
    scores, mixed = np.zeros((ROWS, room), f32), np.zeros((ROWS, _whole_tiles(size)), f32)
    square = room if len(tables) == 2 else 0
    by_query, by_key = np.zeros((square, square), f32), np.zeros((square, square), f32)
    band, totals = np.zeros((ROWS, room + COLUMNS), f32), np.zeros(ROWS, f32)
    out = np.zeros((len(starts) - 1 if first_token_only else len(qkv), width), f32)

    for text in range(len(starts) - 1):
        start, length = starts[text], starts[text + 1] - starts[text]
        wanted, first_out = (1, text) if first_token_only else (length, start)
        for head in range(heads):
            for i in range(length):
                query = qkv[start + i, head * size :]
                key, value = query[width:], query[2 * width :]
                for c in range(size):
                    queries[i, c] = query[c]
                for c in range(size):
                    values[i, c] = value[c]
                for c in range(size):
                    key_columns[c, i] = key[c]
                if len(tables) == 2:
                    for c in range(size):
                        keys[i, c] = key[c]
            if len(tables) == 2:
                _distance_scores(queries, tables[0, head], length, band, by_query)
                _distance_scores(keys, tables[1, head], length, band, by_key)
            for top in range(0, wanted, ROWS):
                _multiply_rows(queries, top, key_columns, 0, scores, size, length)
                rows = min(ROWS, wanted - top)
                for row in range(rows):
                    if len(tables) == 2:
                        for j in range(length):
                            scores[row, j] += by_query[top + row, j] + by_key[j, top + row]
                    elif len(tables) == 1:
                        bias = tables[0, head, 0, tables.shape[3] // 2 - top - row :]
                        for j in range(length):
                            scores[row, j] += bias[j] / scale
                    totals[row] = _exponentiate(scores[row], length, scale)
                _multiply_rows(scores, 0, values, 0, mixed, length, size)
                for row in range(rows):
                    target = out[first_out + top + row, head * size :]
                    for c in range(size):
                        target[c] = mixed[row, c] / totals[row]
    return out
