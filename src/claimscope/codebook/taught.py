"""The log of teaching codes, and which of them bear on each claim."""

from collections.abc import Iterator
from datetime import UTC, datetime

import polars as pl

from claimscope.codebook.claims import Claim, Codebook
from claimscope.corpus.columns import find_column, listed
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import COLUMNS, EXAMPLE_COLUMNS, PARENT, TEACHING_CODES

_NUMBERS = ("round", "claim_id")
SCHEMA = pl.Schema(
    {name: pl.Int32 if name in _NUMBERS else pl.String for name in COLUMNS[TEACHING_CODES]}
)
PAIR = ("claim", "passage")


def read_log(study: StudyFolder) -> pl.DataFrame:
    """``passage`` is cleaned, and ``corpus`` is where a sheet took it from, if one did."""
    if not study.has(TEACHING_CODES):
        return pl.DataFrame(schema=SCHEMA)
    table = read_table(study.file(TEACHING_CODES), expected=SCHEMA.names(), typed=False)
    if missing := [name for name in SCHEMA if name not in table.columns]:
        raise ClaimscopeError(
            f"{study.file(TEACHING_CODES)} has lost {listed(missing)}. Restore a copy."
        )
    return table.select(SCHEMA.names()).cast(SCHEMA, strict=False)


def standing_codes(study: StudyFolder) -> pl.DataFrame:
    """The latest code of each pair. A model's counts only where nobody else gave one."""
    kept = read_log(study).filter(pl.col("undone").is_null())
    kept = kept.sort(pl.col("kind") != "model", maintain_order=True)
    return kept.unique(PAIR, keep="last").sort(PAIR)


def next_round(study: StudyFolder) -> int:
    return max(read_log(study)["round"].drop_nulls(), default=0) + 1


def add_codes(draft: Draft, codes: pl.DataFrame, round_number: int) -> None:
    new = codes.with_columns(round=round_number, time=_now(), undone=None)
    log = pl.concat([read_log(draft), new.select(SCHEMA.names()).cast(SCHEMA)])
    write_table(log, draft.new_file(TEACHING_CODES))


def undo_round(draft: Draft) -> None:
    """The last round's codes stay in the log, marked ``undone``."""
    log, undone = read_log(draft), pl.col("undone")
    if (last := log.filter(undone.is_null())["round"].max()) is None:
        raise ClaimscopeError(f"{draft.path} has no round of teaching to undo.")
    marked = pl.when(pl.col("round") == last).then(_now()).otherwise(undone)
    write_table(log.with_columns(undone=marked), draft.new_file(TEACHING_CODES))


def _now() -> pl.Expr:
    return pl.lit(datetime.now(UTC).isoformat(timespec="seconds"))


def codes_by_claim(study: StudyFolder, codebook: Codebook) -> pl.DataFrame:
    """What teaches each ``claim``, whose statement is cleaned as the matcher has it.

    That is its own codes, and the examples typed for it. What makes a claim also makes its parent,
    and any claim that it was merged into.
    """
    typed = [
        {"claim": claim.statement, "passage": claim.cells[column], "code": "agree"}
        for claim in codebook.claims.values()
        for column in EXAMPLE_COLUMNS
        if column in claim.cells
    ]
    examples = pl.DataFrame(typed, SCHEMA)
    examples = examples.with_columns(passage=clean(examples["passage"]))
    own = pl.concat([examples.filter(pl.col("passage") != ""), standing_codes(study)])
    above = [
        (claim.statement, broader.statement)
        for claim in codebook.claims.values()
        for broader in _broader(codebook, claim)
    ]
    links = pl.DataFrame(above, {"claim": pl.String, "broader": pl.String}, orient="row")
    passed_up = own.filter(code="agree").join(links, on="claim", maintain_order="left")
    passed_up = passed_up.with_columns(claim="broader", corpus=None).select(SCHEMA.names())
    codes = pl.concat([passed_up.cast(SCHEMA), own])
    codes = codes.with_columns(claim=clean(codes["claim"])).unique(PAIR, keep="last")
    return codes.select(*PAIR, "headline", "corpus", "code").sort(PAIR)


def _parent_cell(claim: Claim) -> str:
    """What the researcher typed as the claim's parent, in a column of their own."""
    column = find_column(list(claim.cells), PARENT)
    return claim.cells[column].strip().removesuffix(".0") if column else ""


def _broader(codebook: Codebook, claim: Claim) -> Iterator[Claim]:
    seen = {claim.claim_id}
    while True:
        parent = _parent_cell(claim)
        above = claim.merged_into or (int(parent) if parent.isdecimal() else None)
        if above is None or above in seen or above not in codebook.claims:
            return
        seen.add(above)
        yield (claim := codebook.claims[above])
