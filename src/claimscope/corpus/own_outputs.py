"""Recognise what claimscope wrote, so that a result left in a folder is not read as data."""

import re

import polars as pl

from claimscope.corpus.inputs import InputFile

_PAGE = b'<meta name="generator" content="claimscope'
# How each command's columns begin.
_RESULTS = {
    "search": "id (date )?(group )?(headline )?start end before passage after",
    "match": ".+ similarity agreement disagreement stance",
    "senses": "id word start end sense similarity keywords",
    "assign": "id text claim_id theme_id similarity nearest_claim_id",
    "levels": "id area_id area theme_id theme claim_id",
    "sheet": "item .*(claim .*passage|post_1 .*post_5) .*code",  # Coders add columns.
    "tokens": "id position token start end",
    "count": "document id term",
    "embed": "id (word start end )?(vector(?= $)|v1 v2 v3 v4)",
    "relations": "id subject relation object confidence source source_verb",
    "annotate": "id sentence (position word start end|entity type start end|text start end tree)",
    "metaphors": "(id start end|category probability id) mention passage",
}


def is_own_page(file: InputFile) -> bool:
    return _PAGE in file.head(2048)


def result_kind(file: InputFile, first: pl.DataFrame) -> str | None:
    """Which page or table of results a file with this first batch is, if any."""
    if file.format == "HTML":
        return "page" if is_own_page(file) else None
    names = " ".join(first.columns) + " "
    return next((kind for kind, start in _RESULTS.items() if re.match(start + " ", names)), None)
