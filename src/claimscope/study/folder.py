"""The study folder: reading it, and changing it all at once or not at all."""

import filecmp
import json
import shutil
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import mkdtemp
from typing import Self

import polars as pl
from filelock import FileLock, Timeout

from claimscope import __version__
from claimscope.errors import ClaimscopeError
from claimscope.files import explaining_full_disk, flush_to_disk, replacing
from claimscope.progress import log
from claimscope.study.migrations import StoredManifest, can_migrate, migrate
from claimscope.study.schema import (
    ARTICLES,
    ASSIGNMENTS,
    CACHE,
    CLAIM_RECORDS,
    CODEBOOK,
    DRAFT,
    EDITS,
    ESTIMATE_FILES,
    FIGURES,
    FORMAT_VERSION,
    JOURNAL,
    LOCK,
    MANIFEST,
    MATCHES,
    PASSAGES,
    POST_MATCHES,
    POSTS,
    REPORT,
    TEACHING_CODES,
    TRENDS,
    UNCOVERED,
    VALIDATION,
    Manifest,
)

_WRITTEN = (
    POSTS,
    ARTICLES,
    PASSAGES,
    ASSIGNMENTS,
    POST_MATCHES,
    UNCOVERED,
    MATCHES,
    TRENDS,
    EDITS,
    REPORT,
)
_SHOWN = (
    *(CLAIM_RECORDS, POSTS, ARTICLES, ASSIGNMENTS, MATCHES, UNCOVERED, VALIDATION, TEACHING_CODES),
    *ESTIMATE_FILES.values(),
)

StudyPath = str | PathLike[str]


