"""How fit an English statement is to stand in a codebook, by a model tuned on rated ones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from claimscope.progress import task
from claimscope.transformer.checkpoint import Checkpoint, adapter_base
from claimscope.transformer.classifier_head import ClassifierHead, softmax
from claimscope.transformer.devices import cached_models
from claimscope.transformer.runtime import Runtime
from claimscope.transformer.tensors import Floats
from claimscope.transformer.tokenizer import ModelTokenizer

WEIGHTS = Path(__file__).parent / "weights" / "rating.safetensors"
MOST_TOKENS = 48
_BROAD_AND_NARROW = [1, 0]  # The base model's outputs that training gave these meanings.
_AT_ONCE = 1024


def rate(statements: Sequence[str]) -> Floats:
    """[statements, 2]: the probabilities of a broad claim and of a narrow one.

    What is left is that of something vague, neutral or broken.
    """
    ratings = [np.empty((0, 2), np.float32)]
    with task("Rating statements", len(statements), "statements") as advance:
        for start in range(0, len(statements), _AT_ONCE):
            logits = _rater().run(statements[start : start + _AT_ONCE])[0]
            ratings.append(softmax(logits)[:, _BROAD_AND_NARROW])
            advance(len(logits))
    return np.concatenate(ratings)


@cached_models(1)
def _rater() -> Runtime:
    base = adapter_base(WEIGHTS)
    checkpoint = Checkpoint(base, WEIGHTS)
    return Runtime(checkpoint, ModelTokenizer(base, MOST_TOKENS), ClassifierHead(checkpoint))
