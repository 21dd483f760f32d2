"""News sentences that name facilities and natural features, which the labelled sets seldom do."""

import random
from pathlib import Path

import polars as pl

from claimscope.nlp.syntax.sentence import Entity, Sentence, iob2_tags
from claimscope.nlp.syntax.splitting import split_texts
from training.syntax.names import HEAD_WORDS, UNKNOWN, teacher_names, type_by_head_word

_CANDIDATES = 3_500
# These head the names of organisations as often as those of places.
_DOUBTFUL = {"school", "university", "college", "club", "house", "centre", "center", "market"}


def news_with_places(data: Path, teacher: str) -> list[Sentence]:
    """Those where the teacher finds a place whose own words say what kind it is."""
    heads = sorted(word.title() for words in HEAD_WORDS.values() for word in words - _DOUBTFUL)
    pattern = (
        rf"[A-Z][^.!?\n]{{10,90}}\b(?:{'|'.join(filter(str.isalpha, heads))})\b[^.!?\n]{{0,70}}\."
    )
    texts = pl.read_parquet(data / "news/guardian.parquet")["text"]
    found = texts.str.extract_all(rf"\. {pattern}").list.head(2).explode().drop_nulls()
    lines = sorted(set(found.str.slice(2)))
    lines = random.Random(0).sample(lines, min(len(lines), _CANDIDATES))
    sentences = [document[0] for document in split_texts(lines)]
    for sentence, names in zip(sentences, teacher_names(sentences, teacher), strict=True):
        sentence.entity_tags = _tags(sentence.words, names)
    return [s for s in sentences if any(name.type in HEAD_WORDS for name in s.entities)]


def _tags(words: list[str], taught: list[Entity]) -> list[str]:
    """The teacher's people and organisations are too often wrong, so they stay unknown."""
    sure, doubtful = [], set()
    for start, end, kind in taught:
        doubtful.update(range(start, end))
        start += kind != "tim" and words[start].lower() == "the"
        by_head = type_by_head_word(" ".join(words[start:end]).lower()) if start < end else None
        if by_head and kind != "per" and words[end - 1].lower() not in _DOUBTFUL:
            sure.append(Entity(start, end, by_head))
        elif start < end and kind in ("gpe", "loc", "fac", "tim"):
            sure.append(Entity(start, end, kind))
    return [
        UNKNOWN if tag == "O" and (word[0].isupper() or (n in doubtful and word != "the")) else tag
        for n, (word, tag) in enumerate(zip(words, iob2_tags(sure, len(words)), strict=True))
    ]
