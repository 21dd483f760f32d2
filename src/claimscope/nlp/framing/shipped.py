"""The file of default sentiment models. ``weights/sentiment.md`` describes it."""

import zlib
from functools import cache
from pathlib import Path

from safetensors import safe_open

from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.tensors import as_float32

WEIGHTS = Path(__file__).parent / "weights" / "sentiment.safetensors"


def base_model() -> str:
    """The encoder that the models were trained on, as ``name@revision``."""
    with safe_open(WEIGHTS, "np") as file:
        return str(file.metadata()["base"])


def linear(name: str) -> Affine:
    """The last layer for sentences, ``score``, or the one for ``words``."""
    with safe_open(WEIGHTS, "np") as file:
        return Affine(*(as_float32(file.get_tensor(f"{name}.{part}")) for part in Affine._fields))


@cache
def ordinary_words() -> frozenset[str]:
    """English words that are not names, in lower case."""
    with safe_open(WEIGHTS, "np") as file:
        return frozenset(zlib.decompress(file.get_tensor("ordinary_words")).decode().split())
