"""Turn paths, folders, globs and archives into plain files, one at a time."""

import glob
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from claimscope.corpus.archives import unpack
from claimscope.corpus.inputs import InputFile
from claimscope.corpus.names import beside_posts, is_clutter, natural_order, suffix_of, wanted
from claimscope.errors import ClaimscopeError
from claimscope.files import in_utf8
from claimscope.study.schema import MANIFEST

_TOPICS = {"topics.json", "topics.html"}  # What marks the folder of a topic model.


def is_glob(text: str) -> bool:
    return any(sign in text for sign in "*?[")


def matching_paths(pattern: str) -> list[Path]:
    found = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH111, PTH207
    return [Path(name) for name in found if not is_clutter(Path(name).name)]


def input_files(
    paths: Iterable[str | os.PathLike[str]], *, may_be_cut: bool = False
) -> Iterator[InputFile]:
    """Each file under the paths, once. A mistyped path fails before anything is read."""
    found: dict[Path, tuple[Path, str, bool]] = {}
    for given in paths:
        for path, name, collected in _expand(os.fspath(given)):
            found.setdefault(path.resolve(), (path, name, collected))
    # A glob or a shell names the files of an export one by one.
    for name in beside_posts({path.as_posix() for path in found}):
        del found[Path(name)]
    with TemporaryDirectory(prefix="claimscope-") as scratch:
        for path, name, collected in found.values():
            readable = in_utf8(path.parent) / path.name
            file = InputFile(name, readable, suffix_of(name), path, Path(scratch), collected)
            if not path.is_file():  # A pipe can be read only once.
                file.path = file.origin = file.scratch / "piped"
                with path.open("rb") as pipe, file.path.open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            yield from unpack(file, may_be_cut=may_be_cut)


def files_under(given: str | os.PathLike[str]) -> list[Path]:
    """What a path, folder or glob would read; nothing if it names nothing."""
    with suppress(ClaimscopeError):
        return [path for path, _, _ in _expand(os.fspath(given))]
    return []


def _expand(given: str) -> list[tuple[Path, str, bool]]:
    path = Path(os.path.expanduser(given))  # noqa: PTH111  (Path's fails on an unknown user)
    if given and os.path.isdir(path):  # noqa: PTH112  (Path's fails on a very long name)
        if not (names := wanted(_names_under(path))):
            raise ClaimscopeError(f"The folder {given} holds no files.")
        return [(path / name, name, True) for name in names]
    if given and os.path.exists(path):  # noqa: PTH110
        return [(path, path.name, False)]
    if is_glob(given) and (matches := matching_paths(given)):
        files = [match for match in matches if not match.is_dir()]
        files += [m / name for m in matches if m.is_dir() for name in wanted(_names_under(m))]
        if files:
            top = Path(os.path.commonpath([file.parent for file in files]))
            names = sorted({file.relative_to(top).as_posix() for file in files}, key=natural_order)
            return [(top / name, name, len(names) > 1) for name in names]
    raise ClaimscopeError(_not_found(given, path))


def _not_found(given: str, path: Path) -> str:
    from difflib import get_close_matches

    shown = repr(given if len(given) < 200 else given[:199] + "…")
    if re.match(r"https?:[/\\]", given):
        return f"{shown} is a web address. Download the file, and give its path."
    if is_glob(given):
        return f"No file matches {shown}."
    beside = [other.name for other in matching_paths(glob.escape(str(path.parent)) + "/*")]
    near = get_close_matches(path.name, beside, 1, 0.75)
    return f"There is no file or folder {shown}." + "".join(f" Did you mean {n}?" for n in near)


def _names_under(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        is_top = Path(parent) == folder
        if MANIFEST in names and is_top:
            raise ClaimscopeError(f"{folder} is a study. Name a file in it, or your own data.")
        if MANIFEST in names or (_TOPICS.issubset(names) and not is_top):
            folders.clear()
            continue
        here = Path(parent).resolve()
        # A link back to a folder above would never end.
        folders[:] = [name for name in folders if not here.is_relative_to((here / name).resolve())]
        yield from ((Path(parent) / name).relative_to(folder).as_posix() for name in names)
