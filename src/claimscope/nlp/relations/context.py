"""Who a clause is credited to, and on what condition it holds."""

from collections.abc import Iterable
from typing import NamedTuple

from claimscope.nlp.relations.arguments import clause, phrase
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.relations.verbs import DENYING, REPORTING, UNCOMMITTED, stem
from claimscope.nlp.syntax.sentence import ROOT
from claimscope.nlp.text.stop_words import word_set

AFFIRMS, DENIES, OPEN = "affirms", "denies", "open"
RELATIVE_PRONOUNS = word_set("who whom which that")
NEGATIONS = word_set("not n't nt never neither nor no cannot")
_NOTHING = word_set("nobody none nothing nowhere neither no-one")
_CONDITIONAL = word_set("if unless provided providing assuming supposing lest")
_CONDITIONAL_OPENINGS = ("as long as", "so long as", "on condition", "in case", "in the event")


class Frame(NamedTuple):
    """The words that credit a clause to someone, as in "officials denied"."""

    source: int | None
    verb: tuple[int, ...]
    stance: str
    head: int


class Context(NamedTuple):
    frame: Frame | None = None  # The nearest, where there are several.
    stance: str | None = None
    conditions: tuple[int, ...] = ()  # The heads of their clauses.
    supposed: bool = False  # In a question or an if-clause, where nothing is asserted.


def contexts(tree: Tree) -> list[Context]:
    """The context of a clause headed by each word."""
    found = [Context()] * len(tree.heads)
    for word in tree.top_down:
        head, kind = tree.heads[word], tree.kinds[word]
        context = Context() if head == ROOT else found[head]
        if kind in ("acl", "appos", "advcl", "parataxis") and context.stance == DENIES:
            # To deny that the plant, which is old, leaks is not to deny that it is old.
            context = context._replace(stance=OPEN)
        if kind == "conj" and tree.subject(word) is not None:
            kept = tuple(c for c in context.conditions if c < head or tree.heads[c] != head)
            context = context._replace(conditions=kept)
        if kind in ("parataxis", "advcl") and _interjected(tree, word):
            context = Context()
        if kind == "appos" or (kind == "acl" and tree.is_set_off(word)):
            context = context._replace(conditions=(), supposed=False)
        for frame in frames(tree, word):
            stance = frame.stance if context.stance in (None, AFFIRMS) else OPEN
            context = context._replace(frame=frame, stance=stance)
        conditions = [c for c in tree.under(word, "advcl", "obl") if is_condition(tree, c)]
        found[word] = context._replace(
            conditions=(*context.conditions, *conditions),
            supposed=context.supposed or is_condition(tree, word) or _is_question(tree, word),
        )
    return found


def frames(tree: Tree, word: int) -> list[Frame]:
    """Those that govern this very clause, the outermost first."""
    found, head, kind = [], tree.heads[word], tree.kinds[word]
    if kind in ("ccomp", "csubj") or (kind == "acl" and _is_content(tree, word)):
        if kind != "csubj" or not tree.is_verb(head) or tree.labels[word] == "csubj:pass":
            found.append(_governing(tree, head, word))
    elif kind in ("parataxis", "advcl") and _is_reported_loosely(tree, word):
        found.append(_governing(tree, head, word))
    for child in tree.children[word]:
        if tree.kinds[child] in ("parataxis", "advcl") and _interjected(tree, child):
            found.append(_governing(tree, child, word))
        elif "according" in tree.words_under(child, "case"):
            case = tree.under(child, "case")[0]
            found.append(Frame(child, tuple(tree.subtree(case)), AFFIRMS, case))
        elif tree.labels[child].endswith("subj:outer"):
            copula = [w for w in tree.under(word, "cop") if w > child][:1]
            verb = (child, *copula)
            found.append(Frame(tree.first(child, "nmod:poss"), verb, _stance(tree, verb), child))
    return found


def negations(tree: Tree, word: int) -> list[int]:
    """The word's own "not", "never" or "no longer"; "not only" negates nothing."""
    found = []
    for child in tree.under(word, "advmod", "cc", "aux"):
        parts = tree.subtree(child)
        if NEGATIONS.intersection(tree.lower[part] for part in parts):
            following = tree.lower[parts[0] + 1 : parts[0] + 2]
            if following not in (["only"], ["just"], ["merely"], ["surprisingly"], ["least"]):
                found += parts
    return found


def is_nothing(tree: Tree, noun: int) -> bool:
    """As "nobody", "no river" and "neither side" are."""
    return tree.lower[noun] in _NOTHING or bool(
        tree.words_under(noun, "det", "cc:preconj") & {"no", "neither"}
    )


def agent(tree: Tree, verb: int) -> int | None:
    """Who does it, even where the verb has no subject of its own."""
    if tree.under(verb, "aux:pass"):
        return tree.first(verb, "obl:agent")
    while (subject := tree.subject(verb)) is None:
        head, kind = tree.heads[verb], tree.kinds[verb]
        if kind == "acl":
            return head
        if kind not in ("conj", "xcomp", "advcl"):
            return None
        if kind == "xcomp" and (told := tree.first(head, "obj", "iobj")) is not None:
            return told
        verb = head
    if tree.kinds[verb] == "acl" and tree.lower[subject] in RELATIVE_PRONOUNS:
        return tree.heads[verb]
    return None if tree.kinds[subject] == "csubj" else subject


