"""Class scores for a pair of texts, from a sequence classifier's first token."""

import numpy as np

from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.rowwise import activate
from claimscope.transformer.tensors import Floats


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


class ClassifierHead:
    """Gives logits, in the order of the checkpoint's ``id2label``."""

    first_token_only = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._hidden, self._activation, self._output = checkpoint.classifier()

    def pool(self, states: Floats) -> Floats:
        # Here rather than in `finish`: a row by itself gives the same bits in any batch.
        return self._output(activate(self._hidden(states[0]), self._activation))

    def finish(self, rows: Floats) -> Floats:
        return rows

    def sample_inputs(self, texts: list[str]) -> list[tuple[str, str]]:
        """Each text beside its start, its denied start, or its shuffled or neighbour's words."""
        pairs = []
        for number, text in enumerate(texts):
            start = text.split()[:8]
            mixed = start[:4] + texts[number - 1].split()[-4:]
            choices = (start, ["It is false that", *start], mixed, start[::-1])
            pairs.append((text, " ".join(choices[number % 4])))
        return pairs

    def faithful(self, exact: Floats, quantized: Floats) -> bool:
        shifts = np.abs(softmax(exact) - softmax(quantized)).max(axis=1)
        return bool(shifts.mean() <= 0.015 and shifts.max() <= 0.2)
