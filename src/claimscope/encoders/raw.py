"""Vectors before they are scaled to length one."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.encoders.cached import SHARD_TEXTS
from claimscope.encoders.loading import bag_of_words, load_encoder, load_pooled
from claimscope.encoders.names import CLAIM_ENCODER, DEFAULT_ENCODER, parse_name
from claimscope.encoders.protocol import RawEncoder, Vectors, checked_rows
from claimscope.errors import ClaimscopeError, option
from claimscope.progress import task


def raw_vectors(spec: Any, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
    """A row for each text, and whether the text was cut."""
    spec = DEFAULT_ENCODER if spec is None else spec
    if spec == CLAIM_ENCODER:
        raise ClaimscopeError(f"{spec} has no {option('raw')} vectors: only directions were tuned.")
    if bag_of_words(spec):
        raise ClaimscopeError(
            f"{spec} has no {option('raw')} vectors. `claimscope count` gives raw counts."
        )
    is_model = isinstance(spec, str | os.PathLike) and not parse_name(spec).method
    encoder = load_pooled(spec, "") if is_model else load_encoder(spec, texts)
    vectors, cut = np.empty((0, 0), np.float32), np.zeros(len(texts), bool)
    with task("Embedding", len(texts), "texts") as done:
        for start in range(0, len(texts), SHARD_TEXTS):
            shard = slice(start, start + SHARD_TEXTS)
            if isinstance(encoder, RawEncoder):
                rows, cut[shard] = encoder.raw_noting_cuts(texts[shard])
            else:
                rows = encoder.encode(texts[shard])
            rows = checked_rows(encoder, rows, len(texts[shard]))
            if not start:
                vectors = np.empty((len(texts), rows.shape[1]), np.float32)
            vectors[shard] = rows
            done(len(rows))
    return vectors, cut
