"""Find texts that share at least half of their three-word phrases.

Each text gets a one-permutation MinHash (Li, Owen and Zhang 2012): its phrases are hashed into
128 bins, and each bin keeps its least hash. The share of bins on which two texts agree estimates
the Jaccard similarity of their phrases. Sorting by a few bins at a time brings likely pairs next
to each other, so the work grows as n log n however alike the texts are.
"""

import string
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

Signatures = NDArray[np.uint16]  # [texts, _BINS]
Places = NDArray[np.intp]

SIMILARITY = 0.5
_BINS = 128
_CHUNK_BYTES = 2**19  # Small enough to stay in the processor's cache.
_MIX = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93], np.uint64)
_FIRST_BYTES = np.array([2 ** (8 * n) - 1 for n in range(9)], np.uint64)
_EMPTY = np.iinfo(np.uint32).max

# ASCII punctuation parts words and ASCII capitals are lowered; all else is a letter.
_FOLD = np.arange(256, dtype=np.uint8)
_FOLD[:33] = _FOLD[list(string.punctuation.encode())] = 0
_FOLD[ord("A") : ord("Z") + 1] += 32
# Outlets differ in quotes and dashes, and Chinese and Japanese part phrases with these alone.
_PUNCTUATION = list("‘’“”„–—…«»\xa0。、，！？")


def signatures(texts: pl.Series) -> Signatures:
    ends = texts.str.len_bytes().cast(pl.Int64).cum_sum().to_numpy()
    cuts = np.unique(np.searchsorted(ends, np.arange(0, ends[-1], _CHUNK_BYTES)))
    spans = pairwise([*cuts.tolist(), len(texts)])
    # NumPy and Polars release the interpreter's lock for nearly all of this.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return np.concatenate(list(pool.map(_sign, (texts[start:end] for start, end in spans))))


def _sign(texts: pl.Series) -> Signatures:
    encoded = texts.str.replace_many(_PUNCTUATION, [" "]).cast(pl.Binary).to_list()
    data = b" ".join([b"", *encoded, b" " * 8]).translate(_FOLD.tobytes())
    is_letter = np.frombuffer(data, np.uint8) != 0
    edges = np.flatnonzero(is_letter[1:] != is_letter[:-1]) + 1
    starts, lengths = edges[0::2], edges[1::2] - edges[0::2]

    # A word is its first eight bytes and its length.
    eight_bytes = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    words = eight_bytes[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    words = (words + lengths.view(np.uint64)) * _MIX[0]
    words ^= words >> np.uint64(29)
    phrases = (words[:-2] * _MIX[1] + words[1:-1]) * _MIX[2] + words[2:] * _MIX[1]

    bounds = np.searchsorted(starts, np.cumsum([0, *(len(text) + 1 for text in encoded)]))
    owner = np.repeat(np.arange(len(encoded)), np.diff(bounds))
    # Phrases that run from one text into the next go to a spare row.
    owner = np.where(owner[:-2] == owner[2:], owner[2:], len(encoded))
    bins = owner * _BINS + (phrases >> np.uint64(57)).view(np.int64)
    least = np.full((len(encoded) + 1) * _BINS, _EMPTY, np.uint32)
    np.minimum.at(least, bins, (phrases >> np.uint64(25)).astype(np.uint32))
    return _filled(least.reshape(-1, _BINS)[:-1], texts)


def _filled(least: NDArray[np.uint32], texts: pl.Series) -> Signatures:
    """An empty bin borrows from the nearest full one before it (Shrivastava and Li 2014)."""
    is_full = least != _EMPTY
    lender = np.maximum.accumulate(np.where(is_full, np.arange(_BINS, dtype=np.int8), -1), axis=1)
    lender = np.where(lender < 0, lender[:, -1:], lender)
    filled = np.take_along_axis(least, lender, axis=1).astype(np.uint16)
    # With hardly any phrases, as in a long run of one word, a text is like only itself.
    bare = is_full.sum(axis=1) < 8
    own = texts.hash().to_numpy()[bare, None] * (2 * np.arange(_BINS, dtype=np.uint64) + _MIX[0])
    filled[bare] = own >> np.uint64(48)
    return filled


def group_leaders(blocks: list[Signatures], chosen: Places) -> Places:
    """For each chosen row of the blocks, the place in ``chosen`` of the first of its group."""
    table = np.concatenate(blocks)[chosen]
    leaders = np.arange(len(table))
    for band in range(_BINS // 4):
        # Neighbouring bins may share a lender, so a band takes four that lie far apart.
        keys = np.ascontiguousarray(table[:, band :: _BINS // 4]).view("<u8").ravel()
        order = pl.Series(keys).arg_sort().to_numpy().astype(np.intp)
        first_bins = keys[order] >> np.uint64(32)
        alike = np.flatnonzero(first_bins[1:] == first_bins[:-1])
        left, right = order[alike], order[alike + 1]
        apart = leaders[left] != leaders[right]
        left, right = left[apart], right[apart]
        close = np.zeros(len(left), bool)
        for start in range(0, len(left), 4096):
            some = slice(start, start + 4096)
            close[some] = (table[left[some]] == table[right[some]]).sum(1) >= SIMILARITY * _BINS
        leaders = _joined(leaders, left[close], right[close])
    return leaders


def _joined(leaders: Places, left: Places, right: Places) -> Places:
    """Union-find over arrays: hook each pair's later leader to its earlier, then flatten."""
    while (leaders[left] != leaders[right]).any():
        pair = leaders[left], leaders[right]
        np.minimum.at(leaders, np.maximum(*pair), np.minimum(*pair))
        while (leaders != (above := leaders[leaders])).any():
            leaders = above
    return leaders
