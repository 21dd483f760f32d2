"""Texts a batch at a time on every core, for work that Polars or NumPy does without the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np
import polars as pl

from claimscope.threads import cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_BATCH_BYTES = 1 << 20


def text_batches(texts: pl.Series) -> list[pl.Series]:
    """Consecutive slices of about a megabyte. There is always at least one."""
    batch_of = np.cumsum(texts.str.len_bytes().to_numpy(), dtype=np.int64) // _BATCH_BYTES
    cuts = [0, *(np.flatnonzero(np.diff(batch_of)) + 1).tolist(), len(texts)]
    return [texts[start:end] for start, end in pairwise(cuts)]


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result]:
    if len(items) == 1:
        return [function(items[0])]
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))
