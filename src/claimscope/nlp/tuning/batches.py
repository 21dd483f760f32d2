"""The rows of every training step, planned before training starts."""

from collections.abc import Callable, Sequence
from math import ceil

import numpy as np

Batches = list[list[int]]

# Enough to take out most padding, and few enough that a row meets new ones in every pass.
_SORTED_TOGETHER = 16


def repeated(
    one_pass: Callable[[np.random.Generator], Batches], epochs: float, seed: int
) -> Batches:
    """Shuffled passes, of which the last may be a part."""
    random = np.random.default_rng(seed)
    steps: Batches = []
    for done in range(ceil(epochs)):
        batches = one_pass(random)
        order = random.permutation(len(batches))[: ceil(min(epochs - done, 1) * len(batches))]
        steps += [batches[place] for place in order]
    return steps


def by_length(lengths: Sequence[int], size: int, random: np.random.Generator) -> Batches:
    """Batches of rows that are about as long as each other, since padding costs as much as text."""
    rows = random.permutation(len(lengths)).tolist()
    span = size * _SORTED_TOGETHER
    for start in range(0, len(rows), span):
        rows[start : start + span] = sorted(rows[start : start + span], key=lengths.__getitem__)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def without_repeats(
    texts: Sequence[Sequence[str]], size: int, random: np.random.Generator
) -> Batches:
    """Batches in which no two rows share a text, for losses that take other rows as negatives.

    The library's sampler takes quadratic time when a few claims have many passages each.
    """
    batches: Batches = []
    after: dict[str, int] = {}
    first_open = 0
    for row in random.permutation(len(texts)).tolist():
        place = max(first_open, *(after.get(text, 0) for text in texts[row]))
        while place < len(batches) and len(batches[place]) == size:
            place += 1
        if place == len(batches):
            batches.append([])
        batches[place].append(row)
        after.update(dict.fromkeys(texts[row], place + 1))
        while first_open < len(batches) and len(batches[first_open]) == size:
            first_open += 1
    return [batch for batch in batches if len(batch) > 1]
