"""What happens to single cells on their way into and out of text files."""

import json

import polars as pl

# What a spreadsheet would run. A leading @mention is harmless unless a call or a link to another
# program follows, and a signed number is only a number. The apostrophes make the guard
# reversible for text that already starts with one.
_FORMULA = r"^'*\s*(=|[+-]|@[^(|]*[(|])"
_NUMBER = r"^'*[+-]?(\d+\.?\d*([eE][+-]?\d+)?)?$"

_INTEGER = r"^(0|-?[1-9][0-9]{0,14})$"
_DECIMAL = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE]-[0-9]+)?$"


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def guard_formulas(text: pl.Expr) -> pl.Expr:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return pl.when(_is_formula(text)).then(text.str.replace("^", "'")).otherwise(text)


def unguard_formulas(column: pl.Series) -> pl.Series:
    """Undo ``guard_formulas``."""
    quoted = column.str.starts_with("'").arg_true()
    if quoted.is_empty():
        return column
    found = column.gather(quoted).to_frame("text").with_columns(row=quoted)
    found = found.filter(_is_formula(pl.col("text")))
    if found.is_empty():
        return column
    return column.clone().scatter(found["row"], found["text"].str.slice(1))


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
        if len(filled) and all(part.str.contains(pattern).all() for part in (filled[:20], filled)):
            return kind
    return pl.String()
