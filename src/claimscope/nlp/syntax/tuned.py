"""A checkpoint whose every layer was tuned, stored as small steps from its base."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.tensors import Floats

_MOST_STEPS = 31  # Finer steps change no score, and these pack into about five bits.


def as_steps(name: str, change: Floats) -> dict[str, NDArray[Any]]:
    """The change in a matrix, as whole steps of a size that suits each row."""
    sizes = np.maximum(np.abs(change).max(axis=1, keepdims=True), 1e-12) / _MOST_STEPS
    return {f"{name}.steps": np.rint(change / sizes).astype(np.int8), f"{name}.step_size": sizes}


class TunedCheckpoint(Checkpoint):
    """``arrays`` is the content of the adapter at ``path``."""

    def __init__(self, base: ModelFiles, path: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().__init__(base, path)
        self._arrays = arrays

    def tensor(self, name: str) -> Floats:
        values = super().tensor(name)
        if f"{name}.steps" in self._arrays:
            values = values + self._arrays[f"{name}.steps"] * self._arrays[f"{name}.step_size"]
        return values
