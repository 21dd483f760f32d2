"""Changing the codebook to what the rows of a table say."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

import polars as pl

from claimscope.codebook.claims import Claim, Codebook, in_one_cell, wording_key
from claimscope.codebook.rows import (
    CLEARABLE,
    EVIDENCE,
    OWN_ID,
    Row,
    evidence_of,
    is_error,
    link_key,
    read_rows,
    same,
    whole_number,
)
from claimscope.errors import ClaimscopeError
from claimscope.study.schema import EXAMPLE_COLUMNS, MERGE_INTO

_NO_LINK = ("", "0", "-", "none", "n/a", "nan")


def apply_table(codebook: Codebook, table: pl.DataFrame, name: str) -> None:
    """Make the live claims those of the researcher's own table, logging each edit.

    Its ids name this study's claims only if one of its rows shows that it began as a copy of
    this codebook.
    """
    ours = codebook.own_columns
    rows, _ = read_rows(codebook, table, name)
    if _shifted(codebook, rows) or not any(_unchanged(codebook, row) for row in rows):
        for row in rows:
            if row.claim_id in codebook.claims and not _unchanged(codebook, row):
                row.cells[OWN_ID], row.claim_id = str(row.claim_id), None
                codebook.own_columns = list(dict.fromkeys([*codebook.own_columns, OWN_ID]))
    codebook.own_columns += [column for column in ours if column not in codebook.own_columns]
    apply_rows(codebook, rows, name)


def apply_rows(
    codebook: Codebook, rows: list[Row], name: str, unseen: Collection[int] = ()
) -> None:
    """Each row gets its ``claim``. A claim with no row is dropped, unless it is ``unseen``."""
    if shifted := _shifted(codebook, rows):
        raise ClaimscopeError(
            f"In {name}, the statement of claim {shifted[1]} has claim_id {shifted[0]}, as happens "
            "when rows are renumbered or only some columns sorted. Ids are permanent: undo that."
        )
    # Links are compared with those that the table was made from, since edits below move them.
    links = {c.claim_id: (c.parent_id, c.opposite_id) for c in codebook.live()}
    listed = list(zip(_identify(codebook, rows, name), rows, strict=True))
    kept = {claim.claim_id: claim for claim, _ in listed}
    for claim in codebook.live():
        if claim.claim_id not in kept and claim.claim_id not in unseen:
            codebook.drop(claim)
    for claim, row in listed:
        if claim.status != "live":
            codebook.restore(claim)
        apply_words(codebook, claim, row, name)
    _apply_links(codebook, listed, links, name)
    _apply_themes(codebook, listed)
    _apply_merges(codebook, listed, name)
    codebook.claims = kept | codebook.claims


def apply_words(codebook: Codebook, claim: Claim, row: Row, name: str) -> None:
    """Apply the cells that concern no other claim."""
    for column in ("statement", "theme", *CLEARABLE, *claim.cells.keys() - EVIDENCE):
        if is_error(text := row.text(column)) and text != claim.cells.get(column):
            raise ClaimscopeError(
                f"In {name}, the {column} of claim {claim.claim_id} is {text}: the spreadsheet "
                "took it for a formula. Type it again with an apostrophe in front."
            )
    _apply_wordings(codebook, claim, row)
    if not same(claim.statement, row.statement):
        codebook.reword(claim, row.statement)
    _keep_cells(codebook, claim, row)


def _unchanged(codebook: Codebook, row: Row) -> bool:
    claim = codebook.claims.get(row.claim_id or 0)
    return claim is not None and (
        same(claim.statement, row.statement) or same(claim.found_statement, row.statement)
    )


def _shifted(codebook: Codebook, rows: list[Row]) -> tuple[int, int] | None:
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
        whole_row = owner.examples and same(
            owner.examples[0], row.cells.get(EXAMPLE_COLUMNS[0], "")
        )
        if row.claim_id in missing and (len(moved) > 1 or whole_row):
            return row.claim_id or 0, owner.claim_id
    return None


def _identify(codebook: Codebook, rows: list[Row], name: str) -> list[Claim]:
    """Each row's claim: by id and statement, else by statement, else by id, else a new one."""
    free = dict(codebook.claims)
    for row in rows:
        if _unchanged(codebook, row):
            row.claim = free.pop(row.claim_id or 0, None)
    known = sorted(free.values(), key=lambda claim: claim.status == "live")
    by_statement = {wording_key(claim.statement): claim.claim_id for claim in known}
    for row in rows:
        holder = free.get(row.claim_id or 0)
        if row.claim is None and (holder is None or holder.status != "live"):
            row.claim = free.pop(by_statement.get(wording_key(row.statement), 0), None)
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
    for row in rows:
        row.claim = row.claim or codebook.add(row.statement)
    return [row.claim for row in rows if row.claim]


