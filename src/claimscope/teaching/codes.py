"""Teaching codes from filled sheets, the researcher's own tables and other studies."""

from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from claimscope.codebook.claims import Codebook, wording_key
from claimscope.codebook.taught import PAIR, SCHEMA, read_log, standing_codes
from claimscope.corpus.columns import find_column, listed
from claimscope.corpus.tables import read_table
from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.text.cleaning import clean
from claimscope.progress import log
from claimscope.study.folder import StudyFolder
from claimscope.study.schema import DRAWN_ITEMS, MANIFEST, TEACHING_ITEMS
from claimscope.teaching.options import TeachOptions
from claimscope.validation.code_log import SKIPPED, check_aligned, listed_sheets, understood_code
from claimscope.validation.coders import UNSTATED, dealt_sheets, either_kind, with_coders
from claimscope.validation.draw_log import read_coding
from claimscope.validation.sheets import INTRUSION, MATCHING
from claimscope.wording import counted, shortened

_HEADINGS = {
    "item": ("item",),
    "claim": ("claim", "statement", "claim_id"),
    "passage": ("passage", "text"),
    "code": ("code",),
    **{name: (name,) for name in ("headline", "coder", "kind", "undone")},
}


def new_codes(
    study: StudyFolder, codebook: Codebook, sources: Any, chosen: TeachOptions
) -> pl.DataFrame:
    """The rows of ``sources`` that differ from the standing codes, in the log's columns."""
    sheets = [
        sheet
        for source in (sources if isinstance(sources, list | tuple) else [sources])
        for sheet in ([source] if _is_study(source) else listed_sheets(source))
    ]
    tables = [
        _read_codes(study, codebook, sheet, coder, chosen.coder_kind)
        for sheet, coder in zip_longest(sheets, chosen.coders_of(len(sheets)))
    ]
    codes = _deciding_last(pl.concat([SCHEMA.to_frame(), *tables], how="diagonal_relaxed"))
    changed = _changes(codes.unique(PAIR, keep="last"), standing_codes(study))
    codes = codes.join(changed, on=PAIR, how="semi", maintain_order="left")
    free = codes.join(validation_pairs(study), on=PAIR, how="anti", maintain_order="left")
    if left_out := codes.height - free.height:
        log.warning(
            "Left out %s that were drawn for validation: no code both teaches the matcher and "
            "measures it.",
            counted(left_out, "pairs"),
        )
    return free


def _is_study(source: object) -> bool:
    return isinstance(source, str | PathLike) and Path(source, MANIFEST).expanduser().exists()


def _read_codes(
    study: StudyFolder, codebook: Codebook, sheet: Any, coder: str | None, kind: str | None
) -> pl.DataFrame:
    """One source's codes, with its ``sheet``, and whether their coder is ``known`` by name."""
    name = Path(sheet).name if isinstance(sheet, str | PathLike) else "The table"
    rows = _coded_rows(standing_codes(StudyFolder(sheet)) if _is_study(sheet) else sheet, name)
    earlier = read_log(study).drop_nulls("coder")
    rows = with_coders(rows, coder, Path(name).stem, dealt_sheets(study), earlier["coder"].unique())
    said = earlier.filter(pl.col("kind") != UNSTATED, pl.col("undone").is_null())
    usual = pl.col("coder").replace_strict(
        dict(said.select("coder", "kind").rows()), default=None, return_dtype=pl.String
    )
    is_named = pl.col("named") | (pl.col("coder") != Path(name).stem)
    # A researcher's own column of this name may be about the passage, and not its coder.
    stated = pl.col("kind").str.extract(r"(?i)^\s*(human|model)\s*$").str.to_lowercase()
    kinds = stated, pl.lit(kind, pl.String), pl.when(is_named).then(usual), pl.lit(UNSTATED)
    rows = rows.with_columns(kind=pl.coalesce(kinds), known=pl.col("named") | pl.col("dealt"))
    return _placed(study, codebook, rows, name).with_columns(sheet=pl.lit(name))


