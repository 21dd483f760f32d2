"""CoNLL-U, the format of Universal Dependencies."""

import gzip
from collections.abc import Iterator
from pathlib import Path

from claimscope.syntax.sentence import Sentence


def read_conllu(path: str | Path) -> Iterator[Sentence]:
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        blocks = file.read().split("\n\n")
    for block in blocks:
        rows = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        joined = {n for r in rows if "-" in r[0] for n in range(*map(int, r[0].split("-")))}
        text, spans = "", []
        glued = {int(r[0].split("-")[1]) for r in rows if "-" in r[0] and "SpaceAfter=No" in r[9]}
        rows = [row for row in rows if row[0].isdigit()]
        for number, row in enumerate(rows, 1):
            spans.append((len(text), len(text) + len(row[1])))
            text += row[1] + " " * (number not in joined | glued and "SpaceAfter=No" not in row[9])
        if rows:
            sentence = Sentence(text.rstrip(), [row[1] for row in rows], spans)
            sentence.universal_tags = [row[3] for row in rows]
            sentence.tags = [row[4] for row in rows]
            sentence.heads = [int(row[6]) - 1 for row in rows]
            sentence.labels = [row[7] for row in rows]
            misc = [dict(item.partition("=")[::2] for item in row[9].split("|")) for row in rows]
            sentence.entity_tags = [items.get("NER", "O") for items in misc]
            yield sentence
