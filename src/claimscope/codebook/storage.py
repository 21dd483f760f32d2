"""Reading and saving a study's codebook: its records, its spreadsheet and the log of edits."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim, Codebook, Edit
from claimscope.codebook.damage import encoding_of, refuse_if_cut_off
from claimscope.codebook.merging import Shown, merge_table, shown_rows
from claimscope.codebook.rows import SCHEMA, to_table
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import csv_text
from claimscope.errors import ClaimscopeError
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder, StudyPath
from claimscope.study.schema import (
    CLAIM_RECORDS,
    CODEBOOK,
    COLUMNS,
    EDITS,
    MERGE_INTO,
    SHEET_VERSION,
    SHEET_VERSIONS,
    kept_copy,
    sheet_version,
)
from claimscope.wording import shortened

_UNMARKED = "unmarked"  # The version of a spreadsheet that names none.
_TYPES: dict[str, Any] = SCHEMA | {
    **dict.fromkeys(("merged_into", "region", "split_from"), pl.Int32),
    "centroid": pl.List(pl.Float32),
    **dict.fromkeys(("examples", "wordings"), pl.List(pl.String)),
    **dict.fromkeys(("edited", "own_theme", "labelled"), pl.Boolean),
}


@dataclass(frozen=True)
class Sheet:
    """The spreadsheet as it was read, and what a later save of the same one will start from."""

    content: bytes
    version: str
    shown: list[Shown]
    notes: list[str]


def read_records(study: StudyFolder) -> Codebook:
    """The codebook as last saved by claimscope, with every claim that it has ever had."""
    if not study.has(CLAIM_RECORDS):
        return Codebook()
    try:
        table = pl.read_parquet(study.file(CLAIM_RECORDS), glob=False)
        own_columns = json.loads(pl.read_parquet_metadata(study.file(CLAIM_RECORDS))["own_columns"])
    except (pl.exceptions.PolarsError, KeyError) as error:
        raise damaged_fit(study.file(CLAIM_RECORDS)) from error
    claims = {}
    for row in table.iter_rows(named=True):
        row["cells"] = json.loads(row["cells"])
        if row["centroid"] is not None:
            row["centroid"] = np.array(row["centroid"], np.float32)
        claims[row["claim_id"]] = Claim(**row)
    return Codebook(claims, own_columns)


def saved_codebook(study: StudyFolder) -> tuple[Codebook, Sheet | None]:
    """The codebook with the spreadsheet's edits applied, and the spreadsheet as it was read."""
    codebook, content = read_records(study), sheet_bytes(study)
    if content is None:
        return codebook, None
    record, current = study.manifest.get("codebook", {}), shown_rows(codebook)
    if study.has(CLAIM_RECORDS) and is_synced(study, content):
        return codebook, Sheet(content, record.get("version", _UNMARKED), current, [])
    encoding = encoding_of(content, [text for row in current for text in row.cells.values()])
    table = read_sheet(study.file(CODEBOOK), encoding)
    current = [row for row in current if row.claim_id <= record.get("last_listed", row.claim_id)]
    version, sources = _possible_sources(study, table, current)
    saves: list[list[Shown]] = []
    while study.has(sheet_version(name := _saved_as(version, len(saves)))):
        saves.append(_shown_in(study, name))
    written = _rendered(codebook, record.get("version", ""))
    refuse_if_cut_off(content, table, (saves or sources)[0], written)
    shown, copy, notes = merge_table(codebook, table, sources, saves)
    version = version if version == _UNMARKED else _saved_as(version, copy)
    return codebook, Sheet(content, version, shown, notes)


def _saved_as(version: str, copy: int) -> str:
    """The name for one copy's rows as last saved, and not as first written."""
    return f"{version}-saved{copy or ''}"


def _shown_in(study: StudyFolder, version: str) -> list[Shown]:
    try:
        stored = json.loads(study.file(sheet_version(version)).read_bytes())
    except ValueError as error:
        raise damaged_fit(study.file(sheet_version(version))) from error
    return [Shown(*row) for row in stored]


def _possible_sources(
    study: StudyFolder, table: pl.DataFrame, current: list[Shown]
) -> tuple[str, list[list[Shown]]]:
    """The table's version and its rows; if it names none, all that it may have come from."""
    if not study.has(CLAIM_RECORDS):
        return _UNMARKED, [current]
    files = study.file(SHEET_VERSIONS).glob("*.json"), (study.path / SHEET_VERSIONS).glob("*.json")
    known = sorted({file.stem for file in chain(*files)}, key=_number, reverse=True)
    marks = Counter(table.get_column(SHEET_VERSION, default=[]))
    # A row pasted from another version brings its mark along.
    if marked := max(filter(marks.get, known), key=marks.__getitem__, default=None):
        return marked, [_shown_in(study, marked)]
    # A table that was typed or made by a program came from no spreadsheet of ours.
    earlier = known if MERGE_INTO in table.columns else {_UNMARKED}.intersection(known)
    return _UNMARKED, [current, *(_shown_in(study, version) for version in earlier)]


def _number(version: str) -> int:
    return int(found[1]) if (found := re.match(r"v(\d+)-", version)) else 0


