"""How often words stand near each other, in tiles that GloVe can train on at once.

X[i, j] adds up 1 / distance over every use of j within the window of a use of i. A row is summed
whole from the index of its word, so nothing is hashed, sorted or merged.

Word w belongs to block ``w % blocks``. X is symmetric, so each pair of words is kept once: block a
has tiles with itself and with the next ``blocks // 2`` blocks, going round.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from claimscope.files import explaining_full_disk
from claimscope.kernels.compiling import compiled
from claimscope.kernels.simd import prefetch
from claimscope.nlp.words.corpus import EDGE, WordCorpus
from claimscope.progress import task
from claimscope.threads import cores, in_parallel

# The two words' slots in their blocks, log X, and the weight of the pair's error.
CELL = np.dtype([("row", "u2"), ("column", "u2"), ("target", "f4"), ("weight", "f4")])
WEIGHT_POWER = 0.75

Cells = NDArray[Any]

# The number of blocks, which is odd, and the tokens from which that many pay.
_BLOCKS_FROM = {1: 0, 7: 2e4, 15: 5e5, 31: 3e6, 63: 5e7, 127: 4e8}
_MOST_SLOTS = 2**16
_LOOK_AHEAD = 8


class Tiles:
    """The cells of each pair of blocks: in memory while there is ``room``, then in ``spill``."""

    def __init__(self, corpus: WordCorpus, room: int, spill: IO[bytes]) -> None:
        self.words = len(corpus.words)
        blocks = max(p for p, least in _BLOCKS_FROM.items() if least <= len(corpus.places))
        self.blocks = max(blocks, self.words // _MOST_SLOTS + 1) | 1
        self.slots = -(-self.words // self.blocks)
        self.pairs = self.spilled_bytes = 0
        self._parts: dict[tuple[int, int], list[Cells | tuple[int, int]]] = {}
        self._room, self._spill, self._lock = room, spill, threading.Lock()

    def add(self, tile: tuple[int, int], cells: Cells) -> None:
        with self._lock:
            parts = self._parts.setdefault(tile, [])
            self.pairs += len(cells)
            if cells.nbytes <= self._room:
                self._room -= cells.nbytes
                parts.append(cells.copy())
            else:
                self._spill.write(cells.data)
                parts.append((self.spilled_bytes, cells.nbytes))
                self.spilled_bytes += cells.nbytes

    def cells(self, tile: tuple[int, int]) -> Iterator[Cells]:
        """The tile in parts. Where they are cut depends on the budget; their order does not."""
        for part in self._parts.get(tile, ()):
            if isinstance(part, tuple):
                cells = np.empty(part[1] // CELL.itemsize, CELL)
                with self._lock:
                    self._spill.seek(part[0])
                    self._spill.readinto(cells.data)  # type: ignore[attr-defined]
                yield cells
            else:
                yield part

    def round(self, number: int) -> list[tuple[int, int]]:
        """Tiles that share no block. The rounds from 0 to ``blocks`` hold every tile once."""
        steps = range(self.blocks // 2, -1, -1)
        firsts = [(number - step) * (self.blocks + 1) // 2 % self.blocks for step in steps]
        return [(a, (a + step) % self.blocks) for a, step in zip(firsts, steps, strict=True)]


@contextmanager
def counted_tiles(corpus: WordCorpus, window: int, x_max: float, budget: int) -> Iterator[Tiles]:
    """Three quarters of ``budget`` bytes hold finished cells, and the rest those being counted."""
    with explaining_full_disk(Path(gettempdir())), TemporaryFile() as spill:
        tiles = Tiles(corpus, budget * 3 // 4, spill)
        blocks = tiles.blocks
        # A part of a tile has room for a whole row more than it usually gets.
        workspace = budget // 4 // min(cores(), blocks) // CELL.itemsize // (blocks // 2 + 1)
        room = min(workspace, tiles.slots * 64) + tiles.slots

        def count_block(block: int) -> None:
            parts = np.empty((blocks // 2 + 1, room), CELL)
            word = block
            while word < tiles.words:
                sizes = np.zeros(len(parts), np.int64)
                word = _count_rows(*corpus[1:], window, x_max, word, blocks, parts, sizes)
                for step in np.flatnonzero(sizes).tolist():
                    tiles.add((block, (block + step) % blocks), parts[step, : sizes[step]])
            done(1)

        with task("Counting", blocks, "blocks") as done:
            in_parallel(count_block, range(blocks))
        yield tiles


def context_counts(corpus: WordCorpus, word: int, window: int) -> NDArray[np.float64]:
    """The row X[word]."""
    sums, seen = np.zeros(len(corpus.words)), np.empty(len(corpus.words) + 1, np.uint32)
    places = corpus.places[corpus.starts[word] : corpus.starts[word + 1]]
    _sum_row(corpus.stream, places, window, sums, seen)
    return sums


@compiled(nogil=True, error_model="numpy")
def _sum_row(
    stream: NDArray[np.int32],
    places: NDArray[np.uint32],
    window: int,
    sums: NDArray[np.float64],
    seen: NDArray[np.uint32],
) -> int:
    """Add the windows round ``places`` to ``sums``. Lists the words met, and gives their number."""
    shares = 1 / np.arange(window + 1)
    line = stream.reshape(1, -1)
    found = np.uint64(0)
    for use in range(len(places)):
        coming = np.int64(places[min(use + _LOOK_AHEAD, len(places) - 1)])
        for near in (-10, 0, 10):
            prefetch(line, 0, coming + near)
        for side in (-1, 1):
            for distance in range(1, window + 1):
                word = stream[np.uint64(places[use] + side * distance)]
                if word == EDGE:
                    break
                other = np.uint32(word)
                seen[found] = other
                found += np.uint64(sums[other] == 0)
                sums[other] += shares[np.uint64(distance)]
    return np.int64(found)  # type: ignore[return-value]


@compiled(nogil=True, error_model="numpy")
def _count_rows(
    stream: NDArray[np.int32],
    places: NDArray[np.uint32],
    starts: NDArray[np.int64],
    window: int,
    x_max: float,
    word: int,
    blocks: int,
    parts: Cells,
    sizes: NDArray[np.int64],
) -> int:
    """Put the rows of a block into its tiles, from ``word`` until one is full. Gives the next."""
    words = len(starts) - 1
    sums, seen = np.zeros(words), np.empty(words + 1, np.uint32)
    full = parts.shape[1] - -(-words // blocks)
    log_x_max = np.float32(math.log(x_max))
    while word < words and sizes.max() <= full:
        found = _sum_row(stream, places[starts[word] : starts[word + 1]], window, sums, seen)
        row, block = divmod(word, blocks)
        for other in seen[:found]:
            column = np.uint32(other) // np.uint32(blocks)
            step = np.int64(other) - np.int64(column) * blocks - block
            step += blocks * (step < 0)
            if step < len(parts) and (step > 0 or other >= word):
                cell = parts[step, sizes[step]]
                sizes[step] += 1
                cell.row, cell.column = row, column
                cell.target = math.log(np.float32(sums[other]))
                below = min(cell.target - log_x_max, np.float32(0))
                cell.weight = math.exp(np.float32(WEIGHT_POWER) * below)
            sums[other] = 0
        word += blocks
    return word
