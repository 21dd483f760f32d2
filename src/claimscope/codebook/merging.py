"""Merging a saved spreadsheet three ways: what it showed, what it says now, and the codebook.

A spreadsheet can stay open while commands change the codebook, so only a cell that differs from
what it showed is an edit. The others take the codebook's present values.
"""

from collections import Counter
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial, reduce
from typing import NamedTuple

import polars as pl

from claimscope.codebook.claims import Claim, Codebook, wording_key
from claimscope.codebook.rows import (
    CLEARABLE,
    EVIDENCE,
    SCHEMA,
    Row,
    cells_of,
    is_error,
    link_key,
    read_rows,
    same,
    whole_number,
)
from claimscope.codebook.sheet import apply_rows, apply_words
from claimscope.corpus.columns import find_column
from claimscope.study.schema import CODEBOOK, MERGE_INTO
from claimscope.wording import named_claims

_LINKS = ("parent_id", "opposite_id", MERGE_INTO)
_COMPUTED = ("claim_id", "size", "density", "stability")
_RETYPED = 0.7  # How alike two statements with no id must be, for one to be a correction.
_MOST_UNDONE = 3  # A file that only lacks more of a save's edits is likelier to be an old copy.
_OUT_OF_DATE = (
    f"{CODEBOOK} was saved from an earlier version, so only what you changed in it is applied. "
    "Open it again to see the whole codebook."
)


class Shown(NamedTuple):
    """A row as it was written or last saved, and the claim that it stands for."""

    typed_id: str
    claim_id: int
    cells: dict[str, str]


def shown_rows(codebook: Codebook) -> list[Shown]:
    return [Shown(str(c.claim_id), c.claim_id, _texts(codebook, c)) for c in codebook.live()]


def merge_table(
    codebook: Codebook,
    table: pl.DataFrame,
    sources: list[list[Shown]],
    saves: list[list[Shown]],
) -> tuple[list[Shown], int, list[str]]:
    """Apply what was changed in a table that began as the nearest of ``sources``.

    ``saves`` has the last save of each copy of that version. Returns what the table's next save
    will be compared with, its place among those, and any notes for the researcher.
    """
    ours, current = codebook.own_columns, shown_rows(codebook)
    rows, columns = read_rows(codebook, _as_migrated(codebook, table), CODEBOOK)
    columns = [column for column in columns if column not in _COMPUTED]
    source = min(sources, key=lambda source: _distance(rows, columns, source))
    source, copy, standing = _after_saves(rows, columns, source, saves)
    deleted = {c: "" for c in ours if c not in columns and any(c in was.cells for was in source)}
    codebook.own_columns += [c for c in ours if c not in columns]
    unseen = {claim.claim_id for claim in codebook.live()} - {was.claim_id for was in source}
    pairs = [
        (row, was or _added_since(codebook, row, unseen))
        for row, was in zip(rows, _origins(rows, source), strict=True)
    ]
    ids = _present_ids(codebook, pairs, source)
    own_ids = {link_key(r.typed_id): r.statement for r in rows if r.typed_id and not r.claim_id}

    rebased, listed, withdrawn = [], [], []
    for row, was in pairs:
        typed = _typed(row, columns, was)
        for column in typed.keys() & {"parent_id", "opposite_id"}:
            typed[column] = own_ids.get(link_key(typed[column]), typed[column])
        rebased.append(now := _rebased(codebook, row, was, typed | deleted, ids, source))
        claim = codebook.claims[was.claim_id] if was else None
        takes_back_a_merge = was and MERGE_INTO in typed and was.cells.get(MERGE_INTO)
        if claim is None or claim.status == "live" or takes_back_a_merge:
            listed.append(now)
        else:
            now.claim = claim
            withdrawn += [(claim, now)] if typed else []
    apply_rows(codebook, listed, CODEBOOK, unseen)
    # A deleted column stays while it has notes on claims that the table did not show.
    emptied = deleted.keys() - {column for claim in codebook.live() for column in claim.cells}
    codebook.own_columns = [column for column in codebook.own_columns if column not in emptied]
    notes = [_apply_to_withdrawn(codebook, claim, row) for claim, row in withdrawn]
    if standing:
        notes.append(
            f"An earlier save changed {named_claims(standing)}, and this one may be another copy, "
            f"so that stays. To take it back, open {CODEBOOK} again and change it there."
        )
    if source != current:
        notes.insert(0, _OUT_OF_DATE)
    shown = [
        Shown(row.typed_id, now.claim.claim_id, _as_saved(row, columns, was))
        for (row, was), now in zip(pairs, rebased, strict=True)
        if now.claim
    ]
    return shown, copy, notes


def _texts(codebook: Codebook, claim: Claim) -> dict[str, str]:
    cells = dict.fromkeys(codebook.own_columns) | cells_of(claim)
    return {k: "" if v is None else str(v) for k, v in cells.items() if k not in _COMPUTED}


