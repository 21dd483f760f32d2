"""Who coded. A file's name may label its codes, but never decides whether two coders are one."""

from pathlib import PurePath

import polars as pl

from claimscope.errors import ClaimscopeError, option
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import DEALT_SHEETS
from claimscope.validation.draw_log import append_coding, read_coding
from claimscope.validation.sheets import Sheets
from claimscope.wording import counted

# A coder may put right one code, or this part of a sheet. Two coders differ on more.
_MOST_CORRECTED = 0.05


def record_deal(draft: Draft, sheets: Sheets) -> None:
    """By asking for several coders, the user has said that each of these sheets has its own."""
    if len(sheets.paths) > 1:
        append_coding(draft, DEALT_SHEETS, sheets.dealt())


def dealt_sheets(study: StudyFolder) -> pl.DataFrame:
    if study.has(DEALT_SHEETS):
        return read_coding(study, DEALT_SHEETS)
    return pl.DataFrame(schema=dict.fromkeys(("item", "coder", "sheet", "deal"), pl.String))


def check_coders(
    changes: pl.DataFrame, standing: pl.DataFrame, dealt: pl.DataFrame, codes: int
) -> None:
    """Ask who coded a sheet of so many ``codes``, if its ``changes`` to the log depend on that."""
    unnamed = ~pl.col("named")
    revised = changes.filter(unnamed, pl.col("code") != pl.col("code_before"))
    moved = revised.filter(pl.col("folder").ne_missing(pl.col("folder_before"))).height
    if moved or revised.height > max(1, _MOST_CORRECTED * codes):
        sheet, coder = revised.select("sheet", "coder").row(0)
        raise ClaimscopeError(
            f"{sheet} differs on {counted(revised.height, 'codes')} from an earlier sheet of that "
            f"name{' in another folder' * bool(moved)}. {_who(coder)}"
        )
    new = changes.filter(pl.col("code_before").is_null())
    others = pl.concat(table.select("item", "coder", "kind") for table in (standing, new))
    shared = new.join(others.rename({"coder": "other", "kind": "other_kind"}), on="item")
    shared = shared.filter(pl.col("coder") != pl.col("other")).sort("other")
    dealt = dealt.drop("sheet")
    apart = dealt.join(dealt.rename({"coder": "other"}), on=["item", "deal"]).drop("deal").unique()
    shared = shared.join(apart.with_columns(dealt=True), on=apart.columns, how="left")
    undealt = pl.col("dealt").is_null()
    if (unknown := shared.filter(unnamed, undealt)).height:
        sheet, other = unknown.select("sheet", "other").row(0)
        items = counted(unknown.filter(other=other).height, "items")
        raise ClaimscopeError(f"{sheet} codes {items} that '{other}' has coded. {_who(other)}")
    # Coders who were dealt their sheets together are taken to be of one kind, until one's is said.
    unlike = undealt | (pl.col("other_kind") != "unstated")
    if (unsaid := shared.filter(unlike, kind="unstated")).height:
        coder, other = unsaid.select("coder", "other").row(0)
        raise ClaimscopeError(
            f"'{coder}' and '{other}' code the same items, and a model's codes must not vote as a "
            f"person's. Say which '{coder}' is, with {option('coder_kind', 'human')} or "
            f"{option('coder_kind', 'model')}."
        )


def _who(coder: str) -> str:
    return (
        f"If it is the same coder's, add {option('coder', coder)}. If not, give {option('coder')} "
        f"a new name, and {option('coder_kind')}."
    )


def known_coders(codes: pl.DataFrame) -> int:
    """The fewest who can have given these codes. A file's name alone shows no further coder."""
    shown = codes.with_columns(shared=pl.len().over("item") > 1).select("coder", "sheet", "shared")
    known = {
        coder
        for coder, sheet, shared in shown.unique().rows()
        if shared or coder != PurePath(sheet or "").stem
    }
    return max(len(known), codes["kind"].n_unique())
