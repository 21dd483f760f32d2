"""Files that are either whole or absent, and the per-user cache folder."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from claimscope.errors import ClaimscopeError

_FULL_DISK = ("No space left on device", "not enough space on the disk", "quota exceeded")


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def explaining_full_disk(path: Path) -> Iterator[None]:
    """Polars reports a full disk as a fault in the file, so it is recognised by its words."""
    try:
        yield
    except Exception as error:
        if not any(words in str(error) for words in _FULL_DISK):
            raise
        raise ClaimscopeError(
            f"The disk that holds {path} is full. Free some space and run the command again; "
            "nothing has been lost."
        ) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write; it replaces ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        with explaining_full_disk(path.parent):
            yield temporary
            flush_to_disk(temporary)
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def user_cache() -> Path:
    """The folder for things that can be made again, such as compiled models."""
    return Path(os.environ.get("CLAIMSCOPE_CACHE") or user_cache_path("claimscope"))
