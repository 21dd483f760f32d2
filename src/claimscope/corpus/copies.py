"""Group retweets, repeated posts and near-duplicate articles."""

from typing import Any

import polars as pl

# Shorter texts are grouped only when they are the same: in a post, one word can turn the claim.
LONG_BYTES = 350
_OPENING = 40


def _shared_text(texts: pl.Series) -> pl.Series:
    """The text without its "RT @name:"."""
    texts = texts.str.strip_chars()
    retweets = texts.str.starts_with("RT @").arg_true()
    if retweets.is_empty():
        return texts
    return texts.scatter(retweets, texts.gather(retweets).str.replace(r"^(RT @[\w.@-]+:?\s*)+", ""))


class Copies:
    """Takes texts a batch at a time, and keeps a few numbers about each."""

    def __init__(self) -> None:
        self._keys: list[pl.DataFrame] = []
        self._signatures: list[tuple[pl.Series, Any]] = []

    def add(self, texts: pl.Series) -> None:
        shared = _shared_text(texts)
        key = shared.hash()
        # A retweet that the platform cut short is known by its opening.
        is_cut = texts.str.starts_with("RT @") & shared.str.ends_with("…")
        length = shared.str.len_bytes()
        opening = shared.cast(pl.Binary).bin.head(_OPENING).hash()
        self._keys.append(pl.DataFrame({"key": key, "opening": opening, "is_cut": is_cut}))
        long = (length >= LONG_BYTES).arg_true()
        if len(long):
            from claimscope.corpus.near_duplicates import signatures

            long = long.gather(key.gather(long).arg_unique())
            self._signatures.append((key.gather(long), signatures(shared.gather(long))))

    def first_rows(self, among: pl.Series) -> pl.Series:
        """For each row, the position of the first row of its group; null if it is alone.

        Only rows in ``among`` are grouped.
        """
        rows = pl.concat(self._keys).with_row_index("row").filter(among)
        rows = rows.with_columns(key=self._whole_keys(rows))
        rows = rows.with_columns(key=self._near_keys(rows["key"]))
        repeated = rows["key"].sort()
        repeated = repeated.filter(repeated == repeated.shift())
        rows = rows.filter(pl.col("key").is_in(repeated.implode()))
        firsts = rows.select(pl.col("row").min().over("key")).to_series()
        return pl.repeat(None, len(among), dtype=pl.UInt32, eager=True).scatter(rows["row"], firsts)

    @staticmethod
    def _whole_keys(rows: pl.DataFrame) -> pl.Series:
        """A cut retweet joins the whole text that opens as it does, if there is just one."""
        if not rows["is_cut"].any():
            return rows["key"]
        key, is_cut = pl.col("key"), pl.col("is_cut")
        cut = rows.filter(is_cut)["opening"].implode()
        wholes = rows.filter(~is_cut & pl.col("opening").is_in(cut)).unique("key")
        wholes = wholes.filter(pl.col("opening").is_unique())
        whole = pl.col("opening").replace_strict(
            wholes["opening"], wholes["key"], default=key, return_dtype=pl.UInt64
        )
        return rows.select(pl.when(is_cut).then(whole).otherwise(key)).to_series()

    def _near_keys(self, keys: pl.Series) -> pl.Series:
        if not self._signatures:
            return keys
        from claimscope.corpus.near_duplicates import group_leaders

        long = pl.concat(key for key, _ in self._signatures).to_frame("key").with_row_index()
        # In order of their keys, so that the order of the rows cannot matter.
        long = long.unique("key").join(keys.to_frame("key"), on="key", how="semi").sort("key")
        leaders = group_leaders([block for _, block in self._signatures], long["index"].to_numpy())
        moved = long.with_columns(leader=long["key"].gather(leaders))
        moved = moved.filter(pl.col("key") != pl.col("leader"))
        return keys.replace(moved["key"], moved["leader"]) if moved.height else keys
