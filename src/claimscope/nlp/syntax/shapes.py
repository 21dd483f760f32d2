"""What a word's spelling shows that a lower-case vector does not."""

import re
from functools import lru_cache

SHAPES = (
    *("lower", "title", "upper", "initial", "mixed", "digits", "number", "code"),
    *("mark", "symbol", "link", "handle", "hashtag"),
)
_NUMBERS = {shape: number for number, shape in enumerate(SHAPES)}
_LINK = re.compile(r"(?i)https?:|www\.|[\w.+-]{1,64}@[\w-]+\.\w")
_HANDLE = re.compile(r"@\w")
_MARKS = str.maketrans("‘’`´“”„«»‐‑−", '\'\'\'\'"""""---')
_TREEBANK_FORMS = {"``": '"', "''": '"', "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"'}
_TREEBANK_FORMS |= {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{"}
_TREEBANK_FORMS |= {"-RCB-": "}", "…": "...", "—": "--"}


@lru_cache(maxsize=1 << 15)
def spelling(word: str) -> str:
    """The word as the models read it: one form for each kind of quote, for links and handles."""
    if _LINK.match(word):
        return "http:"
    if _HANDLE.match(word):
        return "@user"
    return _TREEBANK_FORMS.get(word) or word.translate(_MARKS)


@lru_cache(maxsize=1 << 15)
def shape(spelt: str) -> int:
    """The place in ``SHAPES`` of a word's `spelling`."""
    return _NUMBERS[_shape_name(spelt)]


def _shape_name(word: str) -> str:
    if word in ("http:", "@user"):
        return "link" if word == "http:" else "handle"
    letters = "".join(filter(str.isalpha, word))
    if word[:1] == "#" and letters:
        return "hashtag"
    if any(map(str.isdigit, word)):
        return "digits" if word.isdigit() else "code" if letters else "number"
    if not letters:
        return "mark" if word.isascii() else "symbol"
    if letters.isupper():
        return "upper" if len(letters) > 1 else "initial"
    return "lower" if letters == letters.lower() else "title" if letters.istitle() else "mixed"
