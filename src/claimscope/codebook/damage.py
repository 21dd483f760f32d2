"""Knowing a saved spreadsheet's encoding, and whether it is whole, from what was written in it."""

from collections.abc import Iterable
from contextlib import suppress

import polars as pl

from claimscope.codebook.merging import Shown
from claimscope.codebook.rows import whole_number
from claimscope.errors import ClaimscopeError
from claimscope.study.schema import CODEBOOK, SHEET_VERSION

# What spreadsheets offer as plain, Macintosh and MS-DOS CSV, the likeliest first.
_CODE_PAGES = ("cp1252", "mac-roman", "cp850", "cp1250", "mac-latin2", "cp1254", "cp1257", "cp1251")


def encoding_of(content: bytes, written: Iterable[str]) -> str | None:
    """The code page that brings back most of the ``written`` words, if any does."""
    with suppress(UnicodeDecodeError):
        content.decode()
        return None
    words = {word for text in written for word in text.split() if not word.isascii()}
    texts = {page: content.decode(page, "replace") for page in _CODE_PAGES}
    found = {page: sum(word in text for word in words) for page, text in texts.items()}
    best = max(found, key=found.__getitem__)
    return best if found[best] and b"\0" not in content else None


def refuse_if_cut_off(
    content: bytes, table: pl.DataFrame, source: list[Shown], written: bytes
) -> None:
    """Rows that a broken save or copy has lost would otherwise be taken for dropped claims."""
    if "claim_id" not in table.columns or table.is_empty():
        return
    ids = [whole_number(cell or "") for cell in table["claim_id"]]
    earlier = [row.claim_id for row in source]
    stops_in_a_row = not content.rstrip(b"\0").endswith((b"\n", b"\r"))
    is_short = table.row(-1)[-1] is None and not content.endswith((b",", b";", b"\t", b'""'))
    marks = table.get_column(SHEET_VERSION, default=pl.Series([""])).fill_null("")
    lacks_its_end = is_short or len(marks[-1]) < len(marks[0])
    # A row typed at the end lacks it too, but has a statement and no id of ours.
    is_ours = ids[-1] in earlier or (ids[-1] and not any(table.row(-1)[1:]))
    lost_most = ids == earlier[: len(ids)] and len(ids) < len(earlier) / 2
    if (stops_in_a_row and lacks_its_end and is_ours) or (
        lost_most and (stops_in_a_row or written.startswith(content))
    ):
        raise ClaimscopeError(
            f"{CODEBOOK} seems cut off: it ends at row {len(ids):,} of {len(earlier):,}. Save it "
            "again from the spreadsheet, or move it away to have the last version written again."
        )
