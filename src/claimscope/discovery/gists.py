"""The short claims inside a longer sentence, cut from its dependency tree.

"We march to protect our oceans from drilling" gives "Protect our oceans." and "Protect our oceans
from drilling." Many cuts are broken or vague, so ``rating`` sorts them.
"""

import re
from collections.abc import Iterator

from claimscope.nlp.relations.context import AFFIRMS, contexts, is_nothing, negations
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.relations.verbs import stem
from claimscope.nlp.syntax.sentence import ROOT, Sentence
from claimscope.nlp.text.stop_words import word_set

type _Words = list[int]

# What a post asks of its reader is no demand on the world.
_ERRANDS = word_set(
    "read join sign watch see check tell ask urge call click learn find follow share visit listen "
    "register thank get let be have do go come meet look hear know think say explore discuss send "
    "add text email tune show try imagine remember note discover understand celebrate announce "
    "receive talk welcome submit enjoy start host miss"
)
# With only an object these say something else: "keep warming" is not "keep warming below 2°".
_LIGHT = {stem(verb) for verb in word_set("keep put take turn leave bring treat hold push move")}
# What "to cut emissions" may hang from and be a demand: always, if it is ours or urged, or never.
_PRESSING, _STRIVING, _OPPOSING = (
    set(map(stem, word_set(words)))
    for words in (
        "need time",
        "urge call demand help fight join proud tell work act march continue",
        "stop reject oppose refuse block resist defeat condemn fail",
    )
)
_OBLIGING = word_set("must should")
_VAGUE = word_set("thing things way ways one ones lot lots part today fact point story report")
_POINTING = word_set("this these those that which what another")
_PLAIN_DETERMINERS = word_set("a an the no all every")
_IN_FULL = {"n't": "not", "ca": "can", "wo": "will", "'re": "are", "'ve": "have", "'ll": "will"}
_MOST_WORDS = 11


def gists(sentence: Sentence) -> list[str]:
    """Each clause that the sentence asserts or demands: bare, and with one more phrase."""
    tree = Tree(sentence)
    found = []
    for head, context in enumerate(contexts(tree)):
        asserted = context.stance in (None, AFFIRMS) and not (
            context.supposed or context.conditions
        )
        if asserted and tree.is_predicate(head) and tree.kinds[head] not in ("aux", "cop", "amod"):
            for words in _clauses(tree, head):
                text = tree.text(_IN_FULL.get(tree.lower[word], word) for word in words)
                if 1 < len(words) <= _MOST_WORDS and not re.search(r"[@#:\"“”()]", text):
                    found.append(f"{text[0].upper()}{text[1:]}.")
    return list(dict.fromkeys(found))


def _clauses(tree: Tree, head: int) -> Iterator[_Words]:
    subject, helpers = tree.subject(head), tree.helpers(head, "aux", "cop")
    negating, tag = negations(tree, head), tree.tags[head]
    is_demand = (
        tag == "VB"
        and tree.under(head, "obj")
        and tree.lower[head] not in _ERRANDS
        and _is_urged(tree, head)
    )
    for wide in (False, True):
        if not (predicate := _predicate(tree, head, wide=wide)):
            continue
        named = None
        if subject is not None and subject < head and (helpers or tag in ("VBZ", "VBP", "VBD")):
            we_need = (tree.lower[subject], tree.lower[head]) == ("we", "need") and predicate[1:]
            named = [subject] if we_need else _noun_phrase(tree, subject, wide=wide, whole=True)
        if named:
            yield (words := sorted({*named, *helpers, *negating, *predicate}))
            yield [word for word in words if not _is_brand(tree, word)]
        elif is_demand:
            yield sorted(set(predicate))


