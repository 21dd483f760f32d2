"""The one guard of every output: it is never an input, nor a study's or researcher's file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from claimscope.corpus.parts import are_paths, output_kind
from claimscope.corpus.sources import files_under
from claimscope.errors import ClaimscopeError
from claimscope.files import file_sha256, require_free
from claimscope.options import running_inputs
from claimscope.study.schema import MANIFEST, OWN_NAMES

_METHOD = re.compile(r"^[A-Za-z-]{3,}:")  # As in the encoder mean:FILE.
_MOST_NAMES = 100  # A longer list that is not all paths is texts.
_LARGEST_TABLE = 2**25  # Of a codebook, sheet or list, in bytes. The reader hashes the corpora.
# The kinds of file that some command takes from a folder. Other results are passed over.
_READ_AGAIN = (None, "corpus", "sheet", "match")


def protect(path: Path, *sources: object) -> None:
    """Refuse ``path`` as an output, if writing it would lose something.

    Every argument of the public function that is running counts as an input, as do ``sources``.
    """
    path = path.expanduser()
    _refuse_study_file(path)
    if not path.is_file():
        return
    for given, may_be_folder in (*running_inputs(), *((source, True) for source in sources)):
        names, may_be_paths = _names_in(given)
        for name in names:
            found = files_under(name) if may_be_folder and may_be_paths else []
            if _is_among(path, _enclosing_file(name)) or (
                _is_among(path, found) and (len(found) == 1 or output_kind(path) in _READ_AGAIN)
            ):
                raise ClaimscopeError(
                    f"{path} is also an input, and would be lost. Name another file."
                )
            _refuse_study_source(path, Path(os.path.expanduser(name)))  # noqa: PTH111
    beside_a_study = any((each.parent / MANIFEST).is_file() for each in (path, path.resolve()))
    if beside_a_study and output_kind(path) in (None, "sheet"):
        raise ClaimscopeError(
            f"{path} is in a study's folder, and may be your own work. Delete it, or name another "
            "file."
        )
    require_free(path)


def _is_among(path: Path, files: list[Path]) -> bool:
    return any(file.exists() and path.samefile(file) for file in files)


def input_digests(study: Path) -> set[str]:
    """The hashes by which ``protect`` will know the running function's small files."""
    found: set[str] = set()
    for given, may_be_files in running_inputs():
        names, are_files = _names_in(given)
        for name in names if may_be_files and are_files else ():
            files = files_under(name) if Path(name) != study else []
            if len(files) <= _MOST_NAMES:
                found |= {
                    file_sha256(f)
                    for f in files
                    if f.is_file() and f.stat().st_size < _LARGEST_TABLE
                }
    return found


def _refuse_study_file(path: Path) -> None:
    for spelling in (path.parent.resolve() / path.name, path.resolve()):
        for inside in (spelling, *spelling.parents):
            if inside.name.casefold() in OWN_NAMES and (inside.parent / MANIFEST).is_file():
                raise ClaimscopeError(
                    f"{inside} belongs to the study in that folder. Write somewhere else."
                )


def _refuse_study_source(path: Path, study: Path) -> None:
    """A study's record has the hash of each file that it was made from."""
    is_study = os.path.isfile(study / MANIFEST)  # noqa: PTH113  (Path's fails on a very long name)
    if is_study and file_sha256(path).encode() in (study / MANIFEST).read_bytes():
        raise ClaimscopeError(
            f"{path} is an input of the study {study}, and would be lost. Name another file."
        )


def _names_in(given: object) -> tuple[list[str], bool]:
    """An argument's strings, and whether the reader would take them for paths and not texts."""
    if isinstance(given, Mapping):
        given = list(given.values())
    is_list = isinstance(given, list | tuple)
    items = given if isinstance(given, list | tuple) else [given]
    named = [item for item in items if isinstance(item, str | os.PathLike)]
    paths = not is_list or are_paths(named)
    return [os.fspath(name) for name in (named if paths else named[:_MOST_NAMES])], paths


def _enclosing_file(name: str) -> list[Path]:
    """The file that is named, or the archive that it lies in."""
    paths = (Path(os.path.expanduser(each)) for each in (name, _METHOD.sub("", name)))  # noqa: PTH111
    return [file for path in paths for file in (path, *path.parents) if os.path.isfile(file)]  # noqa: PTH113