def _as_migrated(codebook: Codebook, table: pl.DataFrame) -> pl.DataFrame:
    """In a spreadsheet from before format 4, a column such as ``label`` is the researcher's own."""
    if all(find_column(table.columns, column, where=CODEBOOK) for column in CLEARABLE):
        return table
    renamed = set(codebook.own_columns) - set(table.columns)
    return table.rename(lambda column: own if (own := f"own_{column}") in renamed else column)


def _distance(rows: list[Row], columns: list[str], source: list[Shown]) -> int:
    origins = _origins(rows, source)
    changes = sum(len(_typed(row, columns, was)) for row, was in zip(rows, origins, strict=True))
    return changes + len(source) - len(list(filter(None, origins)))


def _after_saves(
    rows: list[Row], columns: list[str], first: list[Shown], saves: list[list[Shown]]
) -> tuple[list[Shown], int, list[int]]:
    """The save that the rows plainly go on from; else ``first``, with the edits that they share.

    So in doubt no edit is taken back, and none is applied twice. Also gives the save's place, or
    a new one, and the claims whose edits stay for that doubt.
    """
    if not saves:
        return first, 0, []
    distance, written = partial(_distance, rows, columns), {was.claim_id for was in first}

    def keeps_a_new_row(saved: list[Shown]) -> bool:
        added = [was.cells["statement"] for was in saved if was.claim_id not in written]
        return any(same(statement, row.statement) for statement in added for row in rows)

    copy = min(range(len(saves)), key=lambda n: (not keeps_a_new_row(saves[n]), distance(saves[n])))
    saved, shared = saves[copy], reduce(partial(_with_shared_edits, rows, columns), saves, first)
    lacking = _lacking(rows, columns, first, saved)
    # With no edit left in them, the rows could be any of several copies.
    only_undoes = not distance(shared) and (len(saves) == 1 or distance(first) > 0)
    if (
        keeps_a_new_row(saved)
        or distance(saved) < distance(first)
        or (not lacking and distance(saved) <= distance(shared))
        or (only_undoes and len(lacking) <= _MOST_UNDONE)
    ):
        return saved, copy, []
    standing = {claim for each in saves for claim in _lacking(rows, columns, first, each)}
    return shared, len(saves), sorted(standing)


def _lacking(
    rows: list[Row], columns: list[str], first: list[Shown], saved: list[Shown]
) -> list[int]:
    """The claim of each edit in ``saved`` that the rows show no trace of."""
    columns = list({*columns, *(column for was in saved for column in was.cells)})
    since_first, since_saved = (
        {
            was.claim_id: _typed(row, columns, was).keys()
            for row, was in zip(rows, _origins(rows, source), strict=True)
            if was
        }
        for source in (first, saved)
    )
    in_both = since_first.keys() & since_saved.keys()
    added = {was.claim_id for was in saved} - {was.claim_id for was in first}
    return [
        *(claim for claim in in_both for _ in since_saved[claim] - since_first[claim]),
        *(since_first.keys() - in_both),
        *(added - since_saved.keys()),
    ]


def _with_shared_edits(
    rows: list[Row], columns: list[str], first: list[Shown], saved: list[Shown]
) -> list[Shown]:
    """``first``, with those of the edits in ``saved`` that the rows have too."""
    written = {was.claim_id for was in first}
    pairs = zip(rows, _origins(rows, saved), strict=True)
    added = [(row, was) for row, was in pairs if was and was.claim_id not in written]
    listed = {was.claim_id: r for r, was in zip(rows, _origins(rows, first), strict=True) if was}
    later = {was.claim_id: was for was in saved}
    source = []
    for was in first:
        row, then = listed.get(was.claim_id), later.get(was.claim_id)
        if row and then:
            shared = (then.cells.keys() & columns) - _typed(row, columns, then).keys()
            source.append(was._replace(cells=was.cells | {c: then.cells[c] for c in shared}))
        elif row or then:
            source.append(was)
    return source + [was for row, was in added if not row.claim_id]


def _origins(rows: list[Row], source: list[Shown]) -> list[Shown | None]:
    """What each row was: by id and statement, else by id, else by statement, else by likeness."""
    free, origins = list(source), list[Shown | None]([None] * len(rows))
    typed_ids = {row.typed_id for row in rows} | {was.typed_id for was in source}
    keys = {typed_id: link_key(typed_id) for typed_id in typed_ids}

    def pair(fits: Callable[[Row, Shown], object]) -> None:
        for number, row in enumerate(rows):
            if not origins[number] and (was := next((w for w in free if fits(row, w)), None)):
                origins[number] = was
                free.remove(was)

    def same_id(row: Row, was: Shown) -> bool:
        return keys[row.typed_id] == keys[was.typed_id]

    def likeness(row: Row, was: Shown) -> float:
        return SequenceMatcher(None, was.cells["statement"], row.statement).ratio()

    pair(lambda row, was: same_id(row, was) and same(was.cells["statement"], row.statement))
    waiting = Counter(keys[r.typed_id] for r, was in zip(rows, origins, strict=True) if not was)
    pair(lambda row, was: row.claim_id and same_id(row, was) and waiting[keys[row.typed_id]] == 1)
    pair(lambda row, was: same(was.cells["statement"], row.statement))
    pair(lambda row, was: not row.claim_id and same_id(row, was) and likeness(row, was) > _RETYPED)
    return origins