def save_codebook(draft: Draft, codebook: Codebook, sheet: Sheet | None) -> None:
    """Write the records, the log and the spreadsheet, which held ``sheet`` when it was read."""
    if draft.has(CLAIM_RECORDS):
        _announce(codebook.edits, sheet.notes if sheet else [])
    schema = {name: _TYPES.get(name, pl.String) for name in COLUMNS[CLAIM_RECORDS]}
    rows = [
        vars(claim)
        | {
            "cells": json.dumps(claim.cells, ensure_ascii=False),
            "centroid": None if claim.centroid is None else claim.centroid.tolist(),
        }
        for claim in codebook.claims.values()
    ]
    pl.DataFrame(rows, schema=schema).write_parquet(
        draft.new_file(CLAIM_RECORDS), metadata={"own_columns": json.dumps(codebook.own_columns)}
    )
    _log_edits(draft, codebook.edits)
    codebook.edits.clear()
    _write_sheet(draft, codebook, sheet)


def sheet_bytes(study: StudyFolder) -> bytes | None:
    return study.file(CODEBOOK).read_bytes() if study.has(CODEBOOK) else None


def is_synced(study: StudyFolder, sheet: bytes | None) -> bool:
    """Whether the spreadsheet is exactly as claimscope last wrote it."""
    record = study.manifest.get("codebook")
    if sheet is None or record is None:
        return False
    return hashlib.sha256(sheet).hexdigest() == record.get("sha256")


def load_codebook(study: StudyPath) -> pl.DataFrame:
    """The live claims as last applied, so that they agree with the assignments and matches."""
    study = study if isinstance(study, StudyFolder) else StudyFolder(study)
    if study.has(CLAIM_RECORDS):
        return to_table(read_records(study))
    if not study.has(CODEBOOK):
        raise ClaimscopeError(
            f"{study.path} has no {CODEBOOK}. Run `claimscope discover`, or write one with a "
            "'statement' column."
        )
    return to_table(saved_codebook(study)[0])


def applied_codebook(study: StudyFolder) -> Codebook:
    """The records, for a step that only reads the study and so cannot apply edits itself."""
    if saved_codebook(study)[0].edits:
        raise ClaimscopeError(
            f"{study.file(CODEBOOK)} has edits that are not applied yet. First run "
            "`claimscope codebook apply` on the study."
        )
    return read_records(study)


def read_sheet(source: Source, encoding: str | None = None) -> pl.DataFrame:
    return read_table(source, ("claim_id", "statement", "claim"), encoding=encoding, typed=False)


def _rendered(codebook: Codebook, version: str) -> bytes:
    table = to_table(codebook).with_columns(pl.col("density", "stability").round(3))
    table.insert_column(len(SCHEMA), pl.lit(None, pl.String).alias(MERGE_INTO))
    # The last column, so that a row without it has been cut short.
    table = table.with_columns(pl.lit(version).alias(SHEET_VERSION))
    return csv_text(table).encode("utf-8-sig")


def _write_sheet(draft: Draft, codebook: Codebook, sheet: Sheet | None) -> None:
    earlier = draft.manifest.get("codebook", {}).get("version", "")
    if sheet:
        sha256 = hashlib.sha256(sheet.content).hexdigest()
        if not draft.is_changed(CODEBOOK):
            draft.sheet_read = sha256
        if not is_synced(draft, sheet.content):
            if not (draft.path / (copy := kept_copy(CODEBOOK, sha256))).exists():
                draft.new_file(copy).write_bytes(sheet.content)
        elif sheet.content == _rendered(codebook, earlier):
            return
        _keep_version(draft, sheet.version, sheet.shown)
    # The hash tells it from a sheet of another study, or of a copy that has gone its own way.
    mark = hashlib.sha256(_rendered(codebook, earlier)).hexdigest()[:6]
    version = f"v{_number(earlier) + 1}-{mark}"
    draft.new_file(CODEBOOK).write_bytes(content := _rendered(codebook, version))
    _keep_version(draft, version, shown_rows(codebook))
    draft.manifest["codebook"] = {"sha256": hashlib.sha256(content).hexdigest(), "version": version}


def _keep_version(draft: Draft, version: str, rows: list[Shown]) -> None:
    text = json.dumps(rows, ensure_ascii=False)
    draft.new_file(sheet_version(version)).write_text(text, encoding="utf-8")


def _announce(edits: list[Edit], notes: list[str]) -> None:
    for note in notes:
        log.warning("%s", note)
    for edit in edits:
        texts = (repr(shortened(text, 70)) for text in (edit.before, edit.after) if text)
        log.info("Claim %s, %s: %s", edit.claim_id, edit.action, " -> ".join(texts))


def _log_edits(draft: Draft, edits: list[Edit]) -> None:
    if not edits:
        return
    schema = dict.fromkeys(COLUMNS[EDITS], pl.String)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    rows = [(now, edit.claim_id, edit.action, edit.before, edit.after) for edit in edits]
    lines = csv_text(pl.DataFrame(rows, schema, orient="row"))
    earlier = draft.file(EDITS).read_bytes() if draft.has(EDITS) else b""
    added = lines.partition("\n")[2] if earlier else "\ufeff" + lines.removeprefix("\ufeff")
    draft.new_file(EDITS).write_bytes(earlier + added.encode())


def damaged_fit(path: Path) -> ClaimscopeError:
    return ClaimscopeError(
        f"{path} is missing or damaged. Restore it from a copy, or delete it and run "
        f"`claimscope discover` again; the statements in {CODEBOOK} are kept."
    )
