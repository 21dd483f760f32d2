"""Six types of name, from people's three and a teacher's finer ones.

People's labels decide what is a name. The teacher adds times, and tells places apart; a place
that it cannot settle stays "place", and training then accepts any of gpe, loc and fac.
"""

import json
import subprocess
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from claimscope.nlp.syntax.sentence import Entity, Sentence, iob2_tags
from claimscope.nlp.text.stop_words import word_set

UNKNOWN = "?"
PLACES = ("gpe", "loc", "fac")
_TEACHER_TYPES = {"PERSON": "per", "ORG": "org", "GPE": "gpe", "LOC": "loc", "FAC": "fac"}
_TEACHER_TYPES |= {"DATE": "tim", "TIME": "tim"}
# The teacher misses most facilities and many natural features, but their names say what they are.
HEAD_WORDS = {
    "fac": word_set("""
        street st st. road rd avenue ave blvd boulevard highway hwy freeway bridge tunnel airport
        station terminal stadium arena hall building tower towers hotel inn resort museum gallery
        theatre theater library church cathedral mosque temple shrine palace castle center centre
        mall plaza square market hospital prison jail dam canal pipeline base zoo restaurant cafe
        bar club house school university college park garden gardens cemetery monument memorial
    """),
    "loc": word_set("""
        river lake sea ocean gulf bay strait mount mt mt. mountain mountains valley desert coast
        peninsula forest canyon reef glacier basin delta creek alps
    """),
}


def teacher_names(sentences: Sequence[Sentence], python: str) -> list[list[Entity]]:
    """``python`` is an interpreter that has spaCy and en_core_web_sm."""
    lines = "".join(json.dumps(sentence.words) + "\n" for sentence in sentences)
    command = [python, Path(__file__).with_name("teacher.py")]
    answer = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [
        [Entity(*span, _TEACHER_TYPES[kind]) for *span, kind in names if kind in _TEACHER_TYPES]
        for names in map(json.loads, answer.stdout.splitlines())
    ]


def names_from_mentions(
    sentence: Sentence, mentions: list[Entity], taught: list[Entity]
) -> list[str]:
    """Tags for a GUM sentence, whose mentions are whole noun phrases, named or not."""
    proper = [tag.startswith("NNP") for tag in sentence.tags]
    ends = {(mention.end, mention.type) for mention in mentions}
    coarse = [name._replace(type="place") if name.type in PLACES else name for name in taught]
    proposed = [name for name in coarse if (name.end, name.type) in ends and proper[name.end - 1]]
    # A person's mention takes in titles, which are no part of a name.
    confirmed = len(proposed)
    proposed += [m for m in mentions if m.type != "per" or m.end - m.start == 1]
    tags = [UNKNOWN if is_proper else "O" for is_proper in proper]
    for number, (start, end, kind) in enumerate(proposed):
        start += sentence.words[start].lower() == "the"
        sure = number < confirmed or all(proper[start:end])
        if start < end and sure and set(tags[start:end]) <= {UNKNOWN, "O"}:
            tags[start:end] = iob2_tags([Entity(0, end - start, kind)], end - start)
    for place in range(1, len(tags) - 1):  # "Bank of England" may be one name.
        if tags[place] == "O" and tags[place - 1] == UNKNOWN and proper[place + 1]:
            tags[place] = UNKNOWN
    return tags


def refine(sentences: Sequence[Sentence], taught: Sequence[list[Entity]]) -> None:
    """Add the teacher's times to each sentence's tags, and settle the places that can be."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, names in zip(sentences, taught, strict=True):
        for name in names:
            if name.type in PLACES:
                votes[_key(sentence, name)][name.type] += 1
    for sentence, names in zip(sentences, taught, strict=True):
        tags = sentence.entity_tags
        places = [name for name in sentence.entities if name.type == "place"]
        found = [name._replace(type=_place_type(_key(sentence, name), votes)) for name in places]
        found += [
            name
            for name in names
            if name.type == "tim"
            and set(tags[name.start : name.end]) <= {"O", UNKNOWN}
            and not any(_is_noise(word) for word in sentence.words[name.start : name.end])
        ]
        for start, end, kind in found:
            tags[start:end] = iob2_tags([Entity(0, end - start, kind)], end - start)


def _is_noise(word: str) -> bool:
    """The teacher often takes a handle, a link or a long number for a date."""
    return word.startswith(("@", "#", "http")) or (word.isdigit() and len(word) > 4)


def _key(sentence: Sentence, name: Entity) -> str:
    return " ".join(sentence.words[name.start : name.end]).lower().removeprefix("the ")


def _place_type(name: str, votes: dict[str, Counter[str]]) -> str:
    return type_by_head_word(name) or (votes[name].most_common(1)[0][0] if votes[name] else "place")


def type_by_head_word(name: str) -> str | None:
    """fac or loc, for a name in lower case such as "tower bridge" or "gulf of aden"."""
    words = name.split(" of ")[0].split()
    if " " in name:
        for kind, heads in HEAD_WORDS.items():
            if words[-1] in heads or (words[0] in ("lake", "mount", "river") and kind == "loc"):
                return kind
    return None
