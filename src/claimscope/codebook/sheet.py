"""The codebook as a spreadsheet: laying it out, and understanding what was changed in it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from claimscope.codebook.claims import Claim, Codebook, in_one_cell, wording_key
from claimscope.corpus.columns import find_column
from claimscope.errors import ClaimscopeError
from claimscope.study.schema import CODEBOOK, COLUMNS, EXAMPLE_COLUMNS, MERGE_INTO

_NUMBERS: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(("claim_id", "parent_id", "opposite_id", "theme_id"), pl.Int32),
    "size": pl.Int64,
    **dict.fromkeys(("density", "stability"), pl.Float64),
}
SCHEMA = {name: _NUMBERS.get(name, pl.String) for name in COLUMNS[CODEBOOK] if name != MERGE_INTO}
_OWN_ID = "own_id"
_CLEARABLE = {"label", "wordings", "parent_id", "opposite_id"}
_ID_HEADINGS = ("id", "code")
_NO_LINK = ("", "0", "-", "none", "n/a", "nan")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_STATEMENT_HEADINGS = ("statement", "statements", "claim", "claims")


@dataclass
class _Row:
    claim_id: int | None
    statement: str
    cells: dict[str, str]
    claim: Claim | None = None
    typed_id: str = ""


def to_table(codebook: Codebook) -> pl.DataFrame:
    """The live claims, with the researcher's columns last."""
    rows = [
        {name: getattr(claim, name, None) for name in SCHEMA}
        | {"wordings": in_one_cell(claim.wordings)}
        | _evidence(claim)
        | claim.cells
        for claim in codebook.live()
    ]
    return pl.DataFrame(rows, schema=SCHEMA | dict.fromkeys(codebook.own_columns, pl.String))


def apply_table(
    codebook: Codebook,
    table: pl.DataFrame,
    name: str,
    *,
    foreign: bool = False,
    last_listed: int | None = None,
) -> None:
    """Change the codebook to what the table says, logging each edit.

    The ids in a ``foreign`` table name this study's claims only if one of its rows shows that
    it began as a copy of this codebook. A claim numbered above ``last_listed`` has never been
    shown to the researcher, so its absence does not drop it.
    """
    rows = _rows(codebook, table if foreign else _as_migrated(codebook, table, name), name)
    # Links are compared with those that the table was made from, since edits below move them.
    links = {c.claim_id: (c.parent_id, c.opposite_id) for c in codebook.live()}
    shifted = _shifted(codebook, rows)
    if foreign and codebook.claims:
        keeps_our_ids = not shifted and any(_unchanged(codebook, row) for row in rows)
        for row in rows:
            if row.claim_id in codebook.claims and not (keeps_our_ids or _unchanged(codebook, row)):
                row.cells[_OWN_ID], row.claim_id = str(row.claim_id), None
    elif shifted:
        raise ClaimscopeError(
            f"In {name}, the statement of claim {shifted[1]} has claim_id {shifted[0]}, as happens "
            "when rows are renumbered or only some columns sorted. Ids are permanent: undo that."
        )
    if any(_OWN_ID in row.cells for row in rows) and _OWN_ID not in codebook.own_columns:
        codebook.own_columns.append(_OWN_ID)
    listed = list(zip(_identify(codebook, rows, name), rows, strict=True))
    kept = {claim.claim_id: claim for claim, _ in listed}
    for claim in codebook.live():
        if claim.claim_id not in kept and (last_listed is None or claim.claim_id <= last_listed):
            codebook.drop(claim)
    for claim, row in listed:
        if claim.status != "live":
            codebook.restore(claim)
        _apply_wordings(codebook, claim, row)
        if not _same(claim.statement, row.statement):
            codebook.reword(claim, row.statement)
        _keep_cells(codebook, claim, row)
    _apply_links(codebook, listed, links, name)
    _apply_themes(codebook, listed)
    _apply_merges(codebook, listed, name)
    codebook.claims = kept | codebook.claims


