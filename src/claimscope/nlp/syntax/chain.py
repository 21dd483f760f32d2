"""A first-order chain over tags: Viterbi and forward-backward.

A sequence's score is the sum of its words' ``scores`` and of ``transitions[previous, next]``, and
its probability is proportional to exp(score) (Lafferty, McCallum and Pereira 2001). The last row
and column of ``transitions`` stand for the sentence's edge. Sentences lie one after another, each
from ``starts[n]`` to ``starts[n + 1]``. Both algorithms take words x tags x tags steps.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimscope.kernels import compiling
from claimscope.transformer.tensors import Floats

Integers = NDArray[np.int64]
Doubles = NDArray[np.float64]

# Finite, so that sums and fast arithmetic stay defined, and beyond any classifier's reach.
IMPOSSIBLE = -1e9
# Keeps every allowed path's weight above zero, however sure the classifier is of another.
_LEAST_SCORE = -200.0

# Fast arithmetic, except that infinity keeps its meaning.
compiled = compiling.compiled(
    nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "nnan"}
)


class Decoded(NamedTuple):
    tags: Integers  # The likeliest sequence.
    confidence: Doubles  # Each of its tags' probability, over all sequences.


def starts_of(sentences: Sequence[Sequence[object]]) -> Integers:
    return np.cumsum([0, *map(len, sentences)], dtype=np.int64)


def iob2_penalties(tags: Sequence[str]) -> Floats:
    """To be added to transitions: I-x may follow only B-x or I-x."""
    illegal = [
        [after[:2] == "I-" and before not in (f"B{after[1:]}", after) for after in (*tags, "")]
        for before in (*tags, "")
    ]
    return np.where(illegal, IMPOSSIBLE, 0).astype(np.float32)


def decode(scores: Floats, starts: Integers, transitions: Floats) -> Decoded:
    best = viterbi(scores, starts, transitions)
    shares, _, _ = forward_backward(scores, starts, transitions, False)
    return Decoded(best, shares[np.arange(len(best)), best])


def gradients(
    scores: Floats, allowed: NDArray[np.bool_], starts: Integers, transitions: Floats
) -> tuple[float, Floats, Floats]:
    """Minus the log probability that each word has an ``allowed`` tag, and its gradients.

    They are with respect to ``scores`` and ``transitions``. A word may allow several tags.
    """
    narrowed = np.where(allowed, scores, np.float32(IMPOSSIBLE))
    shares, pairs, total = forward_backward(scores, starts, transitions, True)
    true_shares, true_pairs, true_total = forward_backward(narrowed, starts, transitions, True)
    return (
        total - true_total,
        (shares - true_shares).astype(np.float32),
        (pairs - true_pairs).astype(np.float32),
    )


@compiled
def viterbi(scores: Floats, starts: Integers, transitions: Floats) -> Integers:
    edge = scores.shape[1]
    best, path = np.empty(scores.shape, np.float32), np.empty(len(scores), np.int64)
    for sentence in range(len(starts) - 1):
        first, end = starts[sentence], starts[sentence + 1]
        for word in range(first, end):
            reach = best[word]
            for tag in range(edge):
                reach[tag] = transitions[edge, tag] if word == first else IMPOSSIBLE
            if word > first:
                top = _largest(best[word - 1])  # Taken off, so that long sentences keep precision.
                for before in range(edge):
                    so_far, steps = best[word - 1, before] - top, transitions[before]
                    for tag in range(edge):
                        reach[tag] = max(reach[tag], so_far + steps[tag])
            for tag in range(edge):
                reach[tag] += scores[word, tag]
        after = edge
        for word in range(end - 1, first - 1, -1):
            pick, most = 0, -np.inf
            for tag in range(edge):
                if best[word, tag] + transitions[tag, after] > most:
                    pick, most = tag, best[word, tag] + transitions[tag, after]
            after = path[word] = pick
    return path


def forward_backward(
    scores: Floats, starts: Integers, transitions: Floats, count_pairs: bool
) -> tuple[Doubles, Doubles, float]:
    """Each word's tag probabilities, the expected transitions, and the log of all paths' weight."""
    tops = scores.max(axis=1, keepdims=True)
    weights = np.exp(np.maximum(scores - tops, _LEAST_SCORE), dtype=np.float64)
    weights[scores <= IMPOSSIBLE] = 0
    steps = np.exp(transitions, dtype=np.float64)
    shares, pairs = np.empty_like(weights), np.zeros_like(steps)
    log_total = _forward(weights, starts, steps, shares) + float(tops.sum(dtype=np.float64))
    _backward(weights, starts, steps.T.copy(), shares, pairs, count_pairs)
    pairs *= steps
    pairs[-1, :-1] = shares[starts[:-1][np.diff(starts) > 0]].sum(axis=0)
    return shares, pairs, log_total


@compiled
def _forward(weights: Doubles, starts: Integers, steps: Doubles, shares: Doubles) -> float:
    """Fill ``shares`` with each tag's probability given the words so far."""
    edge, log_total = weights.shape[1], 0.0
    message = np.empty(edge + 1)
    for sentence in range(len(starts) - 1):
        for tag in range(edge + 1):
            message[tag] = steps[edge, tag]
        for word in range(starts[sentence], starts[sentence + 1]):
            log_total += math.log(_scaled_product(message, weights[word], shares[word]))
            _spread(shares[word], steps, message)
        if starts[sentence] < starts[sentence + 1]:
            log_total += math.log(message[edge])
    return log_total


@compiled
def _backward(
    weights: Doubles,
    starts: Integers,
    steps_back: Doubles,
    shares: Doubles,
    pairs: Doubles,
    count_pairs: bool,
) -> None:
    """Make ``shares`` depend on the later words too. ``pairs`` lacks only the steps' weights."""
    edge = weights.shape[1]
    message, ahead, so_far = np.empty(edge + 1), np.empty(edge + 1), np.empty(edge)
    for sentence in range(len(starts) - 1):
        for tag in range(edge + 1):
            ahead[tag] = tag == edge
        for word in range(starts[sentence + 1] - 1, starts[sentence] - 1, -1):
            _spread(ahead, steps_back, message)
            for tag in range(edge):
                so_far[tag] = shares[word, tag]
            total = _scaled_product(message, so_far, shares[word])
            for tag in range(edge if count_pairs else 0):
                for after in range(edge + 1):
                    pairs[tag, after] += so_far[tag] / total * ahead[after]
            _scaled_product(message, weights[word], ahead)
            ahead[edge] = 0.0


@compiled
def _scaled_product(message: Doubles, weights: Doubles, out: Doubles) -> float:
    """Write their product, scaled to sum to one, and return what it summed to."""
    total = 0.0
    for tag in range(len(weights)):
        total += message[tag] * weights[tag]
    for tag in range(len(weights)):
        out[tag] = message[tag] * weights[tag] / total
    return total


@compiled
def _spread(weights: Doubles, matrix: Doubles, out: Doubles) -> None:
    for column in range(len(out)):
        out[column] = 0.0
    for row in range(len(weights)):
        weight, steps = weights[row], matrix[row]
        for column in range(len(out)):
            out[column] += weight * steps[column]


@compiled
def _largest(values: Floats) -> np.float32:
    top: np.float32 = values[0]
    for place in range(len(values)):
        top = max(top, values[place])
    return top
