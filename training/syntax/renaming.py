"""Sentences with other names in the places of their own, so that context has to count."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from claimscope.nlp.syntax.sentence import Entity, Sentence, iob2_tags

_COPIES = 5


def renamed(sentences: Sequence[Sentence], donors: Sequence[Sentence]) -> list[Sentence]:
    """Each new name is one of the same type from ``donors``."""
    distinct = defaultdict(set)
    for donor in donors:
        for start, end, kind in donor.entities:
            if donor.words[start][0].isupper():
                distinct[kind].add(tuple(donor.words[start:end]))
    names = {kind: sorted(found) for kind, found in distinct.items()}
    chance = random.Random(0)
    named = [s for s in sentences if len(s.words) <= 30 and {n.type for n in s.entities} - {"tim"}]
    return [_renamed(sentence, names, chance) for sentence in named * _COPIES]


def _renamed(
    sentence: Sentence, names: dict[str, list[tuple[str, ...]]], chance: random.Random
) -> Sentence:
    words, found, copied = [], [], 0
    for start, end, kind in sentence.entities:
        old = sentence.words[start:end]
        new = old if kind == "tim" else chance.choice(names[kind])
        words += sentence.words[copied:start]
        found.append(Entity(len(words), len(words) + len(new), kind))
        words += [word.lower() for word in new] if old[0].islower() else new
        copied = end
    words += sentence.words[copied:]
    return replace(Sentence.of_words(words), entity_tags=iob2_tags(found, len(words)))
