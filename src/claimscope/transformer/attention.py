"""Self-attention over texts laid end to end, so that there is no padding and no mask."""

import numpy as np
from numpy.typing import NDArray

from claimscope.kernels.attention_tiles import (
    LANES,
    ROWS,
    add,
    divide_by_sum,
    product,
    subtract_highest,
    transpose,
)
from claimscope.kernels.trust import passes
from claimscope.transformer import plain
from claimscope.transformer.rowwise import exp, f32, inlined, kernel
from claimscope.transformer.tensors import Floats

# Tables by distance reach this far past the longest text, since tiles read past its end.
TABLE_MARGIN = 2 * LANES


def attend(
    qkv: Floats, starts: NDArray[np.int64], heads: int, scale: f32, tables: Floats,
    first_token_only: bool,
) -> Floats:  # fmt: skip
    """Mix each text's values: [tokens, 3 * width] to [tokens, width].

    Text n is rows ``starts[n]:starts[n + 1]``. ``tables`` is [0, ...] without relative
    positions, MPNet's score by distance as [1, heads, 1, distances], or DeBERTa's position keys
    and queries as [2, heads, head size, distances].
    """
    mix = attend_in_tiles if passes(plain.FLOAT_KERNELS) else plain.attend
    return mix(qkv, starts, heads, scale, tables, first_token_only)


def attend_in_tiles(
    qkv: Floats, starts: NDArray[np.int64], heads: int, scale: f32, tables: Floats,
    first_token_only: bool,
) -> Floats:  # fmt: skip
    parts = qkv.reshape(len(qkv), 3, heads, -1)
    size = parts.shape[-1]
    if size % LANES:
        parts = np.pad(parts, [(0, 0)] * 3 + [(0, -size % LANES)])
    mixed: Floats = _attend(parts, starts, scale, tables, first_token_only)
    return np.ascontiguousarray(mixed[..., :size]).reshape(len(mixed), -1)


@inlined
def _address(array: Floats, index: int = 0) -> int:
    return int(np.int64(array.ctypes.data) + 4 * index)


@inlined
def _block(rows: int) -> Floats:
    """Room for [rows, LANES], flat, with each row on a cache line of its own."""
    room = np.zeros((rows + 1) * LANES, f32)
    return room[-_address(room) % (4 * LANES) // 4 :]


@inlined
def _distance_scores(
    content: int, stride: int, first: int, rows: int, length: int, table: Floats, out: Floats
) -> None:
    """``out[n, LANES + j] = content[n] . table[:, middle + j - (first + n)]``."""
    depth, distances = table.shape
    for top in range(0, rows, ROWS):
        for column in range(1 - ROWS, length, LANES):
            left = content + 4 * top * stride
            right = _address(table, distances // 2 - first - top + column)
            target = _address(out, top * out.shape[1] + LANES + column)
            # Each row lands one place further right, which turns distances into positions.
            skewed = out.shape[1] + 1
            product((left, stride, 1, rows - 1 - top, right, distances, target, skewed, depth))


@inlined
def _softmax(scores: Floats, length: int, scale: f32) -> None:
    subtract_highest((_address(scores), length))
    for n in range((length + 3) // 4 * 4 * LANES):
        scores[n] = exp(max(scores[n] * scale, f32(-40)))
    divide_by_sum((_address(scores), length))


@kernel
def _attend(
    qkv: Floats, starts: NDArray[np.int64], scale: f32, tables: Floats, first_token_only: bool
) -> Floats:
    tokens, _, heads, size = qkv.shape
    texts, width, stride = len(starts) - 1, heads * size, 3 * heads * size
    room = (np.diff(starts).max() // LANES + 1) * LANES
    turned, scores = _block(max(room, size)), _block(room)
    by_query = np.zeros((LANES, room + 3 * LANES), f32)
    by_key = np.zeros((room if len(tables) == 2 else 0, room + 3 * LANES), f32)
    out = np.empty((texts if first_token_only else tokens, heads, size), f32)

    for head, text in np.ndindex(heads, texts):
        start, length = starts[text], starts[text + 1] - starts[text]
        wanted, first_out = (1, text) if first_token_only else (length, start)
        keys = _address(qkv, start * stride + width + head * size)
        values = keys + 4 * width
        if len(tables) == 2:
            _distance_scores(keys, stride, 0, length, wanted, tables[1, head], by_key)
        for first in range(0, wanted, LANES):
            queries, count = keys + 4 * (first * stride - width), min(LANES, wanted - first)
            columns, block = _address(turned), _address(scores)
            for c in range(0, size, LANES):
                transpose((queries + 4 * c, stride, count - 1, columns + 4 * LANES * c))
            for j in range(0, length, ROWS):
                key, target = keys + 4 * j * stride, block + 4 * LANES * j
                product((key, stride, 1, length - 1 - j, columns, LANES, target, LANES, size))

            if len(tables) == 2:
                _distance_scores(queries, stride, first, count, length, tables[0, head], by_query)
                for j in range(0, length, LANES):
                    source = _address(by_query, LANES + j)
                    transpose((source, by_query.shape[1], count - 1, columns + 4 * LANES * j))
                add((block, length, columns, LANES))
                add((block, length, _address(by_key, LANES + first), by_key.shape[1]))
            elif len(tables) == 1:
                add((block, length, _address(tables[0, head], tables.shape[3] // 2 + first), -1))

            _softmax(scores, length, scale)
            for i in range(0, count, ROWS):
                for c in range(0, size, LANES):
                    target = _address(out, (first_out + first + i) * width + head * size + c)
                    shares, value = block + 4 * i, values + 4 * c
                    product((shares, 1, LANES, count - 1 - i, value, stride, target, width, length))
    return out