def _keep_cells(codebook: Codebook, claim: Claim, row: Row) -> None:
    evidence = evidence_of(claim)
    # A row copied from another to start a new claim still shows the other's evidence.
    original = codebook.claims.get(row.claim_id or 0, claim)
    cells = {
        column: text
        for column, text in row.cells.items()
        if column in codebook.own_columns
        or text == claim.cells.get(column)
        or (
            column in EVIDENCE
            and not is_error(text)
            and not same(evidence.get(column), text)
            and not same(evidence_of(original).get(column), text)
        )
    }
    untouched = {column: text for column, text in claim.cells.items() if column not in row.cells}
    cells = {column: text for column, text in cells.items() if text} | untouched
    for column in sorted(cells.keys() | claim.cells.keys()):
        if cells.get(column) != claim.cells.get(column):
            codebook.note_cell(claim, column, cells.get(column))
    claim.cells = cells


def _apply_wordings(codebook: Codebook, claim: Claim, row: Row) -> None:
    label, cell = row.cells.get("label"), row.cells.get("wordings")
    if label is not None and not same(claim.label, label):
        codebook.relabel(claim, label)
    if cell is not None and not same(in_one_cell(claim.wordings), cell):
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
    listed: list[tuple[Claim, Row]],
    before: dict[int, tuple[int | None, int | None]],
    name: str,
) -> None:
    """A cell names a row of its own table: by its id, or else its label or statement."""
    labelled = [(link_key(claim.label), claim) for claim, _ in listed if claim.label]
    shared = Counter(label for label, _ in labelled)
    named = {label: claim for label, claim in labelled if shared[label] == 1}
    named |= {link_key(claim.statement): claim for claim, _ in reversed(listed)}
    named |= {link_key(row.typed_id): claim for claim, row in reversed(listed) if row.typed_id}

    def changed(column: str, place: int) -> Iterator[tuple[Claim, Claim | None]]:
        for claim, row in listed:
            if (cell := row.cells.get(column)) is None:
                continue
            other, was = named.get(link_key(cell)), before.get(claim.claim_id)
            if other is None and link_key(cell) not in _NO_LINK:
                if (gone := codebook.claims.get(whole_number(cell) or 0)) is None:
                    raise ClaimscopeError(
                        f"In {name}, the {column} of “{claim.statement[:60]}” is '{cell}', which "
                        "is not the claim_id of any row."
                    )
                if (other := codebook.survivor(gone)).status != "live":  # Its row was deleted.
                    continue
            if other is claim and column == "parent_id":  # As some mark a claim at the top.
                other = None
            if was is None or was[place] != (other.claim_id if other else None):
                yield claim, other

    codebook.nest(*changed("parent_id", 0))
    for claim, opposite in sorted(changed("opposite_id", 1), key=lambda pair: bool(pair[1])):
        codebook.oppose(claim, opposite)


def _apply_themes(codebook: Codebook, listed: list[tuple[Claim, Row]]) -> None:
    names = {claim.theme_id: claim.theme for claim in codebook.claims.values()}
    named: dict[int | None, set[str]] = {}
    for claim, row in listed:
        named.setdefault(claim.theme_id, set()).add(row.cells.get("theme", "").strip())
    for claim, row in listed:
        theme_id = whole_number(row.cells.get("theme_id", ""))
        theme = row.cells.get("theme", "").strip()
        renamed = bool(theme) and not same(claim.theme, theme)
        if theme_id not in (None, claim.theme_id) and (theme_id not in names or not renamed):
            before = claim.theme
            claim.theme_id = theme_id
            claim.theme = names.setdefault(theme_id, theme if renamed else f"Theme {theme_id}")
            codebook.note(claim, "theme", before, claim.theme)
        elif renamed and claim.theme_id and named[claim.theme_id] == {theme}:
            if any(other.theme == theme for other in codebook.live()):
                codebook.move(claim, theme)
            else:  # Renamed in every row, so it is still the same theme.
                for other in codebook.live():
                    if other.theme_id == claim.theme_id:
                        codebook.note(other, "theme", other.theme, theme)
                        other.theme = theme
        elif renamed:
            codebook.move(claim, theme)


def _apply_merges(codebook: Codebook, listed: list[tuple[Claim, Row]], name: str) -> None:
    for claim, row in listed:
        if target := row.cells.get(MERGE_INTO):
            into = codebook.claims.get(whole_number(target) or 0)
            if into is None or codebook.survivor(into).status != "live":
                raise ClaimscopeError(
                    f"In {name}, claim {claim.claim_id} is to be merged into '{target}', which "
                    "is not the claim_id of any row."
                )
            if into is not claim:
                codebook.merge(claim, into)
    codebook.merge_twins()
