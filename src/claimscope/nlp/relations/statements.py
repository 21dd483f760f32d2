"""Rules that turn each clause and apposition of a tree into simple statements."""

from collections.abc import Iterator
from itertools import islice, product
from typing import NamedTuple

from claimscope.nlp.relations.arguments import (
    Argument,
    clause,
    is_place_within,
    items,
    phrase,
    whole,
)
from claimscope.nlp.relations.context import (
    RELATIVE_PRONOUNS,
    Context,
    contexts,
    frames,
    is_nothing,
    negations,
)
from claimscope.nlp.relations.predicates import Predicate, antecedent, be, read_predicate
from claimscope.nlp.relations.tree import Tree, Words
from claimscope.nlp.relations.verbs import stem
from claimscope.nlp.text.stop_words import word_set

_MOST_FROM_A_CLAUSE = 30
_LONGEST = 120  # Words under a predicate. Past this, a run-on text would grow quadratically.
_JOINT_VERBS = word_set("merg meet marri combin collid differ agre clash togeth jointli")
_SHARING_MARKS = word_set("after before while by upon when since despite")


class Statement(NamedTuple):
    rule: str
    head: int
    subject: Argument
    relation: Words
    objects: tuple[Argument, ...]
    context: Context
    negated: bool = False

    @property
    def slots(self) -> tuple[Words, Words, Words]:
        """Subject, relation and object. The first object's preposition ends the relation."""
        first, *rest = self.objects or [Argument(self.head, ())]
        others = (word for other in rest for word in other.preposition + other.words)
        return self.subject.words, self.relation + first.preposition, (*first.words, *others)


def statements(tree: Tree) -> list[Statement]:
    found: dict[tuple[Words, Words, Words], Statement] = {}
    for word, context in enumerate(contexts(tree)):
        if not context.supposed:
            for statement in (
                *_of_outer_clause(tree, word, context),
                *_of_clause(tree, word, context),
                *_of_noun(tree, word, context),
            ):
                if statement.subject.words and statement.relation:
                    found.setdefault(statement.slots, statement)
    return list(found.values())


def _of_clause(tree: Tree, head: int, context: Context) -> Iterator[Statement]:
    if not tree.is_predicate(head) or tree.kinds[head] in ("cop", "aux"):
        return
    rule, subjects = _subjects(tree, head)
    if not subjects:
        return
    predicate = read_predicate(tree, head)
    if "there" in tree.words_under(head, "expl"):
        rule, subjects, predicate = _existential(tree, head, subjects, predicate)
    for subject, *objects in islice(product(subjects, *predicate.objects), _MOST_FROM_A_CLAUSE):
        negated = predicate.negated or any(_is_none(tree, a) for a in (subject, *objects[:1]))
        supplied = predicate.lacks_be and tree.kinds[head] in ("acl", "advcl")
        relation = (be(tree, subject.head),) * supplied + predicate.words
        statement = Statement(rule, head, subject, relation, (*objects,), context, negated)
        if sum(map(len, statement.slots)) <= _LONGEST:
            yield statement


def _of_outer_clause(tree: Tree, head: int, context: Context) -> Iterator[Statement]:
    """As in (the trouble, is, that it leaks). Where it is itself reported, it is left out."""
    subject, copula = tree.first(head, "nsubj:outer"), tree.first(head, "cop")
    if (
        subject is None
        or copula is None
        or tree.kinds[head] != "root"
        or len(frames(tree, head)) > 1
    ):
        return
    verb = tuple(w for w in tree.under(head, "aux", "cop") if w <= copula)
    rest = tree.trimmed(word for word in tree.subtree(head) if word > copula)
    conditions = tuple(word for word in context.conditions if word < copula)
    if len(rest) <= _LONGEST:
        yield Statement(
            "outer",
            head,
            whole(tree, subject),
            verb,
            (Argument(head, rest),),
            Context(conditions=conditions),
            copula + 1 in negations(tree, head),
        )