def source_text(tree: Tree, frame: Frame) -> str | None:
    if frame.source is None:
        return None
    own_clause = (w for w in tree.under(frame.source, "acl") if w <= frame.head <= tree.right[w])
    return tree.text(phrase(tree, frame.source, *own_clause))


def condition_text(tree: Tree, context: Context) -> str | None:
    return "; ".join(tree.text(clause(tree, head)) for head in context.conditions) or None


def _governing(tree: Tree, head: int, reported: int) -> Frame:
    """The frame of a verb ("said"), an adjective ("is false") or a noun ("denied reports")."""
    verb, source = [head], agent(tree, head)
    if tree.tags[head].startswith("NN") and tree.kinds[reported] == "acl":
        source = tree.first(head, "nmod:poss")
        above = tree.heads[head]
        verb += [w for w in tree.under(head, "det", "amod") if _changes_stance(tree, w)]
        if tree.kinds[head] in ("obj", "nsubj") and _changes_stance(tree, above):
            verb, source = [*verb, above, *negations(tree, above)], agent(tree, above)
    else:
        verb += tree.under(head, "cop", "aux:pass", "compound:prt")
        verb += [w for w in tree.under(head, "advmod") if tree.lower[w] in ("falsely", "wrongly")]
        if tree.kinds[head] == "xcomp":  # "Refused to say".
            above = tree.heads[head]
            verb += [above, *tree.under(head, "mark"), *negations(tree, above)]
        if denial := negations(tree, head):
            verb += denial + tree.under(head, "aux")
    stance = _stance(tree, tuple(verb))
    unasserted = (
        tree.words_under(reported, "mark") & {"whether", "if"}
        or tree.words_under(head, "aux") & {"may", "might", "could"}
        or (source is not None and is_nothing(tree, source))
        or (stance == AFFIRMS and tree.kinds[head] == "xcomp")
    )
    return Frame(source, tuple(sorted(set(verb))), OPEN if unasserted else stance, head)


def _stance(tree: Tree, verb: tuple[int, ...]) -> str:
    return stance_of(tree.lower[word] for word in verb)


def stance_of(verb: Iterable[str]) -> str:
    """What words such as "said", "denied" or "did not say" make of the clause they report."""
    words = set(verb)
    stems = set(map(stem, words))
    if words & NEGATIONS:
        return DENIES if stems & {"true", "believ", "think"} else OPEN
    if stems & DENYING:
        return DENIES
    if stems & UNCOMMITTED or words & {"falsely", "wrongly"}:
        return OPEN
    return AFFIRMS if stems & REPORTING or words & {"true", "clear", "certain"} else OPEN


def _changes_stance(tree: Tree, word: int) -> bool:
    return tree.lower[word] == "no" or stem(tree.lower[word]) in DENYING | UNCOMMITTED


def _is_content(tree: Tree, word: int) -> bool:
    """Whether it spells out a noun, as in "the claim that it leaks"."""
    subject = tree.subject(word)
    if subject is None or tree.lower[subject] in RELATIVE_PRONOUNS:
        return False
    # Parsers take it for a relative clause, but such a clause would lack its object.
    is_whole = tree.lower[tree.left[word]] == "that" and bool(
        tree.under(word, "obj", "cop", "mark")
    )
    return tree.labels[word] == "acl" or (
        is_whole and stem(tree.lower[tree.heads[word]]) in REPORTING | DENYING | UNCOMMITTED
    )


def lacks_its_clause(tree: Tree, verb: int) -> bool:
    """Whether it is a reporting verb, such as "she said", whose words must lie elsewhere."""
    return (
        tree.is_verb(verb)
        and stem(tree.lower[verb]) in REPORTING
        and tree.subject(verb) is not None
        and not tree.under(verb, "ccomp", "xcomp")
        and (stem(tree.lower[verb]) == "tell" or not tree.under(verb, "obj"))
    )


def _is_reported_loosely(tree: Tree, word: int) -> bool:
    """Parsers often hang the clause of "it leaks, she said" beside the verb, not under it."""
    head = tree.heads[word]
    is_free = tree.subject(word) is not None and not tree.under(word, "mark")
    return is_free and lacks_its_clause(tree, head) and (word < head or tree.is_set_off(word))


def _interjected(tree: Tree, verb: int) -> bool:
    return lacks_its_clause(tree, verb) and tree.words_under(verb, "mark") <= {"as"}


def is_condition(tree: Tree, word: int) -> bool:
    if tree.kinds[word] not in ("advcl", "obl"):
        return False
    start = tree.left[word] + (tree.kinds[tree.left[word]] == "punct")
    opening = tree.lower[min(start, word) : start + 3]
    marks = tree.words_under(word, "mark", "case")
    if (
        marks & _CONDITIONAL
        or opening[0] in ("if", "unless")
        or " ".join(opening).startswith(_CONDITIONAL_OPENINGS)
    ):
        return True
    return tree.kinds[word] == "advcl" and (
        opening[0] in ("provided", "assuming", "supposing")
        or (opening[0] in ("had", "should", "were") and _is_inverted(tree, word))
    )


def _is_inverted(tree: Tree, word: int) -> bool:
    subject = tree.subject(word)
    return subject is not None and any(w < subject for w in tree.under(word, "aux", "cop"))


def _is_question(tree: Tree, word: int) -> bool:
    if tree.kinds[word] not in ("root", "ccomp", "parataxis", "conj"):
        return False
    end = tree.right[word]
    asked = "?" in "".join(tree.lower[max(end - 1, word) : end + 2])
    return asked and not any(inner > word for inner in tree.under(word, "ccomp", "parataxis"))
