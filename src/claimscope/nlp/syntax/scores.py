"""Scores of predicted sentences against true ones with the same words."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from claimscope.nlp.syntax.phrases import Phrase
from claimscope.nlp.syntax.sentence import Sentence

Pairs = Sequence[tuple[Sentence, Sentence]]  # True, then predicted.
_PUNCTUATION = {",", ":", "``", "''", "."}


def accuracy(pairs: Pairs, of: Callable[[Sentence], Iterable[object]]) -> float:
    same = [a == b for true, found in pairs for a, b in zip(of(true), of(found), strict=True)]
    return 100 * sum(same) / len(same)


def labelled_arcs(sentence: Sentence) -> Iterable[tuple[int, str]]:
    """Without subtypes, as in the CoNLL 2018 shared task."""
    return zip(sentence.heads, (label.partition(":")[0] for label in sentence.labels), strict=True)


def f1(pairs: Iterable[tuple[Iterable[object], Iterable[object]]]) -> float:
    shared = total = 0
    for true, found in ((Counter(a), Counter(b)) for a, b in pairs):
        shared += (true & found).total()
        total += true.total() + found.total()
    return 200 * shared / max(total, 1)


def entity_f1(pairs: Pairs, counted_as: Mapping[str, str] | None = None) -> float:
    """Of exact spans. ``counted_as`` limits it to some types, and may merge them."""

    def names(sentence: Sentence) -> Iterable[object]:
        if counted_as is None:
            return sentence.entities
        return [(a, b, counted_as[kind]) for a, b, kind in sentence.entities if kind in counted_as]

    return f1((names(true), names(found)) for true, found in pairs)


def bracket_f1(trees: Iterable[tuple[Phrase, Phrase]]) -> float:
    """Labelled brackets without ROOT and punctuation. Unlike EVALB, PRT differs from ADVP."""

    def brackets(tree: Phrase, true: Phrase) -> list[object]:
        before = [0]
        for leaf in true.leaves():
            before.append(before[-1] + (leaf.label not in _PUNCTUATION))
        return [
            (before[node.start], before[node.end], node.label)
            for node in tree.walk()
            if node.word is None and node is not tree and before[node.start] < before[node.end]
        ]

    return f1((brackets(true, true), brackets(found, true)) for true, found in trees)