def _evidence(claim: Claim) -> dict[str, str | None]:
    return {"keywords": claim.keywords} | dict(zip(EXAMPLE_COLUMNS, claim.examples, strict=False))


def _as_migrated(codebook: Codebook, table: pl.DataFrame, name: str) -> pl.DataFrame:
    """In a spreadsheet from before format 4, a column such as ``label`` is the researcher's own."""
    if all(find_column(table.columns, column, where=name) for column in _CLEARABLE):
        return table
    renamed = set(codebook.own_columns) - set(table.columns)
    return table.rename(lambda column: own if (own := f"own_{column}") in renamed else column)


def _rows(codebook: Codebook, table: pl.DataFrame, name: str) -> list[_Row]:
    heading = find_column(table.columns, *_STATEMENT_HEADINGS, where=name)
    if heading is None:
        raise ClaimscopeError(
            f"{name} has no 'statement' column; it has {', '.join(table.columns[:12])}. "
            "Give that name to the column that holds the claims."
        )
    found = {find_column(table.columns, ours, where=name): ours for ours in (*SCHEMA, MERGE_INTO)}
    known = {theirs: ours for theirs, ours in found.items() if theirs} | {heading: "statement"}
    if "claim_id" in known.values() and _has_row_numbers(table):
        table = table.drop(table.columns[0])
    codebook.own_columns = [column for column in table.columns if column not in known]
    # Without claim_id, links go by the table's own numbering, which need not follow its rows.
    ids = None if "claim_id" in known.values() else find_column(table.columns, *_ID_HEADINGS)
    rows = []
    for values in table.rename(known).iter_rows(named=True):
        cells = {k: str(v) for k, v in values.items() if v is not None and str(v).strip()}
        # R writes NA in an empty cell.
        cells = {k: v for k, v in cells.items() if v != "NA" or k in codebook.own_columns}
        label, statement = cells.pop("claim_id", ""), cells.pop("statement", "")
        typed_id = cells.get(ids, "") if ids else label
        row = _Row(_whole_number(label), " ".join(statement.split()), cells, typed_id=typed_id)
        if label and row.claim_id is None:
            cells[_OWN_ID] = label
        if row.statement:
            # An empty cell clears these, but a table without the column leaves them alone.
            row.cells = dict.fromkeys(_CLEARABLE & set(known.values()), "") | cells
            rows.append(row)
        elif row.claim_id in codebook.claims and cells:
            raise ClaimscopeError(
                f"Claim {label} in {name} has no statement. Write one, or delete the whole row "
                "to drop the claim."
            )
    if not rows and (codebook.live() or not codebook.claims):
        raise ClaimscopeError(f"{name} holds no statements. Write one claim in each row.")
    return rows


def _has_row_numbers(table: pl.DataFrame) -> bool:
    """R and pandas number the rows, in a first column with no heading."""
    first = table.to_series().cast(pl.String).fill_null("")
    return first.name == "column_1" and first.str.contains(r"^\d+$").all()


def _whole_number(text: str) -> int | None:
    match = re.fullmatch(r"\s*#?(\d{1,9})(?:[.,]0*)?\s*", text)
    return int(match[1]) or None if match else None


def _same(known: str | None, saved: str) -> bool:
    """Equal, but for spacing, curled quotes and what an older encoding saves as "?"."""
    known, saved = (" ".join(unicodedata.normalize("NFC", t or "").split()) for t in (known, saved))
    if known.translate(_STRAIGHT_QUOTES) == saved.translate(_STRAIGHT_QUOTES):
        return True
    if "?" not in saved or known.isascii():
        return False
    pattern = "".join(re.escape(c) if c.isascii() else rf"(?:{c}|\?\??)" for c in known)
    return re.fullmatch(pattern, saved) is not None


def _unchanged(codebook: Codebook, row: _Row) -> bool:
    claim = codebook.claims.get(row.claim_id or 0)
    return claim is not None and (
        _same(claim.statement, row.statement) or _same(claim.found_statement, row.statement)
    )