def _added_since(codebook: Codebook, row: Row, unseen: set[int]) -> Shown | None:
    """A new row may state a claim that the codebook has gained meanwhile."""
    claim = codebook.stating(row.statement) if unseen else None
    if claim is None or claim.claim_id not in unseen:
        return None
    unseen.remove(claim.claim_id)
    return Shown(row.typed_id, claim.claim_id, {"statement": row.statement})


def _present_ids(
    codebook: Codebook, pairs: list[tuple[Row, Shown | None]], source: list[Shown]
) -> dict[str, int]:
    """The claim_id that each id or statement in the table now stands for.

    An id typed for a new row may have gone to another claim, and then the row gets a fresh one.
    """
    ids = {link_key(was.typed_id): was.claim_id for was in reversed(source) if was.typed_id}
    ids |= {str(was.claim_id): was.claim_id for was in source if was.typed_id == str(was.claim_id)}
    highest = max([0, *codebook.claims, *(row.claim_id or 0 for row, _ in pairs)])
    for row, was in pairs:
        holder = codebook.claims.get(row.claim_id or 0)
        if was:
            ids.setdefault(link_key(row.statement), was.claim_id)
            ids.setdefault(str(row.claim_id or was.claim_id), was.claim_id)
        elif holder and wording_key(holder.statement) != wording_key(row.statement):
            highest += str(row.claim_id) not in ids
            ids.setdefault(str(row.claim_id), highest)
    return ids


def _typed(row: Row, columns: list[str], was: Shown | None) -> dict[str, str]:
    """The cells that the researcher changed."""

    def is_unchanged(column: str, before: str, text: str) -> bool:
        if column in (*_LINKS, "theme_id"):
            return link_key(before) == link_key(text)
        return same(before, text) or (column in EVIDENCE and is_error(text))

    cells, before = {column: row.text(column) for column in columns}, was.cells if was else {}
    return {k: text for k, text in cells.items() if not is_unchanged(k, before.get(k, ""), text)}


def _as_saved(row: Row, columns: list[str], was: Shown | None) -> dict[str, str]:
    """With the true text wherever the spreadsheet has only garbled it."""
    before = {k: v for k, v in was.cells.items() if k in columns or k in SCHEMA} if was else {}
    return dict.fromkeys(columns, "") | before | _typed(row, columns, was)


def _rebased(
    codebook: Codebook,
    row: Row,
    was: Shown | None,
    typed: dict[str, str],
    ids: dict[str, int],
    source: list[Shown],
) -> Row:
    """The row as it would be, had the same changes been typed into the present codebook."""
    for column in typed.keys() & _LINKS:
        if target := ids.get(link_key(typed[column])):
            named = codebook.claims.get(target)
            typed[column] = str(codebook.survivor(named).claim_id if named else target)
    claim_id = ids.get(str(row.claim_id), row.claim_id) if row.claim_id else None
    if was:
        cells = _texts(codebook, codebook.claims[was.claim_id]) | typed
        has_another_id = row.claim_id not in (None, whole_number(was.typed_id))
        claim_id = claim_id if has_another_id else was.claim_id
    else:
        # A row copied from another to start a new claim still shows the other's evidence.
        copied = next((other.cells for other in source if other.claim_id == claim_id), {})
        cells = {k: v for k, v in typed.items() if k not in EVIDENCE or not same(copied.get(k), v)}
        cells = dict.fromkeys(CLEARABLE & row.cells.keys(), "") | cells  # It may be one put back.
    statement = cells.pop("statement")
    cells = {column: text for column, text in cells.items() if text or column != MERGE_INTO}
    return Row(claim_id, statement, cells, typed_id=str(claim_id or ""))


def _apply_to_withdrawn(codebook: Codebook, claim: Claim, row: Row) -> str:
    """Both edits stand: the claim stays out, and has the new words and notes if it is restored."""
    apply_words(codebook, claim, row, CODEBOOK)
    for heir in (codebook.survivor(claim), *codebook.parts(claim)):
        codebook.pass_notes(claim, heir)
    return (
        f"Claim {claim.claim_id} was {claim.status.replace('retired', 'split')} after {CODEBOOK} "
        "was opened. It keeps your words and notes; `claimscope codebook restore` brings it back."
    )
