"""The codebook as the rows of a spreadsheet, and what spreadsheets do to those unasked."""

import re
from dataclasses import dataclass

import polars as pl

from claimscope.codebook.claims import Claim, Codebook, in_one_cell, plain
from claimscope.corpus.columns import find_column
from claimscope.errors import ClaimscopeError
from claimscope.progress import log
from claimscope.study.schema import CODEBOOK, COLUMNS, EXAMPLE_COLUMNS, MERGE_INTO, SHEET_VERSION

_NUMBERS: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(("claim_id", "parent_id", "opposite_id", "theme_id"), pl.Int32),
    "size": pl.Int64,
    **dict.fromkeys(("density", "stability"), pl.Float64),
}
SCHEMA = {
    name: _NUMBERS.get(name, pl.String)
    for name in COLUMNS[CODEBOOK]
    if name not in (MERGE_INTO, SHEET_VERSION)
}
OWN_ID = "own_id"
CLEARABLE = {"label", "wordings", "parent_id", "opposite_id"}
EVIDENCE = ("keywords", *EXAMPLE_COLUMNS)
_ID_HEADINGS = ("id", "code")
_STATEMENT_HEADINGS = ("statement", "statements", "claim", "claims")
# In any of a spreadsheet's languages, such as #NAME?, #¡VALOR!, #DIV/0! or Err:509.
_ERROR = re.compile(r"#[¡¿]?(?:[^\W\d_a-z]{3,12}[?!]|DIV/0!|N/[AD]|NV)|Err:\d{3}")
_TOTAL = re.compile(
    r"(?:(?:grand |sub-?)?total(?:s|e|t|es)?|totaal|sum(?:me|ma)?|somme|gesamt\w*|average|mean|"
    r"count|all|итого|合計|合计)?(?: claims| posts)?[\W\d]*",
    re.IGNORECASE,
)


@dataclass
class Row:
    claim_id: int | None
    statement: str
    cells: dict[str, str]
    claim: Claim | None = None
    typed_id: str = ""

    def text(self, column: str) -> str:
        return self.statement if column == "statement" else self.cells.get(column, "")


def to_table(codebook: Codebook) -> pl.DataFrame:
    """The live claims, with the researcher's columns last."""
    rows = [cells_of(claim) for claim in codebook.live()]
    return pl.DataFrame(rows, schema=SCHEMA | dict.fromkeys(codebook.own_columns, pl.String))


def cells_of(claim: Claim) -> dict[str, object]:
    cells = {name: getattr(claim, name, None) for name in SCHEMA}
    return cells | {"wordings": in_one_cell(claim.wordings)} | evidence_of(claim) | claim.cells


def evidence_of(claim: Claim) -> dict[str, str | None]:
    return {"keywords": claim.keywords} | dict(zip(EXAMPLE_COLUMNS, claim.examples, strict=False))


def read_rows(codebook: Codebook, table: pl.DataFrame, name: str) -> tuple[list[Row], list[str]]:
    """The rows that hold claims, and their columns. The table's own become the codebook's."""
    table = table.drop(filter(None, [find_column(table.columns, SHEET_VERSION, where=name)]))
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
    clearable = [*{*CLEARABLE, *EVIDENCE}.intersection(known.values()), *codebook.own_columns]
    rows: list[Row] = []
    for values in table.rename(known).iter_rows(named=True):
        cells = {k: str(v) for k, v in values.items() if v is not None and str(v).strip()}
        # R writes NA in an empty cell.
        cells = {k: v for k, v in cells.items() if v != "NA" or k in codebook.own_columns}
        label, statement = cells.pop("claim_id", ""), cells.pop("statement", "")
        typed_id = cells.get(ids, "") if ids else label
        row = Row(whole_number(label), " ".join(statement.split()), cells, typed_id=typed_id)
        if label and row.claim_id is None:
            cells[OWN_ID] = label
        is_new = row.claim_id not in codebook.claims or any(r.typed_id == typed_id for r in rows)
        if row.statement and _is_total(row, MERGE_INTO in table.columns) and is_new:
            log.warning("In %s, the row %r holds totals and is no claim.", name, row.statement)
        elif row.statement:
            # An empty cell clears these, but a table without the column leaves them alone.
            row.cells = dict.fromkeys(clearable, "") | cells
            rows.append(row)
        elif row.claim_id in codebook.claims and cells:
            raise ClaimscopeError(
                f"Claim {label} in {name} has no statement. Write one, or delete the whole row "
                "to drop the claim."
            )
    if not rows and (codebook.live() or not codebook.claims):
        raise ClaimscopeError(f"{name} holds no statements. Write one claim in each row.")
    if any(OWN_ID in row.cells for row in rows) and OWN_ID not in codebook.own_columns:
        codebook.own_columns.append(OWN_ID)
    return rows, [*known.values(), *codebook.own_columns]


def _is_total(row: Row, in_our_sheet: bool) -> bool:
    """A row of sums: it says so, or has only a word or two and figures under ``size``."""
    has_sums = in_our_sheet and "size" in row.cells and not row.cells.keys() & {"theme", *EVIDENCE}
    return bool(_TOTAL.fullmatch(row.statement)) or (has_sums and len(row.statement.split()) < 3)


def _has_row_numbers(table: pl.DataFrame) -> bool:
    """R and pandas number the rows, in a first column with no heading."""
    first = table.to_series().cast(pl.String).fill_null("")
    return first.name == "column_1" and first.str.contains(r"^\d+$").all()


def whole_number(text: str) -> int | None:
    match = re.fullmatch(r"\s*#?(\d{1,9})(?:[.,]0*)?\s*", text)
    return int(match[1]) or None if match else None


def link_key(cell: str) -> str:
    return str(whole_number(cell) or " ".join(cell.casefold().split()).rstrip("."))


def is_error(cell: str) -> bool:
    return _ERROR.fullmatch(cell.strip()) is not None


def same(known: str | None, saved: str) -> bool:
    """Equal, but for typography and what a spreadsheet makes of letters or formulas it cannot keep.

    >>> same("CO₂ warms", "CO? warms"), same("Café", "CafÃ©"), same("-5% is bad", "#NAME?")
    (True, True, True)
    """
    misread = (known or "").encode().decode("cp1252", "replace")
    known, saved = plain(known or ""), plain(saved)
    if saved in (known, plain(misread)) or (is_error(saved) and known.startswith(tuple("=+-@"))):
        return True
    if known.isascii() or not {"?", "_"} & set(saved):
        return False
    pattern = "".join(re.escape(c) if c.isascii() else rf"(?:{c}|[?_]{{1,2}})" for c in known)
    return re.fullmatch(pattern, saved) is not None
