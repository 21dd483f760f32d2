"""Reading a study's codebook."""

import numpy as np
import polars as pl

from claimscope.codebook.claims import Codebook
from claimscope.codebook.sheet import apply_table, to_table
from claimscope.codebook.storage import RECORDS, SHEET, is_synced, read_records, sheet_bytes
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.encoders.protocol import Encoder, Vectors, unit_rows
from claimscope.errors import ClaimscopeError
from claimscope.study.folder import StudyFolder, StudyPath


def load_codebook(study: StudyPath) -> pl.DataFrame:
    """The live claims as last applied, so that they agree with the assignments and matches."""
    study = study if isinstance(study, StudyFolder) else StudyFolder(study)
    if study.has(RECORDS):
        return to_table(read_records(study))
    if not study.has(SHEET):
        raise ClaimscopeError(
            f"{study.path} has no {SHEET}. Run `claimscope discover`, or write one with a "
            "'statement' column."
        )
    codebook = Codebook()
    apply_table(codebook, read_sheet(study.file(SHEET)), SHEET)
    return to_table(codebook)


def applied_codebook(study: StudyFolder) -> Codebook:
    """The records, for a step that only reads the study and so cannot apply edits itself."""
    if study.has(SHEET) and not is_synced(study, sheet_bytes(study)):
        raise ClaimscopeError(
            f"{study.file(SHEET)} has edits that are not applied yet. First run "
            "`claimscope codebook apply` on the study."
        )
    return read_records(study)


def read_sheet(source: Source) -> pl.DataFrame:
    return read_table(source, expected=("claim_id", "statement", "claim"), typed=False)


def claim_vectors(study: StudyFolder, codebook: pl.DataFrame, encoder: Encoder) -> Vectors:
    """A unit vector for each row of ``codebook``, by which passages are retrieved.

    It is the centroid while the statement is as discovered, averaged with those of any claims
    merged into it. For a written or reworded claim it is the statement's vector.
    """
    records = read_records(study)
    centroids: dict[int, list[Vectors]] = {}
    for claim in records.claims.values():
        if claim.centroid is not None and claim.status in ("live", "merged"):
            survivor = records.survivor(claim)
            centroids.setdefault(survivor.claim_id, []).append(claim.centroid)
    rows = list(codebook.select("claim_id", "statement").iter_rows())
    vectors = {
        claim_id: np.mean(centroids[claim_id], axis=0)
        for claim_id, statement in rows
        if claim_id in centroids and statement == records.claims[claim_id].found_statement
    }
    if written := {claim_id: text for claim_id, text in rows if claim_id not in vectors}:
        vectors |= zip(written, encoder.encode(list(written.values())), strict=True)
    if not rows:
        raise ClaimscopeError(f"{study.path / SHEET} holds no claims. Write one in each row.")
    return unit_rows(np.array([vectors[claim_id] for claim_id, _ in rows]))
