"""Sentences of posts, tidied so that they can stand alone as statements."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise
from typing import NamedTuple

import polars as pl

from claimscope.discovery.clarity import UNFINISHED, faults
from claimscope.discovery.gists import gists
from claimscope.nlp.syntax.model import load_syntax_model
from claimscope.nlp.syntax.splitting import split_texts
from claimscope.nlp.text.cleaning import LINK, clean, unescape
from claimscope.nlp.text.sentences import sentence_spans

_BREAKS = rf"{LINK}|\\n|[\r\n]|\s[|•►»]+\s|\s?>>+|\s-+>|[\p{{Extended_Pictographic}}&&[^©®™]]+"
_BREAK = "\ue000"
_DECORATION = r"[\p{Regional_Indicator}\p{Emoji_Modifier}\p{Cf}\ufe0f\u20e3*]"
_SPLIT_WORD = r"(?i) (['’]) (s|t|re|ve|ll|m|d)\b"  # Some corpora come with "don ' t".
_LEAD_IN = re.compile(
    r"""^(?:@\w+(?=\s+[@A-Z]|:)[\s:]*  # whom it replies to
    |[^\w#@$£€]
    |\#\w+\s+(?=\#|[A-Z][a-z]+\s[a-z])
    |\d+(?:/\d*|[.)])\s
    # A label such as "BREAKING:" or "New study:", unless it calls what follows untrue.
    |(?!(?i:[^:]{0,40}\b(?:myths?|false|fake|wrong|lies?|not|claims?|debunked)\b))
        (?:[#@]?[\w'’.-]+\s){0,2}[#@]?[\w'’-]+:\s
    |(?P<joiner>(?i:and|but|so|yet|also|plus|yes|no(?=,)|well(?=,)|sorry(?=,)|honestly|in\ fact
        |meanwhile|however|of\ course|remember(?:\ that)?|i\ (?:think|believe)(?:\ that)?))[,\s]+
    |(?P<finding>(?i:(?:a\ )?(?:new\ )?(?:research|study|report)\ (?:shows|finds)\ that\ ))
    )*""",
    re.VERBOSE,
)
_SIGN_OFF = re.compile(r"(?i)(?:[-–—(,] ?)?(?:\b(?:via|h/t|cc|says|writes):? |[-–—(] ?)@\w+.*$")
_TAG = re.compile(r"[#@]\w+")
_LAST_TAGS = re.compile(r"(?: [#@]\w+)+\W*$")
_CAMEL_CASE = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+|\d+")
_NEEDS_OBJECT = re.compile(
    rf"(?i)\b(?:{UNFINISHED}|need|fight|tackle|address|stop|end|protect|save|reduce|ban)$"
)
_STOPPED = re.compile(r"[.!?。！।][\"”’')]*$")
_WORD = re.compile(r"(?<![#@\w'’])[^\W\d]+(?:['’]s)?")
_INSIDE = re.compile(r"(?<=[a-z] )[^\W\d]{3,}")
_LONGEST = 40
_PARSED = 4
_READ = 1000  # Characters of a post; a claim made later than this is not its point.


class Sentence(NamedTuple):
    flaws: float  # See ``faults``; signs that it is only part of a sentence count too.
    text: str


class Tidier:
    """Cuts posts into sentences without links, emoji, lead-ins or hashtag litter."""

    def __init__(self, texts: Iterable[str]) -> None:
        """``texts`` teach it how this corpus spells names, and what hashtags run together."""
        phrases, inside = Counter[str](), Counter[str]()
        for text in texts:
            inside.update(_INSIDE.findall(text[:_READ]))
            words = _WORD.findall(text[:_READ])
            phrases.update([*words, *map(" ".join, pairwise(words))])
        self._names = {w.lower() for w, count in inside.items() if count > 2 * inside[w.lower()]}
        self._spellings: dict[str, str] = {}
        for phrase, count in phrases.most_common():
            if count > 1:
                self._spellings.setdefault(re.sub("[ '’]", "", phrase).lower(), phrase)

    def sentences(self, posts: Sequence[str]) -> list[list[Sentence]]:
        """The tidied sentences of each post, which is given as written."""
        marked = unescape(pl.Series(posts, dtype=pl.String)).str.replace_all(_BREAKS, _BREAK)
        marked = marked.str.replace_all(_DECORATION, "").str.replace_all(_SPLIT_WORD, "$1$2")
        found = []
        for post in clean(marked):
            if len(post) > _READ:
                post = post[:_READ] + "…"
            pieces = [line[a:b] for line in post.split(_BREAK) for a, b in sentence_spans(line)]
            tidied = (self._tidy(piece, first=not index) for index, piece in enumerate(pieces))
            found.append([sentence for sentence in tidied if sentence])
        return found

    def polished(self, statement: str) -> str:
        """A headline or a shout in the corpus's usual case, and with no space before a stop."""
        words = _WORD.findall(statement)
        if sum(word[0].isupper() for word in words[1:]) >= max(0.6 * (len(words) - 1), 2):
            statement = _WORD.sub(lambda w: self._spellings.get(w[0].lower(), w[0]), statement)
        statement = re.sub(r"\s+(?=[.,%](?:\s|$))", "", statement)
        return statement[0].upper() + statement[1:]

    def names(self, statement: str) -> frozenset[str]:
        """Its words that the corpus mostly writes with a capital, even inside a sentence."""
        return frozenset(self._names.intersection(re.findall(r"\w+", statement.lower())))

    def _tidy(self, text: str, first: bool) -> Sentence | None:
        lead_in = _LEAD_IN.match(text)
        assert lead_in is not None
        text = _SIGN_OFF.sub("", text[lead_in.end() :]).strip()
        whole = lead_in["joiner"] or lead_in["finding"]
        doubt = 0.35 * (text[:1].islower() and not first and not whole)
        doubt += 0.5 * text.endswith((",", ";"))
        if tags := _LAST_TAGS.search(text):
            head, tag = text[: tags.start()], tags[0].split()[0]
            # A tag belongs to the sentence if a full stop follows it, or if it is the object.
            inside = _NEEDS_OBJECT.search(head) or re.fullmatch(r"#\w+[.!]", tag)
            text = f"{head} {tag}" if inside else head
            doubt += 0.3 * (not _STOPPED.search(text))
        if not re.search(r"[^\W\d]", _TAG.sub("", text)):
            return None
        doubt += 0.1 * (not _STOPPED.search(text) and not first)
        for tag in re.findall(r"#(\w+)", text):
            doubt += 0.05 if tag.lower() in self._spellings else 0.25
        text = _TAG.sub(self._spell_out, text).strip(" -–—,;:")
        if not re.search(r"[“\"].*[”\"]", text):
            text = re.sub(r"[“”\"]", "", text).strip(" ,")
        text = re.sub(r"!+$", ".", text[0].upper() + text[1:])
        text += "." * (text[-1].isascii() and text[-1].isalnum())
        return Sentence(faults(text) + doubt, text)

    def _spell_out(self, tag: re.Match[str]) -> str:
        name = tag[0][1:]
        if tag[0][0] == "@":  # An acronym names a body; any other handle cannot be read aloud.
            return name if name.isupper() and name.isalpha() else tag[0]
        if not name.isascii():
            return name
        parts = (self._spellings.get(part.lower(), part) for part in _CAMEL_CASE.findall(name))
        return self._spellings.get(name.lower()) or " ".join(parts)


def bare(statement: str) -> str:
    """A last resort's statement: without handles or hash signs, and cut to a readable length."""
    words = re.sub(r"[#@](?=\w)", "", statement).split()
    return " ".join(words[:_LONGEST]) + "…" * (len(words) > _LONGEST)


def with_gists(posts: list[list[Sentence]]) -> list[list[Sentence]]:
    """Each English post's first few sentences, and the shorter claims inside them."""
    worth_parsing = [
        [s.text for s in post[:_PARSED] if "?" not in s.text and 2 <= s.text.count(" ") < _LONGEST]
        for post in posts
    ]
    documents = iter(parsed := split_texts(chain.from_iterable(worth_parsing)))
    load_syntax_model().annotate(chain.from_iterable(parsed), layers=("dependencies",))
    found = []
    for post, texts in zip(posts, worth_parsing, strict=True):
        sentences = chain.from_iterable(islice(documents, len(texts)))
        shorter = dict.fromkeys(chain.from_iterable(map(gists, sentences)))
        whole = {sentence.text for sentence in post}
        found.append(post + [Sentence(faults(text), text) for text in shorter if text not in whole])
    return found
