"""The phrases that fill a statement: cut free of their clause, and one for each item of a list."""

from typing import NamedTuple

from claimscope.nlp.relations.tree import Tree, Words
from claimscope.nlp.text.stop_words import word_set

# What hangs from a noun or adjective only because it is a clause's predicate.
CLAUSE_PARTS = word_set("""
    nsubj csubj cop aux mark expl advcl parataxis discourse vocative dislocated reparandum
""")
_INSEPARABLE = word_set("between among amongst")
_LONGEST_LIST = 20


class Argument(NamedTuple):
    head: int
    words: Words
    preposition: Words = ()
    item: int = 0  # Its place in a list, from 1.


def is_aside(tree: Tree, word: int) -> bool:
    """Whether the branch makes a statement of its own, as in "the plant, which shut in May"."""
    kind = tree.kinds[word]
    if kind == "appos":
        return tree.is_set_off(word) and not is_place_within(tree, word)
    return kind in ("acl", "parataxis") and tree.is_set_off(word)


def is_place_within(tree: Tree, word: int) -> bool:
    """As in "Austin, Texas", where the second name is no other name for the first."""
    pair = (word, tree.heads[word])
    return all(w in tree.names and tree.names[w].type in ("gpe", "loc", "fac") for w in pair)


def preposition(tree: Tree, word: int) -> tuple[int, ...]:
    labels = ("case",) if tree.is_predicate(word) else ("case", "mark")
    cases = [case for case in tree.under(word, *labels) if case < word]
    return tuple(part for case in cases for part in tree.subtree(case))


def phrase(tree: Tree, head: int, *without: int, alone: bool = False) -> tuple[int, ...]:
    """A noun phrase without its preposition. ``alone`` leaves out the rest of its list too."""
    copula = tree.first(head, "cop")

    def skip(word: int) -> bool:
        if word in without or is_aside(tree, word):
            return True
        if tree.heads[word] != head:
            return False
        kind = tree.kinds[word]
        if kind == "conj":
            return alone or (copula is not None and is_own_clause(tree, word))
        if kind == "cc":
            return alone or tree.labels[word] != "cc:preconj"
        if copula is not None and word < copula < head:
            return True
        return kind in CLAUSE_PARTS or (kind == "case" and word < head)

    return tree.trimmed(tree.subtree(head, skip))


def clause(tree: Tree, head: int) -> tuple[int, ...]:
    return tree.trimmed(tree.subtree(head))


def is_own_clause(tree: Tree, conjunct: int) -> bool:
    return tree.is_predicate(conjunct) or tree.subject(conjunct) is not None


def whole(tree: Tree, head: int, *without: int) -> Argument:
    return Argument(head, phrase(tree, head, *without), preposition(tree, head))


def items(tree: Tree, head: int, *without: int) -> list[Argument]:
    """An argument for each item of "A, B and C". With "or", no single item is asserted."""
    entire = whole(tree, head, *without)
    others = [
        word
        for word in tree.under(head, "conj")
        if not (tree.under(head, "cop") and is_own_clause(tree, word))
    ]
    joints = set().union(*(tree.words_under(word, "cc") for word in others))
    if (
        not 0 < len(others) < _LONGEST_LIST
        or not joints <= {"and", "as", "plus"}
        or tree.words_under(head, "case") & _INSEPARABLE
        or "respectively" in tree.lower
        or (head in tree.names and tree.names[head] == tree.names.get(others[0]))
    ):
        return [entire]
    # "No" covers every item that has no determiner of its own.
    denial = tuple(word for word in tree.under(head, "det") if tree.lower[word] == "no")
    return [
        Argument(
            word,
            (() if tree.under(word, "det") else denial) + phrase(tree, word, *without, alone=True),
            preposition(tree, word) or entire.preposition,
            place,
        )
        for place, word in enumerate([head, *others], 1)
    ]
