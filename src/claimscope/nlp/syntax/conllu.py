"""CoNLL-U, the format of Universal Dependencies."""

import os
from collections.abc import Iterator, Sequence
from itertools import pairwise

from claimscope.corpus.formats.conllu import sentence_lines
from claimscope.corpus.inputs import Request
from claimscope.corpus.options import TextOptions
from claimscope.corpus.sources import input_files
from claimscope.nlp.syntax.sentence import Sentence

_TREE_COMMENT = "# constituency = "  # As Stanza writes it.


def read_conllu(*paths: str | os.PathLike[str]) -> Iterator[Sentence]:
    """The sentences of files, folders or globs, with the layers that they hold."""
    for file in input_files(paths):
        yield from map(parse_sentence, sentence_lines(file, Request(TextOptions(), ())))


def parse_sentence(lines: Sequence[str]) -> Sentence:
    """The text is rebuilt from the words, so that each has a span in it."""
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    unspaced: set[int] = set()
    for row in (row for row in rows if "-" in row[0]):
        first, last = map(int, row[0].split("-"))
        unspaced.update(range(first, min(last, len(rows)) + ("SpaceAfter=No" in row[9])))
    rows = [row for row in rows if row[0].isdecimal()]
    pieces, spans, start = [], [], 0
    for number, row in enumerate(rows, 1):
        spans.append((start, start + len(row[1])))
        pieces.append(row[1] + " " * (number not in unspaced and "SpaceAfter=No" not in row[9]))
        start += len(pieces[-1])
    sentence = Sentence("".join(pieces)[: spans[-1][1]], [row[1] for row in rows], spans)
    sentence.conllu = list(lines)
    sentence.universal_tags, sentence.tags = [row[3] for row in rows], [row[4] for row in rows]
    if all(row[6].isdecimal() for row in rows):
        sentence.heads, sentence.labels = [int(row[6]) - 1 for row in rows], [r[7] for r in rows]
    misc = [dict(item.partition("=")[::2] for item in row[9].split("|")) for row in rows]
    sentence.entity_tags = [items.get("NER", "O") for items in misc]
    return sentence


def conllu_text(sentence: Sentence, number: int) -> str:
    """An annotated sentence's lines, and the blank one that ends it.

    One that was read from CoNLL-U keeps every line and column that the models do not fill.
    """
    if sentence.conllu:
        comments = [line for line in sentence.conllu if line.startswith("#")]
        lines = list(_refilled(sentence))
    else:
        words, spans = sentence.words, sentence.spans
        spaced = [*(end < start for (_, end), (start, _) in pairwise(spans)), True]
        text = "".join([word + " " * space for word, space in zip(words, spaced, strict=True)])
        comments = [f"# sent_id = {number}", f"# text = {text[:-1]}"]
        lines = [
            f"{place}\t{word}\t_\t{universal}\t{tag}\t_\t{head + 1}\t{label}\t_\t"
            f"NER={name}{'' if space else '|SpaceAfter=No'}"
            for place, (word, space, (universal, tag, head, label, name)) in enumerate(
                zip(words, spaced, _predictions(sentence), strict=True), 1
            )
        ]
    if sentence.tree:
        comments = [line for line in comments if not line.startswith(_TREE_COMMENT)]
        comments.append(f"{_TREE_COMMENT}{sentence.tree}")
    return "\n".join([*comments, *lines, "\n"])


def _predictions(s: Sentence) -> Iterator[tuple[str, str, int, str, str]]:
    return zip(s.universal_tags, s.tags, s.heads, s.labels, s.entity_tags, strict=True)


def _refilled(sentence: Sentence) -> Iterator[str]:
    predictions = _predictions(sentence)
    for row in (line.split("\t") for line in sentence.conllu if not line.startswith("#")):
        if row[0].isdecimal():
            row[3], row[4], head, row[7], name = next(predictions)
            kept = [item for item in row[9].split("|") if item != "_" and item[:4] != "NER="]
            row[6], row[9] = str(head + 1), "|".join([f"NER={name}", *kept])
        yield "\t".join(row)
