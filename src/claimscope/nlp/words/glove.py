"""GloVe (Pennington, Socher and Manning 2014) on every core, and repeatable on any number.

The tiles of one round share no word, so they train at once with no lock and no lost update.
A tile's words also stay in the processor's cache, which cells in a wholly random order do not.
"""

from concurrent.futures import Executor

import numpy as np

from claimscope.errors import ClaimscopeError
from claimscope.kernels.simd import LANES, padded_zeros
from claimscope.nlp.words.cooccurrence import Tiles, counted_tiles
from claimscope.nlp.words.corpus import WordCorpus
from claimscope.nlp.words.glove_kernel import train_cells
from claimscope.nlp.words.options import GloveOptions
from claimscope.nlp.words.vectors import WordVectors
from claimscope.progress import log, task
from claimscope.threads import thread_pool
from claimscope.transformer.tensors import Floats

_NEVER_MOVES = 1e30


def train_glove(corpus: WordCorpus, window: int, options: GloveOptions) -> WordVectors:
    with counted_tiles(corpus, window, options.x_max, options.memory * 10**6) as tiles:
        if not tiles.pairs:
            raise ClaimscopeError("No text has two words that are common enough to train on.")
        model = Glove(tiles, _first_biases(corpus, window), options)
        with thread_pool() as pool, task("Training", options.epochs, "epochs") as done:
            for _ in range(options.epochs):
                loss = model.train_epoch(pool)
                done(1)
    sizes = f"{len(corpus.places):,} tokens, {tiles.pairs:,} pairs of words"
    log.info("%s. Mean weighted squared error in the last epoch: %.4f", sizes, loss)
    return WordVectors(corpus.words, model.vectors(), "the trained vectors")


def _first_biases(corpus: WordCorpus, window: int) -> Floats:
    """Most of the way to b + b' = log X for independent words.

    The vectors then need not learn how common each word is, which would blur their cosines.
    """
    row_sums = corpus.counts * 2 * (1 / np.arange(1, window + 1)).sum()
    return np.asarray(0.8 * np.log(row_sums / np.sqrt(row_sums.sum())), np.float32)


class Glove:
    """``states`` is [blocks, slots, a word's state], as ``glove_kernel`` lays that out."""

    def __init__(self, tiles: Tiles, biases: Floats, options: GloveOptions) -> None:
        self._tiles, self._options = tiles, options
        self._random = np.random.default_rng(options.seed)
        size = options.dimensions
        width = -(-(size + 2) // LANES) * LANES
        shape = (tiles.blocks, tiles.slots)
        self.states = padded_zeros(shape[0] * shape[1], 4 * width).reshape(*shape, -1)
        self._parts = self.states.reshape(*shape, 4, width)
        for block, parts in enumerate(self._parts):
            parts[:, :2, :size] = (
                self._random.random((shape[1], 2, size), np.float32) - 0.5
            ) / size
            parts[:, 2:] = 1
            own = biases[block :: tiles.blocks]
            for part, bias, one in ((0, size, size + 1), (1, size + 1, size)):
                # Biases take first steps of size one, whatever the learning rate.
                parts[: len(own), part, bias] = own
                parts[:, part + 2, bias] = options.learning_rate**2
                parts[:, part, one], parts[:, part + 2, one] = 1, _NEVER_MOVES

    def train_epoch(self, pool: Executor) -> float:
        """One update for each cell. Gives their mean weighted squared error."""
        rounds = self._random.permutation(self._tiles.blocks).tolist()
        loss = sum(sum(pool.map(self._train_tile, self._tiles.round(number))) for number in rounds)
        return loss / (2 * self._tiles.pairs)

    def part(self, number: int) -> Floats:
        """[w, b, 1] for 0 and [w', 1, b'] for 1, with a row for each word in the corpus's order."""
        values = self._parts[:, :, number, : self._options.dimensions + 2]
        return values.transpose(1, 0, 2).reshape(-1, values.shape[2])[: self._tiles.words]

    def vectors(self) -> Floats:
        """w + w' for each word."""
        return self.part(0)[:, :-2] + self.part(1)[:, :-2]

    def _train_tile(self, tile: tuple[int, int]) -> float:
        rows, columns = self.states[tile[0]], self.states[tile[1]]
        rate = self._options.learning_rate
        return sum(train_cells(rows, columns, cells, rate) for cells in self._tiles.cells(tile))
