"""One call of ``teach``: its codes go into the log as one round."""

from typing import Any

import polars as pl

from claimscope.codebook.storage import read_records
from claimscope.codebook.taught import add_codes, next_round, standing_codes, undo_round
from claimscope.errors import ClaimscopeError, option
from claimscope.matching.applying_edits import sync_codebook
from claimscope.progress import log
from claimscope.study.folder import Draft
from claimscope.teaching.choosing import Chooser
from claimscope.teaching.codes import carried_over, new_codes
from claimscope.teaching.model_coder import ModelCoder
from claimscope.teaching.options import TeachOptions
from claimscope.teaching.refitting import Changes, match_again, require_teachable
from claimscope.validation.sample import open_population


def teach_into(draft: Draft, sheets: Any, chosen: TeachOptions) -> pl.DataFrame:
    """Returns what changed."""
    require_teachable(draft)
    has_sheets = not (isinstance(sheets, list | tuple) and not sheets)
    if chosen.undo and (has_sheets or chosen.model or chosen.reworded_ids):
        raise ClaimscopeError(f"Give {option('undo', True)} by itself, and then teach again.")
    changes, round_number = Changes(draft), next_round(draft)
    sync_codebook(draft)
    codebook = read_records(draft)
    if chosen.undo:
        undo_round(draft)
    if has_sheets:
        add_codes(draft, new_codes(draft, codebook, sheets, chosen), round_number)
    for claim_id in chosen.reworded_ids:
        add_codes(draft, carried_over(draft, codebook, claim_id), round_number)
    if chosen.model is not None:
        chooser = Chooser(open_population(draft, chosen.corpus), chosen)
        ModelCoder(draft, chosen, chooser).teach(chooser.claims.height, round_number)
    match_again(draft)
    taught = standing_codes(draft)
    for claim in codebook.live():
        wordings = set(taught.filter(claim_id=claim.claim_id)["claim"])
        if wordings and claim.statement not in wordings:
            log.warning(
                "Claim %s was taught in other words. If it means the same, teach with %s.",
                claim.claim_id,
                option("same_meaning", claim.claim_id),
            )
    return changes.table()
