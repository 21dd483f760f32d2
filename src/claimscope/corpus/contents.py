"""What a sample of a column's cells shows that it holds."""

from functools import cached_property

import polars as pl

from claimscope.corpus.cells import as_text

SAMPLE_ROWS = 200
# Four words, or a run in a script that has no spaces.
_PROSE = r"(\p{L}\S*\s+){3}\S|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{8}"
# As JSON or Python writes a list or a record.
STRING = r"""("(\\.|[^"\\])*"|'(\\.|[^'\\])*')"""
_DATA = rf"(?s)^[\[{{][\s\[{{]*({STRING}\s*([,:].*)?)?[\s\]}}]*[\]}}]$"
_DAY = (
    r"\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d\b)|\d{8}T\d{4}"
    r"|\d\d?(\.|st|nd|rd|th)?[ -](de )?\p{L}{3,10}\.?,?[ -](de )?(19|20)\d\d"
    r"|\p{L}{3,10}\.? \d\d?(st|nd|rd|th)?,? ([\d:]{8} \S+ )?(19|20)\d\d"
)
DATE = rf"^(\p{{L}}+\.?,? )?({_DAY})"
_AFTER_DAY = r"(\d\dZ?|[ T,]+(\p{L}+,? )?\d\d?[:.]\d\d.*|,? \p{L}+)?$"


def sample_of(batch: pl.DataFrame) -> pl.DataFrame:
    """Rows from all over the batch, since files are often sorted by kind."""
    step = batch.height // SAMPLE_ROWS + 1
    return batch.gather_every(step) if step > 1 else batch


class Contents:
    """One column of a sample. Nothing is worked out until it is asked for."""

    def __init__(self, column: pl.Series) -> None:
        self.name, self.column = column.name, column

    @cached_property
    def cells(self) -> pl.Series:
        """As trimmed text, and null where empty."""
        if self.column.dtype in (pl.Object, pl.Binary, pl.Duration):
            return pl.Series(dtype=pl.String).extend_constant(None, len(self.column))
        cells = as_text(self.column).str.strip_chars()
        return cells.scatter(((cells == "") | (cells == "NA")).arg_true(), None)

    @cached_property
    def values(self) -> pl.Series:
        return self.cells.drop_nulls()

    @property
    def filled(self) -> float:
        return len(self.values) / max(len(self.cells), 1)

    @property
    def variety(self) -> float:
        """The share of the values that are distinct."""
        return self.values.n_unique() / max(len(self.values), 1)

    @property
    def length(self) -> float:
        return int(self.values.str.len_chars().sum()) / max(len(self.values), 1)

    def share(self, pattern: str) -> float:
        return int(self.values.str.contains(pattern).sum()) / max(len(self.values), 1)

    @property
    def is_data(self) -> bool:
        """Whether it holds lists or records, parsed or not."""
        return self.column.dtype.is_nested() or self.share(_DATA) > 0.5

    @property
    def has_words(self) -> bool:
        is_bare = self.share(r"^(https?://\S+|[\d.]+|true|false)$") == 1
        return not self.is_data and self.share(r"\p{L}") > 0 and not is_bare

    @property
    def has_prose(self) -> bool:
        return self.share(r"\S\s+\S+\s+\S|[^\x00-\x7f]{6}") > 0

    @property
    def is_prose(self) -> bool:
        """Sentences that differ from row to row, unlike the choices of a closed question."""
        is_varied = not self.is_data and self.variety > 0.5
        return is_varied and self.share(_PROSE) >= 0.5 and not self.is_dates

    @property
    def is_dates(self) -> bool:
        return self.length < 60 and self.share(DATE + _AFTER_DAY) > 0.8

    def says_the_same(self, other: Contents) -> bool:
        """Whether two columns have the same words, if only one of them is marked up."""
        words = (c.values.str.replace_all(r"<[^<>]*>|&#?\w+;|\W", "") for c in (self, other))
        return pl.Series.equals(*words)

    def divides_like(self, other: Contents) -> bool:
        """Whether two columns put the same rows together, as a handle and a name do."""
        both = pl.DataFrame({"a": self.cells, "b": other.cells}).drop_nulls()
        fewest = min(column.n_unique() for column in both)
        return both.height > 0 and both.n_unique() <= 1.1 * fewest
