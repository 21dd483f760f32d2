"""Take out of a text what its author did not say: links, escapes and retweet prefixes."""

import html
import re

import polars as pl

from claimscope.corpus.cells import plain_letters

# A link stops before closing punctuation, and before a quotation mark or emoji that touches it.
LINK = (
    r"(?i:https?://|www\.|pic\.twitter\.com/)"
    r"[\w\-.~:/?#@!$&*+,;=%]*(?:\([\w\-.,%]*\)[\w\-/#]*|[\w/#=\-])"
)
_LINK_CUT_SHORT = r"\bhttps?(?::/*[\w./]*)?…|\bhtt…"
RETWEET_PREFIXES = r"^(?:\s*RT\s+@\w+(?:\s*:|\s|$))+"
_INVISIBLE = r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
_GAPS = r"[\s\x00-\x1f]{2,}|[\s\x00-\x1f&&[^ ]]"
# HTML's `&eacute;` and `&#8217;`, and the `<U+2019>` that R writes on Windows.
_ESCAPE = r"&#?[0-9A-Za-z]{2,10};|<U\+(?:000|0010)?[0-9A-F]{4,5}>"
_ESCAPE_PATTERN = re.compile(_ESCAPE)
_COMMON_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"'}


def clean(texts: pl.Series) -> pl.Series:
    """The texts as they are embedded and counted. A null becomes an empty text."""
    return (
        plain_letters(unescape(texts.cast(pl.String).fill_null("")))
        .str.replace_all(r"\\r\\n|\\n", " ")
        .str.replace_all(_INVISIBLE, "")
        .str.replace_all(_LINK_CUT_SHORT, " ")
        .str.replace_all(LINK, " ")
        .str.replace(RETWEET_PREFIXES, "")
        .str.replace_all(_GAPS, " ")
        .str.strip_chars()
    )


def unescape(texts: pl.Series) -> pl.Series:
    """Turn escapes into the characters that they stand for, even if escaped twice."""
    texts = texts.str.replace_all("&amp;", "&", literal=True).str.replace_many(_COMMON_ESCAPES)
    rows = texts.str.contains(_ESCAPE).arg_true()
    if rows.is_empty():
        return texts
    return texts.scatter(rows, [_ESCAPE_PATTERN.sub(_character, text) for text in texts[rows]])


def _character(escape: re.Match[str]) -> str:
    written = escape[0]
    return html.unescape(f"&#x{written[3:-1]};" if written.startswith("<") else written)
