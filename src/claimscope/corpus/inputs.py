"""What a format's reader is given, and what it hands back."""

import errno
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from claimscope.corpus.options import TextOptions
from claimscope.errors import ClaimscopeError, option

Batches = Iterator[pl.DataFrame]
BATCH_BYTES = 16 * 2**20

# A reader fills this column for records that are no text, such as an API's error messages.
PROBLEM = "\0problem"
DAMAGED, WITHHELD, ERROR = "damaged record", "withheld article", "error record"
DELETED, DIRECT, FOR_FOLLOWERS = "deleted or blocked post", "private message", "followers-only post"
SERVICE = "service message"
CUT = "the file is cut off, and whatever followed is missing"

type Article = dict[str, str | None]


@dataclass(frozen=True)
class Request:
    """What the caller is after."""

    options: TextOptions
    # Plain names that mark a row as the header, and a worksheet as the table.
    header_names: Collection[str]
    option_prefix: str = ""
    streaming: bool = False  # Whether memory must stay flat, whatever the size of the file.
    any_table: bool = False  # Whether a table is wanted, with or without texts.

    def option(self, keyword: str, value: object = ...) -> str:
        """A reading option as the user would write it, for a message."""
        return option(self.option_prefix + keyword, value)


@dataclass
class InputFile:
    """One unpacked file on disk."""

    name: str  # For messages and accounts, so without the folders above what the user named.
    path: Path
    suffix: str  # In lower case, and without .gz or the like.
    origin: Path  # The file that the user has, which may be an archive.
    scratch: Path  # For temporary files, which last until the next file is read.
    collected: bool  # Found in a folder, glob or archive, and not named by itself.
    format: str = ""
    rows: int = 0
    is_one_text: bool = False  # Whether it may share a batch with the files beside it.
    is_cut: bool = False  # Whether it was unpacked from a stream that ends early.
    untyped: bool = False  # Whether its reader gives every cell as text, numbers included.
    # The cause and place of each record that could not be parsed, and is set aside.
    faults: list[tuple[str, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Names in archives and on disk may hold line breaks, or bytes that are not text.
        self.name = re.sub("[\0-\x1f\ud800-\udfff]", "\ufffd", self.name)

    def head(self, size: int = 2**16) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)

    def damaged(self, problem: object, place: str = "") -> ClaimscopeError:
        """The error for a file that cannot be read."""
        cause = str(problem).strip().partition("\n")[0].rstrip(".")[:200]
        return ClaimscopeError(
            f"Cannot read {self.name}{', ' if place else ''}{place}: {cause}. "
            "If the file is damaged or cut off, mend it or export it again."
        )


class NotTextsError(ClaimscopeError):
    """A file of a kind that holds no texts. Among others in a folder, it is listed and skipped."""


@contextmanager
def reading(file: InputFile, place: str = "") -> Iterator[None]:
    """Report whatever a format's library raises on a bad file as a message that names the file."""
    try:
        yield
    except ClaimscopeError, MemoryError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES):
            raise
        raise file.damaged(str(error) or type(error).__name__, place) from error
