"""A clause's relation, such as "has not agreed to close", and the arguments that follow it."""

from typing import NamedTuple

from claimscope.nlp.relations.arguments import Argument, clause, items, phrase, preposition, whole
from claimscope.nlp.relations.context import RELATIVE_PRONOUNS, frames, is_condition, negations
from claimscope.nlp.relations.tree import Tree, Words
from claimscope.nlp.syntax.sentence import ROOT
from claimscope.nlp.text.stop_words import word_set

_LINKING_ADVERBS = word_set("""
    however moreover furthermore thus therefore nevertheless nonetheless meanwhile so then yet
    indeed instead also consequently additionally hence finally still here now
""")
_KEPT_WHOLE = ("advcl", "ccomp", "csubj", "advmod", "parataxis")
_LONGEST_CHAIN = 4


class Predicate(NamedTuple):
    words: Words
    objects: list[list[Argument]]  # For each argument, its items.
    negated: bool
    lacks_be: bool  # As "built" does in "a plant built in 1990".


def read_predicate(tree: Tree, head: int) -> Predicate:
    chain = [head]
    while len(chain) < _LONGEST_CHAIN and (following := _continuation(tree, chain[-1])) is not None:
        chain.append(following)
    borrowed = _borrowed(tree, head)
    own = [word for link in chain for word in _verb_group(tree, link, link != head)]
    words: Words = (*borrowed, *sorted(own))
    is_bare = not borrowed and not tree.under(head, "aux", "cop", "nsubj", "csubj")

    last, taken = chain[-1], {*own, *chain}
    parts = [w for link in chain for w in tree.children[link] if w not in taken]
    objects = []
    if tree.helpers(last, "cop"):
        parts = [word for word in parts if not _is_within_complement(tree, word, last)]
        objects.append(items(tree, last, *own, *parts))
    parts = [word for word in parts if _is_argument(tree, word)]
    start = min(own, default=head)
    if tree.under(head, "nsubj:outer", "csubj:outer"):
        parts = [word for word in parts if word > (tree.first(head, "cop") or 0)]
    fronted = [word for word in parts if word < start and tree.kinds[word] != "ccomp"]
    gap = _gap(tree, head, last)
    objects += gap
    for word in (*sorted(set(parts) - set(fronted)), *fronted):
        objects.append(_argument(tree, word, head, is_first=not objects))
    if tree.heads[head] != ROOT and any(f.head == head for f in frames(tree, tree.heads[head])):
        objects.insert(0, [_reported(tree, head)])
    negated = any(negations(tree, link) for link in chain) or any(
        word in negations(tree, tree.heads[word]) for word in borrowed
    )
    objects = [some for some in objects if some and some[0].words]
    return Predicate(words, objects, negated, is_bare and tree.tags[head] in ("VBG", "VBN"))


def _continuation(tree: Tree, word: int) -> int | None:
    """The verb that carries the relation on, as "close" does in "agreed to close"."""
    following = tree.first(word, "xcomp")
    if following is None or tree.under(word, "obj", "iobj") or not tree.is_predicate(following):
        return None
    return following


def _verb_group(tree: Tree, word: int, continues: bool) -> list[int]:
    helpers = tree.helpers(word, "aux", "cop", "compound:prt")
    is_complement = bool(tree.helpers(word, "cop"))
    if not is_complement or _continuation(tree, word) is not None:
        helpers.append(word)
    subject, end = tree.subject(word), max(helpers)
    start = min(helpers) - 2 if subject is None else min(subject, *helpers)
    if not is_complement and any(w > end + 1 for w in tree.under(word, "obl", "xcomp")):
        end += 2  # The "well" of "bodes well for".
    adverbs = [
        part
        for adverb in tree.under(word, "advmod")
        if start < adverb < end and not tree.is_set_off(adverb) and tree.tags[adverb] != "WRB"
        for part in tree.subtree(adverb)
    ]
    marks = tree.under(word, "mark") if continues else []
    return sorted({*helpers, *adverbs, *marks, *negations(tree, word)})


