"""Vectors kept in the user's cache, so that a second load only maps them into memory.

A file is the float32 rows, then JSON with the words, then the length of that JSON.
"""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from claimscope.errors import ClaimscopeError
from claimscope.files import replacing, user_cache
from claimscope.nlp.words.vectors import WordVectors

_VERSION = 1


def cached_vectors(place: str, stamp: str, make: Callable[[], WordVectors]) -> WordVectors:
    """What ``make`` gives. One copy is kept for each ``place``, until its ``stamp`` changes."""
    path = user_cache() / "words" / hashlib.sha256(place.encode(errors="replace")).hexdigest()[:24]
    stamp = f"{_VERSION} {stamp}"
    with suppress(OSError, ValueError, KeyError, TypeError):
        if (found := _mapped(path, stamp)) is not None:
            return found
    made = make()
    details = {"stamp": stamp, "name": made.name, "revision": made.revision, "words": made.words}
    trailer = json.dumps(details | {"shape": made.vectors.shape}).encode()
    with suppress(OSError, ClaimscopeError), replacing(path) as new, new.open("wb") as file:
        made.vectors.tofile(file)
        file.write(trailer + len(trailer).to_bytes(8, "little"))
    return made


def _mapped(path: Path, stamp: str) -> WordVectors | None:
    data = np.memmap(path, mode="r")
    end = len(data) - 8 - int.from_bytes(data[-8:].tobytes(), "little")
    details = json.loads(data[end:-8].tobytes())
    if details["stamp"] != stamp:
        return None
    vectors = data[:end].view(np.float32).reshape(details["shape"])
    return WordVectors(details["words"], vectors, details["name"], details["revision"])
