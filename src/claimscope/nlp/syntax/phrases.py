"""Phrase-structure trees, and the bracketed notation of the Penn Treebank."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from claimscope.errors import ClaimscopeError

_ESCAPES = {"(": "-LRB-", ")": "-RRB-"}
_PIECE = re.compile(r"[()]|[^\s()]+")


@dataclass(frozen=True, slots=True)
class Phrase:
    """A node over the words ``start`` to ``end - 1``. A leaf is a tag over one ``word``."""

    label: str
    start: int
    end: int
    children: tuple[Phrase, ...] = ()
    word: str | None = None

    def walk(self) -> Iterator[Phrase]:
        """Every node, parents first and left to right. Any depth is safe."""
        waiting = [self]
        while waiting:
            node = waiting.pop()
            yield node
            waiting.extend(reversed(node.children))

    def leaves(self) -> list[Phrase]:
        return [node for node in self.walk() if node.word is not None]

    def retagged(self, tags: Sequence[str]) -> Phrase:
        """The same tree under ROOT, with other tags over its words."""
        brackets = [(n.start, n.end, n.label) for n in self.walk() if n.word is None][1:]
        return build_tree(brackets, [leaf.word or "" for leaf in self.leaves()], tags)

    def __str__(self) -> str:
        """As in ``(S (NP (PRP We)) (VP (VBD won)))``."""
        pieces = []
        waiting: list[Phrase | None] = [self]
        while waiting:
            node = waiting.pop()
            if node is None:
                pieces.append(")")
            elif node.word is not None:
                pieces.append(f" ({_escaped(node.label)} {_escaped(node.word)})")
            else:
                pieces.append(f" ({node.label}")
                waiting += [None, *reversed(node.children)]
        return "".join(pieces).lstrip()

    def __repr__(self) -> str:
        return f"Phrase({self})"


def _escaped(word: str) -> str:
    return re.sub(r"[()\s]", lambda found: _ESCAPES.get(found[0], "_"), word)


def parse_brackets(text: str) -> Phrase:
    """The tree that ``str`` of a `Phrase` or a treebank gives. An unlabelled top node is ROOT."""
    pieces = _PIECE.findall(text)
    open_nodes: list[tuple[str, int, list[Phrase]]] = [("", 0, [])]
    words = place = 0
    while place < len(pieces):
        match pieces[place : place + 4]:
            case ["(", tag, word, ")"] if tag not in "()" and word not in "()":
                for plain, escape in _ESCAPES.items():
                    word = word.replace(escape, plain)
                open_nodes[-1][2].append(Phrase(tag, words, words + 1, word=word))
                words, place = words + 1, place + 4
            case ["(", label, *_] if label != ")":
                open_nodes.append(("ROOT" if label == "(" else label, words, []))
                place += 1 if label == "(" else 2
            case [")", *_] if len(open_nodes) > 1:
                label, start, children = open_nodes.pop()
                open_nodes[-1][2].append(Phrase(label, start, words, tuple(children)))
                place += 1
            case _:
                break
    if place < len(pieces) or len(open_nodes) > 1 or len(open_nodes[0][2]) != 1:
        raise ClaimscopeError(f"'{text[:60]}' is not one tree in brackets, such as (NP (NN air)).")
    return open_nodes[0][2][0]


def build_tree(
    brackets: Sequence[tuple[int, int, str]], words: Sequence[str], tags: Sequence[str]
) -> Phrase:
    """The tree under ROOT of nested (start, end, label) brackets, given parents first."""
    open_nodes: list[tuple[str, int, int, list[Phrase]]] = [("ROOT", 0, len(words), [])]
    following = 0
    for place, (word, tag) in enumerate(zip(words, tags, strict=True)):
        while following < len(brackets) and brackets[following][0] == place:
            start, end, label = brackets[following]
            open_nodes.append((label, start, end, []))
            following += 1
        open_nodes[-1][3].append(Phrase(tag, place, place + 1, word=word))
        while len(open_nodes) > 1 and open_nodes[-1][2] == place + 1:
            label, start, end, children = open_nodes.pop()
            open_nodes[-1][3].append(Phrase(label, start, end, tuple(children)))
    return Phrase("ROOT", 0, len(words), tuple(open_nodes[0][3]))
