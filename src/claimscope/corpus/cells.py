"""What happens to single cells on their way into and out of text files."""

import json
import re
from unicodedata import normalize

import polars as pl

from claimscope.corpus.vocabulary import words

# What a spreadsheet would run. A leading @mention is harmless unless a call or a link to another
# program follows, and a signed number is only a number. The apostrophes make the guard
# reversible for text that already starts with one.
_FORMULA = r"^'*\s*(=|[+-]|@[^(|]*[(|])"
# Where the separator is a semicolon, Excel starts a cell after each one and after each line break,
# whatever the quotes. Smileys and bullets are spared.
_INNER = r"""('*[ \t"]*(=|[+-][^\s);]|[+@-][^(|;\r\n]*[(|]))"""
_NUMBER = r"^'*[+-]?(\d+\.?\d*([eE][+-]?\d+)?)?$"

MISSING = ("", "na", "n/a", "nan", "nat", "null", "none", "-", ".", "?", "unknown", "n.d.", "#n/a")

_INTEGER = r"^(0|-?[1-9][0-9]{0,14})$"
_DECIMAL = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE]-[0-9]+)?$"
# The mathematical alphabets with the letters that fill their gaps, then circled and wide letters.
_STYLED = "\U0001d400-\U0001d7ffℂℊ-ℎℐ-ℒℕℙ-ℝℤℨℬℭℯ-ℱℳℴⒶ-ⓁⓃ-ⓩＡ-Ｚａ-ｚ"
_ACCENTS = "\u0300-\u036f"
_GROUPED = r"^[1-9][0-9]{0,2}([.,'’\s][0-9]{3})+$"
_COUNTS = re.compile(
    r"((?!av|mean|median|log|norm|pred|std)\w+ )*count|((total|n|num|number|of|post|page|video) )*"
    r"(interactions|likes|shares|comments|views|followers|retweets|replies|reactions|impressions"
    r"|reach|circulation)( at posting)?"
)


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def guard_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    text = text.str.replace_all(rf"([;\r\n]){_INNER}", "$1'$2")
    return pl.when(_is_formula(text)).then(text.str.replace("^", "'")).otherwise(text)


def evaluated(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """A lazy query uses every core, but takes longer to start than a few rows take in all."""
    frame = column.to_frame()
    if len(column) < 1000:
        return frame.select(expression).to_series()
    return frame.lazy().select(expression).collect().to_series()


def rows_where(column: pl.Series, condition: pl.Expr) -> pl.Series:
    """The positions at which a condition on ``pl.first()`` holds."""
    return evaluated(column, condition).arg_true()


def changed(column: pl.Series, rows: pl.Series, change: pl.Expr) -> pl.Series:
    """The column with a change to ``pl.first()`` made in some rows, at no cost for the others."""
    if rows.is_empty():
        return column
    return column.clone().scatter(rows, evaluated(column.gather(rows), change))


def unguard_formulas(column: pl.Series) -> pl.Series:
    """Undo ``guard_formulas``."""
    if len(column) < 100 and not any(cell and "'" in cell for cell in column.to_list()):
        return column
    text = pl.first()
    unguarded = pl.when(_is_formula(text)).then(text.str.slice(1)).otherwise(text)
    # A comparison looks only at the first bytes, which lie together in memory.
    column = changed(column, ((column >= "'") & (column < "(")).arg_true(), unguarded)
    inner = rows_where(column, text.str.contains_any([";'", "\r'", "\n'"]))
    return changed(column, inner, text.str.replace_all(rf"([;\r\n])'{_INNER}", "$1$2"))


def strings(values: list[str | None]) -> pl.Series:
    """Platforms cut texts in the middle of an emoji, and the half that is left is no character."""
    try:
        return pl.Series(values, dtype=pl.String)
    except UnicodeEncodeError:
        units = (value and value.encode("utf-16", "surrogatepass") for value in values)
        return pl.Series(
            [unit and unit.decode("utf-16", "replace") for unit in units], dtype=pl.String
        )


def as_text(column: pl.Series) -> pl.Series:
    """Any column as strings: 7.0 is "7", and lists and records are JSON."""
    if column.dtype.is_nested():
        encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
        values = [None if value is None else encode(value) for value in column.to_list()]
        return pl.Series(column.name, values, pl.String)
    if column.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series(column.name, map(_spelled, column), pl.String)
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def _spelled(value: object) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)


def unescape(texts: pl.Series) -> pl.Series:
    """Undo the escapes that platforms leave in plain text."""
    escapes = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"'}
    escapes |= dict.fromkeys(("&#39;", "&#039;", "&#x27;", "&apos;"), "'")
    rows = rows_where(texts, pl.first().str.contains("&", literal=True))
    return changed(texts, rows, pl.first().str.replace_many(escapes))


def plain_letters(texts: pl.Series, compose: bool = False) -> pl.Series:
    """With Unicode's bold, italic and wide letters as ordinary ones, and perhaps whole accents."""
    styled = f"[{_STYLED}{_ACCENTS * compose}]"
    if (rows := rows_where(texts, pl.first().str.contains(styled))).is_empty():
        return texts
    run = re.compile(f"(?:[a-zA-Z]?{styled})+")
    plain = [run.sub(lambda found: normalize("NFKC", found[0]), text) for text in texts[rows]]
    return texts.clone().scatter(rows, plain)


def whole_counts(column: pl.Series) -> pl.Series:
    """1.450 or 1,450 as 1450, where the column's name or its other cells show that it counts."""
    is_count = _COUNTS.fullmatch(" ".join(words(column.name)))
    seen = (column if is_count else column.head(200)).drop_nulls()
    if seen.is_empty() or not re.fullmatch(r"[0-9][\d.,'’\s]*", seen[0]):
        return column
    grouped = seen.filter(seen.str.contains(_GROUPED))
    if grouped.is_empty() or not column.str.contains(f"{_GROUPED}|{_INTEGER}").all():
        return column
    if not is_count:
        # Whatever writes 12 for 12.000 would write 1.45 for 1.450, unless a person typed it. Then
        # the whole numbers are few, or of the decimals' size.
        small = seen.filter(seen.str.contains(r"^\d{1,3}$")).cast(pl.Int64).to_list()
        thousands = min(grouped.str.extract(r"^(\d+)").cast(pl.Int64))
        is_plain = len(small) >= len(grouped) / 2 and max(small) > 2 * thousands + 2
        if not (is_plain and grouped.str.contains(r"0$|\D.*\D").any()):
            return column
    return column.str.replace_all(r"[.,'’\s]", "")


def number_type(column: pl.Series) -> pl.DataType:
    """The type for a column of text: a number if that loses nothing, unlike with 007 or an id."""
    filled = column.drop_nulls()
    for pattern, kind in ((_INTEGER, pl.Int64()), (_DECIMAL, pl.Float64())):
        may_fit = len(filled) and filled[:20].str.contains(pattern).all()
        if may_fit and rows_where(filled, ~pl.first().str.contains(pattern)).is_empty():
            return kind
    return pl.String()