def _shifted(codebook: Codebook, rows: list[_Row]) -> tuple[int, int] | None:
    """If statements have parted from their ids: the id beside one of them, and its own.

    A single statement may have been copied on purpose, unless its examples came along.
    """
    in_place = {row.claim_id for row in rows if _unchanged(codebook, row)}
    missing = {claim.claim_id: claim for claim in codebook.live() if claim.claim_id not in in_place}
    owners = {claim.statement: claim for claim in missing.values()}
    moved = [
        (row, owners[row.statement])
        for row in rows
        if row.claim_id and row.claim_id not in in_place and row.statement in owners
    ]
    for row, owner in moved:
        whole_row = owner.examples and _same(
            owner.examples[0], row.cells.get(EXAMPLE_COLUMNS[0], "")
        )
        if row.claim_id in missing and (len(moved) > 1 or whole_row):
            return row.claim_id or 0, owner.claim_id
    return None


def _identify(codebook: Codebook, rows: list[_Row], name: str) -> list[Claim]:
    """Each row's claim: by id and statement, else by statement, else by id, else a new one."""
    free = dict(codebook.claims)
    for row in rows:
        if _unchanged(codebook, row):
            row.claim = free.pop(row.claim_id or 0, None)
    known = sorted(free.values(), key=lambda claim: claim.status == "live")
    by_statement = {claim.statement: claim.claim_id for claim in known}
    for row in rows:
        holder = free.get(row.claim_id or 0)
        if row.claim is None and (holder is None or holder.status != "live"):
            row.claim = free.pop(by_statement.get(row.statement, 0), None)
            if row.claim and row.claim_id in codebook.claims and holder is None:
                row.cells.setdefault(MERGE_INTO, str(row.claim_id))  # Given another claim's id.
    waiting = Counter(row.claim_id for row in rows if row.claim is None)
    for row in rows:
        holder = free.get(row.claim_id or 0)
        if row.claim is None and holder is not None and holder.status == "live":
            if waiting[row.claim_id] > 1:
                raise ClaimscopeError(
                    f"{waiting[row.claim_id]} reworded rows of {name} have claim_id "
                    f"{row.claim_id}. Clear the id of a new claim, or use {MERGE_INTO} to merge."
                )
            row.claim = holder
    for row in rows:
        if row.claim is None and row.claim_id and row.claim_id not in codebook.claims:
            row.claim = codebook.add(row.statement, row.claim_id)
    return [row.claim or codebook.add(row.statement) for row in rows]


def _keep_cells(codebook: Codebook, claim: Claim, row: _Row) -> None:
    evidence = _evidence(claim)
    # A row copied from another to start a new claim still shows the other's evidence.
    original = codebook.claims.get(row.claim_id or 0, claim)
    cells = {
        column: text
        for column, text in row.cells.items()
        if column in codebook.own_columns
        or (
            column in ("keywords", *EXAMPLE_COLUMNS)
            and not _same(evidence.get(column), text)
            and not _same(_evidence(original).get(column), text)
        )
    }
    for column in sorted(cells.keys() | claim.cells.keys()):
        if cells.get(column) != claim.cells.get(column):
            codebook.note_cell(claim, column, cells.get(column))
    claim.cells = cells


def _apply_wordings(codebook: Codebook, claim: Claim, row: _Row) -> None:
    label, cell = row.cells.get("label"), row.cells.get("wordings")
    if label is not None and not _same(claim.label, label):
        codebook.relabel(claim, label)
    if cell is not None and not _same(in_one_cell(claim.wordings), cell):
        codebook.set_wordings(claim, wordings_in(cell))


def wordings_in(cell: str) -> list[str]:
    """
    >>> wordings_in("Ban it; now | End it"), wordings_in("Ban it; End it;")
    (['Ban it; now', 'End it'], ['Ban it', 'End it'])
    """
    parts = re.split(r"[|\r\n]", cell.strip())
    return [part.strip() for part in (parts if parts[1:] else cell.split(";")) if part.strip()]


