"""What happens to single cells on their way into and out of text files."""

import json

import polars as pl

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


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def guard_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    text = text.str.replace_all(rf"([;\r\n]){_INNER}", "$1'$2")
    return pl.when(_is_formula(text)).then(text.str.replace("^", "'")).otherwise(text)


def rows_where(column: pl.Series, condition: pl.Expr) -> pl.Series:
    """The positions at which a condition on ``pl.first()`` holds. A lazy query uses every core."""
    return column.to_frame().lazy().select(condition).collect().to_series().arg_true()


def changed(column: pl.Series, rows: pl.Series, change: pl.Expr) -> pl.Series:
    """The column with a change to ``pl.first()`` made in some rows, at no cost for the others."""
    if rows.is_empty():
        return column
    values = column.gather(rows).to_frame().lazy().select(change).collect().to_series()
    return column.clone().scatter(rows, values)


def unguard_formulas(column: pl.Series) -> pl.Series:
    """Undo ``guard_formulas``."""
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


def number_type(column: pl.Series) -> pl.DataType:
    """The type for a column of text: a number if that loses nothing, unlike with 007 or an id."""
    filled = column.drop_nulls()
    for pattern, kind in ((_INTEGER, pl.Int64()), (_DECIMAL, pl.Float64())):
        may_fit = len(filled) and filled[:20].str.contains(pattern).all()
        if may_fit and rows_where(filled, ~pl.first().str.contains(pattern)).is_empty():
            return kind
    return pl.String()
