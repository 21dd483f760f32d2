"""Writes the file that the package ships."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from training.stance.network import AGREE_DISAGREE_NEITHER, BASE, REVISION, UPDATE_SCALE, Network


def save_adapter(network: Network, calibration: NDArray[np.float32], path: Path) -> None:
    """`calibration` is [3, 5], over the logits of agree, disagree and neither, cosine and 1."""
    tensors = {
        name: tensor.detach().numpy() * (UPDATE_SCALE if name.endswith("lora_b") else 1)
        for name, tensor in network.learned.items()
    }
    in_base_order = np.argsort(AGREE_DISAGREE_NEITHER)
    tensors["calibration.weight"] = calibration[:, [*in_base_order, 3]]
    tensors["calibration.bias"] = calibration[:, 4]
    metadata = {
        "format_version": "1",
        "base": BASE,
        "base_revision": REVISION,
        "layers": str(network.layers),
        "languages": "en",
    }
    halves = {name: np.ascontiguousarray(array, np.float16) for name, array in tensors.items()}
    save_file(halves, path, metadata)
