"""The vector instructions that this processor has for 8-bit dot products.

Numba compiles for the processor it runs on, or for the one that ``NUMBA_CPU_NAME`` and
``NUMBA_CPU_FEATURES`` describe, and keeps a separate cache for each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, float32
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

Value = Any
# Given a builder, 32-bit totals and (inputs, weights) vectors with four bytes in each lane,
# adds every lane's products to its total.
Dot = Callable[[Any, Value, Sequence[tuple[Value, Value]]], Value]


@dataclass(frozen=True)
class InstructionSet:
    """A dot product, and the tile of results that keeps it busy within the registers."""

    name: str
    dot: Dot
    lanes: int
    tile_rows: int
    tile_vectors: int
    quads: int = 1  # How many groups of four inputs one call of ``dot`` takes.
    lowest_input: int = 0  # Inputs are this and the 255 integers above it.
    sums_in_16_bits: bool = False

    @property
    def tile_columns(self) -> int:
        return self.lanes * self.tile_vectors


def _call(builder: Any, name: str, result: Any, *arguments: Value) -> Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _type_larger(context: Any, a: Any, b: Any) -> Any:
    """``max`` of two float32 values. Unlike the built-in, a running maximum of it vectorises."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Value:
        return _call(builder, "llvm.maxnum.f32", ir.FloatType(), *values)

    return float32(float32, float32), generate


larger: Any = intrinsic(_type_larger)


def _as_bytes(builder: Any, vectors: Sequence[Value]) -> list[Value]:
    return [builder.bitcast(v, ir.VectorType(ir.IntType(8), 4 * v.type.count)) for v in vectors]


def _vnni(builder: Any, total: Value, pairs: Sequence[tuple[Value, Value]]) -> Value:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * total.type.count}"
    return _call(builder, name, total.type, total, *pairs[0])


def _arm(builder: Any, total: Value, pairs: Sequence[tuple[Value, Value]]) -> Value:
    # Numba's target may lack the feature, and cannot change once anything has been compiled. So
    # this function gets a target of its own, by an attribute that llvmlite has no method for.
    set.add(builder.function.attributes, '"target-features"="+neon,+dotprod"')
    name = "llvm.aarch64.neon.sdot.v4i32.v16i8"
    return _call(builder, name, total.type, total, *_as_bytes(builder, pairs[0]))


def _avx2(builder: Any, total: Value, pairs: Sequence[tuple[Value, Value]]) -> Value:
    # Widening takes a multiplier's turn, so products are first added up in 16 bits.
    # `quantize` keeps the weights small enough that those sums cannot overflow.
    shorts = ir.VectorType(ir.IntType(16), 16)
    summed, *others = (
        _call(builder, "llvm.x86.avx2.pmadd.ub.sw", shorts, *_as_bytes(builder, pair))
        for pair in pairs
    )
    for products in others:
        summed = builder.add(summed, products)
    widened = _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, summed, shorts([1] * 16))
    return builder.add(total, widened)


# By the processor feature that each needs, fastest first.
INSTRUCTION_SETS = {
    "avx512vnni": InstructionSet("AVX-512 VNNI", _vnni, 16, tile_rows=6, tile_vectors=4),
    "avxvnni": InstructionSet("AVX-VNNI", _vnni, 8, tile_rows=6, tile_vectors=2),
    "avx2": InstructionSet("AVX2", _avx2, 8, 3, 2, quads=2, sums_in_16_bits=True),
    "dotprod": InstructionSet("Arm dot product", _arm, 4, 4, 4, lowest_input=-128),
}


def host_features() -> str:
    """LLVM reports no dot product on Apple silicon or Linux Arm. NumPy asks the system."""
    extensions = np.show_config("dicts").get("SIMD Extensions", {})
    has_dot = "ASIMDDP" in (*extensions.get("baseline", ()), *extensions.get("found", ()))
    return ",".join(filter(None, [get_host_cpu_features(), "+dotprod" * has_dot]))


_named = config.CPU_FEATURES  # type: ignore[attr-defined]
_features = host_features() if _named is None else _named
FEATURES = frozenset(feature[1:] for feature in _features.split(",") if feature.startswith("+"))
NATIVE = next((found for name, found in INSTRUCTION_SETS.items() if name in FEATURES), None)
