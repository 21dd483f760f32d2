"""Simple noun phrases, found from tags by the pattern of Justeson and Katz (1995)."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from claimscope.nlp.syntax.model import load_syntax_model
from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.syntax.splitting import split_texts
from claimscope.nlp.text.stop_words import STOP_WORDS
from claimscope.progress import task

_BATCH_TEXTS = 1024
_MOST_PARTS = 4
# One letter a word: Noun, Adjective, Hyphen, or other Word. Hyphenated words are one modifier.
_PHRASE = re.compile(
    rf"(?:[NAW](?:H[NAW]){{1,3}}|[NA](?!H)){{0,{_MOST_PARTS - 1}}}(?:[NAW]H)?N(?![NH])"
)
_WORD = re.compile(r"[^\W\d_][\w&.'’-]*")


def noun_phrases(texts: Sequence[str]) -> list[list[str]]:
    """Each text's runs of adjectives and nouns that end in a noun, as they were written."""
    found: list[list[str]] = []
    with task("Finding noun phrases", len(texts), "texts") as advance:
        for start in range(0, len(texts), _BATCH_TEXTS):
            documents = split_texts(texts[start : start + _BATCH_TEXTS])
            load_syntax_model().annotate(chain.from_iterable(documents), layers=())
            found += [[p for s in sentences for p in phrases_of(s)] for sentences in documents]
            advance(len(documents))
    return found


def phrases_of(sentence: Sentence) -> Iterator[str]:
    for found in _PHRASE.finditer(
        "".join(map(_letter, sentence.words, sentence.tags, strict=False))
    ):
        yield " ".join(sentence.quote(*found.span()).split())


def _letter(word: str, tag: str) -> str:
    if tag == "HYPH":
        return "H"
    if not _WORD.fullmatch(word):
        return " "
    if word.lower() in STOP_WORDS and not word.isupper():  # "US" is a name.
        return "W"
    return "N" if tag.startswith("NN") else "A" if tag.startswith("JJ") else "W"
