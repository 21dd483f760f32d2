"""Who coded. A file's name may label its codes, but never decides whether two coders are one."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

import polars as pl

from claimscope.codebook.claims import wording_key
from claimscope.errors import ClaimscopeError, option
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import DEALT_SHEETS
from claimscope.validation.draw_log import append_coding, read_coding
from claimscope.validation.sheets import Sheets
from claimscope.wording import counted

UNSTATED = "unstated"  # The kind of a coder who was not said to be a person or a model.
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


def with_coders(
    rows: pl.DataFrame, given: str | None, label: str, dealt: pl.DataFrame, known: Iterable[str]
) -> pl.DataFrame:
    """A sheet's rows, each with its ``coder``, and whether the user ``named`` or ``dealt`` that.

    Failing both, the coder goes by ``label``, the file's name. A name keeps its ``known`` spelling.
    """
    if given or "coder" not in rows.columns:
        rows = rows.with_columns(coder=pl.lit(given, pl.String))
    stated = pl.col("coder").str.strip_chars().replace("", None)
    typed = rows.select(stated).to_series().drop_nulls().to_list()
    known, usual = {*known, *dealt["coder"]}, dict[str, str]()
    for name in (*sorted(known), *dict(Counter(typed).most_common())):
        usual.setdefault(_name_key(name), name)
    stated = stated.replace({name: usual[_name_key(name)] for name in set(typed) - known})
    # A name that is typed once stands for the sheet.
    stated = stated.fill_null(pl.when(stated.drop_nulls().n_unique() == 1).then(stated.max()))
    dealt_to = dealt.filter(sheet=label).join(rows, on="item", how="semi")["coder"]
    return rows.with_columns(
        stated.fill_null(dealt_to[0] if len(dealt_to) else label),
        named=stated.is_not_null(),
        dealt=len(dealt_to) > 0,
    )


def _name_key(name: str) -> str:
    return wording_key(unicodedata.normalize("NFKC", name))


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
    others = pl.concat(table.select("item", other="coder") for table in (standing, new))
    shared = new.join(others, on="item")
    shared = shared.filter(pl.col("coder") != pl.col("other")).sort("other")
    apart = _dealt_together(dealt)
    if (unknown := shared.filter(unnamed).join(apart, on=apart.columns, how="anti")).height:
        sheet, other = unknown.select("sheet", "other").row(0)
        items = counted(unknown.filter(other=other).height, "items")
        raise ClaimscopeError(f"{sheet} codes {items} that '{other}' has coded. {_who(other)}")


def _dealt_together(dealt: pl.DataFrame) -> pl.DataFrame:
    """Each ``item`` with a ``coder`` and an ``other`` to whom one draw dealt it."""
    dealt = dealt.drop("sheet")
    return dealt.join(dealt.rename({"coder": "other"}), on=["item", "deal"]).drop("deal").unique()


def check_kinds(standing: pl.DataFrame, before: pl.DataFrame, dealt: pl.DataFrame) -> None:
    """Ask what a coder is before their code meets another's, as a model's gets no vote.

    Coders who were dealt their sheets together are taken to be of one kind, until one's is said.
    """
    new = standing.join(before, on=["item", "coder"], how="anti")
    met = standing.join(new, on="item", how="semi")
    pairs = met.filter(kind=UNSTATED).join(met.select("item", "kind", other="coder"), on="item")
    alike = _dealt_together(dealt).with_columns(kind_right=pl.lit(UNSTATED))
    pairs = pairs.join(alike, on=alike.columns, how="anti")
    if (unsaid := pairs.filter(pl.col("coder") != pl.col("other"))).height:
        coder, other = unsaid.sort("coder", "other").select("coder", "other").row(0)
        how = f"Read the sheet of '{coder}' with"
        if coder in before["coder"]:
            how = f"First run `claimscope validate` with {option('coder', coder)} and"
        raise ClaimscopeError(
            f"'{coder}' and '{other}' code the same items, and a model's codes must not vote as a "
            f"person's. {how} {either_kind()}."
        )


def either_kind() -> str:
    return f"{option('coder_kind', 'human')} or {option('coder_kind', 'model')}"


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
