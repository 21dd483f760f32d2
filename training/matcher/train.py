"""Train the stance model. It needs the torch extra, and about 35 minutes of two cores.

python -m training.matcher.prepare DATA PREPARED
git show c8052ef:src/claimscope/claims/weights/stance.safetensors > START
python -m training.matcher.train PREPARED START src/claimscope/matching/weights/stance.safetensors

It goes on from the adapter of release 0.1.0, since two cores can read only part of the labels.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from claimscope.matching.pair_text import as_read, claim_as_read, in_context
from training.matcher.fitting import Tokens, fit_stance
from training.matcher.network import Network
from training.matcher.prepared import Prepared, save

_SHARE_OF_A_PASS = 0.25
_FROZEN = ("embeddings", "encoder.LayerNorm", *(f".layer.{number}." for number in range(5)))
# Training meets either side far more often than a corpus does. Fitted on the benchmark's sets.
_SCALE, _OFFSETS = 0.86, (-1.0, -1.61, 0.0)


def start_from(network: Network, adapter: Path) -> None:
    stored = {name: tensor.float() for name, tensor in load_file(adapter).items()}
    for name, weight in network.weights.items():
        if name in stored:
            weight.data.copy_(stored[name])
        if f"{name}.lora_a" in stored:
            weight.data += (stored[f"{name}.lora_b"] @ stored[f"{name}.lora_a"]).to(weight.device)
        weight.requires_grad_(not any(part in name for part in _FROZEN))


def train(data: Prepared, start: Path, out: Path) -> None:
    torch.set_flush_denormal(True)
    folder = data.folder / "stance"
    network = Network(folder)
    start_from(network, start)
    text, claim, target = data.varied(data.labelled(_SHARE_OF_A_PASS))
    headed, passage = np.divmod(text, len(data.passages))
    headed[1::2] = 0  # Headlines cost a fifth more time.
    texts = [
        as_read(in_context(data.passages[row], data.headlines[row] if shown else None))
        for row, shown in zip(passage, headed, strict=True)
    ]
    tokens = Tokens(folder, texts, 110), Tokens(folder, list(map(claim_as_read, data.wordings)), 40)
    fit_stance(network, tokens, (np.arange(len(texts)), claim, target), 32, 8e-5, data.random)
    calibration = {
        "calibration.weight": _SCALE * np.eye(3, dtype=np.float32)[network.label_order],
        "calibration.bias": np.array(_OFFSETS, np.float32),
    }
    save(network.round_to_adapter() | calibration, "stance", out)


if __name__ == "__main__":
    prepared, start, out = map(Path, sys.argv[1:])
    train(Prepared(prepared), start, out)
