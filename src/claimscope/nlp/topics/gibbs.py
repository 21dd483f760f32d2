"""A collapsed Gibbs sampler for LDA that uses every core and is repeatable on any number.

Documents and words are each cut into P blocks, which makes P by P tiles of tokens. The tiles on
one diagonal share no document and no word, so they are sampled at once (Yan, Xu and Qi 2009).
Only the topics' totals lag, until the diagonal ends. P depends on the corpus alone; a small
corpus is one tile, and is sampled exactly.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from claimscope.kernels.simd import padded_zeros
from claimscope.nlp.topics.dirichlet import CountHistogram, Prior
from claimscope.nlp.topics.gibbs_kernel import Chain, count_assignments, sweep
from claimscope.threads import kernel_threads

# The number of blocks, and the tokens that it takes to keep that many threads usefully busy.
_BLOCKS_FROM = {1: 0, 2: 1e4, 4: 5e4, 8: 4e5, 16: 2e6, 24: 6e6, 48: 4e7}


class GibbsSampler:
    """``blocks`` overrides P."""

    def __init__(
        self, counts: csr_array, alpha: Prior, beta: Prior, seed: int, blocks: int | None = None
    ) -> None:
        self.alpha, self.beta = alpha, beta
        self._random = np.random.default_rng(seed)
        self._lengths = counts.sum(axis=1)
        tokens = int(self._lengths.sum())
        self._blocks = blocks or max(p for p, least in _BLOCKS_FROM.items() if least <= tokens)
        documents, words, tile_starts = _tiles(counts, self._blocks)
        small = self._lengths.max() <= np.iinfo(np.uint16).max
        self.chain = Chain(
            documents=documents,
            words=words,
            topics=self._random.integers(len(alpha), size=tokens, dtype=np.uint16),
            tile_starts=tile_starts,
            document_topic=padded_zeros(counts.shape[0], len(alpha), "u2" if small else "i4"),
            word_topic=padded_zeros(counts.shape[1], len(alpha), np.int32),
            topic_totals=np.zeros(len(alpha), dtype=np.int64),
        )
        count_assignments(self.chain)

    def step(self) -> None:
        seeds = self._random.integers(2**64, size=(self._blocks, self._blocks), dtype=np.uint64)
        alpha, beta = self.alpha.astype(np.float32), self.beta.astype(np.float32)
        with kernel_threads(self._blocks) as threads:
            together = 2 if self._blocks % (2 * threads) == 0 else 1
            sweep(self.chain, alpha, beta, float(self.beta.sum()), seeds, together)

    def log_likelihood(self) -> float:
        """log p(words, topics | alpha, beta)."""
        documents, topics = self._histograms()
        return documents.log_likelihood(self.alpha) + topics.log_likelihood(self.beta)

    def optimize_priors(self) -> None:
        documents, topics = self._histograms()
        self.alpha = documents.fitted_prior(self.alpha, keep_shape=False)
        self.beta = topics.fitted_prior(self.beta, keep_shape=True)

    def word_topic(self) -> NDArray[np.float32]:
        """Words by topics: the tokens that the present sample gives to each."""
        return self.chain.word_topic[:, : len(self.alpha)].astype(np.float32)

    def _histograms(self) -> tuple[CountHistogram, CountHistogram]:
        return (
            CountHistogram.of(self.chain.document_topic, self._lengths, axis=1),
            CountHistogram.of(self.chain.word_topic, self.chain.topic_totals, axis=0),
        )


def _tiles(
    counts: csr_array, blocks: int
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int64]]:
    """Each token's document and word, tile by tile, and where each tile starts."""
    cells = counts.tocsc().tocoo()
    document_block = _even_blocks(counts.sum(axis=1), blocks)[cells.row]
    word_block = _even_blocks(counts.sum(axis=0), blocks)[cells.col]
    tile = (word_block - document_block) % blocks * blocks + document_block
    order = np.argsort(tile, kind="stable")
    repeats = cells.data[order]
    sizes = np.bincount(tile, weights=cells.data, minlength=blocks * blocks)
    return (
        np.repeat(cells.row[order].astype(np.uint32), repeats),
        np.repeat(cells.col[order].astype(np.uint32), repeats),
        np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64),
    )


def _even_blocks(sizes: NDArray[np.int64], blocks: int) -> NDArray[np.int16]:
    """Cut the items, in order, into blocks with about equally many tokens."""
    middles = np.cumsum(sizes) - sizes / 2
    block: NDArray[np.int16] = (middles * blocks // (sizes.sum() + 1)).astype(np.int16)
    return block
