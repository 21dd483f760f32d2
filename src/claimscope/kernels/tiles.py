"""The inner loops of matrix products, emitted as vector code that stays in registers.

A tile takes raw addresses and checks no bounds; its callers pad their arrays to whole tiles.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from claimscope.kernels.instructions import InstructionSet, Value

INT, _ADDRESS, FLOAT = ir.IntType(32), ir.IntType(64), ir.FloatType()
_FUSED = ("contract",)


class Emitter:
    """Loads and stores at ``address + 4 * index``: every element here is four bytes wide."""

    def __init__(self, builder: Any, lanes: int) -> None:
        self.builder = builder
        self.lanes = lanes

    def at(self, address: Value, index: Value | int, stride: Value | int = 1) -> Value:
        index, stride = (_ADDRESS(x) if isinstance(x, int) else x for x in (index, stride))
        offset = self.builder.mul(self.builder.mul(index, stride), _ADDRESS(4))
        return self.builder.add(address, offset)

    def load(self, address: Value, element: Any) -> Value:
        pointer = self.builder.inttoptr(address, ir.VectorType(element, self.lanes).as_pointer())
        return self.builder.load(pointer, align=1)

    def broadcast(self, address: Value, element: Any) -> Value:
        value = self.builder.load(self.builder.inttoptr(address, element.as_pointer()), align=1)
        blank = ir.VectorType(element, self.lanes)(ir.Undefined)
        first = self.builder.insert_element(blank, value, INT(0))
        return self.builder.shuffle_vector(first, blank, ir.VectorType(INT, self.lanes)(None))

    def store(self, address: Value, vector: Value) -> None:
        self.builder.store(
            vector, self.builder.inttoptr(address, vector.type.as_pointer()), align=1
        )

    def total(self, element: Any) -> Value:
        return cgutils.alloca_once_value(self.builder, ir.VectorType(element, self.lanes)(None))

    def multiply_add(self, a: Value, b: Value, c: Value) -> Value:
        return self.builder.fadd(self.builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)


def tile(emit: Callable[..., None], lanes: int) -> Any:
    """A Numba function of one tuple of integers, whose body ``emit`` writes."""

    def typed(context: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
            emit(Emitter(builder, lanes), *cgutils.unpack_tuple(builder, values[0]))

        return types.void(arguments), generate

    return intrinsic(typed)


def emit_int8(
    isa: InstructionSet, code: Emitter, inputs: Value, ranges: Value, weights: Value,
    terms: Value, out: Value, out_stride: Value, depth: Value,
) -> None:  # fmt: skip
    """``out = (inputs @ weights * step + low * sums) * scale + bias`` for one tile.

    ``inputs`` is [rows, depth, 4] bytes, ``weights`` [depth, columns, 4] bytes, ``ranges``
    [rows, (step, low)] and ``terms`` [(sums, scale, bias), columns].
    """
    builder = code.builder
    rows, columns = range(isa.tile_rows), range(0, isa.tile_columns, isa.lanes)
    totals = {(row, column): code.total(INT) for row in rows for column in columns}
    zero, quads = _ADDRESS(0), _ADDRESS(isa.quads)
    with cgutils.for_range_slice(builder, zero, depth, quads) as (first, _):
        steps = [builder.add(first, _ADDRESS(quad)) for quad in range(isa.quads)]
        panels = [code.at(weights, step, isa.tile_columns) for step in steps]
        right = {c: [code.load(code.at(panel, c), INT) for panel in panels] for c in columns}
        for row in rows:
            start = code.at(inputs, row, depth)
            left = [code.broadcast(code.at(start, step), INT) for step in steps]
            for column in columns:
                total, pairs = totals[row, column], zip(left, right[column], strict=True)
                builder.store(isa.dot(builder, builder.load(total), list(pairs)), total)
    for (row, column), total in totals.items():
        step, low = (code.broadcast(code.at(ranges, 2 * row + n), FLOAT) for n in range(2))
        sums, scale, bias = (
            code.load(code.at(terms, n * isa.tile_columns + column), FLOAT) for n in range(3)
        )
        products = builder.sitofp(builder.load(total), step.type)
        unscaled = code.multiply_add(products, step, builder.fmul(low, sums))
        target = code.at(code.at(out, row, out_stride), column)
        code.store(target, code.multiply_add(unscaled, scale, bias))


def int8_tile(isa: InstructionSet) -> Any:
    return tile(partial(emit_int8, isa), isa.lanes)
