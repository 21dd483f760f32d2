"""The one corpus type."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from claimscope.errors import ClaimscopeError

Account = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Corpus:
    """Texts as claimscope understood them.

    ``table`` has every input row, in order: ``id``, ``text``, ``date`` (UTC), ``group``, the
    other columns, then ``copy_of`` and ``set_aside``. Retweets and near-duplicates share a
    ``copy_of``: the position, from 0, of the first of them. ``set_aside`` is null for a row
    that is used, and otherwise says why it is not.

    ``account`` says which files and columns were read, and counts the rows by reason.
    """

    table: pl.DataFrame
    account: Account

    @property
    def used(self) -> pl.DataFrame:
        """The rows that count."""
        return self.table.filter(pl.col("set_aside").is_null())

    @property
    def set_aside(self) -> pl.DataFrame:
        """The rows that do not count, each with its reason."""
        return self.table.filter(pl.col("set_aside").is_not_null())

    def require_used(self, noun: str = "texts") -> None:
        require_used(self.account, noun)

    def __len__(self) -> int:
        return self.table.height

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.table.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"Corpus: {summarise(self.account)}\n{self.table}"

    def _repr_html_(self) -> str:
        from html import escape

        return f"<p>Corpus: {escape(summarise(self.account))}</p>{self.table._repr_html_()}"


def summarise(account: Account) -> str:
    """One sentence on the rows read, used and set aside."""
    reasons = ", ".join(f"{reason} ({rows:,})" for reason, rows in account["set_aside"].items())
    counts = f"{account['rows_read']:,} rows read, {account['rows_used']:,} used"
    return f"{counts}; set aside: {reasons}." if reasons else f"{counts}."


def require_used(account: Account, noun: str = "texts") -> None:
    """Fail if every row was set aside."""
    if not account["rows_used"]:
        raise ClaimscopeError(f"No {noun} are left to work on: {summarise(account)}")
