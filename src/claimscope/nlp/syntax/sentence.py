"""A sentence with its words, and whatever has been found out about them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from claimscope.nlp.syntax.phrases import Phrase

ROOT = -1
ENTITY_TYPES = ("per", "org", "gpe", "loc", "fac", "tim")


class Entity(NamedTuple):
    """A name over the words ``start`` to ``end - 1``."""

    start: int
    end: int
    type: str


@dataclass(slots=True)
class Sentence:
    """Each list has one item per word, or is empty where that layer is absent."""

    text: str
    words: list[str]
    spans: list[tuple[int, int]]  # Each word's characters in ``text``.
    start: int = 0  # Where ``text`` begins in the whole text that it came from.
    tags: list[str] = field(default_factory=list)  # Penn Treebank.
    tag_confidence: list[float] = field(default_factory=list)
    universal_tags: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)  # A word's position from 0, or ROOT.
    labels: list[str] = field(default_factory=list)  # Universal Dependencies relations.
    entity_tags: list[str] = field(default_factory=list)  # IOB2: O, B-per, I-per.
    entity_confidence: list[float] = field(default_factory=list)
    tree: Phrase | None = None
    conllu: list[str] = field(default_factory=list, repr=False)  # Its lines, if read from a file.

    @classmethod
    def of_words(cls, words: Sequence[str]) -> Sentence:
        """The sentence whose text is the words with a space between them."""
        spans, start = [], 0
        for word in words:
            spans.append((start, start + len(word)))
            start += len(word) + 1
        return cls(" ".join(words), list(words), spans)

    @property
    def entities(self) -> list[Entity]:
        return entities_of(self.entity_tags)

    def children(self) -> list[list[int]]:
        """Each word's dependents, left to right."""
        found: list[list[int]] = [[] for _ in self.words]
        for word, head in enumerate(self.heads):
            if head != ROOT:
                found[head].append(word)
        return found

    def quote(self, start: int, end: int) -> str:
        """The words ``start`` to ``end - 1`` as they were written."""
        return self.text[self.spans[start][0] : self.spans[end - 1][1]]


def entities_of(tags: Sequence[str]) -> list[Entity]:
    """The names that IOB2 or IOB1 tags mark."""
    found: list[Entity] = []
    for place, tag in enumerate(tags):
        if tag[:2] == "I-" and found and found[-1][1:] == (place, tag[2:]):
            found[-1] = found[-1]._replace(end=place + 1)
        elif tag[:2] in ("B-", "I-"):
            found.append(Entity(place, place + 1, tag[2:]))
    return found


def iob2_tags(names: Iterable[Entity], length: int) -> list[str]:
    """The tags of a sentence with that many words and those names."""
    tags = ["O"] * length
    for start, end, kind in names:
        tags[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return tags