def _is_urged(tree: Tree, verb: int) -> bool:
    """An order, an obligation, or the aim of one, of a plea, or of what "we" do."""
    head, kind, subject = tree.heads[verb], tree.kinds[verb], tree.subject(verb)
    if _is_denied(tree, verb):
        return False
    if tree.words_under(verb, "aux") & _OBLIGING:
        return True
    if subject is not None:
        return False
    if head == ROOT or kind == "parataxis":
        return tree.tags[verb] == "VB" and not tree.under(verb, "mark", "aux")
    if kind == "conj":
        return _is_urged(tree, head)
    word = stem(tree.lower[head])
    if _is_denied(tree, head) or word in _OPPOSING:
        return False
    if word in _PRESSING:
        return True
    # "Fight to ban it" urges a ban, but "fight attempts to ban it" does not.
    is_aim = kind == "advcl" or (kind == "xcomp" and word in _STRIVING)
    if not is_aim or (word == "fight" and tree.under(head, "obj")):
        return False
    return bool(tree.words_under(head, "nsubj") & {"we", "i"}) or _is_urged(tree, head)


def _is_denied(tree: Tree, word: int) -> bool:
    """As in "must not", "no one should" and "no time"."""
    nouns = (word, *tree.under(word, "nsubj"))
    return bool(negations(tree, word)) or any(is_nothing(tree, noun) for noun in nouns)


def _is_brand(tree: Tree, word: int) -> bool:
    """A name that only narrows the subject, as in "Acme pesticides kill bees"."""
    noun = tree.heads[word]
    if not tree.tags[word].startswith("NNP") or tree.kinds[word] not in ("compound", "flat"):
        return False
    return _is_brand(tree, noun) or (
        tree.kinds[noun] == "nsubj" and tree.tags[noun] in ("NN", "NNS")
    )


def _predicate(tree: Tree, head: int, *, wide: bool) -> _Words | None:
    if not tree.is_verb(head) and not tree.tags[head].startswith("JJ"):
        noun = _noun_phrase(tree, head, wide=wide)
        return noun and noun + tree.under(head, "case")
    degree = [w for w in tree.under(head, "advmod") if tree.lower[w] in ("too", "less", "more")]
    words = [head, *degree, *tree.under(head, "compound:prt")]
    complements, target = tree.under(head, "xcomp"), tree.first(head, "obj")
    if tree.under(head, "ccomp", "iobj") or any(tree.tags[w][:2] != "JJ" for w in complements):
        return None
    if target is not None:
        if not (noun := _noun_phrase(tree, target, wide=wide)):
            return None
        words += noun
    later = [w for w in tree.under(head, "obl") if w > head and tree.under(w, "case")]
    unfinished = target is None or (stem(tree.lower[head]) in _LIGHT and not complements)
    if later and (wide or unfinished) and (noun := _noun_phrase(tree, later[0], wide=False)):
        return words + complements + tree.under(later[0], "case") + noun
    return None if unfinished and (later or target is not None) else words + complements


def _noun_phrase(tree: Tree, head: int, *, wide: bool, whole: bool = False) -> _Words | None:
    """None if it needs its context. A subject stays ``whole``, so that its verb still agrees."""
    if not tree.tags[head].startswith(("NN", "VBG")) or tree.lower[head] in _VAGUE:
        return None
    if tree.words_under(head, "det") & _POINTING:
        return None
    words = [head]
    for child in tree.children[head]:
        kind, word, cases = tree.kinds[child], tree.lower[child], tree.words_under(child, "case")
        if kind in ("compound", "flat", "nummod") or (kind == "amod" and child < head):
            words += tree.subtree(child, lambda under: tree.kinds[under] == "conj")
        elif kind == "det" and word in _PLAIN_DETERMINERS:
            words.append(child)
        elif tree.labels[child] == "nmod:poss":
            if tree.tags[child] == "PRP$" and word != "our":
                return None
            words += tree.subtree(child)
        elif kind == "conj" and whole:
            words += tree.subtree(child)
        elif kind == "nmod" and child > head and (cases == {"of"} or (wide and cases)):
            if not (inner := _noun_phrase(tree, child, wide=False)):
                return None
            words += tree.under(child, "case") + inner
            wide = False
    return words + [word for word in range(min(words), head) if tree.tags[word] == "HYPH"]
