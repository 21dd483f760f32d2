"""Rounding a linear layer's weights to 8 bits, guided by a sample of its inputs."""

import numpy as np

from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.int8 import ISA, Int8Linear
from claimscope.transformer.tensors import Floats

# Weights of one sign that share a 16-bit sum may add up to this: 255 * 128 < 2**15.
_SHARED_LIMIT = 128
_DAMPING = 0.2  # The sample is small, so its correlations are only partly trusted.
_BLOCK = 64


def quantize(layer: Affine, inputs: Floats) -> Int8Linear:
    """The layer in 8 bits. ``inputs`` is [tokens, in].

    Channels are rescaled so that inputs and weights share the burden of outliers (SmoothQuant,
    Xiao et al. 2023), and the mean input goes through the exact weights into the bias.
    """
    centre = inputs.mean(axis=0)
    centred = inputs - centre
    input_size = _floored(np.abs(centred).max(axis=0))
    gain = np.sqrt(_floored(np.linalg.norm(layer.weight, axis=0)) / input_size)
    weight = np.divide(layer.weight, gain, dtype=np.float32)
    scale = _row_scales(weight)
    weight /= scale[:, None]
    integers = _round_with_feedback(weight, centred * gain)
    return Int8Linear.pack(centre, gain, integers, scale, layer(centre))


def _floored(sizes: Floats) -> Floats:
    """A channel that is quiet in the sample may not be in other text."""
    floored: Floats = np.maximum(sizes, np.float32(0.1 * np.median(sizes) + 1e-9))
    return floored


def _row_scales(weight: Floats) -> Floats:
    scale: Floats = np.maximum(np.abs(weight).max(axis=1) / 127, np.float32(1e-12))
    if ISA.sums_in_16_bits:
        # The first two weights of each quad share one sum, and the last two another.
        grouped = weight.reshape(len(weight), -1, ISA.quads, 2, 2)
        for sign in (1, -1):
            largest = np.maximum(sign * grouped, 0).sum(axis=(2, 4)).max(axis=(1, 2))
            scale = np.maximum(scale, largest / (_SHARED_LIMIT - ISA.quads))
    return scale


def _round_with_feedback(weight: Floats, inputs: Floats) -> Floats:
    """Round channel by channel, letting correlated later channels make up for each error.

    This is GPTQ (Frantar et al. 2023) in the form of Chee et al. 2023.
    """
    covariance = (inputs.T @ inputs).astype(np.float64)
    variance = np.diag(covariance)
    covariance += np.diag(_DAMPING * (variance + np.median(variance)) + 1e-9)
    factor = np.linalg.cholesky(covariance[::-1, ::-1])[::-1, ::-1]
    feedback = (factor / np.diag(factor)).T.astype(np.float32, "C")
    exact = np.ascontiguousarray(weight.T)
    rounded, errors = np.empty_like(exact), np.empty_like(exact)
    for first in range(0, len(exact), _BLOCK):
        block = slice(first, first + _BLOCK)
        for channel, target in enumerate(
            exact[block] + feedback[block, :first] @ errors[:first], first
        ):
            target += feedback[channel, first:channel] @ errors[first:channel]
            rounded[channel] = np.rint(target).clip(*_allowed_range(rounded, channel))
            errors[channel] = exact[channel] - rounded[channel]
    return rounded.T


def _allowed_range(rounded: Floats, channel: int) -> tuple[Floats | int, Floats | int]:
    """The range left for a channel's weights by those already rounded."""
    if not ISA.sums_in_16_bits:
        return -127, 127
    earlier = range(channel - channel % (4 * ISA.quads), channel)
    sharing = rounded[[other for other in earlier if other & 2 == channel & 2]]
    low = np.maximum(-_SHARED_LIMIT - np.minimum(sharing, 0).sum(axis=0), -127)
    return low, np.minimum(_SHARED_LIMIT - np.maximum(sharing, 0).sum(axis=0), 127)