def _subjects(tree: Tree, head: int) -> tuple[str, list[Argument]]:
    """The rule that finds the clause's subject, and that subject's items."""
    if "it" in tree.words_under(head, "expl"):  # "It is false that it leaks".
        standing_in = tree.under(head, "expl")[0]
        return "expletive", [Argument(standing_in, (standing_in,))]
    owner, rule = head, "main" if tree.kinds[head] == "root" else tree.labels[head]
    while (subject := tree.subject(owner)) is None:
        above, kind = tree.heads[owner], tree.kinds[owner]
        if kind == "acl" and _is_participle(tree, owner) and not tree.under(owner, "mark"):
            return "participle", [antecedent(tree, owner)]
        shares = kind == "conj" and tree.is_predicate(above)
        if kind == "advcl" and _is_participle(tree, owner):
            shares = tree.words_under(owner, "mark") <= _SHARING_MARKS
        if kind == "xcomp" and owner != head:
            shares = not tree.under(above, "obj", "iobj")
        if not shares:
            return rule, []
        owner = above
    rule += " sharing" * (owner != head)
    if tree.kinds[subject] == "csubj":
        return rule, [Argument(subject, clause(tree, subject))]
    while tree.kinds[owner] == "conj":
        owner = tree.heads[owner]
    if tree.kinds[owner] == "acl":
        noun = antecedent(tree, owner)
        if tree.lower[subject] in RELATIVE_PRONOUNS:
            return rule, [noun]
        for word in tree.subtree(subject):
            if tree.lower[word] in ("whose", "which", "whom"):  # "Many of whom".
                own, owned = phrase(tree, subject), ("'s",) * (tree.lower[word] == "whose")
                words = (*own[: own.index(word)], *noun.words, *owned) if word in own else ()
                return rule, [Argument(subject, (*words, *(w for w in own if w > word)))]
    if tree.tags[subject] in ("WDT", "WP") and not tree.under(subject, "acl"):
        return rule, []  # A "which" that stands for a whole clause, or for nothing.
    joint = {stem(tree.lower[w]) for w in (head, *tree.under(head, "advmod"))} & _JOINT_VERBS
    return rule, [whole(tree, subject)] if joint else items(tree, subject)


def _is_none(tree: Tree, argument: Argument) -> bool:
    return is_nothing(tree, argument.head) or tree.text(argument.words[:1]).lower() == "no"


def _is_participle(tree: Tree, word: int) -> bool:
    return tree.tags[word] in ("VBG", "VBN")


def _existential(
    tree: Tree, head: int, subjects: list[Argument], predicate: Predicate
) -> tuple[str, list[Argument], Predicate]:
    there = tree.under(head, "expl")[0]
    objects = [subjects, *predicate.objects]
    return "existential", [Argument(there, (there,))], predicate._replace(objects=objects)


def _of_noun(tree: Tree, word: int, context: Context) -> Iterator[Statement]:
    """What a sentence takes for granted: "Ann Lee, the mayor" and "Mayor Ann Lee"."""
    noun, label = tree.heads[word], tree.labels[word]
    if label == "appos" and not is_place_within(tree, word):
        name, descriptions = Argument(noun, phrase(tree, noun, word, alone=True)), items(tree, word)
        named_second = tree.tags[word].startswith("NNP") and not tree.tags[noun].startswith("NNP")
        for other in descriptions:
            first, second = (other, name) if named_second else (name, other)
            verb = be(tree, first.head)
            yield Statement("apposition", word, first, (verb,), (second,), context)
    elif label == "nmod:desc" and word < noun and not _is_honorific(tree, word):
        name = Argument(noun, phrase(tree, noun, word, alone=True))
        yield Statement("title", word, name, ("is",), (whole(tree, word),), context)


def _is_honorific(tree: Tree, word: int) -> bool:
    return tree.lower[word].rstrip(".") in ("mr", "mrs", "ms", "miss", "dr", "sir", "st", "dame")
