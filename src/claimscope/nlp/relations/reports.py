"""The "she said" of one sentence, and how to name whoever it points to."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from claimscope.nlp.relations.arguments import phrase
from claimscope.nlp.relations.context import agent, is_nothing, lacks_its_clause, negations
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.relations.verbs import REPORTING, SPEAKING, stem
from claimscope.nlp.syntax.sentence import ROOT
from claimscope.nlp.text.sentences import Span
from claimscope.nlp.text.stop_words import word_set

# With these, a writer speaks for herself: "I think", "this shows".
_NO_SPEAKERS = word_set("i we us you me this that which what everyone everybody anyone")
_PERSON = re.compile(
    r"spokes\w+|\w*(?:man|woman|person)|minister|secretary|official|president|mayor|chancellor"
    r"|director|executive|leader|chair|judge|doctor|author|professor|mp|senator|governor"
)
_CLOSING_VERBS = word_set("said says claims warns argues estimates suggests")
_LONGEST_NAME = 10


class Report(NamedTuple):
    source: int | None
    verb: Span  # In words.


def main_report(tree: Tree, is_quoted: Callable[[int], bool]) -> Report | None:
    """The highest words of speech, outside quotations, that govern half the sentence or more."""
    for word in tree.top_down:
        if is_quoted(word):
            continue
        if tree.lower[word] == "according" and tree.heads[word] != ROOT:
            if _covers_half(tree, tree.heads[tree.heads[word]]):
                return Report(tree.heads[word], (word, min(word + 2, len(tree.heads))))
        elif tree.is_verb(word) and _reports(tree, word, is_quoted):
            source = agent(tree, word)
            if source is None and not tree.under(word, "aux:pass"):
                continue
            if source is None or not (
                tree.lower[source] in _NO_SPEAKERS or is_nothing(tree, source)
            ):
                helpers = [*negations(tree, word), *tree.under(word, "aux:pass")]
                return Report(source, (min([word, *helpers]), word + 1))
    return _beside_quotation(tree, is_quoted) or _at_the_end(tree, is_quoted)


def _beside_quotation(tree: Tree, is_quoted: Callable[[int], bool]) -> Report | None:
    """A "said" by a quotation that the parser has misread. It must not pass to the last speaker."""
    if not any(map(is_quoted, range(len(tree.heads)))):
        return None
    for word, written in enumerate(tree.lower):
        if written in ("said", "says", "told", "added", "wrote") and not is_quoted(word):
            beside = (word + 1, word - 1) if word and is_quoted(word - 1) else (word - 1,)
            return Report(next((w for w in beside if w in tree.names), None), (word, word + 1))
    return None


def _at_the_end(tree: Tree, is_quoted: Callable[[int], bool]) -> Report | None:
    """The "claims" of "…, a think tank claims", which is easily taken for a noun."""
    word = len(tree.heads) - 2
    if word < 4 or tree.lower[word] not in _CLOSING_VERBS or is_quoted(word):
        return None
    lead = tree.lower[max(word - 6, 0) : word]
    is_tag = any(mark == "," and after in ("a", "an", "the") for mark, after in pairwise(lead))
    return Report(None, (word, word + 1)) if is_tag and tree.tags[word - 1][:2] == "NN" else None


def _reports(tree: Tree, verb: int, is_quoted: Callable[[int], bool]) -> bool:
    root = stem(tree.lower[verb])
    if root == "call" and not tree.under(verb, "obj", "aux:pass"):
        demands = any(tree.words_under(w, "case") & {"for", "on"} for w in tree.under(verb, "obl"))
        return demands and _covers_half(tree, verb)
    if root not in REPORTING or tree.kinds[verb] in ("amod", "compound"):
        return False
    if tree.under(verb, "aux:pass"):  # "Is said to be", but not "is known as".
        return bool(tree.under(verb, "ccomp", "csubj", "xcomp")) and _covers_half(tree, verb)
    if ":" in tree.lower[verb + 1 : verb + 2]:
        return True
    if lacks_its_clause(tree, verb) and tree.words_under(verb, "mark") <= {"as"}:
        if tree.kinds[verb] in ("parataxis", "advcl"):
            return _covers_half(tree, tree.heads[verb])
        if tree.under(verb, "parataxis") or any(map(is_quoted, range(len(tree.heads)))):
            return True
    if root in SPEAKING and tree.kinds[verb] in ("root", "conj", "parataxis"):
        return _covers_half(tree, verb)
    return bool(tree.under(verb, "ccomp")) and _covers_half(tree, verb)


def _covers_half(tree: Tree, word: int) -> bool:
    return word == ROOT or 2 * (tree.right[word] - tree.left[word] + 1) >= len(tree.heads)


def name_span(tree: Tree, noun: int) -> Span:
    """The words of the name, or else of the description: "the hospital's chief doctor"."""
    for word in (noun, *tree.under(noun, "appos", "flat")):
        if word in tree.names and tree.names[word].type != "tim":
            return tree.names[word][:2]
    words = phrase(tree, noun, *tree.under(noun, "acl"))
    if len(words) > _LONGEST_NAME:
        words = phrase(
            tree, noun, *(w for w in tree.under(noun, "acl", "nmod", "conj") if w > noun)
        )
    start, end = noun, noun + 1
    while start - 1 in words:
        start -= 1
    while end in words:
        end += 1
    return start, end


def is_person(tree: Tree, noun: int) -> bool:
    return _is_named(tree, noun, "per") or bool(_PERSON.fullmatch(tree.lower[noun]))


def fits(tree: Tree, noun: int, pronoun: str) -> bool:
    """Whether the pronoun could stand for the noun. An organisation may be "it" or "they"."""
    if not tree.tags[noun].startswith("NN"):
        return False
    if is_person(tree, noun) != (pronoun in ("he", "she")):
        return False
    plural = tree.tags[noun].endswith("S") or bool(tree.under(noun, "conj"))
    return plural == (pronoun == "they") or noun in tree.names


def names_a_person(tree: Tree, is_quoted: Callable[[int], bool]) -> bool:
    return any(name.type == "per" and not is_quoted(word) for word, name in tree.names.items())


def named_subject(tree: Tree, is_quoted: Callable[[int], bool], kind: str = "per") -> int | None:
    """The highest subject that is a name of this kind."""
    subjects = (word for word in tree.top_down if tree.kinds[word] == "nsubj")
    return next((w for w in subjects if _is_named(tree, w, kind) and not is_quoted(w)), None)


def _is_named(tree: Tree, noun: int, kind: str) -> bool:
    words = (noun, *tree.under(noun, "appos", "flat"))
    return any(word in tree.names and tree.names[word].type == kind for word in words)
