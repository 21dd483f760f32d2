"""The study folder: reading it, and changing it all at once or not at all."""

import filecmp
import json
import shutil
import sys
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

import polars as pl
from filelock import FileLock, Timeout

from claimscope import __version__
from claimscope.corpus.guard import input_digests
from claimscope.errors import ClaimscopeError
from claimscope.files import explaining_full_disk, in_utf8, is_read_only, require_free
from claimscope.progress import log
from claimscope.study.journal import Journal, drafted
from claimscope.study.migrations import StoredManifest, can_migrate, migrate
from claimscope.study.ownership import UNLISTED, digest, written_files
from claimscope.study.schema import (
    ARTICLES,
    ASSIGNMENTS,
    CACHE,
    CLAIM_RECORDS,
    CODEBOOK,
    COLUMNS,
    DRAFT,
    ESTIMATE_FILES,
    FIGURES,
    FORMAT_VERSION,
    HISTORY,
    LOCK,
    MANIFEST,
    MATCHES,
    POST_MATCHES,
    POSTS,
    REPORT,
    TEACHING_CODES,
    UNCOVERED,
    VALIDATION,
    WRITTEN,
    Manifest,
)

_SHOWN = (
    *(CLAIM_RECORDS, POSTS, ARTICLES, ASSIGNMENTS, MATCHES, UNCOVERED, VALIDATION, TEACHING_CODES),
    *ESTIMATE_FILES.values(),
)

StudyPath = str | PathLike[str]


class _Files:
    """A folder's files, or those ``below``, with the new versions in ``changes`` laid over them."""

    def __init__(self, below: Path | _Files, changes: Path | None = None) -> None:
        self._below, self._changes = below, changes
        self.removed: set[str] = set()

    @classmethod
    def temporary(cls, below: _Files) -> Self:
        changes = Path(mkdtemp(prefix="claimscope-"))
        files = cls(below, changes)
        weakref.finalize(files, shutil.rmtree, changes, ignore_errors=True)
        return files

    def is_changed(self, name: str) -> bool:
        return name in self.removed or bool(self._changes and (self._changes / name).exists())

    def file(self, name: str) -> Path:
        if self._changes and self.is_changed(name):
            return self._changes / name
        return self._below / name if isinstance(self._below, Path) else self._below.file(name)

    def has(self, name: str) -> bool:
        return self.file(name).exists()

    def new_file(self, name: str) -> Path:
        assert self._changes, "Only a draft or a migration writes."
        self.removed.discard(name)
        (self._changes / name).parent.mkdir(parents=True, exist_ok=True)
        return self._changes / name

    def remove(self, *names: str) -> None:
        for name in names:
            self.new_file(name).unlink(missing_ok=True)
            self.removed.add(name)


class StudyFolder:
    """A study's files, and its record of how they were made (``manifest``)."""

    _migrated_from: bytes | None = None  # An older study's manifest, which any update replaces.
    _unfinished: Journal | None = None  # An update whose files could not all be moved yet.

    def __init__(self, path: StudyPath) -> None:
        self.path = Path(path).expanduser()
        self._open()

    def _open(self) -> None:
        if Journal.find(self.path):
            with suppress(ClaimscopeError), _locked(self.path, wait=10):
                _finish_update(self.path)
        root = in_utf8(self.path)
        self._unfinished = journal = Journal.find(root)
        files = _Files(root, journal.draft if journal else None)
        files.removed.update(journal.removed if journal else ())
        stored = _read_manifest(self.path, files.file(MANIFEST))
        is_older = stored["format_version"] < FORMAT_VERSION
        self._files = _Files.temporary(files) if is_older else files
        self._migrated_from = files.file(MANIFEST).read_bytes() if is_older else None
        self.manifest: Manifest = migrate(self._files, stored)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def cache(self) -> Path:
        """Vectors and judgements. Deleting this folder costs only time."""
        return self.path / CACHE

    def file(self, name: str) -> Path:
        if self._unfinished:
            if self._unfinished != Journal.find(in_utf8(self.path)):
                self._open()
        elif self._migrated_from and self._migrated_from != (self.path / MANIFEST).read_bytes():
            self._open()
        return self._files.file(name)

    def has(self, name: str) -> bool:
        """False for a file of the researcher's own that only shares the name."""
        return self.file(name).exists() and (self._files.is_changed(name) or self._wrote(name))

    def _wrote(self, name: str) -> bool:
        return name in UNLISTED or name in written_files(self.path, self._files.file(WRITTEN))

    def has_whole(self, name: str) -> bool:
        """Whether a Parquet table is there and can be opened."""
        try:
            self.scan(name)
        except ClaimscopeError:
            return False
        return True

    def scan(self, name: str) -> pl.LazyFrame:
        """One of the study's Parquet tables, such as ``matches.parquet``."""
        step = "discover" if name in (POSTS, ASSIGNMENTS, POST_MATCHES) else "trace"
        if not self.has(name):
            raise ClaimscopeError(f"{self.path} has no {name}. Run `claimscope {step}` first.")
        try:
            table = pl.scan_parquet(self.file(name), glob=False)
            table.collect_schema()
        except pl.exceptions.PolarsError as error:
            raise ClaimscopeError(
                f"{self.file(name)} is damaged. Run `claimscope {step}` again."
            ) from error
        return table