class _Files:
    """A folder's files, with the new versions in ``changes`` laid over them."""

    def __init__(self, path: Path, changes: Path | None = None) -> None:
        self._path, self._changes = path, changes
        self.removed: set[str] = set()

    @classmethod
    def temporary(cls, path: Path) -> Self:
        changes = Path(mkdtemp(prefix="claimscope-"))
        files = cls(path, changes)
        weakref.finalize(files, shutil.rmtree, changes, ignore_errors=True)
        return files

    def file(self, name: str) -> Path:
        if self._changes and (name in self.removed or (self._changes / name).exists()):
            return self._changes / name
        return self._path / name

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

    def __init__(self, path: StudyPath) -> None:
        self.path = Path(path).expanduser()
        self._open()

    def _open(self) -> None:
        if (self.path / DRAFT / JOURNAL).exists():
            with _locked(self.path, wait=10):
                _finish_update(self.path)
        stored = _read_manifest(self.path)
        is_older = stored["format_version"] < FORMAT_VERSION
        self._files = _Files.temporary(self.path) if is_older else _Files(self.path)
        self._migrated_from = (self.path / MANIFEST).read_bytes() if is_older else None
        self.manifest: Manifest = migrate(self._files, stored)

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def cache(self) -> Path:
        """Vectors and judgements. Deleting this folder costs only time."""
        return self.path / CACHE

    def file(self, name: str) -> Path:
        if self._migrated_from and self._migrated_from != (self.path / MANIFEST).read_bytes():
            self._open()
        return self._files.file(name)

    def has(self, name: str) -> bool:
        return self.file(name).exists()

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
        self.path = path
        self.before_commit: list[Callable[[], None]] = []
        self._files = _Files(path, path / DRAFT)
        is_study = (path / MANIFEST).exists()
        self.manifest = migrate(self._files, _read_manifest(path)) if is_study else {}

    def new_file(self, name: str) -> Path:
        """Where to write the next version of ``name``."""
        return self._files.new_file(name)

    def keeps(self, *names: str) -> bool:
        """Whether these tables are whole, and still as the study had them."""
        return all(self.file(name) == self.path / name and self.has_whole(name) for name in names)

    def join_parts(self, name: str, parts: list[Path]) -> None:
        """Make one Parquet table of drafted parts, without holding them in memory."""
        pl.scan_parquet(parts, glob=False).sink_parquet(self.new_file(name), row_group_size=32_768)
        for part in parts:
            part.unlink()

    def remove(self, *names: str) -> None:
        """Drop files that the change has made stale."""
        self._files.remove(*names)

    def _commit(self) -> None:
        for last_check in self.before_commit:
            last_check()
        if outdated := self._outdates_report():
            figures = self.manifest["report"]["figures"]
            self.remove(REPORT, *(f"{FIGURES}/{Path(name).name}" for name in figures))
            self.manifest["report"]["figures"] = []
        record = {**self.manifest, "format_version": FORMAT_VERSION, "claimscope": __version__}
        text = json.dumps(record, indent=2, ensure_ascii=False, default=str)
        self.new_file(MANIFEST).write_text(text + "\n", encoding="utf-8")
        for drafted in _drafted_files(self.path):
            flush_to_disk(drafted)
        with replacing(self.path / DRAFT / JOURNAL) as journal:
            journal.write_text(json.dumps(sorted(self._files.removed)), encoding="utf-8")
        _finish_update(self.path)
        if outdated:
            log.warning(
                "%s and its figures showed earlier results, and are removed. Run `claimscope "
                "report %s` to make them again.",
                REPORT,
                self.path,
            )

    def _outdates_report(self) -> bool:
        record = self.manifest.get("report")
        if not record or self.file(REPORT) != self.path / REPORT:
            return False
        if not (self.has(REPORT) or record["figures"]):
            return False
        return any(
            self.has(name) != (self.path / name).exists()
            or (self.has(name) and not filecmp.cmp(self.file(name), self.path / name))
            for name in _SHOWN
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
    if not (path / MANIFEST).exists() and not (path / DRAFT / JOURNAL).exists():
        if not create and not (path / or_holding).exists():
            raise _not_a_study(path)
        _refuse_to_overwrite(path)
        path.mkdir(parents=True, exist_ok=True)
    with explaining_full_disk(path), _locked(path):
        try:
            with _drafting(path) as draft:
                yield draft
        finally:
            if is_new and {file.name for file in path.iterdir()} <= {LOCK}:
                shutil.rmtree(path, ignore_errors=True)


@contextmanager
def _drafting(path: Path) -> Iterator[Draft]:
    _finish_update(path)
    for left_by_a_killed_run in (path / CACHE).rglob(".partial-*"):
        left_by_a_killed_run.unlink(missing_ok=True)
    try:
        draft = Draft(path)
        yield draft
        draft._commit()
    finally:
        if not (path / DRAFT / JOURNAL).exists():
            shutil.rmtree(path / DRAFT, ignore_errors=True)


def _refuse_to_overwrite(path: Path) -> None:
    """A folder that is not a study may hold the user's own files under the names we write."""
    if path.is_file():
        raise ClaimscopeError(f"{path} is a file. A study is a folder, so name a new one.")
    for name in _WRITTEN:
        if (path / name).exists():
            raise ClaimscopeError(
                f"{path} is not a study, and making it one would replace its {name}. "
                "Name a new folder."
            )


@contextmanager
def _locked(path: Path, wait: float = 0) -> Iterator[None]:
    lock = FileLock(path / LOCK)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise ClaimscopeError(
            f"Another claimscope run is using {path}. Wait for it to finish, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _drafted_files(path: Path) -> list[Path]:
    return [file for file in (path / DRAFT).rglob("*") if file.is_file() and file.name != JOURNAL]


def _finish_update(path: Path) -> None:
    """Apply a draft that has a journal, and discard one that has none. Safe to repeat."""
    journal = path / DRAFT / JOURNAL
    if journal.exists():
        for name in json.loads(journal.read_text(encoding="utf-8")):
            (path / name).unlink(missing_ok=True)
        for drafted in _drafted_files(path):
            target = path / drafted.relative_to(path / DRAFT)
            target.parent.mkdir(parents=True, exist_ok=True)
            drafted.replace(target)
    shutil.rmtree(path / DRAFT, ignore_errors=True)


def _not_a_study(path: Path) -> ClaimscopeError:
    return ClaimscopeError(
        f"{path} is not a study: it has no {MANIFEST}. Make one with `claimscope discover`."
    )


def _read_manifest(path: Path) -> StoredManifest:
    damaged = ClaimscopeError(
        f"{path / MANIFEST} is damaged. Restore it from a copy, or put {CODEBOOK} and {CACHE}/ "
        "in a new folder and run the steps there."
    )
    try:
        manifest: StoredManifest = json.loads((path / MANIFEST).read_text(encoding="utf-8"))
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
