"""Reading and saving a study's codebook: its records, its spreadsheet and the log of edits."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from claimscope.codebook.claims import Claim, Codebook, Edit
from claimscope.codebook.sheet import SCHEMA, apply_table, to_table
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import csv_text, write_table
from claimscope.errors import ClaimscopeError
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder, StudyPath
from claimscope.study.schema import (
    CLAIM_RECORDS,
    CODEBOOK,
    COLUMNS,
    EDITS,
    MERGE_INTO,
    codebook_copy,
)

_TYPES: dict[str, Any] = SCHEMA | {
    **dict.fromkeys(("merged_into", "region"), pl.Int32),
    "centroid": pl.List(pl.Float32),
    **dict.fromkeys(("examples", "wordings"), pl.List(pl.String)),
    **dict.fromkeys(("edited", "own_theme", "labelled"), pl.Boolean),
}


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


def save_codebook(draft: Draft, codebook: Codebook, seen: bytes | None) -> None:
    """Write the records, the log and the spreadsheet, which held ``seen`` when it was read."""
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
    _write_sheet(draft, codebook, seen)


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
    codebook = Codebook()
    apply_table(codebook, read_sheet(study.file(CODEBOOK)), CODEBOOK)
    return to_table(codebook)


def applied_codebook(study: StudyFolder) -> Codebook:
    """The records, for a step that only reads the study and so cannot apply edits itself."""
    if study.has(CODEBOOK) and not is_synced(study, sheet_bytes(study)):
        raise ClaimscopeError(
            f"{study.file(CODEBOOK)} has edits that are not applied yet. First run "
            "`claimscope codebook apply` on the study."
        )
    return read_records(study)


def read_sheet(source: Source) -> pl.DataFrame:
    return read_table(source, expected=("claim_id", "statement", "claim"), typed=False)


def _write_sheet(draft: Draft, codebook: Codebook, seen: bytes | None) -> None:
    if seen is not None and not is_synced(draft, seen):
        draft.new_file(codebook_copy(hashlib.sha256(seen).hexdigest())).write_bytes(seen)
    live, earlier = draft.path / CODEBOOK, draft.manifest.get("codebook")

    def spare_live_sheet() -> None:
        now = live.read_bytes() if live.exists() else None
        if now is not None and now != seen:
            log.warning(f"{CODEBOOK} was saved during this run. Its edits apply from the next one.")
            draft.manifest["codebook"] = {"last_listed": earlier["last_listed"] if earlier else 0}
        if now is not None and (now != seen or now == draft.file(CODEBOOK).read_bytes()):
            draft.file(CODEBOOK).unlink()

    if draft.file(CODEBOOK) == live:  # Otherwise this update has drafted it before.
        draft.before_commit.append(spare_live_sheet)
    table = to_table(codebook).with_columns(pl.col("density", "stability").round(3))
    table.insert_column(len(SCHEMA), pl.lit(None, pl.String).alias(MERGE_INTO))
    write_table(table, draft.new_file(CODEBOOK))
    draft.manifest["codebook"] = {
        "sha256": hashlib.sha256(draft.file(CODEBOOK).read_bytes()).hexdigest(),
        "last_listed": max(codebook.claims, default=0),
    }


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
