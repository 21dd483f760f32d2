"""Tune the rating of statements. It needs the torch extra, and about ten minutes of two cores.

python -m training.rating.train DATA
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import torch
from huggingface_hub import snapshot_download
from sklearn.metrics import roc_auc_score

from claimscope.discovery.rating import MOST_TOKENS, WEIGHTS, rate
from training.matcher.fitting import Tokens, fit_classes
from training.matcher.network import Network
from training.matcher.prepared import BASES, save
from training.rating.examples import rated_statements

# By rating, for a broad claim, a narrow one and neither. Raters often differ by one step.
_TARGETS = np.array([[0, 0, 1], [0.02, 0.04, 0.94], [0.1, 0.85, 0.05], [0.9, 0.1, 0]], np.float32)
_FIRST_TUNED, _PASSES, _BATCH, _RATE = 6, 2, 32, 1.5e-4
_HELD_OUT = 15  # One text in so many.


def train(rated: pl.DataFrame) -> None:
    torch.set_flush_denormal(True)
    name, _, revision = BASES["stance"].partition("@")
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(snapshot_download(name, revision=revision, allow_patterns=files))
    network, random = Network(folder), np.random.default_rng(0)
    frozen = ("embeddings", "encoder.LayerNorm", *(f".layer.{n}." for n in range(_FIRST_TUNED)))
    for name, weight in network.weights.items():
        weight.requires_grad_(not any(part in name for part in frozen))
    is_held = pl.col("row") % _HELD_OUT == 0
    learned, held = rated.filter(~is_held), rated.filter(is_held)
    texts, targets = Tokens(folder, learned["text"], MOST_TOKENS), _TARGETS[learned["rating"]]
    fit_classes(network, texts.take, texts.lengths, targets, _BATCH, _RATE, random, _PASSES)
    save(network.round_to_adapter(), "stance", WEIGHTS)

    rating, (broad, narrow) = held["rating"].to_numpy(), rate(held["text"].to_list()).T
    print(f"Learned from {learned.height:,} statements, and held out {held.height:,}.")
    for name, scores in (("Rules", -held["flaws"].to_numpy()), ("Model", broad + narrow)):
        best = rating[np.argsort(-scores)[: len(scores) // 10]]
        area = roc_auc_score(rating >= 2, scores)
        print(f"{name}: AUC {area:.2f}, and {np.mean(best >= 2):.0%} claims in the best tenth.")
    print(f"Broad among claims: AUC {roc_auc_score(rating[rating >= 2], broad[rating >= 2]):.2f}")


if __name__ == "__main__":
    train(rated_statements(Path(sys.argv[1])))
