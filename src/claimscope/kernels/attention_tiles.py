"""Attention's inner loops, on blocks of ``LANES`` queries.

Scores are kept as [keys, LANES], so that a softmax runs down the lanes and never across them.
Rows after ``last_row`` repeat that row, so a tile touches nothing past the end of a text.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from claimscope.kernels.instructions import FEATURES, Value
from claimscope.kernels.tiles import FLOAT, INT, Emitter, tile

LANES = 16
ROWS = 8 if "avx512f" in FEATURES else 4


def _rows(code: Emitter, first: Value, stride: Value, count: int, last_row: Value) -> list[Value]:
    builder, numbers = code.builder, map(last_row.type, range(count))
    held = (builder.select(builder.icmp_signed("<", n, last_row), n, last_row) for n in numbers)
    return [code.at(first, row, stride) for row in held]


def _emit_product(
    code: Emitter, a: Value, row_stride: Value, depth_stride: Value, last_row: Value,
    b: Value, b_stride: Value, out: Value, out_stride: Value, depth: Value,
) -> None:  # fmt: skip
    """``out[:ROWS, :LANES] = a[:ROWS, :depth] @ b[:depth, :LANES]``."""
    builder = code.builder
    totals = [code.total(FLOAT) for _ in range(ROWS)]
    sources = _rows(code, a, row_stride, ROWS, last_row)
    with cgutils.for_range(builder, depth) as loop:
        right = code.load(code.at(b, loop.index, b_stride), FLOAT)
        for source, total in zip(sources, totals, strict=True):
            left = code.broadcast(code.at(source, loop.index, depth_stride), FLOAT)
            builder.store(code.multiply_add(left, right, builder.load(total)), total)
    for target, total in zip(_rows(code, out, out_stride, ROWS, last_row), totals, strict=True):
        code.store(target, builder.load(total))


def _emit_transpose(code: Emitter, a: Value, stride: Value, last_row: Value, out: Value) -> None:
    """``out[:LANES] = a[:LANES, :LANES].T``, by four perfect shuffles."""
    half = LANES // 2
    orders = [
        ir.VectorType(INT, LANES)([first + n // 2 + LANES * (n % 2) for n in range(LANES)])
        for first in (0, half)
    ]
    rows = [code.load(row, FLOAT) for row in _rows(code, a, stride, LANES, last_row)]
    for _ in range(half.bit_length()):
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [code.builder.shuffle_vector(*pair, order) for pair in pairs for order in orders]
    for number, row in enumerate(rows):
        code.store(code.at(out, number, LANES), row)


def _update(code: Emitter, scores: Value, keys: Value, change: Callable[..., Value]) -> None:
    with cgutils.for_range(code.builder, keys) as loop:
        row = code.at(scores, loop.index, LANES)
        code.store(row, change(code.load(row, FLOAT), loop.index))


def _reduce(code: Emitter, scores: Value, keys: Value, join: Callable[..., Value]) -> Value:
    builder = code.builder
    result = cgutils.alloca_once_value(builder, code.load(scores, FLOAT))
    with cgutils.for_range(builder, keys, start=keys.type(1)) as loop:
        row = code.load(code.at(scores, loop.index, LANES), FLOAT)
        builder.store(join(builder.load(result), row), result)
    return builder.load(result)


def _emit_add(code: Emitter, scores: Value, keys: Value, added: Value, stride: Value) -> None:
    def add(row: Value, key: Value) -> Value:
        return code.builder.fadd(row, code.load(code.at(added, key, stride), FLOAT))

    _update(code, scores, keys, add)


def _emit_subtract_highest(code: Emitter, scores: Value, keys: Value) -> None:
    builder = code.builder
    highest = _reduce(
        code, scores, keys, lambda a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b)
    )
    _update(code, scores, keys, lambda row, _: builder.fsub(row, highest))


def _emit_divide_by_sum(code: Emitter, scores: Value, keys: Value) -> None:
    builder = code.builder
    total = _reduce(code, scores, keys, builder.fadd)
    inverse = builder.fdiv(total.type([1.0] * LANES), total)
    _update(code, scores, keys, lambda row, _: builder.fmul(row, inverse))


product: Any = tile(_emit_product, LANES)
transpose: Any = tile(_emit_transpose, LANES)
add: Any = tile(_emit_add, LANES)
subtract_highest: Any = tile(_emit_subtract_highest, LANES)
divide_by_sum: Any = tile(_emit_divide_by_sum, LANES)
