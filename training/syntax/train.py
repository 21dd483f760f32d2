"""Train the syntax model. It needs the torch extra, and about 35 minutes of one core.

python -m training.syntax.train DATA SPACY_PYTHON OUT

SPACY_PYTHON is an interpreter that has spaCy and en_core_web_sm, the teacher.
The shipped OUT is src/claimscope/nlp/syntax/weights/syntax.safetensors.
"""

import argparse
from collections import deque
from pathlib import Path

import torch

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.hub import ModelFiles
from claimscope.transformer.word_states import WordTokenizer
from training.syntax.batches import examples, inventories
from training.syntax.fitting import fit
from training.syntax.mixture import training_sentences
from training.syntax.network import BASE, REVISION, Encoder, Heads
from training.syntax.saving import save_model

STEPS = 9_000


def train(data: Path, teacher: str, out: Path, steps: int) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    sentences = training_sentences(data, teacher)
    names = inventories(sentences)
    base = Checkpoint(ModelFiles(f"{BASE}@{REVISION}"))
    tokenizer = WordTokenizer(base.files)
    sources = {name: examples(found, name, names, tokenizer) for name, found in sentences.items()}
    encoder, heads = Encoder(base), Heads(base.width, names)
    deque(fit(encoder, heads, sources, (step / steps for step in range(steps))), maxlen=0)
    save_model(base, encoder, heads, names, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("teacher")
    parser.add_argument("out", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    train(**vars(parser.parse_args()))