class Draft(StudyFolder):
    """A study being changed. Reads see the changes; nobody else does until they are whole."""

    def __init__(self, path: Path) -> None:
        self.path, root = path, in_utf8(path)
        self._files = _Files(root, root / DRAFT)
        self._written = written_files(path)
        self.sheet_read: str | None = None  # The digest of the one spreadsheet it may replace.
        is_study = (path / MANIFEST).exists()
        stored = _read_manifest(path, path / MANIFEST) if is_study else None
        self.manifest = migrate(self._files, stored) if stored else {}

    def _wrote(self, name: str) -> bool:
        return name in UNLISTED or name in self._written

    def new_file(self, name: str) -> Path:
        """Where to write the next version of ``name``."""
        self._refuse_to_overwrite(name)
        return self._files.new_file(name)

    def _refuse_to_overwrite(self, name: str) -> None:
        in_the_way = [each for each in Path(name).parents if (self.path / each).is_file()]
        if (self.path / name).exists() and not self._wrote(name):
            in_the_way.append(Path(name))
        if in_the_way:
            raise ClaimscopeError(
                f"claimscope did not write {self.path / in_the_way[0]}, and needs that name. "
                "Move or rename it, and run the command again."
            )

    def is_changed(self, name: str) -> bool:
        return self._files.is_changed(name)

    def before(self) -> StudyFolder | None:
        """The study without these changes, unless it is new."""
        return StudyFolder(self.path) if (self.path / MANIFEST).exists() else None

    def keeps(self, *names: str) -> bool:
        """Whether these tables are whole, and still as the study had them."""
        return all(not self.is_changed(name) and self.has_whole(name) for name in names)

    def join_parts(self, name: str, parts: list[Path]) -> None:
        """Make one Parquet table of drafted parts, without holding them in memory."""
        pl.scan_parquet(parts, glob=False).sink_parquet(self.new_file(name), row_group_size=32_768)
        for part in parts:
            part.unlink()

    def remove(self, *names: str) -> None:
        """Drop files that the change has made stale."""
        self._files.remove(*filter(self.has, names))

    def _commit(self) -> None:
        if outdated := self._outdates_report():
            figures = self.manifest["report"]["figures"]
            self.remove(REPORT, *(f"{FIGURES}/{Path(name).name}" for name in figures))
            self.manifest["report"]["figures"] = []
        if inputs := input_digests(self.path):
            self.manifest["inputs"] = sorted(inputs.union(self.manifest.get("inputs", [])))
        record = {**self.manifest, "format_version": FORMAT_VERSION, "claimscope": __version__}
        text = json.dumps(record, indent=2, ensure_ascii=False, default=str)
        self.new_file(MANIFEST).write_text(text + "\n", encoding="utf-8")
        journal = self._journal()
        journal.write()
        journal.replay()
        if outdated:
            log.warning(
                "%s and its figures showed earlier results, and are removed. Run `claimscope "
                "report %s` to make them again.",
                REPORT,
                self.path,
            )

    def _journal(self) -> Journal:
        draft, removed = self.path / DRAFT, sorted(self._files.removed)
        new = {name: digest(draft / name) for name in drafted(draft)}
        for name in new:
            self._refuse_to_overwrite(name)
        listed = (self._written | new).items()
        written = {name: sha for name, sha in listed if name not in (*removed, *UNLISTED)}
        text = json.dumps(written, indent=0, sort_keys=True)
        self.new_file(WRITTEN).write_text(text + "\n", encoding="utf-8")
        expected = {
            name: self._written.get(name) or digest(self.path / name)
            for name in (*new, *removed, WRITTEN)
        }
        # Release 0.1.0 recorded no digests, so any of its pages and figures may be retouched.
        for name in expected:
            if name == REPORT or name.startswith(f"{FIGURES}/"):
                expected[name] = self._written.get(name)
        return Journal(draft, removed, expected | {CODEBOOK: self.sheet_read})

    def _outdates_report(self) -> bool:
        record = self.manifest.get("report")
        if not record or self.is_changed(REPORT) or not (self.has(REPORT) or record["figures"]):
            return False
        before = StudyFolder(self.path)  # Migrated too, since a new format is no new result.
        return any(
            self.has(name) != before.has(name)
            or (self.has(name) and not filecmp.cmp(self.file(name), before.file(name)))
            for name in filter(self.is_changed, _SHOWN)
        )


