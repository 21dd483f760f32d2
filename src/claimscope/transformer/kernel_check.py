"""Each of the runtime's kernels beside plain NumPy, on shapes that fill and overrun its tiles."""

from itertools import product

import numpy as np

from claimscope.kernels.trust import require_close
from claimscope.transformer import plain
from claimscope.transformer.attention import TABLE_MARGIN, attend_in_tiles
from claimscope.transformer.int8 import ISA, Int8Linear
from claimscope.transformer.rowwise import f32, gelu_kernel, normalise_kernel
from claimscope.transformer.tensors import Floats

_LENGTHS = (1, 2, 5, 15, 16, 17, 33, 70, 131)
_HEADS = 2
_random = np.random.default_rng(0)


def _normal(*shape: int) -> Floats:
    return _random.standard_normal(shape, f32)


def float_kernels() -> None:
    starts = np.cumsum([0, *_LENGTHS], dtype=np.int64)
    distances = 2 * (max(_LENGTHS) + TABLE_MARGIN) + 1
    for size, first_token_only in product((20, 32, 64), (False, True)):
        families = {
            "BERT": np.zeros((0, 0, 0, 0), f32),
            "MPNet": 5 * _normal(1, _HEADS, 1, distances),
            "DeBERTa": _normal(2, _HEADS, size, distances),
        }
        for family, tables in families.items():
            qkv = 2 * _normal(starts[-1], 3 * _HEADS * size)
            given = qkv, starts, _HEADS, f32(size**-0.5), tables, first_token_only
            found, expected = attend_in_tiles(*given), plain.attend(*given)
            require_close(found, expected, f"{family}'s attention", 5e-4)

    for name in ("gelu", "gelu_new"):
        found = np.array([*np.linspace(-12, 12, 1001), -1e4, 1e4], f32)
        expected = found.copy()
        gelu_kernel(found, name)
        plain.gelu(expected, name)
        require_close(found, expected, "GELU", 5e-5)

    for width in (7, 384, 389):
        found = 3 + _normal(5, width)
        expected = found.copy()
        others = _normal(5, width), _normal(width), _normal(width), f32(1e-2)
        normalise_kernel(found, *others)
        plain.add_and_normalise(expected, *others)
        require_close(found, expected, "layer normalisation", 5e-5)


def int8_kernels() -> None:
    largest = 32 if ISA.sums_in_16_bits else 127  # There, four weights share a sum of 128.
    for rows, width in ((1, 8), (7, 72), (29, 384)):
        outputs = 3 * ISA.tile_columns
        integers = _random.integers(-largest, largest + 1, (outputs, width)).astype(f32)
        integers[0], integers[1] = largest, -largest
        # Inputs that lie on their row's 256 steps lose nothing, so any error is the kernel's.
        steps = _random.integers(0, 256, (rows, width))
        steps[0], steps[:, 0], steps[:, 1] = 255, 0, 255
        scaled = (steps - _random.integers(0, 256, (rows, 1))) * _random.uniform(1, 2, (rows, 1))
        centre, gain = _normal(width), np.exp(_normal(width))
        scale, bias = _normal(outputs) * f32(1e-3), _normal(outputs)
        layer = Int8Linear.pack(centre, gain, integers, scale, bias)
        found = layer((scaled / gain + centre).astype(f32))
        require_close(found, scaled @ integers.T * scale + bias, "an 8-bit product", 2e-3)
