"""Group retweets, repeated posts and near-duplicate articles."""

from typing import Any

import polars as pl

# Shorter texts are grouped only when they are the same: in a post, one word can turn the claim.
LONG_BYTES = 350
_OPENING = 40
_RETWEET = r"^(RT @[\w.@-]+:?\s*)+"


def _keys(shared: pl.Expr) -> dict[str, pl.Expr]:
    return {"key": shared.hash(), "opening": shared.cast(pl.Binary).bin.head(_OPENING).hash()}


class Copies:
    """Takes texts a batch at a time, and keeps a few numbers about each."""

    def __init__(self) -> None:
        self._keys: list[pl.DataFrame] = []
        self._signatures: list[tuple[pl.Series, Any]] = []

    def add(self, texts: pl.Series) -> None:
        text = pl.first().str.strip_chars()
        keys = texts.to_frame().lazy().select(**_keys(text), is_cut=False).collect()
        retweets = ((texts >= "RT @") & (texts < "RT A")).arg_true()
        if len(retweets):
            shared = texts.gather(retweets).to_frame().lazy().select(text.str.replace(_RETWEET, ""))
            # A retweet that the platform cut short is known by its opening.
            own = shared.select(**_keys(pl.first()), is_cut=pl.first().str.ends_with("…")).collect()
            keys = pl.DataFrame([column.scatter(retweets, own[column.name]) for column in keys])
        self._keys.append(keys)
        long = (texts.str.len_bytes() >= LONG_BYTES).arg_true()
        long = long.gather(keys["key"].gather(long).arg_unique())
        shared_texts = texts.gather(long).str.replace(_RETWEET, "")
        still_long = shared_texts.str.len_bytes() >= LONG_BYTES
        if still_long.any():
            from claimscope.corpus.near_duplicates import signatures

            key = keys["key"].gather(long).filter(still_long)
            self._signatures.append((key, signatures(shared_texts.filter(still_long))))

    def first_rows(self, among: pl.Series) -> pl.Series:
        """For each row, the position of the first row of its group; null if it is alone.

        Only rows in ``among`` are grouped.
        """
        rows = pl.concat(self._keys).with_row_index("row").filter(among)
        rows = rows.with_columns(key=self._whole_keys(rows))
        rows = rows.with_columns(key=self._near_keys(rows["key"]))
        repeated = rows["key"].sort()
        repeated = repeated.filter(repeated == repeated.shift())
        rows = rows.lazy().filter(pl.col("key").is_in(repeated.implode())).collect()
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
        wanted = keys.filter(keys.is_in(long["key"].implode()))
        long = long.unique("key").filter(pl.col("key").is_in(wanted.implode())).sort("key")
        leaders = group_leaders([block for _, block in self._signatures], long["index"].to_numpy())
        moved = long.with_columns(leader=long["key"].gather(leaders))
        moved = moved.filter(pl.col("key") != pl.col("leader"))
        return keys.replace(moved["key"], moved["leader"]) if moved.height else keys
