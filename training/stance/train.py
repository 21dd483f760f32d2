"""Train the stance adapter. It needs the torch extra, and about half an hour on one core with BF16.

python -m training.stance.train DATA src/claimscope/matching/weights/stance.safetensors
"""

import sys
from pathlib import Path

import torch

from training.stance.adapter import save_adapter
from training.stance.arguments import argument_pairs
from training.stance.calibration import calibrate, held_out_pairs, with_likeness, with_logits
from training.stance.fitting import fit
from training.stance.mixture import mixed_pairs, near_miss_pairs, strict_pairs
from training.stance.network import Network

# The pairs, the first and last learning rate, and the weight of the side loss.
ROUNDS = (
    (argument_pairs, (8e-4, 4e-4), 0.0),
    (mixed_pairs, (7e-4, 4e-4), 0.0),
    (mixed_pairs, (6e-4, 3e-4), 0.0),
    (near_miss_pairs, (5e-4, 1e-5), 0.4),
    (strict_pairs, (3e-4, 1e-5), 0.4),
)
CUTOFFS = (0.55, 0.5)  # For agree and disagree. The model's card says what they cost and buy.


def train(data: Path, out: Path) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = Network()
    for seed, (draw_pairs, rates, side_weight) in enumerate(ROUNDS):
        fit(network, draw_pairs(data, seed), rates, seed, side_weight)
    held_out = with_logits(with_likeness(held_out_pairs(data)), network)
    save_adapter(network, calibrate(held_out), CUTOFFS, out)


if __name__ == "__main__":
    train(*map(Path, sys.argv[1:]))
