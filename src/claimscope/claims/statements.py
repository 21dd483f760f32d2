"""Sentences of posts, tidied so that they can stand alone as statements."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import polars as pl

from claimscope.text.cleaning import LINK, clean, unescape
from claimscope.text.sentences import sentence_spans

_BREAKS = rf"{LINK}|\\n|[\r\n]|\s[|•►»]+\s|\s?>>+|\s-+>|[\p{{Extended_Pictographic}}&&[^©®™]]+"
_DECORATION = r"[\p{Regional_Indicator}\p{Emoji_Modifier}\p{Cf}\ufe0f\u20e3*]"
_LEAD_IN = re.compile(
    r"""^(?:[\W_]*@\w+(?=\s+[@A-Z]|:)[\s:]*  # whom it replies to
    |[^\w#@$£€]+
    |\#\w+\s+(?=\#|[A-Z][a-z]+\s[a-z])
    |\d+(?:/\d*|[.)])\s
    |(?:[#@]?[\w'’.-]+\s){0,2}[#@]?[\w'’-]+:\s  # "BREAKING:", "New study:", a speaker's name
    |(?i:and|but|so|yet|also|plus|yes|no(?=,)|well(?=,)|sorry(?=,)|honestly|in\ fact|meanwhile
        |however|of\ course|remember|reminder\ that|i\ (?:think|believe)(?:\ that)?)\b[,\s]+
    )+""",
    re.VERBOSE,
)
_SIGN_OFF = re.compile(
    r"(?i)\s*(?:[-–—(,]\s*)?(?:\b(?:via|by|from|h/t|cc|says|writes):?\s+|(?<=[-–—(])\s*)@\w+.*$"
)
_TAG = re.compile(r"[#@]\w+")
_LAST_TAGS = re.compile(r"(?:\s+[#@]\w+)+\W*$")
_CAMEL_CASE = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+|\d+")
_UNFINISHED = "a|an|the|of|to|on|in|at|for|from|with|by|about|against|and|or|our|is|are|than|as"
_NEEDS_OBJECT = re.compile(
    rf"(?i)\b(?:{_UNFINISHED}|need|fight|tackle|address|stop|end|protect|save|reduce|ban)$"
)
# What keeps a sentence from standing alone, and how much each fault counts.
_FAULTS = [
    (re.compile(pattern, re.IGNORECASE), cost)
    for pattern, cost in (
        (r"[@#]\w|\w\.(?:com|org|gov|ly)\b", 1.0),
        (rf"\b(?:{_UNFINISHED}|says?|argues|writes|warns|finds|explains|told)\W*$", 0.7),
        (
            r"^(?:\w+ ){0,2}(?:reasons|ways|things|tips|steps)\b|^(?:more|less|better) \w+ than\b",
            0.5,
        ),
        (r"\b(?:too|also|either|as well|instead|again|indeed|the same|that)\W*$", 0.25),
        (r"\bwe(?:['’](?:re|ve|ll)| are| have| will| just) \w+(?:ing|ed)\b", 0.2),
        (r"\?|…|\.\.\.", 0.7),
        (r"^(?:this|that|these|those|they|their|he|she|his|her|its|here|such|both|which)\b", 0.6),
        (r"^it\b(?!(?:['’]s| is) (?:\w+ )?time)", 0.5),
        (
            r"^(?:because|now|then|instead|just|another|how|why|what|when|where|who|from|like)\b",
            0.4,
        ),
        (r"\b(?:this|these|those|here|he|she|him|his|her)\b", 0.35),
        (r"\bthe (?:bill|plan|rule|report|study|project|decision|deal|proposal|move|law)\b", 0.3),
        (r"\b(?:i|my|me)\b", 0.4),
        (r"\b(?:you|your)\b", 0.25),
        (r"\b(?:today|tonight|tomorrow|yesterday|(?:last|next) (?:week|night))\b", 0.3),
        (r"\b(?:it|they|them)\b", 0.1),
        (r"^(?:tell|urge|ask|help|sign|join|read|learn|see|watch|find|take|let['’]?s)\b", 0.35),
        (r"[,&]", 0.05),
        (r"[:;()\[\]“”\"/=+]|\s[-–—]+\s|—", 0.15),
    )
]
_SHORTEST, _IDEAL, _LONGEST = 4, 9, 40


class Tidier:
    """Cuts posts into sentences without links, emoji, lead-ins or hashtag litter."""

    def __init__(self, texts: Iterable[str]) -> None:
        """``texts`` teach it how this corpus spells what hashtags run together."""
        phrases: Counter[tuple[str, ...]] = Counter()
        for text in texts:
            words = re.findall(r"(?<![#@\w])[^\W\d]+", text)
            phrases.update([*zip(words), *pairwise(words)])
        self._spellings: dict[str, str] = {}
        for phrase, count in phrases.most_common():
            if count > 1:
                self._spellings.setdefault("".join(phrase).lower(), " ".join(phrase))

    def sentences(self, posts: Sequence[str]) -> list[list[str]]:
        """The tidied sentences of each post, which is given as written."""
        marked = unescape(pl.Series(posts, dtype=pl.String)).str.replace_all(_BREAKS, "\ue000")
        return [
            [
                sentence
                for line in post.split("\ue000")
                for start, end in sentence_spans(line)
                if (sentence := self._tidy(line[start:end]))
            ]
            for post in clean(marked.str.replace_all(_DECORATION, ""))
        ]

    def _tidy(self, sentence: str) -> str:
        sentence = _SIGN_OFF.sub("", _LEAD_IN.sub("", sentence))
        if tags := _LAST_TAGS.search(sentence):
            head, first = sentence[: tags.start()], tags[0].split()[0]
            # A tag belongs to the sentence if a full stop follows it, or if it is the object.
            if _NEEDS_OBJECT.search(head) or re.fullmatch(r"#\w+[.!]", first):
                sentence = f"{head} {first}"
            else:
                sentence = head
        sentence = _TAG.sub(self._spell_out, sentence).strip(" -–—,;:")
        if not re.search(r"^[^“\"]*[“\"].*[”\"]", sentence):
            sentence = re.sub(r"[“”\"]", "", sentence).strip(" ,")
        if not re.search(r"[^\W\d]", _TAG.sub("", sentence)):
            return ""
        sentence = re.sub(r"!+$", ".", sentence[0].upper() + sentence[1:])
        return sentence + "." if sentence[-1].isascii() and sentence[-1].isalnum() else sentence

    def _spell_out(self, tag: re.Match[str]) -> str:
        name = tag[0][1:]
        if tag[0][0] == "@":  # An acronym names a body; any other handle cannot be read aloud.
            return name if name.isupper() and name.isalpha() else tag[0]
        if not name.isascii():
            return name
        parts = (self._spellings.get(part.lower(), part) for part in _CAMEL_CASE.findall(name))
        return self._spellings.get(name.lower()) or " ".join(parts)


def faults(sentence: str) -> float:
    """0 for a short sentence that stands alone, and about 1 for one that is no use."""
    # Scripts written without spaces have about two characters to a word.
    words = len(sentence.split()) + len(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]", sentence)) // 2
    length = 0.2 * max(_SHORTEST - words, 0) + 0.025 * max(words - _IDEAL, 0)
    shouting = 0.2 * sentence.isupper()
    return length + shouting + sum(cost for fault, cost in _FAULTS if fault.search(sentence))


def bare(statement: str) -> str:
    """A last resort's statement: without handles or hash signs, and cut to a readable length."""
    words = re.sub(r"[#@](?=\w)", "", statement).split()
    return " ".join(words[:_LONGEST]) + "…" * (len(words) > _LONGEST)
