"""What one round of training reads."""

import random
from pathlib import Path

import polars as pl

from training.stance.arguments import argument_pairs, paraphrase_pairs, peer_pairs
from training.stance.passages import (
    Example,
    near_misses,
    posts_as_claims,
    real_examples,
    restatements,
    strangers,
    worded_pairs,
    written_examples,
)


def mixed_pairs(data: Path, seed: int) -> pl.DataFrame:
    """A fresh draw from every source, with other negatives and wordings for each seed."""
    rng = random.Random(seed)
    real, written = _trainable(real_examples(data, "labels.csv")), _trainable(written_examples())
    taking_sides = [example for example in written if example.label in ("agree", "disagree")]
    others = [example for example in written if example.label not in ("agree", "disagree")]
    denials = [example for example in real if example.label == "disagree"]
    chosen = real + denials + 2 * taking_sides + rng.sample(others, len(others) * 2 // 3)
    return pl.concat(
        [
            worded_pairs(chosen + strangers(real, rng, 500), rng),
            posts_as_claims(real, rng).sample(fraction=0.5, seed=seed),
            restatements(real + written, rng).sample(fraction=0.6, seed=seed),
            argument_pairs(data, seed).sample(fraction=0.55, seed=seed),
            peer_pairs(data, seed, 1200),
            paraphrase_pairs(data, seed, 400),
        ]
    )


def near_miss_pairs(data: Path, seed: int) -> pl.DataFrame:
    """The mixture with more ArgKP, and near misses to teach that a shared mood is not agreement."""
    rng = random.Random(seed)
    real, written = _trainable(real_examples(data, "labels.csv")), _trainable(written_examples())
    return pl.concat(
        [
            mixed_pairs(data, seed),
            near_misses(real + 3 * written, rng),
            argument_pairs(data, seed + 1).sample(fraction=0.4, seed=seed + 1),
        ]
    )


def strict_pairs(data: Path, seed: int) -> pl.DataFrame:
    """Without the sources in which support for a claim passes for repeating it.

    Only passages that clearly take a side meet their claim's other wordings, which are loose.
    """
    rng = random.Random(seed)
    real, mined = (_trainable(real_examples(data, name)) for name in ("labels.csv", "mined.csv"))
    written, denials = _trainable(written_examples()), _trainable(written_examples("denials.txt"))
    sided = [e for e in real + mined + written if e.label in ("agree", "disagree")]
    denials += [example for example in real + mined if example.label == "disagree"]
    return pl.concat(
        [
            worded_pairs(mined + _thinned(real, 0.6, rng) + denials, rng, (1, 0, 0)),
            worded_pairs(rng.sample(sided, 1500) + denials, rng, (0, 1, 2)),
            near_misses(sided, rng).sample(1300, seed=seed),
            argument_pairs(data, seed, motion_share=0).sample(fraction=0.55, seed=seed),
        ]
    )


def _trainable(examples: list[Example]) -> list[Example]:
    return [example for example in examples if not example.held_out]


def _thinned(examples: list[Example], share: float, rng: random.Random) -> list[Example]:
    """Every example that takes a side, and a share of the others."""
    return [e for e in examples if e.label in ("agree", "disagree") or rng.random() < share]
