"""The training loop."""

import random
import time

import numpy as np
import polars as pl
import torch
from torch import Tensor
from torch.nn import functional

from training.stance.network import Network

BATCH = 12
BATCHES_PER_STEP = 3  # A batch has one length, so a step needs several to see every source.
WARM_UP_STEPS = 30


def batches(lengths: list[int], rng: random.Random) -> list[list[int]]:
    """Rows of nearly equal length, in random order."""
    order = sorted(range(len(lengths)), key=lambda row: (lengths[row], rng.random()))
    groups = [order[start : start + BATCH] for start in range(0, len(order), BATCH)]
    rng.shuffle(groups)
    return groups


def side_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Agree against disagree alone, which cross-entropy barely teaches when both are unlikely."""
    sides = targets[:, :2] / targets[:, :2].sum(1, keepdim=True)
    losses = functional.cross_entropy(logits[:, :2], sides, reduction="none")
    return (losses * (targets[:, 0] != targets[:, 1])).mean()


def fit(
    network: Network, pairs: pl.DataFrame, rates: tuple[float, float], seed: int, side_weight: float
) -> None:
    """One pass over `pairs` (claim, text, target), the learning rate falling between `rates`."""
    tokens = network.tokenize(pairs["claim"].to_list(), pairs["text"].to_list())
    targets = torch.tensor(pairs["target"].to_list())
    groups = batches([len(pair) for pair in tokens], random.Random(seed))
    steps = len(groups) // BATCHES_PER_STEP
    parameters = list(network.learned.values())
    optimiser = torch.optim.AdamW(parameters, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    losses = []
    started = time.process_time()
    print(f"{len(tokens)} pairs, {sum(map(len, tokens))} tokens", flush=True)
    for step in range(steps):
        rate = np.interp(step, [0, steps], rates) * min(1, (step + 1) / WARM_UP_STEPS)
        optimiser.param_groups[0]["lr"] = float(rate)
        for rows in groups[step * BATCHES_PER_STEP : (step + 1) * BATCHES_PER_STEP]:
            logits = network.logits([tokens[row] for row in rows])
            loss = functional.cross_entropy(logits, targets[rows])
            loss = loss + side_weight * side_loss(logits, targets[rows])
            (loss / BATCHES_PER_STEP).backward()
            losses.append(loss.item())
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if (step + 1) % 50 == 0:
            seconds = time.process_time() - started
            print(
                f"step {step + 1}/{steps}: loss {np.mean(losses):.3f}, {seconds:.0f} s", flush=True
            )
            losses.clear()
