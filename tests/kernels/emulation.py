"""Other processors' instructions, in code that runs anywhere.

python -m tests.kernels.emulation FEATURE
"""

import dataclasses
import os
import pkgutil
import sys
from functools import cache

from llvmlite import ir

from claimscope.kernels import instructions


def portable_dot(signed_inputs):
    """What each instruction is documented to compute."""

    def dot(builder, total, pairs):
        lanes = total.type.count
        narrow, wide = (ir.VectorType(ir.IntType(bits), 4 * lanes) for bits in (8, 32))
        widen = builder.sext if signed_inputs else builder.zext
        for inputs, weights in pairs:
            left = widen(builder.bitcast(inputs, narrow), wide)
            products = builder.mul(left, builder.sext(builder.bitcast(weights, narrow), wide))
            for byte in range(4):
                picks = total.type(list(range(byte, 4 * lanes, 4)))
                total = builder.add(total, builder.shuffle_vector(products, products, picks))
        return total

    return dot


def emulated(isa):
    return dataclasses.replace(isa, dot=portable_dot(isa.lowest_input < 0))


def pretend(feature):
    """From here on this process has that instruction set. Call it before loading a model."""
    instructions.NATIVE = emulated(instructions.INSTRUCTION_SETS[feature])
    instructions.FEATURES = {"avx512f"} if "512" in feature else set()
    from claimscope.kernels import trust

    def check_here(check):
        """Another process would compile this processor's tiles."""
        pkgutil.resolve_name(check)()
        return True

    trust._passes = cache(check_here)


if __name__ == "__main__":
    pretend(sys.argv[1])
    from claimscope.encoders.loading import load_encoder
    from claimscope.matching.stance import load_judge

    texts = ["The quarry should be kept as a park.", "The quarry should not be kept as a park."]
    rounded = load_encoder()
    os.environ["CLAIMSCOPE_PRECISION"] = "float32"
    print(rounded.precision)
    print((rounded.encode(texts) * load_encoder().encode(texts)).sum(axis=1).mean())
    print(load_judge().judge(texts[:1] * 2, texts).argmax(axis=1).tolist())
