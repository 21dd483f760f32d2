"""Raw text as sentences of words, cut as the English Web Treebank cuts them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from claimscope.nlp.syntax.sentence import Sentence
from claimscope.nlp.text.sentences import sentence_spans
from claimscope.nlp.text.stop_words import word_set
from claimscope.nlp.text.tokens import split_tokens

# A sentence's vectors are all in memory at once, so an endless one is cut.
_MOST_CHARACTERS = 100_000
# These keep their hyphen, as in "e-mail" and "anti-war". Any other hyphen is a word.
_PREFIXES = word_set("""
    anti bi co counter de e ex extra inter intra macro micro mid mini multi neo non over pan post
    pre pro pseudo psycho quasi re semi socio sub super trans tri ultra un under vice x
""")
_HYPHENATED = re.compile(r"[\w'’.,]+(?:[-‐‑][\w'’.,]+)+")
_TWO_WORDS = re.compile(
    r"""(?ix) (can)(not) | (gon|wan)(na) | (got|out)(ta) | (i)(m|ve) | (you|they)(re|ve|ll)
    | (do|does|did|is|are|was|were|has|have|had|could|would|should|ca|wo|ai)(nt)
    | (that|there|what|he|she)(s)
    | ([\d.,:]*\d)([ap]\.?m\.?|k|m|bn|tn|[kcm]m|kg|lbs?|ft|mph|[kmgt]wh?|[kmgt]b|hrs?|mins?|yrs?)"""
)
# Two tokens that touch, with a space put between them.
_ONE_WORD = re.compile(
    r"""(?x) ['’`]\ (?i:s|m|d|re|ve|ll|em|\d0s) | [!?]{1,20}\ [!?] | (['’‘`])\ \1
    | ([<>+])\2{0,20}\ \2 | (?:US|AU?|NZ|HK|C)\ \$"""
)
_KEEPS_HYPHENS = re.compile(r"\.[a-z]{2}|^\d+-\d+-[\d-]+$|^\d{3}-\d{4}$")  # Files, dates, phones.
_INVISIBLE = re.compile(
    "[\0-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufe0f]+"
)


def split_texts(texts: Iterable[str]) -> list[list[Sentence]]:
    """The sentences of each text. A text with no words has none."""
    spans = [(text, list(_bounded_spans(text))) for text in texts]
    sentences = iter(split_words(text[start:end] for text, found in spans for start, end in found))
    documents = []
    for _, found in spans:
        document = list(islice(sentences, len(found)))
        for sentence, (start, _) in zip(document, found, strict=True):
            sentence.start = start
        documents.append([sentence for sentence in document if sentence.words])
    return documents


def split_words(sentences: Iterable[str]) -> list[Sentence]:
    """Each string as one sentence, which may have no words."""
    sentences = list(sentences)
    words_of = _words_of_runs(sentences)
    return [
        _located(text, [w for run in text.split() for w in words_of[run]]) for text in sentences
    ]


def _bounded_spans(text: str) -> Iterator[tuple[int, int]]:
    for start, end in sentence_spans(text):
        while end - start > _MOST_CHARACTERS:
            space = text.rfind(" ", start + _MOST_CHARACTERS // 2, start + _MOST_CHARACTERS)
            cut = space if space > 0 else start + _MOST_CHARACTERS
            yield start, cut
            start = cut + (space > 0)
        yield start, end


def _located(text: str, words: list[str]) -> Sentence:
    spans, end = [], 0
    for word in words:
        start = text.index(word, end)
        end = start + len(word)
        spans.append((start, end))
    return Sentence(text, words, spans)


def _words_of_runs(texts: Sequence[str]) -> dict[str, list[str]]:
    """The words in each distinct stretch of the texts that holds no space."""
    runs = {run for text in texts for run in text.split()}
    marked = [run for run in runs if not (run.isascii() and run.isalpha())]
    tokens: dict[str, list[str]] = {run: [] for run in marked}
    if marked:
        found = split_tokens(pl.Series(marked), split_contractions=True)
        for run, token in zip(found["run"].to_list(), found["token"].to_list(), strict=True):
            tokens[marked[run]].append(token)
    plain = {run: _whole_or_halves(run) for run in runs.difference(marked)}
    return plain | {run: _treebank_words(found) for run, found in tokens.items()}


def _whole_or_halves(token: str) -> list[str]:
    pair = _TWO_WORDS.fullmatch(token)
    return list(filter(None, pair.groups())) if pair else [token]


def _treebank_words(tokens: list[str]) -> list[str]:
    words: list[str] = []
    joinable = False  # Whether the last word touches this token.
    for token in tokens:
        if _INVISIBLE.fullmatch(token):
            joinable = False
            continue
        last = words[-1] if joinable else " "
        if len(token) < 4 and _ONE_WORD.fullmatch(f"{last} {token}"):
            words[-1] += token
        elif _HYPHENATED.fullmatch(token) and not _KEEPS_HYPHENS.search(token):
            words += _at_hyphens(token)
        else:
            words += _whole_or_halves(token)
        joinable = True
    return words


def _at_hyphens(token: str) -> list[str]:
    first, *rest = re.split("([-‐‑])", token)
    words = [first]
    for hyphen, part in zip(rest[::2], rest[1::2], strict=True):
        is_code = words[-1].isalpha() and words[-1].isupper() and part.isdigit()  # COVID-19
        if words[-1].lower() in _PREFIXES or is_code:
            words[-1] += hyphen + part
        else:
            words += [hyphen, part]
    return words
