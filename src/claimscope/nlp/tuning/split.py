"""Holding examples out so that training has not seen their texts."""

from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from claimscope.errors import ClaimscopeError, option
from claimscope.nlp.tuning.examples import text_columns

_LEAST_HELD, _MOST_HELD = 4, 5000
_TRIES = 20


class Split(NamedTuple):
    """``unseen`` names the held-out columns whose texts occur nowhere in ``train``."""

    train: pl.DataFrame
    held: pl.DataFrame
    unseen: list[str]


def key(text: pl.Expr) -> pl.Expr:
    """Texts that differ only in letter case, spacing or punctuation count as one."""
    bare = text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\s\p{P}]+", "")
    return pl.when(bare == "").then(text).otherwise(bare)


def most_varied(table: pl.DataFrame) -> str:
    """Of claims and passages, say, the passages."""
    return max(reversed(text_columns(table)), key=lambda name: table[name].n_unique())


def hold_out(table: pl.DataFrame, share: float, seed: int) -> Split:
    """Hold out whole sets of examples that shared texts or groups link together.

    Where nearly all are linked, as when every passage is paired with one claim, only the most
    varied column's texts are kept from training.
    """
    if not share:
        return Split(table, table.clear(), [])
    wanted = min(max(round(share * table.height), _LEAST_HELD), _MOST_HELD)
    random = np.random.default_rng(seed)
    for unseen in (text_columns(table), [most_varied(table)]):
        sets = _linked(table, unseen)
        for _ in range(_TRIES):
            held = pl.Series(_draw(sets, wanted, random))
            if held.sum() < max(wanted / 2, _LEAST_HELD):
                continue
            split = _apart(table.filter(~held), table.filter(held), unseen)
            if _teaches(split.train, table.height / 4) and _teaches(split.held, 0):
                return split
    raise ClaimscopeError(
        f"The {table.height:,} examples are too few, or share too many texts or groups, to hold "
        f"some out. Add more, name others with {option('dev')}, or give {option('held_out', 0)}."
    )


def hold_apart(table: pl.DataFrame, dev: pl.DataFrame) -> Split:
    """Hold out ``dev``, and leave out of training whatever shares its texts or groups."""
    for unseen in (text_columns(dev), [most_varied(dev)]):
        split = _apart(table, dev, unseen)
        if _teaches(split.train, table.height / 2):
            return split
    raise ClaimscopeError(
        f"Most examples share a text or group with those of {option('dev')}, whose scores would "
        f"mean nothing. Name other examples, or leave {option('dev')} out."
    )


def _teaches(table: pl.DataFrame, least_rows: float) -> bool:
    varied = "label" not in table.columns or table["label"].n_unique() > 1
    return varied and table.height >= max(least_rows, 2)


def _links(table: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """A ``row`` and a ``link`` for each text in these columns, and each group."""
    rows = table.with_row_index("row")
    groups = rows.select("row", link="groups").explode("link").drop_nulls()
    return pl.concat(
        [
            *(rows.select("row", link=key(pl.col(name))) for name in columns),
            groups.with_columns(link="group " + pl.col("link")),
        ]
    )


def _linked(table: pl.DataFrame, columns: list[str]) -> NDArray[np.int32]:
    """For each row, the number of its connected set."""
    links = _links(table, columns)
    nodes = links["link"].rank("dense").to_numpy() + table.height - 1
    size = int(nodes.max()) + 1
    graph = coo_array((np.ones(len(nodes)), (links["row"].to_numpy(), nodes)), (size, size))
    sets: NDArray[np.int32] = connected_components(graph, directed=False)[1]
    return sets[: table.height]


def _draw(sets: NDArray[np.int32], wanted: int, random: np.random.Generator) -> NDArray[np.bool_]:
    sizes = np.bincount(sets)
    taken, total = [], 0
    for number in random.permutation(len(sizes)).tolist():
        if total >= wanted:
            break
        if total + sizes[number] <= 1.5 * wanted:
            taken.append(number)
            total += sizes[number]
    return np.isin(sets, taken)


def _apart(train: pl.DataFrame, held: pl.DataFrame, unseen: list[str]) -> Split:
    links = _links(train, text_columns(train))
    shared = links.join(_links(held, unseen), on="link", how="semi")["row"]
    return Split(train.filter(~pl.int_range(pl.len()).is_in(shared.implode())), held, unseen)
