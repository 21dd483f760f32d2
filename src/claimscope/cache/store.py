"""Rows of numbers on disk, keyed by text, so that nothing is computed twice.

A shard is two NumPy files: ``NAME.rows.npy``, and ``NAME.keys.npy`` with each row's key and
checksum. The second is written last, so a killed run leaves a shard whole or invisible.
Shards lie in a folder named for the precision that made them, which on a cluster is the worker's.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.cache.jobs import Job, Rows, run_shards, slots
from claimscope.files import replacing, unless_read_only
from claimscope.progress import log, task
from claimscope.transformer.devices import FLOAT32, float32_only

Keys = NDArray[np.uint64]
Positions = NDArray[np.intp]

_ROW_BITS = 16  # A place is a shard's number, then this many bits for the row in it.
_FEWEST_ROWS = 64  # In a shard that is made smaller so that every worker has one.
_INDEX_BYTES = 16
_HEADER_BYTES = 128  # Of a NumPy file with two dimensions.
# What NumPy raises for a file that is missing, cut short or garbled.
_DAMAGE = (FileNotFoundError, EOFError, ValueError, IndexError, TypeError, SyntaxError, TokenError)


def text_keys(texts: Iterable[str]) -> Keys:
    """The first 64 bits of each text's BLAKE2b hash."""
    digests = (hashlib.blake2b(text.encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8")


def _sums(rows: Rows) -> Keys:
    """A row's checksum is this, mixed with its key."""
    words = rows.view(np.uint16)
    sums: Keys = np.einsum("ij,j->i", words, _factors(words.shape[1])).astype(np.uint64)
    return sums


@cache
def _factors(count: int) -> NDArray[np.uint32]:
    return np.arange(1, 2 * count, 2, dtype=np.uint32) * np.uint32(0x9E3779B1)


def _folder_name(precision: str) -> str:
    return re.sub(r"[^\w ()-]", "_", precision)


class RowStore:
    """Holds 24 bytes a row in memory; the rows themselves are read when asked for.

    With no folder nothing is kept, and repeats are merged only within one call. A row made at
    any of a model's precisions is used, its own first, unless float32 has been asked for.
    """

    def __init__(
        self, folder: Path | None, shard_rows: int, activity: str, unit: str, job: Job | None = None
    ) -> None:
        self.computed = 0
        self.precisions: set[str] = set()  # Of the rows that have been given out.
        self.seconds_per_row = 0.0  # On one worker, when rows were last computed.
        self.bytes_per_row = 0
        self._activity, self._unit = activity, unit
        self._folder = folder
        self._shard_rows = shard_rows
        self._job = job or Job(None, lambda _, rows: rows, worth_sending=False)
        self._shards: list[str] = []  # Each is PRECISION/NAME.
        self._known: set[str] = set()
        self._layouts: dict[str, tuple[Path, int, np.dtype, int]] = {}
        self._keys: Keys = np.empty(0, np.uint64)
        self._places = np.empty(0, np.int64)
        self._sums: Keys = np.empty(0, np.uint64)

    def slots(self) -> int:
        """How many shards can be computed at once."""
        return slots(self._job)

    def lacks(self, keys: Keys) -> NDArray[np.bool_]:
        """Whether each key's row would have to be computed."""
        self._index_new_shards()
        return self._find(keys) < 0

    def get(self, keys: Keys, inputs_at: Callable[[Positions], Any]) -> Rows:
        """A row for each of at least one key.

        ``inputs_at`` gives the job's inputs for some positions; with no job, their rows.
        """
        distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        if ((entries := self._find(distinct)) < 0).any():
            self._index_new_shards()
            entries = self._find(distinct)
        parts = self._read(entries)
        absent = np.ones(len(distinct), bool)
        for positions, _ in parts:
            absent[positions] = False
        # In the order given, so that the same input later reads few shards at a time.
        missing = np.flatnonzero(absent)[np.argsort(first[absent])]
        if len(missing):
            parts += self._compute(distinct, missing, lambda some: inputs_at(first[some]))
        rows = np.empty((len(keys), parts[0][1].shape[1]), parts[0][1].dtype)
        while parts:
            positions, part = parts.pop()
            rows[first[positions]] = part
        repeats = np.flatnonzero(first[inverse] != np.arange(len(keys)))
        rows[repeats] = rows[first[inverse[repeats]]]
        return rows

    def _compute(
        self, keys: Keys, missing: Positions, inputs_at: Callable[[Positions], Any]
    ) -> list[tuple[Positions, Rows]]:
        size = min(self._shard_rows, max(_FEWEST_ROWS, -(-len(missing) // self.slots())))
        shards = np.split(missing, range(size, len(missing), size))
        parts, seconds = [], 0.0
        with task(self._activity, len(missing), self._unit) as advance:
            for number, done in run_shards(self._job, map(inputs_at, shards)):
                rows = np.ascontiguousarray(done.rows)
                self._write(keys[shards[number]], rows, done.precision)
                parts.append((shards[number], rows))
                self.precisions.add(_folder_name(done.precision))
                self.computed += len(rows)
                seconds += done.seconds
                advance(len(rows))
        self.seconds_per_row = seconds / len(missing)
        return parts

    def _find(self, keys: Keys) -> Positions:
        """Each key's entry in the index, or -1."""
        if not len(self._keys):
            return np.full(len(keys), -1)
        nearest = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[nearest] == keys, nearest, -1)

    def _read(self, entries: Positions) -> list[tuple[Positions, Rows]]:
        """Repeated texts send one batch to hundreds of shards, so little is done for each."""
        held = np.flatnonzero(entries >= 0)
        held = held[np.argsort(self._places[entries[held]])]
        places, sums = self._places[entries[held]], self._sums[entries[held]]
        starts = np.flatnonzero(np.diff(places, prepend=-2) != 1)
        runs = np.column_stack(
            [*np.divmod(places[starts], 2**_ROW_BITS), np.diff(starts, append=len(held))]
        )
        parts, end = [], 0
        for shard, own in groupby(runs.tolist(), itemgetter(0)):
            name, spans = self._shards[shard], [(row, count) for _, row, count in own]
            start, end = end, end + sum(count for _, count in spans)
            try:
                rows = self._load(name, spans, end - start)
                whole = _sums(rows).tobytes() == sums[start:end].tobytes()
            except _DAMAGE:
                whole = False
            if whole:
                parts.append((held[start:end], rows))
                self.precisions.add(name.partition("/")[0])
            else:
                self._discard(name)
                kept = self._places >> _ROW_BITS != shard
                self._keys, self._places = self._keys[kept], self._places[kept]
                self._sums = self._sums[kept]
        return parts

    def _write(self, keys: Keys, rows: Rows, precision: str) -> None:
        if self._folder is None:
            return
        self.bytes_per_row = rows[0].nbytes + _INDEX_BYTES
        index = np.stack([keys, keys ^ _sums(rows)])
        name = f"{_folder_name(precision)}/{hashlib.sha256(index.tobytes()).hexdigest()[:20]}"
        for kind, array in (("rows", rows), ("keys", index)):
            with unless_read_only(), replacing(self._path(name, kind)) as temporary:
                np.save(temporary, array)

    def _index_new_shards(self) -> None:
        if self._folder is None:
            return
        # Making a Path of each of thousands of files would take ten times as long.
        names = {
            f"{precision.name}/{file.removesuffix('.keys.npy')}"
            for precision in self._folder.glob(f"{FLOAT32 if float32_only() else '*'}/")
            for file in os.listdir(precision)  # noqa: PTH208
            if file.endswith(".keys.npy") and not file.startswith(".")
        }
        own = f"{_folder_name(self._job.precision)}/"
        indexes, places = [], []
        for name in sorted(names - self._known, key=lambda name: (not name.startswith(own), name)):
            try:
                # Parsing thousands of headers would take longer than reading all their keys.
                index = np.frombuffer(self._path(name, "keys").read_bytes()[_HEADER_BYTES:], "<u8")
                indexes.append(index.reshape(2, -1))
            except _DAMAGE:
                self._discard(name)
                continue
            places.append((len(self._shards) << _ROW_BITS) + np.arange(len(index) // 2))
            self._shards.append(name)
            self._known.add(name)
        if indexes:
            keys, checksums = np.hstack(indexes)
            # Of two rows for one key, the one indexed first stays in front, and is the one found.
            order = np.argsort(keys, kind="stable")
            at = np.searchsorted(self._keys, keys[order], side="right")
            self._keys = np.insert(self._keys, at, keys[order])
            self._places = np.insert(self._places, at, np.concatenate(places)[order])
            self._sums = np.insert(self._sums, at, (keys ^ checksums)[order])

    def _discard(self, name: str) -> None:
        log.warning("A cached shard is damaged or gone, so it is being made again: %s", name)
        self._known.discard(name)
        self._layouts.pop(name, None)
        for kind in ("keys", "rows"):
            with unless_read_only():
                self._path(name, kind).unlink(missing_ok=True)

    def _load(self, name: str, spans: list[tuple[int, int]], total: int) -> Rows:
        """Each span is a first row and a number of rows."""
        if name not in self._layouts:
            array = np.load(path := self._path(name, "rows"), mmap_mode="r")
            self._layouts[name] = path, array.shape[1], array.dtype, array.offset
        path, width, dtype, offset = self._layouts[name]
        rows, done = np.empty((total, width), dtype), 0
        with path.open("rb", buffering=0) as file:
            for row, count in spans:
                file.seek(offset + row * width * dtype.itemsize)
                if file.readinto(span := rows[done : (done := done + count)].data) < span.nbytes:
                    raise EOFError
        return rows

    def _path(self, name: str, kind: str) -> Path:
        assert self._folder is not None
        return self._folder / f"{name}.{kind}.npy"
