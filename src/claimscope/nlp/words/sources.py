"""Find a file of word vectors: on disk, inside an archive, or in a hub repository."""

import os
import re
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from claimscope.corpus.names import suffix_of, wanted
from claimscope.errors import ClaimscopeError
from claimscope.nlp.words.disk_cache import cached_vectors
from claimscope.nlp.words.vectors import WordVectors
from claimscope.transformer.hub import NotOnHub, download, repository_files

_SUFFIXES = (".txt", ".vec", ".bin", ".w2v", ".zip", ".tar", ".tgz", ".tsv", ".csv", ".parquet")
_NO_VECTORS = re.compile(r"(^|/)(readme|licen[cs]e|vocab|requirements)[^/]*$", re.IGNORECASE)
_ON_HUB = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w.-]+))?(?:/(.+))?", re.ASCII)


def names_a_file(source: str | os.PathLike[str]) -> bool:
    """Whether this is meant as a file of vectors, and not as a model's folder or hub name."""
    path = Path(source).expanduser()
    return not path.is_dir() and (on_disk(source) is not None or suffix_of(path.name) in _SUFFIXES)


def on_disk(source: str | os.PathLike[str]) -> Path | None:
    """The file that ``source`` is, or lies inside."""
    path = Path(source).expanduser()
    return next((file for file in (path, *path.parents) if os.path.isfile(file)), None)  # noqa: PTH113


def open_vectors(source: str | os.PathLike[str]) -> WordVectors:
    """``FILE``, ``ARCHIVE/MEMBER``, or ``owner/repository[@revision][/FILE[/MEMBER]]``."""
    path = Path(source).expanduser()
    if file := on_disk(source):
        return _open_file(file, "/".join(path.relative_to(file).parts))
    address = _ON_HUB.fullmatch(source) if isinstance(source, str) else None
    if not address or Path(path.parts[0]).is_dir() or (names_a_file(source) and not address[3]):
        raise ClaimscopeError(f"There is no file of word vectors '{os.fspath(source)}'.")
    filename, packed, member = (address[3] or "").partition(".zip/")
    file = _download(address[1], address[2], filename + packed[:-1])
    vectors = _open_file(file, member)
    # A study finds the vectors again by their name, which thus pins the repository's commit.
    commit, *inside = file.parts[len(file.parts) - file.parts[::-1].index("snapshots") :]
    vectors.name = "/".join([f"{address[1]}@{commit}", *inside, *filter(None, [member])])
    return vectors


def _open_file(path: Path, member: str) -> WordVectors:
    status = path.stat()
    stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return cached_vectors(f"{path.absolute()}/{member}", stamp, lambda: _read(path, member))


def _read(path: Path, member: str) -> WordVectors:
    from claimscope.corpus.archives import unpack
    from claimscope.corpus.inputs import InputFile, reading
    from claimscope.nlp.words.formats import read_vectors

    with TemporaryDirectory() as scratch:
        file = InputFile(path.name, path, suffix_of(path.name), path, Path(scratch), False)
        if file.head(4) == b"PK\3\4" and file.suffix != ".xlsx":
            with reading(file), zipfile.ZipFile(path) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
            if member not in names:
                member = _only_one(path.name, names, member)
        for inner in unpack(file):
            if inner.name == f"{file.name}/{member}" or not (member or inner.collected):
                return WordVectors(*read_vectors(inner), PurePosixPath(inner.name).name)
    raise ClaimscopeError(f"Name a file that {path.name} holds, as {path.name}/NAME.")


def _only_one(holder: str, names: Iterable[str], asked: str = "") -> str:
    files = [name for name in wanted(names) if not _NO_VECTORS.search(name)]
    files = [name for name in files if suffix_of(name) in _SUFFIXES] or files
    if len(files) == 1 and not asked:
        return files[0]
    if not files:
        raise ClaimscopeError(f"{holder} holds no file of word vectors.")
    raise ClaimscopeError(
        f"{holder} holds {', '.join(files[:8])}{' and more' * (len(files) > 8)}. "
        f"Name one, as in {holder}/{files[0]}."
    )


def _download(repository: str, revision: str | None, filename: str) -> Path:
    with suppress(NotOnHub):
        filename = filename or _only_one(repository, repository_files(repository, revision))
        if file := download(repository, filename, revision):
            return file
    raise ClaimscopeError(
        f"'{PurePosixPath(repository, filename)}' is no file here or on the hub. "
        "Check its spelling."
    )
