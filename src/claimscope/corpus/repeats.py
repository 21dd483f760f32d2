"""Rows that are in a corpus twice, and the one version of a story that counts.

Both take a table of ``id``, ``has_id``, ``date``, ``group``, ``content``, ``is_retweet``,
``was_repeat``, ``file`` and ``copy_of``, with a row for each of the corpus's.
"""

import polars as pl

from claimscope.corpus.cells import as_text
from claimscope.corpus.columns import plain_name
from claimscope.corpus.vocabulary import ACCOUNT_NAMES

REPEAT = "repeat of an earlier row"
# What a spreadsheet leaves of a long id: 1.23E+18, or fifteen digits and then zeros.
_ROUNDED_ID = r"^(\d[.,]?\d*[eE]\+?\d\d|\d{15}0{3,})$"


def content_keys(batch: pl.DataFrame) -> pl.Series:
    """A number for each row's text, headline and account. Counts such as likes change with time."""
    names = [name for name in batch.columns if plain_name(name) in ("headline", *ACCOUNT_NAMES)]
    cells = [as_text(batch[name]).replace("", None) for name in sorted(names, key=plain_name)]
    about = batch.select(pl.concat_str(pl.repeat("", pl.len()), *cells, ignore_nulls=True))
    return batch["text"].str.strip_chars().hash() ^ about.to_series().hash(1)


def repeated_rows(rows: pl.DataFrame) -> pl.Series:
    """Rows that an earlier one already stands for, as overlapping downloads give.

    Without ids, a text counts as often as the file that has it most often.
    """
    same = ("date", "group", "content")
    suspects = rows.with_row_index().filter(
        pl.col("content").is_in(rows.drop_nulls("copy_of")["content"].implode())
    )
    has_id = pl.col("has_id") & ~pl.col("id").str.contains(r"^row-\d+$|" + _ROUNDED_ID)
    # Rows that are set aside take their turn too, so that a second review agrees with the first.
    turn = pl.int_range(pl.len()).over("file", *same)
    copies = suspects.with_columns(has_id=has_id, turn=turn).drop_nulls("copy_of")
    by_id = pl.col("has_id") & ~pl.struct("id", "date", "group", "copy_of").is_first_distinct()
    by_content = ~pl.col("has_id").all().over(same) & ~pl.struct(*same, "turn").is_first_distinct()
    # A corpus that is read again no longer shows which of its ids were only row numbers.
    still = pl.col("was_repeat") & ~pl.struct(same).is_first_distinct()
    return _marked(rows, copies.filter(by_id | by_content | still))


def later_copies(rows: pl.DataFrame) -> pl.Series:
    """All of each group but its earliest, which is where the story began.

    A tie goes by lot, drawn from the rows themselves, so that no outlet and no order is favoured.
    """
    copies = rows.with_row_index().drop_nulls("copy_of")
    lot = pl.struct("group", "content").hash()
    copies = copies.sort("date", "is_retweet", lot, "id", "index", nulls_last=True)
    return _marked(rows, copies.filter(~pl.col("copy_of").is_first_distinct()))


def _marked(rows: pl.DataFrame, chosen: pl.DataFrame) -> pl.Series:
    return pl.repeat(False, rows.height, eager=True).scatter(chosen["index"], True)
