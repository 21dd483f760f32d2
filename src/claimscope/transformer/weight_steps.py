"""What tuning changed in a matrix, stored as whole steps of a size that suits each row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]

_FINE_STEPS = 31  # Finer steps change no score, and these compress to about five bits.
_COARSE_STEP = 0.335  # In standard deviations: the best for 16 even levels (Max 1960).


def as_steps(name: str, change: Floats) -> dict[str, NDArray[Any]]:
    """A byte for each weight."""
    sizes = np.maximum(np.abs(change).max(axis=1, keepdims=True), 1e-12) / _FINE_STEPS
    return {f"{name}.steps": np.rint(change / sizes).astype(np.int8), f"{name}.step_size": sizes}


def as_packed_steps(name: str, change: Floats) -> dict[str, NDArray[Any]]:
    """Four bits for each weight."""
    sizes = np.maximum(np.sqrt(np.mean(change**2, axis=1, keepdims=True)), 1e-12) * _COARSE_STEP
    levels = np.clip(np.floor(change / sizes) + 8, 0, 15).astype(np.uint8)
    packed = levels[:, ::2] << 4 | levels[:, 1::2]
    return {f"{name}.packed_steps": packed, f"{name}.step_size": sizes.astype(np.float32)}


def stored_change(name: str, arrays: dict[str, NDArray[Any]]) -> Floats | None:
    """The change to the matrix ``name``, if ``arrays`` holds one in either form."""
    if (packed := arrays.get(f"{name}.packed_steps")) is not None:
        levels = np.stack([packed >> 4, packed & 15], axis=2).reshape(len(packed), -1)
        steps = levels - np.float32(7.5)
    elif f"{name}.steps" in arrays:
        steps = arrays[f"{name}.steps"]
    else:
        return None
    return np.asarray(steps * arrays[f"{name}.step_size"], np.float32)
