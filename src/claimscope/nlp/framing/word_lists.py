"""Lists of words: those that the package ships, and those that users bring."""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import polars as pl

from claimscope.corpus.columns import find_column
from claimscope.corpus.decoding import whole_text
from claimscope.corpus.inputs import InputFile, Request
from claimscope.corpus.options import Source, TextOptions
from claimscope.corpus.tables import read_table
from claimscope.errors import ClaimscopeError
from claimscope.nlp.framing.options import Lists


def shipped_lists(name: str) -> dict[str, list[str]]:
    """The lines ``label: word word ...`` of a file under ``lists/``."""
    lines = (
        (files("claimscope.nlp.framing") / "lists" / f"{name}.txt").read_text("utf-8").splitlines()
    )
    labelled = (line.partition(":") for line in lines if not line.startswith("#"))
    return {label: words.split() for label, _, words in labelled}


def table_of(source: Source, columns: Sequence[str], what: str) -> pl.DataFrame:
    """The named columns of a user's table, as trimmed text, without rows that lack a value."""
    table = read_table(source, columns, typed=False)
    where = os.fspath(source) if isinstance(source, str | os.PathLike) else f"The table of {what}"
    names = (find_column(table.columns, name, required=True, where=where) for name in columns)
    table = pl.DataFrame([table[str(name)].str.strip_chars() for name in names])
    return table.filter(pl.all_horizontal(pl.all() != ""))


def labelled_lists(source: Lists, label: str, item: str) -> dict[str, list[str]]:
    """A mapping of lists, or a table with the columns ``label`` and ``item``, without repeats."""
    if not isinstance(source, Mapping):
        table = table_of(source, [label, item], f"{item}s")
        # "Pets" and "pets." are one label, spelt as it first appears.
        same = pl.col(label).str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
        grouped = table.group_by(same.alias("same"), maintain_order=True)
        source = dict(grouped.agg(pl.first(label), item).select(label, item).iter_rows())
    lists = {str(name): distinct_words(words) for name, words in source.items()}
    if not lists or not all(lists.values()):
        raise ClaimscopeError(f"Give at least one {label}, and at least one {item} for each.")
    return lists


def distinct_words(given: str | Iterable[str]) -> list[str]:
    """Words or phrases from a list, or from one string with commas."""
    parts = [given] if isinstance(given, str) else given
    words = (
        " ".join(word.split()) for part in parts for word in normalize("NFC", str(part)).split(",")
    )
    return list(dict.fromkeys(filter(None, words)))


def lines_of(path: Path) -> list[str]:
    """The lines of a text file in any usual encoding, but for blank ones and comments."""
    if not path.is_file():
        raise ClaimscopeError(f"There is no file {path}.")
    with TemporaryDirectory() as scratch:
        file = InputFile(path.name, path, path.suffix.lower(), path, Path(scratch), collected=False)
        lines = map(str.strip, whole_text(file, Request(TextOptions(), ())).splitlines())
    return [line for line in lines if line.strip(",;\t") and not line.startswith((";", "# "))]
