"""Reading filled sheets into the study's log of codes, which only ever grows."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from glob import glob
from itertools import zip_longest
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

import polars as pl

from claimscope.corpus.columns import find_column, listed, plain_name
from claimscope.corpus.tables import read_table
from claimscope.corpus.writers import write_table
from claimscope.errors import ClaimscopeError, option
from claimscope.progress import log
from claimscope.study.folder import Draft, StudyFolder
from claimscope.study.schema import CODES, COLUMNS
from claimscope.validation.coders import (
    UNSTATED,
    check_coders,
    check_kinds,
    dealt_sheets,
    with_coders,
)
from claimscope.validation.options import Blank, CoderOptions
from claimscope.validation.sheets import INTRUSION, MATCHING, TEACHING, Task
from claimscope.wording import counted

SKIPPED = "skip"
_WITHDRAWN = "withdrawn"
_TOO_MANY_FOR_CHANCE = 5  # Codes on part of a sheet, of which none is 'neither'.
_COLUMNS = COLUMNS[CODES]
_SKIPS = ("skip", "skipped", "unsure", "unclear", "?", "-", "na", "nan")
_SPELLINGS = {
    MATCHING.prefix: {
        spelling: code for code in MATCHING.codes for spelling in (code, code[0], code + "s")
    }
    | {"neutral": "neither"},
    INTRUSION.prefix: {
        spelling: code for code in INTRUSION.codes for spelling in (code, f"post{code}")
    },
}


def read_log(study: StudyFolder) -> pl.DataFrame:
    if not study.has(CODES):
        return pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String))
    table = read_table(study.file(CODES), expected=_COLUMNS, typed=False)
    if missing := [name for name in _COLUMNS if name not in table.columns]:
        raise ClaimscopeError(f"{study.file(CODES)} has lost {listed(missing)}. Restore a copy.")
    return table.select(_COLUMNS)


def latest_codes(study: StudyFolder) -> pl.DataFrame:
    """Each coder's last word on each item, unless that was to skip it."""
    return _latest(read_log(study)).filter(pl.col("code") != SKIPPED)


def _latest(entries: pl.DataFrame) -> pl.DataFrame:
    return entries.unique(["item", "coder"], keep="last", maintain_order=True)


def record_codes(
    draft: Draft, sheets: Sequence[Any], chosen: CoderOptions, items: pl.DataFrame
) -> None:
    """Log what is new in the sheets. ``items`` has every ``item``, its ``passage`` and ``draw``."""
    if chosen.coder_kind and not sheets:
        if not chosen.coder:
            raise ClaimscopeError(
                f"Say whom {option('coder_kind')} is for: name a sheet, or give {option('coder')}."
            )
        for coder in [chosen.coder] if isinstance(chosen.coder, str) else chosen.coder:
            _amend(draft, coder, kind=chosen.coder_kind)
    entries, dealt, read = read_log(draft), dealt_sheets(draft), list[pl.DataFrame]()
    for sheet, coder in zip_longest(sheets, chosen.coders_of(len(sheets))):
        path = Path(sheet).expanduser() if isinstance(sheet, str | PathLike) else None
        name = path.name if path else "table"
        rows = _read_sheet(sheet, name, items)
        if not rows["code"].count():
            log.warning("%s has nothing in its code column.", name)
        known = pl.concat(table["coder"] for table in (entries, *read)).drop_nulls().unique()
        rows = with_coders(rows, coder, path.stem if path else name, dealt, known)
        if path is None and len(sheets) > 1 and not rows["named"].all():
            raise ClaimscopeError("Tables have no file names to tell coders by. Pass coder=[...].")
        # A hash tells two folders apart without putting a path in the study.
        folder = hashlib.sha256(bytes(path.resolve().parent)).hexdigest()[:8] if path else None
        read.append(rows.with_columns(sheet=pl.lit(name), folder=pl.lit(folder, pl.String)))
    # What is on another sheet, or was dealt to another coder, is not missing from this one.
    seen = pl.concat(table["item"] for table in (entries, dealt, *read))
    unseen = items.filter(~pl.col("item").is_in(seen.implode()))
    for rows in read:
        earlier = _latest(entries)
        absent = unseen.join(items.join(rows, on="item"), on="draw", how="semi").height
        found = _without_blanks(rows, earlier, absent, chosen.blank)
        changes = _changes(_as_corrected(found, entries), earlier, chosen.coder_kind)
        check_coders(changes, earlier.filter(pl.col("code") != SKIPPED), dealt, found.height)
        if revised := changes.filter(pl.col("code") != pl.col("code_before")).height:
            codes = counted(revised, "earlier codes")
            log.warning("%s changes %s; both versions are logged.", rows["sheet"][0], codes)
        entries = pl.concat([entries, changes.select(_COLUMNS)])
    if entries.is_empty():
        raise ClaimscopeError(
            "No row has a code yet. Fill in the 'code' column, save the sheet and try again."
        )
    check_kinds(_latest(entries).filter(pl.col("code") != SKIPPED), latest_codes(draft), dealt)
    write_table(entries, draft.new_file(CODES))


