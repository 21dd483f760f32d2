"""Rewrite a text for the sentiment model, so that it never sees who the text is about."""

import re
import unicodedata
from collections.abc import Container

MASK = "[MASK]"
WORD = r"[^\W\d_]+(?:'[^\W\d_]+)*"

_WORD_OR_HANDLE = re.compile(rf"@\w+|{WORD}")
_HASHTAG = re.compile(r"#(\w+)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_CLITIC = re.compile(r"(?i)'(?:s|m|d|ll|ve|re)$")
_STRETCHED = re.compile(r"(\w)\1\1")
_SEVERAL_MASKS = re.compile(r"\[MASK\](?:(?:[ -]| [A-Z]\. )\[MASK\])+")
# The encoder's vocabulary has no emoji, but it knows the words in their Unicode names.
_EMOJI = re.compile(r"([\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff])\1*")
# Flags name countries, and the rest give a person's skin tone or sex.
_UNREAD = re.compile(r"[\U0001f1e6-\U0001f1ff\U0001f3fb-\U0001f3ff\u2640\u2642\ufe0f\u200d]")


def mask_names(text: str, ordinary: Container[str]) -> str:
    """One mask for each @handle or run of capitalised words that are not ``ordinary`` words.

    A text of one word needs no capital. Hashtags are split into words, and emoji are spelt out.
    """

    def masked(match: re.Match[str]) -> str:
        word = match[0]
        if word[0] == "@":
            return MASK
        # With no other words to go by, the model would guess a name's tone from its spelling.
        if not word[0].isupper() and len(word) < len(match.string.rstrip(".")):
            return word
        stem = _CLITIC.sub("", word)
        lower = stem.lower()
        if len(stem) == 1 or lower in ordinary or _STRETCHED.search(lower):
            return word
        return MASK + word[len(stem) :]

    if not text.isascii():
        text = _UNREAD.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")
        text = _EMOJI.sub(lambda emoji: f" ({unicodedata.name(emoji[1], '').lower()}) ", text)
    text = _HASHTAG.sub(lambda tag: " " + _WORD_START.sub(" ", tag[1]), text)
    text = " ".join(text.split()).replace(" n't", "n't")
    return _SEVERAL_MASKS.sub(MASK, _WORD_OR_HANDLE.sub(masked, text))
