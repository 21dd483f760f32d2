"""A document's topic shares, given the topics.

Each token holds a distribution over topics, which is set in turn to the Gibbs conditional with
the other tokens at their expected counts (CVB0; Asuncion et al. 2009). Nothing is random, so a
text gets the same shares in any company, and a one-word text gets its exact posterior mean.
"""

import numpy as np
from numba import prange
from numpy.typing import NDArray
from scipy.sparse import csr_array

from claimscope.kernels.compiling import compiled, parallel_kernel
from claimscope.kernels.simd import LANES, load, padded, spread, store, total
from claimscope.nlp.topics.dirichlet import Prior
from claimscope.threads import kernel_threads

Floats = NDArray[np.float32]

CELLS_PER_THREAD = 1_000  # On fewer, waking a thread costs more than it saves.
_MOST_PASSES = 40
_TOLERANCE = 2e-3  # On the summed change of a document's shares in one pass.


def infer_shares(counts: csr_array, word_given_topic: Floats, alpha: Prior) -> Floats:
    """Documents by topics. ``word_given_topic`` is words by topics."""
    shares = np.empty((counts.shape[0], len(alpha)), dtype=np.float32)
    tables = padded(word_given_topic), padded(alpha[None])
    with kernel_threads(counts.nnz // CELLS_PER_THREAD) as threads:
        _infer_all(*compressed(counts), *tables, shares, threads)
    return shares


def compressed(counts: csr_array) -> tuple[NDArray[np.int64], NDArray[np.int32], Floats]:
    """A sparse matrix's arrays, in the one set of types that the kernels are compiled for."""
    indices = counts.indices.astype(np.int32, copy=False)
    return counts.indptr.astype(np.int64), indices, counts.data.astype(np.float32)


@parallel_kernel
def _infer_all(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: Floats,
    word_given_topic: Floats,
    alpha: Floats,
    shares: Floats,
    threads: int,
) -> None:
    for thread in prange(threads):
        for document in range(np.int64(thread), len(shares), threads):
            start, end = starts[document], starts[document + 1]
            _infer(words[start:end], counts[start:end], word_given_topic, alpha, shares[document])


@compiled(error_model="numpy")
def _infer(
    words: NDArray[np.int32], counts: Floats, word_given_topic: Floats, alpha: Floats, out: Floats
) -> None:
    width = alpha.shape[1]
    # A row for each word's distribution, then three rows of sums.
    rows = np.zeros((len(words) + 3, width), dtype=np.float32)
    expected, before, weights = len(words), len(words) + 1, len(words) + 2
    size = counts.sum() + alpha.sum()
    zero = spread(0)
    for sweep in range(_MOST_PASSES):
        # The first pass ignores the other words, so that their order cannot steer it.
        others_count = spread(sweep > 0)
        for cell, word in enumerate(words):
            sums = zero
            for k in range(0, width, LANES):
                others = max(load(rows, expected, k) - load(rows, cell, k), zero) * others_count
                weight = (others + load(alpha, 0, k)) * load(word_given_topic, word, k)
                store(rows, weights, k, weight)
                sums = sums + weight
            scale, count = spread(np.float32(1) / total(sums)), spread(counts[cell])
            for k in range(0, width, LANES):
                share = load(rows, weights, k) * scale
                change = count * (share - load(rows, cell, k))
                store(rows, expected, k, load(rows, expected, k) + change)
                store(rows, cell, k, share)
        moved = zero
        for k in range(0, width, LANES):
            change = load(rows, expected, k) - load(rows, before, k)
            moved = moved + max(change, zero - change)
            store(rows, before, k, load(rows, expected, k))
        if total(moved) < _TOLERANCE * size:
            break
    whole = 0.0
    for k in range(len(out)):
        out[k] = max(rows[expected, k], 0) + alpha[0, k]
        whole += out[k]
    for k in range(len(out)):
        out[k] /= whole