@contextmanager
def updating(
    path: StudyPath, *, create: bool = False, or_holding: str = MANIFEST
) -> Iterator[Draft]:
    """Lock a study and yield a draft of it, which becomes the study if the block succeeds.

    A folder that is not yet a study will do with ``create``, or if it has the file ``or_holding``.
    """
    path = Path(path).expanduser()
    is_new = not path.exists()
    if not (path / MANIFEST).exists() and not Journal.find(path):
        if not create and not (path / or_holding).exists():
            raise _not_a_study(path)
        _refuse_to_overwrite(path)
        path.mkdir(parents=True, exist_ok=True)
    with explaining_full_disk(path), ExitStack() as once_unlocked, _locked(path):
        if is_new:  # Windows cannot delete a lock that is held.
            once_unlocked.callback(_remove_if_unused, path)
        with _drafting(path) as draft:
            yield draft


def _remove_if_unused(path: Path) -> None:
    if {file.name for file in path.iterdir()} <= {LOCK}:
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def _drafting(path: Path) -> Iterator[Draft]:
    _finish_update(path)
    for name in written_files(path):
        if not name.startswith(f"{HISTORY}/"):
            require_free(path / name)
    for left_by_a_killed_run in (path / CACHE).rglob(".partial-*"):
        left_by_a_killed_run.unlink(missing_ok=True)
    try:
        draft = Draft(path)
        yield draft
        draft._commit()
    finally:
        if not Journal.find(path):
            shutil.rmtree(path / DRAFT, ignore_errors=True)


def _refuse_to_overwrite(path: Path) -> None:
    """A folder that is not a study may hold the user's own files under the names we write."""
    if path.is_file():
        raise ClaimscopeError(f"{path} is a file. A study is a folder, so name a new one.")
    for name in (*COLUMNS, REPORT):
        if name != CODEBOOK and (path / name).exists():
            raise ClaimscopeError(
                f"{path} is not a study, and making it one would replace its {name}. "
                "Name a new folder."
            )


@contextmanager
def _locked(path: Path, wait: float = 0) -> Iterator[None]:
    # On Windows the library would delete the file, which may be the researcher's own.
    lock = FileLock(path / LOCK, preserve_lock_file=sys.platform == "win32")
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise ClaimscopeError(
            f"Another claimscope run is using {path}. Wait for it to finish, or stop it."
        ) from None
    except OSError as error:
        if not is_read_only(error):
            raise
        raise ClaimscopeError(
            f"{path} is read-only. To change the study, copy it or allow writing."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _finish_update(path: Path) -> None:
    """Apply a draft that has a journal, and discard one that has none."""
    if journal := Journal.find(path):
        journal.replay()
    shutil.rmtree(path / DRAFT, ignore_errors=True)


def _not_a_study(path: Path) -> ClaimscopeError:
    return ClaimscopeError(
        f"{path} is not a study: it has no {MANIFEST}. Make one with `claimscope discover`."
    )


def _read_manifest(path: Path, file: Path) -> StoredManifest:
    damaged = ClaimscopeError(
        f"{path / MANIFEST} is damaged. Restore it from a copy, or put {CODEBOOK} and {CACHE}/ "
        "in a new folder and run the steps there."
    )
    try:
        manifest: StoredManifest = json.loads(file.read_text(encoding="utf-8"))
        version = manifest["format_version"] = int(manifest["format_version"])
    except FileNotFoundError, NotADirectoryError:
        raise _not_a_study(path) from None
    except (ValueError, KeyError, TypeError) as error:
        raise damaged from error
    if not can_migrate(version):
        raise damaged
    if version > FORMAT_VERSION:
        raise ClaimscopeError(
            f"{path} has study format {version}, and this claimscope reads up to "
            f"{FORMAT_VERSION}. Upgrade claimscope to open it."
        )
    return manifest
