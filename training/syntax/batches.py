"""Sentences as the arrays that training reads."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from claimscope.nlp.syntax.sentence import ENTITY_TYPES, ROOT, Sentence
from claimscope.nlp.syntax.shapes import SHAPES, shape, spelling
from claimscope.transformer.word_states import WordTokenizer, token_types
from training.syntax.mixture import SHARES
from training.syntax.names import PLACES, UNKNOWN

BATCH_PIECES = 768
MOST_TOKENS = 200
# GUM's trees follow slightly other conventions, so the first token tells the model of them.
GUM_TYPE = 1 + 2 * len(SHAPES)
ABSENT = -100
ENTITY_TAGS = ["O", *(f"{edge}-{kind}" for kind in ENTITY_TYPES for edge in "BI")]
_RECASINGS = ((str.lower, 0.03), (str.capitalize, 0.015), (str.upper, 0.005))


def phrase_labels(sentence: Sentence) -> dict[tuple[int, int], str]:
    """Each span's label. Phrases over the same words are joined, as in S+VP."""
    labels: dict[tuple[int, int], list[str]] = {}
    for node in sentence.tree.walk() if sentence.tree else ():
        if node.word is None and node is not sentence.tree:
            labels.setdefault((node.start, node.end), []).append(node.label)
    return {span: "+".join(found) for span, found in labels.items()}


def inventories(sources: dict[str, list[Sentence]]) -> dict[str, list[str]]:
    """The labels that each head chooses among."""
    sentences = list(chain(*sources.values()))
    phrases = Counter(label for s in sources["masc"] for label in phrase_labels(s).values())
    return {
        "tags": sorted({tag for s in sentences for tag in s.tags}),
        "universal_tags": sorted({tag for s in sentences for tag in s.universal_tags}),
        "labels": sorted({label for s in sentences for label in s.labels}),
        "entity_tags": ENTITY_TAGS,
        "phrases": sorted(label for label, count in phrases.items() if count >= 5),
    }


@dataclass
class Example:
    """A layer that the sentence lacks is ABSENT, or allows every tag."""

    words: list[str]
    ids: list[int]
    sizes: list[int]  # Tokens in each word.
    first_type: int
    gold: np.ndarray  # [words, (tag, universal tag, head, label)]; the root is its own head.
    entity_tags: np.ndarray  # [words, entity tags]: which are allowed.
    phrases: list[tuple[int, int, int]]  # First word, last word, label.

    def shapes(self, chance: random.Random) -> list[int]:
        """Now and then in one case throughout, as posts and headlines are."""
        for recase, share in _RECASINGS:
            if chance.random() < share:
                return [shape(w if w in ("http:", "@user") else recase(w)) for w in self.words]
        return [shape(word) for word in self.words]

    def types(self, shapes: Sequence[int]) -> list[int]:
        return [self.first_type, *chain(*map(token_types, shapes, self.sizes, strict=False)), 0]


def examples(
    sentences: Sequence[Sentence],
    source: str,
    names: dict[str, list[str]],
    tokenizer: WordTokenizer,
) -> list[Example]:
    number = {kind: {name: n for n, name in enumerate(found)} for kind, found in names.items()}
    allowed = {tag: [tag == other for other in ENTITY_TAGS] for tag in ENTITY_TAGS}
    allowed |= {f"{e}-place": [t[0] == e and t[2:] in PLACES for t in ENTITY_TAGS] for e in "BI"}
    allowed[UNKNOWN] = [True] * len(ENTITY_TAGS)
    spelt = [[spelling(word) for word in sentence.words] for sentence in sentences]
    ids = {word: tokenizer(word) for word in set(chain(*spelt))}
    found = []
    for sentence, words in zip(sentences, spelt, strict=True):
        gold = np.full((len(words), 4), ABSENT)
        if sentence.heads:
            gold[:, 0] = [number["tags"][tag] for tag in sentence.tags]
            gold[:, 1] = [number["universal_tags"][tag] for tag in sentence.universal_tags]
            gold[:, 2] = [n if head == ROOT else head for n, head in enumerate(sentence.heads)]
            gold[:, 3] = [number["labels"][label] for label in sentence.labels]
        found.append(
            Example(
                words,
                [tokenizer.first, *chain(*(ids[word] for word in words)), tokenizer.last],
                [len(ids[word]) for word in words],
                GUM_TYPE if source == "gum" else 0,
                gold,
                np.array([allowed[t] for t in sentence.entity_tags or [UNKNOWN] * len(words)]),
                [
                    (start, end - 1, number["phrases"].get(label, ABSENT))
                    for (start, end), label in phrase_labels(sentence).items()
                ],
            )
        )
    return [example for example in found if len(example.ids) <= MOST_TOKENS]


def batches(sources: dict[str, list[Example]], chance: random.Random) -> Iterator[list[Example]]:
    """Without end: sentences of like length from all sources."""
    while True:
        drawn = [
            e for name, found in sources.items() for e in found if chance.random() < SHARES[name]
        ]
        drawn.sort(key=lambda example: len(example.ids) + 2 * chance.random())
        groups: list[list[Example]] = [[]]
        for example in drawn:
            if (len(groups[-1]) + 1) * len(example.ids) > BATCH_PIECES:
                groups.append([])
            groups[-1].append(example)
        chance.shuffle(groups)
        yield from groups