def _borrowed(tree: Tree, head: int) -> list[int]:
    """What "was not built or sold" and "agreed to buy and sell" lend to their second verb."""
    if tree.kinds[head] != "conj" or tree.subject(head) is not None:
        return []
    first = tree.heads[head]
    if tree.kinds[first] == "xcomp":
        lent = _verb_group(tree, tree.heads[first], False) + tree.under(first, "mark")
        return sorted(lent)
    is_alike = tree.tags[head] == tree.tags[first] or bool(tree.under(first, "cop"))
    if (
        tree.under(head, "aux", "cop")
        or tree.tags[head] not in ("VB", "VBN", "VBG")
        or not is_alike
    ):
        return []
    lent = tree.under(first, "aux", "cop")
    return sorted(
        {*lent, *([] if "but" in tree.words_under(head, "cc") else negations(tree, first))}
    )


def _is_within_complement(tree: Tree, word: int, complement: int) -> bool:
    if tree.heads[word] != complement or word < tree.under(complement, "cop")[-1]:
        return False
    if word < complement:
        return tree.kinds[word] not in ("nsubj", "csubj")
    return tree.kinds[word] not in ("obl", "advcl", "ccomp", "csubj", "xcomp", "advmod")


def _is_argument(tree: Tree, word: int) -> bool:
    kind, head = tree.kinds[word], tree.heads[word]
    if kind == "csubj":
        return bool(tree.under(head, "expl"))
    if is_condition(tree, word) or any(word in (f.source, f.head) for f in frames(tree, head)):
        return False
    if kind == "advmod":
        return tree.lower[word] not in _LINKING_ADVERBS and tree.tags[word] != "WRB"
    if kind == "advcl" and any(frame.head == head for frame in frames(tree, word)):
        return True
    if kind == "advcl":
        marks = tree.words_under(word, "mark")
        if marks & {"although", "though", "while", "whereas"}:
            return False
        return bool(marks or tree.tags[tree.left[word]] == "WRB") or (
            not tree.is_set_off(word) and word > head
        )
    return kind in ("obj", "iobj", "obl", "ccomp", "xcomp") or (
        kind == "parataxis" and any(frame.head == head for frame in frames(tree, word))
    )


def _argument(tree: Tree, word: int, head: int, is_first: bool) -> list[Argument]:
    if tree.kinds[word] in _KEPT_WHOLE or tree.is_predicate(word):
        return [Argument(word, clause(tree, word))]
    if tree.lower[word] in RELATIVE_PRONOUNS and tree.kinds[head] == "acl" and word < head:
        return [antecedent(tree, head)._replace(preposition=preposition(tree, word))]
    is_core = is_first or tree.kinds[word] in ("obj", "xcomp")
    return items(tree, word) if is_core and word > head else [whole(tree, word)]


def _reported(tree: Tree, verb: int) -> Argument:
    """The clause around an interjected "she said"."""
    words = tree.subtree(tree.heads[verb], lambda word: word == verb)
    return Argument(tree.heads[verb], tree.trimmed(words))


def _gap(tree: Tree, head: int, last: int) -> list[list[Argument]]:
    """The object that stands outside the clause: "the mine they shut", "built and ran it"."""
    if tree.helpers(last, "obj", "ccomp", "xcomp", "cop", "aux:pass"):
        return []
    subject = tree.subject(head)
    if tree.labels[head] == "acl:relcl" and subject is not None:
        opening = range(tree.left[head], subject + 1)
        if not any(tree.tags[w].startswith("W") or tree.lower[w] == "that" for w in opening):
            return [[antecedent(tree, head)]]
    for other in tree.under(last, "conj"):
        if other <= last + 2 and (shared := tree.first(other, "obj")) is not None:
            return [items(tree, shared)]
    first = tree.heads[head]
    if tree.kinds[head] == "conj" and subject is None:
        return [items(tree, shared) for shared in tree.under(first, "obj") if shared > head]
    return []


def be(tree: Tree, noun: int) -> str:
    """The verb that an apposition or a participle leaves unsaid."""
    return "are" if tree.tags[noun] in ("NNS", "NNPS") else "is"


def antecedent(tree: Tree, modifier: int) -> Argument:
    """The noun phrase that a relative clause or a participle describes."""
    noun = tree.heads[modifier]
    later = [word for word in tree.children[noun] if word >= modifier > noun]
    return Argument(noun, phrase(tree, noun, modifier, *later))
