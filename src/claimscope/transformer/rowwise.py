"""The steps of a block that treat each token by itself."""

import math

import numpy as np
from numba import njit

from claimscope.kernels.compiling import compiled
from claimscope.kernels.trust import passes
from claimscope.transformer import plain
from claimscope.transformer.tensors import Floats

kernel = compiled(nogil=True, fastmath=True, error_model="numpy")
inlined = njit(fastmath=True, error_model="numpy", forceinline=True)
f32 = np.float32

# GELU is x / (1 + exp(-x * p(x * x))). These are p's coefficients, lowest power first. The
# second set is the tanh form exactly; the first is fitted to the erf form, within 1e-5.
_ROOT = 2 * math.sqrt(2 / math.pi)
_TANH_FORM = (_ROOT, _ROOT * 0.044715, 0.0, 0.0, 0.0)
_GELU = {
    "gelu": (1.5956583, 0.072931494, -0.00024598272, -6.189978e-05, 2.2814064e-06),
    "gelu_new": _TANH_FORM,
    "gelu_pytorch_tanh": _TANH_FORM,
}


@inlined
def exp(x: np.float32) -> np.float32:
    """Within 1e-5 of e**x, in operations that vectorise, as the C library's call does not."""
    power = min(max(x, f32(-80)), f32(80)) * f32(1.442695041)
    whole = np.floor(power)
    r = power - whole
    upper = f32(0.24160436) + r * (f32(0.051744998) + r * f32(0.013670309))
    fraction = f32(1.0000035) + r * (f32(0.69297292) + r * upper)
    return f32(fraction * np.int32((whole + f32(127)) * f32(2**23)).view(f32))


def activate(x: Floats, name: str) -> Floats:
    """Apply the named activation in place."""
    if name == "relu":
        np.maximum(x, 0, out=x)
    elif name == "tanh":
        np.tanh(x, out=x)
    else:
        (gelu_kernel if passes(plain.FLOAT_KERNELS) else plain.gelu)(x, name)
    return x


def gelu_kernel(x: Floats, name: str) -> None:
    _gelu(x.reshape(-1), *map(f32, _GELU[name]))


@kernel
def _gelu(x: Floats, p0: f32, p1: f32, p2: f32, p3: f32, p4: f32) -> None:
    for n in range(len(x)):
        square = x[n] * x[n]
        slope = p0 + square * (p1 + square * (p2 + square * (p3 + square * p4)))
        x[n] /= f32(1) + exp(-x[n] * slope)


def add_and_normalise(x: Floats, residual: Floats, gain: Floats, bias: Floats, eps: f32) -> None:
    """``x = layer_norm(x + residual)``."""
    normalise = normalise_kernel if passes(plain.FLOAT_KERNELS) else plain.add_and_normalise
    normalise(x, residual, gain, bias, eps)


@kernel
def normalise_kernel(x: Floats, residual: Floats, gain: Floats, bias: Floats, eps: f32) -> None:
    width = x.shape[1]
    for token in range(len(x)):
        row, added = x[token], residual[token]
        mean = variance = f32(0)
        for c in range(width):
            row[c] += added[c]
            mean += row[c]
        mean /= f32(width)
        for c in range(width):
            variance += (row[c] - mean) * (row[c] - mean)
        scale = f32(1) / np.sqrt(variance / f32(width) + eps)
        for c in range(width):
            row[c] = (row[c] - mean) * scale * gain[c] + bias[c]
