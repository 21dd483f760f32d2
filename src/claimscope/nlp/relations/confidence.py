"""The learned filter: how much of a statement people would have written down too."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

from claimscope.nlp.relations.statements import Statement
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.terms.model_files import opened_model

WEIGHTS = Path(__file__).parent / "weights" / "confidence.safetensors"


def features(tree: Tree, statement: Statement) -> Iterator[str]:
    """Facts about the statement's place in the tree. None of them is a content word."""
    head, objects = statement.head, statement.objects
    subject, relation, rest = statement.slots
    rule = statement.rule.removesuffix(" sharing")
    yield "bias"
    yield f"rule {rule}"
    yield f"shares its subject {rule != statement.rule}"
    yield f"head {tree.tags[head]}"
    yield f"subject {tree.tags[statement.subject.head]}"
    yield f"subject words {_scale(len(subject))}"
    yield f"subject item {min(statement.subject.item, 2)}"
    yield f"subject first {statement.subject.head < head}"
    yield f"relation words {min(len(relation), 5)}"
    yield f"object words {_scale(len(rest))}"
    yield f"objects {min(len(objects), 4)}"
    yield f"sentence words {_scale(len(tree.heads))}"
    yield f"reported {statement.context.stance}"
    yield f"conditional {bool(statement.context.conditions)}"
    yield f"marked {bool(tree.under(head, 'mark'))}"
    yield f"set off {rule} {tree.is_set_off(head)}"
    yield f"depth {_depth(tree, head)}"
    for name, words in (("subject", subject), ("object", rest)):
        inner = [word for word in words if isinstance(word, int)]
        yield f"{name} has verbs {min(sum(map(tree.is_verb, inner)), 2)}"
        yield f"{name} has a comma {any(tree.lower[word] == ',' for word in inner)}"
    if objects:
        first = objects[0]
        yield f"object {'complement' if first.head == head else tree.kinds[first.head]}"
        yield f"object tag {tree.tags[first.head][:2]}"
        yield f"object item {min(max(argument.item for argument in objects), 3)}"
        yield f"object last {first.head >= head}"
    yield f"subjects {min(len(tree.under(head, 'nsubj', 'csubj')), 2)}"
    if sureness := tree.sentence.tag_confidence:
        doubtful = [
            w for w in (*subject, *relation, *rest) if isinstance(w, int) and sureness[w] < 0.8
        ]
        yield f"sure of the head's tag {sureness[head] > 0.9}"
        yield f"doubtful tags {min(len(doubtful), 2)}"


def confidence(
    tree: Tree, statement: Statement, weights: Mapping[str, float] | None = None
) -> float:
    weights = _shipped() if weights is None else weights
    return 1 / (1 + math.exp(-sum(weights.get(name, 0) for name in features(tree, statement))))


@cache
def _shipped() -> dict[str, float]:
    with opened_model(WEIGHTS, "relation filter") as (arrays, details):
        return dict(zip(details["features"], arrays["weights"].tolist(), strict=True))


def _scale(count: int) -> int:
    return min(count.bit_length(), 6)


def _depth(tree: Tree, word: int) -> int:
    depth = 0
    while depth < 4 and (word := tree.heads[word]) >= 0:
        depth += 1
    return depth
