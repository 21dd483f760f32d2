"""Writes the file that the package ships."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from training.stance.network import BASE, REVISION, UPDATE_SCALE, Network


def save_adapter(
    network: Network, calibration: NDArray[np.float32], cutoffs: tuple[float, float], path: Path
) -> None:
    """`calibration` has a row for each stance, over `calibration.FEATURES` and 1."""
    tensors = {
        name: tensor.detach().numpy() * (UPDATE_SCALE if name.endswith("lora_b") else 1)
        for name, tensor in network.learned.items()
    }
    tensors["calibration.weight"] = calibration[:, :-1]
    tensors["calibration.bias"] = calibration[:, -1]
    tensors["cutoffs"] = np.array(cutoffs)
    metadata = {
        "format_version": "2",
        "base": BASE,
        "base_revision": REVISION,
        "layers": str(network.layers),
        "languages": "en",
    }
    halves = {name: np.ascontiguousarray(array, np.float16) for name, array in tensors.items()}
    save_file(halves, path, metadata)