def _changes(deciding: pl.DataFrame, standing: pl.DataFrame) -> pl.DataFrame:
    """The codes that say something new. Asks where one might be a model's against a person's."""
    kind, was = pl.col("kind"), pl.col("kind_before")
    both = deciding.join(standing, on=PAIR, how="left", suffix="_before").sort(PAIR)
    differs = pl.col("code").ne_missing(pl.col("code_before"))
    by_another = pl.col("coder") != pl.col("coder_before")
    clashes = both.filter(differs, kind != "human", was != "model")
    unsaid = clashes.filter(kind == UNSTATED, by_another | (was == "human"))
    if unsaid.height:
        sheet, other = unsaid.select("sheet", "coder_before").row(0)
        raise ClaimscopeError(
            f"{sheet} changes {counted(unsaid.height, 'codes')} of '{other}', and a model's code "
            f"must not replace a person's. Add {either_kind()}."
        )
    if (unsaid := clashes.filter(was == UNSTATED, by_another)).height:
        raise ClaimscopeError(
            f"A model's codes would replace {unsaid.height:,} of '{unsaid['coder_before'][0]}', "
            f"who may be a person. First teach that coder's sheet again, with {either_kind()}."
        )
    return both.filter(differs | ((kind != was) & (kind != UNSTATED)))


def _deciding_last(codes: pl.DataFrame) -> pl.DataFrame:
    """Each coder's codes. A pair's last is the commonest among people or, failing any, models."""
    torn = codes.filter(pl.col("code").n_unique().over(PAIR) > 1)
    if (unnamed := torn.filter(known=False)).height:
        raise ClaimscopeError(
            f"{unnamed['sheet'][0]} differs from another sheet on "
            f"{counted(unnamed.n_unique(PAIR), 'pairs')}. Say who coded with {option('coder')}: "
            "once if it is one coder, whose last sheet counts, or else once for each sheet."
        )
    if (unsaid := torn.filter(pl.col("coder").n_unique().over(PAIR) > 1, kind=UNSTATED)).height:
        raise ClaimscopeError(
            f"'{unsaid['coder'][0]}' differs from another coder, and a model's codes must not "
            f"vote as a person's. Add {either_kind()}, and teach each kind by itself."
        )
    codes = codes.unique([*PAIR, "coder", "kind"], keep="last", maintain_order=True)
    codes = codes.with_columns(person=pl.col("kind") == "human")
    codes = codes.with_columns(votes=pl.len().over(*PAIR, "code", "person"))
    if disputed := codes.filter(pl.col("code").n_unique().over(*PAIR, "person") > 1).n_unique(PAIR):
        log.warning(
            "The coders differ on %s. The commonest code counts, and in a tie the last one named.",
            counted(disputed, "pairs"),
        )
    return codes.sort("person", "votes", maintain_order=True).drop("person", "votes")


def validation_pairs(study: StudyFolder) -> pl.DataFrame:
    if not study.has(DRAWN_ITEMS):
        return pl.DataFrame(schema=SCHEMA).select(PAIR)
    items = read_coding(study, DRAWN_ITEMS)
    return items.select(claim="statement", passage=clean(items["passage"]))


def carried_over(study: StudyFolder, codebook: Codebook, claim_id: int) -> pl.DataFrame:
    """The codes of the claim's last taught wording, for the wording that it has now."""
    statement, codes = codebook.get(claim_id).statement, standing_codes(study)
    earlier = codes.filter(pl.col("claim") != statement, claim_id=claim_id)
    if earlier.is_empty():
        raise ClaimscopeError(
            f"Claim {claim_id} has no codes under an earlier wording. Leave it out of "
            f"{option('same_meaning')}."
        )
    last = earlier.filter(pl.col("claim") == pl.col("claim").get(pl.col("round").arg_max()))
    return last.with_columns(claim=pl.lit(statement)).join(codes, on=PAIR, how="anti")