def withdraw_codes(draft: Draft, coder: str) -> None:
    _amend(draft, coder, code=SKIPPED, note=_WITHDRAWN)


def _amend(draft: Draft, coder: str, **cells: str) -> None:
    """Log a coder's standing codes again, with other values in these columns."""
    standing = latest_codes(draft)
    theirs = standing.filter(coder=coder)
    if theirs.is_empty():
        known = listed(standing["coder"].unique().sort()) or "none"
        raise ClaimscopeError(f"No codes stand under '{coder}'. The coders are: {known}.")
    amended = theirs.with_columns(time=_now(), **{k: pl.lit(v) for k, v in cells.items()})
    write_table(pl.concat([read_log(draft), amended]), draft.new_file(CODES))


def _now() -> pl.Expr:
    return pl.lit(datetime.now(UTC).isoformat(timespec="seconds"))


def _read_sheet(source: Any, name: str, items: pl.DataFrame) -> pl.DataFrame:
    """Each ``item``, its ``code`` if any, its ``note``, and its ``coder`` if the sheet says."""
    table = read_table(source, expected=("item", "code", "passage", "coder"), typed=False)
    for column in ("item", "code"):
        find_column(table.columns, column, required=True, where=name)
    note = find_column(table.columns, "note", "notes", "comment", "comments")
    table = table.select(
        pl.col("item").str.strip_chars().str.to_lowercase(),
        pl.col("code").str.strip_chars().replace("", None),
        pl.col("^(coder|passage)$"),
        note=pl.col(note) if note else pl.lit(None, pl.String),
    )
    drawn = pl.col("item").is_in(items["item"].implode())
    table = table.filter(pl.col("code").is_not_null() | drawn)
    if table["item"].str.starts_with(TEACHING.prefix).any():
        raise ClaimscopeError(
            f"{name} is a teaching sheet, whose pairs were chosen and cannot measure the matcher. "
            "Read it with `claimscope teach`."
        )
    if strangers := table.join(items, on="item", how="anti")["item"].fill_null("").to_list():
        raise ClaimscopeError(
            f"{name} has codes for items that this study never drew: {listed(strangers, 3)}. "
            "Check that the sheet is from this study, and that its item column is unchanged."
        )
    if "passage" in table.columns:
        check_aligned(table, items, name)
    codes = [
        code
        and understood_code(
            code,
            MATCHING if item.startswith(MATCHING.prefix) else INTRUSION,
            f"In {name}, item {item}",
        )
        for item, code in table.select("item", "code").rows()
    ]
    return table.drop("passage", strict=False).with_columns(code=pl.Series(codes, dtype=pl.String))


def understood_code(written: str, task: Task, where: str) -> str:
    plain = plain_name(written.removesuffix(".0").removesuffix(",0"))
    if code := _SPELLINGS[task.prefix].get(plain, SKIPPED if plain in _SKIPS else None):
        return code
    raise ClaimscopeError(
        f"{where} has the code {listed([written])}. Use {', '.join(task.codes)} or "
        f"{SKIPPED}, or leave it empty."
    )


def check_aligned(table: pl.DataFrame, items: pl.DataFrame, name: str) -> None:
    """Sorting only some columns of a sheet puts codes beside the wrong ids."""
    shown = pl.col("passage")
    moved = table.join(items, on="item").filter(
        (shown != pl.col("passage_right")) & shown.is_in(items["passage"].implode())
    )
    if moved.height:
        raise ClaimscopeError(
            f"In {name}, item {moved['item'][0]} stands beside another item's passage, as happens "
            "when only some columns are sorted. Undo the sort, or use an earlier copy."
        )


