"""Relative positions, for the families that add them to the attention scores."""

import numpy as np
from numpy.typing import NDArray

from claimscope.threads import one_blas_thread
from claimscope.transformer.attention import TABLE_MARGIN
from claimscope.transformer.checkpoint import Checkpoint
from claimscope.transformer.tensors import Floats


def distance_tables(checkpoint: Checkpoint, max_tokens: int) -> list[Floats]:
    """Each block's ``tables`` for ``attend``. The last axis is the other token's offset."""
    reach = max_tokens + TABLE_MARGIN
    offsets = np.arange(-reach, reach + 1)
    if checkpoint.family == "deberta-v2":
        with one_blas_thread():
            return _deberta_tables(checkpoint, offsets)
    shared = np.zeros((0, 0, 0, 0), np.float32)
    if checkpoint.family == "mpnet":
        table = checkpoint.tensor("encoder.relative_attention_bias.weight")
        # Offsets run from a key here, and ``attend`` scales the scores after adding these.
        unscaled = table[_mpnet_buckets(-offsets)] * (checkpoint.width / checkpoint.heads) ** 0.5
        shared = np.ascontiguousarray(unscaled.T[None, :, None])
    return [shared] * checkpoint.depth


def _deberta_tables(checkpoint: Checkpoint, offsets: NDArray[np.int64]) -> list[Floats]:
    table = checkpoint.tensor("encoder.rel_embeddings.weight")
    norm = checkpoint.affine("encoder.LayerNorm")
    spread = np.sqrt(table.var(axis=1, keepdims=True) + checkpoint.epsilon)
    vectors = (table - table.mean(axis=1, keepdims=True)) / spread * norm.weight + norm.bias
    # Both terms look up query - key: minus the offset from a query, the offset from a key.
    by_offset = [vectors[_deberta_buckets(checkpoint, sign * offsets)].T for sign in (-1, 1)]
    tables = np.empty((checkpoint.depth, 2, checkpoint.width, len(offsets)), np.float32)
    for block in range(checkpoint.depth):
        for out, part, columns in zip(tables[block], ("key", "query"), by_offset, strict=True):
            weight, bias = checkpoint.part(block, part)
            np.matmul(weight, columns, out=out)
            out += bias[:, None]
    return list(tables.reshape(checkpoint.depth, 2, checkpoint.heads, -1, len(offsets)))


def _mpnet_buckets(offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each side has 8 exact buckets, then 8 that grow by the square root of two."""
    size = np.abs(offsets)
    far = 8 + (np.log2(np.maximum(size, 8) / 8) * 2).astype(np.int64)
    return np.asarray(16 * (offsets > 0) + np.where(size < 8, size, np.minimum(far, 15)))


def _deberta_buckets(checkpoint: Checkpoint, distances: NDArray[np.int64]) -> NDArray[np.int64]:
    span = checkpoint.config["position_buckets"]
    reach = checkpoint.config.get("max_relative_positions", -1)
    reach = reach if reach > 0 else checkpoint.max_tokens
    exact = span // 2
    size = np.maximum(np.abs(distances), exact)
    far = np.ceil(np.log(size / exact) / np.log((reach - 1) / exact) * (exact - 1)) + exact
    buckets = np.where(size > exact, np.sign(distances) * far, distances)
    return np.asarray(np.clip(buckets + span, 0, 2 * span - 1), dtype=np.int64)
