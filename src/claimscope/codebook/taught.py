"""The log of teaching codes, and which of them bear on each claim."""

from collections import Counter
from datetime import UTC, datetime

import polars as pl

from claimscope.codebook.claims import Codebook
from claimscope.corpus.columns import listed
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.text.cleaning import clean
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import COLUMNS, EXAMPLE_COLUMNS, TEACHING_CODES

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
    """The latest code of each pair. One that is known to be a person's comes before any other."""
    kept = read_log(study).filter(pl.col("undone").is_null())
    kept = kept.sort(pl.col("kind") == "human", maintain_order=True)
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
    """The standing codes and typed examples, with each ``claim`` cleaned as the matcher has it."""
    typed = [
        {"claim": claim.statement, "passage": claim.cells[column], "code": "agree"}
        for claim in codebook.claims.values()
        for column in EXAMPLE_COLUMNS
        if column in claim.cells
    ]
    examples = pl.DataFrame(typed, SCHEMA)
    examples = examples.with_columns(passage=clean(examples["passage"]))
    codes = pl.concat([examples.filter(pl.col("passage") != ""), standing_codes(study)])
    codes = codes.with_columns(claim=clean(codes["claim"])).unique(PAIR, keep="last")
    return codes.select(*PAIR, "headline", "corpus", "code").sort(PAIR)


def codes_by_wording(study: StudyFolder, codebook: Codebook) -> pl.DataFrame:
    """``codes_by_claim``, once for each ``wording`` by which a text can make the claim.

    Its ``distance`` is 0 for the statement, 1 for other words of that claim alone, and more for
    those of the claims under it.
    """
    claims, codes = codebook.claims.values(), codes_by_claim(study, codebook)
    # Words that another claim has too are one fit, which must not learn this claim's other texts.
    uses = Counter(wording for c in claims if c.status != "retired" for wording in c.all_wordings)
    links = [
        (coded.statement, wording, 2 * height + (uses[wording] > 1) + 1)
        for claim in claims
        for height, coded in enumerate([claim, *codebook.broader(claim)])
        for wording in claim.all_wordings
    ]
    links += [(statement, statement, 0) for statement in codes["claim"].unique()]
    schema = {"claim": pl.String, "wording": pl.String, "distance": pl.Int64}
    table = pl.DataFrame(links, schema, orient="row")
    table = table.with_columns(claim=clean(table["claim"]), wording=clean(table["wording"]))
    return codes.join(table.group_by("claim", "wording").min(), on="claim")
