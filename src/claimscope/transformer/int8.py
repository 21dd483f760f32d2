"""A linear layer in 8-bit integers.

Each token is scaled by its own range and the sums are exact, so nothing is clipped and a
text's result does not depend on its batch.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimscope.kernels.instructions import INSTRUCTION_SETS, NATIVE, larger
from claimscope.kernels.tiles import int8_tile
from claimscope.transformer.rowwise import f32, kernel
from claimscope.transformer.tensors import Floats

# Without a native set the kernels below are never called, and so never compiled.
ISA = NATIVE or INSTRUCTION_SETS["avx2"]
_tile = int8_tile(ISA)
_ROWS, _COLUMNS, _LOWEST = ISA.tile_rows, ISA.tile_columns, ISA.lowest_input


class Int8Linear(NamedTuple):
    """Computes ``((x - centre) * gain) @ integers.T * scale + bias``."""

    centre: Floats
    gain: Floats
    panels: NDArray[np.int8]  # [out / tile columns, in / 4, tile columns, 4]
    terms: Floats  # [out / tile columns, (sum of integers, scale, bias), tile columns]

    @classmethod
    def pack(
        cls, centre: Floats, gain: Floats, integers: Floats, scale: Floats, bias: Floats
    ) -> Int8Linear:
        """Lay ``integers`` [out, in] out in the order that the tiles read them."""
        panels = integers.reshape(-1, _COLUMNS, len(centre) // 4, 4).transpose(0, 2, 1, 3)
        terms = np.stack([integers.sum(axis=1), scale, bias]).reshape(3, -1, _COLUMNS)
        return cls(centre, gain, panels.astype(np.int8, "C"), terms.swapaxes(0, 1).astype(f32, "C"))

    @staticmethod
    def fits(outputs: int, inputs: int) -> bool:
        return NATIVE is not None and outputs % _COLUMNS == 0 and inputs % (4 * ISA.quads) == 0

    def __call__(self, x: Floats) -> Floats:
        out: Floats = _multiply(*_round_rows(x, self.centre, self.gain), self.panels, self.terms)
        return out[: len(x)]


@kernel
def _round_rows(x: Floats, centre: Floats, gain: Floats) -> tuple[NDArray[np.uint8], Floats]:
    """Bytes and each row's (step, low), such that a value is ``byte * step + low``."""
    rows, width = (len(x) + _ROWS - 1) // _ROWS * _ROWS, x.shape[1]
    quantized, ranges = np.zeros((rows, width), np.uint8), np.zeros((rows, 2), f32)
    scaled = np.zeros(width, f32)
    for row in range(len(x)):
        below = above = f32(0)
        for c in range(width):
            scaled[c] = (x[row, c] - centre[c]) * gain[c]
            below, above = larger(below, -scaled[c]), larger(above, scaled[c])
        step = max((below + above) / f32(255), f32(1e-20))
        for c in range(width):
            quantized[row, c] = np.int32((scaled[c] + below) / step + f32(0.5)) + _LOWEST
        ranges[row, 0], ranges[row, 1] = step, -below - f32(_LOWEST) * step
    return quantized, ranges


@kernel
def _multiply(
    quantized: NDArray[np.uint8], ranges: Floats, panels: NDArray[np.int8], terms: Floats
) -> Floats:
    out = np.empty((len(quantized), len(panels) * _COLUMNS), f32)
    inputs, bounds = np.int64(quantized.ctypes.data), np.int64(ranges.ctypes.data)
    depth, width = panels.shape[1], out.shape[1]
    for panel in range(len(panels)):
        weights, term = np.int64(panels[panel].ctypes.data), np.int64(terms[panel].ctypes.data)
        target = np.int64(out.ctypes.data) + 4 * panel * _COLUMNS
        for row in range(0, len(quantized), _ROWS):
            source, result = inputs + 4 * depth * row, target + 4 * width * row
            _tile((source, bounds + 8 * row, weights, term, result, width, depth))
    return out
