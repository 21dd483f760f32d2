"""A parsed sentence, with the questions that rules ask of it."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from claimscope.nlp.syntax.sentence import ROOT, Entity, Sentence

# Positions in the sentence, and any words that a rule supplies, such as an apposition's "is".
Words = tuple[int | str, ...]

_OPENERS = {"``": "''", "“": "”", "‘": "’", "(": ")", "[": "]", '"': '"', "`": "'"}
_MARKS = frozenset([*_OPENERS, *_OPENERS.values()])
_SEPARATORS = frozenset([",", ";", ":", "-", "--", "–", "—", "(", "["])


class Tree:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence = sentence
        self.tags, self.heads, self.labels = sentence.tags, sentence.heads, sentence.labels
        self.lower = [word.lower().replace("’", "'") for word in sentence.words]
        self.kinds = [label.partition(":")[0] for label in sentence.labels]
        self.children = sentence.children()
        self.names: dict[int, Entity] = {
            word: entity for entity in sentence.entities for word in range(*entity[:2])
        }
        self.top_down = [word for word, head in enumerate(self.heads) if head == ROOT]
        for word in self.top_down:
            self.top_down.extend(self.children[word])
        # The first and the last word under each word.
        self.left, self.right = list(range(len(self.heads))), list(range(len(self.heads)))
        for word in reversed(self.top_down):
            if (head := self.heads[word]) != ROOT:
                self.left[head] = min(self.left[head], self.left[word])
                self.right[head] = max(self.right[head], self.right[word])

    def under(self, word: int, *labels: str) -> list[int]:
        """The dependents with one of these labels; ``obl`` covers ``obl:agent`` too."""
        return [
            child
            for child in self.children[word]
            if self.kinds[child] in labels or self.labels[child] in labels
        ]

    def first(self, word: int, *labels: str) -> int | None:
        return next(iter(self.under(word, *labels)), None)

    def words_under(self, word: int, *labels: str) -> set[str]:
        return {self.lower[child] for child in self.under(word, *labels)}

    def subject(self, word: int) -> int | None:
        """The word's own subject. In "the trouble is that it leaks", that of "leaks" is "it"."""
        found = [w for w in self.under(word, "nsubj", "csubj") if "outer" not in self.labels[w]]
        return next((w for w in reversed(found) if w < word), found[0] if found else None)

    def is_verb(self, word: int) -> bool:
        return self.tags[word].startswith(("VB", "MD"))

    def helpers(self, word: int, *labels: str) -> list[int]:
        """As ``under``, without the "is" of an outer clause: "the trouble is that it leaks"."""
        found = self.under(word, *labels)
        if self.under(word, "nsubj:outer", "csubj:outer"):
            outer = self.first(word, "cop") or 0
            return [helper for helper in found if helper > outer]
        return found

    def is_predicate(self, word: int) -> bool:
        return self.is_verb(word) or bool(self.helpers(word, "cop"))

    def is_set_off(self, word: int) -> bool:
        """Whether a comma, dash or bracket parts the word's phrase from what comes before."""
        start = self.left[word]
        return any(mark in _SEPARATORS for mark in self.lower[max(start - 1, 0) : start + 1])

    def subtree(self, word: int, skip: Callable[[int], bool] = lambda _: False) -> list[int]:
        """The word and all under it, in order, but for the branches that ``skip`` picks."""
        found = [word]
        for reached in found:
            found.extend(child for child in self.children[reached] if not skip(child))
        return sorted(found)

    def trimmed(self, words: Iterable[int]) -> tuple[int, ...]:
        """Without punctuation at either end, unless it pairs with a mark further in."""
        ordered = sorted(words)
        inner = [place for place, word in enumerate(ordered) if self.kinds[word] != "punct"]
        if not inner:
            return ()
        start, end = inner[0], inner[-1] + 1
        kept = ordered[start:end]
        marks = [self.lower[word] for word in kept if self.kinds[word] == "punct"]
        before = [word for word in ordered[:start] if self.lower[word] in _OPENERS]
        after = [word for word in ordered[end:] if self.lower[word] in _MARKS]
        for opener, closer in _OPENERS.items():
            opening = [word for word in before if self.lower[word] == opener][-1:]
            closing = [word for word in after if self.lower[word] == closer][:1]
            surplus = marks.count(opener) - marks.count(closer)
            odd = opener == closer and marks.count(opener) % 2
            if surplus > 0 or (odd and closing):
                kept += closing
            elif surplus < 0 or odd:
                kept += opening
            elif opening and closing and opener not in "([":
                kept += opening + closing
        first, last = min(kept), max(kept)
        return tuple(word for word in ordered if first <= word <= last)

    def text(self, words: Iterable[int | str]) -> str:
        """The words as they were written, with one space wherever some are left out."""
        return " ".join(" ".join(self._runs(words)).split())

    def _runs(self, words: Iterable[int | str]) -> Iterator[str]:
        steps = groupby(enumerate(words), lambda p: p[1] - p[0] if isinstance(p[1], int) else p[1])
        for _, run in steps:
            first, *rest = (word for _, word in run)
            yield (
                first
                if isinstance(first, str)
                else self.sentence.quote(first, first + len(rest) + 1)
            )
