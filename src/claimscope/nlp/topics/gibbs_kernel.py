"""The inner loop of collapsed Gibbs sampling (Griffiths and Steyvers 2004).

Given all other tokens, a token of word w in document d has topic k with probability

    p[k] ~ (n[d, k] + alpha[k]) * (n[w, k] + beta[w]) / (n[k] + sum(beta))

The draw is Metropolised (Liu 1996): it proposes one of the *other* topics in proportion to p and
accepts with probability (1 - p[old]) / (1 - p[new]). That keeps the same posterior, and tokens
move more often. Tokens come word by word, so the word's factor is kept from one to the next.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, prange
from numpy.typing import NDArray

from claimscope.kernels.compiling import compiled, parallel_kernel
from claimscope.kernels.simd import (
    LANES,
    choose,
    count_at_most,
    last,
    load,
    prefetch,
    running_sum,
    spread,
    store,
)

# Unsigned indices spare Numba's test for a negative one.
_ZERO, _ONE, _STEP, _LOOK_AHEAD = np.uint64(0), np.uint64(1), np.uint64(LANES), np.uint64(3)


class Chain(NamedTuple):
    """The sampler's state: three entries for each token, and counts padded to whole vectors."""

    documents: NDArray[np.uint32]
    words: NDArray[np.uint32]
    topics: NDArray[np.uint16]
    tile_starts: NDArray[np.int64]
    document_topic: NDArray[Any]
    word_topic: NDArray[np.int32]
    topic_totals: NDArray[np.int64]


@compiled()
def count_assignments(chain: Chain) -> None:
    for token, topic in enumerate(chain.topics):
        chain.document_topic[chain.documents[token], topic] += 1
        chain.word_topic[chain.words[token], topic] += 1
        chain.topic_totals[topic] += 1


