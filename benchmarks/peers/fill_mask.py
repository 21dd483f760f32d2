"""Metaphor scores from transformers: its batched fill-mask pipeline, or a hand-tuned loop.

python -m benchmarks.peers.fill_mask JOB.json OUT.npy
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import pipeline


def scores(fill, texts: list[str], lists: list[list[str]], tuned: bool = False) -> np.ndarray:
    """Texts are sorted by length either way, so that little is spent on padding."""
    ids = [fill.tokenizer.convert_tokens_to_ids(words) for words in lists]
    order = np.argsort([len(text) for text in texts])
    ordered = [texts[n] for n in order]
    if tuned:
        chances = np.vstack(
            [_masks_only(fill, ordered[n : n + 32]) for n in range(0, len(texts), 32)]
        )
    else:
        words = sorted({word for words in lists for word in words})
        chances = np.zeros((len(texts), len(fill.tokenizer)), np.float32)
        for row, found in enumerate(fill(ordered, targets=words, top_k=len(words), batch_size=32)):
            chances[row, [word["token"] for word in found]] = [word["score"] for word in found]
    return np.column_stack([chances[:, some].sum(axis=1) for some in ids])[np.argsort(order)]


def _masks_only(fill, texts: list[str]) -> np.ndarray:
    """In bfloat16, decoding only the masked position."""
    batch = fill.tokenizer(texts, padding=True, return_tensors="pt")
    with torch.inference_mode():
        states = fill.model.bert(**batch).last_hidden_state
        logits = fill.model.cls(states[batch["input_ids"] == fill.tokenizer.mask_token_id])
    return logits.float().softmax(-1).numpy()


def load(model: str, tuned: bool = False):
    return pipeline("fill-mask", model, dtype=torch.bfloat16 if tuned else torch.float32)


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    np.save(sys.argv[2], scores(load(job["model"]), job["texts"], job["lists"]))
