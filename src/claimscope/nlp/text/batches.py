"""Texts in batches of about equal size, to bound memory and to share among cores."""

from itertools import pairwise

import numpy as np
import polars as pl

_BATCH_BYTES = 1 << 20


def text_batches(texts: pl.Series) -> list[pl.Series]:
    """Consecutive slices of about a megabyte. There is always at least one."""
    batch_of = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64) // _BATCH_BYTES
    cuts = [0, *(np.flatnonzero(np.diff(batch_of)) + 1).tolist(), len(texts)]
    return [texts[start:end] for start, end in pairwise(cuts)]
