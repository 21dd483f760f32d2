"""Safetensors files as memory-mapped arrays.

The ``safetensors`` library copies whole tensors and gives NumPy no bfloat16. Mapping lets a
run touch only the rows of a large embedding table that its texts use.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from claimscope.errors import ClaimscopeError

Floats = NDArray[np.float32]

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "F64": "<f8", "I8": "i1", "U8": "u1"}


def as_float32(stored: NDArray[Any]) -> Floats:
    if stored.dtype == np.uint16:  # bfloat16 is the upper half of a float32.
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return np.asarray(stored, dtype=np.float32)


def unit_rows(vectors: NDArray[np.floating]) -> Floats:
    """Scale each row to length one; a row of zeros stays zero."""
    vectors = np.asarray(vectors, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Floats = vectors / np.maximum(lengths, np.float32(1e-12))
    return scaled


def map_tensors(paths: Iterable[Path]) -> dict[str, NDArray[Any]]:
    """The weights in the files, to be read through ``as_float32``, and any 8-bit steps."""
    tensors = {}
    for path in paths:
        try:
            data = np.asarray(np.memmap(path, mode="r"))
            body = 8 + int.from_bytes(data[:8].tobytes(), "little")
            for name, entry in json.loads(data[8:body].tobytes()).items():
                if entry.get("dtype") in _STORED_AS:
                    start, end = entry["data_offsets"]
                    values = data[body + start : body + end].view(_STORED_AS[entry["dtype"]])
                    tensors[name] = values.reshape(entry["shape"])
        except ValueError as error:
            raise ClaimscopeError(f"{path} is damaged. Delete it and fetch it again.") from error
    return tensors
