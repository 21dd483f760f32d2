"""Statements narrowed to two things, such as (Shell, opened a plant in, Norway)."""

from collections.abc import Iterator
from typing import NamedTuple

from claimscope.nlp.relations.arguments import Argument, is_aside, preposition
from claimscope.nlp.relations.statements import Statement
from claimscope.nlp.relations.tree import Tree, Words

_LONGEST_RELATION = 10


class Thing(NamedTuple):
    """A name with its type, or a noun with its modifiers and no type."""

    words: tuple[int, ...]
    type: str | None


class Pair(NamedTuple):
    subject: Thing
    relation: Words
    object: Thing


def pairs(tree: Tree, statement: Statement) -> Iterator[Pair]:
    """The subject with each thing in the objects. The words between them join the relation."""
    subject = _thing(tree, statement.subject.head)
    if subject is None:
        return
    lead = statement.relation
    for argument in statement.objects:
        for relation, head in _reached(tree, argument):
            thing = _thing(tree, head)
            if (
                thing
                and tree.text(thing.words) != tree.text(subject.words)
                and len(lead + relation) <= _LONGEST_RELATION
            ):
                yield Pair(subject, lead + relation, thing)
        # "Opened a plant in" needs its plant, but "was born in 1961" needs no "in Hawaii".
        if not argument.preposition and tree.kinds[argument.head] != "obl":
            lead += argument.words


def _reached(tree: Tree, argument: Argument) -> Iterator[tuple[Words, int]]:
    """Each noun that the argument's head leads to without entering a clause."""
    own = [word for word in argument.words if isinstance(word, int)]
    waiting, inside = [argument.head], set(own)
    for head in waiting:
        if tree.is_verb(head) or tree.subject(head) in inside:
            continue
        if head != argument.head and tree.heads[head] in range(*tree.names.get(head, (0, 0))[:2]):
            continue  # The rest of a name such as "Friends of the Earth".
        start = max(preposition(tree, head), default=-1) if head != argument.head else -1
        yield argument.preposition + tuple(w for w in own if w <= start), head
        later = (w for w in tree.under(head, "nmod", "obl") if w > head and w in inside)
        waiting += [word for word in later if preposition(tree, word)]
        if head == argument.head and head not in tree.names:
            # "Apple's chief" and "the Apple chief" both say "chief of Apple".
            for owner in tree.under(head, "nmod:poss", "compound"):
                if owner in tree.names and tree.names[owner].type != "tim":
                    role = tuple(w for w in own if tree.right[owner] < w <= head)
                    yield (*argument.preposition, *role, "of"), owner


def _thing(tree: Tree, head: int) -> Thing | None:
    """A description gives way to the name beside it, as in "the mayor, Ann Lee"."""
    for word in (head, *tree.under(head, "appos", "flat")):
        if name := tree.names.get(word):
            return Thing(tuple(range(name.start, name.end)), name.type)
    if not tree.tags[head].startswith(("NN", "CD")):
        return None

    def skip(word: int) -> bool:
        modifies = tree.kinds[word] in ("amod", "compound", "flat", "nummod")
        return is_aside(tree, word) or (tree.heads[word] == head and not modifies)

    return Thing(tree.trimmed(tree.subtree(head, skip)), None)
