"""An encoder that embeds each distinct text once."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from claimscope.cache.jobs import Job, fingerprint_of
from claimscope.cache.store import Keys, Positions, RowStore, text_keys
from claimscope.encoders.protocol import CheapEncoder, Encoder, Vectors, encode_checked

SHARD_TEXTS = 2048
# Unit vectors are stored as 16-bit fixed point: half the disk, and cosines move by under 1e-4.
_FULL_SCALE = 32767


class VectorCache:
    """Unit vectors from ``encoder``, kept under ``folder`` by text and by fingerprint.

    A vector is the same whether it was just made or read back.
    """

    def __init__(self, folder: Path | None, encoder: Encoder, fingerprint: str = "") -> None:
        self.encoder = encoder
        self.fingerprint = fingerprint or fingerprint_of(encoder)
        name = hashlib.sha256(self.fingerprint.encode()).hexdigest()[:16]
        shards = Path(folder) / name if folder and self.fingerprint else None
        stays_here = isinstance(encoder, CheapEncoder) and not encoder.worth_sending
        job = Job(encoder, _embed, worth_sending=not stays_here)
        self.store = RowStore(shards, SHARD_TEXTS, "Embedding", "texts", job)

    @property
    def embedded(self) -> int:
        """How many texts had to be embedded so far."""
        return self.store.computed

    def encode(self, texts: Sequence[str]) -> Vectors:
        return self.encode_noting_cuts(texts)[0]

    def encode_noting_cuts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        return self.by_key(text_keys(texts), lambda wanted: [texts[n] for n in wanted.tolist()])

    def by_key(
        self, keys: Keys, texts_at: Callable[[Positions], list[str]]
    ) -> tuple[Vectors, NDArray[np.bool_]]:
        """Vectors and cut flags for ``text_keys``; texts are asked for only if not cached."""
        if not len(keys):
            return encode_checked(self.encoder, [""])[0][:0], np.zeros(0, bool)
        rows = self.store.get(keys, texts_at)
        return rows[:, :-1] * np.float32(1 / _FULL_SCALE), rows[:, -1] > 0


def _embed(encoder: Encoder, texts: list[str]) -> NDArray[np.int16]:
    vectors, cut = encode_checked(encoder, texts)
    return np.column_stack([np.rint(vectors * _FULL_SCALE), cut]).astype(np.int16)
