"""Find a column by its name, however that is spelt."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache

from claimscope.errors import ClaimscopeError


@lru_cache(maxsize=4096)
def plain_name(name: str) -> str:
    """A column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for a one-line message."""
    shown = [repr(name if len(name) <= 40 else name[:39] + "…") for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if shown[most:] else "")


def find_column(
    columns: Sequence[str], *names: str, required: bool = False, where: str = "The table"
) -> str | None:
    """The column called by the first of ``names`` that is there, in any case or spacing."""
    for name in names:
        if name in columns:
            return name
        found = [column for column in columns if plain_name(column) == plain_name(name)]
        if len(found) > 1:
            raise ClaimscopeError(f"{where} has the columns {listed(found)}. Rename all but one.")
        if found:
            return found[0]
    if required:
        raise ClaimscopeError(no_such_column(where, names[0], columns))
    return None


def no_such_column(where: str, name: str, columns: Sequence[str]) -> str:
    hint = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, columns, 1))
    return f"{where} has no column '{name}'.{hint} Its columns are {listed(columns)}."