def _without_blanks(
    rows: pl.DataFrame, earlier: pl.DataFrame, absent: int, blank: Blank | None
) -> pl.DataFrame:
    """The coded rows. A coder who marks only what agrees would give a precision of 1."""
    keys, code = ["item", "coder"], pl.col("code")
    coded = rows.drop_nulls("code")
    pairs = rows.filter(pl.col("item").str.starts_with(MATCHING.prefix))
    new = pairs.join(earlier, on=keys, how="anti")
    empty = new.join(coded, on=keys, how="anti")
    if blank == "neither" and coded.height and empty.height:
        return pl.concat([coded, empty.with_columns(code=pl.lit("neither"))])
    sided = new.filter(code.is_in(["agree", "disagree"])).height
    if blank == "uncoded" or not sided or "neither" in pairs["code"]:
        return coded
    unmarked = f"No code in {rows['sheet'][0]} is 'neither'"
    partly = f"If they were not read, add {option('blank', 'uncoded')}."
    if empty.height:
        raise ClaimscopeError(
            f"{unmarked}, and it leaves {counted(empty.height, 'rows')} empty. If that means "
            f"neither, add {option('blank', 'neither')}. {partly}"
        )
    if absent and sided >= _TOO_MANY_FOR_CHANCE:
        raise ClaimscopeError(
            f"{unmarked}, and it lacks {counted(absent, 'rows')} of its draw. If those were "
            f"deleted for being neither, put them back with that code. {partly}"
        )
    return coded


def _as_corrected(found: pl.DataFrame, entries: pl.DataFrame) -> pl.DataFrame:
    """A row that is read again unchanged yields to what another sheet has since made of it."""
    keys = ["item", "coder"]
    logged = entries.unique([*keys, "sheet"], keep="last")
    again = found.join(logged, on=[*keys, "sheet", "code"], how="semi").select(*keys, first="sheet")
    since = _latest(entries).join(again.unique(), on=keys)
    since = since.filter(pl.col("sheet") != pl.col("first"), pl.col("note").ne_missing(_WITHDRAWN))
    corrected = since.select(*keys, "code", "note", "sheet", "folder")
    return found.update(corrected, on=keys, include_nulls=True)


def _changes(found: pl.DataFrame, earlier: pl.DataFrame, kind: str | None) -> pl.DataFrame:
    """The log's new entries for one sheet, each beside what its coder had said ``_before``."""
    keys, name = ["item", "coder"], str(found["sheet"].first())
    twice = found.filter(pl.col("code").n_unique().over(keys) > 1)
    if twice.height:
        raise ClaimscopeError(
            f"In {name}, item {twice['item'][0]} has two different codes. Keep one, or add a "
            "'coder' column if they are two coders'."
        )
    both = _latest(found).join(
        earlier, on=keys, how="left", suffix="_before", maintain_order="left"
    )
    both = both.with_columns(kind_before="kind")
    # A name is one coder's on every sheet. A file's name says nothing of another draw's coder.
    usual = earlier.filter(pl.col("kind") != UNSTATED).select("coder", usual="kind")
    both = both.join(
        usual.unique("coder", keep="last"), on="coder", how="left", maintain_order="left"
    )
    is_known = pl.col("named") | (pl.col("dealt") & (pl.col("coder") != PurePath(name).stem))
    both = both.with_columns(
        kind=pl.coalesce(
            pl.lit(kind, pl.String),
            pl.when(is_known).then("usual"),
            pl.col("kind").drop_nulls().last().over("coder"),
            pl.lit(UNSTATED),
        ),
        time=_now(),
    )
    differs = (pl.col(c).ne_missing(pl.col(f"{c}_before")) for c in ("code", "kind", "note"))
    return both.filter(pl.any_horizontal(differs))


def listed_sheets(sheets: Any) -> list[Any]:
    found: list[Any] = []
    for sheet in sheets if isinstance(sheets, list | tuple) else [sheets]:
        if isinstance(sheet, str | PathLike) and not Path(sheet).is_file():
            # Each file is one coder's, so a folder or a pattern is not read as one table.
            path = Path(sheet).expanduser()
            names = path.iterdir() if path.is_dir() else map(Path, glob(str(path)))  # noqa: PTH207
            files = [name for name in names if name.is_file() and name.name[0] not in ".~"]
            found += sorted(files) or [sheet]
        else:
            found.append(sheet)
    return found