def _apply_links(
    codebook: Codebook,
    listed: list[tuple[Claim, _Row]],
    before: dict[int, tuple[int | None, int | None]],
    name: str,
) -> None:
    """A cell names a row of its own table: by its id, or else its label or statement."""
    labelled = [(_link_key(claim.label), claim) for claim, _ in listed if claim.label]
    shared = Counter(label for label, _ in labelled)
    named = {label: claim for label, claim in labelled if shared[label] == 1}
    named |= {_link_key(claim.statement): claim for claim, _ in reversed(listed)}
    named |= {_link_key(row.typed_id): claim for claim, row in reversed(listed) if row.typed_id}

    def changed(column: str, place: int) -> Iterator[tuple[Claim, Claim | None]]:
        for claim, row in listed:
            if (cell := row.cells.get(column)) is None:
                continue
            other, was = named.get(_link_key(cell)), before.get(claim.claim_id)
            if other is None and _link_key(cell) not in _NO_LINK:
                if (gone := codebook.claims.get(_whole_number(cell) or 0)) is None:
                    raise ClaimscopeError(
                        f"In {name}, the {column} of “{claim.statement[:60]}” is '{cell}', which "
                        "is not the claim_id of any row."
                    )
                if gone.status != "live":  # Its row was deleted.
                    continue
                other = gone
            if other is claim and column == "parent_id":  # As some mark a claim at the top.
                other = None
            if was is None or was[place] != (other.claim_id if other else None):
                yield claim, other

    codebook.nest(*changed("parent_id", 0))
    for claim, opposite in sorted(changed("opposite_id", 1), key=lambda pair: bool(pair[1])):
        codebook.oppose(claim, opposite)


def _link_key(cell: str) -> str:
    return str(_whole_number(cell) or " ".join(cell.casefold().split()).rstrip("."))


def _apply_themes(codebook: Codebook, listed: list[tuple[Claim, _Row]]) -> None:
    names = {claim.theme_id: claim.theme for claim in codebook.claims.values()}
    named: dict[int | None, set[str]] = {}
    for claim, row in listed:
        named.setdefault(claim.theme_id, set()).add(row.cells.get("theme", "").strip())
    for claim, row in listed:
        theme_id = _whole_number(row.cells.get("theme_id", ""))
        theme = row.cells.get("theme", "").strip()
        renamed = bool(theme) and not _same(claim.theme, theme)
        if theme_id not in (None, claim.theme_id) and (theme_id not in names or not renamed):
            before = claim.theme
            claim.theme_id = theme_id
            claim.theme = names.setdefault(theme_id, theme if renamed else f"Theme {theme_id}")
            codebook.note(claim, "theme", before, claim.theme)
        elif renamed and claim.theme_id and named[claim.theme_id] == {theme}:
            if any(other.theme == theme for other in codebook.live()):
                codebook.move(claim, theme)
            else:  # Renamed in every row, so it is still the same theme.
                codebook.note(claim, "theme", claim.theme, theme)
                claim.theme = theme
        elif renamed:
            codebook.move(claim, theme)


def _apply_merges(codebook: Codebook, listed: list[tuple[Claim, _Row]], name: str) -> None:
    for claim, row in listed:
        if target := row.cells.get(MERGE_INTO):
            into = codebook.claims.get(_whole_number(target) or 0)
            if into is None or codebook.survivor(into).status != "live":
                raise ClaimscopeError(
                    f"In {name}, claim {claim.claim_id} is to be merged into '{target}', which "
                    "is not the claim_id of any row."
                )
            if into is not claim:
                codebook.merge(claim, into)
    first: dict[str, Claim] = {}
    reworded = {edit.claim_id for edit in codebook.edits if edit.action in ("reword", "add")}
    for claim in sorted(codebook.live(), key=lambda claim: claim.claim_id):
        twin = first.setdefault(wording_key(claim.statement), claim)
        if twin is not claim and reworded & {twin.claim_id, claim.claim_id}:
            codebook.merge(claim, twin)