@parallel_kernel
def sweep(
    chain: Chain,
    alpha: NDArray[np.float32],
    beta: NDArray[np.float32],
    beta_sum: float,
    seeds: NDArray[np.uint64],
    together: int,
) -> None:
    """Resample every token once, with ``seeds`` laid out as diagonals by tiles.

    A thread takes ``together`` tiles at a time, which changes the speed and not the result.
    """
    diagonals, tiles = seeds.shape
    documents, words, topics, tile_starts, document_topic, word_topic, totals = chain
    tile_totals = np.empty((tiles, len(totals)), dtype=np.int64)
    for diagonal in range(diagonals):
        starts = tile_starts[diagonal * tiles :]
        for group in prange(tiles // together):
            first, end = group * together, (group + 1) * together
            _sample_tiles(
                documents, words, topics, starts[first : end + 1], document_topic, word_topic,
                totals, tile_totals[first:end], alpha, beta, beta_sum, seeds[diagonal, first:end],
            )  # fmt: skip
        for topic in range(len(totals)):
            before = totals[topic]
            for tile in range(tiles):
                totals[topic] += tile_totals[tile, topic] - before


@compiled(error_model="numpy")
def _sample_tiles(
    documents: NDArray[np.uint32],
    words: NDArray[np.uint32],
    topics: NDArray[np.uint16],
    starts: NDArray[np.int64],
    document_topic: NDArray[Any],
    word_topic: NDArray[np.int32],
    totals_before: NDArray[np.int64],
    totals_after: NDArray[np.int64],
    alpha: NDArray[np.float32],
    beta: NDArray[np.float32],
    beta_sum: float,
    seeds: NDArray[np.uint64],
) -> None:
    """Sample several tiles in step.

    Each stage of a draw waits on the one before, and each draw on the last. Taking a stage for
    one token of every tile in turn gives the processor independent work to fill those waits.
    """
    tiles, topic_count = totals_after.shape
    width = np.uint64(word_topic.shape[1])
    last_token = np.uint64(len(topics) - 1)
    smoothing = np.float32(beta_sum)
    prior = np.zeros((1, width), dtype=np.float32)
    totals = np.empty((tiles, width), dtype=np.int64)
    inverse_totals = np.zeros((tiles, width), dtype=np.float32)
    word_factors = np.zeros((tiles, width), dtype=np.float32)
    lane_sums = np.zeros((tiles, width), dtype=np.float32)
    lane_starts = np.zeros((tiles, 2 * LANES), dtype=np.float32)
    old_factors = np.zeros(tiles, dtype=np.float32)
    proposals = np.zeros(tiles, dtype=np.uint64)
    uniforms = np.zeros(tiles, dtype=np.float32)

    def recount(tile: Any, document: Any, word: Any, topic: Any, change: int) -> Any:
        """Returns the word's new factor for the topic."""
        document_topic[document, topic] += change
        count, total = word_topic[word, topic] + change, totals[tile, topic] + change
        word_topic[word, topic], totals[tile, topic] = count, total
        inverse = np.float32(1) / (np.float32(total) + smoothing)
        inverse_totals[tile, topic] = inverse
        return (np.float32(count) + beta[word]) * inverse

    def take_out(tile: Any, token: Any, is_first: bool) -> None:
        word, old = words[token], topics[token]
        if is_first or word != words[token - _ONE]:
            word_prior, k = spread(beta[word]), _ZERO
            while k < width:
                counts = load(word_topic, word, k) + word_prior
                store(word_factors, tile, k, counts * load(inverse_totals, tile, k))
                k += _STEP
        old_factors[tile] = recount(tile, documents[token], word, old, -1)
        word_factors[tile, old] = 0

    def weigh(tile: Any, token: Any) -> None:
        """Topic k lies in lane k % LANES. Sum p along each lane, then across the lanes."""
        ahead = min(token + _LOOK_AHEAD, last_token)
        document, next_document, next_word = documents[token], documents[ahead], words[ahead]
        sums, k = spread(0), _ZERO
        while k < width:
            prefetch(document_topic, next_document, k)
            prefetch(word_topic, next_word, k)
            counts = load(document_topic, document, k) + load(prior, 0, k)
            sums = sums + counts * load(word_factors, tile, k)
            store(lane_sums, tile, k, sums)
            k += _STEP
        store(lane_starts, tile, 1, running_sum(sums))

    def propose(tile: Any, token: Any) -> None:
        """Draw a lane, then bisect it."""
        lane_ends = load(lane_starts, tile, 1)
        position, uniforms[tile] = _two_uniforms(seeds[tile], token)
        target = position * last(lane_ends)
        topic = np.uint64(count_at_most(lane_ends, spread(target))) % _STEP
        target -= lane_starts[tile, topic]
        candidates = width // _STEP
        while candidates > _ONE:
            half = candidates >> _ONE
            further = topic + half * _STEP
            topic = choose(lane_sums[tile, further - _STEP] <= target, further, topic)
            candidates -= half
        proposals[tile] = topic

    def settle(tile: Any, token: Any) -> None:
        document, old = documents[token], np.uint64(topics[token])
        # Rounding reaches the padding once in millions of draws.
        new = proposals[tile] if proposals[tile] < np.uint64(topic_count) else old
        others = lane_starts[tile, LANES]
        move = (np.float32(document_topic[document, new]) + prior[0, new]) * word_factors[tile, new]
        stay = (np.float32(document_topic[document, old]) + prior[0, old]) * old_factors[tile]
        topic = choose(uniforms[tile] * (others - move + stay) < others, new, old)
        topics[token] = topic
        word_factors[tile, old] = old_factors[tile]
        word_factors[tile, topic] = recount(tile, document, words[token], topic, 1)

    longest = 0
    for tile in range(tiles):
        longest = max(longest, starts[tile + 1] - starts[tile])
        for k in range(topic_count):
            prior[0, k], totals[tile, k] = alpha[k], totals_before[k]
            inverse_totals[tile, k] = np.float32(1) / (np.float32(totals[tile, k]) + smoothing)
    for step in range(longest):
        for tile in range(tiles):
            if starts[tile] + step < starts[tile + 1]:
                take_out(tile, np.uint64(starts[tile] + step), step == 0)
        for tile in range(tiles):
            if starts[tile] + step < starts[tile + 1]:
                weigh(tile, np.uint64(starts[tile] + step))
        for tile in range(tiles):
            if starts[tile] + step < starts[tile + 1]:
                propose(tile, np.uint64(starts[tile] + step))
        for tile in range(tiles):
            if starts[tile] + step < starts[tile + 1]:
                settle(tile, np.uint64(starts[tile] + step))
    for tile in range(tiles):
        for k in range(topic_count):
            totals_after[tile, k] = totals[tile, k]


@njit(inline="always")
def _two_uniforms(seed: np.uint64, position: np.uint64) -> tuple[np.float32, np.float32]:
    """SplitMix64 (Steele, Lea and Flood 2014), read as two 23-bit numbers in [0, 1)."""
    bits = seed + position * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    high, low = np.int32(bits >> np.uint64(41)), np.int32(np.uint32(bits) >> np.uint32(9))
    return np.float32(high) * np.float32(2.0**-23), np.float32(low) * np.float32(2.0**-23)
