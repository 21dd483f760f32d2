"""The training loop."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator

import torch

from training.syntax.batches import BATCH_PIECES, Example, batches
from training.syntax.losses import losses
from training.syntax.network import Encoder, Heads

ENCODER_RATE, TYPE_RATE, HEAD_RATE, CHAIN_RATE = 2.6e-4, 1e-3, 1.5e-3, 5e-3
WARM_UP = 0.03
RENAMED_UNTIL = 0.6  # Those sentences make names seem commoner than they are.
WEIGHTS = {"tags": 1.0, "universal_tags": 0.3, "entities": 1.8, "arcs": 1.0, "labels": 1.0}
WEIGHTS |= {"spans": 0.7, "phrases": 0.7}


def fit(
    encoder: Encoder, heads: Heads, sources: dict[str, list[Example]], progress: Iterable[float]
) -> Iterator[int]:
    """Take a step for each share of the way in ``progress``, and yield its number."""
    chance = random.Random(1)
    chains = [heads.tag_chain, heads.entity_chain]
    groups = {
        ENCODER_RATE: [p for p in encoder.parameters() if p is not encoder.types],
        TYPE_RATE: [encoder.types],
        HEAD_RATE: [p for name, p in heads.named_parameters() if not name.endswith("chain")],
        CHAIN_RATE: chains,
    }
    optimiser = torch.optim.AdamW(
        [{"params": found} for found in groups.values()], betas=(0.9, 0.99), fused=True
    )
    totals: Counter[str] = Counter()
    real = {name: found for name, found in sources.items() if name != "renamed"}
    early, late = batches(sources, chance), batches(real, chance)
    for step, done in enumerate(progress, 1):
        batch = next(early if done < RENAMED_UNTIL else late)
        for group, rate in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = rate * min((done + 1e-3) / WARM_UP, 1, (1 - done) / 0.85)
        with torch.autocast("cpu", torch.bfloat16):
            found = losses(encoder, heads, batch, chance)
        (sum(WEIGHTS[name] * loss for name, loss in found.items()) / BATCH_PIECES).backward()
        optimiser.step()
        optimiser.zero_grad()
        totals.update({name: loss.item() / 100 for name, loss in found.items()})
        if step % 100 == 0:
            print(step, f"{done:.3f}", *(f"{k} {v:.1f}" for k, v in totals.items()), flush=True)
            totals.clear()
        yield step