def _coded_rows(source: Any, name: str) -> pl.DataFrame:
    """The columns of ``_HEADINGS``, which are null where the table has none."""
    table = read_table(source, expected=("item", "claim", "passage", "code"), typed=False)
    found = {
        ours: find_column(table.columns, *names, where=name) for ours, names in _HEADINGS.items()
    }
    for needed in ("code",) if found["item"] else ("code", "claim", "passage"):
        find_column(table.columns, *_HEADINGS[needed], required=True, where=name)
    table = table.select(
        (pl.col(theirs) if theirs else pl.lit(None, pl.String)).alias(ours)
        for ours, theirs in found.items()
    ).with_columns(pl.col("item", "code").str.strip_chars())
    table = table.with_columns(pl.col("item").str.to_lowercase())
    if table["item"].str.contains(f"^({MATCHING.prefix}|{INTRUSION.prefix})").any():
        raise ClaimscopeError(
            f"{name} is a validation sheet, and no code both teaches the matcher and measures it. "
            "Read it with `claimscope validate`, and draw another with `claimscope sample --teach`."
        )
    is_coded = (pl.col("code") != "").fill_null(False)
    # Rows after the last code may just not have been reached.
    gaps = table.filter(~is_coded, is_coded.cum_sum(reverse=True) > 0).drop_nulls("passage").height
    table = table.filter(is_coded, pl.col("undone").is_null())
    codes = [
        understood_code(
            written, MATCHING, f"In {name}, {listed([shortened(text or item or '', 40)])}"
        )
        for written, text, item in table.select("code", "passage", "item").rows()
    ]
    table = table.with_columns(code=pl.Series(codes, dtype=pl.String))
    if (table := table.filter(pl.col("code") != SKIPPED)).is_empty():
        raise ClaimscopeError(
            f"No row of {name} has a code yet. Fill in the 'code' column, save it and try again."
        )
    if gaps and "neither" not in codes:
        raise ClaimscopeError(
            f"No code in {name} is 'neither', and it passes over {counted(gaps, 'rows')}. If that "
            f"means neither, fill it in; if not, write '{SKIPPED}'."
        )
    return table


def _placed(study: StudyFolder, codebook: Codebook, rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """Give each row its claim: by its item, if this study drew it, or else by its own words."""
    parts = []
    if study.has(TEACHING_ITEMS):
        items = read_coding(study, TEACHING_ITEMS).unique("item", keep="last")
        check_aligned(rows, items.select("item", "passage"), name)
        parts.append(rows.select("item", "code", "coder", "kind", "known").join(items, on="item"))
        rows = rows.join(items, on="item", how="anti")
    if lost := rows.filter(pl.any_horizontal(pl.col(PAIR).is_null())).height:
        raise ClaimscopeError(
            f"{name} has a code with no claim or no passage beside it, in {counted(lost, 'rows')}. "
            "Fill in or delete those."
        )
    live = {wording_key(claim.statement): claim for claim in codebook.live()}
    live |= {str(claim.claim_id): claim for claim in codebook.live()}
    named = [live.get(wording_key(text).removesuffix(".0")) for text in rows["claim"]]
    unknown = sorted({text for text, claim in zip(rows["claim"], named, strict=True) if not claim})
    if unknown:
        problem = f"{name} names claims that are not in the codebook: {listed(unknown, 3)}."
        if not any(named) and not sum(map(len, parts)):
            raise ClaimscopeError(f"{problem} Give each claim's statement or its claim_id.")
        log.warning("%s Their rows are left out.", problem)
    rows = rows.with_columns(
        claim_id=pl.Series([claim and claim.claim_id for claim in named], dtype=pl.Int32),
        claim=pl.Series([claim and claim.statement for claim in named], dtype=pl.String),
    )
    placed = pl.concat([*parts, rows.drop_nulls("claim_id")], how="diagonal_relaxed")
    placed = placed.with_columns(passage=clean(placed["passage"])).filter(pl.col("passage") != "")
    torn = placed.filter(pl.col("code").n_unique().over(*PAIR, "coder") > 1)
    if torn.height:
        raise ClaimscopeError(
            f"In {name}, {listed([shortened(torn['passage'][0], 40)])} has two different codes "
            f"for claim {torn['claim_id'][0]}. Keep one."
        )
    return placed.drop("item", "undone", "named", "dealt")
