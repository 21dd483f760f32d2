"""Files and folders that are either whole or absent, and the per-user cache folder."""

import errno
import hashlib
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

lazy from platformdirs import user_cache_path

from claimscope.errors import ClaimscopeError

_FULL_DISK = ("No space left on device", "not enough space on the disk", "quota exceeded")


def flush_to_disk(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def explaining_full_disk(path: Path | None = None) -> Iterator[None]:
    """Polars reports a full disk as a fault in the file, so it is recognised by its words."""
    try:
        yield
    except Exception as error:
        if not any(words in str(error) for words in _FULL_DISK):
            raise
        disk = f"The disk that holds {path}" if path else "A disk"
        raise ClaimscopeError(
            f"{disk} is full. Free some space and run the command again; nothing has been lost."
        ) from error


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_read_only(error: OSError) -> bool:
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS)


@contextmanager
def unless_read_only() -> Iterator[None]:
    """For writing that only saves time."""
    try:
        yield
    except OSError as error:
        if not is_read_only(error):
            raise


def require_free(file: Path) -> None:
    """Windows lets no program replace a file that a spreadsheet has open."""
    try:
        if file.is_file():
            file.open("rb+").close()
            file.replace(file)
    except PermissionError:
        raise ClaimscopeError(f"{in_use(file)} Then run the command again.") from None


def in_use(file: Path) -> str:
    return f"{file} is open in another program, or is read-only. Close or unlock it."


def in_utf8(folder: Path) -> Path:
    """The folder, or a link to it if its path is not UTF-8, since Polars opens no such path."""
    with suppress(UnicodeEncodeError):
        str(folder.absolute()).encode()
        return folder
    link = user_cache() / "links" / hashlib.sha256(bytes(folder.absolute())).hexdigest()[:16]
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(folder.absolute())
    return link


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write; it replaces ``path`` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = in_utf8(path.parent) / _partial_name(path)
    try:
        with explaining_full_disk(path.parent):
            yield temporary
            flush_to_disk(temporary)
            temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def writing_folder(path: Path, replaced: Sequence[str] = ()) -> Iterator[Path]:
    """Yield a folder to fill, whose files reach ``path`` only if the block succeeds.

    ``path`` must be absent or empty, unless ``replaced`` names every file that the block may
    write. Those are then replaced in that order, or removed if not written, and others stay.
    """
    path = path.resolve()
    in_place = bool(replaced) and path.is_dir()
    draft = (path if in_place else path.parent) / _partial_name(path)
    try:
        with explaining_full_disk(draft.parent):
            draft.mkdir(parents=True)
            yield draft
            for file in filter(Path.is_file, draft.rglob("*")):
                flush_to_disk(file)
            if in_place:
                _move_files(draft, path, replaced)
                return
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    try:
        if path.is_dir():
            path.rmdir()
        draft.rename(path)
    except OSError as error:
        raise ClaimscopeError(
            f"{path} was taken in the meantime, and is left as it is. The result is in {draft}."
        ) from error


def _move_files(draft: Path, folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if (draft / name).exists():
            (draft / name).replace(folder / name)
        else:
            (folder / name).unlink(missing_ok=True)
    draft.rmdir()


def _partial_name(path: Path) -> str:
    return f".partial-{uuid.uuid4().hex[:8]}-{path.name}"


def user_cache() -> Path:
    """The folder for things that can be made again, such as compiled models."""
    return Path(os.environ.get("CLAIMSCOPE_CACHE") or user_cache_path("claimscope")).expanduser()


def keep_if_possible(path: Path, content: bytes) -> None:
    """For what can be made again, so that a full or read-only disk costs only time."""
    with suppress(OSError, ClaimscopeError), replacing(path) as temporary:
        temporary.write_bytes(content)
