"""A first-order chain over tags: Viterbi and forward-backward.

A sequence's score is the sum of its words' ``scores`` and of ``transitions[previous, next]``, and
its probability is proportional to exp(score) (Lafferty, McCallum and Pereira 2001). The last row
and column of ``transitions`` stand for the sentence's edge. Sentences lie one after another, each
from ``starts[n]`` to ``starts[n + 1]``. Both algorithms take words x tags x tags steps.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from claimscope.transformer.tensors import Floats

Integers = NDArray[np.int64]
Doubles = NDArray[np.float64]

# Finite, so that sums and fast arithmetic stay defined, and beyond any classifier's reach.
IMPOSSIBLE = -1e9
# Keeps every allowed path's weight above zero, however sure the classifier is of another.
_LEAST_SCORE = -200.0

compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz", "nnan"})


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
    count = scores.shape[1]
    best, path = np.empty(scores.shape, np.float32), np.empty(len(scores), np.int64)
    reach = np.empty(count, np.float32)
    for first, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        reach[:] = transitions[count, :count]
        for word in range(first, end):
            for tag in range(count):
                best[word, tag] = reach[tag] + scores[word, tag]
            top = best[word].max()
            reach[:] = IMPOSSIBLE
            for before in range(count):
                so_far = best[word, before] - top
                for tag in range(count):
                    reach[tag] = max(reach[tag], so_far + transitions[before, tag])
        after = count
        for word in range(end - 1, first - 1, -1):
            for tag in range(count):
                reach[tag] = best[word, tag] + transitions[tag, after]
            after = path[word] = reach.argmax()
    return path


@compiled
def forward_backward(
    scores: Floats, starts: Integers, transitions: Floats, count_pairs: bool
) -> tuple[Doubles, Doubles, float]:
    """Each word's tag probabilities, the expected transitions, and the log of all paths' weight."""
    count = scores.shape[1]
    onward = np.exp(transitions.astype(np.float64))
    backward = onward.T.copy()
    weights, shares = np.zeros(scores.shape), np.empty(scores.shape)
    pairs, message, ahead = np.zeros(onward.shape), np.empty(count + 1), np.empty(count + 1)
    log_total = 0.0
    for first, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        message[:] = onward[count]
        for word in range(first, end):
            top, total = scores[word].max(), 0.0
            for tag in range(count):
                if scores[word, tag] > IMPOSSIBLE:
                    weights[word, tag] = np.exp(max(scores[word, tag] - top, _LEAST_SCORE))
                shares[word, tag] = message[tag] * weights[word, tag]
                total += shares[word, tag]
            for tag in range(count):
                shares[word, tag] /= total
            log_total += top + np.log(total)
            _spread(shares[word], onward, message)
        log_total += np.log(message[count])
        ahead[:count], ahead[count] = 0.0, 1.0
        for word in range(end - 1, first - 1, -1):
            _spread(ahead, backward, message)
            total = 0.0
            for tag in range(count):
                total += shares[word, tag] * message[tag]
            for tag in range(count):
                if count_pairs:
                    for after in range(count + 1):
                        pairs[tag, after] += shares[word, tag] / total * ahead[after]
                shares[word, tag] *= message[tag] / total
            for tag in range(count):
                ahead[tag] = weights[word, tag] * message[tag] / total
            ahead[count] = 0.0
            ahead /= ahead.sum()
    pairs *= onward
    for first, end in zip(starts[:-1], starts[1:]):  # noqa: B905, RUF007
        if end > first:
            pairs[count, :count] += shares[first]
    return shares, pairs, log_total


@compiled
def _spread(weights: Doubles, matrix: Doubles, out: Doubles) -> None:
    out[:] = 0.0
    for row in range(len(weights)):
        for column in range(len(out)):
            out[column] += weights[row] * matrix[row, column]
