"""Tags, trees and entities on held-out data: python -m benchmarks.syntax_quality DATA

With --spacy PYTHON, an interpreter that has en_core_web_sm, it scores each type of name too.
With --taggers it trains taggers on EWT, as a user would, and scores them.
"""

import argparse
import gzip
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import claimscope
from benchmarks.harness import print_table
from claimscope.nlp.syntax.conllu import read_conllu
from claimscope.nlp.syntax.model import DEFAULT_LAYERS, load_syntax_model
from claimscope.nlp.syntax.scores import Pairs, accuracy, bracket_f1, entity_f1, f1, labelled_arcs
from claimscope.nlp.syntax.sentence import ENTITY_TYPES, Sentence, iob2_tags
from claimscope.nlp.syntax.splitting import split_words
from training.syntax import corpora
from training.syntax.names import PLACES, refine, teacher_names

THREE_TYPES = {"per": "per", "org": "org"} | dict.fromkeys(("place", *PLACES), "place")
Row = tuple[object, ...]


def predicted(true: Sequence[Sentence], layers: Sequence[str] = DEFAULT_LAYERS) -> Pairs:
    found = load_syntax_model().annotate((Sentence.of_words(s.words) for s in true), layers)
    return list(zip(true, found, strict=True))


def treebank_row(name: str, pairs: Pairs) -> Row:
    split = split_words(true.text for true, _ in pairs)
    tagged = [
        (tag == true_tag, chance)
        for true, found in pairs
        for true_tag, tag, chance in zip(true.tags, found.tags, found.tag_confidence, strict=True)
    ]
    scores = (
        accuracy(pairs, lambda sentence: sentence.tags),
        100 * sum(chance for _, chance in tagged) / len(tagged),
        accuracy(pairs, lambda sentence: sentence.universal_tags),
        accuracy(pairs, lambda sentence: sentence.heads),
        accuracy(pairs, labelled_arcs),
        accuracy(pairs, lambda s: zip(s.heads, s.labels, strict=True)),
        f1((true.spans, own.spans) for (true, _), own in zip(pairs, split, strict=True)),
    )
    return name, *(f"{score:.1f}" for score in scores)


def masc_dates(data: Path) -> float:
    """F1 of tim against people's dates, in the last 30 texts. A leading "the" is ignored."""
    lines = gzip.decompress((data / "entities/masc.jsonl.gz").read_bytes()).splitlines()
    records = [json.loads(line) for line in lines[-30:]]
    documents = claimscope.annotate([record["text"] for record in records]).documents

    def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
        return start + 4 * (text[start : start + 4].lower() == "the "), end

    return f1(
        (
            [trimmed(text, a, b) for a, b, kind in record["entities"] if kind == "date"],
            [
                trimmed(text, s.start + s.spans[a][0], s.start + s.spans[b - 1][1])
                for s in sentences
                for a, b, kind in s.entities
                if kind == "tim"
            ],
        )
        for record, (_, sentences, text) in zip(records, documents, strict=True)
    )


def type_rows(named: Pairs, unnamed: Pairs, spacy: str) -> Iterator[Row]:
    """Against people's names with the teacher's types and times, then against the teacher."""
    everything = [*named, *unnamed]
    taught = teacher_names([true for true, _ in everything], spacy)
    refine([true for true, _ in named], taught[: len(named)])
    by_teacher = [
        (Sentence("", [], [], entity_tags=iob2_tags(names, len(found.words))), found)
        for names, (_, found) in zip(taught, everything, strict=True)
    ]
    settled = [pair for pair in named if "B-place" not in pair[0].entity_tags]
    for kind in ENTITY_TYPES:
        cells = [
            (sum(true.entity_tags.count(f"B-{kind}") for true, _ in pairs), pairs)
            for pairs in (settled, by_teacher)
        ]
        yield kind, *(f"{entity_f1(pairs, {kind: kind}):.1f} ({count})" for count, pairs in cells)


def tagger_rows(data: Path) -> Iterator[Row]:
    train, test = (data / f"syntax/ewt/{split}.conllu.gz" for split in ("train", "dev"))
    glove = data / "words/formats/glove.6B.50d-relativized.txt.gz"
    for name, vectors in (("GloVe, 50 dimensions, a small extract", glove), ("Default", None)):
        scores = claimscope.train_tagger(train, vectors=vectors, test=test).scores
        yield name, f"{scores['tag_accuracy']:.1f}"


def main(data: Path, spacy: str | None, taggers: bool) -> None:
    ewt = predicted(corpora.ewt(data, "dev"))
    gum = predicted(list(read_conllu(data / "syntax/gum/dev.conllu.gz")))
    header = ["Penn tags", "Their mean confidence", "Universal tags", "UAS", "LAS"]
    print_table(
        ["Set", *header, "LAS with subtypes", "Tokens, F1"],
        (treebank_row(name, pairs) for name, pairs in (("EWT dev", ewt), ("GUM dev", gum))),
    )
    rows = []
    for split in ("first", "tenth"):
        pairs = predicted(corpora.masc(data, split), ["phrases"])
        score = bracket_f1((true.tree, found.tree) for true, found in pairs)
        rows.append((f"Every tenth MASC file from the {split}", len(pairs), f"{score:.1f}"))
    print_table(["Set", "Trees", "Bracket F1"], rows)
    uner = predicted(corpora.uner(data, "dev"), ["entities"])
    wnut = predicted(corpora.named(data / "entities/wnut17/dev.conll.gz"), ["entities"])
    kinds = [{k: v for k, v in THREE_TYPES.items() if v == one} for one in ("per", "org", "place")]
    print_table(
        ["Set", "Entity F1", "per", "org", "gpe, loc and fac as one"],
        (
            (name, *(f"{entity_f1(pairs, types):.1f}" for types in (THREE_TYPES, *kinds)))
            for name, pairs in (("UNER dev", uner), ("WNUT 2017 dev", wnut))
        ),
    )
    print(f"tim against MASC's dates: {masc_dates(data):.1f}")
    if spacy:
        print_table(["Type", "Refined labels", "Teacher"], type_rows([*uner, *wnut], gum, spacy))
    if taggers:
        print_table(["Vectors", "Penn tags, EWT dev"], tagger_rows(data))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--spacy")
    parser.add_argument("--taggers", action="store_true")
    main(**vars(parser.parse_args()))
