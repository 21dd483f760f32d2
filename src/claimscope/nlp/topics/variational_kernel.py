"""The two updates of mean-field variational inference for LDA.

A token's distribution over topics is proportional to the product of its document's and its
word's *factors*, exp(E[log theta]) and exp(E[log phi]), so it is never stored. Documents and words
are updated in separate passes: no two threads add to one sum, and the result is the same on any
number of them.
"""

from typing import Any

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from claimscope.kernels.compiling import compiled, parallel_kernel
from claimscope.kernels.simd import LANES, load, spread, store, total

Floats = NDArray[np.float32]

_MOST_STEPS = 25
_TOLERANCE = 2e-3  # On the summed change of a document's shares in one step.


@parallel_kernel
def update_documents(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: Floats,
    word_factors: Floats,
    alpha: Floats,
    gamma: Floats,
    document_factors: Floats,
    threads: int,
) -> None:
    """Iterate each row of ``gamma`` to its fixed point, and set its factors."""
    width = alpha.shape[1]
    for thread in prange(threads):
        sums = np.empty((1, width), dtype=np.float32)
        for document in range(np.int64(thread), len(gamma), threads):
            start, end = starts[document], starts[document + 1]
            _set_factors(gamma, document_factors, document)
            for _ in range(_MOST_STEPS):
                _gather(document_factors, document, word_factors, words, counts, start, end, sums)
                moved, size = spread(0), spread(0)
                for k in range(0, width, LANES):
                    new = load(alpha, 0, k) + load(document_factors, document, k) * load(sums, 0, k)
                    old = load(gamma, document, k)
                    moved, size = moved + max(new - old, old - new), size + new
                    store(gamma, document, k, new)
                _set_factors(gamma, document_factors, document)
                if total(moved) < _TOLERANCE * total(size):
                    break


@parallel_kernel
def update_words(
    starts: NDArray[np.int64],
    documents: NDArray[np.int32],
    counts: Floats,
    document_factors: Floats,
    word_factors: Floats,
    word_topic: Floats,
    threads: int,
) -> None:
    """Set ``word_topic`` to the expected number of each word's tokens in each topic."""
    width = word_topic.shape[1]
    for thread in prange(threads):
        sums = np.empty((1, width), dtype=np.float32)
        for word in range(np.int64(thread), len(word_topic), threads):
            start, end = starts[word], starts[word + 1]
            _gather(word_factors, word, document_factors, documents, counts, start, end, sums)
            for k in range(0, width, LANES):
                store(word_topic, word, k, load(word_factors, word, k) * load(sums, 0, k))


@compiled(error_model="numpy")
def set_word_factors(word_topic: Floats, beta: Floats, scales: Floats, factors: Floats) -> None:
    for word in range(len(factors)):
        for k in range(0, factors.shape[1], LANES):
            factor = _exp_digamma(load(word_topic, word, k) + spread(beta[word]))
            store(factors, word, k, factor * load(scales, 0, k))


@compiled(error_model="numpy")
def log_normalizers(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: Floats,
    document_factors: Floats,
    word_factors: Floats,
) -> float:
    """The sum over tokens of log(document's factors . word's factors)."""
    result = 0.0
    for document in range(len(document_factors)):
        for cell in range(starts[document], starts[document + 1]):
            product = _dot(document_factors, document, word_factors, words[cell])
            result += np.float64(counts[cell]) * np.log(product)
    return result


@njit(inline="always")
def _dot(left: Floats, row: Any, right: Floats, other: Any) -> Any:
    sums = spread(0)
    for k in range(0, left.shape[1], LANES):
        sums = sums + load(left, row, k) * load(right, other, k)
    return total(sums)


@compiled(error_model="numpy")
def _gather(
    own: Floats,
    row: int,
    factors: Floats,
    others: NDArray[np.int32],
    counts: Floats,
    start: int,
    end: int,
    sums: Floats,
) -> None:
    """Sum count * factors[other] / (own[row] . factors[other]) over a row's cells."""
    for k in range(0, own.shape[1], LANES):
        store(sums, 0, k, spread(0))
    for cell in range(start, end):
        other = others[cell]
        scale = spread(counts[cell] / _dot(own, row, factors, other))
        for k in range(0, own.shape[1], LANES):
            store(sums, 0, k, load(sums, 0, k) + scale * load(factors, other, k))


@compiled(error_model="numpy")
def _set_factors(gamma: Floats, factors: Floats, row: int) -> None:
    for k in range(0, gamma.shape[1], LANES):
        store(factors, row, k, _exp_digamma(load(gamma, row, k)))


@compiled(error_model="numpy")
def _exp_digamma(x: Any) -> Any:
    """exp(digamma(x)) to about 1e-5, held above 1e-12 so that products of two stay floats."""
    one = spread(1)
    # digamma(x) = digamma(x + 3) - steps, and exp(digamma(y + 1/2)) has a short series in y.
    steps = min(one / x + one / (x + one) + one / (x + spread(2)), spread(28))
    y = x + spread(2.5)
    series = y + (spread(1 / 24) - spread(37 / 5760) / (y * y)) / y
    growth, t = one, steps * spread(1 / 32)
    for order in range(8, 0, -1):
        growth = one + growth * t * spread(1 / order)
    for _ in range(5):
        growth = growth * growth
    return series / growth
