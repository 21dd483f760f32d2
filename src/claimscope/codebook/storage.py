"""Storing the codebook, its log of edits and the assignment rule."""

import hashlib
import json
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from claimscope.codebook.claims import Claim, Codebook, Edit
from claimscope.codebook.sheet import MERGE_INTO, SCHEMA, to_table
from claimscope.corpus.writers import csv_text, write_table
from claimscope.errors import ClaimscopeError
from claimscope.matching.assignment_rule import Rule
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder

SHEET = "claims.csv"
RECORDS = "claim_records.parquet"
RULE = "assignment_rule.safetensors"
EDITS = "edits.csv"

_TYPES: dict[str, Any] = SCHEMA | {
    **dict.fromkeys(("merged_into", "region"), pl.Int32),
    "centroid": pl.List(pl.Float32),
    "examples": pl.List(pl.String),
    **dict.fromkeys(("edited", "own_theme"), pl.Boolean),
}


def read_records(study: StudyFolder) -> Codebook:
    """The codebook as last saved by claimscope, with every claim that it has ever had."""
    if not study.has(RECORDS):
        return Codebook()
    try:
        table = pl.read_parquet(study.file(RECORDS), glob=False)
        own_columns = json.loads(pl.read_parquet_metadata(study.file(RECORDS))["own_columns"])
    except (pl.exceptions.PolarsError, KeyError) as error:
        raise _damaged(study.file(RECORDS)) from error
    claims = {}
    for row in table.iter_rows(named=True):
        row["cells"] = json.loads(row["cells"])
        if row["centroid"] is not None:
            row["centroid"] = np.array(row["centroid"], np.float32)
        claims[row["claim_id"]] = Claim(**row)
    return Codebook(claims, own_columns)


def save_codebook(draft: Draft, codebook: Codebook, seen: bytes | None) -> None:
    """Write the records, the log and the spreadsheet, which held ``seen`` when it was read."""
    schema = {field.name: _TYPES.get(field.name, pl.String) for field in fields(Claim)}
    rows = [
        vars(claim)
        | {
            "cells": json.dumps(claim.cells, ensure_ascii=False),
            "centroid": None if claim.centroid is None else claim.centroid.tolist(),
        }
        for claim in codebook.claims.values()
    ]
    pl.DataFrame(rows, schema=schema).write_parquet(
        draft.new_file(RECORDS), metadata={"own_columns": json.dumps(codebook.own_columns)}
    )
    _log_edits(draft, codebook.edits)
    codebook.edits.clear()
    _write_sheet(draft, codebook, seen)


def sheet_bytes(study: StudyFolder) -> bytes | None:
    return study.file(SHEET).read_bytes() if study.has(SHEET) else None


def is_synced(study: StudyFolder, sheet: bytes | None) -> bool:
    """Whether the spreadsheet is exactly as claimscope last wrote it."""
    written = study.manifest.get("codebook", {}).get("sha256")
    return sheet is not None and hashlib.sha256(sheet).hexdigest() == written


def read_rule(study: StudyFolder) -> Rule:
    try:
        with safe_open(study.file(RULE), "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            settings = json.loads(file.metadata()["settings"])
    except (OSError, SafetensorError) as error:
        raise _damaged(study.file(RULE)) from error
    if "landmarks" in arrays:
        arrays["landmarks"] = arrays["landmarks"].astype(np.float32)
    return Rule(**settings, **arrays)


def save_rule(draft: Draft, rule: Rule) -> None:
    arrays = {name: value for name, value in vars(rule).items() if isinstance(value, np.ndarray)}
    settings = {name: value for name, value in vars(rule).items() if name not in arrays}
    if rule.landmarks is not None:  # Half precision holds snapped vectors exactly.
        arrays["landmarks"] = rule.landmarks.astype(np.float16)
    save_file(
        {name: np.ascontiguousarray(array) for name, array in arrays.items()},
        draft.new_file(RULE),
        metadata={"settings": json.dumps(settings)},
    )


def _write_sheet(draft: Draft, codebook: Codebook, seen: bytes | None) -> None:
    if seen is not None and not is_synced(draft, seen):
        copy = f"history/claims-{hashlib.sha256(seen).hexdigest()[:10]}.csv"
        draft.new_file(copy).write_bytes(seen)
    live, earlier = draft.path / SHEET, draft.manifest.get("codebook", {})

    def spare_live_sheet() -> None:
        now = live.read_bytes() if live.exists() else None
        if now is not None and now != seen:
            log.warning(f"{SHEET} was saved during this run. Its edits apply from the next one.")
            draft.manifest["codebook"] = {"last_listed": earlier.get("last_listed", 0)}
        if now is not None and (now != seen or now == draft.file(SHEET).read_bytes()):
            draft.file(SHEET).unlink()

    if draft.file(SHEET) == live:  # Otherwise this update has drafted it before.
        draft.before_commit.append(spare_live_sheet)
    table = to_table(codebook).with_columns(pl.col("density", "stability").round(3))
    table.insert_column(len(SCHEMA), pl.lit(None, pl.String).alias(MERGE_INTO))
    write_table(table, draft.new_file(SHEET))
    draft.manifest["codebook"] = {
        "sha256": hashlib.sha256(draft.file(SHEET).read_bytes()).hexdigest(),
        "last_listed": max(codebook.claims, default=0),
    }


def _log_edits(draft: Draft, edits: list[Edit]) -> None:
    if not edits:
        return
    schema = dict.fromkeys(("time", *Edit._fields), pl.String)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    lines = csv_text(pl.DataFrame([(now, *edit) for edit in edits], schema, orient="row"))
    earlier = draft.file(EDITS).read_bytes() if draft.has(EDITS) else b""
    added = lines.partition("\n")[2] if earlier else "\ufeff" + lines.removeprefix("\ufeff")
    draft.new_file(EDITS).write_bytes(earlier + added.encode())


def _damaged(path: Path) -> ClaimscopeError:
    return ClaimscopeError(
        f"{path} is missing or damaged. Restore it from a copy, or delete it and run "
        f"`claimscope discover` again; the statements in {SHEET} are kept."
    )
