"""The float kernels in plain NumPy: what they must match, and what runs where they do not."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
lazy from scipy.special import erf

from claimscope.transformer.tensors import Floats

FLOAT_KERNELS = "claimscope.transformer.kernel_check:float_kernels"
INT8_KERNELS = "claimscope.transformer.kernel_check:int8_kernels"


def attend(
    qkv: Floats, starts: NDArray[np.int64], heads: int, scale: np.float32, tables: Floats,
    first_token_only: bool,
) -> Floats:  # fmt: skip
    mixed = []
    for start, end in pairwise(starts):
        length = end - start
        queries, keys, values = qkv[start:end].reshape(length, 3, heads, -1).transpose(1, 2, 0, 3)
        scores = queries @ keys.mT
        middle, places = tables.shape[3] // 2, np.arange(length)
        near = tables[..., middle - length + 1 : middle + length]
        offsets = places - places[:, None] + length - 1  # From a row's token to a column's.
        if len(tables) == 1:
            scores += near[0, :, 0][:, offsets.T]
        elif len(tables) == 2:
            scores += (queries @ near[0])[:, places[:, None], offsets]
            scores += (keys @ near[1])[:, places[:, None], offsets].mT
        shares = np.exp((scores - scores.max(axis=2, keepdims=True)) * scale)
        rows = (shares / shares.sum(axis=2, keepdims=True) @ values).swapaxes(0, 1)
        mixed.append(rows.reshape(length, -1)[: 1 if first_token_only else None])
    return np.concatenate(mixed)


def gelu(x: Floats, name: str) -> None:
    if name == "gelu":
        x *= (1 + erf(x * 0.5**0.5)) / 2
    else:
        x *= (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x))) / 2


def add_and_normalise(
    x: Floats, residual: Floats, gain: Floats, bias: Floats, eps: np.float32
) -> None:
    x += residual
    x -= x.mean(axis=1, keepdims=True)
    x *= gain / np.sqrt(x.var(axis=1, keepdims=True) + eps)
    x += bias
