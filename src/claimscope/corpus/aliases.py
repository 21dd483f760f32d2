"""Merge the spellings of one outlet or account."""

import unicodedata

import polars as pl

from claimscope.corpus.columns import find_column
from claimscope.corpus.options import Source
from claimscope.corpus.tables import read_table
from claimscope.errors import ClaimscopeError

_SPELLING, _NAME = ("spelling", "alias", "from", "variant", "old"), ("name", "to", "new")


def _folded(spelling: str) -> str:
    return " ".join(unicodedata.normalize("NFC", spelling).casefold().split()).lstrip("@")


def load_aliases(source: Source | None) -> dict[str, str]:
    """From each folded spelling to its name. The source is a dict, or a table of two columns."""
    if source is None:
        return {}
    if isinstance(source, dict) and all(isinstance(name, str) for name in source.values()):
        pairs = [(str(spelling), name) for spelling, name in source.items()]
    else:
        table = read_table(source, (*_SPELLING, *_NAME), typed=False)
        if table.width < 2:
            raise ClaimscopeError("The aliases need two columns: a spelling, and the name to use.")
        spelling, name = find_column(table.columns, *_SPELLING), find_column(table.columns, *_NAME)
        if spelling and name:
            pairs = table.select(spelling, name).drop_nulls().rows()
        else:  # There may be no header, and if there is one it matches no group.
            pairs = [tuple(table.columns[:2]), *table[:, :2].drop_nulls().rows()]
    names: dict[str, str] = {}
    for spelling, name in pairs:
        if names.setdefault(_folded(spelling), name.strip()) != name.strip():
            raise ClaimscopeError(
                f"The aliases give '{spelling}' two names, '{names[_folded(spelling)]}' and "
                f"'{name}'. Keep one."
            )
    names = {_folded(name): name for name in names.values()} | names
    return {spelling: _last_name(name, names) for spelling, name in names.items()}


def _last_name(name: str, names: dict[str, str]) -> str:
    """If A is B and B is C, then A is C."""
    for _ in names:
        if names[_folded(name)] == name:
            return name
        name = names[_folded(name)]
    raise ClaimscopeError(f"The aliases go round in a circle at '{name}'. Choose one name for it.")


def renamings(groups: pl.Series, aliases: dict[str, str]) -> dict[str, str | None]:
    """The new name for each spelling that needs one.

    Spellings that differ only in letter case, spacing or a leading @ take the commonest.
    """
    counts = groups.alias("group").drop_nulls().value_counts()
    spellings = counts.sort("count", "group", descending=[True, False])["group"].to_list()
    names: dict[str, str | None] = {"": None, **aliases}
    new = {text: names.setdefault(_folded(text), text.strip()) for text in spellings}
    return {spelling: name for spelling, name in new.items() if name != spelling}
