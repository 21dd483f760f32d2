"""The statements of parsed texts, as rows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import polars as pl

from claimscope.nlp.relations.confidence import confidence
from claimscope.nlp.relations.context import AFFIRMS, OPEN, condition_text, source_text, stance_of
from claimscope.nlp.relations.pairs import pairs
from claimscope.nlp.relations.speakers import Article
from claimscope.nlp.relations.statements import Statement, statements
from claimscope.nlp.relations.tree import Tree
from claimscope.nlp.syntax.sentence import Sentence

SCHEMA: dict[str, Any] = {
    **dict.fromkeys(("id", "subject", "relation", "object"), pl.String),
    "confidence": pl.Float64,
    **dict.fromkeys(("source", "source_verb"), pl.String),
    "negated": pl.Boolean,
    **dict.fromkeys(("condition", "source_stance", "subject_type", "object_type"), pl.String),
    "start": pl.Int64,
    "sentence": pl.String,
}
UNATTRIBUTED = "(quoted)"


def statement_table(
    texts: Iterable[tuple[str, Sequence[Sentence]]], least: float, as_pairs: bool
) -> pl.DataFrame:
    """``texts`` gives ids with sentences. ``as_pairs`` narrows statements to two things."""
    rows = [{"id": id_} | row for id_, some in texts for row in _rows(some, least, as_pairs)]
    table = pl.DataFrame(rows, SCHEMA)
    return table if as_pairs else table.drop("subject_type", "object_type")


def _rows(sentences: Sequence[Sentence], least: float, as_pairs: bool) -> Iterator[dict[str, Any]]:
    article = Article.of_sentences(sentences)
    for number, tree in article.trees.items():
        seen = set()
        for statement in statements(tree):
            if (sure := round(confidence(tree, statement), 3)) < least:
                continue
            shared = _credit(article, number, statement) | {
                "confidence": sure,
                "negated": statement.negated,
                "condition": condition_text(tree, statement.context),
                "start": tree.sentence.start,
                "sentence": tree.sentence.text,
            }
            for slots in _slots(tree, statement, as_pairs):
                if (key := (*slots.values(), shared["source_verb"])) not in seen:
                    seen.add(key)
                    yield slots | shared


def _slots(tree: Tree, statement: Statement, as_pairs: bool) -> Iterator[dict[str, str | None]]:
    if not as_pairs:
        subject, relation, rest = map(tree.text, statement.slots)
        yield {"subject": subject, "relation": relation, "object": rest or None}
        return
    for first, words, second in pairs(tree, statement):
        yield {
            "subject": tree.text(first.words),
            "relation": tree.text(words),
            "object": tree.text(second.words),
            "subject_type": first.type,
            "object_type": second.type,
        }


def _credit(article: Article, number: int, statement: Statement) -> dict[str, str | None]:
    """Words in a quotation are never bare, even where its "she said" is in another sentence."""
    tree, (frame, stance, *_) = article.trees[number], statement.context
    source = verb = None
    if frame is not None:
        source, verb = source_text(tree, frame), tree.text(frame.verb)
    elif all(map(article.is_quoted(number), (statement.head, statement.subject.head))):
        _, *spans = article.quotation_credit(number, statement.head)
        source, verb = (span and " ".join(article.text[slice(*span)].split()) for span in spans)
        stance = stance_of(verb.lower().split()) if verb else AFFIRMS if source else OPEN
        verb = verb or UNATTRIBUTED
    return {"source": source, "source_verb": verb, "source_stance": stance}
