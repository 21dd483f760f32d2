"""Which files in a study's folder are claimscope's. The rest are the researcher's."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from claimscope.study import schema

_PROTECTED_FOLDERS = (schema.CACHE, schema.DRAFT, schema.HISTORY, schema.SHEET_VERSIONS)
_TABLE_FOLDERS = (schema.ESTIMATES, schema.CODING, schema.TEACHING, schema.MATCHER)
_RESERVED = {
    *schema.COLUMNS,
    *(schema.MANIFEST, schema.WRITTEN, schema.LOCK, schema.FITTED_ENCODER),
    *(schema.ASSIGNMENT_RULE, schema.VALIDATION, schema.DRAWS, schema.REPORT),
}
# Always claimscope's to write, and checked in other ways.
UNLISTED = (schema.MANIFEST, schema.WRITTEN, schema.CODEBOOK)


def is_study_file(path: Path) -> bool:
    """Whether a study has written this path, keeps the name for later, or keeps all that is there.

    Links are followed, and letter case is ignored, as it is by macOS and Windows.
    """
    path = path.expanduser().resolve()
    for folder in path.parents:
        if (folder / schema.MANIFEST).is_file():
            name = path.relative_to(folder).as_posix().casefold()
            own = {each.casefold() for each in (*_RESERVED, *written_files(folder))}
            if name in own or name.partition("/")[0] in _PROTECTED_FOLDERS:
                return True
    return False


def digest(file: Path) -> str | None:
    """None if there is no file. Large tables are not read, since nobody edits those by hand."""
    if not file.is_file():
        return None
    if file.suffix in (".parquet", ".safetensors"):
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def written_files(folder: Path, ledger: Path | None = None) -> dict[str, str | None]:
    """Each file that claimscope has written, with its ``digest`` at the time if that is known."""
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads((ledger or folder / schema.WRITTEN).read_bytes()))
    return dict.fromkeys(name for name in _implied(folder) if (folder / name).is_file())


def _implied(folder: Path) -> set[str]:
    """For a study that has no list of them: those that its manifest accounts for."""
    try:
        manifest = dict(json.loads((folder / schema.MANIFEST).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return set()
    tables = (file for name in _TABLE_FOLDERS for file in (folder / name).rglob("*.parquet"))
    files = (*tables, *(folder / schema.SHEET_VERSIONS).glob("*"))
    names = _RESERVED | {file.relative_to(folder).as_posix() for file in files}
    absent = {
        schema.REPORT: "report" not in manifest,
        schema.VALIDATION: "validation" not in manifest,
        schema.UNCOVERED: manifest.get("format_version") == 1,
    }
    figures = manifest.get("report", {}).get("figures", [])
    return {name for name in (*names, *figures) if not absent.get(name)} - {schema.LOCK, *UNLISTED}
