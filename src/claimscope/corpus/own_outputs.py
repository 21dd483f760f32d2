"""Recognise what claimscope wrote, so that a result left in a folder is not read as data."""

import re

import polars as pl

from claimscope.corpus.inputs import InputFile
from claimscope.corpus.layout import ADDED

_PAGE = b'<meta name="generator" content="claimscope'
# Columns that only these commands put together.
_RESULTS = {
    "search, senses": "start end before after",
    "match": "similarity agreement disagreement stance",
    "assign": "claim_id nearest_claim_id",
    "levels": "area_id claim_id variant_id",
    "sample": "item claim passage code",
    "intrusion": "item post_1 post_5 code",
    "tokens": "position token start end",
    "count": "document id term",
    "embed, context": "id v1 v2 v3 v4",
    "relations": "subject relation object source_verb",
    "annotate": "id sentence start end",
    "metaphors": "id mention passage",
}
_VECTORS = re.compile(r"id (word start end )?vector")


def is_result(file: InputFile, first: pl.DataFrame) -> bool:
    """Whether a file, with this first batch, is a command's page or table of results."""
    if file.format == "HTML":
        return _PAGE in file.head(2048)
    columns = set(first.columns)
    marked = any(columns.issuperset(names.split()) for names in _RESULTS.values())
    return marked or bool(_VECTORS.fullmatch(" ".join(first.columns)))


def is_corpus(first: pl.DataFrame) -> bool:
    """Whether a table is one that ``read`` wrote."""
    return set(ADDED) <= set(first.columns)
