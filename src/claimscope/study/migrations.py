"""Bringing a study of an older format up to ``FORMAT_VERSION``.

Opening such a study migrates it in a temporary folder, and leaves it as it is. Updating it
migrates the draft, so the new format is committed with the update or not at all.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, cast

from claimscope.study.schema import FORMAT_VERSION, Manifest


class Files(Protocol):
    """A study's files, with the changes of the migrations so far."""

    def file(self, name: str) -> Path: ...
    def has(self, name: str) -> bool: ...
    def new_file(self, name: str) -> Path: ...
    def remove(self, *names: str) -> None: ...


# An older manifest is not a ``Manifest``, so only this module sees it untyped.
type StoredManifest = dict[str, Any]
type Migration = Callable[[Files, StoredManifest], None]

# By the format that each one reads; it leaves the next. It changes the manifest in place, and
# writes to ``new_file`` only. It leaves the codebook's spreadsheet alone, as that may hold edits.
MIGRATIONS: dict[int, Migration] = {}


def can_migrate(version: int) -> bool:
    return all(step in MIGRATIONS for step in range(version, FORMAT_VERSION))


def migrate(files: Files, stored: StoredManifest) -> Manifest:
    """Run each migration that the study has not had, in order."""
    _mark_size_notes(stored)
    for version in range(stored["format_version"], FORMAT_VERSION):
        MIGRATIONS[version](files, stored)
        stored["format_version"] = version + 1
    return cast(Manifest, stored)


def _mark_size_notes(stored: StoredManifest) -> None:
    """Release 0.1.0 wrote format 1 without ``size_notes``, and knew them by the flag they name."""
    estimates = stored.get("estimates", {})
    if found := [note for note in estimates.get("notes", []) if "Raise --max-rows" in note]:
        estimates.setdefault("size_notes", found)
