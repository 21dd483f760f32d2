"""A fitted model as one safetensors file: arrays, and JSON details in the header."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from claimscope.errors import ClaimscopeError

FORMAT_VERSION = 1

Arrays = dict[str, NDArray[Any]]


def model_bytes(arrays: Arrays, details: dict[str, Any]) -> bytes:
    """The file's content, which is the same whenever the model is."""
    header = json.dumps({**details, "format_version": FORMAT_VERSION}, sort_keys=True)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return save(contiguous, metadata={"claimscope": header})


@contextmanager
def opened_model(path: Path, noun: str) -> Iterator[tuple[Arrays, dict[str, Any]]]:
    """Yield the arrays and details. A part that the block finds missing is reported as damage."""
    if not path.is_file():
        raise ClaimscopeError(f"There is no {noun} at {path}.")
    try:
        with safe_open(path, framework="numpy") as file:
            details = json.loads(file.metadata()["claimscope"])
            names = file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
        if details["format_version"] > FORMAT_VERSION:
            raise ClaimscopeError(f"{path} was made by a later claimscope. Upgrade to open it.")
        yield arrays, details
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ClaimscopeError(f"{path} is damaged, or is no {noun}. Fit it again.") from error
