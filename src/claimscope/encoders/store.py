"""Rows of numbers on disk, keyed by text, so that nothing is computed twice.

A shard is two NumPy files: ``NAME.rows.npy``, and ``NAME.keys.npy`` with each row's key and
checksum. The second is written last, so a killed run leaves a shard whole or invisible.
"""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.files import replacing
from claimscope.progress import log, task

Keys = NDArray[np.uint64]
Rows = NDArray[Any]
Positions = NDArray[np.intp]

_ROW_BITS = 16  # A place is a shard's number, then this many bits for the row in it.
# What NumPy raises for a file that is missing, cut short or garbled.
_DAMAGE = (FileNotFoundError, EOFError, ValueError, IndexError, TypeError, SyntaxError, TokenError)


def text_keys(texts: Iterable[str]) -> Keys:
    """The first 64 bits of each text's BLAKE2b hash."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def _checksums(keys: Keys, rows: Rows) -> Keys:
    words = rows.view(np.uint16)
    factors = np.arange(1, 2 * words.shape[1], 2, dtype=np.uint32) * np.uint32(0x9E3779B1)
    sums: Keys = np.einsum("ij,j->i", words, factors).astype(np.uint64)
    return keys ^ sums


class RowStore:
    """Holds 16 bytes a row in memory; the rows themselves are read when asked for.

    With no folder nothing is kept, and repeats are merged only within one call.
    """

    def __init__(self, folder: Path | None, shard_rows: int, activity: str, unit: str) -> None:
        self.computed = 0
        self._activity, self._unit = activity, unit
        self._folder = folder
        self._shard_rows = shard_rows
        self._shards: list[str] = []
        self._known: set[str] = set()
        self._keys: Keys = np.empty(0, np.uint64)
        self._places = np.empty(0, np.int64)

    def get(self, keys: Keys, compute: Callable[[Positions], Rows]) -> Rows:
        """A row for each of at least one key; ``compute`` makes those at the given positions."""
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        if (self._find(distinct) < 0).any():
            self._index_new_shards()
        parts = self._read(distinct)
        absent = np.ones(len(distinct), bool)
        for positions, _ in parts:
            absent[positions] = False
        # In the order given, so that the same input later reads few shards at a time.
        missing = np.flatnonzero(absent)[np.argsort(first[absent])]
        with task(self._activity, len(missing), self._unit) as advance:
            for start in range(0, len(missing), self._shard_rows):
                positions = missing[start : start + self._shard_rows]
                parts.append((positions, np.ascontiguousarray(compute(first[positions]))))
                self._write(distinct[positions], parts[-1][1])
                self.computed += len(positions)
                advance(len(positions))
        rows = np.empty((len(distinct), parts[0][1].shape[1]), parts[0][1].dtype)
        while parts:
            positions, part = parts.pop()
            rows[positions] = part
        return rows[inverse]

    def _find(self, keys: Keys) -> NDArray[np.int64]:
        """Each key's place, or -1."""
        if not len(self._keys):
            return np.full(len(keys), -1)
        nearest = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[nearest] == keys, self._places[nearest], -1)

    def _read(self, keys: Keys) -> list[tuple[Positions, Rows]]:
        places = self._find(keys)
        held = np.argsort(places)[np.count_nonzero(places < 0) :]
        shards, starts = np.unique(places[held] >> _ROW_BITS, return_index=True)
        parts = []
        for shard, positions in zip(shards, np.split(held, starts)[1:], strict=True):
            wanted = places[positions] & (2**_ROW_BITS - 1)
            try:
                rows = self._load(self._shards[shard], "rows")[wanted]
                sums = self._load(self._shards[shard], "keys")[1, wanted]
                whole = np.array_equal(_checksums(keys[positions], rows), sums)
            except _DAMAGE:
                whole = False
            if whole:
                parts.append((positions, rows))
            else:
                self._discard(self._shards[shard])
                kept = self._places >> _ROW_BITS != shard
                self._keys, self._places = self._keys[kept], self._places[kept]
        return parts

    def _write(self, keys: Keys, rows: Rows) -> None:
        if self._folder is None:
            return
        index = np.stack([keys, _checksums(keys, rows)])
        name = hashlib.sha256(index.tobytes()).hexdigest()[:20]
        for kind, array in (("rows", rows), ("keys", index)):
            with replacing(self._path(name, kind)) as temporary:
                np.save(temporary, array)

    def _index_new_shards(self) -> None:
        if self._folder is None:
            return
        names = {path.name.partition(".")[0] for path in self._folder.glob("[!.]*.keys.npy")}
        keys, places = [], []
        for name in sorted(names - self._known):
            try:
                keys.append(np.array(self._load(name, "keys")[0], np.uint64))
            except _DAMAGE:
                self._discard(name)
                continue
            places.append((len(self._shards) << _ROW_BITS) + np.arange(len(keys[-1])))
            self._shards.append(name)
            self._known.add(name)
        if keys:
            new_keys = np.concatenate(keys)
            order = np.argsort(new_keys)
            at = np.searchsorted(self._keys, new_keys[order])
            self._keys = np.insert(self._keys, at, new_keys[order])
            self._places = np.insert(self._places, at, np.concatenate(places)[order])

    def _discard(self, name: str) -> None:
        log.warning("A cached shard is damaged or gone, so it is being made again: %s", name)
        self._known.discard(name)
        for kind in ("keys", "rows"):
            self._path(name, kind).unlink(missing_ok=True)

    def _load(self, name: str, kind: str) -> Rows:
        return np.asarray(np.load(self._path(name, kind), mmap_mode="r"))

    def _path(self, name: str, kind: str) -> Path:
        assert self._folder is not None
        return self._folder / f"{name}.{kind}.npy"
