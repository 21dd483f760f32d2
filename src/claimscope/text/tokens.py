"""Cut text into tokens, and tell their kinds apart.

The patterns are in the syntax of Rust's regex crate, which Polars runs. No token holds white
space and every other character is in one, so tokens can be found once per distinct unspaced
run, and offsets follow from lengths.
"""

import polars as pl

from claimscope.text.abbreviations import LEADING, TRAILING
from claimscope.text.cleaning import LINK

_END = r"(?-u:\b)"  # The Unicode form of \b would switch off the fast engine.
_EMOJI_PARTS = r"\ufe0e\ufe0f\u20e3"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}{_EMOJI_PARTS}]]"
_TAG_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}_\u200c--[{_EMOJI_PARTS}]]"
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}][\p{Emoji_Modifier}\ufe0e\ufe0f]*"
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9-]{0,30}\.){1,4}"
_DIGITS = r"\d+(?:[.,:/]\d+)+"
_SHORT_FORMS = "|".join(
    sorted(
        {word.title() for word in LEADING | TRAILING if word.isalpha()} | {"etc", "vs", "approx"}
    )
)

_KIND_PATTERNS = {
    "email": rf"[A-Za-z0-9][A-Za-z0-9._+-]{{0,40}}@{_HOST}[A-Za-z]{{2,}}",
    "link": rf"{LINK}|{_HOST}(?:com|org|net|gov|edu|info|io|ly|uk|eu){_END}(?:/[\w/#=%?&-]*)?",
    "emoji": rf"\p{{Regional_Indicator}}{{2}}|[0-9#*]\ufe0f?\u20e3"
    rf"|{_PICTURE}(?:\u200d{_PICTURE})*[\U000e0020-\U000e007f]*",
    "mention": rf"@[A-Za-z0-9_]+(?:@{_HOST}[a-z]{{2,}}|\.bsky\.social)?",
    "hashtag": rf"[#＃][0-9_]*\p{{L}}{_TAG_LETTER}*",
    "emoticon": rf">?[:;=]'?[-^]?(?:\)+|\(+|[DPpOo]{_END})|:-?[/\\|\]]|:-\*|</?3+{_END}"
    rf"|\^_*\^|-_+-|[oO]_[oO]{_END}|[xX]D+{_END}",
}
_TIME = r"\d{1,2}(?:[:.]\d\d)?[AaPp]\.[Mm]\.?"
_ABBREVIATION = (
    rf"(?:[A-Za-z]\.){{2,}}(?:[A-Z]{_END})?|[A-Z]\.[A-Z]{_END}|Ph\.D\.?|(?:{_SHORT_FORMS})\."
    rf"|[A-HJ-Z]\.|[A-Z]{{1,3}}&[A-Z]{{1,2}}{_END}"
)
_WORD_PART = rf"(?:{_DIGITS}{_LETTER}*|{_LETTER}+)"
_WORD = rf"{_WORD_PART}(?:[-‐‑'’_·\u00ad\u200c\u200d]{_WORD_PART})*"
# Chinese and Japanese leave no spaces. As in Unicode's word rules, each ideograph stands alone.
_KANA = r"\p{Hiragana}+|[\p{Katakana}ー]+"
_OTHER = r"&(?:amp|lt|gt|quot|#\d{2,6});|\.{2,}|-{2,}|_{2,}|={2,}|\*{2,}|\S\p{M}*"

TOKEN = "|".join([*_KIND_PATTERNS.values(), _TIME, _ABBREVIATION, _WORD, _KANA, _OTHER])
_CLITIC = r"(?i)(\p{L}|\d)(n['’]t|['’](?:s|m|d|re|ve|ll))$"


def split_tokens(runs: pl.Series, *, split_contractions: bool = False) -> pl.DataFrame:
    """The tokens of each string, in order, as columns ``run`` (its position) and ``token``."""
    frame = pl.DataFrame({"token": runs}).with_row_index("run")
    plain = runs.str.contains("^[A-Za-z]{3,}$")
    rest = _explode(frame.filter(~plain), pl.col("token").str.extract_all(TOKEN))
    if split_contractions:
        rest = _explode(rest, pl.col("token").str.replace(_CLITIC, "$1 $2").str.split(" "))
    return pl.concat([frame.filter(plain), rest]).sort("run", maintain_order=True)


def _explode(frame: pl.DataFrame, lists: pl.Expr) -> pl.DataFrame:
    return frame.with_columns(lists).explode("token", empty_as_null=False).drop_nulls()


def token_kinds(tokens: pl.Series) -> pl.Series:
    """Each token's kind, one of ``options.KINDS``."""
    token = pl.col("token")
    unusual = (~tokens.str.contains("^[A-Za-z]{3,}$")).arg_true()
    patterns = {kind: f"^(?:{pattern})$" for kind, pattern in _KIND_PATTERNS.items()} | {
        "number": rf"^(?:{_TIME}|\p{{N}}[\p{{N}}.,:/-]*(?i:[ap]m)?)$",
        "word": r"^[\p{L}\p{N}]",
    }
    first_match = pl.coalesce(
        *(pl.when(token.str.contains(p)).then(pl.lit(kind)) for kind, p in patterns.items()),
        pl.lit("punctuation"),
    )
    kinds = pl.DataFrame({"token": tokens[unusual]}).with_columns(kind=first_match)["kind"]
    return pl.repeat("word", len(tokens), eager=True).scatter(unusual, kinds).alias("kind")
