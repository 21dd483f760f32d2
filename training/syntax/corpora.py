"""The treebanks and entity sets, as sentences. A name's type here is per, org, place or tim."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from claimscope.nlp.syntax.conllu import read_conllu
from claimscope.nlp.syntax.phrases import Phrase, build_tree, parse_brackets
from claimscope.nlp.syntax.sentence import Entity, Sentence, entities_of, iob2_tags

_TYPES = {"PER": "per", "person": "per", "ORG": "org", "corporation": "org", "group": "org"}
_TYPES |= {"organization": "org", "LOC": "place", "location": "place", "place": "place"}
_UNSPOKEN = {"-NONE-", "SU", "CODE"}  # Traces, and the marks of transcripts.


def _text(path: Path) -> str:
    return gzip.decompress(path.read_bytes()).decode("utf-8", "replace")


def named(path: Path, word_column: int = 0) -> list[Sentence]:
    """A file with a word and its tag on each line. Handles are not names, as in WNUT."""
    sentences = []
    for block in re.split(r"\n\s*\n", _text(path)):
        lines = [line for line in block.split("\n") if not re.match(r"# \w+.* = |-DOCSTART", line)]
        rows = [line.split("\t" if "\t" in line else " ")[word_column:] for line in lines]
        rows = [row for row in rows if len(row) > 1 and row[0].strip()]
        if rows:
            sentence = Sentence.of_words([row[0] for row in rows])
            names = [
                name._replace(type=_TYPES[name.type])
                for name in entities_of([row[1].strip() for row in rows])
                if name.type in _TYPES and not _is_sign_or_handle(sentence.words, name)
            ]
            sentence.entity_tags = iob2_tags(names, len(rows))
            sentences.append(sentence)
    return sentences


def _is_sign_or_handle(words: list[str], name: Entity) -> bool:
    """BTC cuts @ and # off their words, and labels both parts."""
    glued = words[name.start - 1 : name.start] == ["@"] and name.end - name.start == 1
    return glued or words[name.start][0] == "@" or words[name.start : name.end] == ["#"]


def ewt(data: Path, split: str) -> list[Sentence]:
    """EWT, with the names of UNER wherever the two have the same words."""
    names = {tuple(s.words): s.entity_tags for s in uner(data, split)}
    sentences = list(read_conllu(data / f"syntax/ewt/{split}.conllu.gz"))
    for sentence in sentences:
        sentence.entity_tags = names.get(tuple(sentence.words), [])
    return sentences


def uner(data: Path, split: str) -> list[Sentence]:
    return named(data / f"entities/uner/{split}.iob2.gz", word_column=1)


def gum(data: Path) -> Iterator[tuple[Sentence, list[Entity]]]:
    """Each training sentence, with its tree, and its mentions of people, bodies and places."""
    path = data / "syntax/gum/train-open.conllu.gz"
    trees = _text(data / "syntax/gum/train-open.ptb.gz").split("(ROOT")[1:]
    blocks = _text(path).strip().split("\n\n")
    for sentence, block, brackets in zip(read_conllu(path), blocks, trees, strict=True):
        tree = plain_tree(parse_brackets(f"(ROOT{brackets}"))
        sentence.tree = tree if tree.end == len(sentence.words) else None
        sentence.entity_tags = []
        yield sentence, _mentions(block)


def _mentions(block: str) -> list[Entity]:
    opened: dict[str, list[tuple[int, str]]] = {}
    found = []
    for place, line in enumerate(re.findall(r"(?m)^\d+\t.*", block)):
        marks = "".join(re.findall(r"[\t|]Entity=([^|]*)", line))
        for number, kind, single, closed in re.findall(r"\((\d+)-(\w+)[^()]*(\)?)|(\d+)\)", marks):
            if number:
                opened.setdefault(number, []).append((place, kind))
            if (single or closed) and opened.get(number or closed):
                start, kind = opened[number or closed].pop()
                if kind in _TYPES:
                    found.append(Entity(start, place + 1, _TYPES[kind]))
    return found


def masc_files(data: Path) -> dict[str, list[Sentence]]:
    """The trees of each file, in the order of the files' names."""
    files: dict[str, list[Sentence]] = {}
    for line in _text(data / "syntax/masc_trees.tsv.gz").splitlines():
        name, brackets = line.split("\t")
        tree = plain_tree(parse_brackets(brackets))
        if leaves := tree.leaves():
            sentence = Sentence.of_words([leaf.word or "" for leaf in leaves])
            sentence.tree = tree
            files.setdefault(name, []).append(sentence)
    return dict(sorted(files.items()))


def masc(data: Path, split: str) -> list[Sentence]:
    """Every tenth file is held out counting from the first, and again counting from the tenth."""
    return [
        sentence
        for number, sentences in enumerate(masc_files(data).values())
        if {0: "first", 9: "tenth"}.get(number % 10, "train") == split
        for sentence in sentences
    ]


def plain_tree(tree: Phrase) -> Phrase:
    """The tree without traces, function tags, and the phrases that those leave empty."""
    leaves = [leaf for leaf in tree.leaves() if leaf.label not in _UNSPOKEN]
    before = [sum(leaf.start < place for leaf in leaves) for place in range(tree.end + 1)]
    brackets = [
        (before[node.start], before[node.end], re.split("[-=]", node.label)[0])
        for node in tree.walk()
        if node.word is None and node.label != "ROOT" and before[node.start] < before[node.end]
    ]
    return build_tree(brackets, [leaf.word or "" for leaf in leaves], [x.label for x in leaves])
