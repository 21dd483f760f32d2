"""Cut text into tokens, and tell their kinds apart.

The patterns are in the syntax of Rust's regex crate, which Polars runs. No token holds white
space and every other character is in one, so tokens can be found once per distinct unspaced
run, and offsets follow from lengths.
"""

import re

import polars as pl

from claimscope.nlp.text.abbreviations import LEADING, TRAILING
from claimscope.nlp.text.cleaning import LINK

_END = r"(?-u:\b)"  # The Unicode form of \b would switch off the fast engine.
_EMOJI_PARTS = r"\ufe0e\ufe0f\u20e3"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}--[{_UNSPACED}{_EMOJI_PARTS}]]"
_TAG_LETTER = rf"[\p{{L}}\p{{M}}\p{{N}}_\u200c--[{_EMOJI_PARTS}]]"
_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}][\p{Emoji_Modifier}\ufe0e\ufe0f]*"
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9-]*\.)+"
_SHORT_FORMS = "|".join(
    [*sorted(word.title() for word in LEADING | TRAILING if word.isalpha()), "etc", "vs", "approx"]
)

_KIND_PATTERNS = {
    "email": rf"[A-Za-z0-9][A-Za-z0-9._+-]*@{_HOST}[A-Za-z]{{2,}}",
    "link": rf"{LINK}|{_HOST}(?:com|org|net|gov|edu|info|io|ly|uk|eu){_END}(?:/[\w/#=%?&-]*)?",
    "emoji": rf"\p{{Regional_Indicator}}{{2}}|[0-9#*]\ufe0f?\u20e3"
    rf"|{_PICTURE}(?:\u200d{_PICTURE})*[\U000e0020-\U000e007f]*",
    "mention": rf"@[A-Za-z0-9_]+(?:@{_HOST}[a-z]{{2,}}|\.bsky\.social)?",
    "hashtag": rf"[#＃][0-9_]*\p{{L}}{_TAG_LETTER}*",
    "emoticon": rf">?[:;=]'?[-^]?(?:\)+|\(+|[DPpOo]{_END})|:-?[/\\|]|:-[*\]]|</?3+{_END}"
    rf"|\^_*\^|-_+-|[oO]_[oO]{_END}|[xX]D+{_END}",
}
_TIME = r"[0-9]{1,2}(?:[:.][0-9]{2})?[AaPp]\.[Mm]\.?"
_ABBREVIATION = (
    rf"(?:[A-Za-z]\.){{2,}}(?:[A-Z]{_END})?|[A-Z]\.[A-Z]{_END}|Ph\.D\.?|(?:{_SHORT_FORMS})\."
    rf"|[A-HJ-Z]\.|[A-Z]{{1,3}}&[A-Z]{{1,2}}{_END}"
)
_WORD_PART = rf"(?:\d+(?:[.,:/]\d+)+{_LETTER}*|{_LETTER}+)"
_WORD = rf"{_WORD_PART}(?:[-‐‑'’_·\u00ad\u200c\u200d]{_WORD_PART})*"
# Chinese and Japanese leave no spaces. As in Unicode's word rules, each ideograph stands alone.
_KANA = r"\p{Hiragana}+|[\p{Katakana}ー]+"
_OTHER = r"&(?:amp|lt|gt|quot|#[0-9]+);|\.{2,}|-{2,}|_{2,}|={2,}|\*{2,}|\S\p{M}*"

TOKEN = "|".join([*_KIND_PATTERNS.values(), _TIME, _ABBREVIATION, _WORD, _KANA, _OTHER])
# With its Unicode classes narrowed, the pattern compiles 30 times and runs 3 times as fast.
_ASCII_TOKEN = re.sub(r"\\[wdS]|\\p\{\w+\}", lambda name: rf"[{name[0]}&&[:ascii:]]", TOKEN)
_LONGEST_RUN = 4_000
_PLAIN_WORD = "^[A-Za-z][a-z]+$"
_CLITIC = r"(?i)([\p{L}\d])(n['’]t|['’](?:s|m|d|re|ve|ll))$"


def split_tokens(runs: pl.Series, *, split_contractions: bool = False) -> pl.DataFrame:
    """The tokens of each string, in order, as columns ``run`` (its position) and ``token``."""
    token = pl.col("token")
    frame = pl.DataFrame({"token": runs}).with_row_index("run")
    if (runs.str.len_bytes() > _LONGEST_RUN).any():
        frame = _cut_long_runs(frame)
        runs = frame["token"]
    frame = frame.with_row_index("place")
    plain = runs.str.contains(_PLAIN_WORD)
    is_ascii = runs.str.len_bytes() == runs.str.len_chars()
    parts = [frame.filter(plain)]
    for chosen, pattern in ((is_ascii & ~plain, _ASCII_TOKEN), (~is_ascii, TOKEN)):
        if chosen.any():
            part = _explode(frame.filter(chosen), token.str.extract_all(pattern))
            if split_contractions:
                part = _explode(part, token.str.replace(_CLITIC, "$1 $2").str.split(" "))
            parts.append(part)
    return pl.concat(parts).sort("place", maintain_order=True).drop("place")


def _cut_long_runs(frame: pl.DataFrame) -> pl.DataFrame:
    """Each failed search for an address may read to the end of its run, so runs are bounded."""
    is_long = pl.col("token").str.len_chars() > _LONGEST_RUN
    pieces = [
        (run, text[start : start + _LONGEST_RUN])
        for run, text in frame.filter(is_long).iter_rows()
        for start in range(0, len(text), _LONGEST_RUN)
    ]
    cut = pl.DataFrame(pieces, frame.schema, orient="row")
    return pl.concat([frame.filter(~is_long), cut]).sort("run", maintain_order=True)


def _explode(frame: pl.DataFrame, lists: pl.Expr) -> pl.DataFrame:
    return frame.with_columns(lists).explode("token", empty_as_null=False).drop_nulls()


def token_kinds(tokens: pl.Series) -> pl.Series:
    """Each token's kind, one of ``options.KINDS``."""
    token = pl.col("token")
    unusual = (~tokens.str.contains(_PLAIN_WORD)).arg_true()
    patterns = {kind: f"^(?:{pattern})$" for kind, pattern in _KIND_PATTERNS.items()} | {
        "number": rf"^(?:{_TIME}|\p{{N}}[\p{{N}}.,:/-]*(?i:[ap]m)?)$",
        "word": r"^['’]?[\p{L}\p{N}]",
    }
    first_match = pl.coalesce(
        *(pl.when(token.str.contains(p)).then(pl.lit(kind)) for kind, p in patterns.items()),
        pl.lit("punctuation"),
    )
    kinds = pl.DataFrame({"token": tokens[unusual]}).with_columns(kind=first_match)["kind"]
    return pl.repeat("word", len(tokens), eager=True).scatter(unusual, kinds).alias("kind")
