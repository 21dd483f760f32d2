"""Which files in a study's folder are claimscope's. The rest are the researcher's."""

import json
from contextlib import suppress
from pathlib import Path

from claimscope.files import file_sha256
from claimscope.study import schema

_TABLE_FOLDERS = (schema.ESTIMATES, schema.CODING, schema.TEACHING, schema.MATCHER)
# Always claimscope's to write, and checked in other ways.
UNLISTED = (schema.MANIFEST, schema.WRITTEN, schema.CODEBOOK)


def digest(file: Path) -> str | None:
    """None if there is no file. Large tables are not read, since nobody edits those by hand."""
    if not file.is_file():
        return None
    if file.suffix in (".parquet", ".safetensors"):
        return ""
    return file_sha256(file)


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
    names = schema.OWN_FILES | {file.relative_to(folder).as_posix() for file in files}
    absent = {
        schema.REPORT: "report" not in manifest,
        schema.VALIDATION: "validation" not in manifest,
        schema.UNCOVERED: manifest.get("format_version") == 1,
    }
    figures = manifest.get("report", {}).get("figures", [])
    return {name for name in (*names, *figures) if not absent.get(name)} - {schema.LOCK, *UNLISTED}
